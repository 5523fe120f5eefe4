//! A tight upper bound on the Hausdorff distance, by branch and bound.
//!
//! Distance to one triangle is convex, so over a convex piece of the other surface it is greatest
//! at a corner. A piece is cut until some triangle is that near to all of its corners that the
//! piece cannot hold a point much farther than the farthest found so far.

use glam::Vec3;
use rayon::prelude::*;

use super::SurfaceIndex;
use super::lanes::Lanes;
use crate::progress::{Cancelled, Progress};

/// How far the bound may lie above the true distance. Work grows as this nears 1.
const SLACK: f32 = 1.02;
/// Distances below this share of the diagonal are not told apart: they are rounding.
const RESOLUTION: f32 = 2e-6;
/// Triangles that one task bounds. It is fixed, so that threads cannot change the result.
const BATCH: usize = 128;
/// Batches run in waves, each spread over the surface. What one wave finds spares the next from
/// cutting pieces that are nearer than that.
const BATCHES_PER_WAVE: usize = 32;
const MAX_WAVES: usize = 32;
/// A piece that has been cut this often is accepted with the bound that it has.
const MAX_CUTS: u32 = 96;
const MAX_CORNERS: usize = 8;

/// An upper bound on the two-sided Hausdorff distance, or `at_least` if that is greater. It is
/// within 2% of the true distance, and infinite if only one of the surfaces is empty.
pub fn hausdorff_bound(
    a: &SurfaceIndex,
    b: &SurfaceIndex,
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
    let mut known = sampled_distance(a, b).max(sampled_distance(b, a)).max(rounding);
    for (from, to) in [(a, b), (b, a)] {
        let batches = from.slots().div_ceil(BATCH);
        let waves = batches.div_ceil(BATCHES_PER_WAVE).min(MAX_WAVES);
        for wave in 0..waves {
            known = known.max(bound / SLACK);
            let batch = |batch: usize| {
                let slots = batch * BATCH..from.slots().min((batch + 1) * BATCH);
                progress.advance(slots.len() as f32 / (a.slots() + b.slots()) as f32)?;
                let mut search = Search { to, known, bound: 0.0, near: 0, pieces: Vec::new() };
                slots.for_each(|slot| search.bound_triangle(from.corners(slot)));
                Ok(search.bound)
            };
            let found = (wave..batches).into_par_iter().step_by(waves).map(batch);
            bound = bound.max(found.try_reduce(|| 0.0, |a, b| Ok(a.max(b)))?);
        }
    }
    Ok(at_least.max(bound + margin))
}

/// A quick lower bound, which spares every batch from starting at zero.
fn sampled_distance(from: &SurfaceIndex, to: &SurfaceIndex) -> f32 {
    let step = from.slots().div_ceil(1024).max(from.slots().min(32) / 2);
    let distance = |slot| to.nearest_slot(from.corners(slot)[0], 0).1.sqrt();
    let slots = (0..from.slots()).into_par_iter().step_by(step).with_min_len(256);
    slots.map(distance).reduce(|| 0.0, f32::max)
}

struct Search<'a> {
    to: &'a SurfaceIndex,
    /// The true distance is at least this, or need not be known below it.
    known: f32,
    /// No accepted piece has a point farther than this.
    bound: f32,
    /// The slot that was nearest last, and probably is again.
    near: usize,
    pieces: Vec<Piece>,
}

impl Search<'_> {
    fn bound_triangle(&mut self, corners: [Vec3; 3]) {
        let whole = Piece::of(&corners, 0);
        if self.accept(whole.farthest_from(self.to.corners(self.near)).1) {
            return;
        }
        self.pieces.push(whole);
        while let Some(piece) = self.pieces.pop() {
            let center = piece.center();
            let at_center = self.probe(center);
            let triangle = self.to.corners(self.near);
            let (far_corner, at_corner) = piece.farthest_from(triangle);
            let bound = at_corner.min(at_center + piece.radius(center));
            if self.accept(bound) {
                continue;
            }
            if piece.cuts == MAX_CUTS {
                self.bound = self.bound.max(bound);
                continue;
            }
            // The farthest point is often a corner, which centres only ever creep towards.
            if at_center > self.known * 0.7 {
                self.probe(far_corner);
            }
            self.pieces.extend(piece.split(triangle, self.known));
        }
    }

    fn probe(&mut self, point: Vec3) -> f32 {
        let (slot, squared) = self.to.nearest_slot(point, self.near);
        self.near = slot;
        self.known = self.known.max(squared.sqrt());
        squared.sqrt()
    }

    fn accept(&mut self, bound: f32) -> bool {
        let is_tight = bound <= self.known * SLACK;
        if is_tight {
            self.bound = self.bound.max(bound);
        }
        is_tight
    }
}

/// A convex polygon within a triangle. Spare corners repeat the first.
#[derive(Clone, Copy)]
struct Piece {
    corners: [Vec3; MAX_CORNERS],
    len: usize,
    cuts: u32,
}

impl Piece {
    fn of(corners: &[Vec3], cuts: u32) -> Self {
        let mut piece = Self { corners: [corners[0]; MAX_CORNERS], len: corners.len(), cuts };
        piece.corners[..corners.len()].copy_from_slice(corners);
        piece
    }

    fn corners(&self) -> &[Vec3] {
        &self.corners[..self.len]
    }

    fn center(&self) -> Vec3 {
        let first = self.corners[0];
        first + self.corners().iter().map(|&corner| corner - first).sum::<Vec3>() / self.len as f32
    }

    fn radius(&self, center: Vec3) -> f32 {
        self.corners().iter().map(|c| c.distance_squared(center)).fold(0.0, f32::max).sqrt()
    }

    /// The corner that is farthest from a triangle, and its distance.
    #[inline]
    fn farthest_from(&self, [a, b, c]: [Vec3; 3]) -> (Vec3, f32) {
        let triangle = [Lanes::splat(a), Lanes::splat(b), Lanes::splat(c)];
        let mut farthest = (self.corners[0], 0.0);
        for &four in &self.corners.as_chunks::<4>().0[..self.len.div_ceil(4)] {
            let distances = Lanes::of(four).squared_distances_to_triangles(&triangle);
            if distances.max_element() > farthest.1 {
                farthest = (four[distances.max_position()], distances.max_element());
            }
        }
        (farthest.0, farthest.1.sqrt())
    }

    /// Cuts above the edge of `triangle` that the piece overhangs most. Halving alone would never
    /// end on coplanar surfaces, where every piece across an edge looks as far away as it is wide.
    fn split(&self, triangle: [Vec3; 3], known: f32) -> [Self; 2] {
        if self.len == MAX_CORNERS {
            let [a, b, c, d, e, f, g, h] = self.corners;
            return [[a, b, c, d, e], [e, f, g, h, a]].map(|half| Self::of(&half, self.cuts + 1));
        }
        let normal =
            (triangle[1] - triangle[0]).cross(triangle[2] - triangle[0]).normalize_or_zero();
        let (mut most, mut plane) = (known / 2.0, None);
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(i, j)| (triangle[i], triangle[j])) {
            let outward = (to - from).cross(normal).normalize_or_zero();
            let heights = self.corners().iter().map(|&corner| (corner - from).dot(outward));
            let (low, high) =
                heights.fold((0f32, 0f32), |(low, high), h| (low.min(h), high.max(h)));
            if high > most && low < -known / 8.0 {
                (most, plane) = (high, Some((from, outward)));
            }
        }
        let (point, normal) = plane.unwrap_or_else(|| {
            let farthest = |from: Vec3| {
                let nearer = |a: &Vec3, b: &Vec3| {
                    a.distance_squared(from).total_cmp(&b.distance_squared(from))
                };
                self.corners().iter().copied().max_by(nearer).unwrap_or(from)
            };
            let end = farthest(self.corners[0]);
            let other_end = farthest(end);
            (end.midpoint(other_end), (end - other_end).normalize_or_zero())
        });
        [normal, -normal].map(|normal| self.clipped(point, normal))
    }

    /// The part on the side of a plane that its normal points to.
    fn clipped(&self, point: Vec3, normal: Vec3) -> Self {
        let (mut kept, mut len) = ([self.corners[0]; 2 * MAX_CORNERS], 0);
        let mut from = self.corners[self.len - 1];
        for &to in self.corners() {
            let (before, after) = ((from - point).dot(normal), (to - point).dot(normal));
            if (before < 0.0) != (after < 0.0) {
                kept[len] = from + (to - from) * (before / (before - after));
                len += 1;
            }
            if after >= 0.0 {
                kept[len] = to;
                len += 1;
            }
            from = to;
        }
        // Rounding can make a needle cross the plane more than twice. It is then kept whole.
        let corners = if len <= MAX_CORNERS { &kept[..len.max(1)] } else { self.corners() };
        Self::of(corners, self.cuts + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::{Mesh, shapes};

    fn bound(a: &Mesh, b: &Mesh) -> f32 {
        let [a, b] = [a, b].map(SurfaceIndex::of);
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
