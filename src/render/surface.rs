//! The pass that draws instances: one instanced draw for each bucket and material.

use rustc_hash::FxHashMap;

use super::frame::FrameBinding;
use super::materials::MAPS;
use super::shaders::{Output, Shader};
use super::source::Source;
use super::variant::{Canvas, Faces, Layer, Variant};
use super::{Gpu, bindings, impostor};
use crate::select::Bucket;

pub struct SurfacePass {
    /// For meshes, and for impostors.
    shaders: [(Shader, FxHashMap<Variant, wgpu::RenderPipeline>); 2],
}

impl SurfacePass {
    pub fn new(gpu: &Gpu) -> Self {
        let shaders = [
            (Shader::SURFACE, bindings::layout(gpu, "material", MAPS)),
            (Shader::IMPOSTOR, impostor::layout(gpu)),
        ];
        Self {
            shaders: shaders.map(|(source, layout)| {
                (
                    Shader::new(gpu, source, &[&FrameBinding::layout(gpu), &layout]),
                    Default::default(),
                )
            }),
        }
    }

    /// Draws what writes depth in one view. Near to far spares shading.
    pub fn draw_solid(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        canvas: &Canvas,
        view: usize,
    ) {
        commands.set_vertex_buffer(2, canvas.source.instances().slice(..));
        for bucket in canvas.source.buckets().iter().filter(|b| b.view == view && !b.ghosts) {
            self.draw(gpu, commands, canvas, bucket, Layer::Solid(Output::Solid));
        }
    }

    /// Draws over the finished picture: ghosts, and translucent texels or the wireframe's lines.
    pub fn draw_blended(&mut self, gpu: &Gpu, commands: &mut wgpu::RenderPass, canvas: &Canvas) {
        commands.set_vertex_buffer(2, canvas.source.instances().slice(..));
        // Far to near blends correctly. A ghost lays its depth first, so that only its front shows.
        let buckets = canvas.source.buckets().iter().rev().filter(|bucket| !bucket.casts());
        for bucket in buckets.clone().filter(|bucket| bucket.ghosts) {
            self.draw(gpu, commands, canvas, bucket, Layer::Solid(Output::DepthOnly));
            self.draw(gpu, commands, canvas, bucket, Layer::Solid(Output::Blend));
        }
        buckets.for_each(|bucket| self.draw(gpu, commands, canvas, bucket, Layer::Overlay));
    }

    fn draw(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        canvas: &Canvas,
        bucket: &Bucket,
        layer: Layer,
    ) {
        let (resources, object) = match canvas.source {
            Source::Proxies(.., nodes) => (&nodes[bucket.object], 0),
            _ => (canvas.resources, bucket.object),
        };
        let object = &resources.objects[object];
        let geometry = &object.levels[bucket.level];
        let impostor = object.impostor.as_ref().filter(|_| bucket.level + 1 == object.levels.len());
        let (shader, pipelines) = &mut self.shaders[usize::from(impostor.is_some())];
        let mut is_bound = false;
        for (number, run) in geometry.runs.iter().enumerate() {
            let material = impostor
                .unwrap_or_else(|| &resources.materials[object.first_material + run.material]);
            let Some(variant) = Variant::of(bucket, material, canvas, layer) else { continue };
            if !std::mem::replace(&mut is_bound, true) {
                commands.set_vertex_buffer(0, geometry.ends[0].slice(..));
                commands.set_vertex_buffer(1, geometry.ends[1].slice(..));
                commands.set_index_buffer(geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
            }
            commands.set_bind_group(1, &material.group, &[]);
            let fins = run.fins && !bucket.casts();
            for &faces in if fins {
                &[Faces::Front, Faces::Back][..]
            } else {
                std::slice::from_ref(&variant.faces)
            } {
                let variant = variant.showing(faces);
                commands.set_pipeline(
                    pipelines.entry(variant).or_insert_with(|| variant.pipeline(gpu, shader)),
                );
                canvas.source.draw(commands, bucket, number, run);
            }
        }
    }
}
