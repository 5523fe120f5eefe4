//! The uniforms that every pass shares.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};

use super::{Gpu, Shot, bindings, mips};
use crate::scene::{Camera, Preset};
use crate::settings::MAX_LEVELS;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Frame {
    pub clip_from_offset: Mat4,
    pub offset_from_clip: Mat4,
    pub eye: Vec3,
    pub exposure: f32,
    pub forward: Vec3,
    pub orthographic: u32,
    pub to_sun: Vec3,
    pub haze: f32,
    pub bounce: Vec3,
    pub dither_px: u32,
    pub level_colors: [Vec4; MAX_LEVELS],
}

/// The sRGB colour that stands for a level. Neighbours differ in lightness as well as in hue.
pub fn level_color(level: usize) -> [u8; 3] {
    const COLORS: [[u8; 3]; 8] = [
        [232, 84, 72],
        [250, 196, 64],
        [72, 176, 104],
        [120, 208, 240],
        [96, 104, 224],
        [236, 148, 212],
        [160, 112, 64],
        [226, 226, 226],
    ];
    COLORS[level % COLORS.len()]
}

pub struct FrameBinding {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
}

impl FrameBinding {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = bindings::layout(gpu, "frame", 0);
        let buffer = gpu.empty_buffer("frame", wgpu::BufferUsages::UNIFORM, size_of::<Frame>());
        Self { group: bindings::group(gpu, &layout, &[], &buffer), layout, buffer }
    }

    pub fn write(&self, gpu: &Gpu, &Shot { view, settings, scene, .. }: &Shot) {
        let environment = Preset::of(scene.stage.layout).environment;
        let sun = Camera {
            yaw_deg: settings.sun_yaw_deg,
            pitch_deg: settings.sun_elevation_deg,
            ..Camera::default()
        };
        let frame = Frame {
            clip_from_offset: view.clip_from_offset,
            offset_from_clip: view.clip_from_offset.inverse(),
            eye: view.eye,
            exposure: settings.exposure.exp2(),
            forward: view.forward(),
            orthographic: view.orthographic.into(),
            to_sun: -sun.forward(),
            haze: if view.orthographic { 0.0 } else { environment.haze / scene.stage.unit },
            bounce: environment.ground[0].midpoint(environment.ground[1]) + 0.08,
            dither_px: settings.dither_px,
            level_colors: std::array::from_fn(|level| {
                Vec3::from(level_color(level).map(mips::linear_from_srgb)).extend(1.0)
            }),
        };
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(&frame));
    }
}
