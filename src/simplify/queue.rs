//! The order of collapses: sorted passes of independent collapses, or a lazy or eager priority
//! queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use rayon::prelude::*;

use super::StopReason;
use super::candidates::{Candidate, Evaluator, cost_of, sort_key};
use super::collapse::Collapser;
use super::operators::CandidateFinder;
use super::star::Star;
use super::surface::{DEAD, PARALLEL_POINTS};
use crate::mesh::weld::HUGE_FAN;
use crate::progress::{Cancelled, Progress};
use crate::settings::{Order, Quality};

/// The collapses between two checks for cancellation.
const COLLAPSES_PER_CHECK: usize = 4096;

/// Picks and performs the collapses of one round, cheapest first.
pub struct CollapseQueue<'a, 'b> {
    collapser: &'b mut Collapser<'a>,
    finder: CandidateFinder,
    candidates: Vec<Candidate>,
    target: usize,
    /// Whether any point began the round with a huge fan.
    has_huge_fans: bool,
    star: Star,
    /// The number of collapse costs evaluated.
    pub evaluations: u64,
}

impl<'a, 'b> CollapseQueue<'a, 'b> {
    pub fn new(collapser: &'b mut Collapser<'a>, finder: CandidateFinder, target: usize) -> Self {
        let candidates = vec![Candidate::UNEVALUATED; collapser.surface.positions.len()];
        let is_huge_fan = |point| collapser.adjacency.around(point).len() > HUGE_FAN;
        let has_huge_fans = (0..candidates.len() as u32).any(is_huge_fan);
        Self {
            collapser,
            finder,
            candidates,
            target,
            has_huge_fans,
            star: Star::default(),
            evaluations: 0,
        }
    }

    /// Collapses until the target is met or no legal collapse is left.
    pub fn run(&mut self, quality: Quality, progress: &Progress) -> Result<StopReason, Cancelled> {
        let mut reporter = ProgressReporter::new(progress, self.excess());
        match self.collapser.source.settings.order {
            Order::Passes => self.run_passes(quality, &mut reporter)?,
            Order::Lazy => self.run_queue(false, &mut reporter)?,
            Order::Eager => self.run_queue(true, &mut reporter)?,
        }
        reporter.update(0)?;
        Ok(if self.excess() == 0 { StopReason::Target } else { self.stop_reason() })
    }

    /// Sorts the candidates and performs the cheapest independent ones, pass after pass.
    fn run_passes(
        &mut self,
        quality: Quality,
        reporter: &mut ProgressReporter,
    ) -> Result<(), Cancelled> {
        // The fraction of the candidates that one pass may take. With more, costly collapses go
        // before the cheap ones that this pass uncovers.
        let usual_share = match quality {
            Quality::Fast => 0.55,
            Quality::Best => 0.3,
        };
        let mut boost = 1.0;
        let mut has_moved = vec![false; self.candidates.len()];
        while self.excess() > 0 {
            let mut keys = self.update_candidates(&has_moved);
            if keys.is_empty() {
                break;
            }
            let usual = (keys.len() as f32 * usual_share).min(self.excess() as f32);
            let count = ((usual * boost) as usize).clamp(1, keys.len());
            let limit = cost_of(*keys.select_nth_unstable(count - 1).1);
            keys.truncate(count);
            keys.par_sort_unstable();

            let mut taken = 0;
            for point in self.pick_independent_collapses(&keys, &mut has_moved) {
                if self.excess() == 0 {
                    break;
                }
                taken += usize::from(self.try_collapse(point, limit));
                reporter.count_collapse(self.excess())?;
            }
            // A pass that achieved little doubles the next one's share. Otherwise passes crawl
            // around a point of high valence, or where most candidates are illegal.
            boost = if taken * 16 < count { (boost * 2.0).min(1e9) } else { 1.0 };
            reporter.update(self.excess())?;
        }
        Ok(())
    }

    /// Re-evaluates stale candidates in parallel, and returns the sort key of every candidate. A
    /// collapse makes its neighbours costlier, so a candidate is kept until one of its own points
    /// has moved.
    fn update_candidates(&mut self, has_moved: &[bool]) -> Vec<u64> {
        let collapser = &*self.collapser;
        let finder = &self.finder;
        let update = |evaluator: &mut Evaluator, (chunk, candidates): (usize, &mut [Candidate])| {
            let first = (chunk * PARALLEL_POINTS) as u32;
            // Both loops keep what they write by counting it, since a branch is often mispredicted.
            let mut stale = [0; PARALLEL_POINTS];
            let mut count = 0;
            for (point, candidate) in (first..).zip(&mut *candidates) {
                let is_live = !collapser.adjacency.around(point).is_empty();
                let needs_update = !finder.are_pairs()
                    || candidate.is_stale
                        | candidate.cost.is_infinite()
                        | has_moved[point as usize]
                        | has_moved[candidate.choice as usize];
                candidate.cost = select_unpredictable(is_live, candidate.cost, f32::INFINITY);
                stale[count] = point;
                count += usize::from(is_live & needs_update);
            }
            let evaluations =
                evaluator.evaluate(collapser, finder, &stale[..count], first, candidates);
            let mut keys = vec![0; candidates.len()];
            let mut count = 0;
            for (point, candidate) in (first..).zip(candidates) {
                keys[count] = sort_key(candidate.cost, point);
                count += usize::from(candidate.cost.is_finite());
            }
            keys.truncate(count);
            (keys, evaluations)
        };
        let chunks = self.candidates.par_chunks_mut(PARALLEL_POINTS).enumerate();
        let (keys_by_chunk, evaluations): (Vec<_>, Vec<u64>) =
            chunks.map_init(Evaluator::default, update).unzip();
        self.evaluations += evaluations.iter().sum::<u64>();
        keys_by_chunk.concat()
    }

    /// The points of the cheapest candidates that share no point and do not overshoot the target,
    /// in memory order.
    fn pick_independent_collapses(&self, keys: &[u64], is_claimed: &mut [bool]) -> Vec<u32> {
        is_claimed.fill(false);
        // A bit for each point: small enough to stay in the cache, and sorted for free.
        let mut chosen = vec![0u64; self.candidates.len().div_ceil(64)];
        let mut removed = 0;
        let excess = self.excess();

        for point in keys.iter().map(|&key| key as u32) {
            let choice = self.candidates[point as usize].choice;
            let (is_free, merges) = if self.finder.are_pairs() {
                (self.claim(&[point, choice], is_claimed), 1)
            } else {
                let group = self.finder.group(self.collapser, point, choice);
                (self.claim(&group, is_claimed), group.len() - 1)
            };
            chosen[point as usize / 64] |= u64::from(is_free) << (point % 64);
            removed += usize::from(is_free) * 2 * merges;
            if removed >= excess {
                break;
            }
        }
        let mut points = Vec::with_capacity(removed / 2);
        for (word, mut bits) in (0..).zip(chosen) {
            while bits != 0 {
                points.push(word * 64 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        points
    }

    /// Claims a group's points if they are all free, and returns whether they were.
    #[inline(always)]
    fn claim(&self, group: &[u32], is_claimed: &mut [bool]) -> bool {
        // Around the centre of a huge fan, one collapse a pass would take a pass a triangle.
        let is_shared =
            |point| self.has_huge_fans && self.collapser.adjacency.around(point).len() > HUGE_FAN;
        let is_free = |all, &point: &u32| all & (!is_claimed[point as usize] | is_shared(point));
        let are_free = group.iter().fold(true, is_free);
        for &point in group {
            is_claimed[point as usize] |= are_free;
        }
        are_free
    }

    /// Performs collapses from a priority queue. Candidates next to a collapse are re-evaluated at
    /// once if `is_eager`, and otherwise when they reach the front.
    fn run_queue(
        &mut self,
        is_eager: bool,
        reporter: &mut ProgressReporter,
    ) -> Result<(), Cancelled> {
        let none_has_moved = vec![false; self.candidates.len()];
        let mut queue: BinaryHeap<_> =
            self.update_candidates(&none_has_moved).into_iter().map(Reverse).collect();
        let mut to_evaluate = Vec::new();
        let mut evaluator = Evaluator::default();
        while self.excess() > 0
            && let Some(Reverse(front)) = queue.pop()
        {
            let point = front as u32;
            let candidate = self.candidates[point as usize];
            if cost_of(front) != candidate.cost {
                continue;
            }
            to_evaluate.push(point);
            if !candidate.is_stale {
                let group = self.finder.group(self.collapser, point, candidate.choice);
                let around = group.iter().flat_map(|&member| self.collapser.fan(member));
                to_evaluate
                    .extend(around.flat_map(|(_, triangle)| triangle).chain(group.iter().copied()));
                if self.try_collapse(point, candidate.cost) {
                    for &near in &to_evaluate {
                        self.candidates[near as usize].is_stale = true;
                    }
                    reporter.count_collapse(self.excess())?;
                }
                // A point with no candidate is not in the queue and would never reach the front, so
                // it is re-evaluated now.
                to_evaluate.retain(|&near| {
                    is_eager || near == point || self.candidates[near as usize].cost.is_infinite()
                });
            }
            for point in to_evaluate.drain(..) {
                let candidate = &mut self.candidates[point as usize];
                if candidate.is_stale {
                    let alone = std::slice::from_mut(candidate);
                    self.evaluations +=
                        evaluator.evaluate(self.collapser, &self.finder, &[point], point, alone);
                    queue.extend(
                        candidate
                            .cost
                            .is_finite()
                            .then(|| Reverse(sort_key(candidate.cost, point))),
                    );
                }
            }
        }
        Ok(())
    }

    /// Performs a point's candidate collapse, unless it proves illegal or costs more than `limit`.
    fn try_collapse(&mut self, point: u32, limit: f32) -> bool {
        let candidate = &mut self.candidates[point as usize];
        candidate.is_stale = true;
        let collapser = &mut *self.collapser;
        let star = &mut self.star;
        let is_taken = if self.finder.are_pairs() {
            collapse_if_within_limit(collapser, &[point, candidate.choice], star, limit)
        } else {
            collapse_if_within_limit(
                collapser,
                &self.finder.group(collapser, point, candidate.choice),
                star,
                limit,
            )
        };
        candidate.checks_legality = !is_taken;
        is_taken
    }

    /// Why no collapse is left. Reasons that the user can change come first, unless they account
    /// for few of the rejections.
    fn stop_reason(&mut self) -> StopReason {
        let mut counts =
            [StopReason::Locked, StopReason::Topology, StopReason::Flips].map(|stop| (0, stop));
        let star = &mut self.star;
        let mut choices = Vec::new();
        for point in 0..self.candidates.len() as u32 {
            self.finder.list_choices(self.collapser, point, &mut choices);
            for &choice in &choices {
                let rejection = self
                    .collapser
                    .plan(&self.finder.group(self.collapser, point, choice), star)
                    .err();
                for count in counts.iter_mut().filter(|count| Some(count.1) == rejection) {
                    count.0 += 1;
                }
            }
        }
        let all: usize = counts.iter().map(|(count, _)| count).sum();
        counts
            .into_iter()
            .find(|(count, _)| count * 8 > all)
            .map_or(StopReason::Minimum, |(_, stop)| stop)
    }

    /// The triangles still to be removed.
    #[inline]
    fn excess(&self) -> usize {
        self.collapser.live_triangles.saturating_sub(self.target)
    }
}

#[inline(always)]
fn collapse_if_within_limit(
    collapser: &mut Collapser,
    group: &[u32],
    star: &mut Star,
    limit: f32,
) -> bool {
    if group.iter().any(|&point| point == DEAD[0] || collapser.successor(point) != point) {
        return false;
    }
    // The margin keeps rounding from rejecting a collapse whose estimate was within the limit.
    let plan = collapser.plan(group, star).ok().filter(|plan| plan.cost <= limit * 1.01);
    if let Some(plan) = plan {
        collapser.apply(group, star, plan.position);
    }
    plan.is_some()
}

/// Turns the triangles still to be removed into progress.
struct ProgressReporter<'a> {
    progress: &'a Progress,
    at_start: usize,
    reported: usize,
    collapses: usize,
}

impl<'a> ProgressReporter<'a> {
    fn new(progress: &'a Progress, excess: usize) -> Self {
        Self { progress, at_start: excess.max(1), reported: excess, collapses: 0 }
    }

    #[inline]
    fn count_collapse(&mut self, excess: usize) -> Result<(), Cancelled> {
        self.collapses += 1;
        if self.collapses.is_multiple_of(COLLAPSES_PER_CHECK) {
            self.update(excess)
        } else {
            Ok(())
        }
    }

    fn update(&mut self, excess: usize) -> Result<(), Cancelled> {
        let removed = std::mem::replace(&mut self.reported, excess) - excess;
        self.progress.advance(removed as f32 / self.at_start as f32)
    }
}
