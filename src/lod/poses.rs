//! The poses that an object's bounds and errors must cover.

use glam::Vec3;

use crate::mesh::{Joint, Mesh, Model, Object, Pose, Sphere};

/// The most poses sampled from animations. Every pose costs a whole error measurement at each
/// level.
const MAX_ANIMATED_POSES: usize = 24;
const MAX_BLEND_SHAPE_POSES: usize = 8;

/// The sampled poses of an object. There are none if it never deforms.
pub struct Poses<'a> {
    joints: &'a [Joint],
    samples: Vec<Pose>,
}

impl<'a> Poses<'a> {
    /// Samples the rest pose, times spread over the animations, and the blend shapes at full
    /// weight.
    pub fn of(model: &Model, object: &'a Object) -> Self {
        let rig = &model.rig;
        let shapes = &object.levels[0].vertices.blend_shapes;
        let mut poses = Self { joints: &object.joints, samples: Vec::new() };
        if object.joints.is_empty() && shapes.is_empty() {
            return poses;
        }
        poses.samples.push(rig.rest_pose());
        let times = (MAX_ANIMATED_POSES / rig.animations.len().max(1)).max(1);
        let step = rig.animations.len().div_ceil(MAX_ANIMATED_POSES).max(1);
        for animation in rig.animations.iter().step_by(step) {
            // A looping animation ends as it began, so a single sample is taken at its middle.
            let seconds = |time| animation.seconds() * time as f32 / times.max(2) as f32;
            poses.samples.extend((1..=times).map(|time| rig.pose(animation, seconds(time))));
        }
        for first in 0..shapes.len().min(MAX_BLEND_SHAPE_POSES) {
            let mut pose = rig.rest_pose();
            for shape in shapes.iter().skip(first).step_by(MAX_BLEND_SHAPE_POSES) {
                let weights = &mut pose.weights[shape.node];
                weights.resize(weights.len().max(shape.weight + 1), 0.0);
                weights[shape.weight] = 1.0;
            }
            poses.samples.push(pose);
        }
        poses
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }

    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    pub fn positions(&self, pose: usize, mesh: &Mesh) -> Vec<Vec3> {
        self.samples[pose].deform(&mesh.vertices, self.joints).positions
    }

    /// The bounding sphere of a mesh over all the poses.
    pub fn sphere(&self, mesh: &Mesh) -> Sphere {
        let is_used = mesh.used_vertices();
        let posed: Vec<_> = (0..self.len()).map(|pose| self.positions(pose, mesh)).collect();
        let still = self.is_empty().then_some(&mesh.vertices.positions);
        let all = posed.iter().chain(still).flat_map(|positions| positions.iter().zip(&is_used));
        Sphere::of(all.filter(|&(_, &is_used)| is_used).map(|(&position, _)| position))
    }
}
