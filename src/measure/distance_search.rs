//! The search for one switch's nearest distance within the pop budget.
//!
//! The distance is searched for against a few candidates, which are cheap to score. A survey of every
//! direction at that distance then adds candidates, and the two steps repeat until the distance has settled.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::meter::{Candidate, PopMeter, SwitchPops, directions};
use super::switch_frames::SwitchSite;
use crate::pipeline::Error;
use crate::progress::Progress;
use crate::settings::{Settings, Transition};

/// The search moves by this factor until it has passed the budget, and then bisects this many
/// times.
const SEARCH_FACTOR: f32 = 1.5;
const BISECTIONS: usize = 3;
/// The tuner starts from half as many directions again as the meter, and from none of the same.
/// So the meter is a fair check of it.
const DIRECTION_ROTATION: f32 = 1.0;
/// A survey holds for distances within this factor of the one that it was made at.
const SURVEY_RANGE: f32 = 1.3;
/// The steps, in radians, by which the search for the worst direction turns.
const TURNS: [f32; 2] = [0.3, 0.15];
/// A direction that was searched for may exceed the budget by this factor. Holding the very worst
/// direction to the budget would move every switch out for views that a player hardly ever has.
const SEARCHED_DIRECTION_SLACK: f32 = 1.1;
/// The final scores are those of this many of the worst candidates.
const REPORTED_CANDIDATES: usize = 2;

pub struct DistanceSearch<'a> {
    meter: &'a mut PopMeter,
    directions: Vec<Vec3>,
    style: Transition,
    budget: f32,
    guess: SwitchSite,
    nearest: f32,
    /// The one that last exceeded its limit comes first, since it is the likeliest to do so again.
    constraints: Vec<Constraint>,
}

/// A candidate whose pop must stay within a limit.
struct Constraint {
    candidate: Candidate,
    limit: f32,
    /// Keyed by the bits of the distance.
    scores: FxHashMap<u32, f32>,
}

impl<'a> DistanceSearch<'a> {
    pub fn new(
        meter: &'a mut PopMeter,
        settings: &Settings,
        guess: SwitchSite,
        nearest: f32,
    ) -> Self {
        Self {
            meter,
            directions: directions(settings.pops.directions * 3 / 2, DIRECTION_ROTATION),
            style: settings.transition.style,
            budget: settings.pops.max_pop,
            guess,
            nearest,
            constraints: Vec::new(),
        }
    }

    pub fn run(mut self, progress: &Progress) -> Result<SwitchPops, Error> {
        // A few directions are enough to come near the answer.
        let few: Vec<_> = self.directions.iter().copied().skip(2).step_by(4).collect();
        let candidates = self.candidates(self.guess.distance, &few, &progress.stage(0.1))?;
        self.constrain(&candidates[..candidates.len().min(2)], self.budget);
        let mut distance = self.search(progress)?;

        // The number of rounds is not known, so the first takes their whole share of the progress.
        let mut stage = progress.stage(0.6);
        let mut surveyed_at: Vec<f32> = Vec::new();
        let mut worst = candidates[0];
        while !surveyed_at.iter().any(|&at| (at / distance).ln().abs() < SURVEY_RANGE.ln()) {
            let candidates = self.candidates(distance, &self.directions.clone(), &stage)?;
            self.constrain(&candidates, self.budget);
            worst = candidates[0];
            surveyed_at.push(distance);
            distance = self.search(progress)?;
            stage = progress.stage(0.0);
        }

        let last_surveyed = surveyed_at[surveyed_at.len() - 1];
        let turned = self.turn_to_worst_direction(worst, last_surveyed, &progress.stage(0.2))?;
        self.constrain(&turned, SEARCHED_DIRECTION_SLACK * self.budget);
        distance = self.search(progress)?;
        self.report(distance, &progress.stage(0.1))
    }

    fn site_at(&self, distance: f32) -> SwitchSite {
        SwitchSite { distance, ..self.guess }
    }

    /// The candidates that are worth scoring in full, from the worst down.
    fn candidates(
        &mut self,
        distance: f32,
        directions: &[Vec3],
        progress: &Progress,
    ) -> Result<Vec<Candidate>, Error> {
        let site = self.site_at(distance);
        Ok(self.meter.find_candidates(site, directions, &[self.style], progress)?.remove(0))
    }

    fn constrain(&mut self, candidates: &[Candidate], limit: f32) {
        let constraint = |&candidate| Constraint { candidate, limit, scores: FxHashMap::default() };
        self.constraints.extend(candidates.iter().map(constraint));
    }

    /// Tries the object's axes, along which bores and flat faces line up, and then turns from the
    /// worst direction so far. Returns each candidate that was worse than all before it.
    fn turn_to_worst_direction(
        &mut self,
        mut worst: Candidate,
        distance: f32,
        progress: &Progress,
    ) -> Result<Vec<Candidate>, Error> {
        let progress = progress.stage(1.0 / (1 + TURNS.len()) as f32);
        let axes = Vec3::AXES.map(|axis| [axis, -axis]);
        let along_an_axis = self.candidates(distance, axes.as_flattened(), &progress)?[0];
        let mut found = Vec::new();
        if along_an_axis.score > worst.score {
            worst = along_an_axis;
            found.push(worst);
        }
        for turn in TURNS {
            let (across, up) = worst.direction.any_orthonormal_pair();
            let around =
                [across, -across, up, -up].map(|side| (worst.direction + side * turn).normalize());
            let best = self.candidates(distance, &around, &progress)?[0];
            if best.score > worst.score {
                worst = best;
                found.push(best);
            }
        }
        Ok(found)
    }

    /// Pops shrink with distance on the whole, though not steadily. So this moves out from the
    /// guess until the constraints hold, or in until one does not, and then bisects.
    fn search(&mut self, progress: &Progress) -> Result<f32, Error> {
        let mut far = self.guess.distance;
        let mut near;
        if self.is_within_limits(far, progress)? {
            loop {
                near = (far / SEARCH_FACTOR).max(self.nearest);
                if near == far {
                    return Ok(far);
                } else if !self.is_within_limits(near, progress)? {
                    break;
                }
                far = near;
            }
        } else {
            // The loop ends, since an object that covers no sample cannot pop.
            loop {
                near = far;
                far *= SEARCH_FACTOR;
                if self.is_within_limits(far, progress)? {
                    break;
                }
            }
        }
        for _ in 0..BISECTIONS {
            let middle = (near * far).sqrt();
            if self.is_within_limits(middle, progress)? {
                far = middle;
            } else {
                near = middle;
            }
        }
        Ok(far)
    }

    fn is_within_limits(&mut self, distance: f32, progress: &Progress) -> Result<bool, Error> {
        let site = self.site_at(distance);
        let key = distance.to_bits();
        let is_exceeded =
            |own: &Constraint| own.scores.get(&key).is_some_and(|&score| score > own.limit);
        if self.constraints.iter().any(is_exceeded) {
            return Ok(false);
        }
        for index in 0..self.constraints.len() {
            progress.advance(0.0)?;
            let constraint = &mut self.constraints[index];
            if !constraint.scores.contains_key(&key) {
                let pops = self.meter.score(site, constraint.candidate, &[self.style])?;
                constraint.scores.insert(key, pops[0].score());
            }
            if is_exceeded(constraint) {
                self.constraints[..=index].rotate_right(1);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Scores every style of transition, at the worst of the candidates that hold the budget.
    fn report(mut self, distance: f32, progress: &Progress) -> Result<SwitchPops, Error> {
        let site = self.site_at(distance);
        let score = |own: &Constraint| own.scores[&distance.to_bits()];
        self.constraints.retain(|own| own.limit == self.budget);
        self.constraints.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let worst = self.constraints.iter().take(REPORTED_CANDIDATES).map(|own| own.candidate);
        let pops = self.meter.measure_at(site, &Vec::from_iter(worst))?;
        progress.advance(1.0)?;
        Ok(pops)
    }
}
