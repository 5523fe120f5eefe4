//! The multiple-choice knapsack of Funkhouser and Séquin (1993): one level for each instance,
//! with the greatest summed benefit whose triangles fit an allowance.
//!
//! An instance's benefit is its weight times the error that it removes, so all instances of an
//! object share one concave hull of benefit against triangles. Taking hull steps in order of
//! benefit per triangle is optimal but for the last. A histogram finds that order's cut-off in
//! linear time, and only the steps near the cut-off are sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use rayon::prelude::*;

use super::chunk::Chunk;
use super::sighting::Sighting;
use super::transition::State;
use super::{LodInfo, shading};
use crate::settings::ShadingSettings;

/// A positive float's bits, shifted by this, give 16 bins an octave.
pub const BIN_SHIFT: u32 = 19;
pub const BINS: usize = 1 << (31 - BIN_SHIFT);
/// A leftover below this share of the allowance is not worth a search through every instance.
pub const NEGLIGIBLE: f64 = 0.005;

/// The levels worth choosing, from the one with the fewest triangles up. Each step removes less
/// error for a triangle than the last.
#[derive(Clone)]
pub struct Hull(pub Vec<u8>);

/// One instance's step to the next level on its hull.
#[derive(Clone, Copy)]
struct Offer {
    level: u8,
    triangles: u32,
    /// Benefit per triangle.
    value: f32,
}

/// What is on sale this frame.
#[derive(Clone, Copy)]
pub struct Market<'a> {
    pub lod_infos: &'a [LodInfo],
    pub hulls: &'a [Hull],
    /// The steps that an instance holds already count this many times, which is this policy's
    /// hysteresis.
    pub loyalty: f32,
    /// With what a covered pixel of each finer tier costs, in triangles.
    pub shading: Option<(&'a ShadingSettings, Vec2)>,
}

impl Hull {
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

impl Market<'_> {
    /// In falling order of value.
    fn offers(&self, sighting: &Sighting, state: &State) -> impl Iterator<Item = Offer> {
        let (lod_info, hull) = (&self.lod_infos[sighting.object], &self.hulls[sighting.object]);
        let held = if state.seen { state.choice.level } else { u8::MAX };
        let levels = if sighting.choice.shown { &hull.0[..] } else { &[] };
        let mut value = f32::MAX;
        levels.array_windows().map(move |&[from, level]| {
            let [before, after] = [from, level].map(|at| sighting.triangles(lod_info, at.into()));
            let triangles = after.saturating_sub(before).max(1);
            let [coarse, fine] = [from, level].map(|at| lod_info.levels[usize::from(at)].error);
            let bonus = if level >= held { self.loyalty } else { 1.0 };
            value = value.min(sighting.weight * (coarse - fine) * bonus / triangles as f32);
            Offer { level, triangles, value }
        })
    }

    /// Values and costs, as [`shading::offers`] gives them.
    fn shading_offers(&self, sighting: &Sighting) -> Option<(Vec2, Vec2)> {
        let (settings, per_pixel) = self.shading.filter(|_| sighting.choice.shown)?;
        Some(shading::offers(sighting, &self.lod_infos[sighting.object], settings, per_pixel))
    }

    /// Each instance takes the steps that are worth `price`.
    pub fn buy_above(&self, price: f32, chunks: &mut [Chunk]) {
        chunks.par_iter_mut().for_each(|chunk| {
            for sighting in &mut chunk.sightings {
                let offers = self.offers(sighting, &chunk.states[sighting.slot]);
                let best = offers.take_while(|offer| offer.value >= price).last();
                sighting.choice.level =
                    best.map_or(self.hulls[sighting.object].cheapest(), |offer| offer.level);
                if let Some((values, _)) = self.shading_offers(sighting) {
                    sighting.shading = shading::shading_for(values / price.max(f32::MIN_POSITIVE));
                }
            }
        });
    }
}

/// An instance's next step, ordered by benefit per triangle and then by lowest id.
type Candidate = (u32, Reverse<(u32, u32)>);

pub struct Knapsack {
    /// Triangles by benefit per triangle; one for each thread.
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

    /// Sets every sighting's level, adding at most `allowance` triangles to the cheapest levels.
    /// Returns the price λ.
    pub fn pack(&mut self, market: &Market, chunks: &mut [Chunk], allowance: u64) -> f32 {
        let bin_floor = |bin: usize| f32::from_bits((bin as u32) << BIN_SHIFT);
        let (first_whole_bin, spent) = self.cut_off(market, chunks, allowance);
        let price = bin_floor(first_whole_bin);
        market.buy_above(price, chunks);
        if first_whole_bin > 0 {
            let left =
                self.top_up(market, chunks, allowance - spent, bin_floor(first_whole_bin - 1));
            if left as f64 > NEGLIGIBLE * allowance as f64 {
                self.top_up(market, chunks, left, 0.0);
            }
        }
        price
    }

    /// The lowest bin from which all steps fit, and their triangles.
    fn cut_off(&mut self, market: &Market, chunks: &[Chunk], allowance: u64) -> (usize, u64) {
        let share = chunks.len().div_ceil(self.histograms.len()).max(1);
        let histograms = &mut self.histograms[..chunks.len().div_ceil(share)];
        histograms.par_iter_mut().zip(chunks.par_chunks(share)).for_each(|(histogram, chunks)| {
            histogram.fill(0);
            let mut bid = |value: f32, triangles: u64| {
                histogram[(value.to_bits() >> BIN_SHIFT) as usize % BINS] += triangles;
            };
            for chunk in chunks {
                for sighting in &chunk.sightings {
                    for offer in market.offers(sighting, &chunk.states[sighting.slot]) {
                        bid(offer.value, offer.triangles.into());
                    }
                    if let Some((values, costs)) = market.shading_offers(sighting) {
                        (0..2).for_each(|tier| bid(values[tier], (costs[tier] + 0.5) as u64));
                    }
                }
            }
        });
        let mut spent = 0;
        for bin in (0..BINS).rev() {
            let triangles: u64 = histograms.iter().map(|histogram| histogram[bin]).sum();
            if spent + triangles > allowance {
                return (bin + 1, spent);
            }
            spent += triangles;
        }
        (0, spent)
    }

    /// Spends what is `left` on the best steps worth `least` that still fit. Returns the rest.
    fn top_up(&mut self, market: &Market, chunks: &mut [Chunk], mut left: u64, least: f32) -> u64 {
        let next_step = |chunk: &Chunk, index: usize, left: u64| {
            let sighting = &chunk.sightings[index];
            let mut offers = market.offers(sighting, &chunk.states[sighting.slot]);
            let offer = offers.find(|offer| offer.level < sighting.choice.level)?;
            (offer.value >= least && u64::from(offer.triangles) <= left).then_some(offer)
        };
        for (at, chunk) in chunks.iter().enumerate() {
            let candidate = |index| {
                let value = next_step(chunk, index, left)?.value;
                Some((value.to_bits(), Reverse((at as u32, index as u32))))
            };
            self.candidates.extend((0..chunk.sightings.len()).filter_map(candidate));
        }
        while let Some((_, place @ Reverse((at, index)))) = self.candidates.pop() {
            let (chunk, index) = (&mut chunks[at as usize], index as usize);
            if let Some(offer) = next_step(chunk, index, left) {
                chunk.sightings[index].choice.level = offer.level;
                left -= u64::from(offer.triangles);
                let next = next_step(chunk, index, left);
                self.candidates.extend(next.map(|offer| (offer.value.to_bits(), place)));
            }
        }
        left
    }
}
