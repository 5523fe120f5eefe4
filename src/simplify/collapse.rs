//! Performs a collapse: the merge of a few points into one, which all operators share.

use std::hint::select_unpredictable;

use glam::Vec3A;
use rayon::prelude::*;

use super::SourceMesh;
use super::attribute_quadrics::AttributeQuadrics;
use super::history::CollapseHistory;
use super::plane_quadrics::QuadricBuilder;
use super::quadric::Quadric;
use super::star::Star;
use super::surface::{DEAD, WorkingSurface, corner_of};
use crate::mesh::weld::{TriangleAdjacency, UnionFind};

/// A surface during one round of collapses.
pub struct Collapser<'a> {
    pub source: &'a SourceMesh<'a>,
    pub surface: WorkingSurface,
    /// The triangles around each point, which may still include dead ones.
    pub adjacency: TriangleAdjacency,
    /// For each point, what moving it costs its seams and attributes. Empty for a mesh without
    /// either.
    pub appearance: Vec<Quadric>,
    pub attribute_quadrics: AttributeQuadrics,
    /// For each point, the one that it was merged into, or itself.
    successors: Vec<u32>,
    wedges: UnionFind,
    /// Each merge as `[removed, kept]` points, in order.
    merges: Vec<[u32; 2]>,
    pub live_triangles: usize,
}

impl<'a> Collapser<'a> {
    pub fn new(source: &'a SourceMesh<'a>, mut surface: WorkingSurface) -> Self {
        let count = surface.positions.len();
        let (adjacency, edge) = rayon::join(
            || TriangleAdjacency::new(count, &surface.triangles),
            || surface.typical_edge(),
        );
        let builder = QuadricBuilder { source, surface: &surface, adjacency: &adjacency, edge };
        let (appearance, attribute_quadrics) = builder.appearance_quadrics();
        if surface.quadrics.is_empty() {
            let shapes = builder.points().map(|point| builder.geometry_quadric(point));
            (surface.quadrics, surface.is_open) = shapes.unzip();
        }
        Self {
            source,
            attribute_quadrics,
            adjacency,
            appearance,
            successors: (0..count as u32).collect(),
            wedges: UnionFind::new(surface.wedge_ids.len()),
            merges: Vec::new(),
            live_triangles: surface.triangles.len(),
            surface,
        }
    }

    /// The live triangles around a point: each one's index and its points.
    #[inline]
    pub fn fan(&self, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> + Clone {
        let triangles = self.adjacency.around(point).iter();
        triangles.map(|&t| (t, self.surface.triangles[t as usize])).filter(|(_, t)| t[0] != DEAD[0])
    }

    /// The point that `point` has been merged into, or `point` itself.
    pub fn successor(&self, mut point: u32) -> u32 {
        while self.successors[point as usize] != point {
            point = self.successors[point as usize];
        }
        point
    }

    /// Merges a group at a position. `star` must be the group's.
    #[inline(always)]
    pub fn apply(&mut self, group: &[u32], star: &Star, position: Vec3A) {
        // The point nearest to `position` is kept, because its id leads back to the source, which
        // should be near. A locked point comes first.
        let distance_key = |point: u32| {
            if self.surface.locked[point as usize] {
                0
            } else {
                self.surface.positions[point as usize].distance_squared(position).to_bits() + 1
            }
        };
        let nearer =
            |a: u32, &b: &u32| select_unpredictable(distance_key(b) < distance_key(a), b, a);
        let kept = group[1..].iter().fold(group[0], nearer);
        if !self.appearance.is_empty() {
            self.appearance[kept as usize] = self.sum_about(&self.appearance, group, position);
        }
        self.surface.quadrics[kept as usize] =
            self.sum_about(&self.surface.quadrics, group, position);
        self.surface.positions[kept as usize] = position;

        for &triangle in star.collapsing() {
            if !self.appearance.is_empty() {
                self.merge_wedges(triangle as usize, group, kept);
            }
            let points = std::mem::replace(&mut self.surface.triangles[triangle as usize], DEAD);
            self.live_triangles -= usize::from(points != DEAD);
        }
        for face in star.survivors() {
            let points = &mut self.surface.triangles[face.triangle as usize];
            let corner = corner_of(*points, face.point);
            points[corner] = kept;
            if !self.appearance.is_empty() {
                let wedge = &mut self.surface.triangle_wedges[face.triangle as usize][corner];
                *wedge = self.wedges.find(*wedge);
            }
        }
        for &point in group.iter().filter(|&&point| point != kept) {
            self.adjacency.clear(point);
            self.surface.is_open[kept as usize] |= self.surface.is_open[point as usize];
            self.successors[point as usize] = kept;
            self.merges.push([point, kept]);
        }
        if !star.omits_kept_fan {
            self.adjacency.set(kept, star.survivors().iter().map(|face| face.triangle));
        }
    }

    /// Ends the round. Returns the compacted surface, and whether anything was merged.
    pub fn finish(mut self, history: &mut CollapseHistory) -> (WorkingSurface, bool) {
        if self.appearance.is_empty() {
            self.merge_wedges_like_points();
        }
        let wedge_into = std::mem::take(&mut self.wedges).into_roots();
        if !self.attribute_quadrics.is_empty() {
            self.update_attributes(&wedge_into);
        }
        let (compacted, ()) = rayon::join(
            || self.surface.compacted(),
            || history.record(&self.surface, &self.merges, &wedge_into),
        );
        (compacted, !self.merges.is_empty())
    }

    /// Merges wedges as their points were merged. With one part and no attributes, each point has
    /// one wedge, which has the same index.
    fn merge_wedges_like_points(&mut self) {
        for &[point, kept] in &self.merges {
            self.wedges.merge(point, kept);
        }
        self.surface.triangle_wedges.clone_from(&self.surface.triangles);
    }

    /// Merges the wedges that a collapsing triangle has on the group's points.
    fn merge_wedges(&mut self, triangle: usize, group: &[u32], kept: u32) {
        let points = self.surface.triangles[triangle];
        let wedges = self.surface.triangle_wedges[triangle];
        let mut corners = (0..3).filter(|&corner| group.contains(&points[corner]));
        let Some(first) = corners.next() else { return };
        for corner in corners {
            let pair = if points[corner] == kept { [first, corner] } else { [corner, first] };
            let [wedge, into] = pair.map(|corner| self.wedges.find(wedges[corner]));
            if wedge != into && !self.attribute_quadrics.is_empty() {
                let position = self.surface.positions[kept as usize];
                self.appearance[kept as usize] +=
                    self.attribute_quadrics.merge_error([wedge, into], position);
                self.attribute_quadrics.merge(wedge, into);
            }
            self.wedges.merge(wedge, into);
        }
    }

    /// Gives each wedge the optimal attribute values at its point. Normals and colours are clamped
    /// to the range of the merged wedges, since a steep gradient extrapolates to nonsense.
    fn update_attributes(&mut self, wedge_into: &[u32]) {
        let surface = &mut self.surface;
        let channels = &self.source.channels;
        let width = channels.len();
        let normals_and_colors = channels.normals_and_colors();
        let (mut min, mut max) = (surface.values.clone(), surface.values.clone());
        for (wedge, &into) in wedge_into.iter().enumerate() {
            for k in normals_and_colors.clone() {
                let value = surface.values[wedge * width + k];
                let slot = into as usize * width + k;
                min[slot] = min[slot].min(value);
                max[slot] = max[slot].max(value);
            }
        }
        let mut is_updated = vec![false; wedge_into.len()];
        let live =
            surface.triangles.iter().zip(&surface.triangle_wedges).filter(|(t, _)| **t != DEAD);
        for (&point, &wedge) in live.flat_map(|(points, wedges)| points.iter().zip(wedges)) {
            if std::mem::replace(&mut is_updated[wedge as usize], true)
                || surface.locked[point as usize]
            {
                continue;
            }
            let values =
                self.attribute_quadrics.values_at(wedge, surface.positions[point as usize]);
            for (k, value) in values.enumerate() {
                let slot = wedge as usize * width + k;
                let is_bounded = normals_and_colors.contains(&k);
                surface.values[slot] =
                    if is_bounded { value.max(min[slot]).min(max[slot]) } else { value };
            }
        }
    }
}
