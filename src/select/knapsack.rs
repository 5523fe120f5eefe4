//! The multiple-choice knapsack of Funkhouser and Séquin (1993): one level for each instance,
//! with the greatest summed benefit whose triangles fit a budget.
//!
//! An instance's benefit is its weight times the error that it removes, so all instances of an
//! object share one concave hull of benefit against triangles. An *upgrade* is one step along that
//! hull, and its *value* is its benefit per triangle. Taking upgrades in order of value is optimal
//! but for the last. A histogram finds the threshold value in linear time, and only the upgrades
//! near the threshold are sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use rayon::prelude::*;

use super::LodInfo;
use super::chunk::Chunk;
use super::shading::{self, ShadingUpgrades};
use super::transition::InstanceState;
use super::visible_instance::VisibleInstance;
use crate::settings::ShadingSettings;

/// A positive float's bits, shifted by this, give 16 bins an octave.
pub const BIN_SHIFT: u32 = 19;
pub const BINS: usize = 1 << (31 - BIN_SHIFT);
/// A remainder below this share of the budget is not worth a search through every instance.
pub const NEGLIGIBLE_BUDGET_SHARE: f64 = 0.005;

/// The levels of an object that are worth choosing, starting with that of the fewest triangles.
/// Each step removes less error per triangle than the one before.
#[derive(Clone)]
pub struct UpgradeHull(pub Vec<u8>);

impl UpgradeHull {
    pub fn of(lod_info: &LodInfo) -> Self {
        let levels = &lod_info.levels;
        let cheapest = (0..levels.len()).min_by_key(|&level| levels[level].triangles);
        let steepest_from = |&from: &usize| {
            let slope = |&to: &usize| {
                (levels[from].error - levels[to].error)
                    / (levels[to].triangles - levels[from].triangles) as f32
            };
            let finer = (0..from).filter(|&to| levels[to].triangles > levels[from].triangles);
            finer.filter(|to| slope(to) > 0.0).max_by(|a, b| slope(a).total_cmp(&slope(b)))
        };
        Self(std::iter::successors(cheapest, steepest_from).map(|level| level as u8).collect())
    }

    pub fn cheapest(&self) -> u8 {
        self.0[0]
    }
}

/// One instance's step to the next level on its hull.
#[derive(Clone, Copy)]
struct Upgrade {
    level: u8,
    added_triangles: u32,
    value: f32,
}

/// Lists the upgrades that instances could take in this frame.
#[derive(Clone, Copy)]
pub struct Upgrades<'a> {
    pub lod_infos: &'a [LodInfo],
    pub hulls: &'a [UpgradeHull],
    /// The factor on the benefit of upgrades that an instance already has.
    pub hysteresis_weight: f32,
    /// Set if the knapsack chooses shading too, with the cost in triangles of a covered pixel.
    pub shading: Option<(&'a ShadingSettings, Vec2)>,
}

impl Upgrades<'_> {
    /// An instance's upgrades, in falling order of value.
    fn of(
        &self,
        visible: &VisibleInstance,
        state: &InstanceState,
    ) -> impl Iterator<Item = Upgrade> {
        let lod_info = &self.lod_infos[visible.object];
        let current_level = if state.was_in_view { state.choice.level } else { u8::MAX };
        let hull = if visible.choice.shown { &self.hulls[visible.object].0[..] } else { &[] };
        let mut value = f32::MAX;
        hull.array_windows().map(move |&[from, level]| {
            let [before, after] =
                [from, level].map(|at| visible.triangles_in_all_views(lod_info, at.into()));
            let added_triangles = after.saturating_sub(before).max(1);
            let [coarse, fine] = [from, level].map(|at| lod_info.levels[usize::from(at)].error);
            let hysteresis = if level >= current_level { self.hysteresis_weight } else { 1.0 };
            let benefit = visible.benefit_weight * (coarse - fine) * hysteresis;
            value = value.min(benefit / added_triangles as f32);
            Upgrade { level, added_triangles, value }
        })
    }

    fn of_shading(&self, visible: &VisibleInstance) -> Option<ShadingUpgrades> {
        let (settings, cost_per_pixel) = self.shading.filter(|_| visible.choice.shown)?;
        let lod_info = &self.lod_infos[visible.object];
        Some(ShadingUpgrades::new(visible, lod_info, settings, cost_per_pixel))
    }

    /// Gives each instance every upgrade whose value is at least `threshold`.
    pub fn accept_above(&self, threshold: f32, chunks: &mut [Chunk]) {
        chunks.par_iter_mut().for_each(|chunk| {
            for visible in &mut chunk.visible {
                let upgrades = self.of(visible, &chunk.states[visible.slot]);
                let last = upgrades.take_while(|upgrade| upgrade.value >= threshold).last();
                visible.choice.level =
                    last.map_or(self.hulls[visible.object].cheapest(), |upgrade| upgrade.level);
                if let Some(ShadingUpgrades { values, .. }) = self.of_shading(visible) {
                    let ratios = values / threshold.max(f32::MIN_POSITIVE);
                    visible.shading_tier = shading::shading_tier_for(ratios);
                }
            }
        });
    }
}

/// An instance's next upgrade, ordered by value and then by lowest index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// A positive float's bits sort as the float does.
    value_bits: u32,
    /// The chunk, and the index among its visible instances.
    instance: Reverse<(u32, u32)>,
}

pub struct Knapsack {
    /// The triangles of all upgrades, binned by value. Each thread has a histogram.
    histograms: Vec<Vec<u64>>,
    candidates: BinaryHeap<Candidate>,
}

impl Knapsack {
    pub fn new() -> Self {
        Self {
            histograms: vec![vec![0; BINS]; rayon::current_num_threads()],
            candidates: BinaryHeap::new(),
        }
    }

    /// Chooses every visible instance's level, adding at most `budget` triangles to the cheapest
    /// levels. Returns the value threshold λ.
    pub fn solve(&mut self, upgrades: &Upgrades, chunks: &mut [Chunk], budget: u64) -> f32 {
        let min_value_of = |bin: usize| f32::from_bits((bin as u32) << BIN_SHIFT);
        let histograms = self.build_budget_histograms(upgrades, chunks);
        let (first_whole_bin, spent) = find_value_threshold(histograms, budget);
        let threshold = min_value_of(first_whole_bin);
        upgrades.accept_above(threshold, chunks);
        if first_whole_bin > 0 {
            let partial_bin = min_value_of(first_whole_bin - 1);
            let remainder = self.spend_remainder(upgrades, chunks, budget - spent, partial_bin);
            if remainder as f64 > NEGLIGIBLE_BUDGET_SHARE * budget as f64 {
                self.spend_remainder(upgrades, chunks, remainder, 0.0);
            }
        }
        threshold
    }

    fn build_budget_histograms(&mut self, upgrades: &Upgrades, chunks: &[Chunk]) -> &[Vec<u64>] {
        let per_thread = chunks.len().div_ceil(self.histograms.len()).max(1);
        let histograms = &mut self.histograms[..chunks.len().div_ceil(per_thread)];
        let threads = histograms.par_iter_mut().zip(chunks.par_chunks(per_thread));
        threads.for_each(|(histogram, chunks)| {
            histogram.fill(0);
            let mut add = |value: f32, triangles: u64| {
                histogram[(value.to_bits() >> BIN_SHIFT) as usize % BINS] += triangles;
            };
            for chunk in chunks {
                for visible in &chunk.visible {
                    for upgrade in upgrades.of(visible, &chunk.states[visible.slot]) {
                        add(upgrade.value, upgrade.added_triangles.into());
                    }
                    if let Some(ShadingUpgrades { values, costs }) = upgrades.of_shading(visible) {
                        add(values.x, (costs.x + 0.5) as u64);
                        add(values.y, (costs.y + 0.5) as u64);
                    }
                }
            }
        });
        histograms
    }

    /// Takes the most valuable upgrades of at least `min_value` that still fit. Returns the
    /// triangles that are then left.
    fn spend_remainder(
        &mut self,
        upgrades: &Upgrades,
        chunks: &mut [Chunk],
        mut remainder: u64,
        min_value: f32,
    ) -> u64 {
        let next_upgrade = |chunk: &Chunk, index: usize, remainder: u64| {
            let visible = &chunk.visible[index];
            let mut all = upgrades.of(visible, &chunk.states[visible.slot]);
            let next = all.find(|upgrade| upgrade.level < visible.choice.level)?;
            (next.value >= min_value && u64::from(next.added_triangles) <= remainder)
                .then_some(next)
        };
        for (chunk_index, chunk) in chunks.iter().enumerate() {
            let candidate = |index| {
                let value_bits = next_upgrade(chunk, index, remainder)?.value.to_bits();
                Some(Candidate {
                    value_bits,
                    instance: Reverse((chunk_index as u32, index as u32)),
                })
            };
            self.candidates.extend((0..chunk.visible.len()).filter_map(candidate));
        }
        while let Some(Candidate { instance, .. }) = self.candidates.pop() {
            let Reverse((chunk_index, index)) = instance;
            let chunk = &mut chunks[chunk_index as usize];
            let index = index as usize;
            let Some(upgrade) = next_upgrade(chunk, index, remainder) else { continue };
            chunk.visible[index].choice.level = upgrade.level;
            remainder -= u64::from(upgrade.added_triangles);
            if let Some(next) = next_upgrade(chunk, index, remainder) {
                self.candidates.push(Candidate { value_bits: next.value.to_bits(), instance });
            }
        }
        remainder
    }
}

/// The lowest bin from which on all upgrades fit the budget, and the triangles of those upgrades.
fn find_value_threshold(histograms: &[Vec<u64>], budget: u64) -> (usize, u64) {
    let mut spent = 0;
    for bin in (0..BINS).rev() {
        let triangles: u64 = histograms.iter().map(|histogram| histogram[bin]).sum();
        if spent + triangles > budget {
            return (bin + 1, spent);
        }
        spent += triangles;
    }
    (0, spent)
}
