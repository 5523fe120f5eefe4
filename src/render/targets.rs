//! The textures that a frame is drawn into.

use glam::UVec2;
use image::RgbaImage;
use wgpu::{TextureFormat, TextureUsages};

use super::buffers::map_on_submit;
use super::{Gpu, GpuError};
use crate::scene::CASCADES;

pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

pub struct Targets {
    pub size: UVec2,
    pub samples: u32,
    /// A copy of `color` that does not decode sRGB, as egui wants it. A second view of `color`
    /// would do, but GL has none.
    pub picture: wgpu::TextureView,
    pub color: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
}

pub fn texture(
    gpu: &Gpu,
    label: &str,
    size: UVec2,
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

pub fn shadow_maps(gpu: &Gpu, side: u32) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("shadow maps"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: CASCADES as u32 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DEPTH_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    })
}

impl Targets {
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32) -> Self {
        let target =
            |label, format, samples, usage| texture(gpu, label, size, format, samples, usage);
        let attachment = TextureUsages::RENDER_ATTACHMENT;
        Self {
            size,
            samples,
            picture: target(
                "picture",
                TextureFormat::Rgba8Unorm,
                1,
                TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING,
            ),
            color: target("color", COLOR_FORMAT, 1, attachment | TextureUsages::COPY_SRC),
            multisampled: (samples > 1)
                .then(|| target("multisampled", COLOR_FORMAT, samples, attachment)),
            depth: target(
                "depth",
                DEPTH_FORMAT,
                samples,
                if samples == 1 || gpu.can_read_samples() {
                    attachment | TextureUsages::TEXTURE_BINDING
                } else {
                    attachment
                },
            ),
        }
    }

    /// Begins a render pass. The frame's first has a `background` to clear to, and its last
    /// resolves MSAA.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        background: Option<wgpu::Color>,
        resolves: bool,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> wgpu::RenderPass<'a> {
        fn operations<V>(clear: Option<V>) -> wgpu::Operations<V> {
            let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: self.multisampled.as_ref().unwrap_or(&self.color),
                depth_slice: None,
                resolve_target: (self.multisampled.is_some() && resolves).then_some(&self.color),
                ops: operations(background),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(operations(background.map(|_| 0.0))),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }

    pub fn copy_color(&self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::TextureView) {
        let color = self.color.texture();
        encoder.copy_texture_to_texture(
            color.as_image_copy(),
            to.texture().as_image_copy(),
            color.size(),
        );
    }

    pub fn read(&self, gpu: &Gpu) -> Result<RgbaImage, GpuError> {
        let row = 4 * self.size.x as usize;
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        gpu.check_buffer_size("the picture", stride * self.size.y as usize)?;
        let buffer = gpu.empty_buffer(
            "capture",
            wgpu::BufferUsages::MAP_READ,
            stride * self.size.y as usize,
        );
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(stride as u32),
            ..Default::default()
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let color = self.color.texture();
        encoder.copy_texture_to_buffer(
            color.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            color.size(),
        );
        let done = map_on_submit(&mut encoder, &buffer);
        gpu.queue.submit([encoder.finish()]);
        gpu.wait_until_idle()?;
        let _ = done.recv();
        let mapped = buffer.get_mapped_range(..).map_err(|e| GpuError::Failed(e.to_string()))?;
        let rows: Vec<_> = mapped.chunks(stride).map(|padded| &padded[..row]).collect();
        Ok(RgbaImage::from_raw(self.size.x, self.size.y, rows.concat()).expect("a whole image"))
    }
}
