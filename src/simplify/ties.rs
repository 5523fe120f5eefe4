//! Samples on a level and on its source, each tied to the closest point of the other.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::Source;
use super::lineage::Lineage;
use super::surface::Surface;
use super::walk::{Foothold, Walker};
use crate::mesh::distance::{SurfaceIndex, far_points};
use crate::mesh::weld::{Fans, look_up};
use crate::progress::{Cancelled, Progress};

/// Samples of the source for each triangle of the level. With fewer, the fit follows the samples
/// and not the surface.
const SAMPLES_PER_TRIANGLE: f32 = 4.0;
const TIES_PER_TASK: usize = 512;

/// A surface that ties can be made to, in the source's frame.
pub struct Sheet {
    positions: Vec<Vec3>,
    walker: Walker,
    index: SurfaceIndex,
    point_names: Vec<u32>,
    origins: Vec<u32>,
}

/// A place on the level, and the place on the source where it should be.
#[derive(Clone, Copy, Default)]
pub struct Tie {
    pub goal: Vec3A,
    /// The tie resists only along this, so that the level can slide over the source.
    pub direction: Vec3A,
    pub barycentrics: Vec3A,
    pub triangle: u32,
    source_triangle: u32,
    /// Times the importance of its part.
    pub length: f32,
    pub importance: f32,
    /// Its share of the mean error.
    pub weight: f32,
    /// The weight that it has gained by being long.
    pub boost: f32,
    /// Its length when a search last confirmed what the walk had found.
    confirmed: f32,
}

pub struct Ties {
    /// Those that stay put on the source, then those that stay put on the level.
    pub all: Vec<Tie>,
    on_source: usize,
}

impl Sheet {
    pub fn new(surface: &Surface) -> Self {
        let positions: Vec<_> = surface.positions.iter().map(|&position| position.into()).collect();
        let (index, walker) = rayon::join(
            || SurfaceIndex::new(&positions, &surface.triangles),
            || Walker::new(positions.len(), surface.triangles.clone()),
        );
        let (point_names, origins) = (surface.point_names.clone(), surface.origins.clone());
        Self { positions, walker, index, point_names, origins }
    }

    /// Takes up the positions of the surface that it was made from.
    pub fn follow(&mut self, surface: &Surface) {
        self.positions = surface.positions.iter().map(|&position| position.into()).collect();
        self.index.refit(&self.positions, &surface.triangles);
    }

    pub fn fans(&self) -> &Fans {
        &self.walker.fans
    }

    fn at(&self, triangle: u32, barycentrics: Vec3A) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        a + (b - a) * barycentrics.y + (c - a) * barycentrics.z
    }

    #[inline]
    fn corners(&self, triangle: u32) -> [Vec3A; 3] {
        let [a, b, c] = look_up(&self.positions, self.walker.triangles[triangle as usize]);
        [a.into(), b.into(), c.into()]
    }

    fn normal(&self, triangle: u32) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    fn triangles(&self) -> std::ops::Range<u32> {
        0..self.origins.len() as u32
    }

    fn total_area(&self) -> f32 {
        self.triangles().map(|t| f64::from(self.normal(t).length())).sum::<f64>().max(1e-30) as f32
    }

    /// Walks from `start`. A walk can get stuck, so one that ends beyond `doubt` is checked by a
    /// search of the same piece: a neighbouring piece's surface is no place to be pulled to.
    fn closest(&self, source: &Source, start: u32, point: Vec3A, doubt: f32) -> (Foothold, bool) {
        let found = self.walker.walk(&self.positions, start, point.into());
        if found.squared_distance <= doubt * doubt {
            return (found, false);
        }
        let piece = |triangle: usize| source.piece_of(self.origins[triangle]);
        let is_own = |triangle| piece(triangle) == piece(start as usize);
        let nearer = self.index.closest_among(point.into(), found.squared_distance.sqrt(), is_own);
        let found = nearer.map_or(found, |closest| Foothold {
            triangle: closest.triangle as u32,
            barycentrics: closest.barycentrics,
            squared_distance: closest.distance.powi(2),
        });
        (found, true)
    }
}

impl Ties {
    pub fn new(
        source: &Source,
        reference: &Sheet,
        level: &Sheet,
        surface: &Surface,
        lineage: &mut Lineage,
    ) -> Self {
        let successors = lineage.successors(&reference.point_names, surface);
        let mut all = Vec::new();
        sample_source(source, reference, level, &successors, lineage, &mut all);
        let on_source = all.len();
        sample_level(source, reference, level, &mut all);
        Self { all, on_source }
    }

    /// Ties each sample anew. Those longer than `doubt` get a thorough search.
    pub fn renew(
        &mut self,
        source: &Source,
        reference: &Sheet,
        level: &Sheet,
        doubt: f32,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let on_source = self.on_source;
        self.all.par_chunks_mut(TIES_PER_TASK).enumerate().try_for_each(|(task, ties)| {
            for (index, tie) in (task * TIES_PER_TASK..).zip(ties) {
                let doubt = doubt.max(tie.confirmed * 1.2);
                let was_searched;
                let found;
                if index < on_source {
                    (found, was_searched) = level.closest(source, tie.triangle, tie.goal, doubt);
                    (tie.triangle, tie.barycentrics) = (found.triangle, found.barycentrics.into());
                } else {
                    let place = level.at(tie.triangle, tie.barycentrics);
                    (found, was_searched) =
                        reference.closest(source, tie.source_triangle, place, doubt);
                    tie.source_triangle = found.triangle;
                    tie.goal = reference.at(found.triangle, found.barycentrics.into());
                }
                let gap = tie.goal - level.at(tie.triangle, tie.barycentrics);
                let length = gap.length();
                // A tie this short has no direction but rounding.
                tie.direction = if length > 1e-6 {
                    gap / length
                } else {
                    level.normal(tie.triangle).normalize_or_zero()
                };
                tie.length = length * tie.importance;
                tie.confirmed = if was_searched { length } else { tie.confirmed };
            }
            progress.advance(0.0)
        })
    }

    /// Keeps only the longest of the ties that are there just to find the maximum. A coarse level
    /// would otherwise cost as much to fit as a fine one.
    pub fn prune(&mut self, keep: usize) {
        let spare = self.all[..self.on_source].iter().filter(|tie| tie.weight == 0.0);
        let mut lengths: Vec<_> = spare.map(|tie| tie.length).collect();
        if lengths.len() > keep {
            let (_, &mut least, _) = lengths.select_nth_unstable_by(keep, |a, b| b.total_cmp(a));
            let (on_level, mut index) = (self.all.len() - self.on_source, 0);
            self.all.retain(|tie| {
                index += 1;
                index > self.on_source || tie.weight > 0.0 || tie.length > least
            });
            self.on_source = self.all.len() - on_level;
        }
    }

    /// Adds ties at the peaks of the distance that lie between the samples, as where an edge
    /// bridges a crevice. Without them the fit lowers all but the true maximum.
    pub fn add_peaks(
        &mut self,
        source: &Source,
        reference: &Sheet,
        level: &Sheet,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let longest = self.all.iter().map(|tie| tie.length / tie.importance).fold(1e-5, f32::max);
        for (is_on_source, from, to) in [(false, level, reference), (true, reference, level)] {
            let peaks = far_points(&from.index, &to.index, longest * 0.8, progress)?;
            let ties = peaks.into_iter().filter_map(|peak| {
                let (own, other) = (from.origins[peak.triangle], to.origins[peak.closest_triangle]);
                let [triangle, source_triangle] = match is_on_source {
                    true => [peak.closest_triangle as u32, peak.triangle as u32],
                    false => [peak.triangle as u32, peak.closest_triangle as u32],
                };
                let place = level.walker.walk(&level.positions, triangle, peak.position);
                (source.piece_of(own) == source.piece_of(other)).then(|| Tie {
                    goal: peak.position.into(),
                    barycentrics: place.barycentrics.into(),
                    triangle: place.triangle,
                    source_triangle,
                    importance: source.weight(own).sqrt(),
                    ..Tie::default()
                })
            });
            let before = self.all.len();
            self.all.splice(self.on_source..self.on_source, ties);
            self.on_source += if is_on_source { self.all.len() - before } else { 0 };
        }
        Ok(())
    }

    pub fn mean_length(&self) -> f32 {
        let sums = |(sum, weights): (f32, f32), tie: &Tie| {
            (sum + tie.length * tie.weight, weights + tie.weight)
        };
        let (sum, weights) = self.all.iter().fold((0.0, 1e-30), sums);
        sum / weights
    }
}

/// Points spread evenly by area, for the mean error, and every vertex, for the maximum. Each
/// starts out tied to where the collapses took its surroundings.
fn sample_source(
    source: &Source,
    reference: &Sheet,
    level: &Sheet,
    successors: &[Option<u32>],
    lineage: &Lineage,
    ties: &mut Vec<Tie>,
) {
    let count = level.origins.len() as f32 * SAMPLES_PER_TRIANGLE;
    let density = count / reference.total_area();
    let (mut is_sampled, mut owed) = (vec![false; reference.positions.len()], 0.5);
    ties.reserve(count as usize + is_sampled.len() + level.origins.len() * 3);
    for triangle in reference.triangles() {
        let (points, origin) =
            (reference.walker.triangles[triangle as usize], reference.origins[triangle as usize]);
        let start =
            |corner: usize| Some(level.walker.fans.around(successors[points[corner] as usize]?)[0]);
        // What has vanished would only pull a spike out of what is left.
        let Some(any) = (0..3).find_map(start).filter(|_| !lineage.is_dropped(origin)) else {
            continue;
        };
        let importance = source.weight(origin).sqrt();
        let tie = |barycentrics: Vec3A, weight| Tie {
            goal: reference.at(triangle, barycentrics),
            triangle: start(barycentrics.max_position()).unwrap_or(any),
            weight,
            importance,
            ..Tie::default()
        };
        owed += reference.normal(triangle).length() * density;
        while owed >= 1.0 {
            ties.push(tie(spread(ties.len()), count.recip()));
            owed -= 1.0;
        }
        for (point, corner) in points.into_iter().zip(Vec3A::AXES) {
            if !std::mem::replace(&mut is_sampled[point as usize], true) {
                ties.push(tie(corner, 0.0));
            }
        }
    }
}

/// The middle of each triangle and edge, and each vertex.
fn sample_level(source: &Source, reference: &Sheet, level: &Sheet, ties: &mut Vec<Tie>) {
    let total = level.total_area();
    let mut by_name = vec![0; source.points.len()];
    (0..).zip(&reference.point_names).for_each(|(point, &name)| by_name[name as usize] = point);
    let mut is_sampled = vec![false; level.positions.len()];
    for (triangle, points) in level.triangles().zip(&level.walker.triangles) {
        let share = level.normal(triangle).length() / total;
        let importance = source.weight(level.origins[triangle as usize]).sqrt();
        let mut tie = |corner: usize, barycentrics, weight: f32| {
            let home = by_name[level.point_names[points[corner] as usize] as usize];
            let source_triangle = reference.walker.fans.around(home)[0];
            ties.push(Tie {
                triangle,
                source_triangle,
                barycentrics,
                importance,
                weight: share * weight,
                ..Tie::default()
            });
        };
        tie(0, Vec3A::splat(1.0 / 3.0), 0.45);
        for (corner, next) in [(0, 1), (1, 2), (2, 0)] {
            if points[corner] < points[next] {
                tie(corner, Vec3A::AXES[corner].midpoint(Vec3A::AXES[next]), 0.27);
            }
            if !std::mem::replace(&mut is_sampled[points[corner] as usize], true) {
                tie(corner, Vec3A::AXES[corner], 0.3);
            }
        }
    }
}

/// Evenly spread barycentric coordinates (Roberts' R2 sequence, folded into the triangle).
fn spread(index: usize) -> Vec3A {
    let share = |step: u32| (index as u32).wrapping_mul(step) as f32 / u32::MAX as f32;
    let (u, v) = (share(3_242_174_889), share(2_447_445_414));
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    Vec3A::new(1.0 - u - v, u, v)
}
