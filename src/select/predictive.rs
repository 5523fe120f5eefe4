//! Predictive selection: the most benefit whose predicted cost fits the budget, this frame.
//!
//! A level's benefit is the instance's width in pixels times the screen-space error that it
//! removes: about the number of silhouette pixels that it puts right.

use rayon::prelude::*;

use super::chunk::Chunk;
use super::input::MIN_GEOMETRY;
use super::knapsack::{Knapsack, UpgradeHull, Upgrades};
use super::transition::InstanceState;
use super::visible_instance::VisibleInstance;
use super::{Budget, CostModel, LodInfo, SelectionInput, SelectionStats, Shortfall, Workload};
use crate::scene::View;
use crate::settings::{Overload, PredictiveSettings};

/// At most this share of the spare budget is reserved for transitions.
pub const MAX_RESERVE: f64 = 0.25;
/// How quickly the reserve follows what transitions cost. Any faster, and the switches that it
/// causes make it oscillate.
pub const RESERVE_RATE: f64 = 0.15;

pub struct Predictive {
    knapsack: Knapsack,
    /// Indexed by object id, as `importance` is.
    hulls: Vec<UpgradeHull>,
    importance: Vec<f32>,
    /// The last frame's LOD view, against which motion is measured.
    previous_view: Option<View>,
    /// The cost held back from the knapsack, so that transitions have room to run.
    reserve: f64,
    savings: Vec<Saving>,
}

/// One instance's way of saving cost: being dropped, or ending its transition.
#[derive(Clone, Copy)]
struct Saving {
    benefit_lost_per_cost: f32,
    cost: f32,
    chunk: u32,
    /// The index among the chunk's visible instances.
    index: u32,
}

impl Predictive {
    pub fn new(lod_infos: &[LodInfo]) -> Self {
        Self {
            knapsack: Knapsack::new(),
            hulls: lod_infos.iter().map(UpgradeHull::of).collect(),
            importance: Vec::new(),
            previous_view: None,
            reserve: 0.0,
            savings: Vec::new(),
        }
    }

    pub fn set_previous_view(&mut self, view: &View) {
        self.previous_view = Some(*view);
    }

    pub fn select_within_budget(
        &mut self,
        Budget { model, limit }: Budget,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let with_overdraw = self.plan_cheapest_levels(model, weights, chunks, input, lod_infos);
        let cheapest = with_overdraw.without_overdraw(input.view);
        let spare = limit - model.cost(cheapest);
        let shortfall = (spare < 0.0).then(|| match weights.overload {
            Overload::Overrun => Shortfall::Overran,
            Overload::Drop => {
                let excess = (-spare).min(model.geometry(cheapest) - MIN_GEOMETRY * limit);
                match self.drop_instances(excess, model, chunks, input, lod_infos) {
                    0 => Shortfall::Overran,
                    count => Shortfall::Dropped(count),
                }
            }
        });
        let triangles =
            (spare - self.reserve.min(MAX_RESERVE * spare)).max(0.0) / model.per_triangle;
        let upgrades = upgrades(&self.hulls, model, with_overdraw, input, lod_infos);
        let threshold = self.knapsack.solve(&upgrades, chunks, triangles as u64);

        chunks.par_iter_mut().for_each(|chunk| chunk.advance_transitions(input));
        let mut stats = Chunk::emit_all(chunks, input, lod_infos);
        let transition_cost = (model.cost(stats.drawn) - model.cost(stats.settled))
            .clamp(0.0, MAX_RESERVE * spare.max(0.0));
        self.reserve += RESERVE_RATE * (transition_cost - self.reserve);
        if transition_cost == 0.0 && self.reserve < 0.01 * limit {
            self.reserve = 0.0;
        }

        let excess = model.cost(stats.drawn) - limit;
        if excess > 0.0 && stats.in_transition > 0 {
            let cut_short = self.cut_transitions_short(excess, model, chunks, input, lod_infos);
            stats = SelectionStats { cut_short, ..Chunk::emit_all(chunks, input, lod_infos) };
        }
        SelectionStats { value_threshold: Some(threshold), shortfall, ..stats }
    }

    /// Takes every upgrade whose benefit per triangle is at least `threshold`, whatever they cost.
    pub fn select_above_value(
        &mut self,
        threshold: f32,
        model: CostModel,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let with_overdraw = self.plan_cheapest_levels(model, weights, chunks, input, lod_infos);
        upgrades(&self.hulls, model, with_overdraw, input, lod_infos)
            .accept_above(threshold, chunks);
        chunks.par_iter_mut().for_each(|chunk| chunk.advance_transitions(input));
        SelectionStats {
            value_threshold: Some(threshold),
            ..Chunk::emit_all(chunks, input, lod_infos)
        }
    }

    /// Gives each visible instance its benefit weight, and its cheapest level and shading. Returns
    /// the workload of those, with overlapping pixels counted once for each instance.
    fn plan_cheapest_levels(
        &mut self,
        model: CostModel,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> Workload {
        self.importance.clear();
        self.importance
            .extend(lod_infos.iter().map(|info| input.settings.importance_of(&info.name)));
        let is_shading_in_budget =
            input.settings.shading.enabled && model.shading_in_triangles().is_some();
        // A bias of zero gives the cheapest shading, which the knapsack then upgrades.
        let shading_bias = if is_shading_in_budget { 0.0 } else { 1.0 };

        let view = input.lod_view;
        let previous_view = self.previous_view.as_ref().unwrap_or(view);
        let corner_px = view.size_px.length() / 2.0;
        let motion_per_px = input.motion_per_px(&weights);
        let plan_chunk = |chunk: &mut Chunk| {
            let mut cheapest = Workload::default();
            chunk.choose_shading_by_size(shading_bias, input);
            for visible in &mut chunk.visible {
                let instance = &input.scene.instances[chunk.first_instance + visible.slot];
                let lod_info = &lod_infos[visible.object];
                let radius = lod_info.radius * instance.scale;
                let center_px = view.project(instance.center, radius);
                let moved_px = center_px.distance(previous_view.project(instance.center, radius));
                let off_center =
                    ((center_px.length() - visible.size_px / 2.0) / corner_px).clamp(0.0, 1.0);
                let attention = (1.0 - weights.focus * off_center)
                    / (1.0 + motion_per_px * moved_px.min(corner_px));
                let silhouette_px = visible.size_px.min(2.0 * corner_px);
                visible.benefit_weight = self.importance[visible.object]
                    * attention
                    * silhouette_px
                    * visible.px_per_object_unit;
                visible.choice.level = self.hulls[visible.object].cheapest();
                if visible.choice.shown {
                    cheapest += visible.settled_workload(lod_info, visible.choice.level.into());
                }
            }
            cheapest
        };
        chunks.par_iter_mut().map(plan_chunk).reduce(Workload::default, |mut sum, workload| {
            sum += workload;
            sum
        })
    }

    /// Hides the instances with the least benefit for their cost. Returns how many.
    fn drop_instances(
        &mut self,
        excess: f64,
        model: CostModel,
        chunks: &mut [Chunk],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> u32 {
        let hysteresis_weight = input.hysteresis_weight();
        let benefit_and_cost = |visible: &VisibleInstance, state: &InstanceState| {
            let lod_info = &lod_infos[visible.object];
            let was_shown = state.was_in_view && state.choice.shown;
            let hysteresis = if was_shown { hysteresis_weight } else { 1.0 };
            let benefit = visible.benefit_weight * lod_info.radius * hysteresis;
            let cost =
                model.geometry(visible.settled_workload(lod_info, visible.choice.level.into()));
            visible.choice.shown.then_some((benefit, cost))
        };
        self.save_cost(excess, chunks, benefit_and_cost, |visible, _| visible.choice.shown = false)
    }

    /// Ends the transitions whose jump shows least for the cost that it saves. Returns how many.
    fn cut_transitions_short(
        &mut self,
        excess: f64,
        model: CostModel,
        chunks: &mut [Chunk],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> u32 {
        let benefit_and_cost = |visible: &VisibleInstance, state: &InstanceState| {
            if state.is_settled() {
                return None;
            }
            let lod_info = &lod_infos[visible.object];
            let cost = |state: &InstanceState| -> f64 {
                let mut sum = Workload::default();
                visible.for_each_level_draw(
                    state,
                    lod_info,
                    input.transition.style,
                    |view, draw| {
                        sum += visible.draw_workload(lod_info, view, &draw);
                    },
                );
                model.geometry(sum)
            };
            let goal = InstanceState::settled(state.choice);
            let coarser = state.fractional_level.max(goal.fractional_level).ceil() as usize;
            let levels_to_go = (goal.fractional_level - state.fractional_level).abs();
            let jump = lod_info.levels[coarser].error * levels_to_go
                + lod_info.radius * (goal.visibility - state.visibility).abs();
            Some((visible.benefit_weight * jump, cost(state) - cost(&goal)))
        };
        let settle =
            |_: &mut _, state: &mut InstanceState| *state = InstanceState::settled(state.choice);
        self.save_cost(excess, chunks, benefit_and_cost, settle)
    }

    /// Calls `give_up` on the instances that lose the least benefit for the cost that they save,
    /// until `excess` is saved. Returns the number of calls.
    fn save_cost(
        &mut self,
        mut excess: f64,
        chunks: &mut [Chunk],
        benefit_and_cost: impl Fn(&VisibleInstance, &InstanceState) -> Option<(f32, f64)>,
        give_up: impl Fn(&mut VisibleInstance, &mut InstanceState),
    ) -> u32 {
        self.savings.clear();
        for (chunk_index, chunk) in (0..).zip(chunks.iter()) {
            for (index, visible) in (0..).zip(&chunk.visible) {
                if let Some((benefit, cost)) =
                    benefit_and_cost(visible, &chunk.states[visible.slot])
                    && cost as f32 > 0.0
                {
                    let cost = cost as f32;
                    let benefit_lost_per_cost = benefit / cost;
                    self.savings.push(Saving {
                        benefit_lost_per_cost,
                        cost,
                        chunk: chunk_index,
                        index,
                    });
                }
            }
        }
        self.savings.par_sort_unstable_by_key(|saving| {
            (saving.benefit_lost_per_cost.to_bits(), saving.chunk, saving.index)
        });
        let mut count = 0;
        for saving in &self.savings {
            if excess <= 0.0 {
                break;
            }
            let chunk = &mut chunks[saving.chunk as usize];
            let visible = &mut chunk.visible[saving.index as usize];
            give_up(visible, &mut chunk.states[visible.slot]);
            excess -= f64::from(saving.cost);
            count += 1;
        }
        count
    }
}

fn upgrades<'a>(
    hulls: &'a [UpgradeHull],
    model: CostModel,
    with_overdraw: Workload,
    input: &SelectionInput<'a>,
    lod_infos: &'a [LodInfo],
) -> Upgrades<'a> {
    let settings = &input.settings.shading;
    let cost_per_pixel = model.shading_in_triangles().filter(|_| settings.enabled);
    let shading =
        cost_per_pixel.map(|cost| (settings, cost * with_overdraw.unoccluded_share(input.view)));
    Upgrades { lod_infos, hulls, hysteresis_weight: input.hysteresis_weight(), shading }
}
