//! A tight upper bound on the Hausdorff distance, by branch and bound.
//!
//! Distance to one triangle is convex, so over a convex polygon of the other surface it is greatest
//! at a corner. A polygon is split until some triangle is so near to all of its corners that the
//! polygon cannot hold a point much farther than the farthest found so far.

use glam::Vec3;
use rayon::prelude::*;

use super::TriangleBvh;
use super::polygon::ConvexPolygon;
use crate::progress::{Cancelled, Progress};

/// The greatest ratio of the bound to the true distance. Work grows as this nears 1.
const TOLERANCE: f32 = 1.02;
/// Distances below this fraction of the bounding box's diagonal are treated as rounding error.
const RESOLUTION: f32 = 2e-6;
/// The triangles that one task bounds. The number is fixed, so that the thread count cannot change
/// the result.
const BATCH: usize = 128;
/// Batches run in waves, each spread over the surface. The distance that one wave finds saves the
/// next from splitting polygons that are nearer than it.
const BATCHES_PER_WAVE: usize = 32;
const MAX_WAVES: usize = 32;
/// A polygon that has been split this often is accepted with the bound that it has.
const MAX_SPLITS: u32 = 256;

/// An upper bound on the two-sided Hausdorff distance, or `at_least` if that is greater. It is
/// within 2% of the true distance, and infinite if only one of the surfaces is empty.
pub fn hausdorff_bound(
    a: &TriangleBvh,
    b: &TriangleBvh,
    at_least: f32,
    progress: &Progress,
) -> Result<f32, Cancelled> {
    if a.slots() == 0 || b.slots() == 0 {
        return Ok(if a.slots() == b.slots() { at_least } else { f32::INFINITY });
    }
    let bounds = a.bounds().union(b.bounds());
    let farthest_coordinate = bounds.min.abs().max(bounds.max.abs()).max_element();
    let rounding = (bounds.size().length() * RESOLUTION).max(farthest_coordinate * f32::EPSILON);
    let margin = rounding / 4.0;
    let mut bound = (at_least - margin).max(0.0);
    let mut lower_bound = sampled_distance(a, b).max(sampled_distance(b, a)).max(rounding);
    for (from, to) in [(a, b), (b, a)] {
        let batches = from.slots().div_ceil(BATCH);
        let waves = batches.div_ceil(BATCHES_PER_WAVE).min(MAX_WAVES);
        for wave in 0..waves {
            lower_bound = lower_bound.max(bound / TOLERANCE);
            let batch = |batch: usize| {
                let slots = batch * BATCH..from.slots().min((batch + 1) * BATCH);
                progress.advance(slots.len() as f32 / (a.slots() + b.slots()) as f32)?;
                let mut search = BoundSearch::new(to, lower_bound);
                for slot in slots {
                    search.bound_triangle(from.corners(slot));
                }
                Ok(search.bound)
            };
            let found = (wave..batches).into_par_iter().step_by(waves).map(batch);
            bound = bound.max(found.try_reduce(|| 0.0, |a, b| Ok(a.max(b)))?);
        }
    }
    Ok(at_least.max(bound + margin))
}

/// A point of one surface that is far from another.
pub struct FarthestPoint {
    pub position: Vec3,
    /// The triangle that the point is on.
    pub triangle: usize,
    /// The closest triangle of the other surface.
    pub closest_triangle: usize,
}

/// The farthest point of each triangle of `from` that has one farther than `beyond` from `to`.
pub fn farthest_points(
    from: &TriangleBvh,
    to: &TriangleBvh,
    beyond: f32,
    progress: &Progress,
) -> Result<Vec<FarthestPoint>, Cancelled> {
    let batch = |batch: usize| {
        let mut search = BoundSearch::new(to, beyond);
        let far_point = |slot| {
            search.lower_bound = beyond;
            search.bound_triangle(from.corners(slot));
            let (position, near) = search.farthest_point.take()?;
            Some(FarthestPoint {
                position,
                triangle: from.triangle(slot),
                closest_triangle: to.triangle(near),
            })
        };
        let slots = batch * BATCH..from.slots().min((batch + 1) * BATCH);
        progress.advance(0.0).map(|()| slots.filter_map(far_point).collect::<Vec<_>>())
    };
    let batches = (0..from.slots().div_ceil(BATCH)).into_par_iter().map(batch);
    Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// A quick lower bound on the distance from a sample of vertices, so that no batch starts at zero.
fn sampled_distance(from: &TriangleBvh, to: &TriangleBvh) -> f32 {
    let step = from.slots().div_ceil(1024).max(from.slots().min(32) / 2);
    let distance = |slot| to.nearest_slot(from.corners(slot)[0], 0, 0.0).1.sqrt();
    let slots = (0..from.slots()).into_par_iter().step_by(step).with_min_len(256);
    slots.map(distance).reduce(|| 0.0, f32::max)
}

/// The state of one task's branch and bound.
pub(super) struct BoundSearch<'a> {
    to: &'a TriangleBvh,
    /// The true distance is at least this, or the caller does not need it if it is less.
    lower_bound: f32,
    /// No accepted polygon has a point farther than this.
    pub bound: f32,
    /// The BVH slot that was nearest in the last query, which is the next query's first guess.
    near: usize,
    /// The point that last raised `lower_bound`, and the slot nearest to it.
    farthest_point: Option<(Vec3, usize)>,
    polygons: Vec<ConvexPolygon>,
}

impl<'a> BoundSearch<'a> {
    fn new(to: &'a TriangleBvh, lower_bound: f32) -> Self {
        Self { to, lower_bound, bound: 0.0, near: 0, farthest_point: None, polygons: Vec::new() }
    }

    /// A search that does not tighten a bound of `enough` or less, which must be positive.
    pub fn down_to(to: &'a TriangleBvh, enough: f32) -> Self {
        Self::new(to, enough / TOLERANCE)
    }

    pub fn bound_triangle(&mut self, corners: [Vec3; 3]) {
        let whole = ConvexPolygon::of(corners);
        if self.accept(whole.farthest_from(self.to.corners(self.near)).1) {
            return;
        }
        self.polygons.push(whole);
        while let Some(polygon) = self.polygons.pop() {
            self.bound_polygon(polygon);
        }
    }

    /// Accepts a polygon, or pushes smaller ones in its place.
    fn bound_polygon(&mut self, mut polygon: ConvexPolygon) {
        let (center, radius) = polygon.bounding_circle();
        let at_center = self.probe(center, (self.lower_bound - radius).max(self.lower_bound / 2.0));
        if self.accept(at_center + radius) {
            return;
        }
        let triangle = self.to.corners(self.near);
        let (far_corner, at_corner) = polygon.farthest_from(triangle);
        if self.accept(at_corner) {
            return;
        }
        if polygon.splits >= MAX_SPLITS {
            self.bound = self.bound.max(at_corner.min(at_center + radius));
            return;
        }
        // The farthest point is often a corner, which probes at centres approach only slowly.
        if at_center > self.lower_bound * 0.7 {
            self.probe(far_corner, self.lower_bound);
        }
        if !polygon.clip_to_triangle(triangle, self.lower_bound / 3.0, &mut self.polygons) {
            self.polygons.extend(polygon.bisect());
        } else if !self.accept(polygon.farthest_from(triangle).1) {
            self.polygons.push(polygon);
        }
    }

    /// The distance from a point to the other surface, which may raise `lower_bound`. A result below
    /// `enough` is only an upper bound.
    fn probe(&mut self, point: Vec3, enough: f32) -> f32 {
        let (slot, squared) = self.to.nearest_slot(point, self.near, enough);
        self.near = slot;
        if squared.sqrt() > self.lower_bound {
            self.lower_bound = squared.sqrt();
            self.farthest_point = Some((point, slot));
        }
        squared.sqrt()
    }

    /// Takes a polygon's upper bound into the result if it is tight enough, and returns whether it
    /// was.
    fn accept(&mut self, bound: f32) -> bool {
        let is_tight = bound <= self.lower_bound * TOLERANCE;
        if is_tight {
            self.bound = self.bound.max(bound);
        }
        is_tight
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::{Mesh, shapes};

    fn bound(a: &Mesh, b: &Mesh) -> f32 {
        let [a, b] = [a, b].map(TriangleBvh::of);
        hausdorff_bound(&a, &b, 0.0, &Progress::default()).unwrap()
    }

    #[test]
    fn two_triangulations_of_one_plane_are_no_distance_apart() {
        let tilted = |n| shapes::sheet(n, n + 2, |uv| Vec3::new(uv.x, uv.y, 0.3 * uv.x + uv.y));
        assert!(bound(&tilted(37), &tilted(3)) < 1e-5);
    }

    #[test]
    fn finds_a_farthest_point_that_is_no_vertex() {
        // The middle of a strip is 0.4 from two rails that cover its ends.
        let strip = |from: f32, to: f32| {
            shapes::sheet(1, 1, |uv| Vec3::new(from + (to - from) * uv.x, uv.y, 0.0))
        };
        let mut rails = strip(0.0, 0.1);
        rails.append(&strip(0.9, 1.0));
        assert!((0.4..0.41).contains(&bound(&strip(0.0, 1.0), &rails)));
    }

    #[test]
    fn an_icosahedron_lies_its_inradius_below_its_sphere() {
        let depth = 1.0 - 0.794_654_5;
        let found = bound(&shapes::icosphere(5), &shapes::icosphere(0));
        assert!((depth - 1e-3..depth * 1.021).contains(&found), "{found}");
    }
}
