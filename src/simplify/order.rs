//! The three ways to choose the next collapse.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Stop;
use super::collapse::{Collapser, PARALLEL_POINTS};
use super::operators::Steps;
use crate::progress::{Cancelled, Progress};
use crate::settings::{Order, Quality};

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

pub struct Driver<'a, 'b> {
    mesh: &'b mut Collapser<'a>,
    steps: Steps,
    offers: Vec<Offer>,
    target: usize,
    pub evaluations: u64,
}

impl<'a, 'b> Driver<'a, 'b> {
    pub fn new(mesh: &'b mut Collapser<'a>, steps: Steps, target: usize) -> Self {
        let unpriced = Offer { cost: f32::INFINITY, choice: 0, is_stale: true, is_wary: false };
        let offers = vec![unpriced; mesh.surface.positions.len()];
        Self { mesh, steps, offers, target, evaluations: 0 }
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
        Ok(if self.excess() == 0 { Stop::Target } else { self.commonest_refusal() })
    }

    fn run_passes(&mut self, report: &mut Report) -> Result<(), Cancelled> {
        // The share of the offers that one pass may take. With more, dear steps go before the
        // cheap ones that this pass uncovers.
        let usual_share = match self.mesh.source.settings.quality {
            Quality::Fast => 0.35f32,
            Quality::Best => 0.2f32,
        };
        let mut boost = 1.0;
        while self.excess() > 0 {
            self.price_stale_offers();
            let offers = (0..).zip(&self.offers).filter(|(_, offer)| offer.cost.is_finite());
            let mut ranking: Vec<_> =
                offers.map(|(point, offer)| rank(offer.cost, point)).collect();
            if ranking.is_empty() {
                break;
            }
            let usual = (ranking.len() as f32 * usual_share).min(self.excess() as f32 * 1.0f32);
            let count = ((usual * boost) as usize).clamp(1, ranking.len());
            let limit = cost_of(*ranking.select_nth_unstable(count - 1).1);
            ranking.truncate(count);
            ranking.par_sort_unstable();

            let mut taken = 0;
            for point in self.independent(&ranking) {
                if self.excess() == 0 {
                    break;
                }
                taken += usize::from(self.take(point, limit, |_| {}).is_some());
                report.count_collapse(self.excess())?;
            }
            // Around one busy point, or among refusals, passes would otherwise crawl.
            boost = if taken * 16 < count { (boost * 2.0).min(1e9) } else { 1.0 };
            report.update(self.excess())?;
        }
        Ok(())
    }

    /// The cheapest offers that share no point and do not overshoot the target, in memory order.
    fn independent(&self, ranking: &[u64]) -> Vec<u32> {
        let mut is_claimed = vec![false; self.offers.len()];
        let mut is_chosen = vec![false; self.offers.len()];
        let mut removed = 0;
        for point in ranking.iter().map(|&rank| rank as u32) {
            self.steps.with_group(self.mesh, point, self.offers[point as usize].choice, |group| {
                if group.iter().all(|&member| !is_claimed[member as usize]) {
                    group.iter().for_each(|&member| is_claimed[member as usize] = true);
                    is_chosen[point as usize] = true;
                    removed += 2 * (group.len() - 1);
                }
            });
            if removed >= self.excess() {
                break;
            }
        }
        (0..).zip(is_chosen).filter(|&(_, is_chosen)| is_chosen).map(|(point, _)| point).collect()
    }

    fn run_queue(&mut self, is_eager: bool, report: &mut Report) -> Result<(), Cancelled> {
        self.price_stale_offers();
        let offers = (0..).zip(&self.offers).filter(|(_, offer)| offer.cost.is_finite());
        let mut queue: BinaryHeap<_> =
            offers.map(|(p, offer)| Reverse(rank(offer.cost, p))).collect();
        let mut changed = Vec::new();
        while self.excess() > 0
            && let Some(Reverse(front)) = queue.pop()
        {
            let (point, offer) = (front as u32, self.offers[front as u32 as usize]);
            if cost_of(front) != offer.cost {
                continue;
            }
            if !offer.is_stale && self.take(point, offer.cost, |near| changed.push(near)).is_some()
            {
                // A point with no offer is not in the queue, so it would never come to the front.
                changed.retain(|&near| is_eager || self.offers[near as usize].cost.is_infinite());
                report.count_collapse(self.excess())?;
            }
            changed.push(point);
            for point in changed.drain(..) {
                let offer = &mut self.offers[point as usize];
                if offer.is_stale {
                    self.evaluations += price(self.mesh, &self.steps, point, offer);
                    queue.extend(offer.cost.is_finite().then(|| Reverse(rank(offer.cost, point))));
                }
            }
        }
        Ok(())
    }

    /// Makes the step that a point offers, unless it proves illegal or dearer than `limit`.
    /// `changed` hears of each point whose offer that makes stale.
    #[inline]
    fn take(&mut self, point: u32, limit: f32, mut changed: impl FnMut(u32)) -> Option<()> {
        let offer = &mut self.offers[point as usize];
        offer.is_stale = true;
        let group = self.steps.group(self.mesh, point, offer.choice)?;
        let plan = match *group.points() {
            [a, b] => self.mesh.plan(&[a, b]),
            ref points => self.mesh.plan(points),
        };
        // Under the limit by its estimate, a step must not fail it by rounding.
        let Some(plan) = plan.ok().filter(|plan| plan.cost <= limit * 1.001) else {
            offer.is_wary = true;
            return None;
        };
        let mut touch = |offers: &mut [Offer], near: u32| {
            offers[near as usize].is_stale = true;
            changed(near);
        };
        for &member in group.points() {
            for (_, triangle) in self.mesh.fan(member) {
                triangle.into_iter().for_each(|near| touch(&mut self.offers, near));
            }
        }
        self.mesh.apply(group.points(), plan.position);
        Some(())
    }

    fn price_stale_offers(&mut self) {
        let offers = self.offers.par_iter_mut().enumerate().with_min_len(PARALLEL_POINTS);
        self.evaluations += offers
            .filter(|(_, offer)| offer.is_stale)
            .map(|(point, offer)| price(self.mesh, &self.steps, point as u32, offer))
            .sum::<u64>();
    }

    fn commonest_refusal(&self) -> Stop {
        let mut counts = [Stop::Flips, Stop::Topology, Stop::Locked].map(|stop| (0, stop));
        for point in 0..self.offers.len() as u32 {
            self.steps.for_each_choice(self.mesh, point, |choice| {
                let plan = self.steps.with_group(self.mesh, point, choice, |g| self.mesh.plan(g));
                counts
                    .iter_mut()
                    .filter(|c| plan.is_err_and(|stop| stop == c.1))
                    .for_each(|c| c.0 += 1);
            });
        }
        let commonest = counts.into_iter().filter(|&(count, _)| count > 0).max_by_key(|c| c.0);
        commonest.map_or(Stop::Minimum, |(_, stop)| stop)
    }

    #[inline]
    fn excess(&self) -> usize {
        self.mesh.live_triangles.saturating_sub(self.target)
    }
}

/// Renews a point's offer, and returns how many steps that priced.
#[inline]
fn price(mesh: &Collapser, steps: &Steps, point: u32, offer: &mut Offer) -> u64 {
    let (mut best, mut evaluations) = (u64::MAX, 0);
    steps.for_each_choice(mesh, point, |choice| {
        evaluations += 1;
        let cost = match offer.is_wary {
            true => steps.with_group(mesh, point, choice, |g| mesh.plan(g).map(|plan| plan.cost)),
            false => steps.with_group(mesh, point, choice, |group| mesh.estimate(group)),
        };
        best = best.min(cost.map_or(u64::MAX, |cost| rank(cost, choice)));
    });
    let cost = if cost_of(best).is_finite() { cost_of(best) } else { f32::INFINITY };
    *offer = Offer { cost, choice: best as u32, is_stale: false, is_wary: offer.is_wary };
    evaluations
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
