//! Predictive selection: the most benefit whose predicted cost fits the budget, this frame.
//!
//! A level's benefit is the instance's width in pixels times the projected error that it removes:
//! about the number of outline pixels that it puts right.

use rayon::prelude::*;
use serde::Serialize;

use super::chunk::Chunk;
use super::knapsack::{Hull, Knapsack, Market};
use super::sighting::Sighting;
use super::transition::State;
use super::{CostModel, LodInfo, Request, SelectionStats, Workload};
use crate::scene::View;
use crate::settings::{Overload, PredictiveSettings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub model: CostModel,
    /// In the model's units.
    pub limit: f64,
}

impl Budget {
    /// What is left for geometry once the whole screen is covered.
    pub(super) fn room(self, view: &View) -> f64 {
        let screen = Workload { pixels: view.size_px.element_product(), ..Workload::default() };
        (self.limit - self.model.fill(screen)).max(MIN_GEOMETRY * self.limit)
    }
}

/// What happened because even the coarsest levels did not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shortfall {
    Overran,
    /// This many instances were left out.
    Dropped(u32),
}

/// At most this share of the triangles on offer is set aside for transitions.
pub const MAX_RESERVE: f64 = 0.25;
/// How quickly that reserve follows what transitions ask for. Faster, and the switches that it
/// causes keep it swinging.
pub const RESERVE_RATE: f64 = 0.15;
/// Dropping stops at this share of the budget: when fill alone is over it, an empty picture
/// would help nobody.
pub const MIN_GEOMETRY: f64 = 0.1;

pub struct Predictive {
    knapsack: Knapsack,
    /// By object id.
    hulls: Vec<Hull>,
    last_view: Option<View>,
    /// By object id.
    importance: Vec<f32>,
    /// The cost held back from the knapsack, so that transitions have room to run.
    reserve: f64,
    ranking: Vec<Ranked>,
}

/// A sighting, with what giving way would save and what it would lose per unit saved.
#[derive(Clone, Copy)]
struct Ranked {
    loss: f32,
    saving: f32,
    chunk: u32,
    index: u32,
}

impl Predictive {
    pub fn new(lod_infos: &[LodInfo]) -> Self {
        Self {
            knapsack: Knapsack::new(),
            hulls: lod_infos.iter().map(Hull::of).collect(),
            last_view: None,
            importance: Vec::new(),
            reserve: 0.0,
            ranking: Vec::new(),
        }
    }

    /// Keeps the view, against which the next frame measures motion.
    pub fn remember(&mut self, view: &View) {
        self.last_view = Some(*view);
    }

    pub fn within(
        &mut self,
        budget: Budget,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let Budget { model, limit } = budget;
        let areas = self.weigh(model, weights, chunks, request, lod_infos);
        let cheapest = areas.overlapping_on(request.view);
        let room = limit - model.cost(cheapest);
        let shortfall = (room < 0.0).then(|| match weights.overload {
            Overload::Overrun => Shortfall::Overran,
            Overload::Drop => {
                let excess = (-room).min(model.geometry(cheapest) - MIN_GEOMETRY * limit);
                match self.drop_least_useful(excess, model, chunks, request, lod_infos) {
                    0 => Shortfall::Overran,
                    count => Shortfall::Dropped(count),
                }
            }
        });
        let allowance = (room - self.reserve.min(MAX_RESERVE * room)).max(0.0) / model.per_triangle;
        let market = market(&self.hulls, model, areas, request, lod_infos);
        let price = self.knapsack.pack(&market, chunks, allowance as u64);

        chunks.par_iter_mut().for_each(|chunk| chunk.advance(request));
        let mut selection = Chunk::emit_all(chunks, request, lod_infos);
        let asked = (model.cost(selection.drawn) - model.cost(selection.settled))
            .clamp(0.0, MAX_RESERVE * room.max(0.0));
        self.reserve += RESERVE_RATE * (asked - self.reserve);
        if asked == 0.0 && self.reserve < 0.01 * limit {
            self.reserve = 0.0;
        }

        let excess = model.cost(selection.drawn) - limit;
        if excess > 0.0 && selection.in_transition > 0 {
            let cut_short = self.cut_transitions_short(excess, model, chunks, request, lod_infos);
            selection = SelectionStats { cut_short, ..Chunk::emit_all(chunks, request, lod_infos) };
        }
        SelectionStats { price: Some(price), shortfall, ..selection }
    }

    pub fn at_price(
        &mut self,
        price: f32,
        model: CostModel,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let areas = self.weigh(model, weights, chunks, request, lod_infos);
        market(&self.hulls, model, areas, request, lod_infos).buy_above(price, chunks);
        chunks.par_iter_mut().for_each(|chunk| chunk.advance(request));
        SelectionStats { price: Some(price), ..Chunk::emit_all(chunks, request, lod_infos) }
    }

    /// Gives each sighting its weight, and its cheapest level and shading. Returns what those
    /// would draw, with their areas summed.
    fn weigh(
        &mut self,
        model: CostModel,
        weights: PredictiveSettings,
        chunks: &mut [Chunk],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> Workload {
        self.importance.clear();
        self.importance.extend(lod_infos.iter().map(|p| request.settings.importance_of(&p.name)));
        let shading_is_priced =
            request.settings.shading.enabled && model.shading_in_triangles().is_some();

        let view = request.lod_view;
        let last_view = self.last_view.as_ref().unwrap_or(view);
        let corner_px = view.size_px.length() / 2.0;
        let motion_per_px = request.motion_per_px(&weights);
        let weigh_chunk = |chunk: &mut Chunk| {
            let mut cheapest = Workload::default();
            chunk.shade_by_size(if shading_is_priced { 0.0 } else { 1.0 }, request);
            for sighting in &mut chunk.sightings {
                let instance = &request.scene.instances[chunk.first + sighting.slot];
                let lod_info = &lod_infos[sighting.object];
                let [now, before] = [view, last_view]
                    .map(|v| v.project(instance.center, lod_info.radius * instance.scale));
                let off_center =
                    ((now.length() - sighting.size_px / 2.0) / corner_px).clamp(0.0, 1.0);
                let attention = (1.0 - weights.focus * off_center)
                    / (1.0 + motion_per_px * now.distance(before).min(corner_px));
                let outline_px = sighting.size_px.min(2.0 * corner_px);
                sighting.weight = self.importance[sighting.object]
                    * attention
                    * outline_px
                    * sighting.px_per_unit;
                sighting.choice.level = self.hulls[sighting.object].cheapest();
                if sighting.choice.shown {
                    cheapest += sighting.workload(lod_info, sighting.choice.level.into());
                }
            }
            cheapest
        };
        let sum = |mut a: Workload, b| {
            a += b;
            a
        };
        chunks.par_iter_mut().map(weigh_chunk).reduce(Workload::default, sum)
    }

    fn drop_least_useful(
        &mut self,
        excess: f64,
        model: CostModel,
        chunks: &mut [Chunk],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> u32 {
        let loyalty = request.loyalty();
        let stakes = |sighting: &Sighting, state: &State| {
            let lod_info = &lod_infos[sighting.object];
            let bonus = if state.seen && state.choice.shown { loyalty } else { 1.0 };
            let saving = model.geometry(sighting.workload(lod_info, sighting.choice.level.into()));
            sighting.choice.shown.then_some((sighting.weight * lod_info.radius * bonus, saving))
        };
        self.give_way(excess, chunks, stakes, |sighting, _| sighting.choice.shown = false)
    }

    /// Ends the transitions whose jump shows least for what it saves.
    fn cut_transitions_short(
        &mut self,
        excess: f64,
        model: CostModel,
        chunks: &mut [Chunk],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> u32 {
        let stakes = |sighting: &Sighting, state: &State| {
            if state.is_settled() {
                return None;
            }
            let lod_info = &lod_infos[sighting.object];
            let cost = |state: &State| -> f64 {
                let mut sum = Workload::default();
                sighting.for_each_piece(
                    state,
                    lod_info,
                    request.transition.style,
                    |view, piece| {
                        sum += sighting.workload_of(lod_info, view, &piece);
                    },
                );
                model.geometry(sum)
            };
            let goal = State::settled(state.choice);
            let error = lod_info.levels[state.position.max(goal.position).ceil() as usize].error;
            let jump = error * (goal.position - state.position).abs()
                + lod_info.radius * (goal.presence - state.presence).abs();
            Some((sighting.weight * jump, cost(state) - cost(&goal)))
        };
        self.give_way(excess, chunks, stakes, |_, state| *state = State::settled(state.choice))
    }

    /// Applies `sacrifice` where it loses least per unit saved, until `excess` is saved.
    /// `stakes` gives the loss and the saving. Returns how many gave way.
    fn give_way(
        &mut self,
        mut excess: f64,
        chunks: &mut [Chunk],
        stakes: impl Fn(&Sighting, &State) -> Option<(f32, f64)>,
        sacrifice: impl Fn(&mut Sighting, &mut State),
    ) -> u32 {
        self.ranking.clear();
        for (at, chunk) in chunks.iter().enumerate() {
            self.ranking.extend(chunk.sightings.iter().enumerate().filter_map(
                |(index, sighting)| {
                    let (loss, saving) = stakes(sighting, &chunk.states[sighting.slot])?;
                    let saving = saving as f32;
                    (saving > 0.0).then_some(Ranked {
                        loss: loss / saving,
                        saving,
                        chunk: at as u32,
                        index: index as u32,
                    })
                },
            ));
        }
        self.ranking
            .par_sort_unstable_by_key(|ranked| (ranked.loss.to_bits(), ranked.chunk, ranked.index));
        let mut count = 0;
        for ranked in &self.ranking {
            if excess <= 0.0 {
                break;
            }
            let chunk = &mut chunks[ranked.chunk as usize];
            let sighting = &mut chunk.sightings[ranked.index as usize];
            sacrifice(sighting, &mut chunk.states[sighting.slot]);
            excess -= f64::from(ranked.saving);
            count += 1;
        }
        count
    }
}

fn market<'a>(
    hulls: &'a [Hull],
    model: CostModel,
    areas: Workload,
    request: &Request<'a>,
    lod_infos: &'a [LodInfo],
) -> Market<'a> {
    let settings = &request.settings.shading;
    let per_pixel = model.shading_in_triangles().filter(|_| settings.enabled);
    let shading = per_pixel.map(|cost| (settings, cost * areas.share_showing(request.view)));
    Market { lod_infos, hulls, loyalty: request.loyalty(), shading }
}
