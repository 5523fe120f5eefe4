//! The three ways to choose the next collapse.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Stop;
use super::collapse::Collapser;
use super::legality::Star;
use super::operators::Steps;
use super::surface::{DEAD, PARALLEL_POINTS};
use crate::progress::{Cancelled, Progress};
use crate::settings::{Order, Quality};

/// Pricing every spoke of a disc's hub, each time that one changes, would take quadratic time.
const MAX_CHOICES: usize = 64;
/// Collapses between two looks at whether the job was cancelled.
const COLLAPSES_PER_CHECK: usize = 4096;

/// A point's cheapest step. Most steps turn out legal, so that is only checked on taking one.
#[derive(Clone, Copy)]
struct Offer {
    cost: f32,
    choice: u32,
    /// Something nearby has changed since it was priced.
    is_stale: bool,
    /// An offer from here was refused, so from now on each step is checked as it is priced.
    is_wary: bool,
}

/// What one thread needs to price steps without allocating.
#[derive(Default)]
struct Scratch {
    choices: Vec<u32>,
    star: Star,
}

pub struct Driver<'a, 'b> {
    mesh: &'b mut Collapser<'a>,
    steps: Steps,
    offers: Vec<Offer>,
    target: usize,
    scratch: Scratch,
    pub evaluations: u64,
}

impl<'a, 'b> Driver<'a, 'b> {
    pub fn new(mesh: &'b mut Collapser<'a>, steps: Steps, target: usize) -> Self {
        let unpriced = Offer { cost: f32::INFINITY, choice: 0, is_stale: true, is_wary: false };
        let offers = vec![unpriced; mesh.surface.positions.len()];
        Self { mesh, steps, offers, target, scratch: Scratch::default(), evaluations: 0 }
    }

    /// Collapses until the target is met or no step is left.
    pub fn run(&mut self, progress: &Progress) -> Result<Stop, Cancelled> {
        let mut report = Report::new(progress, self.excess());
        match self.mesh.source.settings.order {
            Order::Passes => self.run_passes(&mut report)?,
            Order::Lazy => self.run_queue(false, &mut report)?,
            Order::Eager => self.run_queue(true, &mut report)?,
        }
        report.update(0)?;
        Ok(if self.excess() == 0 { Stop::Target } else { self.obstacle() })
    }

    fn run_passes(&mut self, report: &mut Report) -> Result<(), Cancelled> {
        // The share of the offers that one pass may take. With more, dear steps go before the
        // cheap ones that this pass uncovers.
        let usual_share = match self.mesh.source.settings.quality {
            Quality::Fast => 0.55,
            Quality::Best => 0.3,
        };
        let mut boost = 1.0;
        let mut has_moved = vec![false; self.offers.len()];
        while self.excess() > 0 {
            let mut ranking = self.renew_offers(&has_moved);
            if ranking.is_empty() {
                break;
            }
            let usual = (ranking.len() as f32 * usual_share).min(self.excess() as f32);
            let count = ((usual * boost) as usize).clamp(1, ranking.len());
            let limit = cost_of(*ranking.select_nth_unstable(count - 1).1);
            ranking.truncate(count);
            ranking.par_sort_unstable();

            let mut taken = 0;
            for point in self.independent(&ranking, &mut has_moved) {
                if self.excess() == 0 {
                    break;
                }
                taken += usize::from(self.take(point, limit));
                report.count_collapse(self.excess())?;
            }
            // Around one busy point, or among refusals, passes would otherwise crawl.
            boost = if taken * 16 < count { (boost * 2.0).min(1e9) } else { 1.0 };
            report.update(self.excess())?;
        }
        Ok(())
    }

    /// Prices what is stale on all cores, and returns a rank for each offer. A collapse makes
    /// the steps around it dearer, so an offer stands until one of its own points has moved.
    fn renew_offers(&mut self, has_moved: &[bool]) -> Vec<u64> {
        let (mesh, steps) = (&*self.mesh, &self.steps);
        let renew = |(chunk, offers): (usize, &mut [Offer])| {
            let (mut scratch, mut evaluations) = (Scratch::default(), 0);
            let mut ranking = Vec::with_capacity(offers.len());
            for (point, offer) in ((chunk * PARALLEL_POINTS) as u32..).zip(offers) {
                if mesh.fans.around(point).is_empty() {
                    continue;
                }
                let is_doubtful = offer.is_stale | offer.cost.is_infinite() | !steps.are_pairs();
                if is_doubtful || has_moved[point as usize] | has_moved[offer.choice as usize] {
                    evaluations += price(mesh, steps, point, offer, &mut scratch);
                }
                ranking.extend(offer.cost.is_finite().then(|| rank(offer.cost, point)));
            }
            (ranking, evaluations)
        };
        let (rankings, evaluations): (Vec<_>, Vec<u64>) =
            self.offers.par_chunks_mut(PARALLEL_POINTS).enumerate().map(renew).unzip();
        self.evaluations += evaluations.iter().sum::<u64>();
        rankings.concat()
    }

    /// The cheapest offers that share no point and do not overshoot the target, in memory order.
    fn independent(&self, ranking: &[u64], is_claimed: &mut [bool]) -> Vec<u32> {
        is_claimed.fill(false);
        // A bit for each point: small enough to stay in the cache, and sorted for free.
        let mut chosen = vec![0u64; self.offers.len().div_ceil(64)];
        let (mut removed, excess) = (0, self.excess());
        for point in ranking.iter().map(|&rank| rank as u32) {
            let group = self.steps.group(self.mesh, point, self.offers[point as usize].choice);
            let is_free =
                group.iter().fold(true, |all, &member| all & !is_claimed[member as usize]);
            group.iter().for_each(|&member| is_claimed[member as usize] |= is_free);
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

    fn run_queue(&mut self, is_eager: bool, report: &mut Report) -> Result<(), Cancelled> {
        let mut queue: BinaryHeap<_> = self.renew_offers(&[]).into_iter().map(Reverse).collect();
        let mut urgent = Vec::new();
        while self.excess() > 0
            && let Some(Reverse(front)) = queue.pop()
        {
            let (point, offer) = (front as u32, self.offers[front as u32 as usize]);
            if cost_of(front) != offer.cost {
                continue;
            }
            urgent.push(point);
            if !offer.is_stale {
                let group = self.steps.group(self.mesh, point, offer.choice);
                let around = group.iter().flat_map(|&member| self.mesh.fan(member));
                urgent
                    .extend(around.flat_map(|(_, triangle)| triangle).chain(group.iter().copied()));
                if self.take(point, offer.cost) {
                    urgent.iter().for_each(|&near| self.offers[near as usize].is_stale = true);
                    report.count_collapse(self.excess())?;
                }
                // A point with no offer is not in the queue, so it would never come to the front.
                urgent.retain(|&near| {
                    is_eager || near == point || self.offers[near as usize].cost.is_infinite()
                });
            }
            for point in urgent.drain(..) {
                let offer = &mut self.offers[point as usize];
                if offer.is_stale {
                    self.evaluations +=
                        price(self.mesh, &self.steps, point, offer, &mut self.scratch);
                    queue.extend(offer.cost.is_finite().then(|| Reverse(rank(offer.cost, point))));
                }
            }
        }
        Ok(())
    }

    /// Makes the step that a point offers, unless it proves illegal or dearer than `limit`.
    fn take(&mut self, point: u32, limit: f32) -> bool {
        let offer = &mut self.offers[point as usize];
        offer.is_stale = true;
        let (mesh, star) = (&mut *self.mesh, &mut self.scratch.star);
        let is_taken = match self.steps.are_pairs() {
            true => collapse_within(mesh, &[point, offer.choice], star, limit),
            false => {
                collapse_within(mesh, &self.steps.group(mesh, point, offer.choice), star, limit)
            }
        };
        offer.is_wary = !is_taken;
        is_taken
    }

    /// What the user can change comes first, unless it accounts for few of the refusals.
    fn obstacle(&mut self) -> Stop {
        let mut counts = [Stop::Locked, Stop::Topology, Stop::Flips].map(|stop| (0, stop));
        let Scratch { choices, star } = &mut self.scratch;
        for point in 0..self.offers.len() as u32 {
            self.steps.list_choices(self.mesh, point, choices);
            for &choice in &*choices {
                let refusal =
                    self.mesh.plan(&self.steps.group(self.mesh, point, choice), star).err();
                counts
                    .iter_mut()
                    .filter(|count| Some(count.1) == refusal)
                    .for_each(|count| count.0 += 1);
            }
        }
        let all: usize = counts.iter().map(|(count, _)| count).sum();
        counts
            .into_iter()
            .find(|(count, _)| count * 8 > all)
            .map_or(Stop::Minimum, |(_, stop)| stop)
    }

    #[inline]
    fn excess(&self) -> usize {
        self.mesh.live_triangles.saturating_sub(self.target)
    }
}

#[inline(always)]
fn collapse_within(mesh: &mut Collapser, group: &[u32], star: &mut Star, limit: f32) -> bool {
    if group.iter().any(|&point| point == DEAD[0] || mesh.successor(point) != point) {
        return false;
    }
    // Under the limit by its estimate, a step must not fail it by rounding.
    let plan = mesh.plan(group, star).ok().filter(|plan| plan.cost <= limit * 1.01);
    if let Some(plan) = plan {
        mesh.apply(group, star.survivors(), star.dying(), plan.position);
    }
    plan.is_some()
}

/// Renews a point's offer, and returns how many steps that priced.
fn price(
    mesh: &Collapser,
    steps: &Steps,
    point: u32,
    offer: &mut Offer,
    scratch: &mut Scratch,
) -> u64 {
    let Scratch { choices, star } = scratch;
    steps.list_choices(mesh, point, choices);
    choices.truncate(MAX_CHOICES);
    let mut best = rank(f32::INFINITY, 0);
    for &choice in &*choices {
        let cost = if offer.is_wary {
            mesh.plan(&steps.group(mesh, point, choice), star).map(|plan| plan.cost)
        } else if steps.are_pairs() {
            mesh.estimate(&[point, choice])
        } else {
            mesh.estimate(&steps.group(mesh, point, choice))
        };
        best = best.min(cost.map_or(u64::MAX, |cost| rank(cost, choice)));
    }
    *offer = Offer { cost: cost_of(best), choice: best as u32, is_stale: false, ..*offer };
    choices.len() as u64
}

/// A cost and a number in one key. Costs are never negative, so their bits sort as they do.
#[inline]
fn rank(cost: f32, number: u32) -> u64 {
    u64::from(cost.to_bits()) << 32 | u64::from(number)
}

#[inline]
fn cost_of(rank: u64) -> f32 {
    f32::from_bits((rank >> 32) as u32)
}

/// Turns the triangles still to be removed into progress.
struct Report<'a> {
    progress: &'a Progress,
    at_start: usize,
    reported: usize,
    collapses: usize,
}

impl<'a> Report<'a> {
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
