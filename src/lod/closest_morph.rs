//! Geomorphs between levels that share no collapse map, by closest points.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Morph, morph};
use crate::mesh::distance::{Closest, SurfaceIndex};
use crate::mesh::weld::{first_equal, position_key};
use crate::mesh::{Mesh, Vertices};
use crate::simplify::{CollapseMap, Fate};

/// Exact if moving each vertex to the nearest corner of `coarser` gives just its triangles.
/// Otherwise the vertices move onto its surface, and keep their own attributes: the two levels
/// need not share a UV layout, or even a material.
pub fn between(finer: &Mesh, coarser: &Mesh) -> Morph {
    let index = SurfaceIndex::of(coarser);
    let closest = |&position| index.closest(position).expect("no level is empty");
    let closest: Vec<_> = finer.vertices.positions.par_iter().map(closest).collect();
    onto_corners(finer, coarser, &closest).unwrap_or_else(|| Morph {
        sources: (0..finer.vertices.len() as u32).collect(),
        targets: Vertices {
            positions: closest.iter().map(|point| point.position).collect(),
            ..finer.vertices.clone()
        },
        triangles: finer.triangles.clone(),
        exact: false,
    })
}

fn onto_corners(finer: &Mesh, coarser: &Mesh, closest: &[Closest]) -> Option<Morph> {
    if layout(&finer.vertices) != layout(&coarser.vertices) {
        return None;
    }
    let points = first_equal(coarser.vertices.positions.iter().copied().map(position_key));
    let nearest_corner =
        |point: &Closest| coarser.triangles[point.triangle][point.barycentrics.max_position()];
    let ends: Vec<_> = closest.iter().map(nearest_corner).collect();

    let mut unclaimed = FxHashMap::default();
    for (triangle, material) in with_materials(coarser) {
        let corners = coarser.triangles[triangle].map(|vertex| points[vertex as usize]);
        unclaimed.extend(
            outline(corners).map(|(outline, first)| ((outline, material), (triangle, first))),
        );
    }
    // The collapse map pairs corners in order, so the coarser triangles are turned to match.
    let mut turned = coarser.clone();
    let mut vertices: Vec<_> = ends.iter().map(|&end| Fate::Joins(end)).collect();
    let mut triangles = vec![None; finer.triangles.len()];
    for (triangle, material) in with_materials(finer) {
        let own = finer.triangles[triangle];
        let Some((outline, first)) = outline(own.map(|v| points[ends[v as usize] as usize])) else {
            continue;
        };
        let (successor, its_first) = unclaimed.remove(&(outline, material))?;
        turned.triangles[successor].rotate_left((3 + its_first - first) % 3);
        for (vertex, end) in own.into_iter().zip(turned.triangles[successor]) {
            vertices[vertex as usize] = Fate::Becomes(end);
        }
        triangles[triangle] = Some(successor as u32);
    }
    unclaimed.is_empty().then(|| morph::along(&CollapseMap { vertices, triangles }, finer, &turned))
}

/// Which attributes there are.
fn layout(vertices: &Vertices) -> impl PartialEq + use<> {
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

/// A triangle's points from the least on, and which corner that is; nothing if it has collapsed.
fn outline(mut points: [u32; 3]) -> Option<([u32; 3], usize)> {
    let first = (0..3).min_by_key(|&corner| points[corner])?;
    points.rotate_left(first);
    let [a, b, c] = points;
    (a != b && b != c && c != a).then_some((points, first))
}
