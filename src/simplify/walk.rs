//! Finding a nearby closest point by stepping from triangle to triangle.
//!
//! That is quicker than a search from scratch, and never jumps to another sheet of the surface.

use glam::Vec3;

use crate::mesh::distance::closest_on_triangle;
use crate::mesh::weld::{Fans, look_up};

pub struct Walker {
    pub triangles: Vec<[u32; 3]>,
    pub fans: Fans,
}

/// Where a walk ended.
#[derive(Clone, Copy)]
pub struct Foothold {
    pub triangle: u32,
    pub barycentrics: Vec3,
    pub squared_distance: f32,
}

impl Walker {
    pub fn new(vertex_count: usize, triangles: Vec<[u32; 3]>) -> Self {
        Self { fans: Fans::new(vertex_count, &triangles), triangles }
    }

    /// Goes from the triangle `start` towards `goal` for as long as that gets nearer.
    pub fn walk(&self, positions: &[Vec3], start: u32, goal: Vec3) -> Foothold {
        let on = |triangle: u32| {
            let corners = look_up(positions, self.triangles[triangle as usize]);
            let (barycentrics, squared_distance) = closest_on_triangle(goal, corners);
            Foothold { triangle, barycentrics, squared_distance }
        };
        let (mut best, mut last_pivot) = (on(start), None);
        while best.barycentrics.min_element() <= 0.0 {
            // On an edge, only the triangles across it can be nearer; at a corner, all around it.
            let (corners, from) = (self.triangles[best.triangle as usize], best.triangle);
            let heaviest = best.barycentrics.max_position();
            let mut others = [1, 2].into_iter().map(|turn| (heaviest + turn) % 3);
            let other = others.find(|&corner| best.barycentrics[corner] > 0.0).unwrap_or(heaviest);
            let pivot = self.fans.smaller_first([corners[heaviest], corners[other]]);
            if last_pivot.replace(pivot) == Some(pivot) {
                break;
            }
            for &triangle in self.fans.around(pivot[0]) {
                if triangle != from && self.triangles[triangle as usize].contains(&pivot[1]) {
                    let next = on(triangle);
                    if next.squared_distance < best.squared_distance {
                        best = next;
                    }
                }
            }
            if best.triangle == from {
                break;
            }
        }
        best
    }
}
