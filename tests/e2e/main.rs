//! End-to-end tests, through the binary. They are one crate so that they link once.

mod audit;
mod continuous;
mod diagnostics;
mod export;
mod formats;
mod game_assets;
mod generation;
mod headless;
mod hlod;
mod passthrough;
mod process;
mod proxies;
mod released;
mod scale;
mod structure;
mod support;
mod usage;
#[cfg(target_os = "linux")]
mod window;
mod workbench;
