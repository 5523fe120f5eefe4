//! The one frame function. The window, `render` and `bench` all call it, so what is measured is
//! what the user sees.

mod calibration;
mod frame;
mod machine;
mod posing;
mod simulator;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Instant;

pub use frame::{FrameStats, Moment};
pub use machine::Machine;

use self::calibration::Calibration;
use self::posing::Poser;
use crate::jobs::Content;
use crate::render::{GpuError, Renderer, Shot};
use crate::scene::{Scene, TooManyInstances, View};
use crate::select::{Controller, CostModel, DrawList, Request, Selector};
use crate::settings::{SceneSettings, Settings};

pub struct Viewer {
    machine: Machine,
    content: Content,
    scene: Scene,
    selector: Selector,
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
        let mut viewer = Self {
            scene: Scene::generate(&content.library.prototypes, layout)?,
            selector: Selector::new(content.library.profiles.clone()),
            controller: Controller::default(),
            calibration: None,
            poser: Poser::default(),
            next_number: 0,
            in_flight: VecDeque::new(),
            machine,
            content,
        };
        viewer.machine.set_scene(&viewer.scene, &viewer.content.library.profiles);
        Ok(viewer)
    }

    /// Lays the models out anew. Instances that stay keep their levels and transitions.
    pub fn lay_out(&mut self, layout: &SceneSettings) -> Result<(), TooManyInstances> {
        self.scene = Scene::generate(&self.content.library.prototypes, layout)?;
        self.machine.set_scene(&self.scene, &self.content.library.profiles);
        if let Some(calibration) = &mut self.calibration {
            calibration.notice(&self.scene);
        }
        Ok(())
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
            number: 0,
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
        let start = Instant::now();
        let view = &View::new(&moment.camera, &settings.view, &self.scene.stage);
        let rule = self.controller.rule(settings, moment.frozen.is_some());
        let selection = self.selector.select(&Request {
            scene: &self.scene,
            view,
            lod_view: moment.frozen.as_ref().unwrap_or(view),
            settings: &settings.select,
            transition: self.controller.transition(settings),
            rule,
            seconds: moment.seconds,
        });
        let select_ms = elapsed_ms(start);

        let draw_list = self.selector.draw_list();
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
        let number = self.next_number;
        self.next_number += 1;
        let shot = Shot {
            number,
            view,
            settings: &settings.view,
            scene: &self.scene,
            resources: &self.content.resources,
            draw_list,
        };
        self.machine.submit(&shot, selection.drawn)?;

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
