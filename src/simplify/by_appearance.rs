//! Reduction that is judged by pictures: a few trials with corrected weights, of which the best is
//! then refined.

use super::refine::refine;
use super::reweight::DifferenceMap;
use super::{Reduction, Simplifier, StopReason};
use crate::progress::{Cancelled, Progress};
use crate::raster::Comparer;
use crate::settings::Quality;

/// The size of the passes in each trial. On thin shapes, any one order can end where only costly
/// collapses are legal, so the first differs.
const TRIALS: [Quality; 3] = [Quality::Fast, Quality::Best, Quality::Best];
/// The least and greatest share of a level's triangles that leaf cards get.
const CARD_SHARES: (f32, f32) = (0.05, 0.95);
/// Refinement also saves vertices, so it is kept unless the picture difference grows by more than this.
const MAX_LOSS_FOR_VERTICES: f32 = 1.05;

impl Simplifier<'_> {
    /// Reduces to at most `target` triangles, so that the result looks most like the source.
    pub(super) fn reduce_by_appearance(
        &mut self,
        target: usize,
        comparer: &Comparer,
        progress: &Progress,
    ) -> Result<(Reduction, StopReason), Cancelled> {
        let source = self.source;
        let stopped_by = self.collapse_in_trials(target, comparer, &progress.stage(0.4))?;
        let distance = self.solid.fit(&mut self.history, &progress.stage(0.2))?;
        let level = self.extract();

        let error = distance / source.normalization.scale;
        // A solid's points move by at most the level's error, and hardly at all if that is smaller
        // than a sample, since pictures cannot locate it.
        let of_solids = error * (error / comparer.spacing).powi(2).min(1.0);
        // Cards have no error of their own to go by.
        let reach = if source.has_cards() { f32::INFINITY } else { of_solids };
        let refined = refine(source, comparer, level.clone(), reach, &progress.stage(0.4))?;
        let difference = |level| DifferenceMap::of(source, comparer, level).total;
        let has_helped = difference(&refined) <= difference(&level) * MAX_LOSS_FOR_VERTICES;
        Ok((if has_helped { refined } else { level }, stopped_by))
    }

    /// Collapses several times over, each time with the weights that the last trial suggests, and
    /// keeps the trial that looks best.
    fn collapse_in_trials(
        &mut self,
        target: usize,
        comparer: &Comparer,
        progress: &Progress,
    ) -> Result<StopReason, Cancelled> {
        let progress = progress.stage(1.0 / TRIALS.len() as f32);
        let mut best: Option<(f32, Self, StopReason)> = None;
        for pass_quality in TRIALS {
            let mut trial = self.clone();
            trial.solid.pass_quality = pass_quality;
            let stopped_by = trial.collapse(target, &progress)?;
            let differences = DifferenceMap::of(self.source, comparer, &trial.extract());
            self.reweight(&mut trial, &differences);
            if best.as_ref().is_none_or(|(least, ..)| differences.total < *least) {
                best = Some((differences.total, trial, stopped_by));
            }
        }
        let (_, trial, stopped_by) = best.expect("there are trials");
        *self = trial;
        Ok(stopped_by)
    }

    /// Moves weight, and triangles, towards where `trial` looks worst.
    fn reweight(&mut self, trial: &mut Self, differences: &DifferenceMap) {
        let point_count = trial.solid.surface.positions.len();
        let factors = differences.weight_factors(self.source, &mut trial.history, point_count);
        self.solid.reweight(&factors);

        let cards = trial.card_triangle_count() as f32;
        let solids = trial.solid.triangle_count() as f32;
        let of_cards = differences.of_cards(self.source);
        let of_solids = differences.total - of_cards;
        let odds = (cards / solids * of_cards / of_solids).sqrt();
        if odds.is_finite() {
            self.card_share = (odds / (1.0 + odds)).clamp(CARD_SHARES.0, CARD_SHARES.1);
        }
    }
}
