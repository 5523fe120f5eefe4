//! From a frame's selection input to a submitted picture: each technique selects in turn, and then
//! all draw. Visible frames, reference pictures, probes and warm-ups all come through here.

use std::time::Instant;

use super::posing::Poser;
use super::techniques::TechniqueList;
use super::{FrameInput, RenderBackend, elapsed_ms};
use crate::jobs::Content;
use crate::render::{Draw, FrameContext, FrameKind, GpuError, GpuTime};
use crate::scene::Scene;
use crate::select::{SelectionInput, SelectionStats};
use crate::settings::Settings;

/// The most frames that the cluster pages of a still view can take to be asked for. The traversal
/// goes one octave of error finer each frame, and the quantised errors span 32.
const MAX_STREAMING_FRAMES: usize = 40;

pub struct SceneRenderer {
    pub backend: RenderBackend,
    pub content: Content,
    pub techniques: TechniqueList,
    /// A frame that the CPU selects more triangles for is refused. One that the GPU does is cut short.
    pub max_triangles: u64,
    poser: Poser,
    next_submission: u64,
}

/// What is known of a frame once it is submitted.
#[derive(Clone, Copy)]
pub struct SubmittedFrame {
    pub submission: u64,
    /// The statistics of the techniques that selected on the CPU.
    pub cpu_stats: SelectionStats,
    pub select_ms: f64,
}

/// What comes back once the GPU has finished a frame.
pub struct FinishedFrame {
    pub submission: u64,
    pub time: GpuTime,
    /// The statistics of the technique that selected on the GPU, if one did.
    pub gpu_stats: Option<SelectionStats>,
}

impl SceneRenderer {
    pub fn new(backend: RenderBackend, content: Content) -> Self {
        let techniques = TechniqueList::new(&content.library, backend.gpu());
        Self {
            backend,
            content,
            techniques,
            max_triangles: u64::MAX,
            poser: Poser::default(),
            next_submission: 0,
        }
    }

    /// Whether a frame of this kind is selected on the GPU.
    pub fn selects_on_gpu(
        &mut self,
        kind: FrameKind,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<bool, GpuError> {
        let mut any = false;
        for technique in self.techniques.iter_mut() {
            any |= technique.selects_on_gpu(kind, scene, settings)?;
        }
        Ok(any)
    }

    /// Selects, draws and submits one frame, without waiting for it.
    pub fn submit(
        &mut self,
        kind: FrameKind,
        selection: SelectionInput,
        settings: &Settings,
        input: &FrameInput,
    ) -> Result<SubmittedFrame, GpuError> {
        if let Some(reason) = self.backend.gpu().and_then(|gpu| gpu.why_unsupported(settings)) {
            return Err(GpuError::Unsupported(reason));
        }
        let selects_on_gpu = self.selects_on_gpu(kind, selection.scene, settings)?;
        let submission = self.next_submission;
        self.next_submission += 1;
        let mut frame = FrameContext {
            submission,
            kind,
            selection,
            settings,
            resources: &self.content.resources,
            selects_on_gpu,
            inspected: input.inspected,
            max_triangles: self.max_triangles,
        };
        let mut techniques: Vec<_> =
            self.techniques.iter_mut().filter(|t| t.takes_part(&frame)).collect();

        let start = Instant::now();
        let mut cpu_stats = SelectionStats::default();
        for technique in &mut techniques {
            let stats = technique.select(&mut frame)?;
            frame.selection.rule = frame.selection.rule.after_drawing(stats.drawn);
            cpu_stats = stats.combined_with(cpu_stats);
        }
        let select_ms = elapsed_ms(start);
        if cpu_stats.drawn.triangles > self.max_triangles {
            return Err(GpuError::TooManyTriangles(cpu_stats.drawn.triangles));
        }

        match &mut self.backend {
            RenderBackend::Gpu(renderer) => {
                let levels = techniques.iter().flat_map(|technique| technique.levels_to_pose());
                let animation = settings.view.animation.as_deref();
                self.poser.pose(
                    renderer.gpu(),
                    &self.content,
                    levels,
                    animation,
                    input.animation_seconds,
                );
                let mut drawn: Vec<_> =
                    techniques.into_iter().rev().map(|t| t as &mut dyn Draw).collect();
                renderer.draw(&frame, &mut drawn)?;
            }
            RenderBackend::Simulated(simulator) if kind.is_timed() => {
                simulator.submit(submission, cpu_stats.drawn)
            }
            RenderBackend::Simulated(_) => {}
        }
        Ok(SubmittedFrame { submission, cpu_stats, select_ms })
    }

    /// The oldest frame that has finished and is not yet reported. With `wait`, it first waits for
    /// every frame in flight.
    pub fn next_finished(&mut self, wait: bool) -> Option<FinishedFrame> {
        let (submission, time) = self.backend.next_time(wait)?;
        let gpu_stats = self.backend.gpu().and_then(|gpu| {
            let mut selections =
                self.techniques.iter_mut().filter_map(|technique| technique.gpu_selection());
            selections.find_map(|selection| selection.finish_readback(gpu, submission))
        });
        Some(FinishedFrame { submission, time, gpu_stats })
    }

    /// How many frames of a still view may be needed before its cluster pages are all resident.
    pub fn max_streaming_frames(&self, scene: &Scene) -> usize {
        let streams = self.techniques.clusters.is_some() && !scene.instances.is_empty();
        if streams { MAX_STREAMING_FRAMES } else { 0 }
    }

    /// Waits for the pages that the last frame asked for. Returns whether that frame was final: it
    /// lacked none, and another from the same place would be the same.
    pub fn wait_for_pages(&mut self) -> bool {
        let stream =
            self.techniques.clusters.as_mut().and_then(|clusters| clusters.stream.as_mut());
        stream.is_none_or(|stream| stream.wait_for_pages())
    }
}
