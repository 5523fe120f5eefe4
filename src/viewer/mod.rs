//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod calibration;
mod frame;
mod inspection;
mod machine;
mod posing;
mod simulator;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Instant;

pub use frame::{FrameStats, Moment};
pub use inspection::Inspection;
pub use machine::Machine;

use self::calibration::Calibration;
use self::posing::Poser;
use crate::jobs::Content;
use crate::render::{GpuError, Renderer, Role, Shot};
use crate::scene::{Camera, Scene, TooManyInstances, View};
use crate::select::{Controller, CostModel, DrawList, Request, Rule, Selector};
use crate::settings::{Compare, SceneSettings, Settings};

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
    poser: Poser,
    next_number: u64,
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
            poser: Poser::default(),
            next_number: 0,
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
        self.scene = scene;
    }

    /// Forgets levels, transitions and the controller's state, so that the next frame is settled
    /// and a flight does not depend on what went before it.
    pub fn restart(&mut self) {
        self.flush();
        self.selector = Selector::new(self.content.library.profiles.clone());
        self.controller.restart();
    }

    /// Draws one of the start-up probes that the policy's cost model is fitted to, if any is
    /// left. Returns whether it did. The picture is not meant to be shown.
    pub fn calibrate(&mut self, settings: &Settings) -> Result<bool, GpuError> {
        if !Controller::needs_model(settings) {
            return Ok(false);
        }
        let calibration = self.calibration.take().filter(|calibration| calibration.suits(settings));
        let mut calibration = match calibration {
            Some(calibration) => calibration,
            None => {
                self.rehearse(settings)?;
                Calibration::new(settings, &self.scene, &self.content.library.profiles)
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
        let view = &View::new(&Default::default(), &settings.view, &self.scene.stage);
        let draw_list =
            &DrawList::rehearsal(&self.content.library.profiles, settings.transition.style);
        let shot = Shot {
            role: Role::Frame(0),
            view,
            settings: &settings.view,
            scene: &self.scene,
            resources: &self.content.resources,
            draw_list,
        };
        self.machine.submit(&shot, Default::default())?;
        self.flush();
        Ok(())
    }

    /// Selects and draws. The statistics lack their times, which come later from [`Self::timed`].
    pub fn frame(&mut self, settings: &Settings, moment: &Moment) -> Result<FrameStats, GpuError> {
        let view = &View::new(&moment.camera, &settings.view, &self.scene.stage);
        let request = Request {
            scene: &self.scene,
            view,
            lod_view: &moment.frozen.unwrap_or_else(|| self.lod_view(&moment.camera, settings)),
            settings: &settings.select,
            transition: self.controller.transition(settings),
            rule: self.controller.rule(settings, moment.frozen.is_some()),
            seconds: moment.seconds,
        };
        let mut submit = |role, draw_list: &DrawList, workload| {
            if let Some(renderer) = self.machine.renderer() {
                let animation = settings.view.animation.as_deref();
                self.poser.pose(
                    renderer.gpu(),
                    &self.content,
                    draw_list,
                    animation,
                    moment.animation_seconds,
                );
            }
            let shot = Shot {
                role,
                view,
                settings: &settings.view,
                scene: &self.scene,
                resources: &self.content.resources,
                draw_list,
            };
            self.machine.submit(&shot, workload)
        };

        self.seconds = (self.seconds + moment.seconds).fract();
        if settings.view.compare != Compare::Off {
            let wipe = if settings.view.compare == Compare::Flip {
                (2.0 * self.seconds).floor()
            } else {
                settings.view.wipe
            };
            let drawn = self
                .reference
                .select(&Request {
                    rule: Rule::Level(settings.view.reference_level as f32),
                    ..request
                })
                .drawn;
            submit(Role::Reference { wipe }, self.reference.draw_list(), drawn)?;
        }

        let start = Instant::now();
        let (number, rule, selection) =
            (self.next_number, request.rule, self.selector.select(&request));
        let select_ms = elapsed_ms(start);
        submit(Role::Frame(number), self.selector.draw_list(), selection.drawn)?;
        self.next_number += 1;

        let stats = FrameStats {
            number,
            rule,
            frozen: moment.frozen.is_some(),
            selection,
            predicted_ms: self.controller.model().map(|model| model.cost(selection.drawn)),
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
        let (number, gpu) = self.machine.next_time(wait)?;
        let mut stats = std::iter::from_fn(|| self.in_flight.pop_front())
            .find(|stats| stats.number == number)?;
        (stats.gpu, stats.ms) = (Some(gpu), self.machine.frame_ms(stats.cpu_ms, gpu.total_ms));
        self.controller.observe(stats.rule, &stats.selection, stats.ms, settings, stats.frozen);
        Some(stats)
    }

    /// The view that levels are chosen for, when the camera is here.
    pub fn lod_view(&self, camera: &Camera, settings: &Settings) -> View {
        View::new(camera, &settings.lod_lens(), &self.scene.stage)
    }

    fn flush(&mut self) {
        while self.machine.next_time(true).is_some() {}
        self.in_flight.clear();
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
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
