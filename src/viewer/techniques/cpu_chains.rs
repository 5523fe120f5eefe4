//! Chains of discrete levels, selected on the CPU. Subdivision surfaces and impostors are levels of
//! a chain, and so are drawn here too.

use std::sync::Arc;

use super::Select;
use crate::pipeline::Library;
use crate::render::{BucketEncoder, Draw, FrameContext, FrameKind, Gpu, GpuError, InstanceBuffer};
use crate::scene::Scene;
use crate::select::{Bucket, ChainSelector, DrawList, SelectionInput, SelectionStats};

pub struct CpuChains {
    library: Arc<Library>,
    /// Holds the levels and transitions that the user sees.
    pub selector: ChainSelector,
    /// Selects for reference pictures and probes, so that they disturb no transition.
    spare_selector: ChainSelector,
    current: CurrentList,
    /// The statistics of `selector`'s draw list, for replays.
    visible_stats: SelectionStats,
    instances: InstanceBuffer,
}

/// The draw list of the latest frame.
enum CurrentList {
    /// That of `selector`. Once it is uploaded, a frame can replay it.
    Visible {
        is_uploaded: bool,
    },
    /// That of `spare_selector`.
    Spare,
    WarmUp(DrawList),
}

impl CpuChains {
    pub fn new(library: &Arc<Library>) -> Option<Self> {
        library.has_chains().then(|| Self {
            library: Arc::clone(library),
            selector: ChainSelector::new(library.lod_infos.clone()),
            spare_selector: ChainSelector::new(library.lod_infos.clone()),
            current: CurrentList::Spare,
            visible_stats: SelectionStats::default(),
            instances: InstanceBuffer::default(),
        })
    }

    /// The draw calls that this input would take, without changing what is on screen.
    pub fn count_draws(&mut self, input: &SelectionInput) -> u32 {
        self.spare_selector.select(input).draws
    }

    fn draw_list(&self) -> &DrawList {
        match &self.current {
            CurrentList::Visible { .. } => self.selector.draw_list(),
            CurrentList::Spare => self.spare_selector.draw_list(),
            CurrentList::WarmUp(list) => list,
        }
    }
}

impl Select for CpuChains {
    fn takes_part(&self, frame: &FrameContext) -> bool {
        !frame.selects_on_gpu
    }

    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        let input = &frame.selection;
        Ok(match frame.kind {
            FrameKind::Visible { replay } => {
                if !(replay && matches!(self.current, CurrentList::Visible { .. })) {
                    self.visible_stats = self.selector.select(input);
                    self.current = CurrentList::Visible { is_uploaded: false };
                }
                self.visible_stats
            }
            FrameKind::Reference { .. } | FrameKind::Probe => {
                self.current = CurrentList::Spare;
                self.spare_selector.select(input)
            }
            FrameKind::WarmUp { .. } => {
                // Probes follow a warm-up, and must not depend on what was selected before them.
                self.spare_selector = ChainSelector::new(self.library.lod_infos.clone());
                self.current =
                    CurrentList::WarmUp(DrawList::for_warm_up(&self.library.lod_infos, input));
                SelectionStats::default()
            }
        })
    }

    fn levels_to_pose(&self) -> Vec<(usize, usize)> {
        self.buckets().iter().map(|bucket| (bucket.object, bucket.level)).collect()
    }

    fn restart(&mut self) {
        self.selector = ChainSelector::new(self.library.lod_infos.clone());
        self.current = CurrentList::Spare;
    }

    /// States are kept by index, so they last only if instances were moved or added at the end.
    fn set_scene(&mut self, old: &Scene, new: &Scene) {
        let mut pairs = old.instances.iter().zip(&new.instances);
        if new.instances.len() < old.instances.len()
            || pairs.any(|(old, new)| old.object != new.object)
        {
            self.restart();
        }
    }
}

impl Draw for CpuChains {
    fn upload(&mut self, gpu: &Gpu, _: &FrameContext) -> Result<(), GpuError> {
        let list = match &mut self.current {
            CurrentList::Visible { is_uploaded: true } => return Ok(()),
            CurrentList::Visible { is_uploaded } => {
                *is_uploaded = true;
                self.selector.draw_list()
            }
            CurrentList::Spare => self.spare_selector.draw_list(),
            CurrentList::WarmUp(list) => list,
        };
        self.instances.write(gpu, &list.instances)
    }

    fn buckets(&self) -> &[Bucket] {
        &self.draw_list().buckets
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.instances.bind(commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        encoder.draw_level(encoder.resources(), bucket.object);
    }
}
