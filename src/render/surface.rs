//! The pass that draws instances: one instanced draw for each bucket and material.

use std::collections::HashMap;

use super::geometry::Vertex;
use super::materials::{BoundMaterial, MAPS};
use super::shaders::{Output, PipelineShape, Shader};
use super::{Gpu, GpuError, Shot, bindings};
use crate::mesh::Alpha;
use crate::select::{Bucket, DrawInstance, DrawList};
use crate::settings::ViewMode;

pub const VERTEX_ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm16x4, 2 => Snorm16x4, 3 => Float32x4, 4 => Unorm16x4];
pub const TARGET_ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![5 => Float32x3, 6 => Snorm16x4, 7 => Snorm16x4, 8 => Float32x4, 9 => Unorm16x4];
pub const INSTANCE_ATTRIBUTES: [wgpu::VertexAttribute; 6] = wgpu::vertex_attr_array![10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Float32x2, 14 => Float32, 15 => Float32];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Writes depth.
    Opaque,
    /// Goes over the finished picture: translucent texels, ghosts, or the wireframe's lines.
    Blended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    /// The texels that hide what is behind them.
    Solid(Output),
    /// Translucent texels, or the wireframe's lines.
    Overlay,
}

/// The `LOOK_*` constants of the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Look {
    Shaded,
    Albedo,
    Level,
    Painted,
    Mask,
    Lines,
}

/// The `CUT_*` constants of the shader: which texels are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    Nothing,
    BelowCutoff,
    Translucent,
    Solid,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Faces {
    Front,
    Both,
    /// Set a little behind any front face in the same place.
    Back,
}

/// What tells one pipeline from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    look: Look,
    cut: Cut,
    output: Output,
    maps: u32,
    morphs: bool,
    dithers: bool,
    ghosts: bool,
    mirrored: bool,
    faces: Faces,
    samples: u32,
}

pub struct SurfacePass {
    shader: Shader,
    pipelines: HashMap<Variant, wgpu::RenderPipeline>,
    instances: wgpu::Buffer,
}

impl SurfacePass {
    pub fn new(gpu: &Gpu, frame_layout: &wgpu::BindGroupLayout) -> Self {
        Self {
            shader: Shader::new(
                gpu,
                Shader::SURFACE,
                &[frame_layout, &bindings::layout(gpu, "material", MAPS)],
            ),
            pipelines: HashMap::new(),
            instances: gpu.empty_buffer(
                "instances",
                wgpu::BufferUsages::VERTEX,
                size_of::<DrawInstance>(),
            ),
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, draw_list: &DrawList) -> Result<(), GpuError> {
        let bytes: &[u8] = bytemuck::cast_slice(&draw_list.instances);
        if bytes.len() as u64 > self.instances.size() {
            gpu.admit("the instances in view", bytes.len())?;
            let size =
                bytes.len().next_power_of_two().min(gpu.device.limits().max_buffer_size as usize);
            self.instances = gpu.empty_buffer("instances", wgpu::BufferUsages::VERTEX, size);
        }
        gpu.queue.write_buffer(&self.instances, 0, bytes);
        Ok(())
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        shot: &Shot,
        phase: Phase,
        samples: u32,
    ) {
        commands.set_vertex_buffer(2, self.instances.slice(..));
        let buckets = &shot.draw_list.buckets;
        let mut draw = |bucket: &Bucket, layer| {
            let object = &shot.resources.objects[bucket.object];
            let geometry = &object.levels[bucket.level];
            for run in &geometry.runs {
                let material = &shot.resources.materials[object.first_material + run.material];
                let Some(variant) =
                    Variant::of(bucket, material, shot.settings.mode, layer, samples)
                else {
                    continue;
                };
                commands.set_bind_group(1, &material.group, &[]);
                commands.set_vertex_buffer(0, geometry.ends[0].slice(..));
                commands.set_vertex_buffer(1, geometry.ends[1].slice(..));
                commands.set_index_buffer(geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
                let sides =
                    if run.fins { &[Faces::Front, Faces::Back][..] } else { &[variant.faces] };
                for variant in sides.iter().map(|&faces| Variant { faces, ..variant }) {
                    commands.set_pipeline(
                        self.pipelines
                            .entry(variant)
                            .or_insert_with(|| variant.pipeline(gpu, &self.shader)),
                    );
                    commands.draw_indexed(run.indices.clone(), 0, bucket.instances.clone());
                }
            }
        };
        if phase == Phase::Opaque {
            // Near to far spares shading.
            return buckets
                .iter()
                .filter(|bucket| !bucket.ghosts)
                .for_each(|bucket| draw(bucket, Layer::Solid(Output::Solid)));
        }
        // Far to near blends correctly. A ghost lays its depth first, so that only its front shows.
        for bucket in buckets.iter().rev().filter(|bucket| bucket.ghosts) {
            draw(bucket, Layer::Solid(Output::DepthOnly));
            draw(bucket, Layer::Solid(Output::Blend));
        }
        buckets.iter().rev().for_each(|bucket| draw(bucket, Layer::Overlay));
    }
}

impl Variant {
    /// How this layer of the material is drawn, if it has one.
    fn of(
        bucket: &Bucket,
        material: &BoundMaterial,
        mode: ViewMode,
        layer: Layer,
        samples: u32,
    ) -> Option<Self> {
        let Bucket { morphs, dithers, ghosts, mirrored, .. } = *bucket;
        let look = match mode {
            ViewMode::Shaded if !material.unlit => Look::Shaded,
            ViewMode::Shaded | ViewMode::Albedo => Look::Albedo,
            ViewMode::Wireframe if layer == Layer::Overlay => Look::Lines,
            ViewMode::Level | ViewMode::Wireframe => Look::Level,
            ViewMode::Constraints | ViewMode::Deviation => Look::Painted,
            ViewMode::Mask => Look::Mask,
        };
        // Exporters often mark a mostly solid material as blended. Its solid texels go first and
        // write depth, so that it does not show its own far side.
        let blends = material.alpha == Alpha::Blend && matches!(look, Look::Shaded | Look::Albedo);
        let (cut, output) = match layer {
            Layer::Solid(_) if blends && material.translucent => return None,
            Layer::Solid(output) if blends => (Cut::Translucent, output),
            Layer::Solid(output) if material.alpha == Alpha::Opaque => (Cut::Nothing, output),
            Layer::Solid(output) => (Cut::BelowCutoff, output),
            Layer::Overlay if blends => (Cut::Solid, Output::Blend),
            Layer::Overlay if look == Look::Lines => (Cut::Nothing, Output::Blend),
            Layer::Overlay => return None,
        };
        let maps = if look == Look::Shaded { material.maps } else { material.maps & 1 };
        // A mask has no greys.
        let ghosts = ghosts && look != Look::Mask;
        Some(Self {
            look,
            cut,
            output,
            maps,
            morphs,
            dithers,
            ghosts,
            mirrored,
            faces: if material.double_sided { Faces::Both } else { Faces::Front },
            samples,
        })
    }

    fn pipeline(self, gpu: &Gpu, shader: &Shader) -> wgpu::RenderPipeline {
        let buffer = |stride: usize, step_mode, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
        };
        let shape = PipelineShape {
            entry_points: ["vertex", "fragment"],
            constants: &[
                ("MORPHS", self.morphs.into()),
                ("DITHERS", self.dithers.into()),
                ("GHOSTS", self.ghosts.into()),
                ("RECEDES", (self.faces == Faces::Back).into()),
                ("MAPS", self.maps.into()),
                ("LOOK", (self.look as u8).into()),
                ("CUT", (self.cut as u8).into()),
            ],
            buffers: &[
                buffer(size_of::<Vertex>(), wgpu::VertexStepMode::Vertex, &VERTEX_ATTRIBUTES[..]),
                buffer(size_of::<Vertex>(), wgpu::VertexStepMode::Vertex, &TARGET_ATTRIBUTES),
                buffer(
                    size_of::<DrawInstance>(),
                    wgpu::VertexStepMode::Instance,
                    &INSTANCE_ATTRIBUTES,
                ),
            ],
            primitive: wgpu::PrimitiveState {
                front_face: if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: match self.faces {
                    Faces::Front => Some(wgpu::Face::Back),
                    Faces::Both => None,
                    Faces::Back => Some(wgpu::Face::Front),
                },
                polygon_mode: if self.look == Look::Lines {
                    wgpu::PolygonMode::Line
                } else {
                    wgpu::PolygonMode::Fill
                },
                ..Default::default()
            },
            output: self.output,
            samples: self.samples,
        };
        shader.pipeline(gpu, &shape)
    }
}
