//! The frame-time controller: from the policy and the frames measured so far to this frame's
//! [`Rule`].

use super::cost::CostFit;
use super::reactive::Reactive;
use super::{Budget, CostModel, Rule, Sample, SelectionStats};
use crate::settings::{ControlSettings, Layout, Policy, Settings, TransitionSettings};

/// Predictive selection aims at this share of the target time, to leave room for noise.
const TARGET_SHARE: f64 = 0.95;
/// The cost model in use is replaced once the fit differs from it by this share. Following all
/// noise would switch some instance in every frame, since the budget is always spent in full.
const MODEL_TOLERANCE: f64 = 0.02;
/// How much faster transitions run while reactive selection is over its dead band. A level that
/// is morphing away still costs in full.
const CATCH_UP_SPEED: f32 = 5.0;
/// Transitions stay fast for this long after the correction, so that its last ones end too.
const CATCH_UP_FRAMES: u32 = 8;

#[derive(Clone, Debug, Default)]
pub struct Controller {
    fit: Option<CostFit>,
    model: Option<CostModel>,
    reactive: Reactive,
    /// For how many more frames transitions run fast.
    catch_up_frames: u32,
    /// Predictive selection's latest λ, which is held while the LOD camera is frozen.
    value_threshold: Option<f32>,
}

impl Controller {
    /// Whether the policy needs the start-up probes that [`Self::calibrate`] takes.
    pub fn needs_model(settings: &Settings) -> bool {
        matches!(settings.select.policy, Policy::Reactive | Policy::Predictive)
            && settings.select.forced_level.is_none()
            && settings.scene.layout != Layout::Lineup
            && settings.control.target_triangles.is_none()
    }

    pub fn calibrate(&mut self, probes: &[Sample]) {
        self.model = Some(self.fit.insert(CostFit::from_probes(probes)).model());
    }

    /// Resets the controller, but keeps the cost model.
    pub fn restart(&mut self) {
        *self = Self { fit: self.fit.take(), model: self.model, ..Self::default() };
    }

    /// What a frame costs in milliseconds, once calibrated.
    pub fn model(&self) -> Option<CostModel> {
        self.model
    }

    /// While the LOD camera is `frozen`, the LOD bias and λ are held too, so that the user can look
    /// at their result.
    pub fn rule(&self, settings: &Settings, frozen: bool) -> Rule {
        let control = &settings.control;
        match (settings.select.forced_level, settings.select.policy) {
            (Some(level), _) => Rule::ForcedLevel(level),
            (None, Policy::Off) => Rule::ForcedLevel(0.0),
            (None, Policy::Static) => Rule::Thresholds { lod_bias: 1.0 },
            (None, Policy::Reactive) => {
                Rule::Thresholds { lod_bias: self.reactive.c(&control.reactive) }
            }
            (None, Policy::Predictive) => match (self.value_threshold, self.budget(control)) {
                (Some(threshold), Some(budget)) if frozen => {
                    Rule::ValueThreshold(threshold, budget.model, control.predictive)
                }
                (_, Some(budget)) => Rule::Budget(budget, control.predictive),
                // The probes are still running.
                (_, None) => Rule::Thresholds { lod_bias: 1.0 },
            },
        }
    }

    pub fn transition(&self, settings: &Settings) -> TransitionSettings {
        let is_catching_up = self.catch_up_frames > 0 && settings.select.policy == Policy::Reactive;
        TransitionSettings {
            seconds: settings.transition.seconds
                / if is_catching_up { CATCH_UP_SPEED } else { 1.0 },
            ..settings.transition
        }
    }

    /// Takes in a frame's measured time, together with the rule and selection of that same frame.
    pub fn observe(
        &mut self,
        rule: Rule,
        stats: &SelectionStats,
        ms: f64,
        settings: &Settings,
        frozen: bool,
    ) {
        if let (Some(fit), Some(model)) = (&mut self.fit, &mut self.model) {
            fit.refine(Sample { workload: stats.drawn, ms });
            if (fit.model().cost(stats.drawn) / model.cost(stats.drawn) - 1.0).abs()
                > MODEL_TOLERANCE
            {
                *model = fit.model();
            }
        }
        self.value_threshold = stats.value_threshold;

        if let (Rule::Thresholds { lod_bias }, Policy::Reactive, false) =
            (rule, settings.select.policy, frozen)
        {
            let control = &settings.control;
            let load = match control.target_triangles {
                Some(target) => stats.drawn.triangles as f64 / f64::from(target),
                None => ms / f64::from(control.target_ms),
            };
            let overloaded = load as f32 > 1.0 + control.reactive.dead_band;
            let behind = self.reactive.is_correcting() && (overloaded || self.catch_up_frames > 0);
            self.catch_up_frames =
                if behind { CATCH_UP_FRAMES } else { self.catch_up_frames.saturating_sub(1) };
            // The bias is judged by what the frame will cost once its transitions end. Otherwise it
            // would wind up past the right value while they run.
            let settling = self.budget(control).map_or(1.0, |Budget { model, .. }| {
                model.cost(stats.settled).max(1e-9) / model.cost(stats.drawn).max(1e-9)
            });
            self.reactive.observe(lod_bias, (load * settling) as f32, stats, &control.reactive);
        }
    }

    fn budget(&self, control: &ControlSettings) -> Option<Budget> {
        match control.target_triangles {
            Some(triangles) => {
                Some(Budget { model: CostModel::TRIANGLES, limit: triangles.into() })
            }
            None => Some(Budget {
                model: self.model?,
                limit: TARGET_SHARE * f64::from(control.target_ms),
            }),
        }
    }
}
