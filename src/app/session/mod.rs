//! What is open in the window, and one frame of it. Nothing here knows of winit.

mod editing;
mod files;
mod focus;
pub mod tour;
mod workbench;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub use self::files::Departure;
use self::focus::Focus;
use self::tour::Tour;
use self::workbench::Workbench;
use super::Launch;
use super::dialogs::Dialogs;
use super::document::Document;
use super::flights::Flights;
use super::fly::Fly;
use super::loader::Loader;
use super::messages::Messages;
use super::recent::{self, Recent};
use crate::jobs::{BuildSettings, Content, DebugColors};
use crate::render::{Gpu, GpuError};
use crate::scene::{Camera, Orbit, View, Workspace};
use crate::settings::{self, Metric, ViewSettings};
use crate::viewer::{FrameInput, FrameStats, RenderBackend, Viewer};

/// How many frames the plots scroll through.
pub const HISTORY: usize = 300;
/// About ten frames a second on two cores.
const SOFTWARE_INSTANCES: u32 = 1000;
const SOFTWARE_TARGET_MS: f32 = 100.0;

pub struct Session {
    pub gpu: Gpu,
    pub workspace: Workspace,
    pub document: Document,
    /// Waiting for an answer about unsaved changes.
    pub departure: Option<Departure>,
    /// What the scene on screen belongs to, while that of another document is loading.
    before_opening: Option<Desk>,
    pub open: Option<Open>,
    pub focus: Focus,
    pub workbench: Workbench,
    pub camera: Camera,
    pub fly: Fly,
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
    /// The oldest first. All have their times.
    pub history: VecDeque<FrameStats>,
    pub calibrating: bool,
    /// The last that had no conflict.
    sound_settings: settings::Settings,
    first_orbit: Orbit,
    last_frame: Instant,
    pub quit: bool,
}

/// All that one document has open.
struct Desk {
    workspace: Workspace,
    document: Document,
    tour: Option<Tour>,
}

/// The scene on screen.
pub struct Open {
    pub viewer: Viewer,
    /// The last frame drawn, which may still lack its time.
    pub latest: Option<FrameStats>,
    /// The workspace that it was made from, to go back to if a change cannot be made.
    made_from: Workspace,
    /// The last view that could be drawn.
    good_view: ViewSettings,
}

impl Open {
    /// What its scene was laid out by.
    pub fn layout(&self) -> &settings::SceneSettings {
        &self.made_from.settings.scene
    }
}

impl Session {
    pub fn new(gpu: Gpu, launch: Launch) -> Self {
        let Launch {
            mut workspace,
            workspace_file,
            orbit,
            path,
            chose_instances,
            chose_target,
            recent_list,
            ..
        } = launch;
        let mut messages = Messages::default();
        if gpu.is_software() {
            let settings = &mut workspace.settings;
            if !chose_instances && workspace_file.is_none() {
                settings.scene.instances = SOFTWARE_INSTANCES;
            }
            if !chose_target && workspace_file.is_none() {
                settings.control.target_ms = SOFTWARE_TARGET_MS;
            }
            messages.inform(format!(
                "This is a software adapter, not a GPU: fields hold {} instances and the target is {} ms.",
                settings.scene.instances, settings.control.target_ms
            ));
        }
        Self {
            gpu,
            document: Document::new(workspace_file, &workspace),
            sound_settings: workspace.settings.clone(),
            workspace,
            departure: None,
            before_opening: None,
            open: None,
            focus: Focus::default(),
            workbench: Workbench::default(),
            camera: Camera::default(),
            fly: Fly::default(),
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

    /// Brings the scene up to date with the workspace, and draws it. While `dragging`, a slider's
    /// value is still on its way, and nothing is rebuilt for it.
    pub fn update(&mut self, dragging: bool) -> anyhow::Result<()> {
        if let Some(answer) = self.dialogs.poll() {
            self.act_on(answer);
        }
        if self.gpu.is_lost() || self.workspace.settings.view.size.min_element() == 0 {
            return Ok(());
        }
        self.collect_work();
        self.refuse_conflicts();
        let wanted = (
            BuildSettings::of(&self.workspace),
            DebugColors::for_view(self.workspace.settings.view.mode),
        );
        let current = self.open.as_ref().map(|open| open.viewer.content());
        let loaded = self.loader.update(wanted, current, dragging, &self.gpu, &mut self.messages);
        if let Some(Err(error)) = loaded.map(|content| self.adopt(content?)) {
            self.go_back(error)?;
        }
        if let Err(error) = self.lay_out() {
            self.go_back(error)?;
        }
        if self.open.as_ref().is_some_and(|open| {
            open.viewer.library().build_settings == BuildSettings::of(&self.workspace)
        }) {
            self.before_opening = None;
            if let (Some(camera), Some(open)) = (self.workspace.camera.take(), &self.open) {
                (self.camera, self.fly) = (camera, Fly::over(&open.viewer.scene().stage, &camera));
            }
            if !dragging {
                self.document.checkpoint(&self.workspace);
            }
        }
        if self.is_yielding() {
            return Ok(());
        }
        self.follow_rocked_switch();
        if let Some(error) = self.draw().err().filter(|_| !self.gpu.is_lost()) {
            self.messages.complain(error);
            self.flights.stop();
            if let Some(open) = &self.open {
                let settings::Settings { view, select, .. } = &mut self.workspace.settings;
                view.clone_from(&open.good_view);
                let scene = open.viewer.scene();
                if open.viewer.renderer().and_then(|r| r.why_cannot_select(scene)).is_some() {
                    (select.processor, select.occlusion_culling) =
                        (settings::Processor::Auto, false);
                }
            }
        }
        Ok(())
    }

    /// Takes back a change that leaves two settings at odds, or that the adapter cannot follow, and says why.
    fn refuse_conflicts(&mut self) {
        let settings = &mut self.workspace.settings;
        // A change that leaves an adapter's refusal as it was may be on the way out of it.
        let refusal = self
            .gpu
            .why_unsupported(settings)
            .filter(|_| self.gpu.why_unsupported(&self.sound_settings).is_none());
        match settings.check().err().or(refusal) {
            None => self.sound_settings.clone_from(settings),
            Some(reason) => {
                settings.clone_from(&self.sound_settings);
                self.messages.complain(format!("That change is taken back: {reason}."));
            }
        }
    }

    /// The picture stands still while another document loads, whose settings would make nonsense
    /// of it. On a software adapter it does during a measurement too, which would otherwise wait
    /// behind each of the window's frames.
    pub fn is_yielding(&self) -> bool {
        self.before_opening.is_some()
            || self.gpu.is_software() && self.workbench.progress().is_some()
    }

    fn adopt(&mut self, content: Content) -> anyhow::Result<()> {
        let settings = &self.workspace.settings;
        let viewer = Viewer::new(RenderBackend::real(&self.gpu), content, &settings.scene)?;
        if self.open.as_ref().is_none_or(|open| {
            !Arc::ptr_eq(&open.viewer.content().library, &viewer.content().library)
        }) {
            self.workbench.forget();
            self.focus.object =
                self.focus.object.min(viewer.library().lod_infos.len().saturating_sub(1));
        }
        self.loader.now_showing(viewer.content(), &mut self.messages);
        self.recent
            .add(self.document.file.as_ref().map_or(&self.workspace.inputs, std::slice::from_ref));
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
            .is_some_and(|open| subject(&open.made_from) == subject(&self.workspace));
        self.open = Some(Open {
            viewer,
            latest: None,
            made_from: self.workspace.clone(),
            good_view: ViewSettings::default(),
        });
        if !same_subject {
            self.start_over();
        }
        Ok(())
    }

    /// Lays the scene out again if that is all that has changed.
    fn lay_out(&mut self) -> anyhow::Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        let (old, new) = (&open.made_from.settings.scene, &self.workspace.settings.scene);
        if old != new && open.viewer.library().build_settings == BuildSettings::of(&self.workspace)
        {
            open.viewer.set_scene(open.viewer.library().scene(new)?);
            let old = std::mem::replace(&mut open.made_from.settings.scene, new.clone());
            if old.layout != new.layout {
                self.start_over();
            }
        }
        Ok(())
    }

    /// A new subject gets its first view, and nothing of the last one's.
    fn start_over(&mut self) {
        let Some(open) = &mut self.open else { return };
        let stage = &open.viewer.scene().stage;
        let orbit = std::mem::take(&mut self.first_orbit);
        self.camera = Camera::start(stage, orbit, &self.workspace.settings.view);
        self.fly = Fly::over(stage, &self.camera);
        (self.frozen, self.focus.instance) = (None, None);
        self.history.clear();
        self.flights.start_over(open.viewer.scene());
        open.viewer.restart();
    }

    /// Undoes a change that could not be made. With nothing open to go back to, it is fatal.
    fn go_back(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        if self.gpu.is_lost() {
            // The change is tried again on the next device.
            return Ok(());
        } else if self.open.is_none() {
            return Err(error);
        }
        self.messages.complain(error);
        self.cancel_load();
        Ok(())
    }

    pub fn cancel_load(&mut self) {
        let Some(Open { made_from, .. }) = &self.open else { return self.depart(Departure::Quit) };
        if let Some(Desk { workspace, document, tour }) = self.before_opening.take() {
            (self.workspace, self.document, self.tour) = (workspace, document, tour);
        }
        self.tour.iter_mut().for_each(|tour| tour.seconds = None);
        let settings = &mut self.workspace.settings;
        self.workspace.inputs.clone_from(&made_from.inputs);
        settings.import = made_from.settings.import.clone();
        settings.geometry = made_from.settings.geometry;
        settings.terrain = made_from.settings.terrain;
        settings.chain = made_from.settings.chain.clone();
        settings.scene = made_from.settings.scene.clone();
        // It decides how a file is read, too.
        settings.hlod.enabled = made_from.settings.hlod.enabled;
        if DebugColors::for_view(settings.view.mode)
            != DebugColors::for_view(made_from.settings.view.mode)
        {
            settings.view.mode = made_from.settings.view.mode;
        }
        self.loader.cancel();
    }

    fn draw(&mut self) -> Result<(), GpuError> {
        // After a stall, things go on from where they were rather than leap.
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now())
            .elapsed()
            .as_secs_f32()
            .min(0.25);
        self.guide_camera(seconds);
        let inspected = self.subject().map(|(index, _)| index);
        let Some(open) = &mut self.open else { return Ok(()) };
        let settings = &mut self.workspace.settings;
        if settings.select.metric == Metric::Error || settings.select.target_display.is_some() {
            // Sizes and distances keep the last of these, which is how they go wrong in a zoom.
            settings.select.display = settings.lod_display();
        }
        if !self.animation_paused {
            self.animation_seconds += seconds;
        }

        if let Some((camera, stats)) = self.flights.compare(&mut open.viewer, settings)? {
            (self.camera, open.latest) = (camera, Some(stats));
            return Ok(());
        }
        let seconds = self.flights.steer(&mut self.camera, seconds);
        // Work in the background would slow the probes, and so spoil the model.
        let is_building = open
            .viewer
            .update_hlod(&settings.hlod)
            .is_some_and(|hierarchy| hierarchy.progress().is_some());
        open.viewer.take_problems().into_iter().for_each(|problem| self.messages.complain(problem));
        let idle =
            !is_building && self.loader.progress().is_none() && self.workbench.progress().is_none();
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
        open.good_view.clone_from(&settings.view);
        if open.viewer.library().build_settings == BuildSettings::of(&self.workspace) {
            open.made_from.settings.hlod = self.workspace.settings.hlod;
        }
        let settings = &self.workspace.settings;
        self.history.extend(std::iter::from_fn(|| open.viewer.timed(settings, false)));
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        Ok(())
    }

    /// The user has moved it, which ends whatever else was moving it.
    pub fn take_the_camera(&mut self) {
        self.flights.interrupt();
        self.tour.iter_mut().for_each(|tour| tour.seconds = None);
    }

    /// Goes on with another device in place of one that was lost. All that is open stays open.
    pub fn move_to(&mut self, gpu: Gpu) -> anyhow::Result<()> {
        self.gpu = gpu;
        self.loader.cancel();
        self.workbench.cancel();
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
        self.messages.inform("The graphics device was lost, and has been started again.");
        Ok(())
    }

    /// The camera's view of what is open.
    pub fn view(&self) -> Option<View> {
        Some(View::new(
            &self.camera,
            &self.workspace.settings.view,
            &self.open.as_ref()?.viewer.scene().stage,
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
        let layout = settings::name_of(open.made_from.settings.scene.layout);
        let subject: Vec<_> = recent::names(&open.made_from.inputs).chain([layout]).collect();
        let (policy, transition) =
            (self.workspace.settings.select.policy, self.workspace.settings.transition.style);
        let unsaved = if self.document.has_unsaved_changes(&self.workspace) { "* " } else { "" };
        format!(
            "{unsaved}{} - {}, {} - lodscope",
            subject.join(", "),
            settings::name_of(policy),
            settings::name_of(transition)
        )
    }
}
