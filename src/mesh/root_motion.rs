//! Playing a clip in place.
//!
//! An engine moves a character's instance by its clip's root motion, and its bounds go along. Left
//! in the poses, that motion would stretch the bounding sphere, and so skew the switch points.

use glam::{Vec3, Vec3A};

use super::{Animation, Object, Pose, Rig, Sphere};

/// A root may stray this share of its object's radius, so that a walk still bobs and sways.
const MAX_STRAY: f32 = 0.25;

/// The node that carries all of an object.
pub struct RootMotion {
    /// `None` if some vertex follows no joint, or the joints have no common ancestor.
    node: Option<usize>,
    at_rest: Vec3A,
    max_stray: f32,
}

impl RootMotion {
    pub fn of(rig: &Rig, object: &Object) -> Self {
        let vertices = &object.levels[0].vertices;
        let mut is_used = vec![false; object.joints.len()];
        let mut is_all_skinned = true;
        for vertex in 0..vertices.len() {
            is_all_skinned &= vertices.influences(vertex).next().is_some();
            for (joint, _) in vertices.influences(vertex) {
                is_used[usize::from(joint)] = true;
            }
        }
        let used = object.joints.iter().zip(is_used).filter(|&(_, is_used)| is_used);
        let nodes = used.map(|(joint, _)| Some(joint.node));
        let node = nodes.reduce(|a, b| common_ancestor(rig, a?, b?)).flatten();
        let rest = rig.rest_pose();
        let radius = Sphere::of(rest.deform(vertices, &object.joints).positions.into_iter()).radius;
        Self {
            node: node.filter(|_| is_all_skinned),
            at_rest: node.map_or(Vec3A::ZERO, |node| rest.model_from_node[node].translation),
            max_stray: MAX_STRAY * radius,
        }
    }

    pub fn pose_in_place(&self, rig: &Rig, animation: &Animation, seconds: f32) -> Pose {
        let mut pose = rig.pose(animation, seconds);
        if let Some(node) = self.node {
            let moved = Vec3::from(pose.model_from_node[node].translation - self.at_rest);
            let excess = Vec3A::from(moved - moved.clamp_length_max(self.max_stray));
            for transform in &mut pose.model_from_node {
                transform.translation -= excess;
            }
        }
        pose
    }
}

/// Parents come before their children, so the later of two nodes is never the other's ancestor.
fn common_ancestor(rig: &Rig, mut a: usize, mut b: usize) -> Option<usize> {
    while a != b {
        (a, b) = (a.min(b), rig.nodes[a.max(b)].parent?);
    }
    Some(a)
}
