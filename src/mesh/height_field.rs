//! A grid of heights.

use glam::{UVec2, Vec2, Vec3};

use super::Aabb;

/// A height field centred on the origin, with columns along +X and rows along +Z. Each cell is two
/// triangles, which share the diagonal from its first corner.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightField {
    /// The number of samples along X and Z, at least 2 × 2.
    pub size: UVec2,
    pub spacing: Vec2,
    /// The samples in row-major order.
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

    /// The coordinates of the last sample, which are also the numbers of cells.
    pub fn last(&self) -> UVec2 {
        self.size - 1
    }

    pub fn triangles(&self) -> u64 {
        2 * self.last().as_u64vec2().element_product()
    }

    /// The height of a sample, clamped to the field's edge.
    pub fn height(&self, sample: UVec2) -> f32 {
        let UVec2 { x, y } = sample.min(self.last());
        self.heights[y as usize * self.size.x as usize + x as usize]
    }

    /// The X and Z of a sample, clamped to the field's edge.
    pub fn position(&self, sample: UVec2) -> Vec2 {
        (sample.min(self.last()).as_vec2() - self.last().as_vec2() / 2.0) * self.spacing
    }

    /// The height and gradient at an X and Z, or `None` outside the field.
    pub fn surface_at(&self, position: Vec2) -> Option<(f32, Vec2)> {
        let at = position / self.spacing + self.last().as_vec2() / 2.0;
        if !(at.cmpge(Vec2::ZERO) & at.cmple(self.last().as_vec2())).all() {
            return None;
        }
        let cell = at.as_uvec2().min(self.last() - 1);
        let corners = self.corners(cell, cell + 1);
        let within = at - cell.as_vec2();
        let gradient = cell_gradient(corners, within);
        Some((corners[0] + gradient.dot(within), gradient / self.spacing))
    }

    /// The four corner heights of the cell between two samples, in row-major order.
    pub fn corners(&self, first: UVec2, last: UVec2) -> [f32; 4] {
        [first, first.with_x(last.x), first.with_y(last.y), last].map(|at| self.height(at))
    }
}

/// The height gradient, per cell, of the triangle that holds the point `within` a unit cell.
pub fn cell_gradient([a, b, c, d]: [f32; 4], within: Vec2) -> Vec2 {
    if within.x >= within.y { Vec2::new(b - a, d - b) } else { Vec2::new(d - c, c - a) }
}
