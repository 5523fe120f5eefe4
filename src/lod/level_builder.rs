//! Builds one object's levels in turn: reduces to a target, then measures the errors.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::ErrorKind;
use super::hausdorff_error::HausdorffError;
use super::source_object::SourceObject;
use crate::cache::Cache;
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::settings::ErrorModel;
use crate::simplify::{Checkpoint, CollapseMap, Reduction, Simplifier, SourceMesh, StopReason};

/// The bisections of the range in which an error target's triangle count lies. Four leave 4%.
const BISECTIONS: u32 = 4;
/// The least and greatest fraction of a level's triangles that leaf cards get by shape. One lost
/// twig can outweigh all change in the leaves by error, but not to the eye.
const CARD_SHARES: (f32, f32) = (0.3, 0.9);

/// A larger source keeps no checkpoints, which would take several times its own memory.
const MAX_CHECKPOINTED_TRIANGLES: usize = 2_000_000;

/// What a reduction aims for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReductionTarget {
    /// At most this many triangles.
    Triangles(usize),
    /// As few triangles as keep one of the two errors within this.
    Error(ErrorModel, f32),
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

/// A simplified mesh with its measured errors.
#[derive(Clone)]
pub struct MeasuredLevel {
    pub reduction: Reduction,
    pub error: f32,
    pub error_kind: ErrorKind,
    pub visible_error: f32,
    pub stopped_by: StopReason,
}

impl MeasuredLevel {
    pub fn error_under(&self, model: ErrorModel) -> f32 {
        model.choose(self.visible_error, self.error)
    }
}

/// The simplify-and-measure loop of one object.
pub struct LevelBuilder<'a> {
    simplifier: Simplifier<'a>,
    meter: ErrorMeter<'a>,
    /// Keyed by all that has been done to the simplifier. A build that begins as an earlier one did
    /// takes those levels from here, and goes on from the last.
    cache: Cache,
}

/// A level, and the builder's state after it.
#[derive(Clone)]
struct Step {
    measured: Option<MeasuredLevel>,
    simplifier: Checkpoint,
    card_share: f32,
}

/// Runs reductions and measures their errors.
struct ErrorMeter<'a> {
    object: &'a SourceObject<'a>,
    source: &'a SourceMesh<'a>,
    /// Measures the solids. It is made on first use, once the simplifier's largest arrays are gone.
    hausdorff: Option<HausdorffError<'a>>,
    /// The errors of the last level, below which those of the next may not be.
    min_error: f32,
    min_visible_error: f32,
    /// The share of the triangles that is expected to suit the leaf cards best, by shape.
    card_share: f32,
    time: Duration,
}

/// A reduction, and the errors of the shape of its solids and of its cards.
struct Attempt {
    reduction: Reduction,
    stopped_by: StopReason,
    solid_error: f32,
    card_error: f32,
}

impl Attempt {
    fn error(&self) -> f32 {
        self.solid_error.max(self.card_error)
    }
}

impl<'a> LevelBuilder<'a> {
    pub fn new(object: &'a SourceObject<'a>, source: &'a SourceMesh<'a>) -> Self {
        let simplifier = Simplifier::new(source);
        let meter = ErrorMeter {
            object,
            source,
            hausdorff: None,
            min_error: 0.0,
            min_visible_error: 0.0,
            card_share: simplifier.card_share.clamp(CARD_SHARES.0, CARD_SHARES.1),
            time: Duration::ZERO,
        };
        Self { simplifier, meter, cache: Cache::default() }
    }

    /// `cache` must be keyed by all that the source was prepared from.
    pub fn with_cache(self, cache: Cache) -> Self {
        let is_small = self.meter.object.mesh().triangles.len() <= MAX_CHECKPOINTED_TRIANGLES;
        if is_small { Self { cache, ..self } } else { self }
    }

    pub fn evaluations(&self) -> u64 {
        self.simplifier.evaluations()
    }

    /// See [`Simplifier::remove_part`].
    pub fn remove_part(&mut self, part: usize) -> bool {
        self.cache = self.cache.keyed(&("remove part", part));
        self.simplifier.remove_part(part)
    }

    /// See [`Simplifier::collapse_map`].
    pub fn collapse_map(&mut self, finer: Option<&Reduction>, coarser: &Reduction) -> CollapseMap {
        self.cache = self.cache.keyed("collapse map");
        self.simplifier.collapse_map(finer, coarser)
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
        self.cache = self.cache.keyed(&target);
        let measured = if self.cache.has_memory() {
            self.reduce_or_restore(target, progress)?
        } else {
            self.reduce(target, progress)?
        };
        if let Some(measured) = &measured {
            self.meter.min_error = measured.error;
            self.meter.min_visible_error = measured.visible_error;
        }
        Ok(measured)
    }

    /// The level that removing parts has left, with no collapses.
    pub fn without_removed_parts(
        &mut self,
        progress: &Progress,
    ) -> Result<MeasuredLevel, Cancelled> {
        let target = ReductionTarget::Triangles(self.simplifier.triangle_count());
        Ok(self.next_level(target, progress)?.expect("a count gives a level"))
    }

    fn reduce_or_restore(
        &mut self,
        target: ReductionTarget,
        progress: &Progress,
    ) -> Result<Option<MeasuredLevel>, Cancelled> {
        let mut is_restored = true;
        let step = self.cache.clone().memoize(|| {
            is_restored = false;
            let measured = self.reduce(target, progress)?;
            let simplifier = self.simplifier.checkpoint();
            Ok(Step { measured, simplifier, card_share: self.meter.card_share })
        })?;
        if is_restored {
            self.simplifier.restore(step.simplifier);
            self.meter.card_share = step.card_share;
            progress.advance(1.0)?;
        }
        Ok(step.measured)
    }

    fn reduce(
        &mut self,
        target: ReductionTarget,
        progress: &Progress,
    ) -> Result<Option<MeasuredLevel>, Cancelled> {
        match target {
            ReductionTarget::Triangles(count) => self.reduce_to_count(count, progress).map(Some),
            ReductionTarget::Error(model, limit) => self.reduce_to_error(model, limit, progress),
        }
    }

    fn reduce_to_count(
        &mut self,
        count: usize,
        progress: &Progress,
    ) -> Result<MeasuredLevel, Cancelled> {
        let reachable = self.simplifier.target_within_locks(count, &progress.stage(0.0))?;
        let mut measured = self.meter.reduce(&mut self.simplifier, reachable, progress)?;
        if reachable > count && self.simplifier.triangle_count() > count {
            measured.stopped_by = StopReason::Locked;
        }
        Ok(measured)
    }

    /// Halves the triangles while the error stays within `limit`, then bisects for the fewest that
    /// do.
    fn reduce_to_error(
        &mut self,
        model: ErrorModel,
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
            if measured.error_under(model) > limit {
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
    /// Reduces to `count` triangles, and measures both errors.
    fn reduce(
        &mut self,
        simplifier: &mut Simplifier<'a>,
        count: usize,
        progress: &Progress,
    ) -> Result<MeasuredLevel, Cancelled> {
        let cards = simplifier.card_triangle_count();
        let is_mixed = 0 < cards && cards < simplifier.triangle_count();
        let attempt = if is_mixed && !self.source.is_judged_by_pictures() {
            self.balance_cards(simplifier, count, &progress.stage(0.9))?
        } else {
            self.attempt(simplifier, count, &progress.stage(0.9))?
        };
        let start = Instant::now();
        let error = attempt.error();
        let visible_error =
            self.object.visible_error(&attempt.reduction.mesh, error, &progress.stage(0.1))?;
        self.time += start.elapsed();
        let has_cards = self.source.has_cards();
        let visible_error = visible_error.max(self.min_visible_error);
        // Cards that pictures judge have no coverage error of their own.
        let is_by_pictures = has_cards && self.source.is_judged_by_pictures();
        let error = if is_by_pictures { error.max(visible_error) } else { error };
        Ok(MeasuredLevel {
            reduction: attempt.reduction,
            error,
            error_kind: if has_cards { ErrorKind::Coverage } else { ErrorKind::Hausdorff },
            visible_error,
            stopped_by: attempt.stopped_by,
        })
    }

    /// Tries a second split of the count between solids and leaf cards, if their errors are far
    /// apart.
    fn balance_cards(
        &mut self,
        simplifier: &mut Simplifier<'a>,
        count: usize,
        progress: &Progress,
    ) -> Result<Attempt, Cancelled> {
        let mut second_try = simplifier.clone();
        let first_share = self.card_share;
        simplifier.card_share = first_share;
        let first = self.attempt(simplifier, count, &progress.stage(0.5))?;
        // Either error falls about as the square root of its triangles.
        let odds =
            first_share / (1.0 - first_share) * (first.card_error / first.solid_error).powf(1.5);
        if odds.is_finite() {
            self.card_share = (odds / (1.0 + odds)).clamp(CARD_SHARES.0, CARD_SHARES.1);
        }
        if (self.card_share - first_share).abs() < 0.1 {
            return progress.advance(0.5).map(|()| first);
        }
        second_try.card_share = self.card_share;
        let second = self.attempt(&mut second_try, count, &progress.stage(0.5))?;
        if second.error() >= first.error() {
            self.card_share = self.card_share.midpoint(first_share);
            return Ok(first);
        }
        *simplifier = second_try;
        Ok(second)
    }

    fn attempt(
        &mut self,
        simplifier: &mut Simplifier,
        count: usize,
        progress: &Progress,
    ) -> Result<Attempt, Cancelled> {
        let (reduction, stopped_by) = simplifier.reduce(count, &progress.stage(0.8))?;
        let start = Instant::now();
        let solid_error = self.solid_error(&reduction, &progress.stage(0.2))?;
        self.time += start.elapsed();
        Ok(Attempt { reduction, stopped_by, solid_error, card_error: simplifier.coverage_error() })
    }

    fn solid_error(&mut self, level: &Reduction, progress: &Progress) -> Result<f32, Cancelled> {
        let source = self.source;
        let mesh = self.object.mesh();
        let hausdorff = self.hausdorff.get_or_insert_with(|| {
            HausdorffError::new(mesh, solids(source, mesh, 0..), &self.object.poses)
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
