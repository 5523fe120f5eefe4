//! Which point of the mesh each texel of an atlas lies on.

use std::collections::VecDeque;

use glam::{IVec2, Vec2, Vec3};

use super::Layout;
use crate::mesh::distance::closest_on_triangle;
use crate::raster::{Fragment, for_each_span};

const NO_TRIANGLE: u32 = u32::MAX;

/// A square grid over an atlas. A cell belongs to the triangle that covers its centre, or else to
/// the nearest within one cell, from which bilinear filtering reads it.
#[derive(Clone)]
pub struct TexelMap {
    /// The cells along a side.
    pub side: usize,
    triangles: Vec<u32>,
}

impl TexelMap {
    pub fn new(layout: &Layout, cells_per_texel: usize) -> Self {
        let side = layout.side as usize * cells_per_texel;
        let mut map = Self { side, triangles: vec![NO_TRIANGLE; side * side] };
        let mut distances = vec![f32::INFINITY; side * side];
        for triangle in 0..layout.layers.len() {
            let corners @ [a, b, c] = map.corners(layout, triangle);
            for_each_span(corners, side, side, |y, columns| {
                for cell in columns.map(|x| y as usize * side + x as usize) {
                    map.triangles[cell] = triangle as u32;
                    distances[cell] = 0.0;
                }
            });
            for edge in [[a, b], [b, c], [c, a]] {
                for_each_cell_near(edge, side, |cell, distance| {
                    if distance < distances[cell] {
                        map.triangles[cell] = triangle as u32;
                        distances[cell] = distance;
                    }
                });
            }
        }
        map
    }

    pub fn triangle_at(&self, cell: usize) -> Option<usize> {
        Some(self.triangles[cell]).filter(|&t| t != NO_TRIANGLE).map(|t| t as usize)
    }

    /// The point of a cell's triangle that is closest to the cell's centre plus `offset`.
    pub fn fragment(&self, layout: &Layout, cell: usize, offset: Vec2) -> Option<Fragment> {
        let triangle = self.triangle_at(cell)?;
        let at = Vec2::new((cell % self.side) as f32, (cell / self.side) as f32) + offset;
        let corners = self.corners(layout, triangle).map(|corner| (corner - at).extend(0.0));
        let (weights, _) = closest_on_triangle(Vec3::ZERO, corners);
        Some(Fragment { triangle: triangle as u32, weights, is_front: true })
    }

    /// A triangle's corners, in a space where the cell in column x and row y lies at (x, y).
    fn corners(&self, layout: &Layout, triangle: usize) -> [Vec2; 3] {
        let scale = self.side as f32 / layout.side as f32;
        layout.corners_in_texels(triangle).map(|corner| corner * scale - 0.5)
    }
}

/// Calls `visit` with each cell that is within one cell of an edge along both axes, and its squared
/// distance. So a long sliver costs its length, and not its bounding box.
fn for_each_cell_near([from, to]: [Vec2; 2], side: usize, mut visit: impl FnMut(usize, f32)) {
    let along = to - from;
    let steps = 1 + 2 * along.abs().max_element() as usize;
    for step in 0..=steps {
        let first = (from + along * (step as f32 / steps as f32)).floor().as_ivec2();
        for offset in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            let cell = (first + offset).clamp(IVec2::ZERO, IVec2::splat(side as i32 - 1));
            let to_cell = cell.as_vec2() - from;
            let share = (to_cell.dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
            visit(
                cell.y as usize * side + cell.x as usize,
                to_cell.distance_squared(along * share),
            );
        }
    }
}

/// For each cell of a square grid, the nearest cell that `is_known`, or itself if there is none.
pub fn nearest_known(side: usize, is_known: impl Fn(usize) -> bool) -> Vec<u32> {
    let mut nearest: Vec<_> = (0..(side * side) as u32).collect();
    let mut is_reached: Vec<_> = (0..side * side).map(is_known).collect();
    let mut queue: VecDeque<_> = (0..side * side).filter(|&cell| is_reached[cell]).collect();
    while let Some(cell) = queue.pop_front() {
        let (x, y) = (cell % side, cell / side);
        for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
            if x < side && y < side && !std::mem::replace(&mut is_reached[y * side + x], true) {
                nearest[y * side + x] = nearest[cell];
                queue.push_back(y * side + x);
            }
        }
    }
    nearest
}
