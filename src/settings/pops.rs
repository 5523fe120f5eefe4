//! How popping is measured, and how much of it is allowed.

use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PopSettings {
    /// The tuner's budget.
    pub max_pop: f32,
    /// How many directions each switch is seen from.
    pub directions: u32,
}

impl PopSettings {
    pub const MAX_POP: Limits<f32> = Limits::new(0.001, 1.0);
    pub const DIRECTIONS: Limits<u32> = Limits::new(12, 500);

    pub fn check(&self) -> Result<(), String> {
        Self::MAX_POP.check_key("max_pop", [self.max_pop])?;
        Self::DIRECTIONS.check_key("directions", [self.directions])
    }
}

impl Default for PopSettings {
    fn default() -> Self {
        Self { max_pop: 0.05, directions: 12 }
    }
}
