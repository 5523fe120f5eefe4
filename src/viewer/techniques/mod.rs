//! The LOD techniques, a file each. A technique implements [`Select`] to decide what a frame draws,
//! and [`Draw`] to draw it. `settings::technique` states what each combines with.

mod clusters;
mod cpu_chains;
mod gpu_chains;
mod hlod;
mod progressive;
mod terrain;

use std::sync::Arc;

pub use self::clusters::Clusters;
pub use self::cpu_chains::CpuChains;
pub use self::gpu_chains::GpuChains;
pub use self::hlod::Hlod;
pub use self::progressive::ProgressiveMeshes;
pub use self::terrain::TerrainPatches;
use crate::diagnostic::Diagnostic;
use crate::pipeline::Library;
use crate::render::{Draw, FrameContext, FrameKind, Gpu, GpuError};
use crate::scene::Scene;
use crate::select::SelectionStats;
use crate::settings::Settings;

/// How a technique decides what to draw. It also runs on the simulated clock, where there is no GPU
/// and nothing of [`Draw`] is called.
pub trait Select {
    /// Whether it selects and draws in this frame.
    fn takes_part(&self, _frame: &FrameContext) -> bool {
        true
    }

    /// Chooses what to draw, and returns the statistics of that. A technique that selects on the GPU
    /// returns empty ones, since its own arrive with the frame's readback.
    ///
    /// It may narrow `frame.selection` for the techniques after it. Its share of a budget is taken
    /// off for it.
    fn select(&mut self, frame: &mut FrameContext) -> Result<SelectionStats, GpuError>;

    /// Whether it would have a frame of this kind selected on the GPU. It is an error if the
    /// settings demand that and the adapter cannot do it.
    ///
    /// Only the technique that draws the instances may say yes, since a frame has one readback.
    fn selects_on_gpu(
        &self,
        _kind: FrameKind,
        _scene: &Scene,
        _settings: &Settings,
    ) -> Result<bool, GpuError> {
        Ok(false)
    }

    /// The object id and level of each chain level that this frame may draw, which must be posed.
    fn levels_to_pose(&self) -> Vec<(usize, usize)> {
        Vec::new()
    }

    /// Forgets levels and transitions, so that the next frame is settled.
    fn restart(&mut self) {}

    /// Called when the instances have changed.
    fn set_scene(&mut self, _old: &Scene, _new: &Scene) {}

    /// What has gone wrong in the background since the last call, for the user to read.
    fn take_errors(&mut self) -> Vec<Diagnostic> {
        Vec::new()
    }
}

pub trait SelectAndDraw: Select + Draw {}

impl<T: Select + Draw> SelectAndDraw for T {}

/// The techniques that a library needs.
pub struct TechniqueList {
    pub terrain: Option<TerrainPatches>,
    /// The viewer starts and ends this one as the settings change.
    pub hlod: Option<Hlod>,
    pub cpu_chains: Option<CpuChains>,
    pub gpu_chains: Option<GpuChains>,
    pub progressive: Option<ProgressiveMeshes>,
    pub clusters: Option<Clusters>,
}

impl TechniqueList {
    pub fn new(library: &Arc<Library>, gpu: Option<&Gpu>) -> Self {
        Self {
            terrain: TerrainPatches::new(library),
            hlod: None,
            cpu_chains: CpuChains::new(library),
            gpu_chains: GpuChains::new(library, gpu),
            progressive: ProgressiveMeshes::new(library),
            clusters: Clusters::new(library, gpu),
        }
    }

    /// In the order in which they select and share a budget: terrain, then proxies, then instances.
    /// They draw in the reverse order, which is roughly front to back.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut dyn SelectAndDraw> {
        fn erase(technique: &mut Option<impl SelectAndDraw>) -> Option<&mut dyn SelectAndDraw> {
            technique.as_mut().map(|technique| technique as _)
        }
        let Self { terrain, hlod, cpu_chains, gpu_chains, progressive, clusters } = self;
        [
            erase(terrain),
            erase(hlod),
            erase(cpu_chains),
            erase(gpu_chains),
            erase(progressive),
            erase(clusters),
        ]
        .into_iter()
        .flatten()
    }
}
