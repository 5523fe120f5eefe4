//! Cluster DAGs: the GPU chooses a cut through each instance's DAG, from the pages that are resident.

use std::sync::Arc;

use super::Select;
use crate::diagnostic::Diagnostic;
use crate::pipeline::Library;
use crate::render::clusters::{ClusterPipelines, ClusterReadback, ClusterScene};
use crate::render::{
    BucketEncoder, DepthPyramid, Draw, FrameContext, FrameKind, Gpu, GpuError, GpuSelection,
    ReadbackQueue,
};
use crate::scene::Scene;
use crate::select::{Bucket, SelectionStats};
use crate::settings::{Settings, ViewMode};
use crate::viewer::ClusterStream;

pub struct Clusters {
    library: Arc<Library>,
    gpu: Option<Gpu>,
    /// Made by the first frame of each scene and pool size.
    pub stream: Option<ClusterStream>,
    /// Made by the first frame.
    pipelines: Option<ClusterPipelines>,
    readbacks: ReadbackQueue<ClusterReadback>,
}

impl Clusters {
    pub fn new(library: &Arc<Library>, gpu: Option<&Gpu>) -> Option<Self> {
        let has_dags = library.assets.iter().any(|asset| !asset.lods.cluster_dags().is_empty());
        has_dags.then(|| Self {
            library: Arc::clone(library),
            gpu: gpu.cloned(),
            stream: None,
            pipelines: None,
            readbacks: ReadbackQueue::default(),
        })
    }

    fn scene(&self) -> &ClusterScene {
        &self.stream.as_ref().expect("`select` made it").scene
    }

    fn pipelines(&self) -> &ClusterPipelines {
        self.pipelines.as_ref().expect("`upload` made them")
    }
}

impl Select for Clusters {
    fn takes_part(&self, frame: &FrameContext) -> bool {
        frame.selects_on_gpu
    }

    /// The CPU's part is only to keep pages coming.
    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        let gpu = self.gpu.as_ref().ok_or_else(|| {
            GpuError::Unsupported(
                "clusters are selected on the GPU, and the simulated clock has none".into(),
            )
        })?;
        let pool_mib = frame.settings.geometry.pool_mib;
        self.stream.take_if(|stream| stream.pool_mib != pool_mib);
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => self.stream.insert(ClusterStream::new(
                gpu,
                &self.library,
                frame.selection.scene,
                pool_mib,
            )?),
        };
        stream.update();
        Ok(SelectionStats::default())
    }

    fn selects_on_gpu(&self, _: FrameKind, scene: &Scene, _: &Settings) -> Result<bool, GpuError> {
        Ok(!scene.instances.is_empty())
    }

    fn set_scene(&mut self, _: &Scene, _: &Scene) {
        self.stream = None;
    }

    fn take_errors(&mut self) -> Vec<Diagnostic> {
        self.stream.as_mut().map_or_else(Vec::new, |stream| std::mem::take(&mut stream.errors))
    }
}

impl Draw for Clusters {
    fn upload(&mut self, gpu: &Gpu, _: &FrameContext) -> Result<(), GpuError> {
        self.pipelines.get_or_insert_with(|| ClusterPipelines::new(gpu));
        Ok(())
    }

    fn gpu_selection(&mut self) -> Option<&mut dyn GpuSelection> {
        Some(self)
    }

    fn buckets(&self) -> &[Bucket] {
        self.scene().buckets()
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.scene().bind(commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        self.scene().draw(bucket, encoder);
    }

    fn is_colored_in(&self, view: ViewMode) -> bool {
        use ViewMode::{Clusters, Level, Residency, Triangles, Wireframe};
        matches!(view, Level | Wireframe | Clusters | Triangles | Residency)
    }
}

impl GpuSelection for Clusters {
    fn select_early(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        pass: &wgpu::ComputePassDescriptor,
        frame: &FrameContext,
        pyramid: Option<&DepthPyramid>,
    ) {
        self.scene().begin_frame(gpu, encoder, frame, pyramid);
        self.pipelines().select_early(
            gpu,
            &mut encoder.begin_compute_pass(pass),
            self.scene(),
            pyramid,
        );
    }

    fn select_late(&self, gpu: &Gpu, commands: &mut wgpu::ComputePass, pyramid: &DepthPyramid) {
        self.pipelines().select_late(gpu, commands, self.scene(), pyramid);
    }

    fn start_readback(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameContext,
    ) {
        let readback = ClusterReadback::start(gpu, encoder, self.scene(), frame);
        self.readbacks.push(frame.submission, readback);
    }

    fn finish_readback(&mut self, _: &Gpu, submission: u64) -> Option<SelectionStats> {
        let (stats, feedback) = self.readbacks.pop(submission)?.finish()?;
        if let Some(stream) = &mut self.stream {
            stream.apply_feedback(feedback);
        }
        Some(stats)
    }
}
