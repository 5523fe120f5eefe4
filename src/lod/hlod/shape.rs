//! A proxy's positions: a merged mesh, reduced for its worst error rather than its mean.

use std::collections::BinaryHeap;

use crate::mesh::distance::{FarPoint, SurfaceIndex, closest_on_triangle, far_points};
use crate::mesh::weld::{first_equal, look_up, position_key};
use crate::mesh::{Mesh, Vertices};
use crate::progress::{Cancelled, Progress};
use crate::settings::{Foliage, Quality, SimplifySettings};
use crate::simplify::{PartControl, Simplifier, Source};

/// One triangle in so many is kept for putting back what the simplifier should not have lost.
const RESERVE: usize = 20;

pub struct Shape {
    pub mesh: Mesh,
    /// For each triangle, the one of the merged mesh that it once was.
    pub origins: Vec<u32>,
}

impl Shape {
    /// Every triangle, welded.
    pub fn whole(merged: &Mesh) -> Self {
        let positions = &merged.vertices.positions;
        let points = first_equal(positions.iter().map(|&position| position_key(position)));
        let triangles = merged.triangles.iter().map(|&triangle| look_up(&points, triangle));
        Self {
            mesh: Mesh::new(Vertices::from_positions(positions.clone()), triangles.collect()),
            origins: (0..merged.triangles.len() as u32).collect(),
        }
    }

    /// To at most `target` triangles. `index` is of the merged mesh, and a distance to it of up
    /// to `negligible` is not worth mending.
    pub fn reduced(
        self,
        index: &SurfaceIndex,
        target: usize,
        negligible: f32,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let settings = SimplifySettings {
            quality: Quality::Fast,
            foliage: Foliage::Off,
            positions_only: true,
            ..SimplifySettings::default()
        };
        let source =
            Source::new(&self.mesh, settings, vec![PartControl::default()]).weighing_evenly();
        let mut simplifier = Simplifier::new(&source);
        simplifier.reduce(target - target / RESERVE, 0.0, progress)?;
        let reduction = simplifier.extract();
        let mut shape = Self { mesh: Mesh::clone(&reduction.mesh), origins: reduction.origins };
        if shape.origins.is_empty() {
            shape.restore(&self.mesh, 0);
        }
        shape.keep_largest(target);
        let own = SurfaceIndex::of(&shape.mesh);
        let far = far_points(index, &own, negligible, progress)?;
        shape.mend(&self.mesh, &own, &far, target, negligible);
        shape.mesh.parts[0].triangles = 0..shape.origins.len();
        Ok(shape)
    }

    /// The budget holds even where the simplifier is stuck.
    fn keep_largest(&mut self, most: usize) {
        let Self { mesh, origins } = self;
        if origins.len() > most {
            let area = |triangle| mesh.face(triangle).length();
            let mut all: Vec<_> =
                mesh.triangles.iter().copied().zip(origins.iter().copied()).collect();
            all.select_nth_unstable_by(most, |a, b| area(b.0).total_cmp(&area(a.0)));
            (mesh.triangles, *origins) = all[..most].iter().copied().unzip();
        }
    }

    /// Puts back the triangle that is farthest from the shape, again and again. One sliver keeps a
    /// lamp post standing, whose loss would otherwise be the error of the whole district.
    fn mend(
        &mut self,
        merged: &Mesh,
        own: &SurfaceIndex,
        far: &[FarPoint],
        target: usize,
        negligible: f32,
    ) {
        let distance = |point: &FarPoint| own.closest(point.position).map_or(0.0, |to| to.distance);
        // The bits of a distance, whose point it is, and the triangles that it has been tried against.
        let first_new = self.origins.len();
        let mut waiting: BinaryHeap<_> = far
            .iter()
            .enumerate()
            .map(|(at, point)| (distance(point).to_bits(), at, first_new))
            .collect();
        while let Some((bits, at, tried)) = waiting.pop().filter(|_| self.origins.len() < target) {
            let corners = self.mesh.triangles[tried..].iter().map(|&t| self.mesh.corners(t));
            let squares = corners.map(|corners| closest_on_triangle(far[at].position, corners).1);
            let distance = squares.fold(f32::MAX, f32::min).sqrt();
            if distance >= f32::from_bits(bits) {
                self.restore(merged, far[at].triangle);
            } else if distance > negligible {
                waiting.push((distance.to_bits(), at, self.origins.len()));
            }
        }
    }

    fn restore(&mut self, merged: &Mesh, triangle: usize) {
        let first = self.mesh.vertices.len() as u32;
        self.mesh.vertices.positions.extend(merged.corners(merged.triangles[triangle]));
        self.mesh.triangles.push([first, first + 1, first + 2]);
        self.origins.push(triangle as u32);
    }
}
