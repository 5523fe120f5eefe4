//! What frames are submitted to: an adapter, or the simulated clock in its place.

use super::simulator::Simulator;
use crate::render::{Gpu, GpuError, Outcome, Renderer, Role, Shot};
use crate::scene::Scene;
use crate::select::{LodInfo, Workload};
use crate::settings::{Processor, SelectSettings};

/// As many as a swap chain lets a GPU fall behind by.
const FRAMES_IN_FLIGHT: usize = 2;

/// From here on `auto` selects on the GPU, if objects have enough instances each. The CPU has to
/// record a draw for every bucket then, empty or not.
const MANY_INSTANCES: usize = 20_000;
const MANY_OF_EACH: usize = 200;

pub enum RenderBackend {
    Real(Box<Renderer>),
    Simulated(Simulator),
}

impl RenderBackend {
    pub fn real(gpu: &Gpu) -> Self {
        Self::Real(Box::new(Renderer::new(gpu)))
    }

    pub fn simulated(seed: u64) -> Self {
        Self::Simulated(Simulator::new(seed))
    }

    pub(super) fn renderer(&self) -> Option<&Renderer> {
        match self {
            Self::Real(renderer) => Some(renderer),
            Self::Simulated(_) => None,
        }
    }

    pub(super) fn set_scene(&mut self, scene: &Scene, lod_infos: &[LodInfo]) {
        if let Self::Real(renderer) = self {
            renderer.set_scene(
                scene,
                &lod_infos.iter().map(|lod_info| lod_info.radius).collect::<Vec<_>>(),
            );
        }
    }

    pub(super) fn restart(&mut self) {
        if let Self::Real(renderer) = self {
            renderer.restart();
        }
    }

    /// Whether the GPU is to select. It is an error if it must and cannot.
    pub(super) fn selects(
        &self,
        settings: &SelectSettings,
        scene: &Scene,
        objects: usize,
    ) -> Result<bool, GpuError> {
        let must = settings.processor == Processor::Gpu || settings.occlusion_culling;
        let should = scene.instances.len() >= MANY_INSTANCES.max(MANY_OF_EACH * objects);
        // A lineup has nothing to choose.
        if settings.processor == Processor::Cpu
            || !scene.pinned_levels.is_empty()
            || scene.instances.is_empty()
            || !(must || should)
        {
            return Ok(false);
        }
        let refusal = match self {
            Self::Real(renderer) => renderer.why_cannot_select(scene),
            Self::Simulated(_) => Some("the simulated clock has no GPU".into()),
        };
        match refusal {
            Some(reason) if must => Err(GpuError::Unsupported(format!(
                "selection on the GPU, and with it occlusion culling, is not possible: {reason}"
            ))),
            refusal => Ok(refusal.is_none()),
        }
    }

    /// `workload` matters only to the simulated clock.
    pub(super) fn submit(&mut self, shot: &Shot, workload: Workload) -> Result<(), GpuError> {
        match (self, shot.role) {
            (Self::Real(renderer), _) => renderer.draw(shot)?,
            (Self::Simulated(simulator), Role::Frame(number)) => simulator.submit(number, workload),
            (Self::Simulated(_), Role::Reference { .. }) => {}
        }
        Ok(())
    }

    /// Keeps the CPU from running ahead. A software adapter is waited for at once, since
    /// whatever ran beside it would take its cores and show in its time.
    pub(super) fn pace(&self) {
        if let Self::Real(renderer) = self {
            renderer.throttle(if renderer.gpu().is_software() { 0 } else { FRAMES_IN_FLIGHT });
        }
    }

    pub(super) fn next_outcome(&mut self, wait: bool) -> Option<Outcome> {
        match self {
            Self::Real(renderer) => {
                if wait {
                    renderer.throttle(0);
                }
                renderer.next_outcome()
            }
            Self::Simulated(simulator) => {
                let (number, time) =
                    simulator.next_time(if wait { 0 } else { FRAMES_IN_FLIGHT })?;
                Some(Outcome { number, time, selection: None, feedback: None })
            }
        }
    }

    /// A GPU works beside the CPU, so the slower sets the pace; a software adapter takes turns.
    pub(super) fn frame_ms(&self, cpu_ms: f64, gpu_ms: f64) -> f64 {
        match self {
            Self::Real(renderer) if renderer.gpu().is_software() => cpu_ms + gpu_ms,
            Self::Real(_) => cpu_ms.max(gpu_ms),
            Self::Simulated(_) => gpu_ms,
        }
    }
}
