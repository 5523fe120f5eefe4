//! A proxy's geometry: a merged mesh, simplified for its worst error rather than its mean.

use std::collections::BinaryHeap;

use crate::mesh::distance::{FarthestPoint, TriangleBvh, closest_on_triangle, farthest_points};
use crate::mesh::weld::{corner_values, weld_positions};
use crate::mesh::{Mesh, Vertices};
use crate::progress::{Cancelled, Progress};
use crate::settings::{Foliage, Quality, SimplifySettings};
use crate::simplify::{PartOptions, Simplifier, SourceMesh};

/// One triangle in this many is reserved for restoring what the simplifier should not have lost.
const RESERVE: usize = 20;

pub struct ProxyGeometry {
    pub mesh: Mesh,
    /// For each triangle, its index in the merged mesh.
    pub source_triangles: Vec<u32>,
}

impl ProxyGeometry {
    /// Every triangle of the merged mesh, welded by position.
    pub fn whole(merged: &Mesh) -> Self {
        let positions = &merged.vertices.positions;
        let points = weld_positions(positions);
        let triangles = merged.triangles.iter().map(|&triangle| corner_values(&points, triangle));
        Self {
            mesh: Mesh::new(Vertices::from_positions(positions.clone()), triangles.collect()),
            source_triangles: (0..merged.triangles.len() as u32).collect(),
        }
    }

    /// Simplifies to at most `target` triangles. `bvh` is the merged mesh's BVH. Triangles are
    /// restored only where the error exceeds `negligible`.
    pub fn reduced(
        self,
        bvh: &TriangleBvh,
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
        let source = SourceMesh::new(&self.mesh, settings, vec![PartOptions::default()])
            .with_uniform_weights();
        let (reduction, _) =
            Simplifier::new(&source).reduce(target - target / RESERVE, progress)?;
        let mut geometry = Self {
            mesh: Mesh::clone(&reduction.mesh),
            source_triangles: reduction.source_triangles,
        };
        if geometry.source_triangles.is_empty() {
            geometry.restore(&self.mesh, 0);
        }
        geometry.keep_largest(target);
        let own = TriangleBvh::of(&geometry.mesh);
        let far = farthest_points(bvh, &own, negligible, progress)?;
        geometry.restore_farthest_triangles(&self.mesh, &own, &far, target, negligible);
        geometry.mesh.parts[0].triangles = 0..geometry.source_triangles.len();
        Ok(geometry)
    }

    /// Keeps only the `max` largest triangles, so that the budget holds even where the simplifier
    /// is stuck.
    fn keep_largest(&mut self, max: usize) {
        let Self { mesh, source_triangles } = self;
        if source_triangles.len() > max {
            let area = |triangle| mesh.area_normal(triangle).length();
            let mut all: Vec<_> =
                mesh.triangles.iter().copied().zip(source_triangles.iter().copied()).collect();
            all.select_nth_unstable_by(max, |a, b| area(b.0).total_cmp(&area(a.0)));
            (mesh.triangles, *source_triangles) = all[..max].iter().copied().unzip();
        }
    }

    /// Repeatedly restores the merged mesh's triangle that is farthest from the result. One sliver
    /// keeps a lamp post standing, whose loss would otherwise be the error of the whole district.
    fn restore_farthest_triangles(
        &mut self,
        merged: &Mesh,
        own: &TriangleBvh,
        far: &[FarthestPoint],
        target: usize,
        negligible: f32,
    ) {
        let distance =
            |point: &FarthestPoint| own.closest(point.position).map_or(0.0, |to| to.distance);
        // Each heap entry holds the bits of a distance, the index of its point in `far`, and how
        // many of the result's triangles that distance accounts for.
        let first_new = self.source_triangles.len();
        let mut heap: BinaryHeap<_> = far
            .iter()
            .enumerate()
            .map(|(at, point)| (distance(point).to_bits(), at, first_new))
            .collect();
        while let Some((bits, at, tried)) =
            heap.pop().filter(|_| self.source_triangles.len() < target)
        {
            let corners = self.mesh.triangles[tried..].iter().map(|&t| self.mesh.corners(t));
            let squares = corners.map(|corners| closest_on_triangle(far[at].position, corners).1);
            let distance = squares.fold(f32::MAX, f32::min).sqrt();
            if distance >= f32::from_bits(bits) {
                self.restore(merged, far[at].triangle);
            } else if distance > negligible {
                heap.push((distance.to_bits(), at, self.source_triangles.len()));
            }
        }
    }

    fn restore(&mut self, merged: &Mesh, triangle: usize) {
        let first = self.mesh.vertices.len() as u32;
        self.mesh.vertices.positions.extend(merged.corners(merged.triangles[triangle]));
        self.mesh.triangles.push([first, first + 1, first + 2]);
        self.source_triangles.push(triangle as u32);
    }
}
