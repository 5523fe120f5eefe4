//! PLY in all three encodings, with MeshLab's conventions for textures.

mod read;
mod values;
mod write;

pub use read::read;
pub use write::{SUPPORTED_FEATURES, write};
