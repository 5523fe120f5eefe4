//! Distances to a surface whose triangles know their neighbours.
//!
//! Where two surfaces run side by side, stepping from triangle to triangle shows that they are near
//! in a fraction of the time of BVH queries. The BVH answers wherever that fails.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::hausdorff::BoundSearch;
use super::prism::{self, Prism};
use super::{TriangleBvh, closest_on_triangle};
use crate::mesh::weld::{HUGE_FAN, TriangleAdjacency, corner_values, weld_positions};

const NONE: u32 = u32::MAX;

/// After this many steps, a walk leaves the search to the BVH.
const MAX_STEPS: usize = 24;
/// A triangle's outline is inset by this share of the allowed distance, so that a border that both
/// surfaces share lies outside it.
const INSET: f32 = 0.05;

pub struct ConnectedSurface {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// The triangle across the edge opposite each corner, or `NONE` unless exactly two share the edge.
    /// An edge between two huge fans has none either.
    neighbours: Vec<[u32; 3]>,
    bvh: TriangleBvh,
}

/// A place on the surface, from which the next query starts.
struct Cursor<'a> {
    surface: &'a ConnectedSurface,
    triangle: u32,
    prism: Option<Prism>,
}

/// The triangles that one flood fill has reached, and those whose edges it has yet to follow.
#[derive(Default)]
struct FloodFill {
    reached: FxHashSet<u32>,
    pending: Vec<u32>,
}

impl ConnectedSurface {
    /// Triangles are connected where their corners have equal positions.
    pub fn new(positions: Vec<Vec3>, mut triangles: Vec<[u32; 3]>) -> Self {
        let (bvh, points) =
            rayon::join(|| TriangleBvh::new(&positions, &triangles), || weld_positions(&positions));
        for triangle in &mut triangles {
            *triangle = corner_values(&points, *triangle);
        }
        Self { neighbours: neighbours(positions.len(), &triangles), positions, triangles, bvh }
    }

    /// For each point, the closest triangle and its distance, or any triangle that is within the greatest
    /// of `enough` and the distances before. This is fastest if consecutive points are near each
    /// other. The surface must not be empty.
    pub fn closest_to_each(
        &self,
        points: impl Iterator<Item = Vec3>,
        mut enough: f32,
    ) -> impl Iterator<Item = (usize, f32)> {
        let mut cursor = Cursor::new(self);
        points.map(move |point| {
            let distance = cursor.move_to(point, enough);
            enough = enough.max(distance);
            (cursor.triangle as usize, distance)
        })
    }

    /// An upper bound on the one-sided Hausdorff distance from `triangles` to this surface, or
    /// `at_least` if that is greater. `at_least` must be positive. This runs on one thread.
    pub fn hausdorff_bound_from(
        &self,
        triangles: impl Iterator<Item = [Vec3; 3]>,
        at_least: f32,
    ) -> f32 {
        let mut search = BoundSearch::down_to(&self.bvh, at_least);
        let mut cursor = Cursor::new(self);
        let mut fill = FloodFill::default();
        for corners @ [a, b, c] in triangles {
            let limit = search.bound.max(at_least);

            cursor.move_to((a + b + c) / 3.0, limit);
            if !self.covers(corners, limit, cursor.triangle, &mut fill) {
                search.bound_triangle(corners);
            }
        }
        search.bound.max(at_least)
    }

    /// Whether the surface around `start` can be shown to lie over every point of a triangle, within
    /// `limit` along its normal.
    ///
    /// The fill crosses every edge that enters the triangle's prism, so the outline of what it reaches
    /// stays outside. If that outline goes around the centroid, it goes around the whole triangle.
    fn covers(&self, corners: [Vec3; 3], limit: f32, start: u32, fill: &mut FloodFill) -> bool {
        let Some(prism) = Prism::of(corners) else { return false };
        let prism = prism.inset(INSET * limit);
        let max_height = limit * (1.0 - INSET * INSET).sqrt();
        let mut is_surrounded = false;
        fill.restart(start);
        while let Some(triangle) = fill.pending.pop() {
            let [a, b, c] = self.corners(triangle);
            let [a, b, c] = [prism.coordinates(a), prism.coordinates(b), prism.coordinates(c)];
            let is_low = a.abs().max(b.abs()).max(c.abs()).w <= max_height;
            let is_inside = prism::outcode(a.min(b).min(c)) == 0;
            let neighbours = self.neighbours[triangle as usize];
            if is_low && is_inside && !neighbours.contains(&NONE) {
                neighbours.into_iter().for_each(|neighbour| fill.reach(neighbour));
                continue;
            }
            if !is_low && prism::height_at_corners([a, b, c]) > max_height {
                return false;
            }
            for ([from, to], neighbour) in [[b, c], [c, a], [a, b]].into_iter().zip(neighbours) {
                match prism::height_along_edge(from, to) {
                    None => is_surrounded ^= prism::crosses_ray_from_centroid(from, to),
                    Some(height) if height <= max_height && neighbour != NONE => {
                        fill.reach(neighbour)
                    }
                    Some(_) => return false,
                }
            }
        }
        is_surrounded
    }

    #[inline]
    fn corners(&self, triangle: u32) -> [Vec3; 3] {
        corner_values(&self.positions, self.triangles[triangle as usize])
    }
}

impl<'a> Cursor<'a> {
    fn new(surface: &'a ConnectedSurface) -> Self {
        Self { surface, triangle: 0, prism: None }
    }

    /// Moves to a triangle within `enough` of a point, or else to the closest. Returns its distance.
    #[inline]
    fn move_to(&mut self, point: Vec3, enough: f32) -> f32 {
        let distance = self.walk_towards(point);
        if distance <= enough {
            return distance;
        }
        let closest = self.surface.bvh.closest(point).expect("the surface is not empty");
        self.step_to(closest.triangle as u32);
        closest.distance
    }

    /// Steps across edges until a triangle's prism holds a point, or no step leads on. Returns the
    /// distance to the last triangle.
    #[inline]
    fn walk_towards(&mut self, point: Vec3) -> f32 {
        let mut previous = NONE;
        for _ in 0..MAX_STEPS {
            let Some(prism) = &self.prism else { break };
            let coordinates = prism.coordinates(point);
            if prism::outcode(coordinates) == 0 {
                return coordinates.w.abs();
            }
            let corner = coordinates.truncate().min_position();
            let next = self.surface.neighbours[self.triangle as usize][corner];
            if next == NONE || next == previous {
                break;
            }
            previous = self.triangle;
            self.step_to(next);
        }
        closest_on_triangle(point, self.surface.corners(self.triangle)).1.sqrt()
    }

    #[inline]
    fn step_to(&mut self, triangle: u32) {
        self.triangle = triangle;
        self.prism = Prism::of(self.surface.corners(triangle));
    }
}

impl FloodFill {
    fn restart(&mut self, start: u32) {
        self.reached.clear();
        self.pending.clear();
        self.reach(start);
    }

    #[inline]
    fn reach(&mut self, triangle: u32) {
        if self.reached.insert(triangle) {
            self.pending.push(triangle);
        }
    }
}

fn neighbours(point_count: usize, triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let adjacency = TriangleAdjacency::new(point_count, triangles);
    let across = |own: u32, edge: [u32; 2]| {
        let [pivot, end] = adjacency.smaller_first(edge);
        let fan = adjacency.around(pivot);
        if fan.len() > HUGE_FAN {
            return NONE;
        }
        // A triangle with two corners at one point is twice in its fan, or has this edge twice.
        let mut sides = 0;
        let mut others = own;
        for &triangle in fan {
            let [a, b, c] = triangles[triangle as usize];
            let count = u32::from(a == end) + u32::from(b == end) + u32::from(c == end);
            sides += count;
            others ^= if count == 1 { triangle } else { 0 };
        }
        if sides == 2 && pivot != end && others != own { others } else { NONE }
    };
    let of_triangle = |(own, &[a, b, c]): (usize, &[u32; 3])| {
        let own = own as u32;
        [across(own, [b, c]), across(own, [c, a]), across(own, [a, b])]
    };
    triangles.par_iter().enumerate().with_min_len(4096).map(of_triangle).collect()
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;
    use crate::mesh::{Mesh, shapes};

    fn connected(mesh: &Mesh) -> ConnectedSurface {
        ConnectedSurface::new(mesh.vertices.positions.clone(), mesh.triangles.clone())
    }

    /// Whether the fill alone shows that `surface` is within `limit` of a triangle.
    fn covers(surface: &ConnectedSurface, corners: [Vec3; 3], limit: f32) -> bool {
        let mut cursor = Cursor::new(surface);
        cursor.move_to(corners.iter().sum::<Vec3>() / 3.0, limit);
        surface.covers(corners, limit, cursor.triangle, &mut FloodFill::default())
    }

    #[test]
    fn a_triangle_is_covered_only_if_all_of_it_is_near_even_with_folds_and_holes() {
        let folded = |uv: Vec2| {
            let fold = 0.03 * (40.0 * uv.y).sin();
            Vec3::new(uv.x, uv.y + fold, 0.02 * (25.0 * uv.x).sin() * (40.0 * uv.y).cos())
        };
        let mut mesh = shapes::sheet(30, 30, folded);
        let mut random = fastrand::Rng::with_seed(1);
        mesh.triangles.retain(|_| random.f32() > 0.02);
        let surface = connected(&mesh);
        let mut covered = 0;
        for _ in 0..4000 {
            let center = Vec3::new(random.f32(), random.f32(), 0.0);
            let size = 0.3 * random.f32().powi(2);
            let mut offset = || Vec3::from([1.0, 1.0, 0.2].map(|axis| axis * (random.f32() - 0.5)));
            let corners @ [a, b, c] = [(); 3].map(|()| center + size * offset());
            let limit = 0.03 * random.f32() + 1e-4;
            if covers(&surface, corners, limit) {
                covered += 1;
                for (u, v) in (0..81).map(|step| ((step % 9) as f32, (step / 9) as f32)) {
                    let point = a.lerp(b.lerp(c, u / 8.0), v / 8.0);
                    assert!(surface.bvh.closest(point).unwrap().distance <= limit * 1.001);
                }
            }
        }
        assert!((800..3000).contains(&covered), "{covered}");
    }

    #[test]
    fn two_triangulations_of_one_square_cover_each_other_up_to_their_border() {
        let tilted = |n| shapes::sheet(n, n + 2, |uv| Vec3::new(uv.x, uv.y, 0.3 * uv.x + uv.y));
        for (from, to) in [(tilted(3), tilted(20)), (tilted(20), tilted(3))] {
            let to = connected(&to);
            assert!(from.triangles.iter().all(|&own| covers(&to, from.corners(own), 1e-3)));
        }
    }
}
