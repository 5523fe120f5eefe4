//! A local closest-point search that steps from triangle to triangle.
//!
//! It is faster than a BVH query, and never jumps to another layer of the surface.

use glam::Vec3;

use crate::mesh::distance::closest_on_triangle;
use crate::mesh::weld::{HUGE_FAN, TriangleAdjacency, corner_values};

pub struct Walker {
    pub triangles: Vec<[u32; 3]>,
    pub adjacency: TriangleAdjacency,
}

/// The point at which a walk ended, and its distance from the goal.
#[derive(Clone, Copy)]
pub struct WalkHit {
    pub triangle: u32,
    pub barycentrics: Vec3,
    pub squared_distance: f32,
}

impl Walker {
    pub fn new(vertex_count: usize, triangles: Vec<[u32; 3]>) -> Self {
        Self { adjacency: TriangleAdjacency::new(vertex_count, &triangles), triangles }
    }

    /// Walks from the triangle `start` towards `goal` for as long as the distance falls, or up to a
    /// huge fan.
    pub fn walk(&self, positions: &[Vec3], start: u32, goal: Vec3) -> WalkHit {
        let on = |triangle: u32| {
            let corners = corner_values(positions, self.triangles[triangle as usize]);
            let (barycentrics, squared_distance) = closest_on_triangle(goal, corners);
            WalkHit { triangle, barycentrics, squared_distance }
        };
        let mut best = on(start);
        let mut last_pivot = None;
        while best.barycentrics.min_element() <= 0.0 {
            // On an edge, only the triangles across it can be nearer; at a corner, all around it.
            let corners = self.triangles[best.triangle as usize];
            let from = best.triangle;
            let heaviest = best.barycentrics.max_position();
            let mut others = [1, 2].into_iter().map(|turn| (heaviest + turn) % 3);
            let other = others.find(|&corner| best.barycentrics[corner] > 0.0).unwrap_or(heaviest);
            let pivot = self.adjacency.smaller_first([corners[heaviest], corners[other]]);
            let fan = self.adjacency.around(pivot[0]);
            if last_pivot.replace(pivot) == Some(pivot) || fan.len() > HUGE_FAN {
                break;
            }
            for &triangle in fan {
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
