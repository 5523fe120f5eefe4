//! `lodscope pops`.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::scores::Scores;
use crate::cache::Cache;
use crate::cli::declared_flags::{DeclaredFlags, Sections};
use crate::cli::output::{self, BadUsage, OutputFlags, OverBudget};
use crate::cli::settings_flags::SettingsFlags;
use crate::formats;
use crate::measure::{self, PopMeter};
use crate::pipeline::batch::Failures;
use crate::pipeline::model_files::ModelFile;
use crate::pipeline::{Asset, BuildContext, BuildSettings, Library};
use crate::pipeline::{batch, model_files};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::settings::{Heading, PopSettings, name_of};

/// Score each switch for visible popping, under every transition
#[derive(clap::Args)]
pub struct Command {
    /// Also write one self-contained page, with heat maps
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Exit with status 3 if a switch scores more than this under --transition
    #[arg(long, value_name = "X", value_parser = PopSettings::max_pop.limits().parser())]
    max_pop: Option<f32>,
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
struct Report<'a> {
    #[serde(flatten)]
    scores: Scores,
    failures: &'a Failures,
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        let adapter = self.settings.gpu.clone();
        let workspace_file = self.settings.workspace_file();
        let mut workspace = self.settings.into_targeted_workspace(&[])?;
        self.pop_flags.apply(&mut workspace.settings);
        let settings = &workspace.settings;
        let build_settings = BuildSettings::of_models(&workspace);
        if let Some(file) = &self.report {
            output::check_file(file, None)?;
        }
        if build_settings.inputs.is_empty() {
            Err(BadUsage("name a model, a folder of them or a workspace".into()))?;
        }
        let directions = measure::directions(settings.pops.directions, 0.0);
        let gpu = Gpu::headless(&adapter)?;
        let context = &BuildContext { impostors: Some(&gpu), cache, observer: None };
        let check_report_path = |inputs: &[PathBuf]| match &self.report {
            Some(report) => formats::refuse_overwriting(report, inputs),
            None => Ok(()),
        };
        check_report_path(&[workspace.inputs.clone(), Vec::from_iter(workspace_file)].concat())?;

        let measure_file = |ModelFile { path, .. }: &ModelFile, progress: &Progress| {
            let asset = Asset::read_input(path, &workspace, context, &progress.stage(0.2))?;
            let build_settings =
                BuildSettings { inputs: vec![path.clone()], ..build_settings.clone() };
            let library = Arc::new(Library::new(build_settings, vec![asset]));
            check_report_path(&library.files())?;
            output::warn_all(library.assets[0].diagnostics());
            let mut meter = PopMeter::new(&gpu, library, settings)?;
            let sites = meter.switch_sites();
            let progress = progress.stage(0.8 / sites.len().max(1) as f32);
            let measure_site = |site| meter.measure(site, &directions, &progress);
            let switches = sites.into_iter().map(measure_site).collect::<Result<Vec<_>, _>>()?;
            Ok((path.display().to_string(), switches))
        };
        let files = model_files::find(&build_settings.inputs)?;
        let (measured, failures) = output::with_progress_bar("Measuring pops", |progress| {
            batch::run(&files, progress, measure_file)
        });
        if measured.is_empty() {
            return output::finish_batch(failures);
        }
        if let Some(file) = &self.report {
            let page = measure::html_report(&measured, settings, self.max_pop, &gpu.description());
            formats::write_atomically(file, |out| out.write_all(page.as_bytes()))?;
        }
        let all = || {
            measured.iter().flat_map(|(input, switches)| {
                switches.iter().map(move |pops| (input.as_str(), pops))
            })
        };
        self.format
            .print(&Report { scores: Scores::new(all(), settings, &gpu), failures: &failures })?;

        let style = settings.transition.style;
        let worst =
            all().max_by(|a, b| a.1.under(style).score().total_cmp(&b.1.under(style).score()));
        output::finish_batch(failures)?;
        match self.max_pop.zip(worst) {
            Some((budget, (input, pops))) if pops.under(style).score() > budget => {
                let note = if pops.is_in_file {
                    ""
                } else {
                    ", which lodscope generated and the file does not have"
                };
                Err(OverBudget(format!(
                    "the worst {} pop is {:.4}, over {budget}: in {input}, at level {} of {:?}{note}",
                    name_of(style),
                    pops.under(style).score(),
                    pops.from + 1,
                    pops.name,
                )))?
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.scores.fmt(f)
    }
}
