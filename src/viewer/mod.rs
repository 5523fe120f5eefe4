//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod backend;
mod calibration;
mod cluster_stream;
mod frame;
mod hlod_state;
mod inspection;
mod object_viewer;
mod posing;
mod scene_renderer;
mod simulator;
mod techniques;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use backend::RenderBackend;
pub use cluster_stream::ClusterStream;
pub use frame::{FrameInput, FrameStats};
pub use hlod_state::HlodState;
pub use inspection::Inspection;
pub use object_viewer::ObjectViewer;

use self::calibration::Calibration;
use self::frame::FrameViews;
use self::scene_renderer::{FinishedFrame, SceneRenderer, SubmittedFrame};
use self::techniques::Hlod;
use crate::diagnostic::Diagnostic;
use crate::jobs::Content;
use crate::lod::progressive::Progressive;
use crate::pipeline::Library;
use crate::progress::Progress;
use crate::render::{FrameKind, GpuError, GpuSelector, Renderer};
use crate::scene::{Camera, Scene, TooManyInstances, View};
use crate::select::{Controller, CostModel, Rule, SelectionInput, SelectionStats};
use crate::settings::{Compare, HlodSettings, SceneSettings, Settings};
use crate::units::elapsed_ms;

pub struct Viewer {
    scene_renderer: SceneRenderer,
    scene: Scene,
    controller: Controller,
    calibration: Option<Calibration>,
    /// From 0 to 1 once a second. A flip comparison shows the reference in the second half.
    flip_phase: f32,
    /// Where the last frame was selected, if there has been one since the last restart.
    selected_on_gpu: Option<bool>,
    /// The newest statistics that were read back from the GPU. They stand in for those of a frame
    /// that is still in flight.
    latest_gpu_stats: SelectionStats,
    /// The visible frames that are waiting for their times, each with the part of its selection
    /// statistics that the CPU knows.
    in_flight: VecDeque<(FrameStats, SelectionStats)>,
    /// The longest that a frame waits for the adapter to keep up. Without it, there is no limit.
    pub max_wait: Option<Duration>,
    is_behind: bool,
}

impl Viewer {
    pub fn new(
        backend: RenderBackend,
        content: Content,
        layout: &SceneSettings,
    ) -> Result<Self, TooManyInstances> {
        let scene = content.library.scene(layout)?;
        Ok(Self::of_scene(backend, content, scene))
    }

    pub fn of_scene(mut backend: RenderBackend, content: Content, scene: Scene) -> Self {
        backend.set_scene(&scene, &content.library.lod_infos);
        Self {
            scene_renderer: SceneRenderer::new(backend, content),
            scene,
            controller: Controller::default(),
            calibration: None,
            flip_phase: 0.0,
            selected_on_gpu: None,
            latest_gpu_stats: SelectionStats::default(),
            in_flight: VecDeque::new(),
            max_wait: None,
            is_behind: false,
        }
    }

    /// Selects and draws. The statistics lack their times, which come later from [`Self::timed`].
    pub fn frame(
        &mut self,
        settings: &Settings,
        input: &FrameInput,
    ) -> Result<FrameStats, GpuError> {
        self.update_hlod(&settings.hlod);
        let kind = FrameKind::Visible { replay: input.replay };
        let selected_on_gpu = self.scene_renderer.selects_on_gpu(kind, &self.scene, settings)?;
        if self.selected_on_gpu == Some(!selected_on_gpu) {
            // The instance states on the other processor are stale.
            self.restart_techniques();
        }
        self.selected_on_gpu = Some(selected_on_gpu);

        let views = FrameViews::new(&input.camera, settings, &self.scene).cropped(input.crop);
        let rule = self.controller.rule(settings, input.frozen.is_some());
        let selection = SelectionInput {
            lod_view: &input.frozen.unwrap_or_else(|| self.lod_view(&input.camera, settings)),
            transition: self.controller.transition(settings),
            seconds: input.seconds,
            ..views.selection_input(&self.scene, settings, rule)
        };

        self.flip_phase = (self.flip_phase + input.seconds).fract();
        if settings.view.compare != Compare::Off {
            let flips = settings.view.compare == Compare::Flip;
            let wipe = if flips { (2.0 * self.flip_phase).floor() } else { settings.view.wipe };
            let rule = Rule::ForcedLevel(settings.view.reference_level as f32);
            let reference = SelectionInput { rule, ..selection.clone() };
            self.scene_renderer.submit(
                FrameKind::Reference { wipe },
                reference,
                settings,
                input,
            )?;
        }

        let start = Instant::now();
        let SubmittedFrame { submission, cpu_stats, select_ms } =
            self.scene_renderer.submit(kind, selection, settings, input)?;
        let selection_stats = if selected_on_gpu {
            self.latest_gpu_stats.combined_with(cpu_stats)
        } else {
            cpu_stats
        };
        let stats = FrameStats {
            submission,
            policy: settings.select.policy,
            rule,
            frozen: input.frozen.is_some(),
            selected_on_gpu,
            selection: selection_stats,
            predicted_ms: self.predicted_ms(&selection_stats),
            select_ms,
            cpu_ms: elapsed_ms(start),
            gpu: None,
            ms: 0.0,
        };
        self.in_flight.push_back((stats, cpu_stats));
        self.await_adapter();
        Ok(stats)
    }

    /// Waits up to [`Self::max_wait`] for the adapter to be ready for another frame.
    pub fn await_adapter(&mut self) {
        self.is_behind = !self.scene_renderer.backend.throttle(self.max_wait);
    }

    /// Bounds the triangles of every frame from now on.
    pub fn set_max_triangles(&mut self, triangles: u64) {
        self.scene_renderer.max_triangles = triangles;
    }

    /// Whether the next frame will be selected on the GPU.
    pub fn selects_on_gpu(&mut self, settings: &Settings) -> bool {
        let kind = FrameKind::Visible { replay: false };
        self.scene_renderer.selects_on_gpu(kind, &self.scene, settings) == Ok(true)
    }

    /// Whether the last wait for the adapter timed out.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// The oldest frame whose time has come back, which the controller also learns from. With
    /// `wait`, it first waits for every frame in flight.
    pub fn timed(&mut self, settings: &Settings, wait: bool) -> Option<FrameStats> {
        let FinishedFrame { submission, time, gpu_stats } =
            self.scene_renderer.next_finished(wait)?;
        let (mut stats, cpu_stats) = std::iter::from_fn(|| self.in_flight.pop_front())
            .find(|(stats, _)| stats.submission == submission)?;
        if let Some(gpu_stats) = gpu_stats {
            self.latest_gpu_stats = gpu_stats;
            stats.selection = gpu_stats.combined_with(cpu_stats);
            stats.predicted_ms = self.predicted_ms(&stats.selection);
            stats.select_ms = time.selecting_ms();
        }
        stats.gpu = Some(time);
        stats.ms = self.scene_renderer.backend.frame_ms(stats.cpu_ms, time.total_ms);
        self.controller.observe(stats.rule, &stats.selection, stats.ms, settings, stats.frozen);
        Some(stats)
    }

    /// Instances that stay keep their levels and transitions, if the CPU selects.
    pub fn set_scene(&mut self, scene: Scene) {
        let SceneRenderer { backend, content, techniques, .. } = &mut self.scene_renderer;
        backend.set_scene(&scene, &content.library.lod_infos);
        for technique in techniques.iter_mut() {
            technique.set_scene(&self.scene, &scene);
        }
        if let Some(calibration) = &mut self.calibration {
            calibration.set_scene(&scene);
        }
        self.scene = scene;
    }

    /// Forgets levels, transitions and the controller's state, so that the next frame is settled
    /// and a flight does not depend on what went before it.
    pub fn restart(&mut self) {
        self.flush();
        self.restart_techniques();
        self.reset_controller();
    }

    /// Resets the frame-time controller, but keeps its cost model.
    pub fn reset_controller(&mut self) {
        self.controller.restart();
    }

    fn restart_techniques(&mut self) {
        for technique in self.scene_renderer.techniques.iter_mut() {
            technique.restart();
        }
        self.selected_on_gpu = None;
        self.latest_gpu_stats = SelectionStats::default();
    }

    /// Draws one of the start-up probes that the policy's cost model is fitted to, if any is
    /// left. Returns whether it did. The picture is not meant to be shown.
    pub fn calibrate(&mut self, settings: &Settings) -> Result<bool, GpuError> {
        if !Controller::needs_model(settings) {
            return Ok(false);
        }
        let on_gpu = self.scene_renderer.selects_on_gpu(FrameKind::Probe, &self.scene, settings)?;
        let mut calibration = match self.calibration.take() {
            Some(calibration) if calibration.is_valid_for(settings, on_gpu) => calibration,
            _ => {
                self.warm_pipelines(settings)?;
                Calibration::new(settings, on_gpu, &self.scene)
            }
        };
        let draws_probe = !calibration.is_finished();
        if draws_probe {
            self.flush();
            calibration.draw_probe(&mut self.scene_renderer, &self.scene, settings)?;
            if calibration.is_finished() {
                self.controller.calibrate(calibration.samples());
            }
        }
        self.calibration = Some(calibration);
        Ok(draws_probe)
    }

    /// Has the driver compile every pipeline that these settings can need.
    pub fn warm_pipelines(&mut self, settings: &Settings) -> Result<(), GpuError> {
        self.flush();
        let input = &FrameInput::default();
        let views = FrameViews::new(&input.camera, settings, &self.scene);
        let selection = SelectionInput {
            transition: settings.transition,
            ..views.selection_input(&self.scene, settings, self.controller.rule(settings, false))
        };
        let [direct, indirect] = [false, true].map(|indirect| FrameKind::WarmUp { indirect });
        let draws_indirectly =
            self.scene_renderer.selects_on_gpu(indirect, &self.scene, settings)?;
        self.scene_renderer.submit(direct, selection.clone(), settings, input)?;
        if draws_indirectly {
            self.scene_renderer.submit(indirect, selection, settings, input)?;
        }
        self.flush();
        Ok(())
    }

    /// Starts, changes or ends HLOD as the settings say, and takes in the proxies that have arrived.
    pub fn update_hlod(&mut self, settings: &HlodSettings) -> Option<&mut HlodState> {
        let SceneRenderer { backend, content, techniques, .. } = &mut self.scene_renderer;
        let scene = &self.scene;
        let is_wanted = settings.enabled
            && content.library.has_chains()
            && scene.pinned_levels.is_empty()
            && !scene.instances.is_empty();
        techniques.hlod.take_if(|hlod| !is_wanted || hlod.state.settings != *settings);
        if !is_wanted {
            return None;
        }
        let new = || Hlod::new(HlodState::new(&content.library, scene, *settings, backend.gpu()));
        let state = &mut techniques.hlod.get_or_insert_with(new).state;
        state.receive_proxies(scene);
        Some(state)
    }

    /// Waits until no proxy is being built or loaded.
    pub fn await_proxies(&mut self, settings: &HlodSettings, progress: &Progress) {
        let mut reported = 0.0;
        while let Some(hlod) = self.update_hlod(settings).filter(|hlod| hlod.is_busy()) {
            let fraction = hlod.progress().unwrap_or(reported);
            let _ = progress.advance(fraction - reported);
            reported = fraction;
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Draws the same frame until the cluster pool has the pages that it asks for, or is full.
    pub fn await_pages(&mut self, settings: &Settings, input: &FrameInput) -> Result<(), GpuError> {
        for _ in 0..self.scene_renderer.max_streaming_frames(&self.scene) {
            self.frame(settings, input)?;
            self.flush();
            if self.scene_renderer.wait_for_pages() {
                break;
            }
        }
        Ok(())
    }

    /// Waits for the frames in flight, and discards their times.
    fn flush(&mut self) {
        while self.scene_renderer.next_finished(true).is_some() {}
        self.in_flight.clear();
    }

    /// The draw calls that this view would take with HLOD off.
    pub fn draw_count_without_proxies(
        &mut self,
        settings: &Settings,
        camera: &Camera,
        frozen: Option<View>,
    ) -> u32 {
        let views = FrameViews::new(camera, settings, &self.scene);
        let selection = SelectionInput {
            lod_view: &frozen.unwrap_or_else(|| self.lod_view(camera, settings)),
            ..views.selection_input(&self.scene, settings, self.controller.rule(settings, false))
        };
        let chains = self.scene_renderer.techniques.cpu_chains.as_mut();
        chains.map_or(0, |chains| chains.count_draws(&selection))
    }

    fn predicted_ms(&self, stats: &SelectionStats) -> Option<f64> {
        self.controller.model().map(|model| model.cost(stats.drawn))
    }

    /// The view that levels are chosen for, when the camera is here.
    pub fn lod_view(&self, camera: &Camera, settings: &Settings) -> View {
        View::new(camera, &settings.lod_view_settings(), &self.scene.dimensions)
    }

    /// Why chains cannot be selected on this adapter's GPU, if they cannot.
    pub fn why_cannot_select_on_gpu(&self) -> Option<String> {
        match &self.scene_renderer.techniques.gpu_chains {
            Some(chains) => chains.why_unsupported(&self.scene),
            None => GpuSelector::why_unsupported(self.scene_renderer.backend.gpu()?, &self.scene),
        }
    }

    /// What has gone wrong with proxies or pages since the last call.
    pub fn take_errors(&mut self) -> Vec<Diagnostic> {
        self.scene_renderer
            .techniques
            .iter_mut()
            .flat_map(|technique| technique.take_errors())
            .collect()
    }

    pub fn content(&self) -> &Content {
        &self.scene_renderer.content
    }

    pub fn library(&self) -> &Library {
        &self.scene_renderer.content.library
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn hlod(&self) -> Option<&HlodState> {
        Some(&self.scene_renderer.techniques.hlod.as_ref()?.state)
    }

    pub fn cluster_stream(&self) -> Option<&ClusterStream> {
        self.scene_renderer.techniques.clusters.as_ref()?.stream.as_ref()
    }

    /// Each progressive mesh, with the number of collapses that it has or is morphing to.
    pub fn progressive_meshes(&self) -> impl Iterator<Item = (&Progressive, usize)> {
        let technique = self.scene_renderer.techniques.progressive.iter();
        let objects = technique.flat_map(|technique| &technique.selector.objects);
        objects.map(|object| (&object.mesh, object.settled_collapses()))
    }

    pub fn cost_model(&self) -> Option<CostModel> {
        self.controller.model()
    }

    /// `None` on the simulated clock.
    pub fn renderer(&self) -> Option<&Renderer> {
        self.scene_renderer.backend.renderer()
    }
}
