//! Hierarchical LOD: each distant node of a tree over the scene is drawn as one proxy. The members
//! of the remaining leaves are left to the chains.

use std::sync::Arc;

use super::Select;
use crate::diagnostic::Diagnostic;
use crate::render::{BucketEncoder, Draw, FrameContext, Gpu, GpuError, InstanceBuffer};
use crate::scene::Scene;
use crate::select::{Bucket, DrawList, OpenLeaves, SelectionStats};
use crate::settings::ViewMode;
use crate::viewer::HlodState;

pub struct Hlod {
    pub state: HlodState,
    /// The cut's proxies. Each bucket has a node in place of an object.
    pub draw_list: DrawList,
    instances: InstanceBuffer,
}

impl Hlod {
    pub fn new(state: HlodState) -> Self {
        Self { state, draw_list: DrawList::default(), instances: InstanceBuffer::default() }
    }
}

impl Select for Hlod {
    /// Reference pictures and probes draw every instance itself, and so advance no fade.
    fn takes_part(&self, frame: &FrameContext) -> bool {
        frame.kind.is_visible()
    }

    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        let uses_proxies = self.state.select_cut(&frame.selection);
        let HlodState { tree, cut, .. } = &self.state;
        self.draw_list.fill_with_proxies(&cut.proxy_draws, tree);
        if uses_proxies {
            let leaves = Arc::clone(&cut.open);
            frame.selection.open_leaves = Some(OpenLeaves { tree: Arc::clone(tree), leaves });
        }
        Ok(cut.stats.into())
    }

    fn restart(&mut self) {
        self.state.cut.restart();
    }

    fn set_scene(&mut self, _: &Scene, new: &Scene) {
        self.state.set_scene(new);
    }

    fn take_errors(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.state.errors)
    }
}

impl Draw for Hlod {
    fn upload(&mut self, gpu: &Gpu, _: &FrameContext) -> Result<(), GpuError> {
        self.instances.write(gpu, &self.draw_list.instances)
    }

    fn buckets(&self) -> &[Bucket] {
        &self.draw_list.buckets
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.instances.bind(commands);
    }

    /// Each proxy is the only object of resources of its own.
    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        encoder.draw_level(self.state.resources_of(bucket.object), 0);
    }

    fn is_colored_in(&self, view: ViewMode) -> bool {
        view == ViewMode::Proxies
    }

    fn waits_for_pipelines(&self) -> bool {
        self.state.waits_for_pipelines
    }

    /// A proxy's faces are a few pixels wide, so it is lit at the vertices. With shadows, which do
    /// vary across a face, it is matte.
    fn fixed_shading_tier(&self, has_shadows: bool) -> Option<usize> {
        Some(if has_shadows { 1 } else { 2 })
    }
}
