//! A subdivision surface's vertices on the CPU, and its depths as a chain.

use std::iter::Sum;
use std::ops::Div;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::{Depth, Subdivision};
use crate::lod::{Chain, ErrorKind, Level, Morph, Origin};
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::{Mesh, Sphere, Vertices};
use crate::progress::{Cancelled, Progress};

/// How far all further depths would still move the surface, as a fraction of the last step. Each
/// step is a quarter of the one before on a regular mesh, which sums to a third, and somewhat more
/// around a point of high valence.
const TAIL: f32 = 0.5;

impl Subdivision {
    /// The depths as a chain, with the deepest as level 0. A level's error is its distance from the
    /// limit surface: the sum of the measured steps to deeper levels, plus [`TAIL`] of the last.
    pub fn chain(&self, progress: &Progress) -> Result<Chain, Cancelled> {
        let points = self.points();
        let mut levels = Vec::<Level>::new();
        let mut last_index = None;
        let mut steps = Vec::new();
        for (number, depth) in (0..).zip(&self.depths) {
            let coarser = levels.last().map(|level| &level.mesh.vertices);
            let vertices = depth.vertices(&points, coarser.unwrap_or(&self.control_vertices));
            let morph = coarser.map(|coarser| Morph {
                sources: (0..vertices.len() as u32).collect(),
                targets: depth.interpolate_parents(coarser, true),
                triangles: depth.triangles.clone(),
                exact: depth.morphs_exactly,
            });
            let mesh =
                Mesh { vertices, triangles: depth.triangles.clone(), parts: depth.parts.clone() };
            let index = TriangleBvh::of(&mesh);
            if let Some(coarser) = &last_index {
                let share = 3.0 * 0.25f32.powi(self.depths.len() as i32 - number);
                steps.push(hausdorff_bound(coarser, &index, 0.0, &progress.stage(share))?);
            }
            last_index = Some(index);
            levels.push(Level {
                mesh: Arc::new(mesh),
                morph,
                error_kind: ErrorKind::LimitSurface,
                origin: Origin::Generated,
                ..Level::default()
            });
        }
        levels.reverse();
        let mut error = TAIL * steps[steps.len() - 1];
        for level in &mut levels {
            level.error = error;
            level.visible_error = error;
            error += steps.pop().unwrap_or(0.0);
        }
        let sphere = Sphere::of(levels[0].mesh.vertices.positions.iter().copied());
        Ok(Chain::new(sphere, levels))
    }

    /// Evaluates the stencils to get every point. It sums offsets from each stencil's first point,
    /// which keeps precision far from the origin.
    pub(super) fn points(&self) -> Vec<Vec3> {
        let mut points = self.control_points.clone();
        for rows in &self.stencils {
            let point = |row: usize| {
                let first = points[rows[row][0].point as usize];
                let offsets = rows[row]
                    .iter()
                    .map(|term| (points[term.point as usize] - first) * term.weight);
                first + offsets.sum::<Vec3>()
            };
            let made: Vec<_> = (0..rows.len()).into_par_iter().map(point).collect();
            points.extend(made);
        }
        points
    }
}

impl Depth {
    fn vertices(&self, points: &[Vec3], coarser: &Vertices) -> Vertices {
        let at = |point: u32| points[(self.first_point + point) as usize];
        let normal = |&[point, sector]: &[u32; 2]| {
            let faces = self.sector_edges[sector as usize]
                .iter()
                .map(|&[a, b]| (at(a) - at(point)).cross(at(b) - at(point)));
            faces.sum::<Vec3>().normalize_or_zero()
        };
        let mut vertices = Vertices {
            positions: self.vertices.iter().map(|&[point, _]| at(point)).collect(),
            normals: self.vertices.par_iter().map(normal).collect(),
            ..self.interpolate_parents(coarser, false)
        };
        for (tangent, &normal) in vertices.tangents.iter_mut().zip(&vertices.normals) {
            let across = tangent.truncate().reject_from_normalized(normal).normalize_or_zero();
            *tangent = Vec4::from((across, tangent.w));
        }
        vertices
    }

    /// Each vertex as the mean of its parents. With `on_diagonals`, a quad's face point is the
    /// middle of its diagonal, since that is where a morph ends on a quad drawn as two triangles.
    fn interpolate_parents(&self, coarser: &Vertices, on_diagonals: bool) -> Vertices {
        fn means<T: Copy + Sum + Div<f32, Output = T>>(
            values: &[T],
            depth: &Depth,
            on_diagonals: bool,
        ) -> Vec<T> {
            let mean = |parents: &[u32]| {
                let parents =
                    parents.iter().step_by(if on_diagonals && parents.len() == 4 { 2 } else { 1 });
                parents.clone().map(|&parent| values[parent as usize]).sum::<T>()
                    / parents.len() as f32
            };
            depth.parents.iter().filter(|_| !values.is_empty()).map(mean).collect()
        }
        Vertices {
            positions: means(&coarser.positions, self, on_diagonals),
            normals: means(&coarser.normals, self, on_diagonals),
            tangents: means(&coarser.tangents, self, on_diagonals),
            uv_sets: coarser.uv_sets.iter().map(|set| means(set, self, on_diagonals)).collect(),
            color_sets: coarser
                .color_sets
                .iter()
                .map(|set| means(set, self, on_diagonals))
                .collect(),
            ..Vertices::default()
        }
    }
}
