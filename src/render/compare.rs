//! The pass that compares a frame with a picture of the reference level.

use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::pipelines::{PipelineOutput, RenderPipelineOptions, Shader};
use super::targets::{self, COLOR_FORMAT, Targets};
use super::{Gpu, bindings};
use crate::settings::Compare;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CompareUniform {
    pub wipe_px: f32,
    pub difference: u32,
}

pub struct ComparePass {
    layout: wgpu::BindGroupLayout,
    /// Made by the first comparison.
    pipeline: Option<wgpu::RenderPipeline>,
    uniform: wgpu::Buffer,
    copies: Option<ComparedTextures>,
    /// The share of the width that the reference takes. It is set while a reference waits for its
    /// frame.
    wipe: Option<f32>,
}

struct ComparedTextures {
    size: UVec2,
    reference: wgpu::TextureView,
    current: wgpu::TextureView,
    group: wgpu::BindGroup,
}

impl ComparePass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            layout: bindings::layout(gpu, "compare", 2),
            pipeline: None,
            uniform: gpu.empty_buffer("comparison", wgpu::BufferUsages::UNIFORM, 16),
            copies: None,
            wipe: None,
        }
    }

    fn create_pipeline(gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> wgpu::RenderPipeline {
        let options = RenderPipelineOptions {
            entry_points: ["vertex", "fragment"],
            constants: &[],
            buffers: &[],
            primitive: Default::default(),
            output: PipelineOutput::ColorOnly,
            samples: 1,
        };
        Shader::new(gpu, "compare", &[layout]).render_pipeline(gpu, &options)
    }

    /// Takes what has just been drawn as the next frame's reference.
    pub fn keep_reference(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        wipe: f32,
    ) {
        self.copies.take_if(|copies| copies.size != targets.size);
        let copies = self.copies.get_or_insert_with(|| {
            let usage = wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::TEXTURE_BINDING;
            let [reference, current] = ["reference", "current"]
                .map(|label| targets::texture(gpu, label, targets.size, COLOR_FORMAT, 1, usage));
            let sampler = bindings::sampler(gpu, Default::default(), true);
            let group = bindings::group(
                gpu,
                &self.layout,
                &[&reference, &current].map(|view| (view.clone(), sampler.clone())),
                &self.uniform,
            );
            ComparedTextures { size: targets.size, reference, current, group }
        });
        targets.copy_color(encoder, &copies.reference);
        self.wipe = Some(wipe);
    }

    /// Replaces what has just been drawn with the comparison, if a reference is waiting.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        mode: Compare,
    ) {
        let (Some(wipe), Some(copies)) = (self.wipe.take(), &self.copies) else { return };
        let comparison = CompareUniform {
            wipe_px: wipe * targets.size.x as f32,
            difference: (mode == Compare::Difference).into(),
        };
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&comparison));
        targets.copy_color(encoder, &copies.current);
        let mut commands = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("compare"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &targets.color,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        commands.set_pipeline(
            self.pipeline.get_or_insert_with(|| Self::create_pipeline(gpu, &self.layout)),
        );
        commands.set_bind_group(0, &copies.group, &[]);
        commands.draw(0..3, 0..1);
    }
}
