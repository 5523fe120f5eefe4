//! What is decided each frame: which instances are drawn, at which level, how far through a
//! transition. Time is an input; nothing here reads a clock.
//!
//! A [`Controller`] turns the policy into a [`Rule`], and a [`Selector`] applies that rule to
//! every instance and fills a [`DrawList`].

pub mod calculator;
mod chunk;
mod controller;
mod cost;
mod cut;
mod draw_list;
mod heroes;
mod knapsack;
mod lod_info;
mod patches;
mod predictive;
mod reactive;
mod residency;
mod shading;
mod sighting;
mod stats;
#[cfg(test)]
mod tests;
mod thresholds;
mod transition;

use rayon::prelude::*;

pub use controller::Controller;
pub use cost::{CostModel, Sample, Workload};
pub use cut::{Cut, Offer, OpenLeaves};
pub use draw_list::{Bucket, DrawInstance, DrawList};
pub use heroes::Heroes;
pub use knapsack::Hull;
pub use lod_info::LodInfo;
pub use patches::{Patch, Patches};
pub use predictive::{Budget, Shortfall};
pub use residency::Residency;
pub use stats::{ClusterCounts, SelectionStats};
pub use thresholds::{LodThresholds, Switch};

use self::chunk::Chunk;
use self::predictive::Predictive;
use crate::scene::{Scene, View};
use crate::settings::{PredictiveSettings, SelectSettings, Transition, TransitionSettings};

/// The constants that the shaders must share.
#[cfg(test)]
pub mod tuning {
    pub use super::knapsack::{BIN_SHIFT, BINS, NEGLIGIBLE};
    pub use super::predictive::{MAX_RESERVE, MIN_GEOMETRY, RESERVE_RATE};
    pub use super::shading::FADE;
    pub use super::sighting::{LOOKUP_TEXELS, OVERLAP_TEXELS};
}

/// A policy, reduced to the one number by which every instance then decides alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// This level everywhere, perhaps part of the way to the next.
    Level(f32),
    /// The thresholds, with `c` times the demand for detail.
    Thresholds { c: f32 },
    /// The price λ at which this budget is spent.
    Budget(Budget, PredictiveSettings),
    /// Every step of detail whose benefit per triangle is at least this λ.
    Price(f32, CostModel, PredictiveSettings),
}

/// All that one frame's selection depends on.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub scene: &'a Scene,
    /// Decides what is drawn.
    pub view: &'a View,
    /// The sun's views, which decide what casts a shadow.
    pub cascades: &'a [View],
    /// Decides at which level.
    pub lod_view: &'a View,
    pub settings: &'a SelectSettings,
    pub transition: TransitionSettings,
    pub rule: Rule,
    /// Under HLOD, all other instances are left to proxies.
    pub open: Option<OpenLeaves<'a>>,
    /// Since the last frame.
    pub seconds: f32,
}

impl Request<'_> {
    /// How many tiers of shading are in use.
    pub fn tiers(&self) -> usize {
        if self.settings.shading.enabled { shading::TIERS } else { 1 }
    }

    /// How many times predictive selection counts the detail that an instance already has. Its
    /// weight falls with the square of distance, so this is the same band that thresholds leave.
    pub fn loyalty(&self) -> f32 {
        (1.0 - self.settings.hysteresis).powi(-2)
    }

    /// What a pixel of movement since the last frame adds to the divisor of its attention.
    pub fn motion_per_px(&self, weights: &PredictiveSettings) -> f32 {
        if self.seconds > 0.0 {
            weights.motion / (self.lod_view.size_px.y * self.seconds)
        } else {
            0.0
        }
    }

    /// The share of a transition that this frame covers, unless they take no time.
    pub fn progress(&self) -> Option<f32> {
        let TransitionSettings { style, seconds, .. } = self.transition;
        (style != Transition::Hard && seconds > 0.0).then(|| self.seconds / seconds)
    }

    /// If distance drives transitions, the band that each runs over.
    pub fn band(&self) -> Option<f32> {
        self.transition.band.filter(|_| self.transition.style != Transition::Hard)
    }
}

/// Keeps each instance's level from frame to frame. Its buffers are reused, so it stops
/// allocating once they have grown to the scene.
pub struct Selector {
    lod_infos: Vec<LodInfo>,
    lod_thresholds: Vec<LodThresholds>,
    chunks: Vec<Chunk>,
    predictive: Predictive,
    draw_list: DrawList,
}

impl Selector {
    /// `lod_infos` is indexed by object id.
    pub fn new(lod_infos: Vec<LodInfo>) -> Self {
        Self {
            predictive: Predictive::new(&lod_infos),
            lod_infos,
            lod_thresholds: Vec::new(),
            chunks: Vec::new(),
            draw_list: DrawList::default(),
        }
    }

    pub fn select(&mut self, request: &Request) -> SelectionStats {
        let Self { lod_infos, lod_thresholds, chunks, predictive, draw_list } = self;
        Chunk::cover(chunks, request.scene.instances.len());
        Chunk::invite(chunks, request.open);
        chunks.par_iter_mut().for_each(|chunk| chunk.survey(request, lod_infos));

        let rule =
            if request.scene.pinned_levels.is_empty() { request.rule } else { Rule::Level(0.0) };
        let mut selection = match rule {
            Rule::Level(level) => {
                chunks.par_iter_mut().for_each(|chunk| chunk.force(level, request, lod_infos));
                Chunk::emit_all(chunks, request, lod_infos)
            }
            Rule::Thresholds { c } => {
                lod_thresholds.clear();
                lod_thresholds.extend(
                    lod_infos.iter().map(|lod_info| LodThresholds::new(lod_info, request.settings)),
                );
                chunks.par_iter_mut().for_each(|chunk| {
                    chunk.choose_by_thresholds(c, request, lod_thresholds);
                    chunk.shade_by_size(c, request);
                    chunk.advance(request);
                });
                Chunk::emit_all(chunks, request, lod_infos)
            }
            Rule::Budget(budget, weights) => {
                predictive.within(budget, weights, chunks, request, lod_infos)
            }
            Rule::Price(price, model, weights) => {
                predictive.at_price(price, model, weights, chunks, request, lod_infos)
            }
        };
        predictive.remember(request.lod_view);

        draw_list.fill(chunks, request, lod_infos);
        selection.draws =
            draw_list.buckets.iter().map(|b| lod_infos[b.object].levels[b.level].materials).sum();
        selection
    }

    /// An instance's place in its chain, if it was drawn.
    pub fn position(&self, instance: usize) -> Option<f32> {
        let chunk = self.chunks.iter().rfind(|chunk| chunk.first <= instance)?;
        chunk
            .states
            .get(instance - chunk.first)
            .filter(|state| state.seen && state.presence > 0.0)
            .map(|state| state.position)
    }

    /// The result of the last [`Self::select`].
    pub fn draw_list(&self) -> &DrawList {
        &self.draw_list
    }

    pub fn lod_infos(&self) -> &[LodInfo] {
        &self.lod_infos
    }
}
