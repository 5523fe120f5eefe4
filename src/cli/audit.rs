//! `lodscope audit`.

use std::path::PathBuf;

use anyhow::Context;

use super::output::{self, BadUsage, OutputFlags, OverBudget};
use super::settings_flags::SettingsFlags;
use crate::cache::Cache;
use crate::diagnostic::Severity;
use crate::formats;
use crate::pipeline::BuildSettings;
use crate::pipeline::audit::{self, Audit, PictureStore};
use crate::settings::name_of;

/// Judge the levels of models, or folders of them, as they are; rank what a fix would save
#[derive(clap::Args)]
pub struct Command {
    /// Also write one self-contained page that sorts and filters, with pictures of each switch
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Also write a row for each asset
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write each asset that has a finding into this folder, as a GLB with levels that mend it
    #[arg(long, value_name = "DIR")]
    fix: Option<PathBuf>,
    /// Exit with status 3 if a finding of this severity or worse is left
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Warning,
    Error,
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        let profile = self.settings.profile()?.unwrap_or_default();
        let own_files = self.settings.own_files();
        let workspace = self.settings.into_targeted_workspace(&[])?;
        let inputs = BuildSettings::of(&workspace).inputs;
        if inputs.is_empty() {
            Err(BadUsage("name a model, or a folder of them".into()))?;
        }
        // A mistyped folder is no finding, or a build server would pass without auditing anything.
        for input in &inputs {
            input.metadata().with_context(|| format!("cannot read {}", input.display()))?;
        }
        let outputs = || self.report.iter().chain(&self.csv);
        for file in outputs() {
            output::check_file(file, None)?;
            formats::refuse_overwriting(file, &[&inputs[..], &own_files].concat())?;
        }

        let pictures = self.report.as_ref().map(|_| PictureStore::new()).transpose()?;
        let audit = Audit {
            settings: &workspace.settings,
            profile: &profile,
            cache,
            pictures: pictures.as_ref(),
        };
        let report = output::with_progress_bar("Auditing", |progress| {
            audit.run(&inputs, self.fix.as_deref(), progress)
        })?;
        self.format.print(&report)?;
        for (file, asset) in
            outputs().flat_map(|file| report.assets.iter().map(move |asset| (file, asset)))
        {
            formats::refuse_overwriting(file, &asset.files)?;
        }
        if let Some((file, pictures)) = self.report.as_ref().zip(pictures.as_ref()) {
            formats::write_atomically(file, |out| audit::write_page(&report, pictures, out))?;
        }
        if let Some(file) = &self.csv {
            formats::write_atomically(file, |out| audit::write_csv(&report, out))?;
        }

        let Some(fail_on) = self.fail_on else { return Ok(()) };
        let severity = match fail_on {
            FailOn::Warning => Severity::Warning,
            FailOn::Error => Severity::Error,
        };
        match report.count_at_least(severity) {
            0 => Ok(()),
            count => {
                Err(OverBudget(format!("{count} assets fail on --fail-on {}", name_of(fail_on))))?
            }
        }
    }
}
