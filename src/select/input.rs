//! All that one frame's selection depends on.

use super::{CostModel, OpenLeaves, Workload, shading};
use crate::scene::{Scene, View};
use crate::settings::{PredictiveSettings, SelectSettings, Transition, TransitionSettings};

/// The share of a budget that geometry always has. When fill alone is over the budget, an empty
/// picture would help nobody.
pub const MIN_GEOMETRY: f64 = 0.1;

/// A policy, reduced to what one frame needs of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// This level everywhere. A fraction is part of the way to the next.
    ForcedLevel(f32),
    /// Static and reactive selection. `lod_bias` is the c of the flags: above 1 it gives more detail.
    Thresholds { lod_bias: f32 },
    /// Predictive selection: the most benefit whose cost fits the budget.
    Budget(Budget, PredictiveSettings),
    /// Predictive selection with a frozen camera: every upgrade whose benefit per triangle is at
    /// least this λ.
    ValueThreshold(f32, CostModel, PredictiveSettings),
}

impl Rule {
    pub fn is_predictive(self) -> bool {
        matches!(self, Self::Budget(..) | Self::ValueThreshold(..))
    }

    /// The rule for the techniques that select after one that draws `workload`.
    pub fn after_drawing(self, workload: Workload) -> Self {
        let Self::Budget(Budget { model, limit }, weights) = self else { return self };
        let limit = limit - (model.cost(workload) - model.constant);
        Self::Budget(Budget { model, limit }, weights)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub model: CostModel,
    /// The most that a frame may cost, in the model's units.
    pub limit: f64,
}

impl Budget {
    /// What is left for geometry if the whole screen is covered.
    pub(super) fn for_geometry(self, view: &View) -> f64 {
        let screen = Workload { pixels: view.size_px.element_product(), ..Workload::default() };
        (self.limit - self.model.fill(screen)).max(MIN_GEOMETRY * self.limit)
    }
}

#[derive(Clone)]
pub struct SelectionInput<'a> {
    pub scene: &'a Scene,
    /// The camera's view, which decides what is drawn.
    pub view: &'a View,
    /// The shadow cascades' views, which decide what casts a shadow.
    pub cascades: &'a [View],
    /// The view that levels are chosen for. It differs from the camera's when it is frozen, or when
    /// there is a target display.
    pub lod_view: &'a View,
    pub settings: &'a SelectSettings,
    pub transition: TransitionSettings,
    pub rule: Rule,
    /// Under HLOD, only the instances of these leaves are drawn. Proxies stand for the others.
    pub open_leaves: Option<OpenLeaves>,
    /// The time since the last frame.
    pub seconds: f32,
}

impl SelectionInput<'_> {
    pub fn shading_tiers(&self) -> usize {
        if self.settings.shading.enabled { shading::TIERS } else { 1 }
    }

    /// No instance is shown whose centre is further than this from the LOD view's eye.
    pub fn draw_distance(&self) -> f32 {
        let applies = !matches!(self.rule, Rule::ForcedLevel(_)) && !self.lod_view.orthographic;
        self.settings.draw_distance.filter(|_| applies).unwrap_or(f32::MAX)
    }

    /// Predictive selection multiplies the benefit of the detail that an instance already has by
    /// this. Benefit falls with the square of distance, so it gives the same band of distances as
    /// hysteresis gives thresholds.
    pub fn hysteresis_weight(&self) -> f32 {
        (1.0 - self.settings.hysteresis).powi(-2)
    }

    /// What each pixel that an instance has moved adds to the divisor of its benefit.
    pub fn motion_per_px(&self, weights: &PredictiveSettings) -> f32 {
        if self.seconds > 0.0 {
            weights.motion / (self.lod_view.size_px.y * self.seconds)
        } else {
            0.0
        }
    }

    /// The share of a transition that this frame covers, or `None` if transitions take no time.
    pub fn transition_step(&self) -> Option<f32> {
        let TransitionSettings { style, seconds, .. } = self.transition;
        (style != Transition::Hard && seconds > 0.0).then(|| self.seconds / seconds)
    }

    /// If distance drives transitions, the share of a threshold over which each one runs.
    pub fn transition_band(&self) -> Option<f32> {
        self.transition.band.filter(|_| self.transition.style != Transition::Hard)
    }
}
