//! What every pass shares: the frame's uniforms, the shadow maps and the environment map.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::environment::EnvironmentMap;
use super::{FrameContext, Gpu, bindings, targets};
use crate::mesh::mips;
use crate::scene::{CASCADES, Camera, Preset, View};
use crate::select::SelectionInput;
use crate::settings::MAX_LEVELS;

/// `shaders/frame.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameUniform {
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
    pub cascade_from_offset: [Mat4; CASCADES],
    pub cascade_texels: Vec4,
    pub size_px: Vec2,
    pub cascades: u32,
    pub _padding: u32,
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

impl FrameUniform {
    /// The uniforms of a pass that needs only the camera.
    pub fn unlit(view: &View) -> Self {
        Self {
            clip_from_offset: view.clip_from_offset,
            offset_from_clip: view.clip_from_offset.inverse(),
            eye: view.eye,
            forward: view.forward(),
            orthographic: view.orthographic.into(),
            dither_px: 1,
            size_px: view.size_px,
            ..Self::zeroed()
        }
    }

    pub fn of(frame: &FrameContext) -> Self {
        let SelectionInput { view, cascades, scene, .. } = frame.selection;
        let settings = &frame.settings.view;
        let dimensions = &scene.dimensions;
        let environment = Preset::of(dimensions.layout).environment;
        let mut uniform = Self {
            exposure: settings.exposure.exp2(),
            to_sun: -Camera::looking_along_sunlight(settings).forward(),
            haze: if view.orthographic { 0.0 } else { environment.haze / dimensions.unit },
            bounce: environment.ground[0].midpoint(environment.ground[1]) + 0.08,
            dither_px: settings.dither_px,
            level_colors: std::array::from_fn(|level| {
                Vec3::from(level_color(level).map(mips::linear_from_srgb)).extend(1.0)
            }),
            cascades: cascades.len() as u32,
            ..Self::unlit(view)
        };
        // The shader tries every slot, so any spare ones repeat the last cascade.
        let repeated = cascades.iter().chain(cascades.last().into_iter().cycle());
        for (index, cascade) in (0..CASCADES).zip(repeated) {
            uniform.cascade_from_offset[index] =
                cascade.clip_from_offset * Mat4::from_translation(view.eye - cascade.eye);
            uniform.cascade_texels[index] = cascade.focal_px.recip();
        }
        uniform
    }
}

pub struct FrameBinding {
    pub group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
}

impl FrameBinding {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let maps = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let environment = bindings::texture_2d(true, false);
        let filtering = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let types = [bindings::UNIFORM, maps, sampler, environment, filtering];
        bindings::layout_of(gpu, "frame", wgpu::ShaderStages::VERTEX_FRAGMENT, types)
    }

    /// The binding of a pass that has no shadows and no environment map.
    pub fn plain(gpu: &Gpu) -> Self {
        Self::new(gpu, None, &EnvironmentMap::of_sky(gpu))
    }

    pub fn new(
        gpu: &Gpu,
        shadow_maps: Option<&wgpu::Texture>,
        environment: &EnvironmentMap,
    ) -> Self {
        let buffer =
            gpu.empty_buffer("frame", wgpu::BufferUsages::UNIFORM, size_of::<FrameUniform>());
        let maps = shadow_maps.cloned().unwrap_or_else(|| targets::shadow_maps(gpu, 1));
        let maps = maps.create_view(&Default::default());
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let wrap = [wgpu::AddressMode::Repeat, wgpu::AddressMode::ClampToEdge];
        let filtering = bindings::sampler(gpu, wrap, false);
        let resources = [
            buffer.as_entire_binding(),
            wgpu::BindingResource::TextureView(&maps),
            wgpu::BindingResource::Sampler(&sampler),
            wgpu::BindingResource::TextureView(&environment.view),
            wgpu::BindingResource::Sampler(&filtering),
        ];
        Self { group: bindings::group_of(gpu, &Self::layout(gpu), resources), buffer }
    }

    pub fn write(&self, gpu: &Gpu, frame: &FrameUniform) {
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(frame));
    }
}
