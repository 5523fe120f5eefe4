//! Chains of discrete levels, selected on the GPU and drawn indirectly. In each frame, either this
//! or [`super::CpuChains`] takes part.

use std::sync::Arc;

use super::Select;
use crate::pipeline::Library;
use crate::render::{
    BucketEncoder, Draw, FrameContext, FrameKind, Gpu, GpuError, GpuSelection, GpuSelector,
};
use crate::scene::Scene;
use crate::select::{Bucket, SelectionStats};
use crate::settings::{Processor, Settings};

/// `auto` selects on the GPU from this many instances on.
const AUTO_MIN_INSTANCES: usize = 20_000;
/// It also needs this many for each object, since the CPU then records a draw for every bucket,
/// empty or not.
const AUTO_MIN_INSTANCES_PER_OBJECT: usize = 200;

pub struct GpuChains {
    library: Arc<Library>,
    gpu: Option<Gpu>,
    /// Made by the first frame that selects on the GPU.
    pub selector: Option<GpuSelector>,
}

impl GpuChains {
    pub fn new(library: &Arc<Library>, gpu: Option<&Gpu>) -> Option<Self> {
        library.has_chains().then(|| Self {
            library: Arc::clone(library),
            gpu: gpu.cloned(),
            selector: None,
        })
    }

    /// Why the GPU cannot select from this scene, if it cannot.
    pub fn why_unsupported(&self, scene: &Scene) -> Option<String> {
        let Some(gpu) = &self.gpu else { return Some("the simulated clock has no GPU".into()) };
        GpuSelector::why_unsupported(gpu, scene)
            .or_else(|| self.selector.as_ref()?.why_exhausted(gpu))
    }

    fn selector(&self) -> &GpuSelector {
        self.selector.as_ref().expect("`upload` made it")
    }
}

impl Select for GpuChains {
    fn takes_part(&self, frame: &FrameContext) -> bool {
        frame.selects_on_gpu
    }

    /// The CPU has nothing to select. `Renderer::draw` calls `GpuSelector::select_early`, which it
    /// reaches through [`Draw::gpu_selection`].
    fn select(&mut self, _: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        Ok(SelectionStats::default())
    }

    fn selects_on_gpu(
        &self,
        kind: FrameKind,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<bool, GpuError> {
        let needs_cpu_list = matches!(
            kind,
            FrameKind::Visible { replay: true }
                | FrameKind::Reference { .. }
                | FrameKind::WarmUp { indirect: false }
        );
        let has_nothing_to_choose = scene.instances.is_empty() || !scene.pinned_levels.is_empty();
        if needs_cpu_list || has_nothing_to_choose || settings.select.processor == Processor::Cpu {
            return Ok(false);
        }
        let is_required =
            settings.select.processor == Processor::Gpu || settings.select.occlusion_culling;
        let min_instances =
            AUTO_MIN_INSTANCES.max(AUTO_MIN_INSTANCES_PER_OBJECT * self.library.lod_infos.len());
        if !is_required && scene.instances.len() < min_instances {
            return Ok(false);
        }
        match self.why_unsupported(scene) {
            Some(reason) if is_required => Err(GpuError::Unsupported(format!(
                "selection on the GPU, and with it occlusion culling, is not possible: {reason}"
            ))),
            reason => Ok(reason.is_none()),
        }
    }

    /// Only the GPU knows which levels are drawn, so all are posed.
    fn levels_to_pose(&self) -> Vec<(usize, usize)> {
        let objects = self.library.lod_infos.iter().enumerate();
        objects
            .flat_map(|(object, info)| (0..info.levels.len()).map(move |level| (object, level)))
            .collect()
    }

    fn restart(&mut self) {
        if let Some(selector) = &mut self.selector {
            selector.restart();
        }
    }

    fn set_scene(&mut self, _: &Scene, _: &Scene) {
        if let Some(selector) = &mut self.selector {
            selector.forget_scene();
        }
    }
}

impl Draw for GpuChains {
    fn upload(&mut self, gpu: &Gpu, frame: &FrameContext) -> Result<(), GpuError> {
        let new = || GpuSelector::new(gpu, frame, &self.library.lod_infos);
        self.selector.get_or_insert_with(new).upload_scene(gpu, frame)
    }

    fn gpu_selection(&mut self) -> Option<&mut dyn GpuSelection> {
        Some(self.selector.as_mut()?)
    }

    fn buckets(&self) -> &[Bucket] {
        self.selector().buckets()
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.selector().bind(commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        self.selector().draw(bucket, encoder);
    }
}
