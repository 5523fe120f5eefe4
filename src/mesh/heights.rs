//! A grid of heights.

use glam::{UVec2, Vec2, Vec3};

use super::Aabb;

/// Columns run along +X and rows along +Z, with the middle at the origin. Each cell is two
/// triangles, which share the diagonal from its first corner.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightField {
    /// At least 2 × 2.
    pub size: UVec2,
    pub spacing: Vec2,
    /// Row by row.
    pub heights: Vec<f32>,
    pub bounds: Aabb,
}

impl HeightField {
    pub fn new(size: UVec2, spacing: Vec2, heights: Vec<f32>) -> Self {
        let widen = |(low, high): (f32, f32), &height: &f32| (low.min(height), high.max(height));
        let (low, high) = heights.iter().fold((f32::INFINITY, f32::NEG_INFINITY), widen);
        let half = (size - 1).as_vec2() * spacing / 2.0;
        let (min, max) = (Vec3::new(-half.x, low, -half.y), Vec3::new(half.x, high, half.y));
        Self { size, spacing, heights, bounds: Aabb { min, max } }
    }

    pub fn last(&self) -> UVec2 {
        self.size - 1
    }

    pub fn triangles(&self) -> u64 {
        2 * self.last().as_u64vec2().element_product()
    }

    /// Beyond the edge, that of the edge.
    pub fn height(&self, sample: UVec2) -> f32 {
        let UVec2 { x, y } = sample.min(self.last());
        self.heights[y as usize * self.size.x as usize + x as usize]
    }

    /// Where a sample is along X and Z.
    pub fn place(&self, sample: UVec2) -> Vec2 {
        (sample.min(self.last()).as_vec2() - self.last().as_vec2() / 2.0) * self.spacing
    }

    /// The surface's height and gradient, unless the place is beyond its edge.
    pub fn surface_at(&self, place: Vec2) -> Option<(f32, Vec2)> {
        let at = place / self.spacing + self.last().as_vec2() / 2.0;
        if !(at.cmpge(Vec2::ZERO) & at.cmple(self.last().as_vec2())).all() {
            return None;
        }
        let cell = at.as_uvec2().min(self.last() - 1);
        let (corners, within) = (self.corners(cell, cell + 1), at - cell.as_vec2());
        let rise = cell_rise(corners, within);
        Some((corners[0] + rise.dot(within), rise / self.spacing))
    }

    /// The heights of the cell between two samples, row by row.
    pub fn corners(&self, first: UVec2, last: UVec2) -> [f32; 4] {
        [first, first.with_x(last.x), first.with_y(last.y), last].map(|at| self.height(at))
    }
}

/// How much the triangle that holds a point of a unit cell rises across the cell, each way.
pub fn cell_rise([a, b, c, d]: [f32; 4], within: Vec2) -> Vec2 {
    if within.x >= within.y { Vec2::new(b - a, d - b) } else { Vec2::new(d - c, c - a) }
}
