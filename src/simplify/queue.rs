//! The order of collapses: sorted passes of independent collapses, or a lazy or eager priority
//! queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::StopReason;
use super::collapse::Collapser;
use super::legality::Star;
use super::operators::CandidateFinder;
use super::surface::{DEAD, PARALLEL_POINTS};
use crate::progress::{Cancelled, Progress};
use crate::settings::{Order, Quality};

/// The most collapses evaluated for one point. Evaluating every edge of a huge fan, each time that
/// one changes, would take quadratic time.
const MAX_CHOICES: usize = 64;
/// The collapses between two checks for cancellation.
const COLLAPSES_PER_CHECK: usize = 4096;

/// A point's cheapest collapse. Most collapses are legal, so legality is checked only when one is
/// performed.
#[derive(Clone, Copy)]
struct Candidate {
    cost: f32,
    choice: u32,
    /// Whether the neighbourhood has changed since `cost` was evaluated.
    is_stale: bool,
    /// Whether this point's last collapse was rejected. If so, legality is checked along with cost.
    checks_legality: bool,
}

/// The buffers with which one thread evaluates collapses without allocating.
#[derive(Default)]
struct Scratch {
    choices: Vec<u32>,
    star: Star,
}

/// Picks and performs the collapses of one round, cheapest first.
pub struct CollapseQueue<'a, 'b> {
    collapser: &'b mut Collapser<'a>,
    finder: CandidateFinder,
    candidates: Vec<Candidate>,
    target: usize,
    /// Whether any point began the round with more than [`MAX_CHOICES`] triangles.
    has_huge_fans: bool,
    scratch: Scratch,
    /// The number of collapse costs evaluated.
    pub evaluations: u64,
}

impl<'a, 'b> CollapseQueue<'a, 'b> {
    pub fn new(collapser: &'b mut Collapser<'a>, finder: CandidateFinder, target: usize) -> Self {
        let unevaluated =
            Candidate { cost: f32::INFINITY, choice: 0, is_stale: true, checks_legality: false };
        let candidates = vec![unevaluated; collapser.surface.positions.len()];
        let is_huge_fan = |point| collapser.adjacency.around(point).len() > MAX_CHOICES;
        let has_huge_fans = (0..candidates.len() as u32).any(is_huge_fan);
        Self {
            collapser,
            finder,
            candidates,
            target,
            has_huge_fans,
            scratch: Scratch::default(),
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
        let update = |(chunk, candidates): (usize, &mut [Candidate])| {
            let mut scratch = Scratch::default();
            let mut evaluations = 0;
            let mut keys = Vec::with_capacity(candidates.len());
            for (point, candidate) in ((chunk * PARALLEL_POINTS) as u32..).zip(candidates) {
                if collapser.adjacency.around(point).is_empty() {
                    continue;
                }
                let needs_update =
                    candidate.is_stale | candidate.cost.is_infinite() | !finder.are_pairs();
                if needs_update || has_moved[point as usize] | has_moved[candidate.choice as usize]
                {
                    evaluations +=
                        evaluate_point(collapser, finder, point, candidate, &mut scratch);
                }
                keys.extend(candidate.cost.is_finite().then(|| sort_key(candidate.cost, point)));
            }
            (keys, evaluations)
        };
        let (keys_by_chunk, evaluations): (Vec<_>, Vec<u64>) =
            self.candidates.par_chunks_mut(PARALLEL_POINTS).enumerate().map(update).unzip();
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
        let has_huge_fans = self.has_huge_fans;
        for point in keys.iter().map(|&key| key as u32) {
            let group =
                self.finder.group(self.collapser, point, self.candidates[point as usize].choice);
            // Around the centre of a huge fan, one collapse a pass would take a pass a triangle.
            let is_shared =
                |member: u32| self.collapser.adjacency.around(member).len() > MAX_CHOICES;
            let is_free =
                group.iter().fold(true, |all, &member| all & !is_claimed[member as usize])
                    || has_huge_fans
                        && group
                            .iter()
                            .all(|&member| !is_claimed[member as usize] || is_shared(member));
            for &member in group.iter() {
                is_claimed[member as usize] |= is_free;
            }
            chosen[point as usize / 64] |= u64::from(is_free) << (point % 64);
            removed += usize::from(is_free) * 2 * (group.len() - 1);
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

    /// Performs collapses from a priority queue. Candidates next to a collapse are re-evaluated at
    /// once if `is_eager`, and otherwise when they reach the front.
    fn run_queue(
        &mut self,
        is_eager: bool,
        reporter: &mut ProgressReporter,
    ) -> Result<(), Cancelled> {
        let mut queue: BinaryHeap<_> =
            self.update_candidates(&[]).into_iter().map(Reverse).collect();
        let mut to_evaluate = Vec::new();
        while self.excess() > 0
            && let Some(Reverse(front)) = queue.pop()
        {
            let point = front as u32;
            let candidate = self.candidates[front as u32 as usize];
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
                    self.evaluations += evaluate_point(
                        self.collapser,
                        &self.finder,
                        point,
                        candidate,
                        &mut self.scratch,
                    );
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
        let star = &mut self.scratch.star;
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
        let Scratch { choices, star } = &mut self.scratch;
        for point in 0..self.candidates.len() as u32 {
            self.finder.list_choices(self.collapser, point, choices);
            for &choice in &*choices {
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
        collapser.apply(group, star.survivors(), star.collapsing(), plan.position);
    }
    plan.is_some()
}

/// Finds a point's cheapest collapse, and returns how many collapses that evaluated.
fn evaluate_point(
    collapser: &Collapser,
    finder: &CandidateFinder,
    point: u32,
    candidate: &mut Candidate,
    scratch: &mut Scratch,
) -> u64 {
    let Scratch { choices, star } = scratch;
    finder.list_choices(collapser, point, choices);
    choices.truncate(MAX_CHOICES);
    let mut best = sort_key(f32::INFINITY, 0);
    for &choice in &*choices {
        let cost = if candidate.checks_legality {
            collapser.plan(&finder.group(collapser, point, choice), star).map(|plan| plan.cost)
        } else if finder.are_pairs() {
            collapser.estimate(&[point, choice])
        } else {
            collapser.estimate(&finder.group(collapser, point, choice))
        };
        best = best.min(cost.map_or(u64::MAX, |cost| sort_key(cost, choice)));
    }
    *candidate =
        Candidate { cost: cost_of(best), choice: best as u32, is_stale: false, ..*candidate };
    choices.len() as u64
}

/// Packs a cost and an index into one key. Costs are never negative, so their bits sort as they do.
#[inline]
fn sort_key(cost: f32, index: u32) -> u64 {
    u64::from(cost.to_bits()) << 32 | u64::from(index)
}

#[inline]
fn cost_of(sort_key: u64) -> f32 {
    f32::from_bits((sort_key >> 32) as u32)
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
