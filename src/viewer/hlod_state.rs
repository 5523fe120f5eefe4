//! A scene's HLOD tree and its cut, with the proxies that are resident, being built or being
//! loaded. An edit to the scene rebuilds only the proxies that it changes.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic};
use crate::jobs::{Job, UploadedProxy};
use crate::lod::hlod::{Proxy, ProxyKey, Tree};
use crate::pipeline::proxies::{ProxyBuilder, StoredProxy};
use crate::pipeline::{self, Library};
use crate::render::{Gpu, Resources};
use crate::scene::Scene;
use crate::select::{HlodCut, ProxyInfo, SelectionInput};
use crate::settings::HlodSettings;

/// The most tiles that load at once. More would only hold up the first.
const MAX_LOADS: usize = 8;
/// A tile that has not been drawn for this many frames is evicted, and stays only on disk.
const IDLE_FRAMES: u32 = 600;

pub struct HlodState {
    pub settings: HlodSettings,
    pub tree: Arc<Tree>,
    pub cut: HlodCut,
    /// Whether a frame waits for a proxy's pipelines. No warm-up can foresee them, since they depend
    /// on materials that are yet to be baked.
    pub waits_for_pipelines: bool,
    /// Indexed by node.
    node_proxies: Vec<NodeProxy>,
    /// Indexed by node: what the cut needs of `node_proxies`.
    proxy_infos: Vec<Option<ProxyInfo>>,
    /// Each node's index, by the hash of what it is made of.
    nodes: FxHashMap<ProxyKey, usize>,
    library: Arc<Library>,
    gpu: Option<Gpu>,
    building: Option<(Job<()>, Receiver<UploadedProxy>)>,
    loading: Vec<(ProxyKey, Job<UploadedProxy>)>,
    /// How many proxies have been built so far.
    pub built: usize,
    /// The time from the last change of scene until its proxies were built.
    pub build_time: Duration,
    changed: Instant,
    /// What has gone wrong, for the user to read.
    pub errors: Vec<Diagnostic>,
}

#[derive(Default)]
struct NodeProxy {
    proxy: Option<Arc<Proxy>>,
    /// The proxy on the GPU.
    resources: Resources,
    /// The proxy on disk, if the scene is a tileset.
    tile: Option<crate::formats::ProxyTile>,
    idle_frames: u32,
}

impl HlodState {
    pub fn new(
        library: &Arc<Library>,
        scene: &Scene,
        settings: HlodSettings,
        gpu: Option<&Gpu>,
    ) -> Self {
        let mut state = Self {
            settings,
            tree: Arc::new(Tree { nodes: Vec::new(), order: Vec::new() }),
            cut: HlodCut::default(),
            waits_for_pipelines: true,
            node_proxies: Vec::new(),
            proxy_infos: Vec::new(),
            nodes: FxHashMap::default(),
            library: Arc::clone(library),
            gpu: gpu.cloned(),
            building: None,
            loading: Vec::new(),
            built: 0,
            build_time: Duration::ZERO,
            changed: Instant::now(),
            errors: Vec::new(),
        };
        state.set_scene(scene);
        state
    }

    /// Keeps the proxies that are still valid, and starts building the others.
    pub fn set_scene(&mut self, scene: &Scene) {
        self.receive_built_proxies();
        self.changed = Instant::now();
        self.tree = Arc::new(self.library.tree(scene, &self.settings));
        let old: Vec<_> =
            self.tree.nodes.iter().map(|node| self.nodes.get(&node.key).copied()).collect();
        self.cut.remap_nodes(old.iter().copied());
        let tile = |key| self.library.assets.iter().find_map(|asset| asset.tiles.get(key)).cloned();
        self.node_proxies = (self.tree.nodes.iter().zip(old))
            .map(|(node, old)| match old {
                Some(old) => std::mem::take(&mut self.node_proxies[old]),
                None => NodeProxy { tile: tile(&node.key), ..NodeProxy::default() },
            })
            .collect();
        self.proxy_infos = self.node_proxies.iter().map(NodeProxy::proxy_info).collect();
        self.nodes = self.tree.nodes.iter().enumerate().map(|(id, node)| (node.key, id)).collect();
        self.build_missing_proxies(scene);
    }

    fn build_missing_proxies(&mut self, scene: &Scene) {
        self.building = None;
        if self.missing() == 0 {
            return;
        }
        let stored: Vec<_> = self.node_proxies.iter().map(NodeProxy::stored).collect();
        let library = Arc::clone(&self.library);
        let tree = Arc::clone(&self.tree);
        let scene = scene.clone();
        let mode = self.settings.mode;
        let gpu = self.gpu.clone();
        let (sender, built_proxies) = channel();
        let job = Job::spawn(move |progress| {
            let on_built = |id: usize, proxy| {
                // The receiver is gone once the scene has changed again.
                let _ = sender.send(UploadedProxy::new(tree.nodes[id].key, proxy, gpu.as_ref())?);
                Ok(())
            };
            ProxyBuilder {
                library: &library,
                scene: &scene,
                tree: &tree,
                mode,
                stored: &stored,
                on_built: &on_built,
            }
            .run(progress)
        });
        self.building = Some((job, built_proxies));
    }

    /// Takes in what has been built or loaded since the last call.
    pub fn receive_proxies(&mut self, scene: &Scene) {
        let finished = self.building.as_mut().and_then(|(job, _)| job.poll());
        self.receive_built_proxies();
        if let Some(result) = finished {
            self.building = None;
            self.build_time = self.changed.elapsed();
            if let Err(error) = result {
                let message = format!("some proxies are missing: {error}");
                self.errors.push(Diagnostic::new(Code::MissingProxies, message));
            }
        }
        for (key, mut job) in std::mem::take(&mut self.loading) {
            match job.poll() {
                None => self.loading.push((key, job)),
                Some(Ok(uploaded)) => self.insert_proxy(uploaded),
                Some(Err(error)) => self.rebuild_unreadable_tile(key, &error, scene),
            }
        }
    }

    fn receive_built_proxies(&mut self) {
        let built_proxies: Vec<_> =
            self.building.iter().flat_map(|(_, sent)| sent.try_iter()).collect();
        self.built += built_proxies.len();
        for uploaded in built_proxies {
            self.insert_proxy(uploaded);
        }
    }

    fn insert_proxy(&mut self, UploadedProxy { key, proxy, resources }: UploadedProxy) {
        let Some(&id) = self.nodes.get(&key) else { return };
        let node = &mut self.node_proxies[id];
        *node = NodeProxy { proxy: Some(proxy), resources, tile: node.tile.take(), idle_frames: 0 };
        self.proxy_infos[id] = node.proxy_info();
    }

    fn rebuild_unreadable_tile(&mut self, key: ProxyKey, error: &pipeline::Error, scene: &Scene) {
        let Some(&id) = self.nodes.get(&key) else { return };
        let message = format!("{error}; that tile is built again");
        self.errors.push(Diagnostic::new(Code::UnreadableTile, message));
        self.node_proxies[id].tile = None;
        self.proxy_infos[id] = None;
        self.receive_built_proxies();
        self.build_missing_proxies(scene);
    }

    /// Cuts the tree, and streams tiles to suit. Returns false if the rule uses no proxies.
    pub(super) fn select_cut(&mut self, input: &SelectionInput) -> bool {
        let uses_proxies =
            self.cut.select(&self.tree, &self.proxy_infos, input, &self.library.lod_infos);
        self.load_missing_tiles();
        self.evict_idle_tiles();
        uses_proxies
    }

    fn load_missing_tiles(&mut self) {
        for &id in &self.cut.missing {
            let key = self.tree.nodes[id].key;
            let gpu = self.gpu.clone();
            let can_start =
                self.loading.len() < MAX_LOADS && self.loading.iter().all(|load| load.0 != key);
            if let Some(stored) = self.node_proxies[id].stored().filter(|_| can_start) {
                let load = Job::spawn(move |_| {
                    Ok(UploadedProxy::new(key, stored.fetch()?, gpu.as_ref())?)
                });
                self.loading.push((key, load));
            }
        }
    }

    fn evict_idle_tiles(&mut self) {
        if self.library.assets.iter().all(|asset| asset.tiles.is_empty()) {
            return;
        }
        for draw in &self.cut.proxy_draws {
            self.node_proxies[draw.node].idle_frames = 0;
        }
        for (node, info) in self.node_proxies.iter_mut().zip(&mut self.proxy_infos) {
            node.idle_frames += u32::from(node.tile.is_some() && node.proxy.is_some());
            if node.idle_frames > IDLE_FRAMES {
                *node = NodeProxy { tile: node.tile.take(), ..NodeProxy::default() };
                *info = node.proxy_info();
            }
        }
    }

    /// A node's proxy on the GPU.
    pub(super) fn resources_of(&self, node: usize) -> &Resources {
        &self.node_proxies[node].resources
    }

    /// How far the build has come, if one is running.
    pub fn progress(&self) -> Option<f32> {
        self.building.as_ref().map(|(job, _)| job.fraction())
    }

    pub fn is_busy(&self) -> bool {
        self.building.is_some() || !self.loading.is_empty()
    }

    /// How many nodes should have a proxy, and have none yet.
    pub fn missing(&self) -> usize {
        let nodes = self.tree.nodes.iter().zip(&self.proxy_infos);
        nodes.filter(|(node, proxy_info)| node.budget.is_some() && proxy_info.is_none()).count()
    }

    /// Each node's proxy, if it is in memory.
    pub fn proxies(&self) -> impl Iterator<Item = Option<&Proxy>> {
        self.node_proxies.iter().map(|node| node.proxy.as_deref())
    }

    pub fn bytes(&self) -> u64 {
        self.proxies().flatten().map(Proxy::bytes).sum()
    }
}

impl NodeProxy {
    fn stored(&self) -> Option<StoredProxy> {
        self.proxy
            .clone()
            .map(StoredProxy::InMemory)
            .or_else(|| self.tile.clone().map(StoredProxy::OnDisk))
    }

    fn proxy_info(&self) -> Option<ProxyInfo> {
        let (error, triangles) = match (&self.proxy, &self.tile) {
            (Some(proxy), _) => (proxy.error, proxy.mesh().triangles.len() as u32),
            (None, Some(tile)) => (tile.error, tile.triangles),
            (None, None) => return None,
        };
        Some(ProxyInfo { error, triangles, is_resident: self.proxy.is_some() })
    }
}
