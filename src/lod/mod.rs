//! Everything that is built ahead of time: LOD chains with their errors and morphs, HLOD trees,
//! terrain quadtrees, progressive meshes, subdivision tables and cluster DAGs.

mod authored;
mod build;
mod chain;
mod closest_morph;
pub mod clusters;
mod fit;
mod generated;
mod hausdorff_error;
pub mod hlod;
mod impostor;
mod inspect;
mod level_builder;
mod merge;
mod model_lods;
mod morph;
mod plan;
pub mod progressive;
mod proxy;
mod rules;
mod source_object;
pub mod subdivision;
mod targets;
pub mod terrain;
#[cfg(test)]
mod tests;
mod triangle_budget;
mod visibility;
mod visible_error;
mod whole_model;

pub use crate::simplify::{StopReason, VertexClass};
pub use build::{build_chains, cache_of_model};
pub use chain::{Chain, ErrorKind, Level, Morph, Origin};
pub use impostor::{Impostor, Viewpoints};
pub use inspect::{triangle_visibilities, vertex_classes, vertex_deviations, vertex_differences};
pub use level_builder::ReductionTarget;
pub use model_lods::ModelLods;
pub use proxy::bake_proxy_levels;
pub use triangle_budget::min_sufficient_error;
pub use visibility::Visibility;
pub use whole_model::{simplify_model, unique_triangles};
