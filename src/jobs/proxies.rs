//! Building the proxies that a tree lacks, and loading those that are on disk.

use std::sync::Arc;

use rayon::prelude::*;

use super::{JobError, Library};
use crate::formats::{self, Tile};
use crate::lod::hlod::{Key, Proxy, Stock, Tree};
use crate::lod::{Chain, Level};
use crate::progress::Progress;
use crate::render::{Gpu, Resources};
use crate::scene::Scene;
use crate::settings::{HlodSettings, ProxyMode};

/// Where a node's proxy is.
#[derive(Clone)]
pub enum Stored {
    InMemory(Arc<Proxy>),
    OnDisk(Tile),
}

/// A proxy, ready to be drawn if there is a GPU.
pub struct Delivery {
    pub key: Key,
    pub proxy: Arc<Proxy>,
    pub resources: Resources,
}

impl Library {
    pub fn tree(&self, scene: &Scene, settings: &HlodSettings) -> Tree {
        Tree::new(scene, self.assets.iter().flat_map(|asset| &asset.chains), settings)
    }
}

impl Stored {
    pub fn fetch(&self) -> Result<Arc<Proxy>, JobError> {
        match self {
            Self::InMemory(proxy) => Ok(Arc::clone(proxy)),
            Self::OnDisk(tile) => Ok(Arc::new(formats::read_tile(tile)?)),
        }
    }
}

impl Delivery {
    pub fn new(key: Key, proxy: Arc<Proxy>, gpu: Option<&Gpu>) -> Result<Self, JobError> {
        let mut resources = Resources::default();
        if let Some(gpu) = gpu {
            let level =
                Level { mesh: Arc::clone(proxy.mesh()), error: proxy.error, ..Level::default() };
            let chain = Chain::new(Default::default(), vec![level]);
            resources.add(gpu, &proxy.model, &[chain])?;
        }
        Ok(Self { key, proxy, resources })
    }
}

pub struct Builder<'a> {
    pub library: &'a Library,
    pub scene: &'a Scene,
    pub tree: &'a Tree,
    pub mode: ProxyMode,
    /// By node.
    pub stored: &'a [Option<Stored>],
    /// Called with each node as soon as its proxy is built, and so with children first.
    pub deliver: &'a (dyn Fn(usize, Arc<Proxy>) -> Result<(), JobError> + Sync),
}

impl Builder<'_> {
    pub fn run(&self, progress: &Progress) -> Result<(), JobError> {
        let stock =
            Stock::new(self.library.assets.iter().map(|asset| (&asset.model, &asset.chains[..])));
        let missing =
            self.tree.nodes.iter().zip(self.stored).filter(|(_, stored)| stored.is_none());
        let bytes: u64 = missing.filter_map(|(node, _)| Some(node.allowance?.bytes)).sum();
        self.visit(0, &stock, &progress.stage(1.0 / bytes.max(1) as f32)).map(drop)
    }

    /// `per_byte` is the progress that a byte of allowance stands for.
    fn visit(
        &self,
        id: usize,
        stock: &Stock,
        per_byte: &Progress,
    ) -> Result<Option<Stored>, JobError> {
        let node = &self.tree.nodes[id];
        let below = node.children.par_iter().map(|&child| self.visit(child, stock, per_byte));
        let below = below.collect::<Result<Vec<_>, _>>()?;
        let (None, Some(allowance)) = (&self.stored[id], node.allowance) else {
            return Ok(self.stored[id].clone());
        };
        let children = below.iter().flatten().map(Stored::fetch).collect::<Result<Vec<_>, _>>()?;
        let progress = &per_byte.stage(allowance.bytes as f32);
        let proxy =
            Proxy::build((self.tree, node), &children, (self.scene, stock), self.mode, progress)?;
        let proxy = Arc::new(proxy);
        (self.deliver)(id, Arc::clone(&proxy))?;
        Ok(Some(Stored::InMemory(proxy)))
    }
}
