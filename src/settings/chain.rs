//! How chains are built.

use serde::{Deserialize, Serialize};

use super::Limits;

/// The most levels in a chain, level 0 included.
pub const MAX_LEVELS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChainSettings {
    /// Each level's share of the triangles of the one before.
    pub ratio: f32,
    /// The number of levels, level 0 included. Without one, a chain runs until little is left.
    pub levels: Option<usize>,
}

impl ChainSettings {
    pub const RATIO: Limits<f32> = Limits::new(0.01, 0.9);
    pub const LEVELS: Limits<usize> = Limits::new(1, MAX_LEVELS);
}

impl Default for ChainSettings {
    fn default() -> Self {
        Self { ratio: 0.25, levels: None }
    }
}
