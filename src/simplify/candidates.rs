//! Each point's cheapest collapse.

use super::collapse::Collapser;
use super::cost::Estimate;
use super::operators::CandidateFinder;
use super::star::Star;
use crate::mesh::weld::HUGE_FAN;

/// A point's cheapest collapse. Most collapses are legal, so legality is checked only when one is
/// performed.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub cost: f32,
    pub choice: u32,
    /// Whether the neighbourhood has changed since `cost` was evaluated.
    pub is_stale: bool,
    /// Whether this point's last collapse was rejected. If so, legality is checked along with cost.
    pub checks_legality: bool,
}

impl Candidate {
    pub const UNEVALUATED: Self =
        Self { cost: f32::INFINITY, choice: 0, is_stale: true, checks_legality: false };
}

/// Evaluates the collapses of many points in one loop, so that the processor can overlap their cache
/// misses and divisions. Its buffers are reused.
#[derive(Default)]
pub struct Evaluator {
    /// The point and the choice of each collapse that is yet to be evaluated.
    listed: Vec<[u32; 2]>,
    choices: Vec<u32>,
    star: Star,
}

impl Evaluator {
    /// Finds the cheapest collapse of each of `points`, and returns how many collapses that evaluated.
    /// `candidates` are those of the points from `first` on.
    pub fn evaluate(
        &mut self,
        collapser: &Collapser,
        finder: &CandidateFinder,
        points: &[u32],
        first: u32,
        candidates: &mut [Candidate],
    ) -> u64 {
        for &point in points {
            finder.list_choices(collapser, point, &mut self.choices);
            self.choices.truncate(HUGE_FAN);
            self.listed.extend(self.choices.iter().map(|&choice| [point, choice]));
            let candidate = &mut candidates[(point - first) as usize];
            *candidate =
                Candidate { cost: f32::INFINITY, choice: 0, is_stale: false, ..*candidate };
        }
        let mut estimates = [Estimate::default(); 4];
        for four in self.listed.chunks(4) {
            for (&[point, choice], estimate) in four.iter().zip(&mut estimates) {
                *estimate = if candidates[(point - first) as usize].checks_legality {
                    let group = finder.group(collapser, point, choice);
                    Estimate::of(collapser.plan(&group, &mut self.star))
                } else if finder.are_pairs() {
                    collapser.estimate(&[point, choice])
                } else {
                    collapser.estimate(&finder.group(collapser, point, choice))
                };
            }
            for (&[point, choice], cost) in four.iter().zip(Estimate::costs(&estimates).to_array())
            {
                let candidate = &mut candidates[(point - first) as usize];
                let best = sort_key(cost, choice).min(sort_key(candidate.cost, candidate.choice));
                candidate.cost = cost_of(best);
                candidate.choice = best as u32;
            }
        }
        self.listed.drain(..).len() as u64
    }
}

/// Packs a cost and an index into one key. Costs are never negative, so their bits sort as they do.
#[inline]
pub fn sort_key(cost: f32, index: u32) -> u64 {
    u64::from(cost.to_bits()) << 32 | u64::from(index)
}

#[inline]
pub fn cost_of(sort_key: u64) -> f32 {
    f32::from_bits((sort_key >> 32) as u32)
}
