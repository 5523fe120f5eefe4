//! Drawing the open scene, without letting a slow frame hold up the panels.

use std::time::{Duration, Instant};

use super::{Interaction, Session};
use crate::render::GpuError;
use crate::settings::{Invalidates, Processor, Settings};
use crate::viewer::FrameInput;

/// The longest time step, so that transitions and animations do not leap after a stall.
const MAX_STEP_SECONDS: f32 = 0.25;
/// A frame that takes longer than this is not started while the user works the panels.
const SLOW_FRAME_MS: f64 = 250.0;

impl Session {
    /// Whether drawing is paused. It is while another document loads, whose settings do not fit the
    /// scene on screen. On a software adapter it also is during a measurement, which would
    /// otherwise wait behind each of the window's frames.
    pub fn is_paused(&self) -> bool {
        self.previous_document.is_some()
            || self.gpu.is_software() && self.tasks.progress().is_some()
    }

    pub fn shows_scene(&self) -> bool {
        !self.shows_grid() && !self.audit.is_shown && self.loader.preview().is_none()
    }

    /// Draws a frame, unless the last is unfinished. A view that cannot be drawn is taken back.
    pub(super) fn draw(&mut self, interaction: Interaction) {
        let is_slow = self.history.frames.back().is_some_and(|stats| stats.ms > SLOW_FRAME_MS);
        let is_hidden = !self.shows_scene();
        let Some(open) = &mut self.open else { return };
        open.viewer.max_wait = interaction.max_wait;
        open.viewer.set_max_triangles(self.max_triangles);
        if open.viewer.is_behind() {
            open.viewer.await_adapter();
        } else if is_hidden
            || is_slow && interaction.uses_panels
            || !self.warm_up.is_ready(&self.gpu, &mut open.viewer, &self.workspace.settings)
        {
            self.advance_time();
            // Nothing else may pace the window's loop.
            std::thread::sleep(Duration::from_millis(5));
        } else if let Some(error) = self.draw_frame().err().filter(|_| !self.gpu.is_lost()) {
            match error {
                GpuError::TooManyTriangles(triangles) => self.bound_the_frame(triangles),
                error => self.take_view_back(error),
            }
        }
        let mut most_triangles = 0;
        // A comparison of policies takes the times of its own frames.
        if let Some(open) = self.open.as_mut().filter(|_| !self.flights.is_comparing()) {
            while let Some(stats) = open.viewer.timed(&self.workspace.settings, false) {
                most_triangles = most_triangles.max(stats.selection.drawn.triangles);
                self.history.push(stats);
            }
        }
        if most_triangles > self.max_triangles {
            self.bound_the_frame(most_triangles);
        }
    }

    fn take_view_back(&mut self, error: GpuError) {
        self.messages.show_error(error);
        self.flights.stop();
        let Some(open) = &self.open else { return };
        let Settings { view, select, .. } = &mut self.workspace.settings;
        view.clone_from(&open.last_drawn_view);
        if open.viewer.why_cannot_select_on_gpu().is_some() {
            select.processor = Processor::Auto;
            select.occlusion_culling = false;
        }
    }

    /// Returns the time step.
    fn advance_time(&mut self) -> f32 {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let seconds = elapsed.as_secs_f32().min(MAX_STEP_SECONDS);
        if !self.animation_paused {
            self.animation_seconds += seconds;
        }
        seconds
    }

    fn draw_frame(&mut self) -> Result<(), GpuError> {
        self.follow_rocked_switch();
        let seconds = self.advance_time();
        self.guide_camera(seconds);
        let inspected = self.subject().map(|(index, _)| index);
        let Some(open) = &mut self.open else { return Ok(()) };
        let settings = &self.workspace.settings;
        open.has_new_picture = true;
        if let Some((camera, stats)) = self.flights.compare(&mut open.viewer, settings)? {
            self.camera = camera;
            open.latest = Some(stats);
            return Ok(());
        }
        let seconds = self.flights.steer(&mut self.camera, seconds);
        // Calibration waits for background work, which would slow its probes and spoil the cost
        // model.
        let mut is_building = false;
        if let Some(hlod) = open.viewer.update_hlod(&settings.hlod) {
            hlod.waits_for_pipelines = !self.warm_up.is_enabled;
            is_building = hlod.progress().is_some();
        }
        for problem in open.viewer.take_errors() {
            self.messages.show_error(problem);
        }
        let idle =
            !is_building && self.loader.progress().is_none() && self.tasks.progress().is_none();
        self.calibrating = idle && open.viewer.calibrate(settings)?;
        let input = FrameInput {
            camera: self.camera,
            frozen: self.frozen,
            seconds,
            animation_seconds: self.animation_seconds,
            inspected,
            ..FrameInput::default()
        };
        self.history.note_settings(settings);
        open.latest = Some(open.viewer.frame(settings, &input)?);
        open.last_drawn_view.clone_from(&settings.view);
        let is_looping = self.flights.rocked_switch().is_some();
        self.seen.update(&open.viewer, self.camera.position, seconds, is_looping);
        if open.has_library_of(&self.workspace) {
            // The viewer has taken on these settings, and rebuilds its proxies by itself.
            let built = &mut open.built_from.settings;
            built.copy_from(settings, |info| info.invalidates == Invalidates::Proxies);
        }
        Ok(())
    }

    pub fn picture(&self) -> Option<&wgpu::TextureView> {
        let open = self.open.as_ref().filter(|open| open.latest.is_some())?;
        Some(open.viewer.renderer()?.picture())
    }

    /// Reads the picture back, once for each frame and only when that has finished.
    pub fn take_picture(&mut self) -> Option<image::RgbaImage> {
        let open =
            self.open.as_mut().filter(|open| open.has_new_picture && !open.viewer.is_behind())?;
        open.has_new_picture = false;
        open.viewer.renderer()?.capture().ok()
    }
}
