//! Streams cluster pages into the GPU's pool as frames ask for them. No frame waits for the disk.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::diagnostic::{Code, Diagnostic};
use crate::jobs::Job;
use crate::lod::clusters::{Dag, PageError};
use crate::mesh::{Material, Rows};
use crate::pipeline::Library;
use crate::render::clusters::{ClusterObject, ClusterScene, LoadedPage, StreamingFeedback, page};
use crate::render::{Gpu, GpuError};
use crate::scene::Scene;
use crate::select::Residency;

const MIB: f32 = (1 << 20) as f32;
/// The reading rate is averaged over this long.
const RATE_WINDOW: Duration = Duration::from_secs(1);

/// A page's number, its address in the pool, and its words if it could be read.
type PageResult = (u32, u32, Result<Vec<u32>, PageError>);

pub struct ClusterStream {
    pub scene: ClusterScene,
    /// The size that was asked for. The pool is smaller if all pages fit in less.
    pub pool_mib: f32,
    /// What has gone wrong, for the user to read.
    pub errors: Vec<Diagnostic>,
    /// The compressed bytes of all pages that were loaded.
    pub bytes_read: u64,
    pub bytes_per_second: f32,
    /// When the current [`RATE_WINDOW`] began, and `bytes_read` at that time.
    rate_window: (Instant, u64),
    residency: Residency,
    /// Indexed by page: its object id, and its group in that object's DAG.
    pages: Arc<[(usize, usize)]>,
    loading: Option<Job<Vec<PageResult>>>,
    /// Whether another frame from the same place would be finer than the last that was read back.
    is_behind: bool,
    reported_errors: BTreeSet<String>,
    library: Arc<Library>,
    gpu: Gpu,
}

impl ClusterStream {
    /// The pool starts with the roots' pages, which are already in memory.
    pub fn new(
        gpu: &Gpu,
        library: &Arc<Library>,
        scene: &Scene,
        pool_mib: f32,
    ) -> Result<Self, GpuError> {
        let mut objects = Vec::new();
        let mut materials = 0;
        for asset in &library.assets {
            for dag in asset.lods.cluster_dags() {
                objects.push(ClusterObject {
                    dag,
                    disc_coverage: library.lod_infos[objects.len()].disc_coverage,
                    first_material: materials,
                });
            }
            materials += asset.model.materials.len();
        }
        let mut pages = Vec::new();
        let mut sizes = Vec::new();
        let mut parents = Rows::default();
        let mut root_words = 0;
        for (object, ClusterObject { dag, .. }) in objects.iter().enumerate() {
            let first = pages.len() as u32;
            for (number, group) in dag.groups.iter().enumerate() {
                pages.push((object, number));
                sizes.push(page::page_words(group, dag.summary.format));
                parents.push(dag.parents[number].iter().map(|parent| first + parent));
                root_words += u64::from(group.is_root()) * u64::from(sizes[sizes.len() - 1]);
            }
        }
        let all_words = sizes.iter().copied().map(u64::from).sum();
        let words = ((pool_mib * MIB) as u64).min(gpu.max_storage_binding_bytes()) / 4;
        if words < root_words {
            let needed = 4.0 * root_words as f32 / MIB;
            return Err(GpuError::Unsupported(format!(
                "the coarsest pages alone need a pool of {needed:.3} MiB"
            )));
        }
        let words = words.min(all_words) as u32;
        let mut stream = Self {
            scene: ClusterScene::new(gpu, &objects, materials, scene, words)?,
            pool_mib,
            errors: Vec::new(),
            bytes_read: 0,
            bytes_per_second: 0.0,
            rate_window: (Instant::now(), 0),
            residency: Residency::new(words, sizes.into_iter(), parents),
            pages: pages.into(),
            loading: None,
            is_behind: true,
            reported_errors: BTreeSet::new(),
            library: Arc::clone(library),
            gpu: gpu.clone(),
        };
        let roots = stream.residency.plan().loads;
        stream.insert_pages(
            roots.into_iter().map(|request| load(library, &stream.pages, request)).collect(),
        );
        Ok(stream)
    }

    pub fn apply_feedback(&mut self, feedback: StreamingFeedback) {
        self.residency.set_priorities(&feedback.priorities);
        self.scene.traversal_threshold = feedback.traversal_threshold;
        self.is_behind = feedback.could_be_finer;
    }

    /// Takes in the pages that have been read, and starts reading the next.
    pub fn update(&mut self) {
        if let Some(results) = self.loading.as_mut().and_then(Job::poll) {
            self.loading = None;
            self.insert_pages(results.expect("nothing cancels a load, and a bad page is no fault"));
        }
        if self.loading.is_none() {
            let plan = self.residency.plan();
            self.scene.update_pool(&self.gpu, &[], &plan.evicted);
            let library = Arc::clone(&self.library);
            let pages = Arc::clone(&self.pages);
            self.loading = (!plan.loads.is_empty()).then(|| {
                Job::spawn(move |_| {
                    Ok(plan
                        .loads
                        .into_par_iter()
                        .map(|request| load(&library, &pages, request))
                        .collect())
                })
            });
        }
        let (since, before) = self.rate_window;
        if since.elapsed() > RATE_WINDOW {
            self.bytes_per_second =
                (self.bytes_read - before) as f32 / since.elapsed().as_secs_f32();
            self.rate_window = (Instant::now(), self.bytes_read);
        }
    }

    /// Waits for all the pages that the last frame asked for. Returns whether another frame from
    /// the same place would be the same.
    pub fn wait_for_pages(&mut self) -> bool {
        self.update();
        while self.loading.is_some() {
            std::thread::sleep(Duration::from_millis(1));
            self.update();
        }
        !std::mem::take(&mut self.is_behind)
    }

    /// The pool's bytes that are in use, and its size.
    pub fn pool_bytes(&self) -> [u64; 2] {
        self.residency.usage().map(|words| 4 * u64::from(words))
    }

    fn insert_pages(&mut self, results: Vec<PageResult>) {
        let mut arrived = Vec::new();
        for (page, address, words) in results {
            let (object, group) = self.pages[page as usize];
            match words {
                _ if self.residency.is_unreadable(page) => {}
                Ok(words) => {
                    self.bytes_read +=
                        u64::from(dag_of(&self.library, object).0.groups[group].bytes);
                    arrived.push(LoadedPage { group: page, address, words });
                }
                Err(error) => {
                    self.residency.mark_unreadable(page);
                    let name = &self.library.lod_infos[object].name;
                    let message = format!("{name:?} stays coarser in places, since {error}");
                    if self.reported_errors.insert(message.clone()) {
                        self.errors
                            .push(Diagnostic::new(Code::UnreadablePage, message).object(name));
                    }
                }
            }
        }
        self.is_behind = true;
        self.scene.update_pool(&self.gpu, &arrived, &[]);
    }
}

fn load(library: &Library, pages: &[(usize, usize)], (page, address): (u32, u32)) -> PageResult {
    let (object, group) = pages[page as usize];
    let (dag, materials) = dag_of(library, object);
    (page, address, page::load_page(dag, group, materials))
}

/// An object's DAG, and the materials of its model.
fn dag_of(library: &Library, object: usize) -> (&Dag, &[Material]) {
    let (asset, index) = library.asset_of(object);
    (&asset.lods.cluster_dags()[index], &asset.model.materials)
}
