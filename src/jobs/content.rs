//! A library on the GPU.

use std::sync::Arc;

use super::DebugColors;
use crate::diagnostic::{Code, Diagnostic};
use crate::pipeline::{self, Library};
use crate::progress::Progress;
use crate::render::{Gpu, Resources};
use crate::settings::SelectSettings;

/// The most diagnostics about objects that are listed, since a game level has thousands of objects.
const MAX_OBJECT_DIAGNOSTICS: usize = 12;

/// A library, ready to be drawn.
#[derive(Clone)]
pub struct Content {
    pub library: Arc<Library>,
    pub debug_colors: Option<DebugColors>,
    pub resources: Arc<Resources>,
}

impl Content {
    /// Uploads the library. Without a GPU the content can be selected from, but not drawn.
    pub fn prepare(
        library: Arc<Library>,
        debug_colors: Option<DebugColors>,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, pipeline::Error> {
        let mut resources = Resources::default();
        if let Some(gpu) = gpu {
            if let Some(terrain) = &library.terrain {
                resources.set_terrain(gpu, &terrain.field)?;
            }
            let chain_settings = &library.build_settings.settings.chain;
            for asset in &library.assets {
                let recolored = debug_colors.and_then(|colors| colors.apply(asset, chain_settings));
                resources.add(gpu, &asset.model, recolored.as_ref().unwrap_or(&asset.lods))?;
                progress.advance(1.0 / library.assets.len() as f32)?;
            }
        }
        Ok(Self { library, debug_colors, resources: resources.into() })
    }

    /// The diagnostics about files, then the first few about objects.
    pub fn diagnostics(&self, settings: &SelectSettings) -> Vec<Diagnostic> {
        let library = &self.library;
        let of_models = library.assets.iter().flat_map(|asset| &asset.model.diagnostics);
        let of_files = of_models.chain(&library.terrain_diagnostics);
        let mut diagnostics: Vec<_> =
            of_files.chain(&self.resources.diagnostics).cloned().collect();

        // The levels of built-in models are left out, since the user cannot mend them.
        let inputs = library.input_assets();
        let object_count = inputs.iter().map(|asset| asset.model.objects.len()).sum();
        let late_switches = library.lod_infos[..object_count]
            .iter()
            .filter_map(|lod_info| lod_info.late_switch_diagnostic(settings));
        let mut of_objects =
            inputs.iter().flat_map(|asset| asset.lods.diagnostics()).cloned().chain(late_switches);
        diagnostics.extend(of_objects.by_ref().take(MAX_OBJECT_DIAGNOSTICS));
        let unlisted = of_objects.count();
        if unlisted > 0 {
            let message = format!("and {unlisted} more about objects, which `bake` lists");
            diagnostics.push(Diagnostic::new(Code::MoreDiagnostics, message));
        }
        diagnostics
    }
}
