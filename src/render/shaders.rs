//! WGSL sources, and the pipelines made from them.

use super::Gpu;
use super::targets::{COLOR_FORMAT, DEPTH_FORMAT};

/// A name, and these files of `shaders/` joined.
macro_rules! source {
    ($name:literal: $($file:literal),+) => {
        ($name, concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),+))
    };
}

pub struct Shader {
    name: &'static str,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
}

/// What differs between the pipelines that draw into the frame's targets.
pub struct PipelineShape<'a> {
    /// Vertex, then fragment.
    pub entry_points: [&'a str; 2],
    pub constants: &'a [(&'a str, f64)],
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub primitive: wgpu::PrimitiveState,
    pub output: Output,
    pub samples: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// Colour and depth.
    Solid,
    DepthOnly,
    /// Over the picture, leaving its depth alone.
    Blend,
    /// In a pass that has no depth.
    ColorOnly,
    /// In a pass that has no colour.
    Shadow,
}

impl Shader {
    pub const SURFACE: (&str, &str) =
        source!("surface": "frame", "lighting", "shadows", "instance", "surface", "mesh");
    pub const CLUSTERS: (&str, &str) = source!("clusters": "frame", "lighting", "shadows", "instance", "surface", "clusters/data", "clusters/draw");
    pub const CHOOSE_CLUSTERS: (&str, &str) = source!("choose clusters":
        "select/request", "select/occlusion", "clusters/data", "clusters/walk", "clusters/choose");
    pub const IMPOSTOR: (&str, &str) =
        source!("impostor": "frame", "lighting", "shadows", "instance", "impostor");
    pub const TERRAIN: (&str, &str) =
        source!("terrain": "frame", "lighting", "shadows", "instance", "terrain");
    pub const SUBDIVIDE: (&str, &str) = source!("subdivide": "subdivide");
    pub const BACKDROP: (&str, &str) =
        source!("backdrop": "frame", "lighting", "shadows", "backdrop");
    pub const COMPARE: (&str, &str) = source!("compare": "frame", "lighting", "compare");
    pub const PYRAMID: (&str, &str) = source!("pyramid": "pyramid");
    pub const SELECT: (&str, &str) = source!("select":
        "select/request", "select/data", "select/sighting", "select/transition", "select/choice",
        "select/auction", "select/predictive", "select/occlusion", "select/draw_list");

    pub fn new(
        gpu: &Gpu,
        (name, source): (&'static str, &str),
        groups: &[&wgpu::BindGroupLayout],
    ) -> Self {
        let label = Some(name);
        let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
        Self {
            name,
            module: gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label,
                source: wgpu::ShaderSource::Wgsl(source.into()),
            }),
            layout: gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts,
                immediate_size: 0,
            }),
        }
    }

    pub fn compute(
        &self,
        gpu: &Gpu,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        })
    }

    pub fn pipeline(&self, gpu: &Gpu, shape: &PipelineShape) -> wgpu::RenderPipeline {
        let options = || wgpu::PipelineCompilationOptions {
            constants: shape.constants,
            ..Default::default()
        };
        let color = [Some(wgpu::ColorTargetState {
            format: COLOR_FORMAT,
            blend: (shape.output == Output::Blend).then_some(wgpu::BlendState::ALPHA_BLENDING),
            write_mask: if shape.output == Output::DepthOnly {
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
                entry_point: Some(shape.entry_points[0]),
                compilation_options: options(),
                buffers: shape.buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(shape.entry_points[1]),
                compilation_options: options(),
                targets: if shape.output == Output::Shadow { &[] } else { &color },
            }),
            primitive: shape.primitive,
            depth_stencil: (shape.output != Output::ColorOnly).then_some(wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(shape.output != Output::Blend),
                // Equal lets the sky, at depth 0, fill what is left.
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: shape.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
