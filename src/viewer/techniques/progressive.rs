//! Progressive meshes: each object has one mesh, which vertex splits take to any triangle count.

use std::sync::Arc;

use super::Select;
use crate::pipeline::Library;
use crate::render::{BucketEncoder, Draw, FrameContext, FrameKind, Gpu, GpuError, InstanceBuffer};
use crate::select::{Bucket, DrawList, ProgressiveSelector, SelectionStats};

pub struct ProgressiveMeshes {
    library: Arc<Library>,
    pub selector: ProgressiveSelector,
    instances: InstanceBuffer,
}

impl ProgressiveMeshes {
    pub fn new(library: &Arc<Library>) -> Option<Self> {
        let meshes = library.assets.iter().flat_map(|asset| asset.lods.progressive_meshes());
        let selector = ProgressiveSelector::new(meshes.cloned());
        let has_meshes = !selector.objects.is_empty();
        has_meshes.then(|| Self {
            library: Arc::clone(library),
            selector,
            instances: InstanceBuffer::default(),
        })
    }
}

impl Select for ProgressiveMeshes {
    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        let lod_infos = &self.library.lod_infos;
        let input = &frame.selection;
        if frame.kind.is_visible() {
            return Ok(self.selector.select(
                input,
                lod_infos,
                frame.settings.geometry.forced_triangles,
            ));
        }
        // Every kind of frame uses the same mesh, so no morph can run across one that is not seen.
        self.selector.restart();
        if let FrameKind::WarmUp { .. } = frame.kind {
            self.selector.draw_list = DrawList::for_warm_up(lod_infos, input);
            return Ok(SelectionStats::default());
        }
        let stats = self.selector.select(input, lod_infos, None);
        self.selector.restart();
        Ok(stats)
    }

    fn restart(&mut self) {
        self.selector.restart();
    }
}

impl Draw for ProgressiveMeshes {
    fn upload(&mut self, gpu: &Gpu, frame: &FrameContext) -> Result<(), GpuError> {
        for (object, buffers) in
            self.selector.objects.iter_mut().zip(&frame.resources.progressive_meshes)
        {
            let changes = std::mem::take(&mut object.changes);
            buffers.upload_changes(gpu, &object.mesh, &object.morph_targets, changes);
        }
        self.instances.write(gpu, &self.selector.draw_list.instances)
    }

    fn buckets(&self) -> &[Bucket] {
        &self.selector.draw_list.buckets
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.instances.bind(commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        let mesh = &self.selector.objects[bucket.object].mesh;
        encoder.resources().progressive_meshes[bucket.object].draw(mesh, bucket, encoder);
    }
}
