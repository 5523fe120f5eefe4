//! End-to-end tests, through the binary. They are one crate so that they link once.

mod export;
mod formats;
mod generation;
mod headless;
mod hlod;
mod scale;
mod support;
#[cfg(target_os = "linux")]
mod window;
mod workbench;
