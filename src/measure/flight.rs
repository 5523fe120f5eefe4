//! Flying a camera path at a fixed time step, and keeping every frame's statistics.

use crate::progress::Progress;
use crate::render::GpuError;
use crate::scene::{Camera, CameraPath};
use crate::settings::{Limits, Policy, Settings};
use crate::viewer::{FrameInput, FrameStats, Viewer};

/// The time step, however long a frame really takes, so that a flight is repeatable.
pub const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// The policies that a comparison flies, in order.
pub const POLICIES: [Policy; 3] = [Policy::Static, Policy::Reactive, Policy::Predictive];

/// The sRGB colour of a policy's trace, legible on dark and on light.
pub fn policy_color(policy: Policy) -> [u8; 3] {
    match policy {
        Policy::Static => [70, 150, 230],
        Policy::Reactive => [235, 150, 40],
        Policy::Predictive => [50, 180, 110],
        Policy::Off => [170, 120, 210],
    }
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub policy: Policy,
    pub frames: Vec<FrameStats>,
}

/// One flight along a path. It advances a frame at a time, so that the window can show it.
pub struct Flight {
    path: CameraPath,
    frames: u32,
    replay: bool,
    /// The frames drawn so far, or `None` while start-up probes are running.
    flown: Option<u32>,
    trace: Trace,
}

impl Flight {
    pub const FRAMES: Limits<u32> = Limits::new(1, 1_000_000);

    /// The whole path is spread over `frames`.
    pub fn new(path: CameraPath, frames: u32, policy: Policy) -> Self {
        Self {
            path,
            frames,
            replay: false,
            flown: None,
            trace: Trace { policy, frames: Vec::new() },
        }
    }

    /// With `replay`, it selects only once, and so times the draws alone.
    pub fn replaying(self, replay: bool) -> Self {
        Self { replay, ..self }
    }

    pub fn fraction(&self) -> f32 {
        self.flown.unwrap_or(0) as f32 / self.frames as f32
    }

    pub fn is_finished(&self) -> bool {
        self.flown == Some(self.frames)
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Draws the next frame, after a start-up probe if any is left. While there are probes, that
    /// frame is the path's first, and is not counted.
    pub fn step(
        &mut self,
        viewer: &mut Viewer,
        settings: &Settings,
    ) -> Result<(Camera, FrameStats), GpuError> {
        let mut settings = settings.clone();
        settings.select.policy = self.trace.policy;
        if self.flown.is_none() && !viewer.calibrate(&settings)? {
            viewer.warm_pipelines(&settings)?;
            viewer.await_pages(
                &settings,
                &FrameInput { camera: self.path.at(0.0), ..FrameInput::default() },
            )?;
            viewer.restart();
            self.flown = Some(0);
        }
        let frame = self.flown.unwrap_or(0);
        let camera = self.path.at(frame as f32 / (self.frames - 1).max(1) as f32);
        let input = FrameInput {
            camera,
            replay: self.replay,
            seconds: FRAME_SECONDS,
            animation_seconds: frame as f32 * FRAME_SECONDS,
            ..FrameInput::default()
        };
        let stats = viewer.frame(&settings, &input)?;
        if let Some(flown) = &mut self.flown {
            *flown += 1;
            let last = *flown == self.frames;
            self.trace.frames.extend(std::iter::from_fn(|| viewer.timed(&settings, last)));
        }
        Ok((camera, stats))
    }

    /// Flies the whole path at once.
    pub fn run(
        mut self,
        viewer: &mut Viewer,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Trace, GpuError> {
        let mut own = settings.clone();
        own.select.policy = self.trace.policy;
        while viewer.calibrate(&own)? {}
        while !self.is_finished() && progress.advance(1.0 / self.frames as f32).is_ok() {
            self.step(viewer, settings)?;
        }
        Ok(self.trace)
    }
}
