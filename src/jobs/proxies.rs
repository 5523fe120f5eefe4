//! Building the proxies that a tree lacks, and loading those that are on disk.

use std::sync::Arc;

use rayon::prelude::*;

use super::{JobError, Library};
use crate::formats::{self, ProxyTile};
use crate::lod::hlod::{Proxy, ProxyKey, ProxySources, Tree};
use crate::lod::{Chain, Level, ModelLods};
use crate::progress::Progress;
use crate::render::{Gpu, Resources};
use crate::scene::Scene;
use crate::settings::{HlodSettings, ProxyMode};

/// Where a node's proxy is.
#[derive(Clone)]
pub enum StoredProxy {
    InMemory(Arc<Proxy>),
    OnDisk(ProxyTile),
}

/// A proxy, ready to be drawn if there is a GPU.
pub struct UploadedProxy {
    pub key: ProxyKey,
    pub proxy: Arc<Proxy>,
    pub resources: Resources,
}

impl Library {
    pub fn tree(&self, scene: &Scene, settings: &HlodSettings) -> Tree {
        Tree::new(scene, self.assets.iter().flat_map(|asset| asset.lods.chains()), settings)
    }
}

impl StoredProxy {
    pub fn fetch(&self) -> Result<Arc<Proxy>, JobError> {
        match self {
            Self::InMemory(proxy) => Ok(Arc::clone(proxy)),
            Self::OnDisk(tile) => Ok(Arc::new(formats::read_tile(tile)?)),
        }
    }
}

impl UploadedProxy {
    pub fn new(key: ProxyKey, proxy: Arc<Proxy>, gpu: Option<&Gpu>) -> Result<Self, JobError> {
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

pub struct ProxyBuilder<'a> {
    pub library: &'a Library,
    pub scene: &'a Scene,
    pub tree: &'a Tree,
    pub mode: ProxyMode,
    /// By node.
    pub stored: &'a [Option<StoredProxy>],
    /// Called with each node as soon as its proxy is built, and so with children first.
    pub on_built: &'a (dyn Fn(usize, Arc<Proxy>) -> Result<(), JobError> + Sync),
}

impl ProxyBuilder<'_> {
    pub fn run(&self, progress: &Progress) -> Result<(), JobError> {
        let sources = ProxySources::new(
            self.library.assets.iter().map(|asset| (&asset.model, asset.lods.chains())),
        );
        let missing =
            self.tree.nodes.iter().zip(self.stored).filter(|(_, stored)| stored.is_none());
        let bytes: u64 = missing.filter_map(|(node, _)| Some(node.budget?.bytes)).sum();
        self.visit(0, &sources, &progress.stage(1.0 / bytes.max(1) as f32)).map(drop)
    }

    /// `per_byte` is the progress that a byte of allowance stands for.
    fn visit(
        &self,
        id: usize,
        sources: &ProxySources,
        per_byte: &Progress,
    ) -> Result<Option<StoredProxy>, JobError> {
        let node = &self.tree.nodes[id];
        let below = node.children.par_iter().map(|&child| self.visit(child, sources, per_byte));
        let below = below.collect::<Result<Vec<_>, _>>()?;
        let (None, Some(budget)) = (&self.stored[id], node.budget) else {
            return Ok(self.stored[id].clone());
        };
        let children =
            below.iter().flatten().map(StoredProxy::fetch).collect::<Result<Vec<_>, _>>()?;
        let progress = &per_byte.stage(budget.bytes as f32);
        let proxy =
            Proxy::build(self.tree, node, &children, self.scene, sources, self.mode, progress)?;
        let proxy = Arc::new(proxy);
        (self.on_built)(id, Arc::clone(&proxy))?;
        Ok(Some(StoredProxy::InMemory(proxy)))
    }
}
