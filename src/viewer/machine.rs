//! What frames are submitted to: an adapter, or the simulated clock in its place.

use super::simulator::Simulator;
use crate::render::{Gpu, GpuError, GpuTime, Renderer, Role, Shot};
use crate::scene::Scene;
use crate::select::{Profile, Workload};

/// As many as a swap chain lets a GPU fall behind by.
const FRAMES_IN_FLIGHT: usize = 2;

pub enum Machine {
    Real(Box<Renderer>),
    Simulated(Simulator),
}

impl Machine {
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

    pub(super) fn set_scene(&mut self, scene: &Scene, profiles: &[Profile]) {
        if let Self::Real(renderer) = self {
            renderer.set_scene(
                scene,
                &profiles.iter().map(|profile| profile.radius).collect::<Vec<_>>(),
            );
        }
    }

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

    pub(super) fn next_time(&mut self, wait: bool) -> Option<(u64, GpuTime)> {
        match self {
            Self::Real(renderer) => {
                if wait {
                    renderer.throttle(0);
                }
                renderer.next_time()
            }
            Self::Simulated(simulator) => {
                simulator.next_time(if wait { 0 } else { FRAMES_IN_FLIGHT })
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
