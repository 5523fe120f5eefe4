//! What frames are submitted to: an adapter, or the simulated clock in its place.

use std::time::Duration;

use super::simulator::Simulator;
use crate::render::{Gpu, GpuTime, Renderer};
use crate::scene::Scene;
use crate::select::LodInfo;

/// As many frames as a swap chain lets a GPU fall behind by.
const FRAMES_IN_FLIGHT: usize = 2;

pub enum RenderBackend {
    Gpu(Box<Renderer>),
    /// Selection runs as usual, but nothing is drawn, and each frame's time is calculated.
    Simulated(Simulator),
}

impl RenderBackend {
    pub fn real(gpu: &Gpu) -> Self {
        Self::Gpu(Box::new(Renderer::new(gpu)))
    }

    pub fn simulated(seed: u64) -> Self {
        Self::Simulated(Simulator::new(seed))
    }

    pub(super) fn renderer(&self) -> Option<&Renderer> {
        match self {
            Self::Gpu(renderer) => Some(renderer),
            Self::Simulated(_) => None,
        }
    }

    pub(super) fn gpu(&self) -> Option<&Gpu> {
        self.renderer().map(Renderer::gpu)
    }

    pub(super) fn set_scene(&mut self, scene: &Scene, lod_infos: &[LodInfo]) {
        if let Self::Gpu(renderer) = self {
            let radii: Vec<_> = lod_infos.iter().map(|lod_info| lod_info.radius).collect();
            renderer.set_scene(scene, &radii);
        }
    }

    /// Keeps the CPU from running ahead. A software adapter is waited for at once, since
    /// whatever ran beside it would take its cores and show in its time. Returns false on a timeout.
    pub(super) fn throttle(&self, timeout: Option<Duration>) -> bool {
        self.renderer().is_none_or(|renderer| {
            let frames = if renderer.gpu().is_software() { 0 } else { FRAMES_IN_FLIGHT };
            renderer.throttle(frames, timeout)
        })
    }

    /// The submission number and time of the oldest finished frame that is not yet reported.
    pub(super) fn next_time(&mut self, wait: bool) -> Option<(u64, GpuTime)> {
        match self {
            Self::Gpu(renderer) => renderer.next_time(wait),
            Self::Simulated(simulator) => {
                simulator.next_time(if wait { 0 } else { FRAMES_IN_FLIGHT })
            }
        }
    }

    /// A GPU works beside the CPU, so the slower of the two sets the frame time. A software adapter
    /// takes turns with it.
    pub(super) fn frame_ms(&self, cpu_ms: f64, gpu_ms: f64) -> f64 {
        match self {
            Self::Gpu(renderer) if renderer.gpu().is_software() => cpu_ms + gpu_ms,
            Self::Gpu(_) => cpu_ms.max(gpu_ms),
            Self::Simulated(_) => gpu_ms,
        }
    }
}
