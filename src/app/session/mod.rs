//! What is open in the window, kept up to date with the workspace. Nothing here knows of winit.

mod audit;
mod device;
mod drawing;
mod editing;
mod files;
mod focus;
mod grid;
mod level_details;
mod levels;
mod seen_switches;
mod tasks;
pub mod tour;
mod warm_up;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::audit::FolderAudit;
use self::device::DeviceSlot;
pub use self::files::CloseAction;
use self::focus::Focus;
pub use self::grid::GridRequest;
use self::grid::LevelGrid;
use self::level_details::LevelDetails;
pub use self::levels::LevelEdit;
pub use self::seen_switches::FLASH_SECONDS;
use self::seen_switches::SeenSwitches;
use self::tasks::Tasks;
use self::tour::Tour;
use self::warm_up::WarmUp;
use super::Launch;
use super::adapter_defaults::AdapterDefaults;
use super::autosave::Autosave;
use super::camera_control::CameraControl;
use super::dialogs::Dialogs;
use super::document::Document;
use super::flights::Flights;
use super::history::History;
use super::loader::Loader;
use super::messages::Messages;
use super::presets::Presets;
use super::recent::{self, Recent};
use crate::jobs::{Content, DebugColors};
use crate::pipeline::BuildSettings;
use crate::render::Gpu;
use crate::scene::{Camera, Orbit, View, Workspace};
use crate::settings::{self, Invalidates, Metric, TechniquesInUse, ViewSettings};
use crate::viewer::{FrameStats, RenderBackend, Viewer};

/// What the user is doing, as far as it bears on an update.
#[derive(Clone, Copy, Default)]
pub struct Interaction {
    /// Whether a value is still changing, as a slider's is. Nothing is rebuilt meanwhile.
    pub is_dragging: bool,
    /// Whether the pointer has just moved or clicked outside the picture.
    pub uses_panels: bool,
    /// The longest that the update may wait for a frame.
    pub max_wait: Option<Duration>,
}

pub struct Session {
    pub gpu: DeviceSlot,
    /// The most that a frame may have.
    pub max_triangles: u64,
    pub warm_up: WarmUp,
    pub autosave: Autosave,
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
    pub history: History,
    pub seen: SeenSwitches,
    pub grid: LevelGrid,
    pub details: LevelDetails,
    pub presets: Presets,
    pub audit: FolderAudit,
    adapter_defaults: AdapterDefaults,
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
    /// Whether a frame has been drawn since [`Session::take_picture`].
    has_new_picture: bool,
}

impl LoadedScene {
    fn new(viewer: Viewer, built_from: Workspace) -> Self {
        let last_drawn_view = ViewSettings::default();
        Self { viewer, latest: None, built_from, last_drawn_view, has_new_picture: false }
    }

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
    pub fn new(gpu: Gpu, mut launch: Launch) -> Self {
        let adapter_defaults = AdapterDefaults::adopt(&gpu, &mut launch);
        let Launch {
            mut workspace,
            workspace_file,
            orbit,
            path,
            recent_list,
            cache,
            preset_folder,
            autosave_folder,
            profile,
            ..
        } = launch;
        let mut audit = FolderAudit::new(cache.clone(), profile);
        if workspace.inputs.iter().any(|input| input.is_dir()) {
            audit.start(std::mem::take(&mut workspace.inputs));
        }
        let mut messages = Messages::default();
        if gpu.is_software() {
            let settings = &workspace.settings;
            messages.show_info(format!(
                "This is a software adapter, not a GPU: fields hold {} instances and the target is {} ms.",
                settings.scene.instances, settings.control.target_ms
            ));
        }
        Self {
            max_triangles: device::max_triangles_on(&gpu),
            warm_up: WarmUp::new(&gpu),
            gpu: DeviceSlot(Some(gpu)),
            autosave: Autosave::new(autosave_folder),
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
            loader: Loader::new(cache),
            dialogs: Dialogs::default(),
            recent: Recent::load(recent_list),
            tour: None,
            messages,
            animation_seconds: 0.0,
            animation_paused: false,
            history: History::default(),
            seen: SeenSwitches::default(),
            grid: LevelGrid::default(),
            details: LevelDetails::default(),
            presets: Presets::load(preset_folder),
            audit,
            adapter_defaults,
            calibrating: false,
            first_orbit: orbit,
            last_frame: Instant::now(),
            quit: false,
        }
    }

    /// Brings the scene up to date with the workspace, and draws it.
    pub fn update(&mut self, interaction: Interaction) -> anyhow::Result<()> {
        let dragging = interaction.is_dragging;
        if let Some(answer) = self.dialogs.poll() {
            self.apply_dialog_result(answer);
        }
        if self.gpu.is_lost() || self.workspace.settings.view.size.min_element() == 0 {
            return Ok(());
        }
        self.poll_task();
        self.revert_invalid_settings();
        self.update_lod_display();

        let current = self.open.as_ref().map(|open| open.viewer.content());
        let loaded =
            self.loader.update(&self.workspace, current, dragging, &self.gpu, &mut self.messages);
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
        if !dragging {
            self.update_autosave();
        }
        self.poll_audit();
        if !self.is_paused() {
            self.draw(interaction);
        }
        Ok(())
    }

    fn update_lod_display(&mut self) {
        let settings = &mut self.workspace.settings;
        settings.view.lod_size = Some(ViewSettings::DEFAULT_SIZE);
        if settings.select.metric == Metric::Error || settings.select.target_display.is_some() {
            // Size and distance thresholds keep the display that they were derived for, which is
            // why they go wrong in a zoom.
            settings.select.threshold_display = settings.lod_display();
        }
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
        self.grid.forget_content();
        self.warm_up.forget_content();
        self.seen.forget();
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
        self.open = Some(LoadedScene::new(viewer, self.workspace.clone()));
        if !same_subject {
            // The last model's materials decided which pipelines there are.
            self.gpu.forget_pipelines();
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
            self.seen.forget();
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
        self.history = History::default();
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
        // Fitted levels are also built from the tolerance, the display and the draw distance.
        if BuildSettings::of(built_from).settings.chain.fit
            != settings.chain.fit.for_selection(&settings.select)
        {
            settings.select.clone_from(&built_from.settings.select);
            settings.view.fov_deg = built_from.settings.view.fov_deg;
        }
        // HLOD also decides how a file's meshes are grouped into objects.
        settings.hlod.enabled = built_from.settings.hlod.enabled;
        if DebugColors::for_view(settings.view.mode)
            != DebugColors::for_view(built_from.settings.view.mode)
        {
            settings.view.mode = built_from.settings.view.mode;
        }
        self.loader.cancel();
    }

    /// Cancels the job whose progress is on show. Returns whether there was one.
    pub fn cancel_job(&mut self) -> bool {
        if self.audit.progress().is_some() {
            self.audit.cancel();
        } else if self.loader.progress().is_some() {
            self.cancel_load();
        } else if self.tasks.progress().is_some() {
            self.tasks.cancel();
        } else {
            return false;
        }
        true
    }

    /// Stops a replay or the tour from moving the camera, because the user has moved it.
    pub fn stop_camera_motion(&mut self) {
        self.flights.interrupt();
        if let Some(tour) = &mut self.tour {
            tour.seconds = None;
        }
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
