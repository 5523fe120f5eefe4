//! Writes meshes: a primitive for each part, ordered for the vertex cache.

use bytemuck::cast_slice;
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, GltfBuilder, named, schema};
use crate::mesh::{Alpha, Material, Mesh, Model, Vertices};

/// Adds a mesh with a primitive for each one-part submesh, and the morph targets whose weights the
/// node `owner` holds.
pub fn add(
    glb: &mut GltfBuilder,
    name: &str,
    submeshes: Vec<Mesh>,
    owner: Option<usize>,
    model: &Model,
) -> usize {
    let owner = owner.map(|node| (node, &model.rig.nodes[node]));
    let mut entry = named(name);
    let primitive = |mut submesh: Mesh| {
        let index = submesh.parts[0].material;
        let material = &model.materials[index];
        order_for_drawing(&mut submesh, material);
        fill_missing_attributes(&mut submesh, material);
        let mut primitive = json!({
            "attributes": attributes(glb, &submesh.vertices),
            "indices": indices(glb, &submesh),
            "material": index,
        });
        if let Some((node, own)) = owner {
            primitive["targets"] = (0..own.weights.len())
                .map(|weight| target(glb, &submesh.vertices, node, weight))
                .collect();
        }
        primitive
    };
    entry["primitives"] = submeshes.into_iter().map(primitive).collect();
    if let Some((_, own)) = owner {
        entry["weights"] = json!(own.weights);
        if own.weight_names.len() == own.weights.len() {
            entry["extras"]["targetNames"] = json!(own.weight_names);
        }
    }
    glb.push("meshes", entry)
}

fn order_for_drawing(submesh: &mut Mesh, material: &Material) {
    let indices = submesh.triangles.as_flattened_mut();
    let count = submesh.vertices.len();
    // The order of blended triangles shows, and their author may have chosen it.
    if material.alpha != Alpha::Blend {
        meshopt::optimize_vertex_cache_in_place(indices, count);
    }
    let order = meshopt::optimize_vertex_fetch(indices, &(0..count as u32).collect::<Vec<_>>());
    submesh.vertices = submesh.vertices.gather(&order);
}

/// Fills in missing attributes. glTF has no way to leave out an attribute for some vertices, or one
/// that a texture needs.
fn fill_missing_attributes(submesh: &mut Mesh, material: &Material) {
    if submesh.vertices.normals.iter().all(|&normal| normal == Vec3::ZERO) {
        submesh.vertices.normals.clear();
    } else if submesh.vertices.normals.contains(&Vec3::ZERO) {
        let whole = submesh.clone();
        submesh.vertices.normals = submesh.split_by_corner(|corner| {
            let triangle = whole.triangles[corner / 3];
            let [a, b, c] = whole.corners(triangle);
            let own = whole.vertices.normals[triangle[corner % 3] as usize];
            own.try_normalize().unwrap_or((b - a).cross(c - a).normalize_or(Vec3::Y))
        });
    }
    let vertices = &mut submesh.vertices;
    if vertices.normals.is_empty() || vertices.tangents.iter().all(|t| t.truncate() == Vec3::ZERO) {
        vertices.tangents.clear();
    }
    for normal in &mut vertices.normals {
        *normal = normal.normalize_or(Vec3::Y);
    }
    for (tangent, normal) in vertices.tangents.iter_mut().zip(&vertices.normals) {
        *tangent = tangent
            .truncate()
            .normalize_or(normal.any_orthonormal_vector())
            .extend(tangent.w.signum());
    }
    let uv_sets =
        material.textures().map(|map| map.uv_set + 1).fold(vertices.uv_sets.len(), usize::max);
    vertices.uv_sets.resize(uv_sets, vec![Vec2::ZERO; vertices.len()]);
    for color in vertices.color_sets.iter_mut().flatten() {
        *color = color.clamp(Vec4::ZERO, Vec4::ONE);
    }
    vertices.normalize_influences();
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
