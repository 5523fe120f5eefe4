//! What is built ahead of time: chains of levels with their errors and morphs, and HLOD trees.

mod authored;
mod build;
mod chain;
mod closest_morph;
mod descent;
mod gauge;
pub mod hlod;
mod impostor;
mod inspect;
mod morph;
mod poses;
mod rules;
mod shares;
mod single;
#[cfg(test)]
mod tests;

pub use crate::simplify::{Stop, VertexClass};
pub use build::build_chains;
pub use chain::{Chain, ErrorKind, Level, Morph};
pub use descent::Target;
pub use impostor::{Impostor, Viewpoints};
pub use inspect::{vertex_classes, vertex_deviations};
pub use single::{simplify_model, unique_triangles};
