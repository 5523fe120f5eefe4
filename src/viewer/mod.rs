//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod calibration;
mod frame;
mod hierarchy;
mod inspection;
mod machine;
mod posing;
mod simulator;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use frame::{FrameStats, Moment};
pub use hierarchy::Hierarchy;
pub use inspection::Inspection;
pub use machine::Machine;

use self::calibration::Calibration;
use self::posing::Poser;
use crate::jobs::Content;
use crate::progress::Progress;
use crate::render::{Draws, GpuError, Outcome, Renderer, Role, Shot};
use crate::scene::{Camera, Cascades, Scene, TooManyInstances, View};
use crate::select::{
    Controller, CostModel, DrawList, OpenLeaves, Request, Rule, Selection, Selector,
};
use crate::settings::{
    Compare, HlodSettings, SceneSettings, Settings, Transition, TransitionSettings,
};

pub struct Viewer {
    machine: Machine,
    content: Content,
    scene: Scene,
    selector: Selector,
    /// For the picture that a comparison sets the frame against.
    reference: Selector,
    /// Drives the flip of a comparison.
    seconds: f32,
    controller: Controller,
    calibration: Option<Calibration>,
    hierarchy: Option<Hierarchy>,
    poser: Poser,
    next_number: u64,
    /// The newest selection that is known, and whether the GPU made it.
    latest: Option<(bool, Selection)>,
    /// Submitted, and waiting for their times.
    in_flight: VecDeque<FrameStats>,
}

impl Viewer {
    pub fn new(
        machine: Machine,
        content: Content,
        layout: &SceneSettings,
    ) -> Result<Self, TooManyInstances> {
        let scene = Scene::generate(&content.library.prototypes, layout)?;
        Ok(Self::of_scene(machine, content, scene))
    }

    pub fn of_scene(mut machine: Machine, content: Content, scene: Scene) -> Self {
        let profiles = &content.library.profiles;
        machine.set_scene(&scene, profiles);
        Self {
            selector: Selector::new(profiles.clone()),
            reference: Selector::new(profiles.clone()),
            seconds: 0.0,
            controller: Controller::default(),
            calibration: None,
            hierarchy: None,
            poser: Poser::default(),
            next_number: 0,
            latest: None,
            in_flight: VecDeque::new(),
            machine,
            content,
            scene,
        }
    }

    /// Instances that stay keep their levels and transitions.
    pub fn set_scene(&mut self, scene: Scene) {
        self.machine.set_scene(&scene, &self.content.library.profiles);
        if let Some(calibration) = &mut self.calibration {
            calibration.notice(&scene);
        }
        if scene.instances.len() < self.scene.instances.len() {
            // Those after a deleted one have new numbers.
            self.selector = Selector::new(self.content.library.profiles.clone());
        }
        self.hierarchy.iter_mut().for_each(|hierarchy| hierarchy.set_scene(&scene));
        self.scene = scene;
    }

    /// Starts, changes or ends HLOD as the settings say, and takes in the proxies that have come.
    pub fn tend_hierarchy(&mut self, settings: &HlodSettings) -> Option<&mut Hierarchy> {
        let is_wanted = settings.enabled && self.scene.pinned_levels.is_empty();
        self.hierarchy.take_if(|hierarchy| !is_wanted || hierarchy.settings != *settings);
        if is_wanted {
            let (library, gpu) =
                (&self.content.library, self.machine.renderer().map(Renderer::gpu));
            let new = || Hierarchy::new(library, &self.scene, *settings, gpu);
            self.hierarchy.get_or_insert_with(new).collect(&self.scene);
        }
        self.hierarchy.as_mut()
    }

    /// Waits until no proxy is being built or loaded.
    pub fn await_proxies(&mut self, settings: &HlodSettings, progress: &Progress) {
        let mut reported = 0.0;
        while let Some(hierarchy) = self.tend_hierarchy(settings).filter(|h| h.is_busy()) {
            let fraction = hierarchy.progress().unwrap_or(reported);
            let _ = progress.advance(fraction - std::mem::replace(&mut reported, fraction));
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Forgets levels, transitions and the controller's state, so that the next frame is settled
    /// and a flight does not depend on what went before it.
    pub fn restart(&mut self) {
        self.flush();
        self.selector = Selector::new(self.content.library.profiles.clone());
        self.machine.restart();
        self.controller.restart();
        self.hierarchy.iter_mut().for_each(|hierarchy| hierarchy.cut.restart());
        self.latest = None;
    }

    /// Draws one of the start-up probes that the policy's cost model is fitted to, if any is
    /// left. Returns whether it did. The picture is not meant to be shown.
    pub fn calibrate(&mut self, settings: &Settings) -> Result<bool, GpuError> {
        if !Controller::needs_model(settings) {
            return Ok(false);
        }
        let driven = self.is_driven(settings)?;
        let calibration = self.calibration.take().filter(|done| done.suits(settings, driven));
        let mut calibration = match calibration {
            Some(calibration) => calibration,
            None => {
                self.rehearse(settings)?;
                Calibration::new(settings, driven, &self.scene, &self.content.library.profiles)
            }
        };
        let unfinished = !calibration.is_finished();
        if unfinished {
            self.flush();
            calibration.probe(&mut self.machine, &self.scene, &self.content.resources, settings)?;
            if calibration.is_finished() {
                self.controller.calibrate(calibration.samples());
            }
        }
        self.calibration = Some(calibration);
        Ok(unfinished)
    }

    /// Has the driver compile every shader that these settings can need.
    pub fn rehearse(&mut self, settings: &Settings) -> Result<(), GpuError> {
        self.flush();
        let (stage, profiles) = (&self.scene.stage, &self.content.library.profiles);
        let view = &View::new(&Default::default(), &settings.view, stage);
        let cascades = Cascades::new(view, &settings.view, stage);
        let request = &Request {
            scene: &self.scene,
            view,
            cascades: cascades.views(),
            lod_view: view,
            settings: &settings.select,
            transition: settings.transition,
            rule: self.controller.rule(settings, false),
            open: None,
            seconds: 0.0,
        };
        let list = DrawList::rehearsal(profiles, request);
        let driven = self.is_driven(settings)?.then_some(Draws::Driven(profiles));
        for draws in [Draws::Listed(&list)].into_iter().chain(driven) {
            let (role, resources) = (Role::Frame(0), &self.content.resources);
            let shot = Shot {
                role,
                request,
                settings: &settings.view,
                resources,
                draws,
                proxies: None,
                watched: None,
            };
            self.machine.submit(&shot, Default::default())?;
        }
        self.flush();
        self.machine.restart();
        Ok(())
    }

    /// Selects and draws. The statistics lack their times, which come later from [`Self::timed`].
    pub fn frame(&mut self, settings: &Settings, moment: &Moment) -> Result<FrameStats, GpuError> {
        self.tend_hierarchy(&settings.hlod);
        let driven = !moment.replay && self.is_driven(settings)?;
        if self.latest.take_if(|(was_driven, _)| *was_driven != driven).is_some() {
            // The states that the other processor holds are from long ago.
            self.selector = Selector::new(self.content.library.profiles.clone());
            self.machine.restart();
        }
        let view = &View::new(&moment.camera, &settings.view, &self.scene.stage);
        let cascades = Cascades::new(view, &settings.view, &self.scene.stage);
        let request = &Request {
            scene: &self.scene,
            view,
            cascades: cascades.views(),
            lod_view: &moment.frozen.unwrap_or_else(|| self.lod_view(&moment.camera, settings)),
            settings: &settings.select,
            transition: self.controller.transition(settings),
            rule: self.controller.rule(settings, moment.frozen.is_some()),
            open: None,
            seconds: moment.seconds,
        };
        let mut submit = |role, request: &Request, draws: Draws, proxies, workload| {
            if let Some(renderer) = self.machine.renderer() {
                let animation = settings.view.animation.as_deref();
                let (gpu, seconds) = (renderer.gpu(), moment.animation_seconds);
                self.poser.pose(gpu, &self.content, draws.levels(), animation, seconds);
            }
            let (resources, watched) = (&self.content.resources, moment.watched);
            let shot = Shot {
                role,
                request,
                settings: &settings.view,
                resources,
                draws,
                proxies,
                watched,
            };
            self.machine.submit(&shot, workload)
        };

        self.seconds = (self.seconds + moment.seconds).fract();
        let comparing = settings.view.compare != Compare::Off;
        if comparing {
            let wipe = if settings.view.compare == Compare::Flip {
                (2.0 * self.seconds).floor()
            } else {
                settings.view.wipe
            };
            let rule = Rule::Level(settings.view.reference_level as f32);
            let drawn = self.reference.select(&Request { rule, ..*request }).drawn;
            let draws = Draws::Listed(self.reference.draw_list());
            submit(Role::Reference { wipe }, request, draws, None, drawn)?;
        }

        let start = Instant::now();
        let (rule, left) = (request.rule, self.hierarchy.as_mut().and_then(|h| h.select(request)));
        let hierarchy = self.hierarchy.as_ref().filter(|_| left.is_some());
        let open = hierarchy.map(|h| OpenLeaves { tree: &h.tree, leaves: &h.cut.open });
        let request = &Request { rule: left.unwrap_or(rule), open, ..*request };
        let known = self.latest.map(|(_, selection)| selection);
        let (selection, draws) = match known {
            _ if driven => {
                (known.unwrap_or_default(), Draws::Driven(&self.content.library.profiles))
            }
            Some(last) if moment.replay && !comparing => {
                (last, Draws::Replayed(self.selector.draw_list()))
            }
            _ => (self.selector.select(request), Draws::Listed(self.selector.draw_list())),
        };
        let (number, select_ms) = (self.next_number, elapsed_ms(start));
        (self.next_number, self.latest) = (number + 1, Some((driven, selection)));
        let selection =
            selection.with_proxies(hierarchy.map(|h| h.cut.proxies).unwrap_or_default());
        let proxies = hierarchy.map(|h| (&h.list, &h.resources[..]));
        submit(Role::Frame(number), request, draws, proxies, selection.drawn)?;

        let stats = FrameStats {
            number,
            rule,
            frozen: moment.frozen.is_some(),
            driven,
            selection,
            predicted_ms: self.predicted_ms(&selection),
            select_ms,
            cpu_ms: elapsed_ms(start),
            gpu: None,
            ms: 0.0,
        };
        self.in_flight.push_back(stats);
        self.machine.pace();
        Ok(stats)
    }

    /// The oldest frame whose time has now come back, which also reaches the controller. With
    /// `wait`, every frame in flight does.
    pub fn timed(&mut self, settings: &Settings, wait: bool) -> Option<FrameStats> {
        let Outcome { number, time, selection } = self.machine.next_outcome(wait)?;
        let mut stats = std::iter::from_fn(|| self.in_flight.pop_front())
            .find(|stats| stats.number == number)?;
        if let Some(selection) = selection {
            stats.selection = selection.with_proxies(stats.selection.proxies);
            stats.predicted_ms = self.predicted_ms(&stats.selection);
            stats.select_ms = time.selecting_ms();
            self.latest =
                self.latest.map(|newest| if newest.0 { (true, selection) } else { newest });
        }
        (stats.gpu, stats.ms) = (Some(time), self.machine.frame_ms(stats.cpu_ms, time.total_ms));
        self.controller.observe(stats.rule, &stats.selection, stats.ms, settings, stats.frozen);
        Some(stats)
    }

    /// What the thresholds would draw from here with HLOD off.
    pub fn draws_without_proxies(
        &mut self,
        settings: &Settings,
        camera: &Camera,
        frozen: Option<View>,
    ) -> u32 {
        let view = &View::new(camera, &settings.view, &self.scene.stage);
        let cascades = Cascades::new(view, &settings.view, &self.scene.stage);
        let request = Request {
            scene: &self.scene,
            view,
            cascades: cascades.views(),
            lod_view: &frozen.unwrap_or_else(|| self.lod_view(camera, settings)),
            settings: &settings.select,
            transition: TransitionSettings { style: Transition::Hard, ..settings.transition },
            rule: self.controller.rule(settings, false),
            open: None,
            seconds: 0.0,
        };
        self.reference.select(&request).draws
    }

    fn is_driven(&self, settings: &Settings) -> Result<bool, GpuError> {
        self.machine.selects(&settings.select, &self.scene, self.content.library.profiles.len())
    }

    fn predicted_ms(&self, selection: &Selection) -> Option<f64> {
        self.controller.model().map(|model| model.cost(selection.drawn))
    }

    /// The view that levels are chosen for, when the camera is here.
    pub fn lod_view(&self, camera: &Camera, settings: &Settings) -> View {
        View::new(camera, &settings.lod_lens(), &self.scene.stage)
    }

    fn flush(&mut self) {
        while self.machine.next_outcome(true).is_some() {}
        self.in_flight.clear();
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn hierarchy(&self) -> Option<&Hierarchy> {
        self.hierarchy.as_ref()
    }

    pub fn cost_model(&self) -> Option<CostModel> {
        self.controller.model()
    }

    /// There is none on the simulated clock.
    pub fn renderer(&self) -> Option<&Renderer> {
        self.machine.renderer()
    }
}

fn elapsed_ms(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}
