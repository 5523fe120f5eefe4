//! The per-instance stages of selection, over one core's share of the scene at a time.

use rayon::prelude::*;

use super::sighting::Sighting;
use super::transition::{Choice, Piece, State};
use super::{LodInfo, LodThresholds, OpenLeaves, Request, SelectionStats, shading};
use crate::settings::Transition;

/// One piece of one instance in one view.
#[derive(Clone, Copy)]
pub struct Entry {
    pub instance: u32,
    pub view: u8,
    pub piece: Piece,
    pub shading: f32,
    /// In the object's units.
    pub lift: f32,
}

impl Entry {
    pub const WHOLE: Self =
        Self { instance: 0, view: 0, piece: Piece::WHOLE, shading: 0.0, lift: 0.0 };
}

/// Large enough that scheduling is free, small enough that 5,000 instances use several cores.
const CHUNK_INSTANCES: usize = 2048;

#[derive(Default)]
pub struct Chunk {
    /// The scene index of `states[0]`.
    pub first: usize,
    pub states: Vec<State>,
    pub sightings: Vec<Sighting>,
    pub entries: Vec<Entry>,
    /// Under HLOD, the slots in open leaves, each with the dither value from which it is drawn.
    invited: Vec<(usize, f32)>,
    switches: u32,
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

    /// Hands each member of an open leaf to its chunk.
    pub fn invite(chunks: &mut [Self], open: Option<OpenLeaves>) {
        chunks.iter_mut().for_each(|chunk| chunk.invited.clear());
        let Some(OpenLeaves { tree, leaves }) = open else { return };
        for &(leaf, from) in leaves {
            for index in tree.members(&tree.nodes[leaf]).iter().map(|&index| index as usize) {
                chunks[index / CHUNK_INSTANCES].invited.push((index % CHUNK_INSTANCES, from));
            }
        }
    }

    /// Culls, and measures what is left.
    pub fn survey(&mut self, request: &Request, lod_infos: &[LodInfo]) {
        let Self { states, sightings, invited, .. } = self;
        let (instances, earlier) = (&request.scene.instances[self.first..], sightings.len());
        let sight = |(slot, from): (usize, f32)| {
            let (instance, state) = (&instances[slot], &states[slot]);
            let lod_info = &lod_infos[instance.object as usize];
            Some(Sighting { from, ..Sighting::of(slot, instance, state, request, lod_info)? })
        };
        match request.open {
            Some(_) => sightings.extend(invited.iter().copied().filter_map(sight)),
            None => sightings.extend((0..states.len()).map(|slot| (slot, 0.0)).filter_map(sight)),
        }
        // Only what was sighted last frame and again now counts as seen.
        for gone in sightings.drain(..earlier) {
            states.get_mut(gone.slot).into_iter().for_each(|state| state.seen = false);
        }
        for sighting in sightings {
            states[sighting.slot].seen = sighting.was_seen;
        }
        self.switches = 0;
    }

    /// With `c` times the demand for the finer tiers.
    pub fn shade_by_size(&mut self, c: f32, request: &Request) {
        let settings = &request.settings.shading;
        for sighting in self.sightings.iter_mut().filter(|_| settings.enabled) {
            sighting.shading =
                shading::shading_for(shading::demands(c * sighting.size_px, settings));
        }
    }

    pub fn force(&mut self, level: f32, request: &Request, lod_infos: &[LodInfo]) {
        let level =
            if request.transition.style == Transition::Hard { level.floor() } else { level };
        for sighting in &self.sightings {
            let pinned = request.scene.pinned_levels.get(self.first + sighting.slot);
            let position = pinned
                .map_or(level, |&level| level.into())
                .min(lod_infos[sighting.object].coarsest() as f32);
            let settled = State::settled(Choice { level: position as u8, shown: true });
            self.states[sighting.slot] = State { position, ..settled };
        }
    }

    pub fn choose_by_thresholds(
        &mut self,
        c: f32,
        request: &Request,
        lod_thresholds: &[LodThresholds],
    ) {
        let hysteresis = request.settings.hysteresis;
        let band = request.band();
        for sighting in &mut self.sightings {
            let (lod_thresholds, state) =
                (&lod_thresholds[sighting.object], &self.states[sighting.slot]);
            let scale = request.scene.instances[self.first + sighting.slot].scale;
            let demand = c * lod_thresholds.demand(sighting, scale, request.lod_view.size_px.y);
            let current = state.seen.then_some(state.choice.level.into());
            sighting.banded = band.map(|band| lod_thresholds.position(demand, band));
            sighting.choice.level = sighting.banded.map_or_else(
                || lod_thresholds.choose(demand, current, hysteresis) as u8,
                |place| place as u8,
            );
            sighting.choice.shown &= demand >= lod_thresholds.floor() * state.leeway(hysteresis);
        }
    }

    /// Adopts this frame's choices, and moves every transition on.
    pub fn advance(&mut self, request: &Request) {
        let progress = request.progress();
        for &Sighting { slot, choice, banded, .. } in &self.sightings {
            let state = &mut self.states[slot];
            let visible = state.seen && (state.presence > 0.0 || choice.shown);
            self.switches += u32::from(visible && state.choice != choice);
            match progress.filter(|_| visible) {
                None => *state = State::settled(choice),
                Some(progress) => {
                    state.choice = choice;
                    state.advance(progress);
                }
            }
            state.position = banded.unwrap_or(state.position);
        }
    }

    /// Turns every state into pieces to draw, and counts them.
    pub fn emit_all(
        chunks: &mut [Self],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let counts = chunks.par_iter_mut().map(|chunk| chunk.emit(request, lod_infos));
        let mut selection = counts.reduce(SelectionStats::default, SelectionStats::merge);
        selection.drawn = selection.drawn.overlapping_on(request.view);
        selection.settled = selection.settled.overlapping_on(request.view);
        selection
    }

    fn emit(&mut self, request: &Request, lod_infos: &[LodInfo]) -> SelectionStats {
        let mut selection = SelectionStats { switches: self.switches, ..SelectionStats::default() };
        self.entries.clear();
        for sighting in &self.sightings {
            let (state, lod_info) = (&self.states[sighting.slot], &lod_infos[sighting.object]);
            let level = usize::from(state.choice.level);
            if state.choice.shown {
                selection.settled += sighting.workload(lod_info, level);
                selection.can_refine |= level > 0;
                selection.can_coarsen |= level < lod_info.coarsest();
            }
            if state.presence == 0.0 {
                continue;
            }
            let lift = if request.cascades.is_empty() {
                0.0
            } else {
                sighting.lift(state, lod_info, request.settings.caster_level)
            };
            sighting.for_each_piece(
                state,
                lod_info,
                request.transition.style,
                |view, mut piece| {
                    selection.drawn += sighting.workload_of(lod_info, view, &piece);
                    if sighting.caster_offset > 0 {
                        piece.shadow_mask = Piece::WHOLE.shadow_mask;
                    }
                    for bound in piece.mask.iter_mut().chain(&mut piece.shadow_mask) {
                        *bound = sighting.from + *bound * (1.0 - sighting.from);
                    }
                    let shading = if view == 0 { sighting.shading } else { 0.0 };
                    let instance = (self.first + sighting.slot) as u32;
                    self.entries.push(Entry { instance, view, piece, shading, lift });
                },
            );
            if !sighting.is_in_view() {
                continue;
            }
            let error = lod_info.levels[state.position.ceil() as usize].error;
            selection.max_error_px = selection.max_error_px.max(error * sighting.px_per_unit);
            selection.instances_per_level[state.position as usize] += 1;
            selection.in_transition += u32::from(!state.is_settled());
        }
        selection
    }
}
