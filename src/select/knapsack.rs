//! The multiple-choice knapsack of Funkhouser and Séquin (1993): one level for each instance,
//! with the greatest summed benefit whose triangles fit an allowance.
//!
//! An instance's benefit is its weight times the error that it removes, so all instances of an
//! object share one concave hull of benefit against triangles. Taking hull steps in order of
//! benefit per triangle is optimal but for the last. A histogram finds that order's cut-off in
//! linear time, and only the steps near the cut-off are sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Profile;
use super::chunk::{Chunk, Sighting};
use super::transition::State;

/// A positive float's bits, shifted by this, give 16 bins an octave.
const BIN_SHIFT: u32 = 19;
const BINS: usize = 1 << (31 - BIN_SHIFT);
/// A leftover below this share of the allowance is not worth a search through every instance.
const NEGLIGIBLE: f64 = 0.005;

/// From one level on the hull to the next finer.
#[derive(Clone, Copy, Debug)]
struct Step {
    level: u8,
    triangles: u32,
    /// Error removed per triangle added. It falls along the hull.
    slope: f32,
}

pub struct Hull {
    /// The level with the fewest triangles.
    pub cheapest: u8,
    steps: Vec<Step>,
}

impl Hull {
    fn of(profile: &Profile) -> Self {
        let levels = &profile.levels;
        let cheapest = (0..levels.len()).min_by_key(|&level| levels[level].triangles).unwrap_or(0);
        let steepest_from = |from: usize| {
            let steps =
                (0..from).filter(|&to| levels[to].triangles > levels[from].triangles).map(|to| {
                    let triangles = levels[to].triangles - levels[from].triangles;
                    Step {
                        level: to as u8,
                        triangles,
                        slope: (levels[from].error - levels[to].error) / triangles as f32,
                    }
                });
            steps.filter(|step| step.slope > 0.0).max_by(|a, b| a.slope.total_cmp(&b.slope))
        };
        let steps =
            std::iter::successors(steepest_from(cheapest), |step| steepest_from(step.level.into()));
        Self { cheapest: cheapest as u8, steps: steps.collect() }
    }

    /// Each step with its benefit per triangle for one instance, falling. The steps that it
    /// holds already count `loyalty` times, which is this policy's hysteresis.
    fn offers(
        &self,
        sighting: &Sighting,
        state: &State,
        loyalty: f32,
    ) -> impl Iterator<Item = (Step, f32)> + use<'_> {
        let (weight, held) =
            (sighting.weight, if state.seen { state.choice.level } else { u8::MAX });
        let steps = if sighting.choice.shown { &self.steps[..] } else { &[] };
        steps.iter().map(move |&step| {
            let bonus = if step.level >= held { loyalty } else { 1.0 };
            (step, (weight * step.slope * bonus).min(f32::MAX))
        })
    }
}

/// An instance's next step, ordered by benefit per triangle and then by lowest id.
type Candidate = (u32, Reverse<(u32, u32)>);

pub struct Knapsack {
    /// By object id.
    pub hulls: Vec<Hull>,
    /// Triangles by benefit per triangle; one for each thread.
    histograms: Vec<Vec<u64>>,
    candidates: BinaryHeap<Candidate>,
}

impl Knapsack {
    pub fn new(profiles: &[Profile]) -> Self {
        Self {
            hulls: profiles.iter().map(Hull::of).collect(),
            histograms: vec![vec![0; BINS]; rayon::current_num_threads()],
            candidates: BinaryHeap::new(),
        }
    }

    /// Sets every sighting's level, adding at most `allowance` triangles to the cheapest levels.
    /// Returns the price λ.
    pub fn pack(&mut self, chunks: &mut [Chunk], allowance: u64, loyalty: f32) -> f32 {
        let bin_floor = |bin: usize| f32::from_bits((bin as u32) << BIN_SHIFT);
        let (first_whole_bin, spent) = self.cut_off(chunks, allowance, loyalty);
        let price = bin_floor(first_whole_bin);
        self.buy_above(price, chunks, loyalty);
        if first_whole_bin > 0 {
            let left =
                self.top_up(chunks, allowance - spent, bin_floor(first_whole_bin - 1), loyalty);
            if left as f64 > NEGLIGIBLE * allowance as f64 {
                self.top_up(chunks, left, 0.0, loyalty);
            }
        }
        price
    }

    /// The lowest bin from which all steps fit, and their triangles.
    fn cut_off(&mut self, chunks: &[Chunk], allowance: u64, loyalty: f32) -> (usize, u64) {
        let share = chunks.len().div_ceil(self.histograms.len()).max(1);
        let histograms = &mut self.histograms[..chunks.len().div_ceil(share)];
        histograms.par_iter_mut().zip(chunks.par_chunks(share)).for_each(|(histogram, chunks)| {
            histogram.fill(0);
            for chunk in chunks {
                for sighting in &chunk.sightings {
                    for (step, value) in self.hulls[sighting.object].offers(
                        sighting,
                        &chunk.states[sighting.slot],
                        loyalty,
                    ) {
                        histogram[(value.to_bits() >> BIN_SHIFT) as usize % BINS] +=
                            u64::from(step.triangles);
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

    /// Each instance takes the steps that are worth `price`.
    pub fn buy_above(&self, price: f32, chunks: &mut [Chunk], loyalty: f32) {
        chunks.par_iter_mut().for_each(|chunk| {
            for sighting in &mut chunk.sightings {
                let hull = &self.hulls[sighting.object];
                let bought = hull
                    .offers(sighting, &chunk.states[sighting.slot], loyalty)
                    .take_while(|offer| offer.1 >= price);
                sighting.choice.level = bought.last().map_or(hull.cheapest, |(step, _)| step.level);
            }
        });
    }

    /// Spends what is `left` on the best steps worth `least` that still fit. Returns the rest.
    fn top_up(&mut self, chunks: &mut [Chunk], mut left: u64, least: f32, loyalty: f32) -> u64 {
        let next_step = |chunk: &Chunk, index: usize, left: u64| {
            let sighting = &chunk.sightings[index];
            let mut offers =
                self.hulls[sighting.object].offers(sighting, &chunk.states[sighting.slot], loyalty);
            let (step, value) = offers.find(|(step, _)| step.level < sighting.choice.level)?;
            (value >= least && u64::from(step.triangles) <= left).then_some((step, value.to_bits()))
        };
        for (at, chunk) in chunks.iter().enumerate() {
            let candidate = |index| {
                Some((next_step(chunk, index, left)?.1, Reverse((at as u32, index as u32))))
            };
            self.candidates.extend((0..chunk.sightings.len()).filter_map(candidate));
        }
        while let Some((_, place @ Reverse((at, index)))) = self.candidates.pop() {
            let (chunk, index) = (&mut chunks[at as usize], index as usize);
            if let Some((step, _)) = next_step(chunk, index, left) {
                chunk.sightings[index].choice.level = step.level;
                left -= u64::from(step.triangles);
                self.candidates
                    .extend(next_step(chunk, index, left).map(|(_, value)| (value, place)));
            }
        }
        left
    }
}
