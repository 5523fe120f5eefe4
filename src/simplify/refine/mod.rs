//! Refines a level against pictures of the source: moves its points, and turns, splits and shares
//! its normals. Connectivity stays, and with it the morph.
//!
//! - Lindstrom and Turk 2000, "Image-Driven Mesh Optimization"
//! - Pidhorskyi et al. 2024, "Rasterized Edge Gradients"
//!
//! Each step compares a few of the views. `gradient` turns their differences into a quadric for each
//! point and normal, whose minimum is a Gauss-Newton step. The stiffness of earlier steps is kept,
//! so later steps are shorter and average over the views.

mod gradient;
mod normals;

use std::sync::Arc;

use glam::{Vec3, Vec3A};

use self::gradient::Gradient;
use self::normals::SharedNormals;
use super::quadric::Quadric;
use super::{Reduction, SourceMesh};
use crate::mesh::Mesh;
use crate::mesh::weld::{Renumbering, corner_values, weld_positions};
use crate::progress::{Cancelled, Progress};
use crate::raster::{Comparer, Comparison, RasterMesh};

const STEPS: usize = 16;
const VIEWS_PER_STEP: usize = 4;
/// The share of the earlier stiffness that the first and the last step keep.
const MEMORY: (f32, f32) = (0.3, 0.85);
/// The stiffness of the spring that holds a point near where the collapses left it. Without it, a
/// point that few samples see drifts with their noise.
const SPRING: f32 = 0.05;
/// The same between two materials, which can differ in ways that the pictures do not show.
const BOUNDARY_SPRING: f32 = 5.0;
/// The fraction of a point's stiffness that resists movement in every direction.
const DAMPING: f32 = 0.03;
/// The longest step, in samples. The gradient says nothing of what lies further away.
const MAX_STEP: f32 = 0.7;
/// The cosine of the most that a face may rotate in the whole refinement.
const MIN_ROTATION_COSINE: f32 = 0.2;

/// A level with a vertex for each corner, so that every corner can have its own normal.
struct Corners {
    mesh: Mesh,
    /// For each triangle, its points.
    points: Vec<[u32; 3]>,
    /// For each triangle, its connected component in the source.
    components: Vec<u32>,
}

#[derive(Clone)]
struct Point {
    start: Vec3,
    position: Vec3,
    /// Whether the point is locked, or no collapse has touched its triangles.
    is_fixed: bool,
    /// The stiffness with which the point is held near `start`.
    spring: f32,
    /// The curvature of the picture difference in earlier steps, in units of samples.
    stiffness: Quadric,
}

/// No point moves further than `reach`.
pub(super) fn refine(
    source: &SourceMesh,
    comparer: &Comparer,
    level: Reduction,
    reach: f32,
    progress: &Progress,
) -> Result<Reduction, Cancelled> {
    let (mut corners, mut points) = split_into_corners(source, &level);
    let mut normals = SharedNormals::new(source, &level);
    let face_normals = face_normals(&level.mesh);
    for step in 0..STEPS {
        let of_view =
            |comparison: &Comparison| Gradient::of(comparison, source, &corners, points.len());
        let drawn = comparer.views.raster_mesh(&corners.mesh);
        let gradients = comparer.compare(drawn, VIEWS_PER_STEP, step, of_view);
        let gradient = gradients.into_iter().reduce(Gradient::sum).expect("a step has views");

        let memory = memory(step);
        let before: Vec<_> = points.iter().map(|point| point.position).collect();
        for (point, quadric) in points.iter_mut().zip(&gradient.points) {
            point.step(quadric, memory, comparer.spacing);
            point.position = point.start + (point.position - point.start).clamp_length_max(reach);
        }
        undo_flips(&mut points, &corners.points, &face_normals, &before);
        normals.step(&gradient.normals, memory);
        if step == STEPS / 2 {
            normals.share(&level, &corners.points, gradient.difference);
        }
        let positions = corners.points.as_flattened().iter().map(|&p| points[p as usize].position);
        corners.mesh.vertices.positions = positions.collect();
        normals.write(&mut corners.mesh);
        progress.advance(1.0 / STEPS as f32)?;
    }
    normals.snap_to_faces(&corners.mesh);
    normals.write(&mut corners.mesh);
    Ok(merge_corners(level, &corners.mesh, &normals))
}

/// The positions at which a mesh with materials of its own looks most like the source. Its textures
/// move with it. Vertices that are in one place stay so. The corners of the triangles that `is_fixed` accepts do not move.
pub fn fit_positions(
    comparer: &Comparer,
    level: RasterMesh,
    is_fixed: impl Fn(usize) -> bool,
    progress: &Progress,
) -> Result<Vec<Vec3>, Cancelled> {
    let mesh = level.mesh;
    let mut posed = mesh.vertices.clone();
    let point_of_vertex = weld_positions(&posed.positions);
    let triangles: Vec<_> =
        mesh.triangles.iter().map(|&triangle| corner_values(&point_of_vertex, triangle)).collect();
    let point = |&position| Point { is_fixed: false, ..Point::at(position) };
    let mut points: Vec<_> = posed.positions.iter().map(point).collect();
    for (triangle, corners) in triangles.iter().enumerate() {
        for &point in corners {
            points[point as usize].is_fixed |= is_fixed(triangle);
        }
    }
    let face_normals = face_normals(mesh);
    for step in 0..STEPS {
        let of_view =
            |comparison: &Comparison| Gradient::of_edges(comparison, &triangles, points.len());
        let drawn = RasterMesh { posed: &posed, ..level };
        let gradients = comparer.compare(drawn, VIEWS_PER_STEP, step, of_view);
        let gradient = gradients.into_iter().reduce(Gradient::sum).expect("a step has views");
        for (point, quadric) in points.iter_mut().zip(&gradient.points) {
            point.step(quadric, memory(step), comparer.spacing);
        }
        undo_flips(&mut points, &triangles, &face_normals, &posed.positions);
        posed.positions = point_of_vertex.iter().map(|&p| points[p as usize].position).collect();
        progress.advance(1.0 / STEPS as f32)?;
    }
    Ok(posed.positions)
}

/// The share of the earlier stiffness that a step keeps.
fn memory(step: usize) -> f32 {
    MEMORY.0 + (MEMORY.1 - MEMORY.0) * step as f32 / STEPS as f32
}

fn face_normals(mesh: &Mesh) -> Vec<Vec3> {
    mesh.triangles.iter().map(|&triangle| mesh.area_normal(triangle).normalize_or_zero()).collect()
}

fn split_into_corners(source: &SourceMesh, level: &Reduction) -> (Corners, Vec<Point>) {
    let mesh = &level.mesh;
    let mut numbering = Renumbering::new(source.points.len());
    let point_ids = mesh.triangles.iter().map(|&t| corner_values(&level.point_ids, t));
    let corners = Corners {
        mesh: Mesh {
            vertices: mesh.vertices.gather(mesh.triangles.as_flattened()),
            triangles: (0..mesh.triangles.len() as u32)
                .map(|t| [0, 1, 2].map(|k| 3 * t + k))
                .collect(),
            parts: mesh.parts.clone(),
        },
        points: point_ids.map(|ids| numbering.number_all(ids)).collect(),
        components: level.source_triangles.iter().map(|&t| source.layer_of(t)).collect(),
    };
    let mut points: Vec<Option<(usize, Point)>> = vec![None; numbering.old_from_new.len()];
    for (triangle, indices) in corners.points.iter().enumerate() {
        let material = mesh.part_of(triangle).material;
        let is_untouched = level.is_untouched(source, triangle);
        for (&index, position) in indices.iter().zip(mesh.corners(mesh.triangles[triangle])) {
            let (first_material, point) =
                points[index as usize].get_or_insert((material, Point::at(position)));
            point.is_fixed &=
                is_untouched || source.locked[numbering.old_from_new[index as usize] as usize];
            if material != *first_material {
                point.spring = BOUNDARY_SPRING;
            }
        }
    }
    (corners, points.into_iter().flatten().map(|(_, point)| point).collect())
}

impl Point {
    fn at(position: Vec3) -> Self {
        Self {
            start: position,
            position,
            is_fixed: true,
            spring: SPRING,
            stiffness: Quadric::default(),
        }
    }

    /// `memory` is the share of the earlier stiffness that is kept.
    fn step(&mut self, gradient: &Quadric, memory: f32, spacing: f32) {
        let total = self.stiffness.scaled(memory) + *gradient;
        self.stiffness = total.with_linear(Vec3A::ZERO);
        if self.is_fixed {
            return;
        }
        let moved = Vec3A::from(self.position - self.start) / spacing;
        let spring = |axis: Vec3A| Quadric::square_of(axis, axis.dot(moved), self.spring);
        let total = Vec3A::AXES.map(spring).into_iter().fold(total, |sum, spring| sum + spring);
        let step = total.minimizer(DAMPING).clamp_length_max(MAX_STEP);
        self.position += Vec3::from(step) * spacing;
    }
}

/// Restores the points of faces that have rotated too far from their first `normals`.
fn undo_flips(points: &mut [Point], triangles: &[[u32; 3]], normals: &[Vec3], before: &[Vec3]) {
    let mut has_undone = true;
    while std::mem::take(&mut has_undone) {
        for (triangle, &normal) in triangles.iter().zip(normals) {
            let [a, b, c] = triangle.map(|point| points[point as usize].position);
            let now = (b - a).cross(c - a);
            if now.dot(normal) < MIN_ROTATION_COSINE * now.length() {
                for point in triangle.map(|point| point as usize) {
                    has_undone |= points[point].position != before[point];
                    points[point].position = before[point];
                }
            }
        }
    }
}

/// The level with the corners' positions and normals, and a vertex for each set of corners that
/// share one.
fn merge_corners(level: Reduction, corners: &Mesh, normals: &SharedNormals) -> Reduction {
    let mut used = Renumbering::new(corners.vertices.len());
    let firsts = normals.first_corner_of_each_vertex();
    let triangles = firsts.as_chunks().0.iter().map(|&firsts| used.number_all(firsts)).collect();
    let mut vertices = corners.vertices.gather(&used.old_from_new);
    vertices.orthonormalize_tangents();
    let of_first_corners = |ids: &[u32]| {
        let old_vertices = used.gather(level.mesh.triangles.as_flattened());
        old_vertices.into_iter().map(|vertex| ids[vertex as usize]).collect()
    };
    Reduction {
        mesh: Arc::new(Mesh { vertices, triangles, parts: corners.parts.clone() }),
        point_ids: of_first_corners(&level.point_ids),
        wedge_ids: of_first_corners(&level.wedge_ids),
        source_triangles: level.source_triangles,
    }
}
