//! The commands that draw without a window. `no_gpu.rs` stands in without the `gpu` feature.

mod bench;
mod doctor;
mod headless;
mod pops;
mod render;
mod scores;
mod tune;

use crate::cache::Cache;
use crate::pipeline::ImpostorBackend;
use crate::render::Gpu;
use crate::settings::AdapterChoice;

#[derive(clap::Subcommand)]
pub enum Command {
    Render(render::Command),
    Bench(bench::Command),
    Pops(pops::Command),
    Tune(tune::Command),
    Doctor(doctor::Command),
}

impl Command {
    pub fn run(self, cache: Cache) -> anyhow::Result<()> {
        match self {
            Self::Render(command) => command.run(cache),
            Self::Bench(command) => command.run(cache),
            Self::Pops(command) => command.run(cache),
            Self::Tune(command) => command.run(cache),
            Self::Doctor(command) => command.run(),
        }
    }
}

pub fn impostor_backend(adapter: &AdapterChoice) -> anyhow::Result<Box<dyn ImpostorBackend>> {
    Ok(Box::new(Gpu::headless(adapter)?))
}

/// Makes the calling thread, which will draw, one of rayon's global pool, so that it starts parallel
/// work without allocating or waiting to be woken. If that pool exists already, it is left as it is.
pub fn join_thread_pool() {
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
}
