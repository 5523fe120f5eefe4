//! `lodscope bake`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::bail;
use serde::Serialize;

use super::bake_clusters::{self, DagReport};
use super::batch::{self, Failure};
use super::model_files::{self, Entry};
use super::output::{self, BadUsage, OutputFlags};
use super::settings_flags::SettingsFlags;
use crate::formats::{self, WriteError};
use crate::jobs::{Asset, BuildSettings, export};
use crate::lod::{ErrorKind, StopReason};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::Workspace;
use crate::select::LodThresholds;
use crate::settings::{Engine, GeometrySettings, Representation, SelectSettings};

/// Build chains for models, or folders of them, and write each as a GLB with MSFT_lod
#[derive(clap::Args)]
pub struct Command {
    /// The .glb or .lodc to write, or a folder for one an input. With --hlod on, the tileset's folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write NAME_LOD0.glb, NAME_LOD1.glb, ... into this folder
    #[arg(long, value_name = "DIR")]
    split: Option<PathBuf>,
    /// Also write level files and a script that assembles them, into NAME_ENGINE beside the GLB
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

#[derive(Default, Serialize)]
struct Report<'a> {
    objects: Vec<ObjectReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dags: Vec<DagReport>,
    files: Vec<String>,
    warnings: Vec<String>,
    failures: &'a [Failure],
}

#[derive(Serialize)]
struct ObjectReport {
    input: String,
    name: String,
    radius: f32,
    levels: Vec<LevelReport>,
}

#[derive(Serialize)]
struct LevelReport {
    triangles: usize,
    target: Option<usize>,
    stopped_by: StopReason,
    error: f32,
    error_kind: ErrorKind,
    /// The distance at which the level begins.
    distance: f32,
    screen_size: Option<f32>,
}

impl Command {
    pub fn run(mut self) -> anyhow::Result<()> {
        let adapter = self.settings.gpu.clone();
        if self.clusters || formats::is_cluster_file(&self.output) {
            self.settings.declared.imply(GeometrySettings::kind, Representation::Clusters);
        }
        let workspace = self.settings.into_targeted_workspace(&[Representation::Clusters])?;
        let clusters = workspace.settings.geometry.kind == Representation::Clusters;
        if self.split.is_some() || self.engine.is_some() {
            if clusters {
                Err(BadUsage("a cluster file has no --split or --engine".into()))?;
            } else if workspace.settings.hlod.enabled {
                Err(BadUsage(
                    "a tileset has no --split or --engine; give --hlod off for those".into(),
                ))?;
            }
        }
        if workspace.settings.hlod.enabled {
            return super::bake_tileset::run(workspace, self.output, self.format);
        }
        // A heightmap beside models is only their ground, and is skipped. A lone heightmap is kept,
        // so that the error names it.
        let models = BuildSettings::of(&workspace).inputs;
        let (plan, entries) = Plan::new(
            if models.is_empty() { &workspace.inputs } else { &models },
            self.output,
            if clusters { "lodc" } else { "glb" },
            self.split,
            self.engine,
        )?;
        let gpu = workspace
            .settings
            .chain
            .impostors
            .enabled
            .then(|| Gpu::headless(&adapter))
            .transpose()?;
        let mut outcome = batch::run(entries, "Building", |entry, progress| {
            plan.bake(entry, &workspace, gpu.as_ref(), progress)
        });
        let mut report = Report { failures: &outcome.failures, ..Report::default() };
        for part in &mut outcome.done {
            report.objects.append(&mut part.objects);
            report.dags.append(&mut part.dags);
            report.files.append(&mut part.files);
            report.warnings.append(&mut part.warnings);
        }
        output::warn_all(&report.warnings);
        if !outcome.is_lone_failure() {
            self.format.print(&report)?;
        }
        outcome.finish()
    }
}

/// Where each input's files go.
struct Plan {
    output: PathBuf,
    output_is_file: bool,
    extension: &'static str,
    split: Option<PathBuf>,
    engine: Option<Engine>,
    /// The inputs that would be written to each destination, by [`Self::destination_key`].
    inputs_by_destination: BTreeMap<String, Vec<PathBuf>>,
    /// The input files, with links resolved.
    inputs: BTreeSet<PathBuf>,
}

impl Plan {
    fn new(
        inputs: &[PathBuf],
        output: PathBuf,
        extension: &'static str,
        split: Option<PathBuf>,
        engine: Option<Engine>,
    ) -> anyhow::Result<(Self, Vec<Entry>)> {
        let output_is_file = output.extension().is_some() && !output.is_dir();
        let is_named_right = output.extension().is_some_and(|e| e.eq_ignore_ascii_case(extension));
        if inputs.is_empty() {
            Err(BadUsage("name at least one model to bake".into()))?;
        } else if output_is_file && !is_named_right {
            Err(BadUsage(format!(
                "{} must end in .{extension}, or be a folder",
                output.display()
            )))?;
        }
        let mut entries = model_files::expand(inputs)?;
        if output_is_file && (entries.len() > 1 || inputs.iter().any(|input| input.is_dir())) {
            Err(BadUsage("several inputs need a folder to be baked into".into()))?;
        }
        for folder in [&output].into_iter().chain(&split) {
            drop_earlier_output(&mut entries, inputs, folder)?;
        }
        let mut inputs_by_destination: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in &entries {
            inputs_by_destination
                .entry(Self::destination_key(entry))
                .or_default()
                .push(entry.path.clone());
        }
        let inputs = entries.iter().filter_map(|entry| entry.path.canonicalize().ok()).collect();
        Ok((
            Self {
                output,
                output_is_file,
                extension,
                split,
                engine,
                inputs_by_destination,
                inputs,
            },
            entries,
        ))
    }

    /// The same for two entries that would be written to one file. It is in lower case, since many
    /// file systems ignore case.
    fn destination_key(entry: &Entry) -> String {
        entry.relative.with_extension("glb").to_string_lossy().to_lowercase()
    }

    fn destination(&self, entry: &Entry) -> anyhow::Result<PathBuf> {
        let file = if self.output_is_file {
            self.output.clone()
        } else {
            self.output.join(&entry.relative).with_extension(self.extension)
        };
        // Two inputs with one destination both fail, or the file would hold whichever finished
        // last.
        if let Some(other) = self.inputs_by_destination[&Self::destination_key(entry)]
            .iter()
            .find(|&p| *p != entry.path)
        {
            let (a, b) = (entry.path.display(), other.display());
            bail!("{a} and {b} would both be baked to {}", file.display());
        }
        if file.canonicalize().is_ok_and(|file| self.inputs.contains(&file)) {
            bail!(WriteError::OverInput(file));
        }
        Ok(file)
    }

    fn bake(
        &self,
        entry: &Entry,
        workspace: &Workspace,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> anyhow::Result<Report<'static>> {
        let output = self.destination(entry)?;
        let below = entry.relative.parent().unwrap_or(Path::new(""));
        let split = self.split.as_ref().map(|folder| folder.join(below));
        let asset = Asset::read_input(&entry.path, workspace, gpu, progress)?;
        let settings = &workspace.settings;
        let with_input_name = |warning| match self.inputs_by_destination.len() {
            1 => warning,
            _ => format!("{}: {warning}", entry.path.display()),
        };
        if settings.geometry.kind == Representation::Clusters {
            return Ok(Report {
                dags: bake_clusters::write(&asset, &entry.path, &output)?,
                files: vec![output.display().to_string()],
                warnings: asset.warnings().cloned().map(with_input_name).collect(),
                ..Report::default()
            });
        }
        let files = export::bake(&asset, settings, &output, split.as_deref(), self.engine)?;

        let late =
            asset.lod_infos().filter_map(|lod_info| lod_info.late_switch_warning(&settings.select));
        let warnings =
            asset.warnings().cloned().chain(late).chain(export::losses(&asset, self.engine));
        Ok(Report {
            objects: ObjectReport::all(&asset, &entry.path, &settings.select).collect(),
            files: files.iter().map(|file| file.display().to_string()).collect(),
            warnings: warnings.map(with_input_name).collect(),
            ..Report::default()
        })
    }
}

/// Removes the entries that are earlier exports: those in `output`, where that lies within an input
/// folder.
fn drop_earlier_output(
    entries: &mut Vec<Entry>,
    inputs: &[PathBuf],
    output: &Path,
) -> Result<(), BadUsage> {
    let Ok(resolved) = output.canonicalize() else { return Ok(()) };
    for input in inputs.iter().filter(|input| input.is_dir()) {
        let Ok(folder) = input.canonicalize() else { continue };
        let Ok(within) = resolved.strip_prefix(folder) else { continue };
        if within == Path::new("") {
            return Err(BadUsage(format!(
                "{} is an input, so its models could not be told from their exports; \
                 name another folder to write to",
                output.display()
            )));
        }
        let written = input.join(within);
        entries.retain(|entry| !entry.path.starts_with(&written));
    }
    Ok(())
}

impl ObjectReport {
    fn all(asset: &Asset, input: &Path, select: &SelectSettings) -> impl Iterator<Item = Self> {
        asset.lod_infos().zip(asset.lods.chains()).map(move |(lod_info, chain)| {
            let switches =
                LodThresholds::new(&lod_info, select).switches(&lod_info, select.display);
            let levels = chain.levels.iter().zip([None].into_iter().chain(switches.map(Some))).map(
                |(level, switch)| LevelReport {
                    triangles: level.mesh.triangles.len(),
                    target: level.target,
                    stopped_by: level.stopped_by,
                    error: level.error,
                    error_kind: level.error_kind,
                    distance: switch.map_or(0.0, |switch| switch.distance),
                    screen_size: switch.map(|switch| switch.screen_size),
                },
            );
            Self {
                input: input.display().to_string(),
                name: lod_info.name.clone(),
                radius: lod_info.radius,
                levels: levels.collect(),
            }
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for object in &self.objects {
            writeln!(
                f,
                "{}\n  level   triangles        error    begins at",
                object.name.escape_debug()
            )?;
            for (index, level) in object.levels.iter().enumerate() {
                write!(
                    f,
                    "  {index:>5} {:>11} {:>12.3e} {:>12.2}",
                    level.triangles, level.error, level.distance
                )?;
                match level.error_kind {
                    ErrorKind::Hausdorff => {}
                    ErrorKind::Coverage => write!(f, "  coverage error")?,
                    ErrorKind::Impostor => write!(f, "  impostor")?,
                    ErrorKind::LimitSurface => write!(f, "  from the limit surface")?,
                }
                if let Some(target) =
                    level.target.filter(|_| level.stopped_by != StopReason::Target)
                {
                    write!(f, "  missed {target}: {}", level.stopped_by)?;
                }
                writeln!(f)?;
            }
        }
        self.dags.iter().try_for_each(|dag| dag.fmt(f))?;
        self.files.iter().try_for_each(|file| writeln!(f, "wrote {file}"))
    }
}
