//! Splitting triangles into clusters.

use glam::Vec3;
use rayon::prelude::*;

use super::CLUSTER_TRIANGLES;
use crate::mesh::weld::{TriangleAdjacency, corner_values, weld_positions};
use crate::mesh::{Aabb, Mesh, Part, Vertices, compact_indices, meshopt_positions};

/// meshoptimizer works on one thread, so more triangles than this are first split at the median.
const MAX_AT_ONCE: usize = 256 * CLUSTER_TRIANGLES;
/// The most points in a cluster, which is meshoptimizer's limit. Only unconnected triangles reach
/// it.
const CLUSTER_POINTS: usize = 256;

/// A mesh for each cluster of these triangles, with this material.
pub fn split(vertices: &Vertices, triangles: &mut [[u32; 3]], material: usize) -> Vec<Mesh> {
    if triangles.len() <= MAX_AT_ONCE {
        return split_at_once(vertices, triangles, material);
    }
    let center = |triangle: &[u32; 3]| {
        corner_values(&vertices.positions, *triangle).into_iter().sum::<Vec3>()
    };
    let axis = Aabb::of(triangles.iter().step_by(16).map(center)).size().max_position();
    let middle = (triangles.len() / 2).next_multiple_of(CLUSTER_TRIANGLES);
    triangles.select_nth_unstable_by(middle, |a, b| center(a)[axis].total_cmp(&center(b)[axis]));
    let (near, far) = triangles.split_at_mut(middle);
    [near, far].into_par_iter().flat_map_iter(|half| split(vertices, half, material)).collect()
}

/// Clusters triangles with meshoptimizer. They are welded by position first, or a seam would
/// separate triangles that lie side by side.
fn split_at_once(vertices: &Vertices, triangles: &[[u32; 3]], material: usize) -> Vec<Mesh> {
    if triangles.is_empty() {
        return Vec::new();
    }
    let mut local = triangles.to_vec();
    let used = compact_indices(&mut local, vertices.len());
    let positions: Vec<_> =
        used.iter().map(|&vertex| vertices.positions[vertex as usize]).collect();
    let points = weld_positions(&positions);
    let over_points: Vec<_> =
        local.iter().map(|&triangle| corner_values(&points, triangle)).collect();
    let meshlets = meshopt::build_meshlets(
        over_points.as_flattened(),
        &meshopt_positions(&positions),
        CLUSTER_POINTS,
        CLUSTER_TRIANGLES,
        0.0,
    );

    // meshopt returns welded triangles but not their indices, so each is looked up by a corner.
    let fans = TriangleAdjacency::new(points.len(), &over_points);
    let mut is_taken = vec![false; triangles.len()];
    let mut find = |[a, b, c]: [u32; 3]| {
        let fan = [a, b, c].map(|point| fans.around(point)).into_iter().min_by_key(|fan| fan.len());
        let is_it = |&&index: &&u32| {
            !is_taken[index as usize]
                && [[a, b, c], [b, c, a], [c, a, b]].contains(&over_points[index as usize])
        };
        let index =
            *fan.and_then(|fan| fan.iter().find(is_it)).expect("it is one of them") as usize;
        is_taken[index] = true;
        triangles[index]
    };
    let cluster = |meshlet: meshopt::Meshlet| {
        let corners = meshlet.triangles.as_chunks::<3>().0.iter();
        let mut triangles: Vec<_> = corners
            .map(|corners| find(corners.map(|at| meshlet.vertices[usize::from(at)])))
            .collect();
        let used = compact_indices(&mut triangles, vertices.len());
        let parts = vec![Part { triangles: 0..triangles.len(), material, ..Part::default() }];
        Mesh { vertices: vertices.gather(&used), triangles, parts }
    };
    meshlets.iter().map(cluster).collect()
}
