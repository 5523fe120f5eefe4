//! Building the HLOD proxies that a tree lacks, and loading those that are on disk.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Error, Library};
use crate::formats::{self, ProxyTile};
use crate::lod::hlod::{Proxy, ProxySources, Tree};
use crate::mesh::Model;
use crate::progress::Progress;
use crate::scene::Scene;
use crate::settings::{HlodSettings, ProxyMode};

/// Where a node's finished proxy is kept.
#[derive(Clone)]
pub enum StoredProxy {
    InMemory(Arc<Proxy>),
    OnDisk(ProxyTile),
}

impl Library {
    pub fn tree(&self, scene: &Scene, settings: &HlodSettings) -> Tree {
        Tree::new(scene, self.assets.iter().flat_map(|asset| asset.lods.chains()), settings)
    }
}

impl StoredProxy {
    pub fn fetch(&self) -> Result<Arc<Proxy>, Error> {
        match self {
            Self::InMemory(proxy) => Ok(Arc::clone(proxy)),
            Self::OnDisk(tile) => Ok(Arc::new(formats::read_tile(tile)?)),
        }
    }
}

/// Builds a proxy for each node that needs one and has none, from the leaves up.
pub struct ProxyBuilder<'a> {
    pub library: &'a Library,
    pub scene: &'a Scene,
    pub tree: &'a Tree,
    pub mode: ProxyMode,
    /// The proxies that exist already, indexed by node.
    pub stored: &'a [Option<StoredProxy>],
    /// Called with each node as soon as its proxy is built, and so with children first.
    pub on_built: &'a (dyn Fn(usize, Arc<Proxy>) -> Result<(), Error> + Sync),
}

impl ProxyBuilder<'_> {
    pub fn run(&self, progress: &Progress) -> Result<(), Error> {
        let models = self.library.assets.iter().map(|asset| (&asset.model, asset.lods.chains()));
        let mut materials = Model::default();
        let sources = ProxySources::new(models, &mut materials);
        let missing =
            self.tree.nodes.iter().zip(self.stored).filter(|(_, stored)| stored.is_none());
        let bytes: u64 = missing.filter_map(|(node, _)| Some(node.budget?.bytes)).sum();
        self.visit(0, &sources, &progress.stage(1.0 / bytes.max(1) as f32)).map(drop)
    }

    /// Returns a node's proxy, after building those below it. `per_byte` is the stage of progress
    /// for one byte of a node's budget.
    fn visit(
        &self,
        id: usize,
        sources: &ProxySources,
        per_byte: &Progress,
    ) -> Result<Option<StoredProxy>, Error> {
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
