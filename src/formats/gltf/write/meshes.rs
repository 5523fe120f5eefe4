//! Writes meshes: a primitive for each part, ordered for the vertex cache.

use bytemuck::cast_slice;
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::{Glb, INDEX_DATA, VERTEX_DATA, named, schema};
use crate::mesh::{Alpha, Material, Mesh, Model, Vertices};

/// Adds a mesh of these one-part pieces, with the morph targets whose weights `owner` holds.
pub fn add(
    glb: &mut Glb,
    name: &str,
    pieces: Vec<Mesh>,
    owner: Option<usize>,
    model: &Model,
) -> usize {
    let owner = owner.map(|node| (node, &model.rig.nodes[node]));
    let mut entry = named(name);
    let primitive = |mut piece: Mesh| {
        let index = piece.parts[0].material;
        let material = &model.materials[index];
        order_for_drawing(&mut piece, material);
        complete(&mut piece, material);
        let mut primitive = json!({
            "attributes": attributes(glb, &piece.vertices),
            "indices": indices(glb, &piece),
            "material": index,
        });
        if let Some((node, own)) = owner {
            primitive["targets"] = (0..own.weights.len())
                .map(|weight| target(glb, &piece.vertices, node, weight))
                .collect();
        }
        primitive
    };
    entry["primitives"] = pieces.into_iter().map(primitive).collect();
    if let Some((_, own)) = owner {
        entry["weights"] = json!(own.weights);
        if own.weight_names.len() == own.weights.len() {
            entry["extras"]["targetNames"] = json!(own.weight_names);
        }
    }
    glb.push("meshes", entry)
}

fn order_for_drawing(piece: &mut Mesh, material: &Material) {
    let (indices, count) = (piece.triangles.as_flattened_mut(), piece.vertices.len());
    // The order of blended triangles shows, and their author may have chosen it.
    if material.alpha != Alpha::Blend {
        meshopt::optimize_vertex_cache_in_place(indices, count);
    }
    let order = meshopt::optimize_vertex_fetch(indices, &(0..count as u32).collect::<Vec<_>>());
    piece.vertices = piece.vertices.gather(&order);
}

/// glTF has no way to leave out an attribute for some vertices, or one that a texture needs.
fn complete(piece: &mut Mesh, material: &Material) {
    if piece.vertices.normals.iter().all(|&normal| normal == Vec3::ZERO) {
        piece.vertices.normals.clear();
    } else if piece.vertices.normals.contains(&Vec3::ZERO) {
        let whole = piece.clone();
        piece.vertices.normals = piece.split_by_corner(|corner| {
            let triangle = whole.triangles[corner / 3];
            let [a, b, c] = whole.corners(triangle);
            let own = whole.vertices.normals[triangle[corner % 3] as usize];
            own.try_normalize().unwrap_or((b - a).cross(c - a).normalize_or(Vec3::Y))
        });
    }
    let vertices = &mut piece.vertices;
    if vertices.normals.is_empty() || vertices.tangents.iter().all(|t| t.truncate() == Vec3::ZERO) {
        vertices.tangents.clear();
    }
    vertices.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    for (tangent, normal) in vertices.tangents.iter_mut().zip(&vertices.normals) {
        *tangent = tangent
            .truncate()
            .normalize_or(normal.any_orthonormal_vector())
            .extend(tangent.w.signum());
    }
    let uv_sets =
        material.textures().map(|map| map.uv_set + 1).fold(vertices.uv_sets.len(), usize::max);
    vertices.uv_sets.resize(uv_sets, vec![Vec2::ZERO; vertices.len()]);
    vertices
        .color_sets
        .iter_mut()
        .flatten()
        .for_each(|color| *color = color.clamp(Vec4::ZERO, Vec4::ONE));
    vertices.tidy_influences();
}

fn attributes(glb: &mut Glb, vertices: &Vertices) -> Value {
    let target = Some(VERTEX_DATA);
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

fn indices(glb: &mut Glb, piece: &Mesh) -> usize {
    let indices = piece.triangles.as_flattened();
    // The largest value of an index type is reserved.
    let (bytes, component_type) = if piece.vertices.len() <= usize::from(u16::MAX) {
        (2, schema::UNSIGNED_SHORT)
    } else {
        (4, schema::UNSIGNED_INT)
    };
    let view = glb.view(
        indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(bytes)),
        Some(INDEX_DATA),
    );
    glb.accessor(view, component_type, indices.len(), 1)
}

fn target(glb: &mut Glb, vertices: &Vertices, node: usize, weight: usize) -> Value {
    let shape =
        vertices.blend_shapes.iter().find(|shape| (shape.node, shape.weight) == (node, weight));
    let mut shape = shape.cloned().unwrap_or_default();
    shape.positions.resize(vertices.len(), Vec3::ZERO);
    let mut all = json!({ "POSITION": glb.bounded_floats(cast_slice(&shape.positions), 3, Some(VERTEX_DATA)) });
    let directions = [
        ("NORMAL", shape.normals, vertices.normals.len()),
        ("TANGENT", shape.tangents, vertices.tangents.len()),
    ];
    for (name, offsets, _) in
        directions.iter().filter(|(_, offsets, base)| !offsets.is_empty() && *base > 0)
    {
        all[name] = glb.floats(cast_slice(offsets), 3, Some(VERTEX_DATA)).into();
    }
    all
}
