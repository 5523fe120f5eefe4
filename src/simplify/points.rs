//! Which of the source's vertices are one point.

use std::hash::{Hash, Hasher};

use glam::{Vec3, Vec3A};
use rustc_hash::FxHasher;

use crate::mesh::weld::{Sets, first_equal, look_up, position_key};
use crate::mesh::{Mesh, Vertices};

/// Open borders nearer than this share of the mesh's size are one seam that rounding has opened,
/// as where a lathe's last ring meets its first.
const CRACK: f32 = 2e-6;

/// Coordinates in which the mesh is about a unit across and centred, wherever it was.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub center: Vec3,
    pub scale: f32,
}

impl Frame {
    #[inline]
    pub fn enter(self, position: Vec3) -> Vec3A {
        ((position - self.center) * self.scale).into()
    }
}

/// For each vertex, the first that is in the same place in every pose.
pub fn weld_points(mesh: &Mesh, frame: Frame, closes_cracks: bool) -> Vec<u32> {
    let vertices = &mesh.vertices;
    let key =
        |(vertex, &position): (usize, &Vec3)| (position_key(position), motion(vertices, vertex));
    let points = first_equal(vertices.positions.iter().enumerate().map(key));
    let open = if closes_cracks { open_points(mesh, &points) } else { Vec::new() };
    if open.is_empty() {
        return points;
    }
    let mut sets = Sets::new(points.len());
    // Two points that straddle a wall of one grid share a cell of another.
    for shift in [0.0, 0.25, 0.5, 0.75] {
        let cell = |&point: &u32| {
            let position = frame.enter(vertices.positions[point as usize]);
            ((position / CRACK + shift).floor().as_ivec3(), motion(vertices, point as usize))
        };
        for (&point, first) in open.iter().zip(first_equal(open.iter().map(cell))) {
            sets.merge(point, open[first as usize]);
        }
    }
    points.into_iter().map(|point| sets.find(point)).collect()
}

/// The points whose outgoing edges do not lead to the same points as their incoming ones.
fn open_points(mesh: &Mesh, points: &[u32]) -> Vec<u32> {
    let mut balances = vec![0u32; points.len()];
    for &triangle in &mesh.triangles {
        let [a, b, c] = look_up(points, triangle);
        for (point, next, previous) in [(a, b, c), (b, c, a), (c, a, b)] {
            let balance = &mut balances[point as usize];
            *balance = balance.wrapping_add(next).wrapping_sub(previous);
        }
    }
    (0..).zip(balances).filter(|&(_, balance)| balance != 0).map(|(point, _)| point).collect()
}

/// A hash of the joints and blend shapes that move a vertex.
fn motion(vertices: &Vertices, vertex: usize) -> u32 {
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
