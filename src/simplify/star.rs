//! The triangles that a collapse changes or removes.

use super::surface::{DEAD, WorkingSurface, other_points};
use crate::mesh::weld::TriangleAdjacency;

/// A triangle that survives a collapse, since it has only one corner in the merged group.
#[derive(Clone, Copy, Default)]
pub struct SurvivingFace {
    pub triangle: u32,
    pub point: u32,
    /// The triangle's other two points, in winding order.
    pub opposite_edge: [u32; 2],
}

/// The star of a group of points: the triangles around it. Its buffers are reused between
/// collapses.
#[derive(Default)]
pub struct Star {
    /// The triangles that keep their area. Only the first `survivor_count` are valid.
    survivors: Vec<SurvivingFace>,
    survivor_count: usize,
    /// The triangles that the collapse removes. Only the first `collapsing_count` are valid.
    collapsing: Vec<u32>,
    collapsing_count: usize,
    /// Whether the kept point's own triangles are left out, since they do not change.
    pub omits_kept_fan: bool,
}

impl Star {
    /// Collects the star of a group. Each triangle is written to both lists and counted in at most
    /// one, since a branch would be mispredicted so often that it doubles the time of a collapse.
    #[inline(always)]
    pub fn gather(
        &mut self,
        surface: &WorkingSurface,
        adjacency: &TriangleAdjacency,
        group: &[u32],
    ) {
        let capacity = group.iter().map(|&point| adjacency.around(point).len()).sum::<usize>() + 1;
        if self.collapsing.len() < capacity {
            self.collapsing.resize(capacity, 0);
            self.survivors.resize(capacity, SurvivingFace::default());
        }
        let mut survivors = 0;
        let mut collapsing = 0;
        for (index, &point) in group.iter().enumerate() {
            for &triangle in adjacency.around(point) {
                let points = surface.triangles[triangle as usize];
                let opposite_edge = other_points(points, point);
                let touches = |members: &[u32]| {
                    members.iter().fold(false, |any, &p| {
                        any | (p == opposite_edge[0]) | (p == opposite_edge[1])
                    })
                };
                let is_live = points[0] != DEAD[0];
                let is_repeat = touches(&group[..index]);
                let is_removed = touches(&group[index + 1..]);
                self.survivors[survivors] = SurvivingFace { triangle, point, opposite_edge };
                self.collapsing[collapsing] = triangle;
                survivors += usize::from(is_live & !is_repeat & !is_removed);
                collapsing += usize::from(is_live & !is_repeat & is_removed);
            }
        }
        self.survivor_count = survivors;
        self.collapsing_count = collapsing;
        self.omits_kept_fan = false;
    }

    /// Makes the star of one point that of its collapse into another, which all its triangles have.
    pub fn collapse_survivors(&mut self) {
        self.collapsing_count = std::mem::take(&mut self.survivor_count);
        let collapsing = &mut self.collapsing[..self.collapsing_count];
        for (triangle, face) in collapsing.iter_mut().zip(&self.survivors) {
            *triangle = face.triangle;
        }
        self.omits_kept_fan = true;
    }

    #[inline(always)]
    pub fn survivors(&self) -> &[SurvivingFace] {
        &self.survivors[..self.survivor_count]
    }

    #[inline(always)]
    pub fn collapsing(&self) -> &[u32] {
        &self.collapsing[..self.collapsing_count]
    }
}
