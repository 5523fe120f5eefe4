//! A tight upper bound on the Hausdorff distance, by branch and bound.
//!
//! Distance to one triangle is convex, so over a convex piece of the other surface it is greatest
//! at a corner. A piece is cut until some triangle is that near to all of its corners that the
//! piece cannot hold a point much farther than the farthest found so far.

use glam::Vec3;
use rayon::prelude::*;

use super::SurfaceIndex;
use super::piece::Piece;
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
const MAX_CUTS: u32 = 256;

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
                let mut search = Search::new(to, known);
                slots.for_each(|slot| search.bound_triangle(from.corners(slot)));
                Ok(search.bound)
            };
            let found = (wave..batches).into_par_iter().step_by(waves).map(batch);
            bound = bound.max(found.try_reduce(|| 0.0, |a, b| Ok(a.max(b)))?);
        }
    }
    Ok(at_least.max(bound + margin))
}

/// An upper bound on how far any point of these triangles is from a surface, or `at_least`, which
/// must be positive. It works on one thread.
pub fn one_sided_bound(
    triangles: impl Iterator<Item = [Vec3; 3]>,
    to: &SurfaceIndex,
    at_least: f32,
) -> f32 {
    let mut search = Search::new(to, at_least / SLACK);
    triangles.for_each(|corners| search.bound_triangle(corners));
    search.bound.max(at_least)
}

/// A point of one surface that is far from another.
pub struct FarPoint {
    pub position: Vec3,
    /// The triangle that it is on, and the closest of the other surface.
    pub triangle: usize,
    pub closest_triangle: usize,
}

/// The farthest point of each triangle of `from` that has one farther than `beyond` from `to`.
pub fn far_points(
    from: &SurfaceIndex,
    to: &SurfaceIndex,
    beyond: f32,
    progress: &Progress,
) -> Result<Vec<FarPoint>, Cancelled> {
    let batch = |batch: usize| {
        let mut search = Search::new(to, beyond);
        let far_point = |slot| {
            search.known = beyond;
            search.bound_triangle(from.corners(slot));
            let (position, near) = search.witness.take()?;
            Some(FarPoint {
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

/// A quick lower bound, which spares every batch from starting at zero.
fn sampled_distance(from: &SurfaceIndex, to: &SurfaceIndex) -> f32 {
    let step = from.slots().div_ceil(1024).max(from.slots().min(32) / 2);
    let distance = |slot| to.near_slot(from.corners(slot)[0], 0, 0.0).1.sqrt();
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
    /// The point that last raised `known`, and the slot nearest to it.
    witness: Option<(Vec3, usize)>,
    pieces: Vec<Piece>,
}

impl<'a> Search<'a> {
    fn new(to: &'a SurfaceIndex, known: f32) -> Self {
        Self { to, known, bound: 0.0, near: 0, witness: None, pieces: Vec::new() }
    }

    fn bound_triangle(&mut self, corners: [Vec3; 3]) {
        let whole = Piece::of(corners);
        if self.accept(whole.farthest_from(self.to.corners(self.near)).1) {
            return;
        }
        self.pieces.push(whole);
        while let Some(piece) = self.pieces.pop() {
            self.bound_piece(piece);
        }
    }

    /// Accepts a piece, or leaves smaller ones in its place.
    fn bound_piece(&mut self, mut piece: Piece) {
        let (center, radius) = piece.circle();
        let at_center = self.probe(center, (self.known - radius).max(self.known / 2.0));
        if self.accept(at_center + radius) {
            return;
        }
        let triangle = self.to.corners(self.near);
        let (far_corner, at_corner) = piece.farthest_from(triangle);
        if self.accept(at_corner) {
            return;
        }
        if piece.cuts >= MAX_CUTS {
            self.bound = self.bound.max(at_corner.min(at_center + radius));
            return;
        }
        // The farthest point is often a corner, which centres only ever creep towards.
        if at_center > self.known * 0.7 {
            self.probe(far_corner, self.known);
        }
        if !piece.trim_to(triangle, self.known / 3.0, &mut self.pieces) {
            self.pieces.extend(piece.halves());
        } else if !self.accept(piece.farthest_from(triangle).1) {
            self.pieces.push(piece);
        }
    }

    /// The distance to the other surface; below `enough`, only a bound on it.
    fn probe(&mut self, point: Vec3, enough: f32) -> f32 {
        let (slot, squared) = self.to.near_slot(point, self.near, enough);
        self.near = slot;
        if squared.sqrt() > self.known {
            (self.known, self.witness) = (squared.sqrt(), Some((point, slot)));
        }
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
