//! The pass that draws surfaces: one instanced draw for each bucket and material.

use rustc_hash::FxHashMap;

use super::Gpu;
use super::materials::BoundMaterial;
use super::shaders::{Output, Shader};
use super::source::Source;
use super::variant::{Canvas, Faces, Layer, Variant};
use super::vertex_function::VertexFunction;
use crate::select::Bucket;

/// Shaders and pipelines are made as they are first needed.
#[derive(Default)]
pub struct SurfacePass {
    shaders: FxHashMap<VertexFunction, Shader>,
    pipelines: FxHashMap<(VertexFunction, Variant), wgpu::RenderPipeline>,
}

impl SurfacePass {
    /// Draws what writes depth in one view. Near to far spares shading.
    pub fn draw_solid(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        canvas: &Canvas,
        view: usize,
    ) {
        canvas.source.bind(commands);
        for bucket in canvas.source.buckets().iter().filter(|b| b.view == view && !b.ghosts) {
            self.draw(gpu, commands, canvas, bucket, Layer::Solid(Output::Solid));
        }
    }

    /// Draws over the finished picture: ghosts, and translucent texels or the wireframe's lines.
    pub fn draw_blended(&mut self, gpu: &Gpu, commands: &mut wgpu::RenderPass, canvas: &Canvas) {
        canvas.source.bind(commands);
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
            Source::Listed(..) | Source::Driven(_) => (canvas.resources, bucket.object),
            Source::Proxies(.., nodes) => (&nodes[bucket.object], 0),
            Source::Clusters(clusters) => {
                let material = &canvas.resources.materials[bucket.object];
                if let Some(variant) = Variant::of(bucket, material, canvas, layer) {
                    self.choose(gpu, commands, (VertexFunction::Clusters, variant), material);
                    clusters.draw(commands, bucket);
                }
                return;
            }
            Source::Terrain(patches, _) => {
                let terrain = canvas.resources.terrain.as_ref().expect("it has patches");
                if let Some(variant) = Variant::of(bucket, &terrain.material, canvas, layer) {
                    self.choose(
                        gpu,
                        commands,
                        (VertexFunction::Terrain, variant),
                        &terrain.material,
                    );
                    terrain.draw(commands, patches, bucket);
                }
                return;
            }
        };
        let object = &resources.objects[object];
        let geometry = &object.levels[bucket.level];
        let impostor = object.impostor.as_ref().filter(|_| bucket.level + 1 == object.levels.len());
        let function =
            if impostor.is_some() { VertexFunction::Impostor } else { VertexFunction::Mesh };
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
            let fins = run.fins && !bucket.casts();
            for &faces in if fins {
                &[Faces::Front, Faces::Back][..]
            } else {
                std::slice::from_ref(&variant.faces)
            } {
                self.choose(gpu, commands, (function, variant.showing(faces)), material);
                match canvas.source {
                    Source::Driven(driver) => driver.draw(commands, bucket, number),
                    _ => commands.draw_indexed(run.indices.clone(), 0, bucket.instances.clone()),
                }
            }
        }
    }

    fn choose(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        key: (VertexFunction, Variant),
        material: &BoundMaterial,
    ) {
        let (function, variant) = key;
        commands.set_pipeline(self.pipelines.entry(key).or_insert_with(|| {
            let shader = self.shaders.entry(function).or_insert_with(|| function.shader(gpu));
            variant.pipeline(gpu, shader, function)
        }));
        commands.set_bind_group(1, &material.group, &[]);
    }
}
