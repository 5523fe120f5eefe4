//! Which of the source's vertices are one point, and which one wedge.

use std::hash::{Hash, Hasher};

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHasher};

use super::source::{Frame, Source};
use crate::mesh::weld::{Sets, first_equal, look_up, position_key};
use crate::mesh::{Mesh, Vertices};

/// Open borders nearer than this share of the mesh's size are one seam that rounding has opened,
/// as where a lathe's last ring meets its first.
const CRACK: f32 = 2e-6;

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

impl Source<'_> {
    pub(super) fn weld_wedges(&mut self) {
        self.group_by_look();
        if self.find_facets() {
            self.group_by_look();
        }
    }

    fn group_by_look(&mut self) {
        let mut is_shared = vec![false; self.points.len()];
        for (vertex, &point) in (0..).zip(&self.points) {
            is_shared[point as usize] |= vertex != point;
        }
        let mut firsts = FxHashMap::default();
        let wedge = |(vertex, &point): (u32, &u32)| match is_shared[point as usize] {
            true => *firsts.entry((point, self.look(vertex as usize))).or_insert(vertex),
            false => vertex,
        };
        self.wedges = (0..).zip(&self.points).map(wedge).collect();
    }

    /// A hash of all that a vertex looks like, rounded so that an exporter's noise is no seam.
    fn look(&self, vertex: usize) -> u64 {
        let (vertices, mut hasher) = (&self.mesh.vertices, FxHasher::default());
        (self.parts[vertex], self.faceted[vertex]).hash(&mut hasher);
        if self.settings.positions_only {
            return hasher.finish();
        }
        let mut add = |values: &[f32], steps: f32| {
            values.iter().for_each(|value| ((value * steps).round() as i64).hash(&mut hasher));
        };
        if let Some(normal) = vertices.normals.get(vertex).filter(|_| !self.faceted[vertex]) {
            add(normal.as_ref(), 128.0);
        }
        if let Some(tangent) = vertices.tangents.get(vertex) {
            add(tangent.as_ref(), 4.0);
        }
        for uv in vertices.uv_sets.iter().filter_map(|set| set.get(vertex)) {
            add(uv.as_ref(), 65536.0);
        }
        for color in vertices.color_sets.iter().filter_map(|set| set.get(vertex)) {
            add(color.as_ref(), 1024.0);
        }
        hasher.finish()
    }

    /// Marks the vertices of smoothing groups that are shaded as one plane. Without this, every
    /// edge of a flat-shaded mesh would be a seam.
    fn find_facets(&mut self) -> bool {
        let (mesh, normals) = (self.mesh, &self.mesh.vertices.normals);
        if normals.is_empty() || self.settings.positions_only {
            return false;
        }
        let wedges = |triangle: &[u32; 3]| look_up(&self.wedges, *triangle);
        let groups = Sets::connected(normals.len(), mesh.triangles.iter().map(wedges)).into_names();
        let mut is_flat = vec![true; normals.len()];
        for triangle in &mesh.triangles {
            let group = groups[wedges(triangle)[0] as usize] as usize;
            if is_flat[group] {
                let [a, b, c] = triangle.map(|vertex| self.position(vertex));
                // Quantised normals and slightly bent quads are a few degrees off their faces.
                let face = (b - a).cross(c - a).try_normalize();
                is_flat[group] = face.is_none_or(|face| face.dot(normals[group].into()) > 0.995)
                    && triangle.iter().all(|&v| normals[v as usize].dot(normals[group]) > 0.9999);
            }
        }
        for &vertex in mesh.triangles.as_flattened() {
            let group = groups[self.wedges[vertex as usize] as usize];
            self.faceted[vertex as usize] = is_flat[group as usize];
        }
        self.faceted.contains(&true)
    }
}
