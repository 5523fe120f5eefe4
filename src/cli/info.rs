//! `lodscope info`.

use std::path::PathBuf;

use super::declared_flags::{DeclaredFlags, Sections};
use super::output::{self, OutputFlags};
use crate::pipeline::info;
use crate::settings::Heading;

/// Describe a model: its objects, authored levels and materials, and what is not shown or kept
#[derive(clap::Args)]
pub struct Command {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file, a cluster file or a heightmap
    model: PathBuf,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    settings: DeclaredFlags<Self>,
}

impl Sections for Command {
    const HEADINGS: &[Heading] = &[Heading::Import, Heading::Heightmaps];
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let report = info::describe(&self.model, &self.settings.into_settings())?;
        output::warn_all(&report.diagnostics);
        self.output.print(&report)
    }
}
