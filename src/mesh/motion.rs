//! Which nodes, and so which parts of an object, can move apart.

use rustc_hash::FxHashSet;

use super::{Mesh, Model, Object, Part, Property};

pub struct Motion {
    /// For each node, whether a skin is bound to it.
    is_bone: Vec<bool>,
    /// For each node, the nearest of itself and its ancestors that is animated or a bone. Bones
    /// count without an animation, since a character's clips are often in other files.
    movers: Vec<Option<usize>>,
}

/// What moves a part. Parts that are alike in this never move apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MovedBy {
    Nothing,
    Node(usize),
    Skin,
}

impl Motion {
    pub fn of(model: &Model) -> Self {
        let nodes = &model.rig.nodes;
        let mut is_bone = vec![false; nodes.len()];
        for object in &model.objects {
            // An animated node that draws a mesh is a joint too, but no bone.
            let parts = object.levels.iter().flat_map(|level| &level.parts);
            let drawing: FxHashSet<_> = parts.filter_map(|part| part.node).collect();
            for joint in object.joints.iter().filter(|joint| !drawing.contains(&joint.node)) {
                is_bone[joint.node] = true;
            }
        }
        let mut moves = is_bone.clone();
        for channel in model.rig.animations.iter().flat_map(|animation| &animation.channels) {
            moves[channel.node] |= channel.property != Property::Weights;
        }
        let mut movers: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let inherited = node.parent.and_then(|parent| movers[parent]);
            movers.push(if moves[index] { Some(index) } else { inherited });
        }
        Self { is_bone, movers }
    }

    pub fn is_bone(&self, node: usize) -> bool {
        self.is_bone[node]
    }

    /// Whether two nodes that are no bones always keep their places relative to each other.
    pub fn move_together(&self, a: usize, b: usize) -> bool {
        !self.is_bone[a] && !self.is_bone[b] && self.movers[a] == self.movers[b]
    }

    pub fn moved_by(&self, object: &Object, mesh: &Mesh, part: &Part) -> MovedBy {
        let mover = part.node.and_then(|node| self.movers[node]);
        let vertices = mesh.triangles[part.triangles.clone()].as_flattened().iter();
        let mut joints = vertices
            .flat_map(|&vertex| mesh.vertices.influences(vertex as usize))
            .map(|(joint, _)| object.joints[usize::from(joint)].node);
        if joints.any(|joint| self.is_bone[joint] || self.movers[joint] != mover) {
            MovedBy::Skin
        } else {
            mover.map_or(MovedBy::Nothing, MovedBy::Node)
        }
    }
}
