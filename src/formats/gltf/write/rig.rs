//! Writes what moves or repeats a mesh: skins, animations and instance transforms.

use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{GltfBuilder, named, with_extras};
use crate::formats::export_scene::ExportScene;
use crate::mesh::{Interpolation, Joint, Node, Property, Rig};

pub fn add_skin(glb: &mut GltfBuilder, joints: &[Joint]) {
    let matrix = |joint: &Joint| Mat4::from(joint.node_from_object).to_cols_array();
    let matrices: Vec<_> = joints.iter().flat_map(matrix).collect();
    let nodes: Vec<_> = joints.iter().map(|joint| joint.node).collect();
    let entry = json!({ "joints": nodes, "inverseBindMatrices": glb.floats(&matrices, 16, None) });
    glb.push("skins", entry);
}

/// Writes each list of instances once, although every level's node has it.
#[derive(Default)]
pub struct InstanceWriter {
    written: FxHashMap<*const [Affine3A], Value>,
}

impl InstanceWriter {
    /// Returns the properties of `EXT_mesh_gpu_instancing`.
    pub fn add(&mut self, glb: &mut GltfBuilder, instances: &Arc<[Affine3A]>) -> Value {
        let write = || {
            let [mut translations, mut rotations, mut scales] = [const { Vec::new() }; 3];
            for &instance in instances.iter() {
                let Node { translation, rotation, scale, .. } = Node::from_matrix(instance);
                translations.extend(translation.to_array());
                rotations.extend(rotation.to_array());
                scales.extend(scale.to_array());
            }
            json!({ "attributes": {
                "TRANSLATION": glb.floats(&translations, 3, None),
                "ROTATION": glb.floats(&rotations, 4, None),
                "SCALE": glb.floats(&scales, 3, None),
            }})
        };
        self.written.entry(Arc::as_ptr(instances)).or_insert_with(write).clone()
    }
}

/// Writes the rig's animations. A channel of morph weights drives the node of every level.
pub fn add_animations(glb: &mut GltfBuilder, rig: &Rig, scene: &ExportScene) {
    let mut weight_targets: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (index, node) in scene.nodes.iter().enumerate() {
        if let Some(owner) = node.content.mesh.and_then(|mesh| scene.meshes[mesh].weights_node) {
            weight_targets.entry(owner).or_default().push(index);
        }
    }
    for animation in &rig.animations {
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        let mut inputs = FxHashMap::default();
        for channel in &animation.channels {
            let own = scene.from_rig[channel.node].as_slice();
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
            let mut entry = with_extras(named(&animation.name), &animation.extras);
            entry["samplers"] = samplers.into();
            entry["channels"] = channels.into();
            glb.push("animations", entry);
        }
    }
}
