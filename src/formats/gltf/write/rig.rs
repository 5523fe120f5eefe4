//! Writes what moves or repeats a mesh: skins, animations and instance transforms.

use std::io;

use glam::{Affine3A, Mat4, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::{GltfBuilder, named};
use crate::formats::binding::nearly_equal;
use crate::mesh::{Influences, Interpolation, Joint, Mesh, Node, Property, Rig};

/// A written node, and its inverse bind matrix.
type WrittenJoint = (usize, Affine3A);

fn joints_in_use(submeshes: &[Mesh]) -> impl Iterator<Item = usize> {
    let influences = submeshes.iter().flat_map(|submesh| {
        (0..submesh.vertices.len()).flat_map(|v| submesh.vertices.influences(v))
    });
    influences.map(|(joint, _)| usize::from(joint))
}

/// Whether the submeshes follow only the node that they are put under, and so need no skin.
pub fn is_rigid(
    submeshes: &[Mesh],
    joints: &[Joint],
    host: Option<usize>,
    host_from_object: Affine3A,
) -> bool {
    joints_in_use(submeshes).all(|joint| {
        Some(joints[joint].node) == host
            && nearly_equal(joints[joint].node_from_object, host_from_object)
    })
}

#[derive(Default)]
pub struct SkinWriter {
    skins: Vec<Vec<WrittenJoint>>,
}

impl SkinWriter {
    /// Finds or adds a skin for the submeshes, and renumbers their joints for it. The skin has the
    /// whole skeleton, but each node only once. Vertices with no weight are bound to `anchor`.
    pub fn add(
        &mut self,
        glb: &mut GltfBuilder,
        submeshes: &mut [Mesh],
        mut joints: Vec<WrittenJoint>,
        anchor: WrittenJoint,
    ) -> io::Result<usize> {
        let anchor_slot =
            u16::try_from(joints.len()).map_err(|_| io::Error::other("too many joints"))?;
        for vertices in submeshes.iter_mut().map(|submesh| &mut submesh.vertices) {
            if vertices.influence_sets.is_empty() {
                vertices.influence_sets.push(vec![Influences::default(); vertices.len()]);
            }
            for vertex in 0..vertices.len() {
                if vertices.influences(vertex).next().is_none() {
                    vertices.influence_sets[0][vertex] = Influences {
                        joints: [anchor_slot, 0, 0, 0],
                        weights: [1.0, 0.0, 0.0, 0.0],
                    };
                }
            }
        }
        let used: FxHashSet<_> = joints_in_use(submeshes).collect();
        joints.extend(used.contains(&joints.len()).then_some(anchor));
        let mut by_need: Vec<_> = (0..joints.len()).collect();
        by_need.sort_by_key(|joint| !used.contains(joint));
        let mut chosen = FxHashMap::default();
        for joint in by_need {
            _ = chosen.entry(joints[joint].0).or_insert(joint);
        }
        let kept: Vec<_> =
            (0..joints.len()).filter(|&joint| chosen[&joints[joint].0] == joint).collect();
        let slots: Vec<_> = joints
            .iter()
            .map(|(node, _)| kept.partition_point(|&k| k < chosen[node]) as u16)
            .collect();
        for four in
            submeshes.iter_mut().flat_map(|submesh| &mut submesh.vertices.influence_sets).flatten()
        {
            four.joints =
                four.joints.map(|joint| slots.get(usize::from(joint)).copied().unwrap_or(0));
        }

        let skin: Vec<_> = kept.into_iter().map(|joint| joints[joint]).collect();
        if let Some(existing) = self.skins.iter().position(|other| *other == skin) {
            return Ok(existing);
        }
        let matrices: Vec<_> =
            skin.iter().flat_map(|&(_, matrix)| Mat4::from(matrix).to_cols_array()).collect();
        let nodes: Vec<_> = skin.iter().map(|(node, _)| node).collect();
        let entry =
            json!({ "joints": nodes, "inverseBindMatrices": glb.floats(&matrices, 16, None) });
        self.skins.push(skin);
        Ok(glb.push("skins", entry))
    }

    pub fn spans_several_roots(&self, nodes: &[Value]) -> bool {
        let mut root_of: Vec<_> = (0..nodes.len()).collect();
        for (index, node) in nodes.iter().enumerate() {
            for child in node["children"].as_array().into_iter().flatten().filter_map(Value::as_u64)
            {
                root_of[child as usize] = root_of[index];
            }
        }
        self.skins
            .iter()
            .any(|skin| skin.iter().any(|(node, _)| root_of[*node] != root_of[skin[0].0]))
    }
}

/// The properties of `EXT_mesh_gpu_instancing`.
pub fn instances(glb: &mut GltfBuilder, instances: &[Node]) -> Value {
    let translations: Vec<_> =
        instances.iter().flat_map(|node| node.translation.to_array()).collect();
    let rotations: Vec<_> = instances.iter().flat_map(|node| node.rotation.to_array()).collect();
    let scales: Vec<_> = instances.iter().flat_map(|node| node.scale.to_array()).collect();
    json!({ "attributes": {
        "TRANSLATION": glb.floats(&translations, 3, None),
        "ROTATION": glb.floats(&rotations, 4, None),
        "SCALE": glb.floats(&scales, 3, None),
    }})
}

/// Writes the rig's animations. A channel of morph weights drives the node of every level.
pub fn add_animations(
    glb: &mut GltfBuilder,
    rig: &Rig,
    written: &[Option<usize>],
    weight_targets: &FxHashMap<usize, Vec<usize>>,
) {
    for animation in &rig.animations {
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        let mut inputs = FxHashMap::default();
        for channel in &animation.channels {
            let own = written[channel.node].as_slice();
            let (path, width, nodes) = match channel.property {
                Property::Translation => ("translation", 3, own),
                Property::Rotation => ("rotation", 4, own),
                Property::Scale => ("scale", 3, own),
                Property::Weights => {
                    ("weights", 1, weight_targets.get(&channel.node).map_or(&[][..], Vec::as_slice))
                }
            };
            if nodes.is_empty() {
                continue;
            }
            let (interpolation, values_per_key) = match channel.interpolation {
                Interpolation::Step => ("STEP", 1),
                Interpolation::Linear => ("LINEAR", 1),
                Interpolation::CubicSpline => ("CUBICSPLINE", 3),
            };
            let mut values = channel.values.clone();
            if channel.property == Property::Rotation {
                // Quantized rotations are not unit length once they are floats.
                let keys = values
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .skip(values_per_key / 2)
                    .step_by(values_per_key);
                for key in keys {
                    *key = Vec4::from(*key).normalize_or(Vec4::W).into();
                }
            }
            let times: &[u32] = bytemuck::cast_slice(&channel.times);
            let input =
                *inputs.entry(times).or_insert_with(|| glb.bounded_floats(&channel.times, 1, None));
            channels.extend(nodes.iter().map(|node| json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } })));
            samplers.push(json!({ "input": input, "output": glb.floats(&values, width, None), "interpolation": interpolation }));
        }
        if !channels.is_empty() {
            let mut entry = named(&animation.name);
            entry["samplers"] = samplers.into();
            entry["channels"] = channels.into();
            glb.push("animations", entry);
        }
    }
}
