//! Makes a primitive, which an engine draws with one call, of each node's parts of one material.

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use crate::mesh::{Alpha, Material, Mesh, Part};

/// A mesh of one part for each node and material, in the order in which those first come.
pub fn of_parts(mesh: &Mesh, parts: &[&Part]) -> Vec<Mesh> {
    let mut batches: Vec<Vec<&Part>> = Vec::new();
    let mut batch_of = FxHashMap::default();
    for &part in parts {
        let batch = *batch_of.entry((part.node, part.material)).or_insert(batches.len());
        batches.resize(batches.len().max(batch + 1), Vec::new());
        batches[batch].push(part);
    }
    let join = |batch: Vec<&Part>| {
        let mut joined = mesh.subset(batch.iter().flat_map(|part| part.triangles.clone()));
        joined.parts[0].material = batch[0].material;
        joined
    };
    batches.into_iter().map(join).collect()
}

/// Orders a primitive for the vertex cache, and gives it every attribute that it needs.
pub fn prepare(primitive: &mut Mesh, materials: &[Material]) {
    let material = &materials[primitive.parts[0].material];
    order_for_drawing(primitive, material);
    fill_missing_attributes(primitive, material);
}

fn order_for_drawing(primitive: &mut Mesh, material: &Material) {
    let indices = primitive.triangles.as_flattened_mut();
    let count = primitive.vertices.len();
    // The order of blended triangles shows, and their author may have chosen it.
    if material.alpha != Alpha::Blend {
        meshopt::optimize_vertex_cache_in_place(indices, count);
    }
    let order = meshopt::optimize_vertex_fetch(indices, &(0..count as u32).collect::<Vec<_>>());
    primitive.vertices = primitive.vertices.gather(&order);
}

/// Fills in missing attributes. No format can leave out an attribute for some vertices, or one
/// that a texture needs.
fn fill_missing_attributes(primitive: &mut Mesh, material: &Material) {
    if primitive.vertices.normals.iter().all(|&normal| normal == Vec3::ZERO) {
        primitive.vertices.normals.clear();
    } else if primitive.vertices.normals.contains(&Vec3::ZERO) {
        let whole = primitive.clone();
        primitive.vertices.normals = primitive.split_by_corner(|corner| {
            let triangle = whole.triangles[corner / 3];
            let [a, b, c] = whole.corners(triangle);
            let own = whole.vertices.normals[triangle[corner % 3] as usize];
            own.try_normalize().unwrap_or((b - a).cross(c - a).normalize_or(Vec3::Y))
        });
    }
    let vertices = &mut primitive.vertices;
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
    let missing = material.passthrough.missing_textures.iter().map(|map| &map.sampling);
    let textures = material.textures().chain(missing);
    let uv_sets = textures.map(|map| map.uv_set + 1).fold(vertices.uv_sets.len(), usize::max);
    vertices.uv_sets.resize(uv_sets, vec![Vec2::ZERO; vertices.len()]);
    for color in vertices.color_sets.iter_mut().flatten() {
        *color = color.clamp(Vec4::ZERO, Vec4::ONE);
    }
    vertices.normalize_influences();
}
