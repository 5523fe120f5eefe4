//! Welds the source's vertices into points.

use std::hash::{Hash, Hasher};

use glam::{Vec3, Vec3A};
use rustc_hash::FxHasher;

use crate::mesh::weld::{
    UnionFind, corner_values, first_occurrences, position_key, weld_positions,
};
use crate::mesh::{Mesh, Vertices};

/// Open borders nearer than this fraction of the mesh's size are welded. They are a seam that
/// rounding has opened, as where a lathe's last ring meets its first.
const WELD_TOLERANCE: f32 = 2e-6;

/// The transform to *normalised space*, in which the mesh is centred and about a unit across.
#[derive(Clone, Copy)]
pub(super) struct Normalization {
    pub center: Vec3,
    pub scale: f32,
}

impl Normalization {
    #[inline]
    pub fn apply(self, position: Vec3) -> Vec3A {
        ((position - self.center) * self.scale).into()
    }
}

/// For each vertex, the first vertex that is in the same place in every pose.
pub fn weld_points(mesh: &Mesh, normalization: Normalization, closes_cracks: bool) -> Vec<u32> {
    let vertices = &mesh.vertices;
    let mut points = weld_positions(&vertices.positions);
    if vertices.deforms() {
        let key = |(vertex, &point): (usize, &u32)| (point, deformation_hash(vertices, vertex));
        points = first_occurrences(points.iter().enumerate().map(key));
    }
    let open = if closes_cracks { open_points(mesh, &points) } else { Vec::new() };
    if open.is_empty() {
        return points;
    }
    let mut sets = UnionFind::new(points.len());
    // Several shifted grids are tried, so that two points which straddle a cell wall in one share a
    // cell in another.
    for shift in [0.0, 0.25, 0.5, 0.75] {
        let cell = |&point: &u32| {
            let position = normalization.apply(vertices.positions[point as usize]);
            (
                (position / WELD_TOLERANCE + shift).floor().as_ivec3(),
                deformation_hash(vertices, point as usize),
            )
        };
        for (&point, first) in open.iter().zip(first_occurrences(open.iter().map(cell))) {
            sets.merge(point, open[first as usize]);
        }
    }
    points.into_iter().map(|point| sets.find(point)).collect()
}

/// The points on open borders: those whose outgoing edges do not lead to the same points as their
/// incoming ones.
fn open_points(mesh: &Mesh, points: &[u32]) -> Vec<u32> {
    let mut balances = vec![0u32; points.len()];
    for &triangle in &mesh.triangles {
        let [a, b, c] = corner_values(points, triangle);
        for (point, next, previous) in [(a, b, c), (b, c, a), (c, a, b)] {
            let balance = &mut balances[point as usize];
            *balance = balance.wrapping_add(next).wrapping_sub(previous);
        }
    }
    (0..).zip(balances).filter(|&(_, balance)| balance != 0).map(|(point, _)| point).collect()
}

/// A hash of the joints and blend shapes that move a vertex.
fn deformation_hash(vertices: &Vertices, vertex: usize) -> u32 {
    let mut sum = 0u32;
    let mut add = |key: (usize, [u32; 3])| {
        let mut hasher = FxHasher::default();
        key.hash(&mut hasher);
        sum = sum.wrapping_add(hasher.finish() as u32);
    };
    for influences in vertices.influence_sets.iter().filter_map(|set| set.get(vertex)) {
        for (joint, weight) in influences.joints.into_iter().zip(influences.weights) {
            let steps = (weight * 64.0).round() as u32;
            if steps > 0 {
                add((joint.into(), [steps; 3]));
            }
        }
    }
    for (index, shape) in vertices.blend_shapes.iter().enumerate() {
        add((index, position_key(shape.positions.get(vertex).copied().unwrap_or_default())));
    }
    sum
}
