//! Terrain: a quadtree of patches over a height field, which morph into their parents.

use std::sync::Arc;

use super::Select;
use crate::pipeline::Library;
use crate::render::{BucketEncoder, Draw, FrameContext, Gpu, GpuError, InstanceBuffer};
use crate::select::{Bucket, SelectionStats, TerrainSelector};

pub struct TerrainPatches {
    library: Arc<Library>,
    pub selector: TerrainSelector,
    patches: InstanceBuffer,
}

impl TerrainPatches {
    pub fn new(library: &Arc<Library>) -> Option<Self> {
        library.terrain.is_some().then(|| Self {
            library: Arc::clone(library),
            selector: TerrainSelector::default(),
            patches: InstanceBuffer::default(),
        })
    }
}

impl Select for TerrainPatches {
    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError> {
        let terrain = self.library.terrain.as_ref().expect("`new` checked it");
        Ok(self.selector.select(terrain, &frame.selection, frame.settings.terrain.cracks))
    }

    /// The search for a budget's LOD bias starts from the last frame's.
    fn restart(&mut self) {
        self.selector = TerrainSelector::default();
    }
}

impl Draw for TerrainPatches {
    fn upload(&mut self, gpu: &Gpu, _: &FrameContext) -> Result<(), GpuError> {
        self.patches.write(gpu, &self.selector.patches)
    }

    fn buckets(&self) -> &[Bucket] {
        &self.selector.buckets
    }

    fn bind(&self, commands: &mut wgpu::RenderPass) {
        self.patches.bind_at(0, commands);
    }

    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        let terrain =
            encoder.resources().terrain.as_ref().expect("it is uploaded with the library");
        terrain.draw(self.selector.triangles_per_patch(), bucket, encoder);
    }
}
