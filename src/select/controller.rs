//! From the chosen policy and the frames measured so far to this frame's [`Rule`].

use super::cost::CostFit;
use super::reactive::Reactive;
use super::{Budget, CostModel, Rule, Sample, SelectionStats};
use crate::settings::{ControlSettings, Layout, Policy, Settings, TransitionSettings};

/// Predictive selection aims at this share of the target time, to leave room for noise.
const AIM: f64 = 0.95;
/// The model in use is replaced once the fit differs from it by this much. Following every
/// twitch would switch some instance every frame, since the budget is always spent in full.
const MODEL_TOLERANCE: f64 = 0.02;
/// How much faster transitions run while reactive selection is over its dead band. A level that
/// is morphing away still costs in full.
const HURRY: f32 = 5.0;
/// They go on hurrying for this long after the correction, so that its last ones end too.
const HURRY_FRAMES: u32 = 8;

#[derive(Clone, Debug, Default)]
pub struct Controller {
    fit: Option<CostFit>,
    model: Option<CostModel>,
    reactive: Reactive,
    /// For how many more frames transitions hurry.
    hurry: u32,
    last_price: Option<f32>,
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

    /// Forgets all but the cost model.
    pub fn restart(&mut self) {
        *self = Self { fit: self.fit.take(), model: self.model, ..Self::default() };
    }

    /// What a frame costs in milliseconds, once calibrated.
    pub fn model(&self) -> Option<CostModel> {
        self.model
    }

    /// With a `frozen` LOD camera, c and λ hold too, so that its result can be looked at.
    pub fn rule(&self, settings: &Settings, frozen: bool) -> Rule {
        let control = &settings.control;
        match (settings.select.forced_level, settings.select.policy) {
            (Some(level), _) => Rule::Level(level),
            (None, Policy::Off) => Rule::Level(0.0),
            (None, Policy::Static) => Rule::Thresholds { c: 1.0 },
            (None, Policy::Reactive) => Rule::Thresholds { c: self.reactive.c(&control.reactive) },
            (None, Policy::Predictive) => match (self.last_price, self.budget(control)) {
                (Some(price), Some(budget)) if frozen => {
                    Rule::Price(price, budget.model, control.predictive)
                }
                (_, Some(budget)) => Rule::Budget(budget, control.predictive),
                // The probes are still running.
                (_, None) => Rule::Thresholds { c: 1.0 },
            },
        }
    }

    pub fn transition(&self, settings: &Settings) -> TransitionSettings {
        let hurried = self.hurry > 0 && settings.select.policy == Policy::Reactive;
        TransitionSettings {
            seconds: settings.transition.seconds / if hurried { HURRY } else { 1.0 },
            ..settings.transition
        }
    }

    /// Takes in a frame's measured time, together with the rule and selection of that same frame.
    pub fn observe(
        &mut self,
        rule: Rule,
        selection: &SelectionStats,
        ms: f64,
        settings: &Settings,
        frozen: bool,
    ) {
        if let (Some(fit), Some(model)) = (&mut self.fit, &mut self.model) {
            fit.refine(Sample { workload: selection.drawn, ms });
            if (fit.model().cost(selection.drawn) / model.cost(selection.drawn) - 1.0).abs()
                > MODEL_TOLERANCE
            {
                *model = fit.model();
            }
        }
        self.last_price = selection.price;

        if let (Rule::Thresholds { c }, Policy::Reactive, false) =
            (rule, settings.select.policy, frozen)
        {
            let control = &settings.control;
            let load = match control.target_triangles {
                Some(target) => selection.drawn.triangles as f64 / f64::from(target),
                None => ms / f64::from(control.target_ms),
            };
            let overloaded = load as f32 > 1.0 + control.reactive.dead_band;
            let behind = self.reactive.is_correcting() && (overloaded || self.hurry > 0);
            self.hurry = if behind { HURRY_FRAMES } else { self.hurry.saturating_sub(1) };
            // Judge c by what the frame will cost once its transitions end, or c winds on past
            // the right value while they run.
            let settling = self.budget(control).map_or(1.0, |Budget { model, .. }| {
                model.cost(selection.settled).max(1e-9) / model.cost(selection.drawn).max(1e-9)
            });
            self.reactive.observe(c, (load * settling) as f32, selection, &control.reactive);
        }
    }

    fn budget(&self, control: &ControlSettings) -> Option<Budget> {
        match control.target_triangles {
            Some(triangles) => {
                Some(Budget { model: CostModel::TRIANGLES, limit: triangles.into() })
            }
            None => Some(Budget { model: self.model?, limit: AIM * f64::from(control.target_ms) }),
        }
    }
}
