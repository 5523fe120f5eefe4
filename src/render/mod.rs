//! The wgpu passes. Each has a file here and one of the same name in `shaders/`.
//!
//! Depth is reversed, with 0 at infinity. Shaders write linear light to an sRGB target.

mod backdrop;
mod bindings;
mod frame;
mod geometry;
mod gpu;
mod ground_maps;
mod materials;
mod mips;
mod resources;
mod shaders;
mod surface;
mod targets;
mod timer;

pub use frame::level_color;
pub use gpu::{Gpu, GpuError};
pub use resources::Resources;
pub use timer::{GpuTime, PASS_NAMES};

use self::backdrop::BackdropPass;
use self::frame::FrameBinding;
use self::surface::{Phase, SurfacePass};
use self::targets::Targets;
use self::timer::{Pass, Timer};
use crate::scene::{Scene, View};
use crate::select::DrawList;
use crate::settings::{ViewMode, ViewSettings};

/// All that goes into one picture.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    /// Comes back with its GPU time.
    pub number: u64,
    pub view: &'a View,
    pub settings: &'a ViewSettings,
    pub scene: &'a Scene,
    pub resources: &'a Resources,
    pub draw_list: &'a DrawList,
}

pub struct Renderer {
    gpu: Gpu,
    targets: Targets,
    frame: FrameBinding,
    surface: SurfacePass,
    backdrop: BackdropPass,
    timer: Timer,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        let frame = FrameBinding::new(gpu);
        Self {
            gpu: gpu.clone(),
            targets: Targets::new(gpu, glam::UVec2::ONE, 1),
            surface: SurfacePass::new(gpu, &frame.layout),
            backdrop: BackdropPass::new(gpu, &frame.layout),
            timer: Timer::default(),
            frame,
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Call when the instances have changed. `radii` is by object id.
    pub fn set_scene(&mut self, scene: &Scene, radii: &[f32]) {
        self.backdrop.set_scene(&self.gpu, scene, radii);
    }

    /// Submits a frame, without waiting for it.
    pub fn draw(&mut self, shot: &Shot) -> Result<(), GpuError> {
        let Self { gpu, targets, frame, surface, backdrop, timer } = self;
        let settings = shot.settings;
        if let Some(reason) = gpu.refusal(settings) {
            return Err(GpuError::Unsupported(reason));
        }
        let samples = if settings.msaa && settings.mode != ViewMode::Mask { 4 } else { 1 };
        if (targets.size, targets.samples) != (settings.size, samples) {
            *targets = Targets::new(gpu, settings.size, samples);
        }
        frame.write(gpu, shot);
        surface.upload(gpu, shot.draw_list)?;

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let stopwatch = timer.start(gpu);
        for pass in [Pass::Opaque, Pass::Backdrop, Pass::Blended] {
            let mut commands = targets.begin(&mut encoder, pass, stopwatch.writes(pass));
            commands.set_bind_group(0, &frame.group, &[]);
            match pass {
                Pass::Opaque => surface.draw(gpu, &mut commands, shot, Phase::Opaque, samples),
                Pass::Backdrop => backdrop.draw(gpu, &mut commands, shot, samples),
                Pass::Blended => surface.draw(gpu, &mut commands, shot, Phase::Blended, samples),
            }
        }
        targets.finish(&mut encoder);
        timer.submit(gpu, encoder, stopwatch, shot.number);
        gpu.check()
    }

    /// The time of the oldest frame not yet reported, if the GPU has finished it.
    pub fn next_time(&mut self) -> Option<(u64, GpuTime)> {
        self.timer.next(&self.gpu)
    }

    /// Waits until at most this many frames are unfinished.
    pub fn throttle(&self, frames_in_flight: usize) {
        self.timer.throttle(&self.gpu, frames_in_flight);
    }

    /// The last frame, as sRGB values in a texture that does not decode them.
    pub fn picture(&self) -> &wgpu::TextureView {
        &self.targets.picture
    }

    /// Waits for the last frame and reads it back.
    pub fn capture(&self) -> Result<image::RgbaImage, GpuError> {
        self.targets.read(&self.gpu)
    }
}
