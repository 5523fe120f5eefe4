//! Geomorphs between levels that share no collapse map, by closest points.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Morph, morph};
use crate::mesh::distance::{ClosestPoint, TriangleBvh};
use crate::mesh::weld::{canonical_triangle, weld_positions};
use crate::mesh::{Mesh, Vertices};
use crate::simplify::{CollapseMap, Destination};

/// The morph from `finer` to `coarser`. It is exact if moving each vertex to the nearest corner of
/// `coarser` gives just that mesh's triangles. Otherwise the vertices move onto its surface and
/// keep their own attributes, since the two levels need not share a UV layout, or even a material.
pub fn from_closest_points(finer: &Mesh, coarser: &Mesh) -> Morph {
    let bvh = TriangleBvh::of(coarser);
    let closest = |&position| bvh.closest(position).expect("no level is empty");
    let closest: Vec<_> = finer.vertices.positions.par_iter().map(closest).collect();
    snap_to_corners(finer, coarser, &closest).unwrap_or_else(|| Morph {
        sources: (0..finer.vertices.len() as u32).collect(),
        targets: Vertices {
            positions: closest.iter().map(|point| point.position).collect(),
            ..finer.vertices.clone()
        },
        triangles: finer.triangles.clone(),
        exact: false,
    })
}

/// The exact morph, if snapping each vertex to its nearest corner gives one.
fn snap_to_corners(finer: &Mesh, coarser: &Mesh, closest: &[ClosestPoint]) -> Option<Morph> {
    if attribute_layout(&finer.vertices) != attribute_layout(&coarser.vertices) {
        return None;
    }
    let points = weld_positions(&coarser.vertices.positions);
    let nearest_corner =
        |point: &ClosestPoint| coarser.triangles[point.triangle][point.barycentrics.max_position()];
    let ends: Vec<_> = closest.iter().map(nearest_corner).collect();

    let mut unclaimed = FxHashMap::default();
    for (triangle, material) in with_materials(coarser) {
        let corners = coarser.triangles[triangle].map(|vertex| points[vertex as usize]);
        unclaimed.extend(
            canonical_triangle(corners)
                .map(|(canonical, first)| ((canonical, material), (triangle, first))),
        );
    }
    // The collapse map pairs corners in order, so the coarser triangles' corners are rotated to
    // match.
    let mut rotated = coarser.clone();
    let mut vertices: Vec<_> = ends.iter().map(|&end| Destination::Moved(end)).collect();
    let mut triangles = vec![None; finer.triangles.len()];
    for (triangle, material) in with_materials(finer) {
        let own = finer.triangles[triangle];
        let Some((canonical, first)) =
            canonical_triangle(own.map(|v| points[ends[v as usize] as usize]))
        else {
            continue;
        };
        let (successor, its_first) = unclaimed.remove(&(canonical, material))?;
        rotated.triangles[successor].rotate_left((3 + its_first - first) % 3);
        for (vertex, end) in own.into_iter().zip(rotated.triangles[successor]) {
            vertices[vertex as usize] = Destination::Merged(end);
        }
        triangles[triangle] = Some(successor as u32);
    }
    unclaimed
        .is_empty()
        .then(|| morph::from_collapse_map(&CollapseMap { vertices, triangles }, finer, &rotated))
}

/// A value that is equal for vertices with the same set of attributes.
fn attribute_layout(vertices: &Vertices) -> impl PartialEq + use<> {
    let shapes = vertices
        .blend_shapes
        .iter()
        .map(|shape| (shape.node, shape.weight, shape.positions.is_empty()));
    let sets = [vertices.uv_sets.len(), vertices.color_sets.len(), vertices.influence_sets.len()];
    (vertices.normals.is_empty(), vertices.tangents.is_empty(), sets, shapes.collect::<Vec<_>>())
}

fn with_materials(mesh: &Mesh) -> impl Iterator<Item = (usize, usize)> {
    mesh.parts
        .iter()
        .flat_map(|part| part.triangles.clone().map(|triangle| (triangle, part.material)))
}
