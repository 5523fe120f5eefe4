//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod backend;
mod calibration;
mod frame;
mod hierarchy;
mod inspection;
mod posing;
mod projector;
mod simulator;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use backend::RenderBackend;
pub use frame::{FrameInput, FrameStats};
pub use hierarchy::HlodState;
pub use inspection::Inspection;
pub use stream::ClusterStream;

use self::calibration::Calibration;
use self::projector::{Method, Projector, Sight, Submitted, Take};
use crate::jobs::{Content, Library};
use crate::lod::progressive::Progressive;
use crate::progress::Progress;
use crate::render::{GpuError, Outcome, Renderer, Role};
use crate::scene::{Camera, Scene, TooManyInstances, View};
use crate::select::{
    Controller, CostModel, DrawList, Heroes, Request, Rule, SelectionStats, Selector,
};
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
    latest: Option<(bool, SelectionStats)>,
    /// Submitted and waiting for their times, each with what it drew beside the instances.
    in_flight: VecDeque<(FrameStats, SelectionStats)>,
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
        let lod_infos = &content.library.lod_infos;
        backend.set_scene(&scene, lod_infos);
        Self {
            selector: Selector::new(lod_infos.clone()),
            reference: Selector::new(lod_infos.clone()),
            seconds: 0.0,
            controller: Controller::default(),
            calibration: None,
            next_number: 0,
            latest: None,
            in_flight: VecDeque::new(),
            projector: Projector::new(backend, content),
            scene,
        }
    }

    /// Instances that stay keep their levels and transitions.
    pub fn set_scene(&mut self, scene: Scene) {
        let Projector { backend, content, hierarchy, stream, .. } = &mut self.projector;
        *stream = None;
        backend.set_scene(&scene, &content.library.lod_infos);
        hierarchy.iter_mut().for_each(|hierarchy| hierarchy.set_scene(&scene));
        self.calibration.iter_mut().for_each(|calibration| calibration.notice(&scene));
        let mut pairs = self.scene.instances.iter().zip(&scene.instances);
        if scene.instances.len() < self.scene.instances.len()
            || pairs.any(|(old, new)| old.object != new.object)
        {
            // States go by number, and those after a deleted or a restored instance have new ones.
            self.selector = Selector::new(self.library().lod_infos.clone());
        }
        self.scene = scene;
    }

    /// Starts, changes or ends HLOD as the settings say, and takes in the proxies that have come.
    pub fn update_hlod(&mut self, settings: &HlodSettings) -> Option<&mut HlodState> {
        let (Projector { backend, content, hierarchy, .. }, scene) =
            (&mut self.projector, &self.scene);
        let is_wanted = settings.enabled
            && content.library.build_settings.representation.has_levels()
            && scene.pinned_levels.is_empty()
            && !scene.instances.is_empty();
        hierarchy.take_if(|hierarchy| !is_wanted || hierarchy.settings != *settings);
        if is_wanted {
            let gpu = backend.renderer().map(Renderer::gpu);
            hierarchy
                .get_or_insert_with(|| HlodState::new(&content.library, scene, *settings, gpu))
                .collect(scene);
        }
        hierarchy.as_mut()
    }

    /// Waits until no proxy is being built or loaded.
    pub fn await_proxies(&mut self, settings: &HlodSettings, progress: &Progress) {
        let mut reported = 0.0;
        while let Some(hierarchy) = self.update_hlod(settings).filter(|h| h.is_busy()) {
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
    pub fn reset_controller(&mut self) {
        self.controller.restart();
    }

    fn forget_levels(&mut self) {
        (self.selector, self.latest) = (Selector::new(self.library().lod_infos.clone()), None);
        self.projector.restart();
    }

    /// Draws one of the start-up probes that the policy's cost model is fitted to, if any is
    /// left. Returns whether it did. The picture is not meant to be shown.
    pub fn calibrate(&mut self, settings: &Settings) -> Result<bool, GpuError> {
        if !Controller::needs_model(settings) {
            return Ok(false);
        }
        let selected_on_gpu = self.selects_on_gpu(settings)?;
        let calibration =
            self.calibration.take().filter(|done| done.suits(settings, selected_on_gpu));
        let mut calibration = match calibration {
            Some(calibration) => calibration,
            None => {
                self.warm_pipelines(settings)?;
                Calibration::new(settings, selected_on_gpu, &self.scene, &self.library().lod_infos)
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
    pub fn warm_pipelines(&mut self, settings: &Settings) -> Result<(), GpuError> {
        self.flush();
        let (input, selected_on_gpu) = (&FrameInput::default(), self.selects_on_gpu(settings)?);
        let sight = Sight::new(&input.camera, settings, &self.scene);
        let request = sight.request(&self.scene, settings, self.controller.rule(settings, false));
        let request = Request { transition: settings.transition, ..request };
        let take = Take { role: Role::Frame(0), request, settings, input, uses_proxies: false };
        let list = DrawList::rehearsal(&self.library().lod_infos, &request);
        self.projector.submit(&take, Method::Given(&list))?;
        if selected_on_gpu {
            self.projector.submit(&take, Method::Drive(SelectionStats::default()))?;
        }
        self.flush();
        self.projector.restart();
        Ok(())
    }

    /// Selects and draws. The statistics lack their times, which come later from [`Self::timed`].
    pub fn frame(
        &mut self,
        settings: &Settings,
        input: &FrameInput,
    ) -> Result<FrameStats, GpuError> {
        self.update_hlod(&settings.hlod);
        let selected_on_gpu = self.projector.draws_clusters(&self.scene)
            || !input.replay && self.selects_on_gpu(settings)?;
        if self.latest.is_some_and(|(was_driven, _)| was_driven != selected_on_gpu) {
            // The states that the other processor holds are from long ago.
            self.forget_levels();
        }
        let sight = Sight::new(&input.camera, settings, &self.scene);
        let rule = self.controller.rule(settings, input.frozen.is_some());
        let request = Request {
            lod_view: &input.frozen.unwrap_or_else(|| self.lod_view(&input.camera, settings)),
            transition: self.controller.transition(settings),
            seconds: input.seconds,
            ..sight.request(&self.scene, settings, rule)
        };

        self.seconds = (self.seconds + input.seconds).fract();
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
                input,
                uses_proxies: false,
            };
            // One progressive mesh has to serve both pictures, and so cannot morph.
            self.projector.heroes.iter_mut().for_each(Heroes::restart);
            self.projector.submit(&take, Method::Select(&mut self.reference))?;
            self.projector.heroes.iter_mut().for_each(Heroes::restart);
        }

        let (start, number) = (Instant::now(), self.next_number);
        let method = match self.latest.map(|(_, selection)| selection) {
            known if selected_on_gpu => Method::Drive(known.unwrap_or_default()),
            Some(last) if input.replay && !comparing => {
                Method::Replay(self.selector.draw_list(), last)
            }
            _ => Method::Select(&mut self.selector),
        };
        let take = Take { role: Role::Frame(number), request, settings, input, uses_proxies: true };
        let Submitted { instances, beside, select_ms } = self.projector.submit(&take, method)?;
        (self.next_number, self.latest) = (number + 1, Some((selected_on_gpu, instances)));

        let selection = instances.beside(beside);
        let stats = FrameStats {
            number,
            rule,
            frozen: input.frozen.is_some(),
            selected_on_gpu,
            selection,
            predicted_ms: self.predicted_ms(&selection),
            select_ms,
            cpu_ms: elapsed_ms(start),
            gpu: None,
            ms: 0.0,
        };
        self.in_flight.push_back((stats, beside));
        self.projector.backend.pace();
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
            (Some(time), self.projector.backend.frame_ms(stats.cpu_ms, time.total_ms));
        self.controller.observe(stats.rule, &stats.selection, stats.ms, settings, stats.frozen);
        Some(stats)
    }

    /// What the thresholds would draw from here with HLOD off.
    pub fn draw_count_without_proxies(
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

    fn selects_on_gpu(&self, settings: &Settings) -> Result<bool, GpuError> {
        let (projector, library) = (&self.projector, self.library());
        match library.build_settings.representation.has_levels() {
            true => {
                projector.backend.selects(&settings.select, &self.scene, library.lod_infos.len())
            }
            false => Ok(projector.draws_clusters(&self.scene)),
        }
    }

    fn predicted_ms(&self, selection: &SelectionStats) -> Option<f64> {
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

    pub fn hierarchy(&self) -> Option<&HlodState> {
        self.projector.hierarchy.as_ref()
    }

    pub fn stream(&self) -> Option<&ClusterStream> {
        self.projector.stream.as_ref()
    }

    /// Draws a moment until the pool has what it asks for, or is full.
    pub fn await_pages(&mut self, settings: &Settings, input: &FrameInput) -> Result<(), GpuError> {
        for _ in 0..self.projector.frames_to_settle(&self.scene) {
            self.frame(settings, input)?;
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
        self.projector.backend.renderer()
    }
}

fn elapsed_ms(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}
