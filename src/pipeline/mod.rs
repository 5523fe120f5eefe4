//! The operations on files: load, build, simplify and bake. None needs a GPU, and none prints.
//!
//! Each takes plain values, and a [`Progress`](crate::progress::Progress) if it is slow, and
//! returns a report that is both its JSON and, through `Display`, its text.

mod asset;
pub mod audit;
pub mod bake;
pub mod batch;
mod build_settings;
mod error;
pub mod export;
mod impostors;
pub mod info;
mod library;
pub mod model_files;
pub mod proxies;
pub mod simplify;

pub use asset::{Asset, BuildContext, BuildObserver};
pub use build_settings::{BuildSettings, Ground};
pub use error::Error;
pub use impostors::{BakeImpostor, ImpostorBackend};
pub use library::Library;
