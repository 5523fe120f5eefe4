//! Making render and compute pipelines from a shader.

use std::borrow::Cow;

use super::targets::{COLOR_FORMAT, DEPTH_FORMAT};
use super::{Gpu, shaders};

/// A program of `shaders/` with the layout of its bindings.
pub struct Shader {
    name: &'static str,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    /// The names of the `override` constants that it uses.
    overrides: Vec<String>,
}

/// A shader that draws one kind of geometry, in the picture and in shadow maps alike.
pub struct SurfaceShader {
    /// One of [`shaders::PROGRAMS`].
    pub file: &'static str,
    /// Groups 1 and up. Group 0 is the frame's, and group 1 the material's.
    pub bind_group_layouts: fn(&Gpu) -> Vec<wgpu::BindGroupLayout>,
    pub vertex_buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
}

/// What differs between the pipelines that draw into the frame's targets.
#[derive(Debug)]
pub struct RenderPipelineOptions<'a> {
    /// Vertex, then fragment.
    pub entry_points: [&'a str; 2],
    /// Values for `override` constants. An imported one is named with its module.
    pub constants: &'a [(&'a str, f64)],
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub primitive: wgpu::PrimitiveState,
    pub output: PipelineOutput,
    pub samples: u32,
}

/// What a pipeline writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PipelineOutput {
    /// Colour and depth.
    Opaque,
    /// Depth alone, in a pass that also has a colour target.
    DepthPrepass,
    /// Colour, alpha-blended over the picture. Depth is tested but not written.
    Blended,
    /// Colour, in a pass that has no depth target.
    ColorOnly,
    /// Depth, in a pass that has no colour target.
    ShadowMap,
}

impl Shader {
    /// `name` is one of [`shaders::PROGRAMS`].
    pub fn new(gpu: &Gpu, name: &'static str, groups: &[&wgpu::BindGroupLayout]) -> Self {
        let module = shaders::module(name);
        let overrides = module.overrides.iter().filter_map(|(_, constant)| constant.name.clone());
        let label = Some(name);
        let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
        Self {
            name,
            overrides: overrides.collect(),
            module: gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Naga(Cow::Owned(module)),
            }),
            layout: gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts,
                immediate_size: 0,
            }),
        }
    }

    pub fn compute_pipeline(
        &self,
        gpu: &Gpu,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &self.used_constants(constants),
                ..Default::default()
            },
            cache: None,
        };
        let description = format!("{} {entry_point} {constants:?}", self.name);
        gpu.pipelines
            .compute
            .get_or_compile(description, || gpu.device.create_compute_pipeline(&descriptor))
    }

    pub fn render_pipeline(
        &self,
        gpu: &Gpu,
        options: &RenderPipelineOptions,
    ) -> wgpu::RenderPipeline {
        let description = format!("{} {options:?}", self.name);
        gpu.pipelines
            .render
            .get_or_compile(description, || self.compile_render_pipeline(gpu, options))
    }

    fn compile_render_pipeline(
        &self,
        gpu: &Gpu,
        options: &RenderPipelineOptions,
    ) -> wgpu::RenderPipeline {
        let constants = &self.used_constants(options.constants);
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let output = options.output;
        let color = [Some(wgpu::ColorTargetState {
            format: COLOR_FORMAT,
            blend: (output == PipelineOutput::Blended).then_some(wgpu::BlendState::ALPHA_BLENDING),
            write_mask: if output == PipelineOutput::DepthPrepass {
                wgpu::ColorWrites::empty()
            } else {
                wgpu::ColorWrites::ALL
            },
        })];
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.name),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(options.entry_points[0]),
                compilation_options: compilation_options.clone(),
                buffers: options.buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(options.entry_points[1]),
                compilation_options,
                targets: if output == PipelineOutput::ShadowMap { &[] } else { &color },
            }),
            primitive: options.primitive,
            depth_stencil: (output != PipelineOutput::ColorOnly).then_some(
                wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(output != PipelineOutput::Blended),
                    // Passing on equal depth lets the sky, at depth 0, fill what is left.
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                },
            ),
            multisample: wgpu::MultisampleState { count: options.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }

    /// A program has only the constants that it imports, and wgpu refuses a value for any other.
    fn used_constants(&self, constants: &[(&str, f64)]) -> Vec<(&str, f64)> {
        let used = |&(path, value): &(&str, f64)| {
            let name = shaders::composed_name(path);
            Some((self.overrides.iter().find(|own| **own == name)?.as_str(), value))
        };
        constants.iter().filter_map(used).collect()
    }
}
