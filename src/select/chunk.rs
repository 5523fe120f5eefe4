//! The per-instance stages of selection. Each runs over one chunk of the scene, on one core.

use rayon::prelude::*;

use super::transition::{InstanceState, LevelDraw, LodChoice};
use super::visible_instance::VisibleInstance;
use super::{LodInfo, LodThresholds, OpenLeaves, SelectionInput, SelectionStats, shading};
use crate::settings::Transition;

/// Large enough that scheduling is free, small enough that 5,000 instances use several cores.
const CHUNK_INSTANCES: usize = 2048;

/// An entry of the draw list before it is sorted: one level of one instance in one view.
#[derive(Clone, Copy)]
pub struct DrawEntry {
    pub instance: u32,
    pub view: u8,
    pub draw: LevelDraw,
    pub shading_tier: f32,
    /// The shadow's normal bias, in the object's units.
    pub normal_bias: f32,
}

impl DrawEntry {
    pub const WHOLE: Self =
        Self { instance: 0, view: 0, draw: LevelDraw::WHOLE, shading_tier: 0.0, normal_bias: 0.0 };
}

/// A run of the scene's instances. A "slot" is an index within it.
#[derive(Default)]
pub struct Chunk {
    /// The scene's index of the instance in slot 0.
    pub first_instance: usize,
    /// Indexed by slot, and kept from frame to frame.
    pub states: Vec<InstanceState>,
    pub visible: Vec<VisibleInstance>,
    pub entries: Vec<DrawEntry>,
    /// Under HLOD, the slots that are in open leaves, each with its
    /// [`VisibleInstance::dither_start`].
    open_slots: Vec<(usize, f32)>,
    switches: u32,
}

impl Chunk {
    /// Makes the chunks hold `count` instances. Those that stay keep their state.
    pub fn resize_all(chunks: &mut Vec<Self>, count: usize) {
        chunks.resize_with(count.div_ceil(CHUNK_INSTANCES), Self::default);
        for (index, chunk) in chunks.iter_mut().enumerate() {
            chunk.first_instance = index * CHUNK_INSTANCES;
            let slots = CHUNK_INSTANCES.min(count - chunk.first_instance);
            chunk.states.resize(slots, InstanceState::default());
        }
    }

    /// Assigns each member of an open HLOD leaf to its chunk.
    pub fn assign_open_leaves(chunks: &mut [Self], open_leaves: Option<&OpenLeaves>) {
        for chunk in chunks.iter_mut() {
            chunk.open_slots.clear();
        }
        let Some(OpenLeaves { tree, leaves }) = open_leaves else { return };
        for &(leaf, dither_start) in leaves.iter() {
            for index in tree.members(&tree.nodes[leaf]).iter().map(|&index| index as usize) {
                let slot = index % CHUNK_INSTANCES;
                chunks[index / CHUNK_INSTANCES].open_slots.push((slot, dither_start));
            }
        }
    }

    /// Fills [`Self::visible`] with the instances that pass frustum culling.
    pub fn cull(&mut self, input: &SelectionInput, lod_infos: &[LodInfo]) {
        let Self { states, visible, open_slots, .. } = self;
        let instances = &input.scene.instances[self.first_instance..];
        let previously_visible = visible.len();
        let cull = |(slot, dither_start): (usize, f32)| {
            let instance = &instances[slot];
            let lod_info = &lod_infos[instance.object as usize];
            let passed = VisibleInstance::cull(slot, instance, &states[slot], input, lod_info)?;
            Some(VisibleInstance { dither_start, ..passed })
        };
        match input.open_leaves {
            Some(_) => visible.extend(open_slots.iter().copied().filter_map(cull)),
            None => visible.extend((0..states.len()).map(|slot| (slot, 0.0)).filter_map(cull)),
        }
        // `was_in_view` stays set only for instances that are visible in both frames. Going through
        // the two lists spares a pass over all the states.
        for previous in visible.drain(..previously_visible) {
            if let Some(state) = states.get_mut(previous.slot) {
                state.was_in_view = false;
            }
        }
        for current in visible {
            states[current.slot].was_in_view = current.was_in_view;
        }
        self.switches = 0;
    }

    /// Sets every visible instance to one level, or in a lineup to its own pinned level.
    pub fn force_level(&mut self, level: f32, input: &SelectionInput, lod_infos: &[LodInfo]) {
        let level = if input.transition.style == Transition::Hard { level.floor() } else { level };
        for visible in &self.visible {
            let pinned = input.scene.pinned_levels.get(self.first_instance + visible.slot);
            let fractional_level = pinned
                .map_or(level, |&level| level.into())
                .min(lod_infos[visible.object].coarsest() as f32);
            let choice = LodChoice { level: fractional_level as u8, shown: true };
            self.states[visible.slot] =
                InstanceState { fractional_level, ..InstanceState::settled(choice) };
        }
    }

    /// `thresholds` is indexed by object id.
    pub fn choose_by_thresholds(
        &mut self,
        lod_bias: f32,
        input: &SelectionInput,
        thresholds: &[LodThresholds],
    ) {
        let hysteresis = input.settings.hysteresis;
        let band = input.transition_band();
        for visible in &mut self.visible {
            let thresholds = &thresholds[visible.object];
            let state = &self.states[visible.slot];
            let scale = input.scene.instances[self.first_instance + visible.slot].scale;
            let value =
                lod_bias * thresholds.metric_value(visible, scale, input.lod_view.size_px.y);
            let current = state.was_in_view.then_some(state.choice.level.into());
            visible.level_in_band = band.map(|band| thresholds.level_in_band(value, band));
            visible.choice.level = match visible.level_in_band {
                Some(level) => level as u8,
                None => thresholds.choose_level(value, current, hysteresis) as u8,
            };
            visible.choice.shown &=
                value >= thresholds.cull_threshold() * state.hysteresis_scale(hysteresis);
        }
    }

    pub fn choose_shading_by_size(&mut self, lod_bias: f32, input: &SelectionInput) {
        let settings = &input.settings.shading;
        if !settings.enabled {
            return;
        }
        for visible in &mut self.visible {
            let ratios = shading::threshold_ratios(lod_bias * visible.size_px, settings);
            visible.shading_tier = shading::shading_tier_for(ratios);
        }
    }

    /// Adopts this frame's choices, and moves every transition one frame towards its choice.
    pub fn advance_transitions(&mut self, input: &SelectionInput) {
        let step = input.transition_step();
        for visible in &mut self.visible {
            let VisibleInstance { slot, choice, level_in_band, .. } = *visible;
            let state = &mut self.states[slot];
            let is_change_visible = state.was_in_view && (state.visibility > 0.0 || choice.shown);
            self.switches += u32::from(is_change_visible && state.choice != choice);
            visible.switched_from = Some(state.choice.level)
                .filter(|&from| is_change_visible && choice.shown && from != choice.level);
            match step.filter(|_| is_change_visible) {
                Some(step) => state.advance_towards(choice, step),
                None => *state = InstanceState::settled(choice),
            }
            state.fractional_level = level_in_band.unwrap_or(state.fractional_level);
        }
    }

    /// Fills each chunk's [`Self::entries`] from its states, and sums the statistics.
    pub fn emit_all(
        chunks: &mut [Self],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> SelectionStats {
        let of_chunks = chunks.par_iter_mut().map(|chunk| chunk.emit(input, lod_infos));
        let mut stats = of_chunks.reduce(SelectionStats::default, SelectionStats::merge_chunks);
        stats.drawn = stats.drawn.without_overdraw(input.view);
        stats.settled = stats.settled.without_overdraw(input.view);
        stats
    }

    fn emit(&mut self, input: &SelectionInput, lod_infos: &[LodInfo]) -> SelectionStats {
        let mut stats = SelectionStats { switches: self.switches, ..SelectionStats::default() };
        self.entries.clear();
        for visible in &self.visible {
            let state = &self.states[visible.slot];
            let lod_info = &lod_infos[visible.object];
            let level = usize::from(state.choice.level);
            if state.choice.shown {
                stats.settled += visible.settled_workload(lod_info, level);
                stats.can_refine |= level > 0;
                stats.can_coarsen |= level < lod_info.coarsest();
            }
            if state.visibility == 0.0 {
                continue;
            }
            let instance = (self.first_instance + visible.slot) as u32;
            let normal_bias = if input.cascades.is_empty() {
                0.0
            } else {
                visible.normal_bias(state, lod_info, input.settings.caster_level)
            };
            visible.for_each_level_draw(
                state,
                lod_info,
                input.transition.style,
                |view, mut draw| {
                    stats.drawn += visible.draw_workload(lod_info, view, &draw);
                    if visible.caster_offset > 0 {
                        draw.shadow_dither_range = LevelDraw::WHOLE.shadow_dither_range;
                    }
                    for bound in draw.dither_range.iter_mut().chain(&mut draw.shadow_dither_range) {
                        *bound = visible.dither_start + *bound * (1.0 - visible.dither_start);
                    }
                    let shading_tier = if view == 0 { visible.shading_tier } else { 0.0 };
                    self.entries.push(DrawEntry {
                        instance,
                        view,
                        draw,
                        shading_tier,
                        normal_bias,
                    });
                },
            );
            if !visible.is_in_camera_view() {
                continue;
            }
            let error = lod_info.levels[state.fractional_level.ceil() as usize].error;
            stats.max_error_px = stats.max_error_px.max(error * visible.px_per_object_unit);
            stats.instances_per_level[state.fractional_level as usize] += 1;
            stats.in_transition += u32::from(!state.is_settled());
        }
        stats
    }
}
