//! An object's levels, finest first.

use std::sync::Arc;

use serde::Serialize;

use crate::mesh::{Mesh, Sphere, Vertices};
use crate::simplify::Stop;

#[derive(Clone, Debug)]
pub struct Chain {
    /// Around level 0, in every sampled pose.
    pub sphere: Sphere,
    /// At most [`crate::settings::MAX_LEVELS`], none of them empty.
    pub levels: Vec<Level>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Level {
    pub mesh: Arc<Mesh>,
    /// ε, against level 0, in the object's units. It never falls along a chain.
    pub error: f32,
    pub error_kind: ErrorKind,
    /// The way to the next level. Without one, the step dithers.
    pub morph: Option<Morph>,
    /// The triangles that were asked for. Level 0, authored levels and error targets have none.
    pub target: Option<usize>,
    /// [`Stop::Target`] unless an error target or an obstacle ended the reduction.
    pub stopped_by: Stop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// An upper bound on the two-sided Hausdorff distance.
    #[default]
    Hausdorff,
    /// How much the picture of leaf cards changes, as a length.
    Coverage,
}

/// A level whose vertices each know where they end in the next one. Vertices are split where
/// their corners end differently.
#[derive(Clone, Debug)]
pub struct Morph {
    /// For each split vertex, the level's vertex that it starts as.
    pub sources: Vec<u32>,
    /// For each split vertex, what it ends as, with every attribute.
    pub targets: Vertices,
    /// The level's triangles in their order, over the split vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Whether the end is the next level exactly. If not, a dither finishes the step.
    pub exact: bool,
}
