//! Selection of chains' levels on the CPU.

use rayon::prelude::*;

use super::chunk::Chunk;
use super::predictive::Predictive;
use super::{DrawList, LodInfo, LodThresholds, Rule, SelectionInput, SelectionStats};

/// Keeps each instance's level from frame to frame. Its buffers are reused, so it stops
/// allocating once they have grown to the scene.
pub struct ChainSelector {
    /// Indexed by object id, as `thresholds` is.
    pub(super) lod_infos: Vec<LodInfo>,
    thresholds: Vec<LodThresholds>,
    pub(super) chunks: Vec<Chunk>,
    predictive: Predictive,
    draw_list: DrawList,
}

/// An instance in the camera's view that has chosen another level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceSwitch {
    pub instance: usize,
    pub from: usize,
    pub to: usize,
    /// Its sphere's diameter on the display that levels are chosen for.
    pub size_px: f32,
}

impl ChainSelector {
    /// `lod_infos` is indexed by object id.
    pub fn new(lod_infos: Vec<LodInfo>) -> Self {
        Self {
            predictive: Predictive::new(&lod_infos),
            lod_infos,
            thresholds: Vec::new(),
            chunks: Vec::new(),
            draw_list: DrawList::default(),
        }
    }

    /// Culls the instances, chooses their levels, advances their transitions and fills the draw list.
    pub fn select(&mut self, input: &SelectionInput) -> SelectionStats {
        let Self { lod_infos, thresholds, chunks, predictive, draw_list } = self;
        Chunk::resize_all(chunks, input.scene.instances.len());
        Chunk::assign_open_leaves(chunks, input.open_leaves.as_ref());
        chunks.par_iter_mut().for_each(|chunk| chunk.cull(input, lod_infos));

        let is_lineup = !input.scene.pinned_levels.is_empty();
        let rule = if is_lineup { Rule::ForcedLevel(0.0) } else { input.rule };
        let mut stats = match rule {
            Rule::ForcedLevel(level) => {
                chunks.par_iter_mut().for_each(|chunk| chunk.force_level(level, input, lod_infos));
                Chunk::emit_all(chunks, input, lod_infos)
            }
            Rule::Thresholds { lod_bias } => {
                thresholds.clear();
                thresholds
                    .extend(lod_infos.iter().map(|info| LodThresholds::new(info, input.settings)));
                chunks.par_iter_mut().for_each(|chunk| {
                    chunk.choose_by_thresholds(lod_bias, input, thresholds);
                    chunk.choose_shading_by_size(lod_bias, input);
                    chunk.advance_transitions(input);
                });
                Chunk::emit_all(chunks, input, lod_infos)
            }
            Rule::Budget(budget, weights) => {
                predictive.select_within_budget(budget, weights, chunks, input, lod_infos)
            }
            Rule::ValueThreshold(threshold, model, weights) => {
                predictive.select_above_value(threshold, model, weights, chunks, input, lod_infos)
            }
        };
        predictive.set_previous_view(input.lod_view);

        draw_list.fill(chunks, input, lod_infos);
        stats.draws = draw_list.count_draws(lod_infos);
        stats
    }

    /// An instance's level in the last frame, if it was drawn. 1.5 is halfway from level 1 to 2.
    pub fn fractional_level(&self, instance: usize) -> Option<f32> {
        let chunk = self.chunks.iter().rfind(|chunk| chunk.first_instance <= instance)?;
        let state = chunk.states.get(instance - chunk.first_instance)?;
        (state.was_in_view && state.visibility > 0.0).then_some(state.fractional_level)
    }

    /// The switches of the last frame.
    pub fn switches(&self) -> impl Iterator<Item = InstanceSwitch> {
        self.chunks.iter().flat_map(|chunk| {
            chunk.visible.iter().filter(|visible| visible.is_in_camera_view()).filter_map(
                |visible| {
                    Some(InstanceSwitch {
                        instance: chunk.first_instance + visible.slot,
                        from: visible.switched_from?.into(),
                        to: visible.choice.level.into(),
                        size_px: visible.size_px,
                    })
                },
            )
        })
    }

    /// The result of the last [`Self::select`].
    pub fn draw_list(&self) -> &DrawList {
        &self.draw_list
    }
}
