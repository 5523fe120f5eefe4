//! The GPU's part in the pipeline, which does not know wgpu.

use crate::mesh::Model;
use crate::pipeline::{self, BakeImpostor, ImpostorBackend};
use crate::render::{Gpu, GpuError, ImpostorBaker};
use crate::settings::ImpostorSettings;

impl ImpostorBackend for Gpu {
    fn baker<'a>(
        &'a self,
        model: &'a Model,
        settings: ImpostorSettings,
    ) -> Result<BakeImpostor<'a>, pipeline::Error> {
        let mut baker = ImpostorBaker::new(self, model, settings)?;
        Ok(Box::new(move |chain| Ok(baker.bake(chain)?)))
    }
}

impl From<GpuError> for pipeline::Error {
    fn from(error: GpuError) -> Self {
        Self::Gpu(error.into())
    }
}
