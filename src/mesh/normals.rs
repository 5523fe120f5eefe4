//! Normal generation, for meshes that have none.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Mesh;
use super::weld::{UnionFind, position_key};

impl Mesh {
    /// Gives each vertex the area-weighted mean of its triangles' normals.
    pub fn with_smooth_normals(mut self) -> Self {
        let mut normals = vec![Vec3::ZERO; self.vertices.len()];
        for &triangle in &self.triangles {
            let [a, b, c] = self.corners(triangle);
            for v in triangle {
                normals[v as usize] += (b - a).cross(c - a);
            }
        }
        self.vertices.normals = normals.into_iter().map(Vec3::normalize_or_zero).collect();
        self
    }

    /// Smooths across the edges where faces turn by less than `crease_degrees`, seams included,
    /// and splits vertices along the rest. With a smoothing group for each triangle, only faces of
    /// one group are smoothed together, and those of group 0 are flat.
    pub fn compute_creased_normals(&mut self, crease_degrees: f32, groups: Option<&[u32]>) {
        if crease_degrees == 0.0 || groups.is_some_and(|all| all.iter().all(|&group| group == 0)) {
            return;
        }
        let points = self.points_across_seams();
        let area_normal = |&triangle: &[u32; 3]| {
            let [a, b, c] = self.corners(triangle);
            (b - a).cross(c - a)
        };
        let finder = CreaseFinder {
            triangles: &self.triangles,
            points: &points,
            area_normals: self.triangles.par_iter().map(area_normal).collect(),
            groups,
            crease_cosine: crease_degrees.to_radians().cos(),
        };
        let mut normals = vec![Vec3::ZERO; points.len()];
        for (triangle, &normal) in self.triangles.iter().zip(&finder.area_normals) {
            for &v in triangle {
                normals[points[v as usize] as usize] += normal;
            }
        }
        for normal in &mut normals {
            *normal = normal.normalize_or_zero();
        }

        let creased = finder.creased_corners(&normals);
        if creased.is_empty() {
            self.vertices.normals = points.iter().map(|&point| normals[point as usize]).collect();
            return;
        }
        let mut normal_of_corner: Vec<_> =
            (0..3 * self.triangles.len()).map(|c| finder.point(c)).collect();
        for fan in creased.chunk_by(|a, b| a.0 == b.0) {
            let corners: Vec<_> = fan.iter().map(|&(_, corner)| corner as usize).collect();
            let first = normals.len();
            normals.resize(first + corners.len(), Vec3::ZERO);
            for (&corner, sector) in corners.iter().zip(finder.sectors(&corners)) {
                normals[first + sector] += finder.area_normals[corner / 3];
                normal_of_corner[corner] = (first + sector) as u32;
            }
            for normal in &mut normals[first..] {
                *normal = normal.normalize_or_zero();
            }
        }
        self.vertices.normals = self.split_by_corner(|c| normals[normal_of_corner[c] as usize]);
    }

    /// For each vertex, the first vertex at its position, here called its point. Only a vertex
    /// whose fan is open can have a twin across a seam, and looking up only those keeps a large
    /// scan out of the hash table.
    fn points_across_seams(&self) -> Vec<u32> {
        // Around a closed fan, each neighbour comes once before the vertex and once after it.
        let scramble =
            |vertex: u32| (vertex ^ vertex >> 7).wrapping_mul(0x9e37_79b1).rotate_left(15);
        let mut unpaired = vec![0u32; self.vertices.len()];
        for &[a, b, c] in &self.triangles {
            for (vertex, next, previous) in [(a, b, c), (b, c, a), (c, a, b)] {
                unpaired[vertex as usize] ^= scramble(next) ^ scramble(previous);
            }
        }
        let mut first_at = FxHashMap::default();
        let point = |(vertex, position): (u32, &Vec3)| match unpaired[vertex as usize] {
            0 => vertex,
            _ => *first_at.entry(position_key(*position)).or_insert(vertex),
        };
        (0..).zip(&self.vertices.positions).map(point).collect()
    }
}

/// Finds the creases that divide the faces around each point into smooth sectors.
struct CreaseFinder<'a> {
    triangles: &'a [[u32; 3]],
    points: &'a [u32],
    area_normals: Vec<Vec3>,
    groups: Option<&'a [u32]>,
    crease_cosine: f32,
}

impl CreaseFinder<'_> {
    fn point(&self, corner: usize) -> u32 {
        self.points[self.triangles.as_flattened()[corner] as usize]
    }

    fn group(&self, corner: usize) -> u32 {
        self.groups.map_or(1, |groups| groups[corner / 3])
    }

    /// The (point, corner) pairs, sorted, of the points that a crease may pass through. Faces
    /// that are all within half the crease angle of their mean cannot have one between them.
    fn creased_corners(&self, mean_normals: &[Vec3]) -> Vec<(u32, u32)> {
        let half_cosine = ((1.0 + self.crease_cosine) / 2.0).sqrt();
        let mut creased = vec![false; mean_normals.len()];
        let mut group_at = vec![0; if self.groups.is_some() { mean_normals.len() } else { 0 }];
        for (triangle, &normal) in self.area_normals.iter().enumerate() {
            let min_dot = half_cosine * normal.length();
            for corner in 3 * triangle..3 * triangle + 3 {
                let point = self.point(corner) as usize;
                creased[point] |= normal.dot(mean_normals[point]) < min_dot;
                if let Some(seen) = group_at.get_mut(point) {
                    let group = self.group(corner);
                    creased[point] |= group == 0 || (*seen != 0 && *seen != group);
                    *seen = group;
                }
            }
        }
        let all = (0..3 * self.triangles.len()).map(|corner| (self.point(corner), corner as u32));
        let mut corners: Vec<_> = all.filter(|&(point, _)| creased[point as usize]).collect();
        corners.par_sort_unstable();
        corners
    }

    /// Labels a point's corners, so that corners joined by smooth edges share a label.
    fn sectors(&self, corners: &[usize]) -> Vec<usize> {
        let mut edges: Vec<_> = (0..corners.len())
            .flat_map(|i| {
                let corner = corners[i];
                [1, 2].map(|step| (self.point(corner - corner % 3 + (corner + step) % 3), i))
            })
            .collect();
        edges.sort_unstable();
        let mut sectors = UnionFind::new(corners.len());
        for &[(end, a), (other_end, b)] in edges.array_windows() {
            if end == other_end && self.is_smooth(corners[a], corners[b]) {
                sectors.merge(a as u32, b as u32);
            }
        }
        sectors.into_roots().into_iter().map(|sector| sector as usize).collect()
    }

    /// A face with no area is smooth with every neighbour, so that it starts no crease.
    fn is_smooth(&self, a: usize, b: usize) -> bool {
        let [m, n] = [a, b].map(|corner| self.area_normals[corner / 3]);
        self.group(a) != 0
            && self.group(a) == self.group(b)
            && m.dot(n) >= self.crease_cosine * m.length() * n.length()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::{Vertices, shapes};

    /// Two strips that meet along x = 0, each sloping away at this angle.
    fn roof(degrees: f32) -> Mesh {
        let slope = degrees.to_radians().tan();
        shapes::sheet(2, 1, |uv| Vec3::new(uv.x - 0.5, uv.y, -slope * (uv.x - 0.5).abs()))
    }

    #[test]
    fn a_ridge_is_split_only_past_the_crease_angle() {
        for (slope, vertices) in [(25.0, 6), (35.0, 8)] {
            let mut mesh = roof(slope);
            mesh.compute_creased_normals(60.0, None);
            assert_eq!((mesh.vertices.len(), mesh.vertices.normals.len()), (vertices, vertices));
        }
    }

    #[test]
    fn smoothing_groups_split_a_gentle_ridge() {
        let mut mesh = roof(5.0);
        mesh.compute_creased_normals(60.0, Some(&[1, 1, 2, 2]));
        assert_eq!(mesh.vertices.len(), 8);
    }

    #[test]
    fn unwelded_triangles_shade_as_one_surface() {
        let sphere = shapes::icosphere(2);
        let positions = sphere.triangles.iter().flat_map(|&t| sphere.corners(t)).collect();
        let triangles = (0..320).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect();
        let mut soup = Mesh::new(Vertices::from_positions(positions), triangles);
        soup.compute_creased_normals(60.0, None);
        let Vertices { positions, normals, .. } = soup.vertices;
        assert_eq!(normals.len(), 960);
        assert!(positions.iter().zip(normals).all(|(p, n)| p.dot(n) > 0.999));
    }
}
