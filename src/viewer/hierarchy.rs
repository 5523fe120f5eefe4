//! A scene's HLOD tree, kept up with its edits: which proxies there are, and which are on their way.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::jobs::proxies::{Builder, Delivery, Stored};
use crate::jobs::{Job, JobError, Library};
use crate::lod::hlod::{Key, Proxy, Tree};
use crate::render::{Gpu, Resources};
use crate::scene::Scene;
use crate::select::{Cut, DrawList, Offer, Request, Rule};
use crate::settings::HlodSettings;

/// More at once would only hold up the first.
const MAX_LOADS: usize = 8;
/// A tile that has not been drawn for so many frames goes back to being only on disk.
const IDLE_FRAMES: u32 = 600;

pub struct HlodState {
    pub settings: HlodSettings,
    pub tree: Arc<Tree>,
    pub cut: Cut,
    /// The cut's proxies. A bucket's object is a node.
    pub list: DrawList,
    /// These three are by node.
    pub resources: Vec<Resources>,
    slots: Vec<Slot>,
    offers: Vec<Option<Offer>>,
    nodes: FxHashMap<Key, usize>,
    library: Arc<Library>,
    gpu: Option<Gpu>,
    building: Option<(Job<()>, Receiver<Delivery>)>,
    loading: Vec<(Key, Job<Delivery>)>,
    /// The proxies that have been built so far.
    pub built: usize,
    /// From the last change of scene until its proxies were there.
    pub build_time: Duration,
    changed: Instant,
    /// What has gone wrong, for the user to hear of.
    pub problems: Vec<String>,
}

#[derive(Default)]
struct Slot {
    proxy: Option<Arc<Proxy>>,
    tile: Option<crate::formats::Tile>,
    idle_frames: u32,
}

impl HlodState {
    pub fn new(
        library: &Arc<Library>,
        scene: &Scene,
        settings: HlodSettings,
        gpu: Option<&Gpu>,
    ) -> Self {
        let mut hierarchy = Self {
            settings,
            tree: Arc::new(Tree { nodes: Vec::new(), order: Vec::new() }),
            cut: Cut::default(),
            list: DrawList::default(),
            resources: Vec::new(),
            slots: Vec::new(),
            offers: Vec::new(),
            nodes: FxHashMap::default(),
            library: Arc::clone(library),
            gpu: gpu.cloned(),
            building: None,
            loading: Vec::new(),
            built: 0,
            build_time: Duration::ZERO,
            changed: Instant::now(),
            problems: Vec::new(),
        };
        hierarchy.set_scene(scene);
        hierarchy
    }

    /// Keeps the proxies that are still right, and starts on the others.
    pub fn set_scene(&mut self, scene: &Scene) {
        self.take_deliveries();
        self.changed = Instant::now();
        self.tree = Arc::new(self.library.tree(scene, &self.settings));
        let old: Vec<_> =
            self.tree.nodes.iter().map(|node| self.nodes.get(&node.key).copied()).collect();
        self.cut.move_to(old.iter().copied());
        let tile = |key| self.library.assets.iter().find_map(|asset| asset.tiles.get(key)).cloned();
        (self.slots, self.resources) = (self.tree.nodes.iter().zip(old))
            .map(|(node, old)| match old {
                Some(old) => {
                    (std::mem::take(&mut self.slots[old]), std::mem::take(&mut self.resources[old]))
                }
                None => (Slot { tile: tile(&node.key), ..Slot::default() }, Resources::default()),
            })
            .unzip();
        self.offers = self.slots.iter().map(Slot::offer).collect();
        self.nodes = self.tree.nodes.iter().enumerate().map(|(id, node)| (node.key, id)).collect();
        self.build_what_is_missing(scene);
    }

    fn build_what_is_missing(&mut self, scene: &Scene) {
        self.building = None;
        if self.missing() == 0 {
            return;
        }
        let stored: Vec<_> = self.slots.iter().map(Slot::stored).collect();
        let (library, tree, scene) =
            (Arc::clone(&self.library), Arc::clone(&self.tree), scene.clone());
        let (mode, gpu, (sender, deliveries)) = (self.settings.mode, self.gpu.clone(), channel());
        let job = Job::spawn(move |progress| {
            let deliver = |id: usize, proxy| {
                // Nobody listens once the scene has changed again.
                let _ = sender.send(Delivery::new(tree.nodes[id].key, proxy, gpu.as_ref())?);
                Ok(())
            };
            let (library, scene, tree, stored) = (&*library, &scene, &*tree, &stored[..]);
            Builder { library, scene, tree, mode, stored, deliver: &deliver }.run(progress)
        });
        self.building = Some((job, deliveries));
    }

    /// Takes in what has been built or loaded since the last call.
    pub fn collect(&mut self, scene: &Scene) {
        let finished = self.building.as_mut().and_then(|(job, _)| job.poll());
        self.take_deliveries();
        if let Some(result) = finished {
            (self.building, self.build_time) = (None, self.changed.elapsed());
            self.problems
                .extend(result.err().map(|error| format!("some proxies are missing: {error}")));
        }
        for (key, mut job) in std::mem::take(&mut self.loading) {
            match job.poll() {
                None => self.loading.push((key, job)),
                Some(Ok(delivery)) => self.accept(delivery),
                Some(Err(error)) => self.give_up_tile(key, &error, scene),
            }
        }
    }

    fn take_deliveries(&mut self) {
        let deliveries: Vec<_> =
            self.building.iter().flat_map(|(_, sent)| sent.try_iter()).collect();
        self.built += deliveries.len();
        deliveries.into_iter().for_each(|delivery| self.accept(delivery));
    }

    fn accept(&mut self, Delivery { key, proxy, resources }: Delivery) {
        let Some(&id) = self.nodes.get(&key) else { return };
        (self.slots[id].proxy, self.slots[id].idle_frames) = (Some(proxy), 0);
        (self.resources[id], self.offers[id]) = (resources, self.slots[id].offer());
    }

    fn give_up_tile(&mut self, key: Key, error: &JobError, scene: &Scene) {
        let Some(&id) = self.nodes.get(&key) else { return };
        self.problems.push(format!("{error}; that tile is built again"));
        (self.slots[id].tile, self.offers[id]) = (None, None);
        self.take_deliveries();
        self.build_what_is_missing(scene);
    }

    /// Cuts the tree and lists its proxies. Returns the rule that is left for the instances, unless
    /// the request has no use for proxies.
    pub fn select(&mut self, request: &Request) -> Option<Rule> {
        let rule = self.cut.update(&self.tree, &self.offers, request, &self.library.lod_infos);
        self.list.fill_with_proxies(&self.cut.stand_ins, &self.tree);
        self.stream();
        rule
    }

    /// Starts loading the tiles that the cut lacks, and lets go of those that it has long left.
    fn stream(&mut self) {
        for &id in &self.cut.wanted {
            let (key, gpu) = (self.tree.nodes[id].key, self.gpu.clone());
            let can_start =
                self.loading.len() < MAX_LOADS && self.loading.iter().all(|load| load.0 != key);
            if let Some(stored) = self.slots[id].stored().filter(|_| can_start) {
                let load = Job::spawn(move |_| Delivery::new(key, stored.fetch()?, gpu.as_ref()));
                self.loading.push((key, load));
            }
        }
        if self.library.assets.iter().all(|asset| asset.tiles.is_empty()) {
            return;
        }
        self.cut.stand_ins.iter().for_each(|stand_in| self.slots[stand_in.node].idle_frames = 0);
        for (id, slot) in self.slots.iter_mut().enumerate() {
            slot.idle_frames += u32::from(slot.tile.is_some() && slot.proxy.is_some());
            if slot.idle_frames > IDLE_FRAMES {
                (slot.proxy, slot.idle_frames) = (None, 0);
                (self.resources[id], self.offers[id]) = (Resources::default(), slot.offer());
            }
        }
    }

    /// How far the build has come, if one is running.
    pub fn progress(&self) -> Option<f32> {
        self.building.as_ref().map(|(job, _)| job.fraction())
    }

    pub fn is_busy(&self) -> bool {
        self.building.is_some() || !self.loading.is_empty()
    }

    /// The nodes that should have a proxy, and have none yet.
    pub fn missing(&self) -> usize {
        let nodes = self.tree.nodes.iter().zip(&self.offers);
        nodes.filter(|(node, offer)| node.allowance.is_some() && offer.is_none()).count()
    }

    /// By node, those that are in memory.
    pub fn proxies(&self) -> impl Iterator<Item = Option<&Proxy>> {
        self.slots.iter().map(|slot| slot.proxy.as_deref())
    }

    pub fn bytes(&self) -> u64 {
        self.proxies().flatten().map(Proxy::bytes).sum()
    }
}

impl Slot {
    fn stored(&self) -> Option<Stored> {
        self.proxy.clone().map(Stored::InMemory).or_else(|| self.tile.clone().map(Stored::OnDisk))
    }

    fn offer(&self) -> Option<Offer> {
        let (error, triangles) = match (&self.proxy, &self.tile) {
            (Some(proxy), _) => (proxy.error, proxy.mesh().triangles.len() as u32),
            (None, Some(tile)) => (tile.error, tile.triangles),
            (None, None) => return None,
        };
        Some(Offer { error, triangles, is_ready: self.proxy.is_some() })
    }
}
