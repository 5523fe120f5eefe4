//! Level-of-detail chains: build them, measure their error and choose between their levels.
//!
//! ```no_run
#![doc = include_str!("../examples/levels.rs")]
//! ```

#![warn(missing_docs)]

mod api;
mod app;
mod cli;
mod diagnostic;
mod formats;
mod jobs;
mod lod;
mod measure;
mod mesh;
mod pipeline;
mod progress;
mod render;
mod scene;
mod select;
mod settings;
mod simplify;
#[cfg(test)]
mod tests;
mod viewer;

pub use api::*;
pub use cli::run_command_line;
