//! The closest-point pairs that the fit minimises: samples on a level and on its source, each
//! paired with the closest point of the other.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::SourceMesh;
use super::history::CollapseHistory;
use super::surface::WorkingSurface;
use super::walk::{WalkHit, Walker};
use crate::mesh::distance::{TriangleBvh, farthest_points};
use crate::mesh::weld::{TriangleAdjacency, corner_values};
use crate::progress::{Cancelled, Progress};

/// Samples of the source for each triangle of the level. With fewer, the fit follows the samples
/// and not the surface.
const SAMPLES_PER_TRIANGLE: f32 = 4.0;
const PAIRS_PER_TASK: usize = 512;

/// A surface prepared for closest-point queries, in normalised space: the reference, or the level
/// that is fitted to it.
pub struct QuerySurface {
    positions: Vec<Vec3>,
    walker: Walker,
    bvh: TriangleBvh,
    point_ids: Vec<u32>,
    source_triangles: Vec<u32>,
}

/// A point on the level, paired with the point on the reference surface where it should be.
#[derive(Clone, Copy, Default)]
pub struct Correspondence {
    /// The point on the reference surface.
    pub target: Vec3A,
    /// The pair pulls only along this direction, so that the level can slide over the reference.
    pub direction: Vec3A,
    /// The point on the level, within `triangle`.
    pub barycentrics: Vec3A,
    pub triangle: u32,
    reference_triangle: u32,
    /// The distance between the two points, times `importance`.
    pub length: f32,
    pub importance: f32,
    /// The pair's weight in the mean error. It is zero for a pair that only tracks the maximum.
    pub weight: f32,
    /// The extra weight that the pair has gained by being among the longest.
    pub boost: f32,
    /// The distance at the last BVH search, which confirmed or corrected the walk.
    searched_length: f32,
}

pub struct Correspondences {
    /// The pairs whose sample is fixed on the reference, then those whose sample is fixed on the
    /// level.
    pub all: Vec<Correspondence>,
    /// How many pairs at the start of `all` are sampled on the reference.
    reference_samples: usize,
}

impl QuerySurface {
    pub fn new(surface: &WorkingSurface) -> Self {
        let positions: Vec<_> = surface.positions.iter().map(|&position| position.into()).collect();
        let (bvh, walker) = rayon::join(
            || TriangleBvh::new(&positions, &surface.triangles),
            || Walker::new(positions.len(), surface.triangles.clone()),
        );
        let point_ids = surface.point_ids.clone();
        let source_triangles = surface.source_triangles.clone();
        Self { positions, walker, bvh, point_ids, source_triangles }
    }

    /// Updates the positions from the surface that this was made from.
    pub fn refit(&mut self, surface: &WorkingSurface) {
        self.positions = surface.positions.iter().map(|&position| position.into()).collect();
        self.bvh.refit(&self.positions, &surface.triangles);
    }

    pub fn adjacency(&self) -> &TriangleAdjacency {
        &self.walker.adjacency
    }

    fn at(&self, triangle: u32, barycentrics: Vec3A) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        a + (b - a) * barycentrics.y + (c - a) * barycentrics.z
    }

    #[inline]
    fn corners(&self, triangle: u32) -> [Vec3A; 3] {
        let [a, b, c] = corner_values(&self.positions, self.walker.triangles[triangle as usize]);
        [a.into(), b.into(), c.into()]
    }

    fn normal(&self, triangle: u32) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    fn triangles(&self) -> std::ops::Range<u32> {
        0..self.source_triangles.len() as u32
    }

    fn total_area(&self) -> f32 {
        self.triangles().map(|t| f64::from(self.normal(t).length())).sum::<f64>().max(1e-30) as f32
    }

    /// The closest point found by a walk from the triangle `start`, and whether the BVH was
    /// searched. A walk can get stuck, so one that ends beyond `search_beyond` is checked by a search. The
    /// search keeps to the same component, so that no point is pulled onto a neighbouring one.
    fn closest(
        &self,
        source: &SourceMesh,
        start: u32,
        point: Vec3A,
        search_beyond: f32,
    ) -> (WalkHit, bool) {
        let found = self.walker.walk(&self.positions, start, point.into());
        if found.squared_distance <= search_beyond * search_beyond {
            return (found, false);
        }
        let component = |triangle: usize| source.component_of(self.source_triangles[triangle]);
        let is_own = |triangle| component(triangle) == component(start as usize);
        let nearer = self.bvh.closest_filtered(point.into(), found.squared_distance.sqrt(), is_own);
        let found = nearer.map_or(found, |closest| WalkHit {
            triangle: closest.triangle as u32,
            barycentrics: closest.barycentrics,
            squared_distance: closest.distance.powi(2),
        });
        (found, true)
    }
}

impl Correspondences {
    pub fn new(
        source: &SourceMesh,
        reference: &QuerySurface,
        level: &QuerySurface,
        surface: &WorkingSurface,
        history: &mut CollapseHistory,
    ) -> Self {
        let successors = history.successors(&reference.point_ids, surface);
        let mut all = Vec::new();
        sample_reference(source, reference, level, &successors, history, &mut all);
        let reference_samples = all.len();
        sample_level(source, reference, level, &mut all);
        Self { all, reference_samples }
    }

    /// Finds each sample's closest point again. Pairs longer than `search_beyond` are checked by a BVH
    /// search.
    pub fn update_closest_points(
        &mut self,
        source: &SourceMesh,
        reference: &QuerySurface,
        level: &QuerySurface,
        search_beyond: f32,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let reference_samples = self.reference_samples;
        self.all.par_chunks_mut(PAIRS_PER_TASK).enumerate().try_for_each(|(task, pairs)| {
            for (index, pair) in (task * PAIRS_PER_TASK..).zip(pairs) {
                let search_beyond = search_beyond.max(pair.searched_length * 1.2);
                let was_searched;
                let found;
                if index < reference_samples {
                    (found, was_searched) =
                        level.closest(source, pair.triangle, pair.target, search_beyond);
                    pair.triangle = found.triangle;
                    pair.barycentrics = found.barycentrics.into();
                } else {
                    let place = level.at(pair.triangle, pair.barycentrics);
                    (found, was_searched) =
                        reference.closest(source, pair.reference_triangle, place, search_beyond);
                    pair.reference_triangle = found.triangle;
                    pair.target = reference.at(found.triangle, found.barycentrics.into());
                }
                let gap = pair.target - level.at(pair.triangle, pair.barycentrics);
                let length = gap.length();
                // The direction of a very short pair is only rounding, so it takes the face's
                // normal.
                pair.direction = if length > 1e-6 {
                    gap / length
                } else {
                    level.normal(pair.triangle).normalize_or_zero()
                };
                pair.length = length * pair.importance;
                pair.searched_length = if was_searched { length } else { pair.searched_length };
            }
            progress.advance(0.0)
        })
    }

    /// The greatest length among a few pairs whose closest points are searched for. On a pinched
    /// wire most walks get stuck, so the pairs' own lengths do not show which are too long.
    pub fn estimate_max_length(
        &self,
        source: &SourceMesh,
        reference: &QuerySurface,
        level: &QuerySurface,
        progress: &Progress,
    ) -> Result<f32, Cancelled> {
        let weighted = self.all[..self.reference_samples].iter().filter(|pair| pair.weight > 0.0);
        let step = weighted.clone().count() / PAIRS_PER_TASK + 1;
        let all: Vec<_> = weighted.step_by(step).copied().collect();
        let mut few = Self { reference_samples: all.len(), all };
        few.update_closest_points(source, reference, level, 0.0, progress)?;
        Ok(few.max_length())
    }

    /// Keeps only the `keep` longest of the reference's samples that have no weight. A coarse level
    /// would otherwise cost as much to fit as a fine one.
    pub fn prune(&mut self, keep: usize) {
        let spare = self.all[..self.reference_samples].iter().filter(|pair| pair.weight == 0.0);
        let mut lengths: Vec<_> = spare.map(|pair| pair.length).collect();
        if lengths.len() > keep {
            let (_, &mut threshold, _) =
                lengths.select_nth_unstable_by(keep, |a, b| b.total_cmp(a));
            let on_level = self.all.len() - self.reference_samples;
            let mut index = 0;
            self.all.retain(|pair| {
                index += 1;
                index > self.reference_samples || pair.weight > 0.0 || pair.length > threshold
            });
            self.reference_samples = self.all.len() - on_level;
        }
    }

    /// Adds pairs at the peaks of the distance that lie between the samples, as where an edge
    /// bridges a crevice. Without them the fit lowers all but the true maximum.
    pub fn add_peaks(
        &mut self,
        source: &SourceMesh,
        reference: &QuerySurface,
        level: &QuerySurface,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let longest =
            self.all.iter().map(|pair| pair.length / pair.importance).fold(1e-5, f32::max);
        for (is_on_reference, from, to) in [(false, level, reference), (true, reference, level)] {
            let peaks = farthest_points(&from.bvh, &to.bvh, longest * 0.8, progress)?;
            let pairs = peaks.into_iter().filter_map(|peak| {
                let own = from.source_triangles[peak.triangle];
                let other = to.source_triangles[peak.closest_triangle];
                let [triangle, reference_triangle] = if is_on_reference {
                    [peak.closest_triangle as u32, peak.triangle as u32]
                } else {
                    [peak.triangle as u32, peak.closest_triangle as u32]
                };
                let place = level.walker.walk(&level.positions, triangle, peak.position);
                (source.component_of(own) == source.component_of(other)).then(|| Correspondence {
                    target: peak.position.into(),
                    barycentrics: place.barycentrics.into(),
                    triangle: place.triangle,
                    reference_triangle,
                    importance: source.weight(own).sqrt(),
                    ..Correspondence::default()
                })
            });
            let before = self.all.len();
            self.all.splice(self.reference_samples..self.reference_samples, pairs);
            self.reference_samples += if is_on_reference { self.all.len() - before } else { 0 };
        }
        Ok(())
    }

    pub fn max_length(&self) -> f32 {
        self.all.iter().map(|pair| pair.length).fold(1e-12, f32::max)
    }

    pub fn mean_length(&self) -> f32 {
        let sums = |(sum, weights): (f32, f32), pair: &Correspondence| {
            (sum + pair.length * pair.weight, weights + pair.weight)
        };
        let (sum, weights) = self.all.iter().fold((0.0, 1e-30), sums);
        sum / weights
    }
}

/// Samples the reference: evenly by area for the mean error, and at every vertex for the maximum.
/// Each sample's walk starts at the level's point that its surroundings collapsed into.
fn sample_reference(
    source: &SourceMesh,
    reference: &QuerySurface,
    level: &QuerySurface,
    successors: &[Option<u32>],
    history: &CollapseHistory,
    pairs: &mut Vec<Correspondence>,
) {
    let count = level.source_triangles.len() as f32 * SAMPLES_PER_TRIANGLE;
    let density = count / reference.total_area();
    let mut is_sampled = vec![false; reference.positions.len()];
    let mut samples_due = 0.5;
    pairs.reserve(count as usize + is_sampled.len() + level.source_triangles.len() * 3);
    for triangle in reference.triangles() {
        let points = reference.walker.triangles[triangle as usize];
        let source_triangle = reference.source_triangles[triangle as usize];
        let start = |corner: usize| {
            Some(level.walker.adjacency.around(successors[points[corner] as usize]?)[0])
        };
        // A triangle that has vanished is not sampled, since it would only pull a spike out of what
        // is left.
        let Some(any) = (0..3).find_map(start).filter(|_| !history.is_dropped(source_triangle))
        else {
            continue;
        };
        let importance = source.weight(source_triangle).sqrt();
        let pair = |barycentrics: Vec3A, weight| Correspondence {
            target: reference.at(triangle, barycentrics),
            triangle: start(barycentrics.max_position()).unwrap_or(any),
            weight,
            importance,
            ..Correspondence::default()
        };
        samples_due += reference.normal(triangle).length() * density;
        while samples_due >= 1.0 {
            pairs.push(pair(r2_barycentrics(pairs.len()), count.recip()));
            samples_due -= 1.0;
        }
        for (point, corner) in points.into_iter().zip(Vec3A::AXES) {
            if !std::mem::replace(&mut is_sampled[point as usize], true) {
                pairs.push(pair(corner, 0.0));
            }
        }
    }
}

/// Samples the level at the centre of each triangle, the midpoint of each edge, and each vertex.
fn sample_level(
    source: &SourceMesh,
    reference: &QuerySurface,
    level: &QuerySurface,
    pairs: &mut Vec<Correspondence>,
) {
    let total = level.total_area();
    let mut by_id = vec![0; source.points.len()];
    for (point, &id) in (0..).zip(&reference.point_ids) {
        by_id[id as usize] = point;
    }
    let mut is_sampled = vec![false; level.positions.len()];
    for (triangle, points) in level.triangles().zip(&level.walker.triangles) {
        let share = level.normal(triangle).length() / total;
        let importance = source.weight(level.source_triangles[triangle as usize]).sqrt();
        let mut pair = |corner: usize, barycentrics, weight: f32| {
            let reference_point = by_id[level.point_ids[points[corner] as usize] as usize];
            let reference_triangle = reference.walker.adjacency.around(reference_point)[0];
            pairs.push(Correspondence {
                triangle,
                reference_triangle,
                barycentrics,
                importance,
                weight: share * weight,
                ..Correspondence::default()
            });
        };
        pair(0, Vec3A::splat(1.0 / 3.0), 0.45);
        for (corner, next) in [(0, 1), (1, 2), (2, 0)] {
            if points[corner] < points[next] {
                pair(corner, Vec3A::AXES[corner].midpoint(Vec3A::AXES[next]), 0.27);
            }
            if !std::mem::replace(&mut is_sampled[points[corner] as usize], true) {
                pair(corner, Vec3A::AXES[corner], 0.3);
            }
        }
    }
}

/// Evenly spread barycentric coordinates (Roberts' R2 sequence, folded into the triangle).
fn r2_barycentrics(index: usize) -> Vec3A {
    let share = |step: u32| (index as u32).wrapping_mul(step) as f32 / u32::MAX as f32;
    let (u, v) = (share(3_242_174_889), share(2_447_445_414));
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    Vec3A::new(1.0 - u - v, u, v)
}
