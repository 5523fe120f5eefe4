//! The pass that draws the ground and the sky.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3Swizzles, Vec4};

use super::frame::FrameBinding;
use super::pipelines::{PipelineOutput, RenderPipelineOptions, Shader};
use super::{FrameContext, Gpu, bindings, ground_maps};
use crate::scene::{Preset, Scene};
use crate::settings::Environment;

/// The ground's rings. Each is four times the last, so the outermost ends a hundredth of a degree
/// below the horizon.
const RINGS: u32 = 8;

/// `shaders/backdrop.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct GroundUniform {
    pub dark: Vec4,
    pub light: Vec4,
    pub rings: Vec4,
    pub contact_center: Vec2,
    pub contact_side: f32,
    pub model_radius: f32,
    pub haze: Vec4,
}

pub struct BackdropPass {
    shader: Shader,
    /// Ground and sky, by sample count and by whether there are shadows and an environment map.
    pipelines: HashMap<(u32, bool, bool), [wgpu::RenderPipeline; 2]>,
    layout: wgpu::BindGroupLayout,
    noise: (wgpu::TextureView, wgpu::Sampler),
    uniform: wgpu::Buffer,
    group: Option<wgpu::BindGroup>,
}

impl BackdropPass {
    pub fn new(gpu: &Gpu) -> Self {
        let layout = bindings::layout(gpu, "backdrop", 2);
        Self {
            shader: Shader::new(gpu, "backdrop", &[&FrameBinding::layout(gpu), &layout]),
            pipelines: HashMap::new(),
            layout,
            noise: ground_maps::sampled(gpu, &ground_maps::noise(), wgpu::AddressMode::Repeat),
            uniform: gpu.empty_buffer(
                "ground",
                wgpu::BufferUsages::UNIFORM,
                size_of::<GroundUniform>(),
            ),
            group: None,
        }
    }

    pub fn set_scene(&mut self, gpu: &Gpu, scene: &Scene, radii: &[f32]) {
        let contact = ground_maps::sampled(
            gpu,
            &ground_maps::contact(scene, radii),
            wgpu::AddressMode::ClampToEdge,
        );
        self.group =
            Some(bindings::group(gpu, &self.layout, &[self.noise.clone(), contact], &self.uniform));
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        frame: &FrameContext,
        samples: u32,
    ) {
        if !frame.settings.view.mode.has_backdrop() || !frame.settings.view.backdrop {
            return;
        }
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&GroundUniform::of(frame)));
        let shadows = !frame.selection.cascades.is_empty();
        let has_map = frame.settings.view.environment != Environment::Sky;
        let [ground, sky] =
            self.pipelines.entry((samples, shadows, has_map)).or_insert_with(|| {
                // From below the ground is not drawn, so that a model can be seen from there.
                let primitive = wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    cull_mode: Some(wgpu::Face::Back),
                    ..Default::default()
                };
                [["ground_vertex", "ground_fragment"], ["sky_vertex", "sky_fragment"]].map(
                    |entry_points| {
                        self.shader.render_pipeline(
                            gpu,
                            &RenderPipelineOptions {
                                entry_points,
                                constants: &[
                                    ("shadows::SHADOWS", shadows.into()),
                                    ("lighting::ENVIRONMENT_MAP", has_map.into()),
                                ],
                                buffers: &[],
                                primitive,
                                output: PipelineOutput::Opaque,
                                samples,
                            },
                        )
                    },
                )
            });
        commands.set_bind_group(1, self.group.as_ref(), &[]);
        if frame.selection.scene.ground.is_none() {
            commands.set_pipeline(ground);
            commands.draw(0..10, 0..RINGS);
        }
        commands.set_pipeline(sky);
        commands.draw(0..3, 0..1);
    }
}

impl GroundUniform {
    fn of(frame: &FrameContext) -> Self {
        let view = frame.selection.view;
        let dimensions = &frame.selection.scene.dimensions;
        let environment = Preset::of(dimensions.layout).environment;
        let above = if view.orthographic { dimensions.bounds.center } else { view.eye };
        let first_ring = (above.y - dimensions.ground_height).abs().max(dimensions.unit);
        let horizon =
            6.0 * (dimensions.bounds.radius + view.eye.distance(dimensions.bounds.center));
        Self {
            dark: environment.ground[0].extend(1.0),
            light: environment.ground[1].extend(1.0),
            rings: (above.with_y(dimensions.ground_height) - view.eye).extend(first_ring),
            contact_center: dimensions.bounds.center.xz(),
            contact_side: ground_maps::contact_side(dimensions),
            model_radius: dimensions.unit,
            haze: Vec4::X
                * if view.orthographic {
                    0.0
                } else {
                    horizon.recip().max(environment.haze / dimensions.unit)
                },
        }
    }
}
