//! The wgpu passes. Each has a file here and one of the same name in `shaders/`.
//!
//! Depth is reversed, with 0 at infinity. Shaders write linear light to an sRGB target.

mod backdrop;
mod bindings;
mod compare;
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
pub use mips::half_size;
pub use resources::Resources;
pub use timer::{GpuTime, PASS_NAMES};

use self::backdrop::BackdropPass;
use self::compare::ComparePass;
use self::frame::FrameBinding;
use self::surface::{Phase, SurfacePass};
use self::targets::Targets;
use self::timer::{Pass, Stopwatch, Timer};
use crate::scene::{Scene, View};
use crate::select::DrawList;
use crate::settings::{ViewMode, ViewSettings};

/// All that goes into one picture.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub role: Role,
    pub view: &'a View,
    pub settings: &'a ViewSettings,
    pub scene: &'a Scene,
    pub resources: &'a Resources,
    pub draw_list: &'a DrawList,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Timed, under this number.
    Frame(u64),
    /// Kept for the next frame, which is then compared with it. It shows over this share of the
    /// width, unless the comparison is a difference.
    Reference { wipe: f32 },
}

/// The horizon's colour, after tone mapping.
const PLAIN_BACKGROUND: wgpu::Color = wgpu::Color { r: 0.58, g: 0.67, b: 0.76, a: 1.0 };

pub struct Renderer {
    gpu: Gpu,
    targets: Targets,
    frame: FrameBinding,
    surface: SurfacePass,
    backdrop: BackdropPass,
    compare: ComparePass,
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
            compare: ComparePass::new(gpu),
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
        let Self { gpu, targets, frame, surface, backdrop, compare, timer } = self;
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
        let stopwatch =
            if let Role::Frame(_) = shot.role { timer.start(gpu) } else { Stopwatch::default() };
        let background =
            if settings.mode.has_backdrop() { PLAIN_BACKGROUND } else { wgpu::Color::BLACK };
        for pass in [Pass::Opaque, Pass::Backdrop, Pass::Blended] {
            let mut commands =
                targets.begin(&mut encoder, pass, background, stopwatch.writes(pass));
            commands.set_bind_group(0, &frame.group, &[]);
            match pass {
                Pass::Opaque => surface.draw(gpu, &mut commands, shot, Phase::Opaque, samples),
                Pass::Backdrop => backdrop.draw(gpu, &mut commands, shot, samples),
                Pass::Blended => surface.draw(gpu, &mut commands, shot, Phase::Blended, samples),
            }
        }
        match shot.role {
            Role::Reference { wipe } => {
                compare.keep(gpu, &mut encoder, targets, wipe);
                gpu.queue.submit([encoder.finish()]);
            }
            Role::Frame(number) => {
                compare.draw(gpu, &mut encoder, targets, settings.compare);
                targets.copy_color(&mut encoder, &targets.picture);
                timer.submit(gpu, encoder, stopwatch, number);
            }
        }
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
