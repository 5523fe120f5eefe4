//! Level-of-detail chains: build them, measure their error and choose between their levels.

mod api;
mod cli;
mod formats;
mod lod;
mod mesh;
mod progress;
mod settings;
mod simplify;

pub use api::*;
pub use cli::run_command_line;
