//! Builds one object's levels in turn: reduces to a target, then measures the error.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::ErrorKind;
use super::hausdorff_error::HausdorffError;
use super::poses::Poses;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::simplify::{Reduction, Simplifier, SourceMesh, StopReason};

/// The bisections of the range in which an error target's triangle count lies. Four leave 4%.
const BISECTIONS: u32 = 4;
/// The least and greatest fraction of a level's triangles that leaf cards get. One lost twig can
/// outweigh all change in the leaves by error, but not to the eye.
const CARD_SHARES: (f32, f32) = (0.3, 0.9);

/// What a reduction aims for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReductionTarget {
    /// At most this many triangles.
    Triangles(usize),
    /// As few triangles as keep the measured error within this.
    Error(f32),
}

impl ReductionTarget {
    /// The fraction `ratio` of `count` triangles, rounded down. A small margin keeps the rounding
    /// of a decimal to `f32` from losing a triangle.
    pub fn share_of(count: usize, ratio: f64) -> Self {
        Self::Triangles(((count as f64 * ratio * (1.0 + 1e-7)) as usize).clamp(1, count.max(1)))
    }

    pub fn triangles(self) -> Option<usize> {
        if let Self::Triangles(count) = self { Some(count) } else { None }
    }
}

/// A simplified mesh with its measured error.
pub struct MeasuredLevel {
    pub reduction: Reduction,
    pub error: f32,
    pub error_kind: ErrorKind,
    pub stopped_by: StopReason,
}

/// The simplify-and-measure loop of one object.
pub struct LevelBuilder<'a> {
    pub simplifier: Simplifier<'a>,
    meter: ErrorMeter<'a>,
}

/// Runs reductions and measures their errors.
struct ErrorMeter<'a> {
    mesh: &'a Mesh,
    source: &'a SourceMesh<'a>,
    poses: &'a Poses<'a>,
    /// Measures the solids. It is made on first use, once the simplifier's largest arrays are gone.
    hausdorff: Option<HausdorffError<'a>>,
    /// The error of the last level, below which the next may not be.
    min_error: f32,
    /// The share of the triangles that is expected to suit the leaf cards best.
    card_share: f32,
    time: Duration,
}

impl<'a> LevelBuilder<'a> {
    pub fn new(mesh: &'a Mesh, source: &'a SourceMesh<'a>, poses: &'a Poses<'a>) -> Self {
        let simplifier = Simplifier::new(source);
        let card_share =
            simplifier.card_triangle_count() as f32 / simplifier.triangle_count().max(1) as f32;
        let card_share = card_share.clamp(CARD_SHARES.0, CARD_SHARES.1);
        let meter = ErrorMeter {
            mesh,
            source,
            poses,
            hausdorff: None,
            min_error: 0.0,
            card_share,
            time: Duration::ZERO,
        };
        Self { simplifier, meter }
    }

    pub fn time_measuring(&self) -> Duration {
        self.meter.time
    }

    /// Builds the next level. Returns `None` if an error target allows no triangle to go.
    pub fn next_level(
        &mut self,
        target: ReductionTarget,
        progress: &Progress,
    ) -> Result<Option<MeasuredLevel>, Cancelled> {
        let measured = match target {
            ReductionTarget::Triangles(count) => {
                Some(self.meter.reduce(&mut self.simplifier, count, progress)?)
            }
            ReductionTarget::Error(limit) => self.reduce_to_error(limit, progress)?,
        };
        self.meter.min_error =
            measured.as_ref().map_or(self.meter.min_error, |measured| measured.error);
        Ok(measured)
    }

    /// Halves the triangles while the error stays within `limit`, then bisects for the fewest that
    /// do.
    fn reduce_to_error(
        &mut self,
        limit: f32,
        progress: &Progress,
    ) -> Result<Option<MeasuredLevel>, Cancelled> {
        let mut best = None;
        let mut too_few = None;
        let mut bisections = 0;
        let mut progress = progress.stage(0.25);
        while bisections < BISECTIONS {
            let count = self.simplifier.triangle_count();
            let attempt = too_few.map_or(count / 2, |too_few: usize| too_few.midpoint(count));
            if attempt == 0 || Some(attempt) == too_few {
                break;
            }
            let mut trial = self.simplifier.clone();
            let measured = self.meter.reduce(&mut trial, attempt, &progress)?;
            progress = progress.stage(0.75);
            // With nothing found yet, the search goes on down to single triangles.
            bisections += u32::from(too_few.is_some() && best.is_some());
            if measured.error > limit {
                too_few = Some(attempt);
                continue;
            }
            self.simplifier = trial;
            if measured.stopped_by != StopReason::Target {
                return Ok(Some(measured));
            }
            too_few = too_few.filter(|&too_few| too_few < self.simplifier.triangle_count());
            best = Some(MeasuredLevel { stopped_by: StopReason::Error, ..measured });
        }
        Ok(best)
    }
}

impl<'a> ErrorMeter<'a> {
    /// Reduces to `count` triangles. With both solids and leaf cards, it tries a second split of
    /// the count if their errors are far apart.
    fn reduce(
        &mut self,
        simplifier: &mut Simplifier<'a>,
        count: usize,
        progress: &Progress,
    ) -> Result<MeasuredLevel, Cancelled> {
        let cards = simplifier.card_triangle_count();
        if cards == 0 || cards == simplifier.triangle_count() {
            return Ok(self.attempt(simplifier, count, progress)?.0);
        }
        let mut second_try = simplifier.clone();
        let first_share = self.card_share;
        let (measured, solid_error) = self.attempt(simplifier, count, &progress.stage(0.5))?;
        // Either error falls about as the square root of its triangles.
        let odds = first_share / (1.0 - first_share)
            * (simplifier.coverage_error() / solid_error).powf(1.5);
        if odds.is_finite() {
            self.card_share = (odds / (1.0 + odds)).clamp(CARD_SHARES.0, CARD_SHARES.1);
        }
        if (self.card_share - first_share).abs() < 0.1 {
            return progress.advance(0.5).map(|()| measured);
        }
        let (second, _) = self.attempt(&mut second_try, count, &progress.stage(0.5))?;
        if second.error >= measured.error {
            self.card_share = self.card_share.midpoint(first_share);
            return Ok(measured);
        }
        *simplifier = second_try;
        Ok(second)
    }

    /// Reduces with the current `card_share`. Returns the level, and the error of its solids alone.
    fn attempt(
        &mut self,
        simplifier: &mut Simplifier,
        count: usize,
        progress: &Progress,
    ) -> Result<(MeasuredLevel, f32), Cancelled> {
        let stopped_by = simplifier.reduce(count, self.card_share, &progress.stage(0.7))?;
        let reduction = simplifier.extract();
        let start = Instant::now();
        let solid_error = self.solid_error(&reduction, &progress.stage(0.3))?;
        self.time += start.elapsed();
        let error = solid_error.max(simplifier.coverage_error());
        let error_kind =
            if self.source.has_cards() { ErrorKind::Coverage } else { ErrorKind::Hausdorff };
        Ok((MeasuredLevel { reduction, error, error_kind, stopped_by }, solid_error))
    }

    fn solid_error(&mut self, level: &Reduction, progress: &Progress) -> Result<f32, Cancelled> {
        let source = self.source;
        let hausdorff = self.hausdorff.get_or_insert_with(|| {
            HausdorffError::new(self.mesh, solids(source, self.mesh, 0..), self.poses)
        });
        let mut triangles = solids(source, &level.mesh, level.source_triangles.iter().copied());
        if triangles.is_empty() && hausdorff.has_triangles() {
            triangles = Cow::Borrowed(&level.mesh.triangles);
        }
        hausdorff.error(&level.mesh, &triangles, self.min_error, progress)
    }
}

/// The triangles of a mesh that are not on leaf cards.
fn solids<'a>(
    source: &SourceMesh,
    mesh: &'a Mesh,
    source_triangles: impl Iterator<Item = u32>,
) -> Cow<'a, [[u32; 3]]> {
    if !source.has_cards() {
        return Cow::Borrowed(&mesh.triangles);
    }
    let triangles = mesh.triangles.iter().zip(source_triangles);
    triangles
        .filter(|&(_, source_triangle)| !source.is_card(source_triangle))
        .map(|(&triangle, _)| triangle)
        .collect()
}
