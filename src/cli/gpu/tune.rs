//! `lodscope tune`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::scores::Scores;
use crate::cache::Cache;
use crate::cli::declared_flags::{DeclaredFlags, Sections};
use crate::cli::output::{self, BadUsage, OutputFlags};
use crate::cli::settings_flags::SettingsFlags;
use crate::formats;
use crate::measure::{PopMeter, Tuning, WeakLevel};
use crate::pipeline::{Asset, BuildContext, BuildSettings, Library};
use crate::render::Gpu;
use crate::settings::{Heading, PopSettings};

/// Find the nearest switch points whose pops under --transition stay within a budget
#[derive(clap::Args)]
pub struct Command {
    /// The most that a switch may score
    #[arg(long, value_name = "X", value_parser = PopSettings::max_pop.limits().parser())]
    max_pop: f32,
    /// The workspace to write, which `bake`, `pops` and the viewer then take as their input
    #[arg(short, long, value_name = "WORKSPACE.toml")]
    output: PathBuf,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    pop_flags: DeclaredFlags<Self>,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Sections for Command {
    const HEADINGS: &[Heading] = &[Heading::Pops];
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    scores: Scores,
    weak_levels: Vec<WeakLevel>,
    output: String,
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        let adapter = self.settings.gpu.clone();
        output::check_file(&self.output, Some("toml"))?;
        formats::refuse_overwriting(&self.output, &self.settings.own_files())?;
        let mut workspace = self.settings.into_targeted_workspace(&[])?;
        let build_settings = BuildSettings::of_models(&workspace);
        if build_settings.inputs.is_empty() {
            Err(BadUsage("name a model or a workspace".into()))?;
        }
        self.pop_flags.apply(&mut workspace.settings);
        workspace.settings.pops.max_pop = self.max_pop;

        let gpu = Gpu::headless(&adapter)?;
        let library = Arc::new(output::with_progress_bar("Building chains", |progress| {
            Library::build(
                build_settings,
                &BuildContext { impostors: Some(&gpu), cache, observer: None },
                progress,
            )
        })?);
        output::warn_all(library.assets.iter().flat_map(Asset::diagnostics));
        let mut meter = PopMeter::new(&gpu, Arc::clone(&library), &workspace.settings)?;
        let tuning = output::with_progress_bar("Tuning", |progress| {
            Tuning::find(&mut meter, &workspace.settings, progress)
        })?;
        tuning.apply(&mut workspace.settings.select);
        formats::write_workspace(&self.output, &workspace)?;

        let inputs: Vec<_> =
            library.build_settings.inputs.iter().map(|input| input.display().to_string()).collect();
        let switches = tuning
            .switches
            .iter()
            .map(|pops| (inputs[library.asset_of(pops.object).0.input].as_str(), pops));
        let scores = Scores::new(switches, &workspace.settings, &gpu);
        self.format.print(&Report {
            scores,
            weak_levels: tuning.weak_levels,
            output: self.output.display().to_string(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.scores.fmt(f)?;
        self.weak_levels.iter().try_for_each(|level| writeln!(f, "note: {level}"))?;
        writeln!(f, "wrote {}", crate::units::printable(&self.output))
    }
}
