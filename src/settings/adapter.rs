//! Which GPU to use. The choice belongs to the machine, so no workspace stores it.

use clap::ValueEnum;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "GPU")]
pub struct AdapterChoice {
    /// The adapter whose name contains this; any name that fits none lists them [default: the fastest]
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
    /// The graphics API [default: the best that the system has]
    #[arg(long)]
    pub backend: Option<Backend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    Vulkan,
    Metal,
    Dx12,
    /// OpenGL or OpenGL ES, where some features may be missing
    Gl,
}
