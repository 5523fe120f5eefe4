//! Keeps the pool filled with the pages that frames ask for. No frame waits for the disk.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::jobs::{Job, Library};
use crate::lod::clusters::PageError;
use crate::mesh::Rows;
use crate::render::clusters::ledger::Feedback;
use crate::render::clusters::tree::Subject;
use crate::render::clusters::{Clusters, page};
use crate::render::{Gpu, GpuError};
use crate::scene::Scene;
use crate::select::Residency;

const MIB: f32 = (1 << 20) as f32;
/// The disk's rate is taken over this long.
const RATE_WINDOW: Duration = Duration::from_secs(1);

/// A page's number, its address, and its words.
type Delivery = (u32, u32, Result<Vec<u32>, PageError>);

pub struct ClusterStream {
    pub clusters: Clusters,
    /// As it was asked for.
    pub pool_mib: f32,
    /// What has gone wrong, for the user to hear of.
    pub problems: Vec<String>,
    /// Compressed, since it began.
    pub bytes_read: u64,
    pub bytes_per_second: f32,
    window: (Instant, u64),
    residency: Residency,
    /// By page: its object, and its group there.
    pages: Arc<[(usize, usize)]>,
    loading: Option<Job<Vec<Delivery>>>,
    /// Whether the last frame that came back could not be all that it should.
    is_behind: bool,
    told: BTreeSet<String>,
    library: Arc<Library>,
    gpu: Gpu,
}

impl ClusterStream {
    /// A walk goes an octave finer each frame, and ranks span 32.
    pub const MAX_FRAMES_TO_SETTLE: usize = 40;

    /// With the roots' pages in the pool, which need no disk.
    pub fn new(
        gpu: &Gpu,
        library: &Arc<Library>,
        scene: &Scene,
        pool_mib: f32,
    ) -> Result<Self, GpuError> {
        let (mut subjects, mut materials) = (Vec::new(), 0);
        for asset in &library.assets {
            for dag in asset.chains.iter().filter_map(|chain| chain.dag()) {
                subjects.push(Subject {
                    dag,
                    fill: library.lod_infos[subjects.len()].fill,
                    first_material: materials,
                });
            }
            materials += asset.model.materials.len();
        }
        let (mut pages, mut sizes, mut parents, mut root_words) =
            (Vec::new(), Vec::new(), Rows::default(), 0);
        for (object, Subject { dag, .. }) in subjects.iter().enumerate() {
            let first = pages.len() as u32;
            for (number, group) in dag.groups.iter().enumerate() {
                pages.push((object, number));
                sizes.push(page::page_words(group, dag.summary.format));
                parents.push(dag.parents[number].iter().map(|parent| first + parent));
                root_words += u64::from(group.is_root()) * u64::from(sizes[sizes.len() - 1]);
            }
        }
        let all_words = sizes.iter().copied().map(u64::from).sum();
        let words = ((pool_mib * MIB) as u64).min(gpu.largest_binding()) / 4;
        if words < root_words {
            let needed = 4.0 * root_words as f32 / MIB;
            return Err(GpuError::Unsupported(format!(
                "the coarsest pages alone need a pool of {needed:.3} MiB"
            )));
        }
        let words = words.min(all_words) as u32;
        let mut stream = Self {
            clusters: Clusters::new(gpu, &subjects, materials, scene, words)?,
            pool_mib,
            problems: Vec::new(),
            bytes_read: 0,
            bytes_per_second: 0.0,
            window: (Instant::now(), 0),
            residency: Residency::new(words, sizes.into_iter(), parents),
            pages: pages.into(),
            loading: None,
            is_behind: true,
            told: BTreeSet::new(),
            library: Arc::clone(library),
            gpu: gpu.clone(),
        };
        let roots = stream.residency.plan().ordered;
        stream.accept(roots.into_iter().map(|order| load(library, &stream.pages, order)).collect());
        Ok(stream)
    }

    pub fn hear(&mut self, feedback: Feedback) {
        self.residency.want(&feedback.wants);
        (self.clusters.floor, self.is_behind) = (feedback.floor, feedback.could_be_finer);
    }

    /// Takes in the pages that have come, and sends for the next.
    pub fn tend(&mut self) {
        if let Some(deliveries) = self.loading.as_mut().and_then(Job::poll) {
            self.loading = None;
            self.accept(deliveries.expect("nothing cancels a load, and a bad page is no fault"));
        }
        if self.loading.is_none() {
            let plan = self.residency.plan();
            self.clusters.exchange(&self.gpu, &[], &plan.evicted);
            let (library, pages) = (Arc::clone(&self.library), Arc::clone(&self.pages));
            self.loading = (!plan.ordered.is_empty()).then(|| {
                Job::spawn(move |_| {
                    Ok(plan
                        .ordered
                        .into_par_iter()
                        .map(|order| load(&library, &pages, order))
                        .collect())
                })
            });
        }
        let (since, before) = self.window;
        if since.elapsed() > RATE_WINDOW {
            self.bytes_per_second =
                (self.bytes_read - before) as f32 / since.elapsed().as_secs_f32();
            self.window = (Instant::now(), self.bytes_read);
        }
    }

    /// Waits for all the pages that the last frame asked for. Returns whether another frame from
    /// the same place would differ.
    pub fn catch_up(&mut self) -> bool {
        self.tend();
        while self.loading.is_some() {
            std::thread::sleep(Duration::from_millis(1));
            self.tend();
        }
        std::mem::take(&mut self.is_behind)
    }

    /// The bytes of the pool that are taken, and all of them.
    pub fn pool_bytes(&self) -> [u64; 2] {
        self.residency.usage().map(|words| 4 * u64::from(words))
    }

    fn accept(&mut self, deliveries: Vec<Delivery>) {
        let mut arrived = Vec::new();
        for (page, address, words) in deliveries {
            let (object, group) = self.pages[page as usize];
            match words {
                _ if self.residency.is_lost(page) => {}
                Ok(words) => {
                    self.bytes_read += self
                        .library
                        .chain(object)
                        .dag()
                        .map_or(0, |dag| dag.groups[group].bytes.into());
                    arrived.push((page, address, words));
                }
                Err(error) => {
                    self.residency.lose(page);
                    let problem = format!(
                        "{:?} stays coarser in places, since {error}",
                        self.library.lod_infos[object].name
                    );
                    self.problems.extend(self.told.insert(problem.clone()).then_some(problem));
                }
            }
        }
        self.is_behind = true;
        self.clusters.exchange(&self.gpu, &arrived, &[]);
    }
}

fn load(library: &Library, pages: &[(usize, usize)], (page, address): (u32, u32)) -> Delivery {
    let (object, group) = pages[page as usize];
    let (dag, asset) =
        (library.chain(object).dag().expect("it has pages"), library.owners[object].0);
    (page, address, page::load_page(dag, group, &library.assets[asset].model.materials))
}
