//! `lodscope bake`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::output::{self, BadUsage, OutputFlags};
use super::settings_flags::SettingsFlags;
use crate::formats;
use crate::jobs::{Asset, export};
use crate::lod::{ErrorKind, Stop};
use crate::select::Ladder;
use crate::settings::{SelectSettings, Settings};

/// Build chains and write them as a GLB with MSFT_lod
#[derive(clap::Args)]
pub struct Command {
    /// The .glb to write, or a folder for one GLB an input
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write NAME_LOD0.glb, NAME_LOD1.glb, ... into this folder
    #[arg(long, value_name = "DIR")]
    split: Option<PathBuf>,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Default, Serialize)]
struct Report {
    objects: Vec<ObjectReport>,
    files: Vec<String>,
    warnings: Vec<String>,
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
    stopped_by: Stop,
    error: f32,
    error_kind: ErrorKind,
    /// Where it begins.
    distance: f32,
    screen_size: Option<f32>,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let workspace = self.settings.into_targeted_workspace()?;
        let mut report = Report::default();
        for (input, output) in destinations(&workspace.inputs, &self.output)? {
            formats::refuse_overwriting(&output, &workspace.inputs)?;
            report.bake(input, &output, self.split.as_deref(), &workspace.settings)?;
        }
        self.format.print(&report)
    }
}

fn destinations<'a>(
    inputs: &'a [PathBuf],
    output: &Path,
) -> Result<Vec<(&'a Path, PathBuf)>, BadUsage> {
    let names_a_file = output.extension().is_some() && !output.is_dir();
    match inputs {
        [] => Err(BadUsage("name at least one model to bake".into())),
        [input]
            if names_a_file
                && output.extension().is_some_and(|e| e.eq_ignore_ascii_case("glb")) =>
        {
            Ok(vec![(input, output.into())])
        }
        [_] if names_a_file => {
            Err(BadUsage(format!("{} must end in .glb, or be a folder", output.display())))
        }
        _ if names_a_file => Err(BadUsage("several inputs need a folder to be baked into".into())),
        _ => {
            let mut pairs: Vec<(&Path, PathBuf)> = Vec::new();
            for input in inputs {
                let destination =
                    output.join(input.file_name().unwrap_or_default()).with_extension("glb");
                if let Some((other, _)) = pairs.iter().find(|(_, taken)| *taken == destination) {
                    let (a, b) = (other.display(), input.display());
                    return Err(BadUsage(format!(
                        "{a} and {b} would both be baked to {}",
                        destination.display()
                    )));
                }
                pairs.push((input, destination));
            }
            Ok(pairs)
        }
    }
}

impl Report {
    fn bake(
        &mut self,
        input: &Path,
        output: &Path,
        split: Option<&Path>,
        settings: &Settings,
    ) -> anyhow::Result<()> {
        let asset = output::with_progress_bar("Building chains", |progress| {
            Asset::read(input, &settings.import, &settings.chain, progress)
        })?;
        let late =
            asset.profiles().filter_map(|profile| profile.late_switch_warning(&settings.select));
        let warnings: Vec<_> = asset.warnings().cloned().chain(late).collect();
        warnings.iter().for_each(output::warn);
        self.warnings.extend(warnings);
        self.objects.extend(ObjectReport::all(&asset, input, &settings.select));
        let written = export::bake(&asset, settings, output, split, None)?;
        self.files.extend(written.iter().map(|file| file.display().to_string()));
        Ok(())
    }
}

impl ObjectReport {
    fn all(asset: &Asset, input: &Path, select: &SelectSettings) -> impl Iterator<Item = Self> {
        asset.profiles().zip(&asset.chains).map(move |(profile, chain)| {
            let switches = Ladder::new(&profile, select).switches(&profile, select.display);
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
                name: profile.name.clone(),
                radius: profile.radius,
                levels: levels.collect(),
            }
        })
    }
}

impl fmt::Display for Report {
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
                if level.error_kind == ErrorKind::Coverage {
                    write!(f, "  coverage error")?;
                }
                if let Some(target) = level.target.filter(|_| level.stopped_by != Stop::Target) {
                    write!(f, "  missed {target}: {}", level.stopped_by)?;
                }
                writeln!(f)?;
            }
        }
        self.files.iter().try_for_each(|file| writeln!(f, "wrote {file}"))
    }
}
