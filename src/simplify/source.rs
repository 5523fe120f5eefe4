//! The input, analysed once: which vertices coincide, which are locked, which hang together.

use std::hash::{Hash, Hasher};

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use super::channels::Channels;
use super::seams;
use crate::mesh::distance::SurfaceIndex;
use crate::mesh::weld::{Sets, first_equal, position_key};
use crate::mesh::{Aabb, Mesh, Vertices};
use crate::settings::{SimplifySettings, Topology};

/// What the caller asks for one part of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartControl {
    /// Its error counts this many times.
    pub importance: f32,
    pub lock: bool,
}

impl Default for PartControl {
    fn default() -> Self {
        Self { importance: 1.0, lock: false }
    }
}

/// Each array has an entry for each vertex of the mesh.
pub struct Source<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) settings: SimplifySettings,
    pub(super) frame: Frame,
    pub(super) channels: Channels,
    /// The first vertex that is in the same place in every pose.
    pub(super) points: Vec<u32>,
    /// The first vertex that also has the same part and attributes.
    pub(super) wedges: Vec<u32>,
    /// The first vertex of the same connected piece.
    pub(super) pieces: Vec<u32>,
    pub(super) parts: Vec<u32>,
    /// Whether its normal is just that of its face. Such a normal follows the face.
    pub(super) faceted: Vec<bool>,
    /// By point.
    pub(super) locked: Vec<bool>,
    /// For each piece that may be dropped, how far it reaches from the others, in the frame.
    clearances: FxHashMap<u32, f32>,
    controls: Vec<PartControl>,
}

/// Coordinates in which the mesh is about a unit across and centred, wherever it was.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    center: Vec3,
    pub scale: f32,
}

impl<'a> Source<'a> {
    /// `controls` has an entry for each part.
    pub fn new(mesh: &'a Mesh, settings: SimplifySettings, controls: Vec<PartControl>) -> Self {
        let used = mesh.triangles.as_flattened().iter();
        let bounds = Aabb::of(used.map(|&vertex| mesh.vertices.positions[vertex as usize]));
        let scale = bounds.size().max_element().max(1e-30).recip();
        let frame = Frame { center: bounds.center(), scale };
        let points = weld_points(&mesh.vertices);
        let over_points = mesh.triangles.iter().map(|t| t.map(|vertex| points[vertex as usize]));
        let pieces = Sets::connected(points.len(), over_points).into_names();
        let mut source = Self {
            mesh,
            settings,
            frame,
            channels: Channels::new(mesh, &settings, frame.scale),
            pieces: points.iter().map(|&point| pieces[point as usize]).collect(),
            parts: part_of_each_vertex(mesh),
            wedges: Vec::new(),
            faceted: vec![false; points.len()],
            locked: vec![false; points.len()],
            clearances: FxHashMap::default(),
            points,
            controls,
        };
        source.weld_wedges();
        if source.find_facets() {
            source.weld_wedges();
        }
        source.lock_points();
        if settings.topology == Topology::Simplify {
            source.measure_clearances();
        }
        source
    }

    pub(super) fn position(&self, vertex: u32) -> Vec3A {
        ((self.mesh.vertices.positions[vertex as usize] - self.frame.center) * self.frame.scale)
            .into()
    }

    /// A point's position in the mesh's own space. One that has not moved is exactly as it was.
    pub(super) fn restore(&self, point: u32, position: Vec3A) -> Vec3 {
        if position == self.position(point) {
            return self.mesh.vertices.positions[point as usize];
        }
        Vec3::from(position) / self.frame.scale + self.frame.center
    }

    /// The factor on the squared errors of a source triangle.
    pub(super) fn weight(&self, triangle: u32) -> f32 {
        let part = match self.controls.len() {
            1 => 0,
            _ => self.parts[self.mesh.triangles[triangle as usize][0] as usize],
        };
        self.controls[part as usize].importance.powi(2)
    }

    pub(super) fn piece_of(&self, triangle: u32) -> u32 {
        self.pieces[self.mesh.triangles[triangle as usize][0] as usize]
    }

    /// The error of dropping the piece that a vertex is in, if that is allowed.
    pub(super) fn clearance(&self, vertex: u32) -> Option<f32> {
        self.clearances.get(&self.pieces[vertex as usize]).copied()
    }

    fn weld_wedges(&mut self) {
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
        let wedges = |triangle: &[u32; 3]| triangle.map(|vertex| self.wedges[vertex as usize]);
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

    fn lock_points(&mut self) {
        for (part, _) in self.mesh.parts.iter().zip(&self.controls).filter(|(_, c)| c.lock) {
            for &vertex in self.mesh.triangles[part.triangles.clone()].as_flattened() {
                self.locked[self.points[vertex as usize] as usize] = true;
            }
        }
        if self.settings.lock_border {
            for point in seams::border_points(self) {
                self.locked[point as usize] = true;
            }
        }
    }

    /// Measures from each piece's six extreme vertices. The largest piece is never dropped.
    fn measure_clearances(&mut self) {
        let count = self.mesh.triangles.len() as u32;
        if (1..count).all(|triangle| self.piece_of(triangle) == self.piece_of(0)) {
            return;
        }
        let mut extremes = FxHashMap::<u32, [Vec3; 6]>::default();
        for &[vertex, ..] in &self.mesh.triangles {
            let position = self.mesh.vertices.positions[vertex as usize];
            let ends = extremes.entry(self.pieces[vertex as usize]).or_insert([position; 6]);
            for axis in 0..3 {
                if position[axis] < ends[axis][axis] {
                    ends[axis] = position;
                } else if position[axis] > ends[axis + 3][axis] {
                    ends[axis + 3] = position;
                }
            }
        }
        let size = |ends: &[Vec3; 6]| Aabb::of(*ends).size().length();
        let largest = extremes.iter().max_by(|a, b| size(a.1).total_cmp(&size(b.1))).map(|e| *e.0);
        let index = SurfaceIndex::of(self.mesh);
        let clearance = |(&piece, ends): (&u32, &[Vec3; 6])| {
            let is_other = |triangle: usize| self.piece_of(triangle as u32) != piece;
            let gaps = ends.iter().filter_map(|&end| index.closest_among(end, is_other));
            (piece, gaps.map(|closest| closest.distance).fold(0.0, f32::max) * self.frame.scale)
        };
        let others = extremes.par_iter().filter(|&(&piece, _)| Some(piece) != largest);
        self.clearances = others.map(clearance).collect();
    }
}

/// Vertices that touch at rest but follow different joints or blend shapes stay apart.
fn weld_points(vertices: &Vertices) -> Vec<u32> {
    let motion = |vertex: usize| {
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
    };
    let key = |(vertex, &position): (usize, &Vec3)| (position_key(position), motion(vertex));
    first_equal(vertices.positions.iter().enumerate().map(key))
}

fn part_of_each_vertex(mesh: &Mesh) -> Vec<u32> {
    let mut parts = vec![0; mesh.vertices.len()];
    for (index, part) in (0..).zip(&mesh.parts).skip(1) {
        let vertices = mesh.triangles[part.triangles.clone()].as_flattened();
        vertices.iter().for_each(|&vertex| parts[vertex as usize] = index);
    }
    parts
}
