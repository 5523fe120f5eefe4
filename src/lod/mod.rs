//! What is built ahead of time: chains of levels with their errors and morphs, and the
//! hierarchies and continuous forms that stand beside them.

mod authored;
mod build;
mod chain;
mod closest_morph;
pub mod clusters;
mod descent;
mod forms;
mod gauge;
pub mod hlod;
mod impostor;
mod inspect;
mod morph;
mod poses;
pub mod progressive;
mod rules;
mod shares;
mod single;
pub mod subdivision;
pub mod terrain;
#[cfg(test)]
mod tests;

pub use crate::simplify::{Stop, VertexClass};
pub use build::build_chains;
pub use chain::{Chain, ErrorKind, Form, Level, Morph};
pub use descent::Target;
pub use forms::represent;
pub use impostor::{Impostor, Viewpoints};
pub use inspect::{vertex_classes, vertex_deviations};
pub use shares::least_error;
pub use single::{simplify_model, unique_triangles};
