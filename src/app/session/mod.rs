//! What is open in the window, and one frame of it. Nothing here knows of winit.

mod editing;
mod files;
mod focus;
mod tasks;
pub mod tour;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub use self::files::CloseAction;
use self::focus::Focus;
use self::tasks::Tasks;
use self::tour::Tour;
use super::Launch;
use super::camera_control::CameraControl;
use super::dialogs::Dialogs;
use super::document::Document;
use super::flights::Flights;
use super::loader::{LoadRequest, Loader};
use super::messages::Messages;
use super::recent::{self, Recent};
use crate::jobs::{Content, DebugColors};
use crate::pipeline::BuildSettings;
use crate::render::{Gpu, GpuError};
use crate::scene::{Camera, Orbit, View, Workspace};
use crate::settings::{self, Invalidates, Metric, TechniquesInUse, ViewSettings};
use crate::viewer::{FrameInput, FrameStats, RenderBackend, Viewer};

/// How many frames the plots scroll through.
pub const HISTORY_FRAMES: usize = 300;
/// The instance count on a software adapter, which gives about ten frames a second on two cores.
const SOFTWARE_INSTANCES: u32 = 1000;
const SOFTWARE_TARGET_MS: f32 = 100.0;

pub struct Session {
    pub gpu: Gpu,
    pub workspace: Workspace,
    pub document: Document,
    /// The close that is waiting for an answer about unsaved changes.
    pub pending_close: Option<CloseAction>,
    /// The document that the scene on screen belongs to, while another is loading.
    previous_document: Option<DocumentState>,
    pub open: Option<LoadedScene>,
    pub focus: Focus,
    pub tasks: Tasks,
    pub camera: Camera,
    pub camera_control: CameraControl,
    /// The view that levels are chosen for while the camera flies around the result.
    pub frozen: Option<View>,
    pub flights: Flights,
    pub loader: Loader,
    pub dialogs: Dialogs,
    pub recent: Recent,
    pub tour: Option<Tour>,
    pub messages: Messages,
    pub animation_seconds: f32,
    pub animation_paused: bool,
    /// The statistics of the last frames whose times have arrived, oldest first.
    pub history: VecDeque<FrameStats>,
    pub calibrating: bool,
    /// The last settings that passed validation, to revert to after a change that does not.
    valid_settings: settings::Settings,
    /// The camera position given by flags, which only the first scene uses.
    first_orbit: Orbit,
    last_frame: Instant,
    pub quit: bool,
}

/// One document, with its workspace and its place in the tour.
struct DocumentState {
    workspace: Workspace,
    document: Document,
    tour: Option<Tour>,
}

/// The scene on screen.
pub struct LoadedScene {
    pub viewer: Viewer,
    /// The last frame drawn, which may still lack its time.
    pub latest: Option<FrameStats>,
    /// The workspace that the scene was built from, to revert to if a later build fails.
    built_from: Workspace,
    /// The last view settings that were drawn without an error.
    last_drawn_view: ViewSettings,
}

impl LoadedScene {
    /// The settings that the scene was laid out with.
    pub fn layout(&self) -> &settings::SceneSettings {
        &self.built_from.settings.scene
    }

    /// Whether the library is the one that `workspace` asks for.
    fn has_library_of(&self, workspace: &Workspace) -> bool {
        self.viewer.library().build_settings == BuildSettings::of(workspace)
    }
}

impl Session {
    pub fn new(gpu: Gpu, launch: Launch) -> Self {
        let Launch {
            mut workspace,
            workspace_file,
            orbit,
            path,
            has_instances_flag,
            has_target_ms_flag,
            recent_list,
            ..
        } = launch;
        let mut messages = Messages::default();
        if gpu.is_software() {
            let settings = &mut workspace.settings;
            if !has_instances_flag && workspace_file.is_none() {
                settings.scene.instances = SOFTWARE_INSTANCES;
            }
            if !has_target_ms_flag && workspace_file.is_none() {
                settings.control.target_ms = SOFTWARE_TARGET_MS;
            }
            messages.show_info(format!(
                "This is a software adapter, not a GPU: fields hold {} instances and the target is {} ms.",
                settings.scene.instances, settings.control.target_ms
            ));
        }
        Self {
            gpu,
            document: Document::new(workspace_file, &workspace),
            valid_settings: workspace.settings.clone(),
            workspace,
            pending_close: None,
            previous_document: None,
            open: None,
            focus: Focus::default(),
            tasks: Tasks::default(),
            camera: Camera::default(),
            camera_control: CameraControl::default(),
            frozen: None,
            flights: Flights::new(path),
            loader: Loader::default(),
            dialogs: Dialogs::default(),
            recent: Recent::load(recent_list),
            tour: None,
            messages,
            animation_seconds: 0.0,
            animation_paused: false,
            history: VecDeque::new(),
            calibrating: false,
            first_orbit: orbit,
            last_frame: Instant::now(),
            quit: false,
        }
    }

    /// Brings the scene up to date with the workspace, and draws it. Nothing is rebuilt while
    /// `dragging`, since a slider's value is still changing.
    pub fn update(&mut self, dragging: bool) -> anyhow::Result<()> {
        if let Some(answer) = self.dialogs.poll() {
            self.apply_dialog_result(answer);
        }
        if self.gpu.is_lost() || self.workspace.settings.view.size.min_element() == 0 {
            return Ok(());
        }
        self.poll_task();
        self.revert_invalid_settings();
        let wanted = LoadRequest::of(&self.workspace);
        let current = self.open.as_ref().map(|open| open.viewer.content());
        let loaded = self.loader.update(wanted, current, dragging, &self.gpu, &mut self.messages);
        if let Some(Err(error)) = loaded.map(|content| self.adopt(content?)) {
            self.revert_failed_build(error)?;
        }
        if let Err(error) = self.lay_out() {
            self.revert_failed_build(error)?;
        }
        if self.open.as_ref().is_some_and(|open| open.has_library_of(&self.workspace)) {
            self.previous_document = None;
            if let (Some(camera), Some(open)) = (self.workspace.camera.take(), &self.open) {
                self.camera = camera;
                self.camera_control = CameraControl::over(&open.viewer.scene().dimensions, &camera);
            }
            if !dragging {
                self.document.checkpoint(&self.workspace);
            }
        }
        if self.is_paused() {
            return Ok(());
        }
        self.follow_rocked_switch();
        if let Some(error) = self.draw().err().filter(|_| !self.gpu.is_lost()) {
            self.messages.show_error(error);
            self.flights.stop();
            if let Some(open) = &self.open {
                let settings::Settings { view, select, .. } = &mut self.workspace.settings;
                view.clone_from(&open.last_drawn_view);
                if open.viewer.why_cannot_select_on_gpu().is_some() {
                    select.processor = settings::Processor::Auto;
                    select.occlusion_culling = false;
                }
            }
        }
        Ok(())
    }

    /// Reverts a change that causes a conflict, or that the adapter does not support, and says why.
    fn revert_invalid_settings(&mut self) {
        let settings = &mut self.workspace.settings;
        // If the adapter already lacked something, a change is let through: it may be a step
        // towards the fix.
        let unsupported = self
            .gpu
            .why_unsupported(settings)
            .filter(|_| self.gpu.why_unsupported(&self.valid_settings).is_none());
        match settings.check().err().or(unsupported) {
            None => self.valid_settings.clone_from(settings),
            Some(reason) => {
                settings.clone_from(&self.valid_settings);
                self.messages.show_error(format!("That change is taken back: {reason}."));
            }
        }
    }

    /// Whether drawing is paused. It is while another document loads, whose settings do not fit the
    /// scene on screen. On a software adapter it also is during a measurement, which would
    /// otherwise wait behind each of the window's frames.
    pub fn is_paused(&self) -> bool {
        self.previous_document.is_some()
            || self.gpu.is_software() && self.tasks.progress().is_some()
    }

    /// Puts newly loaded content on screen.
    fn adopt(&mut self, content: Content) -> anyhow::Result<()> {
        let settings = &self.workspace.settings;
        let viewer = Viewer::new(RenderBackend::real(&self.gpu), content, &settings.scene)?;
        if self.open.as_ref().is_none_or(|open| {
            !Arc::ptr_eq(&open.viewer.content().library, &viewer.content().library)
        }) {
            self.tasks.forget();
            self.focus.object =
                self.focus.object.min(viewer.library().lod_infos.len().saturating_sub(1));
        }
        self.loader.watch_files_of(viewer.content(), &mut self.messages);
        self.recent
            .add(self.document.file.as_ref().map_or(&self.workspace.inputs, std::slice::from_ref));
        // A change to any of these moves or resizes the scene, so that the camera must start over.
        let subject = |w: &Workspace| {
            (
                w.inputs.clone(),
                w.settings.scene.layout,
                w.settings.import.up,
                w.settings.import.unit_scale,
                w.settings.terrain.heightmap,
            )
        };
        let same_subject = self
            .open
            .as_ref()
            .is_some_and(|open| subject(&open.built_from) == subject(&self.workspace));
        self.open = Some(LoadedScene {
            viewer,
            latest: None,
            built_from: self.workspace.clone(),
            last_drawn_view: ViewSettings::default(),
        });
        if !same_subject {
            self.reset_for_new_scene();
        }
        Ok(())
    }

    /// Lays the scene out again, if a change invalidates the layout but not the library.
    fn lay_out(&mut self) -> anyhow::Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        let new = &self.workspace.settings;
        if open.built_from.settings.change_invalidates(new, Invalidates::Scene)
            && open.has_library_of(&self.workspace)
        {
            open.viewer.set_scene(open.viewer.library().scene(&new.scene)?);
            let is_new_layout = open.layout().layout != new.scene.layout;
            open.built_from.settings.copy_from(new, |info| info.invalidates == Invalidates::Scene);
            if is_new_layout {
                self.reset_for_new_scene();
            }
        }
        Ok(())
    }

    /// Resets the camera, the focus and the history, for a new model or layout.
    fn reset_for_new_scene(&mut self) {
        let Some(open) = &mut self.open else { return };
        let dimensions = &open.viewer.scene().dimensions;
        let orbit = std::mem::take(&mut self.first_orbit);
        self.camera = Camera::start(dimensions, orbit, &self.workspace.settings.view);
        self.camera_control = CameraControl::over(dimensions, &self.camera);
        self.frozen = None;
        self.focus.instance = None;
        self.history.clear();
        self.flights.reset_for_new_scene(open.viewer.scene());
        open.viewer.restart();
    }

    /// Reverts a change whose build failed. With nothing open to revert to, the error is fatal.
    fn revert_failed_build(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        if self.gpu.is_lost() {
            // The change is tried again on the next device.
            return Ok(());
        } else if self.open.is_none() {
            return Err(error);
        }
        self.messages.show_error(error);
        self.cancel_load();
        Ok(())
    }

    /// Stops the load, and reverts whatever asked for it to what the scene on screen was built
    /// from.
    pub fn cancel_load(&mut self) {
        let Some(LoadedScene { built_from, .. }) = &self.open else {
            return self.close(CloseAction::Quit);
        };
        if let Some(DocumentState { workspace, document, tour }) = self.previous_document.take() {
            self.workspace = workspace;
            self.document = document;
            self.tour = tour;
        }
        if let Some(tour) = &mut self.tour {
            tour.seconds = None;
        }
        self.workspace.inputs.clone_from(&built_from.inputs);
        let settings = &mut self.workspace.settings;
        settings.copy_from(&built_from.settings, |info| {
            use Invalidates::{Heightmap, Levels, Scene};
            matches!(info.invalidates, Levels | Heightmap | Scene)
        });
        // HLOD also decides how a file's meshes are grouped into objects.
        settings.hlod.enabled = built_from.settings.hlod.enabled;
        if DebugColors::for_view(settings.view.mode)
            != DebugColors::for_view(built_from.settings.view.mode)
        {
            settings.view.mode = built_from.settings.view.mode;
        }
        self.loader.cancel();
    }

    fn draw(&mut self) -> Result<(), GpuError> {
        // The time step is capped, so that transitions and animations do not leap after a stall.
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f32()
            .min(0.25);
        self.guide_camera(seconds);
        let inspected = self.subject().map(|(index, _)| index);
        let Some(open) = &mut self.open else { return Ok(()) };
        let settings = &mut self.workspace.settings;
        if settings.select.metric == Metric::Error || settings.select.target_display.is_some() {
            // Size and distance thresholds keep the display that they were derived for, which is
            // why they go wrong in a zoom.
            settings.select.threshold_display = settings.lod_display();
        }
        if !self.animation_paused {
            self.animation_seconds += seconds;
        }

        if let Some((camera, stats)) = self.flights.compare(&mut open.viewer, settings)? {
            self.camera = camera;
            open.latest = Some(stats);
            return Ok(());
        }
        let seconds = self.flights.steer(&mut self.camera, seconds);
        // Calibration waits for background work, which would slow its probes and spoil the cost
        // model.
        let is_building =
            open.viewer.update_hlod(&settings.hlod).is_some_and(|hlod| hlod.progress().is_some());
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
            replay: false,
        };
        open.latest = Some(open.viewer.frame(settings, &input)?);
        open.last_drawn_view.clone_from(&settings.view);
        let settings = &self.workspace.settings;
        if open.has_library_of(&self.workspace) {
            // The viewer has taken on these settings, and rebuilds its proxies by itself.
            open.built_from
                .settings
                .copy_from(settings, |info| info.invalidates == Invalidates::Proxies);
        }
        self.history.extend(std::iter::from_fn(|| open.viewer.timed(settings, false)));
        self.history.drain(..self.history.len().saturating_sub(HISTORY_FRAMES));
        Ok(())
    }

    /// Stops a replay or the tour from moving the camera, because the user has moved it.
    pub fn stop_camera_motion(&mut self) {
        self.flights.interrupt();
        if let Some(tour) = &mut self.tour {
            tour.seconds = None;
        }
    }

    /// Continues on another device in place of one that was lost. All that is open stays open.
    pub fn replace_device(&mut self, gpu: Gpu) -> anyhow::Result<()> {
        self.gpu = gpu;
        self.loader.cancel();
        self.tasks.cancel();
        self.flights.stop();
        if let Some(open) = &mut self.open {
            let Content { library, debug_colors, .. } = open.viewer.content();
            let content = Content::prepare(
                Arc::clone(library),
                *debug_colors,
                Some(&self.gpu),
                &Default::default(),
            )?;
            open.viewer = Viewer::of_scene(
                RenderBackend::real(&self.gpu),
                content,
                open.viewer.scene().clone(),
            );
        }
        self.messages.show_info("The graphics device was lost, and has been started again.");
        Ok(())
    }

    /// The techniques that the settings ask for, and terrain if the open scene has any.
    pub fn techniques(&self) -> TechniquesInUse {
        let terrain =
            self.open.as_ref().is_some_and(|open| open.viewer.library().terrain.is_some());
        TechniquesInUse { terrain, ..TechniquesInUse::of(&self.workspace.settings) }
    }

    /// The camera's view of what is open.
    pub fn view(&self) -> Option<View> {
        Some(View::new(
            &self.camera,
            &self.workspace.settings.view,
            &self.open.as_ref()?.viewer.scene().dimensions,
        ))
    }

    pub fn set_frozen(&mut self, frozen: bool) {
        self.frozen = self
            .open
            .as_ref()
            .filter(|_| frozen)
            .map(|open| open.viewer.lod_view(&self.camera, &self.workspace.settings));
    }

    pub fn picture(&self) -> Option<&wgpu::TextureView> {
        Some(self.open.as_ref()?.viewer.renderer()?.picture())
    }

    pub fn title(&self) -> String {
        let Some(open) = &self.open else { return "lodscope".into() };
        let layout = settings::name_of(open.built_from.settings.scene.layout);
        let subject: Vec<_> = recent::names(&open.built_from.inputs).chain([layout]).collect();
        let policy = self.workspace.settings.select.policy;
        let transition = self.workspace.settings.transition.style;
        let unsaved = if self.document.has_unsaved_changes(&self.workspace) { "* " } else { "" };
        format!(
            "{unsaved}{} - {}, {} - lodscope",
            subject.join(", "),
            settings::name_of(policy),
            settings::name_of(transition)
        )
    }
}
