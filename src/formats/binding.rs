//! Bakes draws into an object's mesh, and binds whatever moves to joints.

use std::cmp::Reverse;
use std::rc::Rc;

use glam::Affine3A;
use rustc_hash::FxHashMap;

use super::error::{Fault, invalid, quoted};
use super::limits;
use super::source::{Draw, Geometry, SourceFile};
use crate::mesh::{Influences, Joint, Mesh, Property};

/// The rest transforms of a [`SourceFile`]'s nodes and skins, and which nodes are animated.
pub struct NodeTransforms {
    pub model_from_node: Vec<Affine3A>,
    /// Whether an animation moves the node or an ancestor.
    pub moves: Vec<bool>,
    /// `model_from_node` as a pose gives it, without any shear that the file had.
    posed: Vec<Affine3A>,
    skins: Vec<BoundSkin>,
}

#[derive(Clone, Default)]
struct BoundSkin {
    model_from_mesh: Affine3A,
    /// The skin's joints, with inverse bind matrices that start from the model's space.
    joints: Vec<Joint>,
}

/// The joints of one object.
#[derive(Default)]
pub struct Skeleton {
    pub joints: Vec<Joint>,
    of_node: FxHashMap<usize, Vec<u16>>,
}

pub fn inverse(transform: Affine3A) -> Option<Affine3A> {
    let exact = transform.as_daffine3();
    (exact.matrix3.determinant() != 0.0)
        .then(|| exact.inverse().as_affine3a())
        .filter(Affine3A::is_finite)
}

/// Whether two transforms are equal but for the rounding of a few products and inverses.
pub fn nearly_equal(a: Affine3A, b: Affine3A) -> bool {
    const TOLERANCE: f32 = 2e-5;
    let scale = (a.matrix3.abs() * glam::Vec3::ONE).max_element();
    a.matrix3.abs_diff_eq(b.matrix3, TOLERANCE * scale)
        && a.translation
            .abs_diff_eq(b.translation, TOLERANCE * (a.translation.length() + scale) / 10.0)
}

impl NodeTransforms {
    pub fn new(source: &SourceFile) -> Self {
        let rig = &source.model.rig;
        let mut moves = vec![false; rig.nodes.len()];
        for channel in rig.animations.iter().flat_map(|animation| &animation.channels) {
            moves[channel.node] |= channel.property != Property::Weights;
        }
        let mut model_from_node: Vec<Affine3A> = Vec::with_capacity(rig.nodes.len());
        for (index, node) in rig.nodes.iter().enumerate() {
            let own = source.parent_from_node(index);
            model_from_node.push(node.parent.map_or(own, |parent| model_from_node[parent] * own));
            moves[index] |= node.parent.is_some_and(|parent| moves[parent]);
        }
        let posed = rig.rest_pose().model_from_node;
        let skins = bind_skins(source, &posed);
        Self { model_from_node, moves, posed, skins }
    }

    /// A draw's mesh in the model's space, bound to its skin's joints or to its animated node.
    pub fn bake(&self, draw: Draw, skeleton: &mut Skeleton) -> Result<Mesh, Fault> {
        let node = draw.node;
        let skin = draw.skin.map(|skin| &self.skins[skin]);
        let model_from_mesh = match skin {
            Some(skin) => skin.model_from_mesh,
            // Baking in a scale of zero would leave nothing for an animation to grow.
            None if self.moves[node] && inverse(self.posed[node]).is_none() => {
                Affine3A::from_translation(self.posed[node].translation.into())
            }
            None => self.model_from_node[node],
        };
        let name = draw.geometry.name.clone();
        let mut mesh = transformed_mesh(draw, model_from_mesh);
        for part in &mut mesh.parts {
            part.node = Some(node);
        }

        let vertex_count = mesh.vertices.len();
        let sets = &mut mesh.vertices.influence_sets;
        if let Some(skin) = skin {
            let slots: Vec<_> =
                skin.joints.iter().map(|&j| skeleton.slot(j)).collect::<Result<_, _>>()?;
            for Influences { joints, weights } in sets.iter_mut().flatten() {
                for (joint, _) in
                    joints.iter_mut().zip(weights).filter(|(_, weight)| **weight > 0.0)
                {
                    *joint = *slots.get(usize::from(*joint)).ok_or_else(|| {
                        invalid!("mesh {}: joint index {joint} is out of range", quoted(&name))
                    })?;
                }
            }
        } else if self.moves[node] {
            let node_from_object = inverse(self.posed[node]).or(inverse(model_from_mesh));
            let joint = Joint { node, node_from_object: node_from_object.unwrap_or_default() };
            let joints = [skeleton.slot(joint)?, 0, 0, 0];
            *sets = vec![vec![Influences { joints, weights: [1.0, 0.0, 0.0, 0.0] }; vertex_count]];
        } else {
            sets.clear();
        }
        Ok(mesh)
    }
}

/// A draw's mesh, with all its instances, after a transform.
pub fn transformed_mesh(draw: Draw, transform: Affine3A) -> Mesh {
    let Geometry { mut mesh, .. } = Rc::unwrap_or_clone(draw.geometry);
    for shape in &mut mesh.vertices.blend_shapes {
        shape.node = draw.node;
    }
    let Some(instances) = draw.instances else {
        mesh.transform(transform);
        return mesh;
    };
    let mut all = Mesh::default();
    for &instance in instances.iter() {
        let mut copy = mesh.clone();
        copy.transform(transform * instance);
        all.append(&copy);
    }
    all
}

/// Chooses where each skin's unposed vertices stand. The largest skin goes where its topmost
/// weighted joint rests, which is the rest pose whenever that differs from the bind pose by one
/// transform. A skin that shares a joint with a larger one follows it, so that eyes stay in their
/// head.
fn bind_skins(source: &SourceFile, posed: &[Affine3A]) -> Vec<BoundSkin> {
    let mut weighted: Vec<_> = source.skins.iter().map(|skin| vec![false; skin.len()]).collect();
    for (draw, skin) in source.draws.iter().filter_map(|draw| Some((draw, draw.skin?))) {
        let vertices = &draw.geometry.mesh.vertices;
        for (joint, _) in (0..vertices.len()).flat_map(|vertex| vertices.influences(vertex)) {
            if let Some(used) = weighted[skin].get_mut(usize::from(joint)) {
                *used = true;
            }
        }
    }
    let mut order: Vec<_> = (0..source.skins.len()).collect();
    order.sort_by_key(|&skin| Reverse(weighted[skin].iter().filter(|&&used| used).count()));

    let mut bound = vec![BoundSkin::default(); order.len()];
    let mut model_from_bound_node: FxHashMap<usize, Affine3A> = FxHashMap::default();
    for skin in order {
        let joints = &source.skins[skin];
        let in_use =
            || joints.iter().zip(&weighted[skin]).filter(|(_, used)| **used).map(|(j, _)| j);
        let shared =
            in_use().find_map(|j| Some(*model_from_bound_node.get(&j.node)? * j.node_from_object));
        let topmost = in_use().min_by_key(|j| j.node).map(|j| posed[j.node] * j.node_from_object);
        let (model_from_mesh, mesh_from_model) = (shared.or(topmost))
            .filter(|&transform| !nearly_equal(Affine3A::IDENTITY, transform))
            .and_then(|transform| Some((transform, inverse(transform)?)))
            .unwrap_or_default();
        for joint in in_use() {
            if let Some(mesh_from_node) = inverse(joint.node_from_object) {
                model_from_bound_node.entry(joint.node).or_insert(model_from_mesh * mesh_from_node);
            }
        }
        let rebased =
            |j: &Joint| Joint { node_from_object: j.node_from_object * mesh_from_model, ..*j };
        bound[skin] = BoundSkin { model_from_mesh, joints: joints.iter().map(rebased).collect() };
    }
    bound
}

impl Skeleton {
    pub fn of(joints: Vec<Joint>) -> Self {
        let mut of_node: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (slot, joint) in joints.iter().enumerate() {
            of_node.entry(joint.node).or_default().push(slot as u16);
        }
        Self { joints, of_node }
    }

    /// The index of a joint, which is added if the skeleton has none like it.
    pub fn slot(&mut self, joint: Joint) -> Result<u16, Fault> {
        let slots = self.of_node.entry(joint.node).or_default();
        let alike = |slot: &&u16| {
            nearly_equal(self.joints[usize::from(**slot)].node_from_object, joint.node_from_object)
        };
        if let Some(&slot) = slots.iter().find(alike) {
            return Ok(slot);
        }
        limits::JOINTS.check(self.joints.len() + 1)?;
        slots.push(self.joints.len() as u16);
        self.joints.push(joint);
        Ok((self.joints.len() - 1) as u16)
    }
}
