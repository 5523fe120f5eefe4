//! WGSL sources, and the pipelines made from them.

use super::Gpu;
use super::targets::{COLOR_FORMAT, DEPTH_FORMAT};

/// A pass's name and its source, after the files that all passes share.
macro_rules! pass_source {
    ($name:literal) => {
        (
            $name,
            concat!(
                include_str!("../../shaders/frame.wgsl"),
                include_str!("../../shaders/lighting.wgsl"),
                include_str!(concat!("../../shaders/", $name, ".wgsl")),
            ),
        )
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
}

impl Shader {
    pub const SURFACE: (&str, &str) = pass_source!("surface");
    pub const COMPARE: (&str, &str) = pass_source!("compare");
    pub const BACKDROP: (&str, &str) = pass_source!("backdrop");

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

    pub fn pipeline(&self, gpu: &Gpu, shape: &PipelineShape) -> wgpu::RenderPipeline {
        let options = || wgpu::PipelineCompilationOptions {
            constants: shape.constants,
            ..Default::default()
        };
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
                targets: &[Some(wgpu::ColorTargetState {
                    format: COLOR_FORMAT,
                    blend: (shape.output == Output::Blend)
                        .then_some(wgpu::BlendState::ALPHA_BLENDING),
                    write_mask: if shape.output == Output::DepthOnly {
                        wgpu::ColorWrites::empty()
                    } else {
                        wgpu::ColorWrites::ALL
                    },
                })],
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

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use wgpu::naga;

    use super::super::backdrop::Ground;
    use super::super::compare::Comparison;
    use super::super::frame::Frame;
    use super::super::geometry::Vertex;
    use super::super::materials::{Material, UvMap};
    use super::super::surface::{
        Cut, INSTANCE_ATTRIBUTES, Look, TARGET_ATTRIBUTES, VERTEX_ATTRIBUTES,
    };
    use super::*;
    use crate::select::DrawInstance;

    const PASSES: [(&str, &str); 3] = [Shader::SURFACE, Shader::BACKDROP, Shader::COMPARE];

    /// A Rust struct's size, and its fields with their offsets.
    macro_rules! layout {
        ($name:ident: $($field:ident),+) => {
            (size_of::<$name>(), vec![$((stringify!($field).to_owned(), offset_of!($name, $field))),+])
        };
    }

    fn parse((name, source): (&str, &str)) -> naga::Module {
        naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)))
    }

    fn members(pass: (&str, &str), name: &str) -> (usize, Vec<naga::StructMember>) {
        let module = parse(pass);
        match module
            .types
            .iter()
            .find(|(_, ty)| ty.name.as_deref() == Some(name))
            .map(|(_, ty)| &ty.inner)
        {
            Some(naga::TypeInner::Struct { members, span }) => (*span as usize, members.clone()),
            _ => panic!("no struct {name}"),
        }
    }

    #[test]
    fn every_shader_is_valid_and_in_use() {
        for pass in PASSES {
            let mut validator = naga::valid::Validator::new(
                naga::valid::ValidationFlags::all(),
                Default::default(),
            );
            if let Err(error) = validator.validate(&parse(pass)) {
                panic!("{}: {}", pass.0, error.emit_to_string(pass.1));
            }
        }
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap() {
            let path = file.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(
                PASSES.iter().any(|(_, source)| source.contains(&text)),
                "{path:?} is in no pass"
            );
        }
    }

    #[test]
    fn uniforms_are_laid_out_alike_in_rust_and_wgsl() {
        let in_wgsl = |pass, name| {
            let (size, members) = members(pass, name);
            (
                size,
                members
                    .into_iter()
                    .map(|member| (member.name.unwrap(), member.offset as usize))
                    .collect::<Vec<_>>(),
            )
        };
        assert_eq!(
            in_wgsl(Shader::SURFACE, "Frame"),
            layout!(Frame: clip_from_offset, offset_from_clip, eye, exposure, forward, orthographic, to_sun, haze, bounce, dither_px, level_colors)
        );
        assert_eq!(
            in_wgsl(Shader::SURFACE, "Material"),
            layout!(Material: base_color, emissive, metallic, roughness, normal_scale, occlusion_strength, uv_maps, cutoff)
        );
        assert_eq!(
            in_wgsl(Shader::COMPARE, "Comparison"),
            layout!(Comparison: wipe_px, difference)
        );
        assert_eq!(in_wgsl(Shader::SURFACE, "UvMap"), layout!(UvMap: u, v, offset));
        assert_eq!(
            in_wgsl(Shader::BACKDROP, "Ground"),
            layout!(Ground: dark, light, rings, contact_center, contact_side, unit, haze)
        );
    }

    #[test]
    fn vertex_inputs_read_the_rust_fields_of_the_same_name() {
        let as_fetched = |name, attributes: &[wgpu::VertexAttribute]| {
            let field = |member: naga::StructMember| {
                let Some(naga::Binding::Location { location, .. }) = member.binding else {
                    panic!("no location")
                };
                let attribute = attributes
                    .iter()
                    .find(|attribute| attribute.shader_location == location)
                    .unwrap();
                (member.name.unwrap(), attribute.offset as usize)
            };
            let size =
                attributes.iter().map(|attribute| attribute.format.size() as usize).sum::<usize>();
            (size, members(Shader::SURFACE, name).1.into_iter().map(field).collect::<Vec<_>>())
        };
        let vertex = layout!(Vertex: position, normal, tangent, uvs, color);
        assert_eq!(as_fetched("Vertex", &VERTEX_ATTRIBUTES), vertex);
        assert_eq!(as_fetched("Target", &TARGET_ATTRIBUTES), vertex);
        assert_eq!(
            as_fetched("DrawInstance", &INSTANCE_ATTRIBUTES),
            layout!(DrawInstance: row_x, row_y, row_z, mask, amount, level)
        );
    }

    #[test]
    fn enums_have_the_values_of_their_constants() {
        let looks =
            [Look::Shaded, Look::Albedo, Look::Level, Look::Painted, Look::Mask, Look::Lines];
        let cuts = [Cut::Nothing, Cut::BelowCutoff, Cut::Translucent, Cut::Solid];
        let constants = Shader::SURFACE.1.replace('_', "").to_lowercase();
        let names = looks.map(|look| (format!("look{look:?}"), look as u8)).into_iter();
        for (name, value) in names.chain(cuts.map(|cut| (format!("cut{cut:?}"), cut as u8))) {
            assert!(
                constants.contains(&format!("const {} = {value}u;", name.to_lowercase())),
                "{name}"
            );
        }
    }
}
