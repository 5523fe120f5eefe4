//! Drawing a technique's buckets: one instanced draw for each bucket and material.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::frame::FrameBinding;
use super::geometry::Submesh;
use super::impostor::IMPOSTOR_SHADER;
use super::materials::BoundMaterial;
use super::mesh_shader::MESH_SHADER;
use super::pipeline_key::{DrawnFaces, Layer, PassContext, PipelineKey};
use super::pipelines::{PipelineOutput, Shader, SurfaceShader};
use super::{Draw, Gpu, Resources};
use crate::select::Bucket;

/// A cache of the shaders and pipelines that draw surfaces. Each is made when it is first needed.
#[derive(Default)]
pub struct SurfacePipelines {
    shaders: FxHashMap<&'static str, Arc<Shader>>,
    pipelines: FxHashMap<(&'static str, PipelineKey), Arc<OnceLock<wgpu::RenderPipeline>>>,
}

impl SurfacePipelines {
    /// Draws what writes depth in one view. Buckets come roughly front to back, which spares shading.
    pub fn draw_opaque(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        pass: &PassContext,
        technique: &dyn Draw,
        view: usize,
    ) {
        technique.bind(commands);
        let layer = Layer::Opaque(PipelineOutput::Opaque);
        for bucket in technique.buckets().iter().filter(|b| b.view == view && !b.blends) {
            let mut encoder =
                BucketEncoder { commands, surface: self, gpu, pass, technique, bucket, layer };
            technique.draw(bucket, &mut encoder);
        }
    }

    /// Draws over the opaque picture, roughly back to front: the blended halves of transitions, and
    /// then translucent texels or the wireframe's lines.
    pub fn draw_blended(
        &mut self,
        gpu: &Gpu,
        commands: &mut wgpu::RenderPass,
        pass: &PassContext,
        technique: &dyn Draw,
    ) {
        technique.bind(commands);
        let mut draw = |bucket, layer| {
            let mut encoder =
                BucketEncoder { commands, surface: self, gpu, pass, technique, bucket, layer };
            technique.draw(bucket, &mut encoder);
        };
        let buckets = technique.buckets().iter().rev().filter(|bucket| !bucket.is_shadow());
        for bucket in buckets.clone().filter(|bucket| bucket.blends) {
            // With a depth prepass, only the level's front surface is blended.
            draw(bucket, Layer::Opaque(PipelineOutput::DepthPrepass));
            draw(bucket, Layer::Opaque(PipelineOutput::Blended));
        }
        for bucket in buckets {
            draw(bucket, Layer::Overlay);
        }
    }

    /// Unless it `waits`, this returns `None` until another thread has compiled the pipeline.
    fn pipeline(
        &mut self,
        gpu: &Gpu,
        shader: &SurfaceShader,
        key: PipelineKey,
        waits: bool,
    ) -> Option<&wgpu::RenderPipeline> {
        let mut compiler = || {
            let compiled = self.shaders.entry(shader.file).or_insert_with(|| {
                let layouts =
                    [vec![FrameBinding::layout(gpu)], (shader.bind_group_layouts)(gpu)].concat();
                Shader::new(gpu, shader.file, &Vec::from_iter(&layouts)).into()
            });
            let (gpu, compiled, buffers) = (gpu.clone(), compiled.clone(), shader.vertex_buffers);
            move || key.create_pipeline(&gpu, &compiled, buffers)
        };
        let pipeline = self.pipelines.entry((shader.file, key)).or_insert_with(|| {
            let pipeline = Arc::new(OnceLock::new());
            if !waits {
                let (pipeline, compile) = (Arc::clone(&pipeline), compiler());
                std::thread::spawn(move || _ = pipeline.get_or_init(compile));
            }
            pipeline
        });
        if waits { Some(pipeline.get_or_init(|| compiler()())) } else { pipeline.get() }
    }
}

/// What a technique draws one bucket through. It chooses the pipelines.
pub struct BucketEncoder<'a, 'pass> {
    pub commands: &'a mut wgpu::RenderPass<'pass>,
    surface: &'a mut SurfacePipelines,
    gpu: &'a Gpu,
    pass: &'a PassContext<'a>,
    technique: &'a dyn Draw,
    bucket: &'a Bucket,
    layer: Layer,
}

impl<'a> BucketEncoder<'a, '_> {
    /// The resources of the scene's models.
    pub fn resources(&self) -> &'a Resources {
        self.pass.resources
    }

    /// Draws the bucket's range of instances with its level of an object.
    pub fn draw_level(&mut self, resources: &Resources, object: usize) {
        let instances = &self.bucket.instances;
        self.draw_level_with(resources, object, |commands, _, submesh| {
            commands.draw_indexed(submesh.indices.clone(), 0, instances.clone());
        });
    }

    /// Binds each submesh of the bucket's level, and has `draw` record its draw call. `draw` is
    /// given the submesh's index too.
    pub(super) fn draw_level_with(
        &mut self,
        resources: &Resources,
        object: usize,
        draw: impl Fn(&mut wgpu::RenderPass, usize, &Submesh),
    ) {
        let object = &resources.chains[object];
        let geometry = &object.levels[self.bucket.level];
        let impostor =
            object.impostor.as_ref().filter(|_| self.bucket.level + 1 == object.levels.len());
        let shader = if impostor.is_some() { &IMPOSTOR_SHADER } else { &MESH_SHADER };
        let mut is_bound = false;
        for (index, submesh) in geometry.submeshes.iter().enumerate() {
            let material = impostor
                .unwrap_or_else(|| &resources.materials[object.first_material + submesh.material]);
            let Some(key) = self.pipeline_key(material) else { continue };
            if !is_bound {
                geometry.buffers.bind(self.commands);
                is_bound = true;
            }
            let sides = if submesh.is_back_to_back && !self.bucket.is_shadow() {
                &[DrawnFaces::Front, DrawnFaces::BiasedBack][..]
            } else {
                &[key.faces]
            };
            for &faces in sides {
                if self.set_pipeline(shader, key.with_faces(faces), material) {
                    draw(self.commands, index, submesh);
                }
            }
        }
    }

    /// Sets the pipeline and bind group for a material. Returns false, and sets nothing, if this
    /// pass has nothing of it to draw.
    pub(super) fn set_material(
        &mut self,
        shader: &SurfaceShader,
        material: &BoundMaterial,
    ) -> bool {
        self.pipeline_key(material).is_some_and(|key| self.set_pipeline(shader, key, material))
    }

    fn pipeline_key(&self, material: &BoundMaterial) -> Option<PipelineKey> {
        PipelineKey::new(self.pass, self.technique, self.bucket, material, self.layer)
    }

    /// Returns false, and sets nothing, if the pipeline is still being compiled.
    fn set_pipeline(
        &mut self,
        shader: &SurfaceShader,
        key: PipelineKey,
        material: &BoundMaterial,
    ) -> bool {
        let waits = self.technique.waits_for_pipelines();
        let Some(pipeline) = self.surface.pipeline(self.gpu, shader, key, waits) else {
            return false;
        };
        self.commands.set_pipeline(pipeline);
        self.commands.set_bind_group(1, &material.group, &[]);
        true
    }
}
