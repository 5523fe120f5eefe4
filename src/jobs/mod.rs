//! Work that takes too long for a frame: reading models, building their chains, uploading them.

mod asset;
mod build_settings;
mod debug_colors;
pub mod export;
mod impostors;
mod job;
mod library;
pub mod proxies;
pub mod tileset;
mod watch;

use std::sync::Arc;

pub use asset::Asset;
pub use build_settings::{BuildSettings, Ground};
pub use debug_colors::DebugColors;
pub use job::Job;
pub use library::Library;
pub use watch::Watch;

use crate::formats::{ReadError, WriteError};
use crate::progress::{Cancelled, Progress};
use crate::render::{Gpu, GpuError, Resources};

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Layout(#[from] crate::scene::TooManyInstances),
    #[error("a scene has one terrain, and {0} heightmaps were given")]
    Heightmaps(usize),
    #[error("{} holds only clusters; for anything else, open the model that it was baked from", .0.display())]
    OnlyClusters(std::path::PathBuf),
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the work stopped on a fault in lodscope; please report it, with the model if you can")]
    Panicked,
}

/// A game level has thousands of objects.
const MAX_OBJECT_WARNINGS: usize = 12;

/// A library, ready to be drawn.
pub struct Content {
    pub library: Arc<Library>,
    pub debug_colors: Option<DebugColors>,
    pub resources: Resources,
}

impl Content {
    /// Without a GPU it can be selected from, but not drawn.
    pub fn prepare(
        library: Arc<Library>,
        debug_colors: Option<DebugColors>,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let mut resources = Resources::default();
        if let Some(gpu) = gpu {
            library
                .terrain
                .iter()
                .try_for_each(|terrain| resources.set_terrain(gpu, &terrain.field))?;
            for asset in &library.assets {
                let painted = debug_colors.and_then(|debug_colors| {
                    debug_colors.apply(asset, &library.build_settings.settings.chain)
                });
                resources.add(gpu, &asset.model, painted.as_ref().unwrap_or(&asset.lods))?;
                progress.advance(1.0 / library.assets.len() as f32)?;
            }
        }
        Ok(Self { library, debug_colors, resources })
    }

    pub fn warnings(&self, settings: &crate::settings::SelectSettings) -> Vec<String> {
        let Library { build_settings, assets, lod_infos, terrain_warnings, .. } = &*self.library;
        // The built-in models' levels are nobody's to mend.
        let inputs = &assets[..build_settings.inputs.len()];
        let own = lod_infos.iter().take(inputs.iter().map(|asset| asset.model.objects.len()).sum());
        let late = own.filter_map(|lod_info| lod_info.late_switch_warning(settings));
        let of_files =
            assets.iter().flat_map(|asset| &asset.model.warnings).chain(terrain_warnings);
        let mut of_objects =
            inputs.iter().flat_map(|asset| asset.lods.warnings()).cloned().chain(late);
        let mut warnings: Vec<_> = of_files.chain(&self.resources.warnings).cloned().collect();
        warnings.extend(of_objects.by_ref().take(MAX_OBJECT_WARNINGS));
        let more = of_objects.count();
        warnings.extend(
            (more > 0).then(|| format!("and {more} more about objects, which `bake` lists")),
        );
        warnings
    }
}
