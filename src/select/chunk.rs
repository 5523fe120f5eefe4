//! The per-instance stages of selection, over one core's share of the scene at a time.

use std::f32::consts::FRAC_PI_4;

use glam::Vec2;
use rayon::prelude::*;

use super::transition::{Choice, Piece, State};
use super::{Ladder, Profile, Request, Selection, Workload};
use crate::scene::{Instance, View};
use crate::settings::Transition;

/// Large enough that scheduling is free, small enough that 5,000 instances use several cores.
const CHUNK_INSTANCES: usize = 2048;

#[derive(Default)]
pub struct Chunk {
    /// The scene index of `states[0]`.
    pub first: usize,
    pub states: Vec<State>,
    pub sightings: Vec<Sighting>,
    /// Each with its instance's index in the scene.
    pub pieces: Vec<(u32, Piece)>,
    switches: u32,
}

/// An instance in view, as the LOD camera measures it.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// Its index in the chunk.
    pub slot: usize,
    pub object: usize,
    /// To the sphere's centre.
    pub distance: f32,
    /// At the sphere's nearest point, per unit of the object: ρ is ε times this.
    pub px_per_unit: f32,
    /// The sphere's diameter.
    pub size_px: f32,
    pub covered_px: f32,
    /// What a unit of error is worth to predictive selection.
    pub weight: f32,
    pub choice: Choice,
    /// Its place in the chain, where that follows from distance and not from time.
    pub banded: Option<f32>,
}

impl Chunk {
    /// Makes the chunks hold `count` instances. Those that stay keep their state.
    pub fn cover(chunks: &mut Vec<Self>, count: usize) {
        chunks.resize_with(count.div_ceil(CHUNK_INSTANCES), Self::default);
        for (index, chunk) in chunks.iter_mut().enumerate() {
            chunk.first = index * CHUNK_INSTANCES;
            chunk.states.resize(CHUNK_INSTANCES.min(count - chunk.first), State::default());
        }
    }

    /// Culls against the frustum, and measures what is left.
    pub fn survey(&mut self, request: &Request, profiles: &[Profile]) {
        let Request { view, lod_view, settings, .. } = request;
        self.sightings.clear();
        self.switches = 0;
        let instances = &request.scene.instances[self.first..];
        for (slot, (state, instance)) in self.states.iter_mut().zip(instances).enumerate() {
            let profile = &profiles[instance.object as usize];
            let radius = profile.radius * instance.scale;
            if settings.frustum_culling && !view.sees(instance.center, radius) {
                state.seen = false;
                continue;
            }
            let distance = instance.center.distance(lod_view.eye);
            let size_px = 2.0 * radius * lod_view.px_per_unit(distance);
            let spare =
                if state.seen && state.choice.shown { 1.0 - settings.hysteresis } else { 1.0 };
            self.sightings.push(Sighting {
                slot,
                object: instance.object as usize,
                distance,
                px_per_unit: instance.scale * lod_view.px_per_unit(distance - radius),
                size_px,
                covered_px: profile.fill * disc_on_screen(view, instance, radius),
                weight: 0.0,
                banded: None,
                choice: Choice { level: 0, shown: size_px >= settings.cull_px * spare },
            });
        }
    }

    pub fn force(&mut self, level: f32, request: &Request, profiles: &[Profile]) {
        let level =
            if request.transition.style == Transition::Hard { level.floor() } else { level };
        for sighting in &self.sightings {
            let pinned = request.scene.pinned_levels.get(self.first + sighting.slot);
            let position = pinned
                .map_or(level, |&level| level.into())
                .min(profiles[sighting.object].coarsest() as f32);
            let settled = State::settled(Choice { level: position as u8, shown: true });
            self.states[sighting.slot] = State { position, ..settled };
        }
    }

    pub fn choose_by_thresholds(&mut self, c: f32, request: &Request, ladders: &[Ladder]) {
        let hysteresis = request.settings.hysteresis;
        let band = request.transition.band.filter(|_| request.transition.style != Transition::Hard);
        for sighting in &mut self.sightings {
            let (ladder, state) = (&ladders[sighting.object], &self.states[sighting.slot]);
            let scale = request.scene.instances[self.first + sighting.slot].scale;
            let demand = c * ladder.demand(sighting, scale, request.lod_view.size_px.y);
            let current = state.seen.then_some(state.choice.level.into());
            let spare = if state.seen && state.choice.shown { 1.0 - hysteresis } else { 1.0 };
            sighting.banded = band.map(|band| ladder.position(demand, band));
            sighting.choice.level = sighting.banded.map_or_else(
                || ladder.choose(demand, current, hysteresis) as u8,
                |place| place as u8,
            );
            sighting.choice.shown &= demand >= ladder.floor() * spare;
        }
    }

    /// Adopts this frame's choices, and moves every transition on.
    pub fn advance(&mut self, request: &Request) {
        let instant =
            request.transition.style == Transition::Hard || request.transition.seconds == 0.0;
        let progress = request.seconds / request.transition.seconds;
        for &Sighting { slot, choice, banded, .. } in &self.sightings {
            let state = &mut self.states[slot];
            let visible = state.seen && (state.presence > 0.0 || choice.shown);
            self.switches += u32::from(visible && state.choice != choice);
            if instant || !visible {
                *state = State::settled(choice);
            } else {
                state.choice = choice;
                state.advance(progress);
            }
            state.position = banded.unwrap_or(state.position);
        }
    }

    /// Turns every state into pieces to draw, and counts them.
    pub fn emit_all(chunks: &mut [Self], request: &Request, profiles: &[Profile]) -> Selection {
        let counts =
            chunks.par_iter_mut().map(|chunk| chunk.emit(request.transition.style, profiles));
        let mut selection = counts.reduce(Selection::default, Selection::merge);
        selection.drawn = selection.drawn.overlapping_on(request.view);
        selection.settled = selection.settled.overlapping_on(request.view);
        selection
    }

    fn emit(&mut self, style: Transition, profiles: &[Profile]) -> Selection {
        let mut selection = Selection { switches: self.switches, ..Selection::default() };
        self.pieces.clear();
        for sighting in &self.sightings {
            let (state, profile) = (&self.states[sighting.slot], &profiles[sighting.object]);
            let level = usize::from(state.choice.level);
            if state.choice.shown {
                selection.settled += sighting.workload(profile, level);
                selection.can_refine |= level > 0;
                selection.can_coarsen |= level < profile.coarsest();
            }
            if state.presence == 0.0 {
                continue;
            }
            for piece in state.pieces(profile, style) {
                selection.drawn += sighting.workload(profile, piece.level);
                self.pieces.push(((self.first + sighting.slot) as u32, piece));
            }
            let error = profile.levels[state.position.ceil() as usize].error;
            selection.max_error_px = selection.max_error_px.max(error * sighting.px_per_unit);
            selection.instances_per_level[state.position as usize] += 1;
            selection.in_transition += u32::from(!state.is_settled());
        }
        selection
    }
}

impl Sighting {
    pub fn workload(&self, profile: &Profile, level: usize) -> Workload {
        Workload {
            instances: 1,
            triangles: profile.levels[level].triangles.into(),
            pixels: self.covered_px,
        }
    }
}

/// Roughly how many pixels of a sphere's disc lie inside the viewport.
fn disc_on_screen(view: &View, instance: &Instance, radius: f32) -> f32 {
    let center = view.project(instance.center, radius);
    let reach = radius * view.px_per_unit(instance.center.distance(view.eye).max(radius));
    let half = view.size_px / 2.0;
    let square = ((center + reach).min(half) - (center - reach).max(-half)).max(Vec2::ZERO);
    FRAC_PI_4 * square.element_product()
}
