//! Writes the nodes, and the scene that they make.

use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use super::{GltfBuilder, named, rig, schema, with_extras};
use crate::formats::export_scene::{ExportNode, ExportScene, LevelGroup};
use crate::mesh::Model;

pub fn add(glb: &mut GltfBuilder, scene: &ExportScene, model: &Model) {
    let mut children = scene.children();
    let mut instances = rig::InstanceWriter::default();
    for (index, node) in scene.nodes.iter().enumerate() {
        let mut entry = describe(glb, node);
        if let Some(children) = children.remove(&Some(index)) {
            entry["children"] = children.into();
        }
        if let Some(transforms) = &node.instances {
            let properties = instances.add(glb, transforms);
            glb.extend(&mut entry, "EXT_mesh_gpu_instancing", properties);
        }
        glb.push("nodes", entry);
    }

    // A root is added to carry a far origin, or because the joints of a skin must have a common
    // ancestor.
    let mut roots = children.remove(&None).unwrap_or_default();
    let root_of = |node| scene.ancestry(node).last();
    let spans_roots = scene
        .skins
        .iter()
        .any(|skin| skin.iter().any(|joint| root_of(joint.node) != root_of(skin[0].node)));
    let is_far = model.origin != DVec3::ZERO;
    if is_far || spans_roots {
        let mut root = json!({ "name": model.name, "children": roots });
        if is_far {
            root["translation"] = json!(model.origin);
        }
        roots = vec![glb.push("nodes", root)];
    }
    let file = &model.passthrough;
    let entry = json!({ "name": file.scene_name.as_ref().unwrap_or(&model.name), "nodes": roots });
    glb.push("scenes", with_extras(entry, &file.scene_extras));
}

fn describe(glb: &mut GltfBuilder, own: &ExportNode) -> Value {
    let ExportNode { node, content, .. } = own;
    let mut entry = named(&node.name);
    if node.translation != Vec3::ZERO {
        entry["translation"] = json!(node.translation);
    }
    if node.rotation != Quat::IDENTITY {
        entry["rotation"] = json!(node.rotation);
    }
    if node.scale != Vec3::ONE {
        entry["scale"] = json!(node.scale);
    }
    if let Some(mesh) = content.mesh {
        entry["mesh"] = mesh.into();
        if let Some(skin) = content.skin {
            entry["skin"] = skin.into();
        }
    }
    if !node.passthrough.extras.is_empty() {
        entry["extras"] = node.passthrough.extras.clone().into();
    }
    if let Some(camera) = &node.passthrough.camera {
        entry["camera"] = glb.share("cameras", Value::clone(camera)).into();
    }
    if let Some(light) = &node.passthrough.light {
        let light = glb.share("lights", Value::clone(light));
        glb.extend(&mut entry, schema::LIGHTS, json!({ "light": light }));
    }
    entry
}

/// Puts `MSFT_lod` and the switch points on a group's level 0. `extras.lodscope` ties the groups
/// of one object together for lodscope's reader.
pub fn add_msft_lod(glb: &mut GltfBuilder, group: &LevelGroup, model: &Model) {
    let object = &model.objects[model.placements[group.placement].object];
    let (&finest, coarse) = group.levels.split_first().expect("there is a level 0");
    let mut entry = glb.list("nodes")[finest].take();
    if !coarse.is_empty() {
        glb.extend(&mut entry, "MSFT_lod", json!({ "ids": coarse }));
        if group.screen_coverage.len() == group.levels.len() {
            entry["extras"]["MSFT_screencoverage"] = json!(group.screen_coverage);
            entry["extras"]["lodscope"]["coverage"] = "fraction of the screen's height".into();
        }
        if object.level_errors.len() == group.levels.len() {
            entry["extras"]["lodscope"]["errors"] = json!(object.level_errors);
        }
    }
    if let Some(share) = group.share.filter(|_| !coarse.is_empty() || model.objects.len() > 1) {
        entry["extras"]["lodscope"]["object"] = json!(object.name);
        entry["extras"]["lodscope"]["share"] = json!(share);
    }
    glb.list("nodes")[finest] = entry;
}
