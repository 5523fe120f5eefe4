//! Level-of-detail chains: build them, measure their error, choose between their levels and save
//! them.
//!
//! ```no_run
#![doc = include_str!("../examples/levels.rs")]
//! ```
//!
//! # Features
//!
//! Both features are on by default, and bear only on [`run_command_line`]. The rest of the API
//! needs neither, so a build script can set `default-features = false`.
//!
//! - `gpu`: impostors, and the `render`, `bench`, `pops` and `tune` commands.
//! - `window`: the viewer. It implies `gpu`.

#![warn(missing_docs)]
// Each module holds some items that only the viewer uses, so dead code shows in the full build.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "window")]
mod app;
mod atlas;
mod cache;
mod cli;
mod diagnostic;
mod formats;
#[cfg(feature = "gpu")]
mod jobs;
mod lod;
#[cfg(feature = "gpu")]
mod measure;
mod mesh;
mod pipeline;
mod progress;
mod raster;
#[cfg(feature = "gpu")]
mod render;
mod scene;
mod select;
mod settings;
mod simplify;
#[cfg(test)]
mod tests;
mod units;
#[cfg(feature = "gpu")]
mod viewer;

pub use api::*;
pub use cli::run_command_line;
