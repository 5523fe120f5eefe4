//! `lodscope bake`.

use std::path::PathBuf;

use super::gpu;
use super::output::{self, OutputFlags};
use super::settings_flags::SettingsFlags;
use crate::cache::Cache;
use crate::formats;
use crate::pipeline::BuildContext;
use crate::pipeline::bake::{self, Outputs, Plan, TilesetBake};
use crate::settings::{Engine, GeometrySettings, Representation};

/// Build chains for models, or folders of them, and write each as a GLB with MSFT_lod or as FBX
#[derive(clap::Args)]
pub struct Command {
    /// The .glb, .fbx or .lodc to write, or a folder for one an input. With --hlod on, the tileset's folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write NAME_LOD0.glb, NAME_LOD1.glb, ... into this folder
    #[arg(long, value_name = "DIR")]
    split: Option<PathBuf>,
    /// Also write the asset and a script that sets its switch points, into NAME_ENGINE beside OUT
    #[arg(long)]
    engine: Option<Engine>,
    /// Write a cluster DAG as a .lodc file, in place of a chain
    #[arg(long, conflicts_with_all = ["split", "engine", GeometrySettings::kind.info.id])]
    clusters: bool,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(mut self, cache: Cache) -> anyhow::Result<()> {
        let adapter = self.settings.gpu.clone();
        if self.clusters || formats::is_cluster_file(&self.output) {
            self.settings.declared.imply(GeometrySettings::kind, Representation::Clusters);
        }
        let workspace = self.settings.into_targeted_workspace(&[Representation::Clusters])?;
        let settings = &workspace.settings;
        let writes_chains = !settings.hlod.enabled && settings.geometry.kind.has_levels();
        let engine = self.engine.or(settings.export.engine.filter(|_| writes_chains));
        let outputs = Outputs { path: self.output, split: self.split, engine };
        if settings.hlod.enabled {
            let context = &BuildContext { impostors: None, cache, observer: None };
            let tileset = output::with_progress_bar("Building chains", |progress| {
                TilesetBake::build_chains(workspace, outputs, context, progress)
            })?;
            output::warn_all(&tileset.diagnostics);
            let report =
                output::with_progress_bar("Building proxies", |progress| tileset.write(progress))?;
            return self.format.print(&report);
        }

        let plan = Plan::new(&workspace, outputs)?;
        let needs_gpu = workspace.settings.chain.impostors.enabled;
        let impostors = needs_gpu.then(|| gpu::impostor_backend(&adapter)).transpose()?;
        let context = &BuildContext { impostors: impostors.as_deref(), cache, observer: None };
        let report = output::with_progress_bar("Building", |progress| {
            bake::bake_models(&plan, &workspace, context, progress)
        });
        output::warn_all(&report.diagnostics);
        if !report.failures.is_only_file() {
            self.format.print(&report)?;
        }
        output::finish_batch(report.failures)
    }
}
