//! `lodscope doctor`.

use std::fmt;

use serde::Serialize;

use crate::cli::output::{self, OutputFlags};
use crate::measure::{Check, CheckStatus, check_adapter};
use crate::render::Gpu;
use crate::settings::AdapterChoice;

/// Check that this machine's adapter draws, selects and times correctly, for a bug report
#[derive(clap::Args)]
pub struct Command {
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    gpu: AdapterChoice,
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    system: String,
    adapter: String,
    driver: String,
    checks: Vec<Check>,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let gpu = Gpu::headless(&self.gpu)?;
        let report = Report {
            version: env!("CARGO_PKG_VERSION"),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            adapter: gpu.description(),
            driver: format!("{} {}", gpu.info.driver, gpu.info.driver_info).trim().into(),
            checks: output::with_progress_bar("Checking", |progress| check_adapter(&gpu, progress)),
        };
        self.format.print(&report)?;
        let failed =
            report.checks.iter().filter(|check| check.status == CheckStatus::Failed).count();
        anyhow::ensure!(failed == 0, "{failed} of {} checks failed", report.checks.len());
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "lodscope {} on {}", self.version, self.system)?;
        writeln!(f, "adapter: {}", self.adapter)?;
        writeln!(f, "driver: {}\n", self.driver)?;
        for Check { name, status, detail } in &self.checks {
            let status = match status {
                CheckStatus::Passed => "ok",
                CheckStatus::Failed => "FAILED",
                CheckStatus::Unsupported => "unsupported",
            };
            writeln!(f, "{name:<19}{status:<13}{detail}")?;
        }
        Ok(())
    }
}
