//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod calibration;
mod frame;
mod hierarchy;
mod inspection;
mod machine;
mod posing;
mod projector;
mod simulator;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use frame::{FrameStats, Moment};
pub use hierarchy::Hierarchy;
pub use inspection::Inspection;
pub use machine::Machine;
pub use stream::Stream;

use self::calibration::Calibration;
use self::projector::{Method, Projector, Sight, Submitted, Take};
use crate::jobs::{Content, Library};
use crate::lod::progressive::Progressive;
use crate::progress::Progress;
use crate::render::{GpuError, Outcome, Renderer, Role};
use crate::scene::{Camera, Scene, TooManyInstances, View};
use crate::select::{Controller, CostModel, DrawList, Heroes, Request, Rule, Selection, Selector};
use crate::settings::{Compare, HlodSettings, SceneSettings, Settings};

pub struct Viewer {
    projector: Projector,
    scene: Scene,
    selector: Selector,
    /// For the picture that a comparison sets the frame against.
    reference: Selector,
    /// Drives the flip of a comparison.
    seconds: f32,
    controller: Controller,
    calibration: Option<Calibration>,
    next_number: u64,
    /// The newest selection of instances that is known, and whether the GPU made it.
    latest: Option<(bool, Selection)>,
    /// Submitted and waiting for their times, each with what it drew beside the instances.
    in_flight: VecDeque<(FrameStats, Selection)>,
}

impl Viewer {
    pub fn new(
        machine: Machine,
        content: Content,
        layout: &SceneSettings,
    ) -> Result<Self, TooManyInstances> {
        let scene = content.library.scene(layout)?;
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
            next_number: 0,
            latest: None,
            in_flight: VecDeque::new(),
            projector: Projector::new(machine, content),
            scene,
        }
    }

    /// Instances that stay keep their levels and transitions.
    pub fn set_scene(&mut self, scene: Scene) {
        let Projector { machine, content, hierarchy, stream, .. } = &mut self.projector;
        *stream = None;
        machine.set_scene(&scene, &content.library.profiles);
        hierarchy.iter_mut().for_each(|hierarchy| hierarchy.set_scene(&scene));
        self.calibration.iter_mut().for_each(|calibration| calibration.notice(&scene));
        let mut pairs = self.scene.instances.iter().zip(&scene.instances);
        if scene.instances.len() < self.scene.instances.len()
            || pairs.any(|(old, new)| old.object != new.object)
        {
            // States go by number, and those after a deleted or a restored instance have new ones.
            self.selector = Selector::new(self.library().profiles.clone());
        }
        self.scene = scene;
    }

    /// Starts, changes or ends HLOD as the settings say, and takes in the proxies that have come.
    pub fn tend_hierarchy(&mut self, settings: &HlodSettings) -> Option<&mut Hierarchy> {
        let (Projector { machine, content, hierarchy, .. }, scene) =
            (&mut self.projector, &self.scene);
        let is_wanted = settings.enabled
            && content.library.recipe.representation.has_levels()
            && scene.pinned_levels.is_empty()
            && !scene.instances.is_empty();
        hierarchy.take_if(|hierarchy| !is_wanted || hierarchy.settings != *settings);
        if is_wanted {
            let gpu = machine.renderer().map(Renderer::gpu);
            hierarchy
                .get_or_insert_with(|| Hierarchy::new(&content.library, scene, *settings, gpu))
                .collect(scene);
        }
        hierarchy.as_mut()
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
        self.forget_levels();
        self.controller.restart();
        self.projector.hierarchy.iter_mut().for_each(|hierarchy| hierarchy.cut.restart());
    }

    /// Has the controller meet the next heavy view as if it were the first.
    pub fn forget_load(&mut self) {
        self.controller.restart();
    }

    fn forget_levels(&mut self) {
        (self.selector, self.latest) = (Selector::new(self.library().profiles.clone()), None);
        self.projector.restart();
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
                Calibration::new(settings, driven, &self.scene, &self.library().profiles)
            }
        };
        let unfinished = !calibration.is_finished();
        if unfinished {
            self.flush();
            calibration.probe(&mut self.projector, &self.scene, settings)?;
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
        let (moment, driven) = (&Moment::default(), self.is_driven(settings)?);
        let sight = Sight::new(&moment.camera, settings, &self.scene);
        let request = sight.request(&self.scene, settings, self.controller.rule(settings, false));
        let request = Request { transition: settings.transition, ..request };
        let take = Take { role: Role::Frame(0), request, settings, moment, uses_proxies: false };
        let list = DrawList::rehearsal(&self.library().profiles, &request);
        self.projector.submit(&take, Method::Given(&list))?;
        if driven {
            self.projector.submit(&take, Method::Drive(Selection::default()))?;
        }
        self.flush();
        self.projector.restart();
        Ok(())
    }

    /// Selects and draws. The statistics lack their times, which come later from [`Self::timed`].
    pub fn frame(&mut self, settings: &Settings, moment: &Moment) -> Result<FrameStats, GpuError> {
        self.tend_hierarchy(&settings.hlod);
        let driven = self.projector.draws_clusters(&self.scene)
            || !moment.replay && self.is_driven(settings)?;
        if self.latest.is_some_and(|(was_driven, _)| was_driven != driven) {
            // The states that the other processor holds are from long ago.
            self.forget_levels();
        }
        let sight = Sight::new(&moment.camera, settings, &self.scene);
        let rule = self.controller.rule(settings, moment.frozen.is_some());
        let request = Request {
            lod_view: &moment.frozen.unwrap_or_else(|| self.lod_view(&moment.camera, settings)),
            transition: self.controller.transition(settings),
            seconds: moment.seconds,
            ..sight.request(&self.scene, settings, rule)
        };

        self.seconds = (self.seconds + moment.seconds).fract();
        let comparing = settings.view.compare != Compare::Off;
        if comparing {
            let flips = settings.view.compare == Compare::Flip;
            let wipe = if flips { (2.0 * self.seconds).floor() } else { settings.view.wipe };
            let request =
                Request { rule: Rule::Level(settings.view.reference_level as f32), ..request };
            let take = Take {
                role: Role::Reference { wipe },
                request,
                settings,
                moment,
                uses_proxies: false,
            };
            // One progressive mesh has to serve both pictures, and so cannot morph.
            self.projector.heroes.iter_mut().for_each(Heroes::restart);
            self.projector.submit(&take, Method::Select(&mut self.reference))?;
            self.projector.heroes.iter_mut().for_each(Heroes::restart);
        }

        let (start, number) = (Instant::now(), self.next_number);
        let method = match self.latest.map(|(_, selection)| selection) {
            known if driven => Method::Drive(known.unwrap_or_default()),
            Some(last) if moment.replay && !comparing => {
                Method::Replay(self.selector.draw_list(), last)
            }
            _ => Method::Select(&mut self.selector),
        };
        let take =
            Take { role: Role::Frame(number), request, settings, moment, uses_proxies: true };
        let Submitted { instances, beside, select_ms } = self.projector.submit(&take, method)?;
        (self.next_number, self.latest) = (number + 1, Some((driven, instances)));

        let selection = instances.beside(beside);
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
        self.in_flight.push_back((stats, beside));
        self.projector.machine.pace();
        Ok(stats)
    }

    /// The oldest frame whose time has now come back, which also reaches the controller. With
    /// `wait`, every frame in flight does.
    pub fn timed(&mut self, settings: &Settings, wait: bool) -> Option<FrameStats> {
        let Outcome { number, time, selection, .. } = self.projector.next_outcome(wait)?;
        let (mut stats, beside) = std::iter::from_fn(|| self.in_flight.pop_front())
            .find(|(stats, _)| stats.number == number)?;
        if let Some(selection) = selection {
            stats.selection = selection.beside(beside);
            stats.predicted_ms = self.predicted_ms(&stats.selection);
            stats.select_ms = time.selecting_ms();
            self.latest =
                self.latest.map(|newest| if newest.0 { (true, selection) } else { newest });
        }
        (stats.gpu, stats.ms) =
            (Some(time), self.projector.machine.frame_ms(stats.cpu_ms, time.total_ms));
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
        let sight = Sight::new(camera, settings, &self.scene);
        let request = sight.request(&self.scene, settings, self.controller.rule(settings, false));
        let lod_view = &frozen.unwrap_or_else(|| self.lod_view(camera, settings));
        self.reference.select(&Request { lod_view, ..request }).draws
    }

    fn is_driven(&self, settings: &Settings) -> Result<bool, GpuError> {
        let (projector, library) = (&self.projector, self.library());
        match library.recipe.representation.has_levels() {
            true => {
                projector.machine.selects(&settings.select, &self.scene, library.profiles.len())
            }
            false => Ok(projector.draws_clusters(&self.scene)),
        }
    }

    fn predicted_ms(&self, selection: &Selection) -> Option<f64> {
        self.controller.model().map(|model| model.cost(selection.drawn))
    }

    /// The view that levels are chosen for, when the camera is here.
    pub fn lod_view(&self, camera: &Camera, settings: &Settings) -> View {
        View::new(camera, &settings.lod_lens(), &self.scene.stage)
    }

    fn flush(&mut self) {
        while self.projector.next_outcome(true).is_some() {}
        self.in_flight.clear();
    }

    pub fn content(&self) -> &Content {
        &self.projector.content
    }

    pub fn library(&self) -> &Library {
        &self.projector.content.library
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn hierarchy(&self) -> Option<&Hierarchy> {
        self.projector.hierarchy.as_ref()
    }

    pub fn stream(&self) -> Option<&Stream> {
        self.projector.stream.as_ref()
    }

    /// Draws a moment until the pool has what it asks for, or is full.
    pub fn await_pages(&mut self, settings: &Settings, moment: &Moment) -> Result<(), GpuError> {
        for _ in 0..self.projector.frames_to_settle(&self.scene) {
            self.frame(settings, moment)?;
            self.flush();
            if self.projector.has_settled() {
                break;
            }
        }
        Ok(())
    }

    /// What has gone wrong with proxies or pages since the last call.
    pub fn take_problems(&mut self) -> Vec<String> {
        let Projector { hierarchy, stream, .. } = &mut self.projector;
        let lists = hierarchy
            .iter_mut()
            .map(|h| &mut h.problems)
            .chain(stream.iter_mut().map(|s| &mut s.problems));
        lists.flat_map(std::mem::take).collect()
    }

    /// Each progressive mesh, and the collapses that it has or is morphing to.
    pub fn progressive_meshes(&self) -> impl Iterator<Item = (&Progressive, usize)> {
        let heroes = self.projector.heroes.iter().flat_map(|heroes| &heroes.heroes);
        heroes.map(|hero| (&hero.mesh, hero.destination()))
    }

    pub fn cost_model(&self) -> Option<CostModel> {
        self.controller.model()
    }

    /// There is none on the simulated clock.
    pub fn renderer(&self) -> Option<&Renderer> {
        self.projector.machine.renderer()
    }
}

fn elapsed_ms(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}
