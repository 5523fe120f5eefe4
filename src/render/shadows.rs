//! The passes that draw casters into the sun's cascades.

use super::frame::{FrameBinding, FrameUniform};
use super::pipeline_key::{PassContext, ShadingMode};
use super::surface::SurfacePipelines;
use super::targets::shadow_maps;
use super::timestamps::{FrameQueries, Pass};
use super::{Draw, FrameContext, Gpu};
use crate::scene::{CASCADES, SHADOW_MAP_PX};

pub struct ShadowPass {
    pub maps: wgpu::Texture,
    cascades: [(wgpu::TextureView, FrameBinding); CASCADES],
}

impl ShadowPass {
    pub fn new(gpu: &Gpu) -> Self {
        let maps = shadow_maps(gpu, SHADOW_MAP_PX);
        let cascades = std::array::from_fn(|layer| {
            let view = maps.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            });
            (view, FrameBinding::plain(gpu))
        });
        Self { maps, cascades }
    }

    pub fn draw(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        surface: &mut SurfacePipelines,
        frame: &FrameContext,
        techniques: &[&mut dyn Draw],
    ) {
        let pass = PassContext::offscreen(ShadingMode::ShadowCaster, frame.resources);
        for (view_index, (view, (map, binding))) in
            (1..).zip(frame.selection.cascades.iter().zip(&self.cascades))
        {
            binding.write(gpu, &FrameUniform::unlit(view));
            let mut commands = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("shadows"),
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: map,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                }),
                timestamp_writes: queries.render_pass(Pass::Shadows),
                ..Default::default()
            });
            commands.set_bind_group(0, &binding.group, &[]);
            for technique in techniques {
                surface.draw_opaque(gpu, &mut commands, &pass, &**technique, view_index);
            }
        }
    }
}
