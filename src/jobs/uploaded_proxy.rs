//! An HLOD proxy on the GPU.

use std::sync::Arc;

use crate::lod::hlod::{Proxy, ProxyKey};
use crate::lod::{Chain, Level, ModelLods};
use crate::render::{Gpu, GpuError, Resources};

pub struct UploadedProxy {
    pub key: ProxyKey,
    pub proxy: Arc<Proxy>,
    /// The proxy's buffers and textures. Empty without a GPU.
    pub resources: Resources,
}

impl UploadedProxy {
    pub fn new(key: ProxyKey, proxy: Arc<Proxy>, gpu: Option<&Gpu>) -> Result<Self, GpuError> {
        let mut resources = Resources::default();
        if let Some(gpu) = gpu {
            let level =
                Level { mesh: Arc::clone(proxy.mesh()), error: proxy.error, ..Level::default() };
            let chain = Chain::new(Default::default(), vec![level]);
            resources.add(gpu, &proxy.model, &ModelLods::Chains(vec![chain]))?;
        }
        Ok(Self { key, proxy, resources })
    }
}
