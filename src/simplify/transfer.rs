//! Attribute transfer: UVs, tangents, skin weights and blend shapes are interpolated at the
//! source's closest point to each new vertex.
//!
//! Extrapolating them would take UVs off their islands and weights out of range.

use std::ops::{Add, Mul};

use glam::Vec3;
use rayon::prelude::*;

use super::SourceMesh;
use super::surface::PARALLEL_POINTS;
use crate::mesh::{BlendShape, Influences, Vertices};

/// A point on the source mesh: three vertices and their barycentric weights.
type SurfacePoint = ([u32; 3], Vec3);

/// Vertices at `positions`, with every attribute except normals and colours. `wedges` holds each
/// vertex's wedge id, and `points` the index of its point.
pub fn from_source(
    source: &SourceMesh,
    wedges: &[u32],
    points: &[u32],
    positions: Vec<Vec3>,
) -> Vertices {
    let all = &source.mesh.vertices;
    let has_attributes = !source.settings.positions_only;
    let is_mapped = has_attributes && !(all.uv_sets.is_empty() && all.tangents.is_empty());
    if wedges.is_empty()
        || !is_mapped && all.influence_sets.is_empty() && all.blend_shapes.is_empty()
    {
        return Vertices::from_positions(positions);
    }
    let walker = source.wedge_walker();
    let find = |(&wedge, &goal): (&u32, &Vec3)| {
        if all.positions[wedge as usize] == goal {
            return ([wedge; 3], Vec3::X);
        }
        let step = walker.walk(&all.positions, walker.adjacency.around(wedge)[0], goal);
        (walker.triangles[step.triangle as usize], step.barycentrics)
    };
    let surface_points: Vec<_> =
        wedges.par_iter().zip(&positions).with_min_len(PARALLEL_POINTS).map(find).collect();

    // All wedges of a point must move as one, or a seam would open in some pose.
    let mut by_point = vec![None; points.len()];
    let shared = |(&point, &surface_point): (&u32, &SurfacePoint)| {
        *by_point[point as usize].get_or_insert(surface_point)
    };
    let shared_points: Vec<_> = points.iter().zip(&surface_points).map(shared).collect();

    let shading_points = if has_attributes { &surface_points[..] } else { &[] };
    let blend_shapes = all.blend_shapes.iter().map(|shape| BlendShape {
        positions: interpolate(&shape.positions, &shared_points),
        normals: interpolate(&shape.normals, shading_points),
        tangents: interpolate(&shape.tangents, shading_points),
        ..*shape
    });
    let mut tangents = interpolate(&all.tangents, shading_points);
    for (tangent, &wedge) in tangents.iter_mut().zip(wedges) {
        tangent.w = all.tangents[wedge as usize].w;
    }
    Vertices {
        positions,
        tangents,
        uv_sets: all
            .uv_sets
            .iter()
            .filter(|_| has_attributes)
            .map(|set| interpolate(set, &surface_points))
            .collect(),
        influence_sets: interpolate_influences(&all.influence_sets, &shared_points),
        blend_shapes: blend_shapes.collect(),
        ..Vertices::default()
    }
}

fn interpolate<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(
    values: &[T],
    surface_points: &[SurfacePoint],
) -> Vec<T> {
    let at = |&(corners, weights): &SurfacePoint| {
        let [a, b, c] = corners.map(|vertex| values[vertex as usize]);
        a * weights.x + b * weights.y + c * weights.z
    };
    surface_points.iter().filter(|_| !values.is_empty()).map(at).collect()
}

/// Keeps the strongest joints that fit the sets, and makes their weights sum to 1 again.
fn interpolate_influences(
    sets: &[Vec<Influences>],
    surface_points: &[SurfacePoint],
) -> Vec<Vec<Influences>> {
    let mut blended = vec![vec![Influences::default(); surface_points.len()]; sets.len()];
    let mut summed: Vec<(u16, f32)> = Vec::new();
    for (index, &(corners, shares)) in surface_points.iter().enumerate() {
        summed.clear();
        for (vertex, share) in corners.into_iter().zip(shares.to_array()) {
            let own = sets.iter().filter_map(|set| set.get(vertex as usize));
            for (joint, weight) in own.flat_map(|set| set.joints.into_iter().zip(set.weights)) {
                match summed.iter_mut().find(|(other, _)| *other == joint) {
                    Some((_, sum)) => *sum += weight * share,
                    None => summed.push((joint, weight * share)),
                }
            }
        }
        summed.retain(|&(_, weight)| weight > 0.0);
        summed.sort_by(|a, b| b.1.total_cmp(&a.1));
        summed.truncate(4 * sets.len());
        let total: f32 = summed.iter().map(|(_, weight)| weight).sum();
        for (slot, &(joint, weight)) in summed.iter().enumerate() {
            let influences = &mut blended[slot / 4][index];
            influences.joints[slot % 4] = joint;
            influences.weights[slot % 4] = weight / total;
        }
    }
    blended
}
