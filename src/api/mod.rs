//! The public API: opaque wrappers, so that what is inside them can change.

mod chain;
mod error;
mod material;
mod mesh;
mod model;
mod model_builder;
mod options;
mod progress;
mod progressive;
#[cfg(test)]
mod tests;

pub use chain::{Baked, Chain, Level, Screen};
pub use error::Error;
pub use material::{AlphaMode, Material, Texture};
pub use mesh::{Mesh, Part};
pub use model::{Model, Simplified};
pub use model_builder::ModelBuilder;
pub use options::{ImportOptions, Options, Target};
pub use progress::Progress;
pub use progressive::Progressive;
