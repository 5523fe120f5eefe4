//! The Hi-Z pyramid for occlusion culling, and the passes that reduce the frame's depth to it.

use glam::UVec2;

use super::pipelines::Shader;
use super::targets::{self, Targets};
use super::{Gpu, bindings};
use crate::scene::View;

/// The side of the block of pixels, or of texels, that one texel stands for.
pub const BLOCK: u32 = 2;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

pub struct DepthPyramid {
    pub mips: wgpu::TextureView,
    /// The view whose depth it holds.
    pub view: Option<View>,
    /// For each mip: its pipeline, its bind group, and the size to dispatch.
    steps: Vec<(wgpu::ComputePipeline, wgpu::BindGroup, UVec2)>,
}

impl DepthPyramid {
    pub(super) fn new(gpu: &Gpu, targets: &Targets) -> Self {
        // Powers of two halve exactly, so that no texel's edge falls within a finer one.
        let size = targets.size.map(|side| side.div_ceil(BLOCK).next_power_of_two());
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("depth pyramid"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            // The occlusion test reads many texels a side, and so never needs the last few mips.
            mip_level_count: size.max_element().ilog2().saturating_sub(3) + 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let mip = |base_mip_level| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let reducer = |multisampled: bool| {
            let coarser = wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: FORMAT,
                view_dimension: wgpu::TextureViewDimension::D2,
            };
            let types = [coarser, bindings::texture_2d(false, multisampled)];
            let layout = bindings::layout_of(gpu, "pyramid", wgpu::ShaderStages::COMPUTE, types);
            let entry_point = if multisampled { "reduce_samples" } else { "reduce" };
            (
                Shader::new(gpu, "depth_pyramid", &[&layout]).compute_pipeline(
                    gpu,
                    entry_point,
                    &[],
                ),
                layout,
            )
        };
        let of_texels = reducer(false);
        let of_samples = (targets.samples > 1).then(|| reducer(true));
        let step = |level: u32| {
            let (pipeline, layout) =
                of_samples.as_ref().filter(|_| level == 0).unwrap_or(&of_texels);
            let views = [mip(level), level.checked_sub(1).map_or(targets.depth.clone(), mip)];
            let resources = views.iter().map(wgpu::BindingResource::TextureView);
            let used = targets.size.map(|side| side.div_ceil(BLOCK << level));
            // The texel beyond the picture's edge is still read by the next mip.
            (pipeline.clone(), bindings::group_of(gpu, layout, resources), used + 1)
        };
        let steps = (0..texture.mip_level_count()).map(step).collect();
        Self { mips: texture.create_view(&Default::default()), view: None, steps }
    }

    /// A texture to bind in the pyramid's place when occlusion culling is off.
    pub fn placeholder(gpu: &Gpu) -> wgpu::TextureView {
        targets::texture(
            gpu,
            "no pyramid",
            UVec2::ONE,
            FORMAT,
            1,
            wgpu::TextureUsages::TEXTURE_BINDING,
        )
    }

    pub fn build(&mut self, commands: &mut wgpu::ComputePass, view: &View) {
        self.view = Some(*view);
        for (pipeline, group, size) in &self.steps {
            commands.set_pipeline(pipeline);
            commands.set_bind_group(0, group, &[]);
            commands.dispatch_workgroups(size.x.div_ceil(8), size.y.div_ceil(8), 1);
        }
    }
}
