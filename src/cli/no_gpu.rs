//! Stands in for the `gpu` module in a build without that feature, and says what is missing.

use std::ffi::OsString;

use super::output::MissingFeature;
use crate::cache::Cache;
use crate::pipeline::ImpostorBackend;
use crate::settings::AdapterChoice;

#[derive(clap::Subcommand)]
pub enum Command {
    Render(AnyArguments),
    Bench(AnyArguments),
    Pops(AnyArguments),
    Tune(AnyArguments),
    Doctor(AnyArguments),
}

/// Not in this build, which lacks the `gpu` feature
#[derive(clap::Args)]
pub struct AnyArguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    arguments: Vec<OsString>,
}

impl Command {
    pub fn run(self, _: Cache) -> anyhow::Result<()> {
        Err(MissingFeature { needed_by: "this command", feature: "gpu" }.into())
    }
}

pub fn impostor_backend(_: &AdapterChoice) -> anyhow::Result<Box<dyn ImpostorBackend>> {
    Err(MissingFeature { needed_by: "baking impostors", feature: "gpu" }.into())
}
