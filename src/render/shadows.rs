//! The passes that draw casters into the sun's cascades.

use super::Gpu;
use super::frame::{Frame, FrameBinding};
use super::surface::SurfacePass;
use super::targets::shadow_maps;
use super::timer::{Pass, Stopwatch};
use super::variant::Canvas;
use crate::scene::{CASCADES, SHADOW_MAP_PX, View};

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
            (view, FrameBinding::new(gpu, None))
        });
        Self { maps, cascades }
    }

    pub fn draw<'a>(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        stopwatch: &mut Stopwatch,
        surface: &mut SurfacePass,
        casters: impl Iterator<Item = Canvas<'a>> + Clone,
        views: &[View],
    ) {
        for (index, (view, (map, frame))) in views.iter().zip(&self.cascades).enumerate() {
            frame.write(gpu, &Frame::unlit(view));
            let mut commands = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("shadows"),
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: map,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                }),
                timestamp_writes: stopwatch.render(Pass::Shadows),
                ..Default::default()
            });
            commands.set_bind_group(0, &frame.group, &[]);
            casters
                .clone()
                .for_each(|canvas| surface.draw_solid(gpu, &mut commands, &canvas, 1 + index));
        }
    }
}
