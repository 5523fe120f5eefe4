//! Writes meshes and their morph targets.

use bytemuck::cast_slice;
use glam::Vec3;
use serde_json::{Value, json};

use super::materials::MaterialUse;
use super::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, GltfBuilder, named, schema, with_extras};
use crate::formats::export_scene::ExportMesh;
use crate::mesh::{Mesh, Rig, Vertices};

pub fn add(glb: &mut GltfBuilder, mesh: &ExportMesh, materials: &[MaterialUse], rig: &Rig) {
    let mut entry = with_extras(named(&mesh.name), mesh.extras.as_deref().unwrap_or_default());
    let primitive = |own: &Mesh| {
        let MaterialUse { index, variants } = &materials[own.parts[0].material];
        let mut primitive = json!({
            "attributes": attributes(glb, &own.vertices),
            "indices": indices(glb, own),
            "material": index,
        });
        if !variants.is_empty() {
            glb.extend(&mut primitive, schema::VARIANTS, json!({ "mappings": variants }));
        }
        if let Some(node) = mesh.weights_node {
            let weights = 0..rig.nodes[node].weights.len();
            primitive["targets"] =
                weights.map(|weight| target(glb, &own.vertices, node, weight)).collect();
        }
        primitive
    };
    entry["primitives"] = mesh.primitives.iter().map(primitive).collect();
    if let Some(node) = mesh.weights_node.map(|node| &rig.nodes[node]) {
        entry["weights"] = json!(node.weights);
        if node.weight_names.len() == node.weights.len() {
            entry["extras"]["targetNames"] = json!(node.weight_names);
        }
    }
    glb.push("meshes", entry);
}

fn attributes(glb: &mut GltfBuilder, vertices: &Vertices) -> Value {
    let target = Some(ARRAY_BUFFER);
    let mut all =
        json!({ "POSITION": glb.bounded_floats(cast_slice(&vertices.positions), 3, target) });
    let mut add = |name: String, values: &[f32], width: usize| {
        if !values.is_empty() {
            all[name] = glb.floats(values, width, target).into();
        }
    };
    add("NORMAL".into(), cast_slice(&vertices.normals), 3);
    add("TANGENT".into(), cast_slice(&vertices.tangents), 4);
    for (set, uvs) in vertices.uv_sets.iter().enumerate() {
        add(format!("TEXCOORD_{set}"), cast_slice(uvs), 2);
    }
    for (set, colors) in vertices.color_sets.iter().enumerate() {
        add(format!("COLOR_{set}"), cast_slice(colors), 4);
    }
    for (set, influences) in vertices.influence_sets.iter().enumerate() {
        let weights: Vec<_> = influences.iter().flat_map(|four| four.weights).collect();
        all[format!("WEIGHTS_{set}")] = glb.floats(&weights, 4, target).into();
        let view = glb.view(
            influences.iter().flat_map(|four| four.joints).flat_map(u16::to_le_bytes),
            target,
        );
        all[format!("JOINTS_{set}")] =
            glb.accessor(view, schema::UNSIGNED_SHORT, influences.len(), 4).into();
    }
    all
}

fn indices(glb: &mut GltfBuilder, submesh: &Mesh) -> usize {
    let indices = submesh.triangles.as_flattened();
    // The largest value of an index type is reserved.
    let (bytes, component_type) = if submesh.vertices.len() <= usize::from(u16::MAX) {
        (2, schema::UNSIGNED_SHORT)
    } else {
        (4, schema::UNSIGNED_INT)
    };
    let view = glb.view(
        indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(bytes)),
        Some(ELEMENT_ARRAY_BUFFER),
    );
    glb.accessor(view, component_type, indices.len(), 1)
}

fn target(glb: &mut GltfBuilder, vertices: &Vertices, node: usize, weight: usize) -> Value {
    let shape =
        vertices.blend_shapes.iter().find(|shape| (shape.node, shape.weight) == (node, weight));
    let mut shape = shape.cloned().unwrap_or_default();
    shape.positions.resize(vertices.len(), Vec3::ZERO);
    let mut all = json!({ "POSITION": glb.bounded_floats(cast_slice(&shape.positions), 3, Some(ARRAY_BUFFER)) });
    let directions = [
        ("NORMAL", shape.normals, vertices.normals.len()),
        ("TANGENT", shape.tangents, vertices.tangents.len()),
    ];
    for (name, offsets, _) in
        directions.iter().filter(|(_, offsets, base)| !offsets.is_empty() && *base > 0)
    {
        all[name] = glb.floats(cast_slice(offsets), 3, Some(ARRAY_BUFFER)).into();
    }
    all
}
