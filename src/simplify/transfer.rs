//! UVs, tangents, skin weights and blend shapes, read off the source under each new vertex.
//!
//! Extrapolating them would take UVs off their islands and weights out of range.

use std::ops::{Add, Mul};

use glam::Vec3;
use rayon::prelude::*;

use super::Source;
use super::surface::PARALLEL_POINTS;
use crate::mesh::{BlendShape, Influences, Vertices};

/// A place on the source: three vertices and their weights.
type Spot = ([u32; 3], Vec3);

/// Vertices at `positions`, with all but normals and colours. Each has its wedge's name in
/// `wedges` and a number for its point in `points`.
pub fn from_source(
    source: &Source,
    wedges: &[u32],
    points: &[u32],
    positions: Vec<Vec3>,
) -> Vertices {
    let (all, has_looks) = (&source.mesh.vertices, !source.settings.positions_only);
    let is_mapped = has_looks && !(all.uv_sets.is_empty() && all.tangents.is_empty());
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
        let step = walker.walk(&all.positions, walker.fans.around(wedge)[0], goal);
        (walker.triangles[step.triangle as usize], step.barycentrics)
    };
    let spots: Vec<_> =
        wedges.par_iter().zip(&positions).with_min_len(PARALLEL_POINTS).map(find).collect();

    // All wedges of a point must move as one, or a seam would open in some pose.
    let mut by_point = vec![None; points.len()];
    let shared = |(&point, &spot): (&u32, &Spot)| *by_point[point as usize].get_or_insert(spot);
    let shared_spots: Vec<_> = points.iter().zip(&spots).map(shared).collect();

    let look_spots = if has_looks { &spots[..] } else { &[] };
    let blend_shapes = all.blend_shapes.iter().map(|shape| BlendShape {
        positions: blend(&shape.positions, &shared_spots),
        normals: blend(&shape.normals, look_spots),
        tangents: blend(&shape.tangents, look_spots),
        ..*shape
    });
    let mut tangents = blend(&all.tangents, look_spots);
    for (tangent, &wedge) in tangents.iter_mut().zip(wedges) {
        tangent.w = all.tangents[wedge as usize].w;
    }
    Vertices {
        positions,
        tangents,
        uv_sets: all.uv_sets.iter().filter(|_| has_looks).map(|set| blend(set, &spots)).collect(),
        influence_sets: blend_influences(&all.influence_sets, &shared_spots),
        blend_shapes: blend_shapes.collect(),
        ..Vertices::default()
    }
}

fn blend<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &[T], spots: &[Spot]) -> Vec<T> {
    let at = |&(corners, weights): &Spot| {
        let [a, b, c] = corners.map(|vertex| values[vertex as usize]);
        a * weights.x + b * weights.y + c * weights.z
    };
    spots.iter().filter(|_| !values.is_empty()).map(at).collect()
}

/// Keeps the strongest joints that fit the sets, and makes their weights sum to 1 again.
fn blend_influences(sets: &[Vec<Influences>], spots: &[Spot]) -> Vec<Vec<Influences>> {
    let mut blended = vec![vec![Influences::default(); spots.len()]; sets.len()];
    let mut pooled: Vec<(u16, f32)> = Vec::new();
    for (index, &(corners, shares)) in spots.iter().enumerate() {
        pooled.clear();
        for (vertex, share) in corners.into_iter().zip(shares.to_array()) {
            let own = sets.iter().filter_map(|set| set.get(vertex as usize));
            for (joint, weight) in own.flat_map(|set| set.joints.into_iter().zip(set.weights)) {
                match pooled.iter_mut().find(|(other, _)| *other == joint) {
                    Some((_, sum)) => *sum += weight * share,
                    None => pooled.push((joint, weight * share)),
                }
            }
        }
        pooled.retain(|&(_, weight)| weight > 0.0);
        pooled.sort_by(|a, b| b.1.total_cmp(&a.1));
        pooled.truncate(4 * sets.len());
        let total: f32 = pooled.iter().map(|(_, weight)| weight).sum();
        for (slot, &(joint, weight)) in pooled.iter().enumerate() {
            let influences = &mut blended[slot / 4][index];
            (influences.joints[slot % 4], influences.weights[slot % 4]) = (joint, weight / total);
        }
    }
    blended
}
