//! A level's normals while it is refined, and which corners share one.
//!
//! At first each smooth corner has a normal of its own, and so has each flat-shaded triangle. Halfway
//! through, neighbours are merged wherever the picture loses less than the vertex that this saves
//! is worth. So a collapsed bevel becomes a hard edge, and a fold in a wall does not.

use glam::{Vec3, Vec4, Vec4Swizzles};

use crate::mesh::weld::{UnionFind, first_occurrences};
use crate::mesh::{Mesh, Vertices};
use crate::simplify::{Reduction, SourceMesh};

/// A vertex is worth this many times the picture difference that an average triangle has. At a
/// tenth, pictures are 7% closer, for 40% more vertices.
const VERTEX_WORTH: f32 = 2.0;
/// The stiffness that every normal has, so that one that few samples see does not follow their noise.
const DAMPING: f32 = 3.0;
/// The longest step, in radians.
const MAX_STEP: f32 = 0.3;
/// The stiffness that a merge assumes even of normals that no view saw.
const MIN_STIFFNESS: f32 = 0.1;
/// About how many steps a normal's stiffness has been summed over, when normals are merged.
const STEPS_IN_STIFFNESS: f32 = 3.0;
/// The cosine of 4°. A flat triangle whose normal is this near to its face's takes the face's.
const SNAP_COSINE: f32 = 0.9976;
/// The corners before it at its point with which a corner is compared. Comparing all of a huge fan
/// would take quadratic time.
const MAX_NEIGHBOURS: usize = 12;

pub struct SharedNormals {
    /// For each corner, the index of its normal, which is that of one of the corners that share it.
    normal_of_corner: Vec<u32>,
    normals: Vec<Normal>,
    /// For each corner, the first corner at its point that differs in nothing but its normal.
    first_alike: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Normal {
    /// Zero in a part that has no normals.
    direction: Vec3,
    /// The curvature of the picture difference in earlier steps.
    stiffness: f32,
    is_flat: bool,
    /// Whether the normal stays as it is, because its triangle is as it was authored.
    is_fixed: bool,
}

impl SharedNormals {
    pub fn new(source: &SourceMesh, level: &Reduction) -> Self {
        let mesh = &level.mesh;
        let mut normal_of_corner = Vec::new();
        let mut normals = Vec::new();
        for (triangle, vertices) in mesh.triangles.iter().enumerate() {
            let authored = source.mesh.triangles[level.source_triangles[triangle] as usize];
            let is_flat = source.is_flat_shaded[authored[0] as usize];
            let is_untouched = level.is_untouched(source, triangle);
            for (corner, &vertex) in vertices.iter().enumerate() {
                let direction =
                    mesh.vertices.normals.get(vertex as usize).copied().unwrap_or_default();
                let is_fixed = is_untouched || direction == Vec3::ZERO;
                normals.push(Normal { direction, stiffness: 0.0, is_flat, is_fixed });
                normal_of_corner.push((3 * triangle + if is_flat { 0 } else { corner }) as u32);
            }
        }
        Self { first_alike: (0..normals.len() as u32).collect(), normal_of_corner, normals }
    }

    /// Takes a Gauss-Newton step. `memory` is the share of the earlier stiffness that is kept.
    pub fn step(&mut self, gradients: &[Vec4], memory: f32) {
        let mut sums = vec![Vec4::ZERO; self.normals.len()];
        for (&normal, gradient) in self.normal_of_corner.iter().zip(gradients) {
            sums[normal as usize] += gradient;
        }
        for (normal, sum) in self.normals.iter_mut().zip(sums) {
            normal.stiffness = normal.stiffness * memory + sum.w;
            if !normal.is_fixed && sum.xyz() != Vec3::ZERO {
                let step = (sum.xyz() / (normal.stiffness + DAMPING)).clamp_length_max(MAX_STEP);
                normal.direction = (normal.direction - step).normalize_or(normal.direction);
            }
        }
    }

    /// Merges normals, cheapest first. `difference` is the picture difference of one step's views.
    pub fn share(&mut self, level: &Reduction, points: &[[u32; 3]], difference: f32) {
        let vertex_worth = VERTEX_WORTH * difference / points.len() as f32;
        let mut pairs = self.find_alike_corners(&level.mesh, points.as_flattened());
        let cost = |normals: &[Normal], [a, b]: [u32; 2]| {
            normals[a as usize].merge_cost(normals[b as usize])
        };
        pairs.sort_by(|&a, &b| cost(&self.normals, a).total_cmp(&cost(&self.normals, b)));
        let mut sets = UnionFind::new(self.normals.len());
        for pair in pairs {
            let [a, b] = pair.map(|normal| sets.find(normal));
            // Flat triangles usually meet along an edge, and so save two vertices.
            let saved = if self.normals[a as usize].is_flat { 2.0 } else { 1.0 };
            if a != b && cost(&self.normals, [a, b]) <= vertex_worth * saved {
                self.normals[b as usize] =
                    self.normals[a as usize].merged(self.normals[b as usize]);
                sets.merge(a, b);
            }
        }
        for normal in &mut self.normal_of_corner {
            *normal = sets.find(*normal);
        }
    }

    /// Fills `first_alike`, and returns the pairs of normals that would save a vertex if they were one.
    fn find_alike_corners(&mut self, mesh: &Mesh, points: &[u32]) -> Vec<[u32; 2]> {
        let vertices = mesh.triangles.as_flattened();
        let part = |corner: u32| mesh.part_of(corner as usize / 3).triangles.start;
        let mut corners: Vec<_> = (0..points.len() as u32).collect();
        corners.sort_by_key(|&corner| (points[corner as usize], vertices[corner as usize]));
        let mut pairs = Vec::new();
        for fan in corners.chunk_by(|&a, &b| points[a as usize] == points[b as usize]) {
            for (index, &corner) in fan.iter().enumerate() {
                for &other in &fan[index.saturating_sub(MAX_NEIGHBOURS)..index] {
                    let both = [corner, other].map(|corner| vertices[corner as usize] as usize);
                    if part(corner) == part(other) && differ_only_in_normals(&mesh.vertices, both) {
                        self.first_alike[corner as usize] = self.first_alike[other as usize];
                        pairs.push([corner, other].map(|c| self.normal_of_corner[c as usize]));
                    }
                }
            }
        }
        pairs
    }

    /// Gives flat triangles the normals of their faces, where those are nearly the same.
    pub fn snap_to_faces(&mut self, corners: &Mesh) {
        let mut sharing = vec![0; self.normals.len()];
        for &normal in &self.normal_of_corner {
            sharing[normal as usize] += 1;
        }
        for &triangle in &corners.triangles {
            let index = self.normal_of_corner[triangle[0] as usize] as usize;
            let normal = &mut self.normals[index];
            let face = corners.area_normal(triangle).normalize_or_zero();
            let is_one_face = normal.is_flat && sharing[index] == 3;
            if is_one_face && !normal.is_fixed && face.dot(normal.direction) > SNAP_COSINE {
                normal.direction = face;
            }
        }
    }

    pub fn write(&self, corners: &mut Mesh) {
        for (direction, &normal) in corners.vertices.normals.iter_mut().zip(&self.normal_of_corner)
        {
            *direction = self.normals[normal as usize].direction;
        }
    }

    /// For each corner, the first corner that can be the same vertex.
    pub fn first_corner_of_each_vertex(&self) -> Vec<u32> {
        first_occurrences(self.first_alike.iter().zip(&self.normal_of_corner))
    }
}

impl Normal {
    /// What the picture difference of one step gains if these two become one (Ward's criterion).
    fn merge_cost(self, other: Self) -> f32 {
        let distance_squared = self.direction.distance_squared(other.direction);
        let stiffness = match (self.is_fixed, other.is_fixed) {
            _ if distance_squared < 1e-8 => 0.0,
            (true, true) => return f32::INFINITY,
            (true, false) => other.stiffness,
            (false, true) => self.stiffness,
            (false, false) => {
                self.stiffness * other.stiffness / (self.stiffness + other.stiffness + 1e-9)
            }
        };
        (stiffness / STEPS_IN_STIFFNESS + MIN_STIFFNESS) * distance_squared / 2.0
    }

    fn merged(self, other: Self) -> Self {
        let mean =
            self.direction * (self.stiffness + 1e-3) + other.direction * (other.stiffness + 1e-3);
        let fixed = [self, other].into_iter().find(|normal| normal.is_fixed);
        Self {
            direction: fixed.map_or(mean.normalize_or(self.direction), |fixed| fixed.direction),
            stiffness: self.stiffness + other.stiffness,
            is_flat: self.is_flat && other.is_flat,
            is_fixed: fixed.is_some(),
        }
    }
}

/// Whether two vertices at one point have the same UVs, colours and tangent frame, near enough.
fn differ_only_in_normals(vertices: &Vertices, [a, b]: [usize; 2]) -> bool {
    fn are_near<T: Copy>(values: &[T], [a, b]: [usize; 2], test: impl Fn(T, T) -> bool) -> bool {
        values.is_empty() || test(values[a], values[b])
    }
    let pair = [a, b];
    let same_frame = |a: Vec4, b: Vec4| a.w == b.w && a.xyz().distance_squared(b.xyz()) < 0.1;
    a == b
        || vertices.uv_sets.iter().all(|uvs| are_near(uvs, pair, |a, b| a.abs_diff_eq(b, 1e-3)))
            && vertices
                .color_sets
                .iter()
                .all(|set| are_near(set, pair, |a, b| a.abs_diff_eq(b, 0.01)))
            && are_near(&vertices.tangents, pair, same_frame)
}
