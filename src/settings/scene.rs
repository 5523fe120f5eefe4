//! How instances are laid out.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

/// The most instances in a scene, counting each placement inside a model.
pub const MAX_INSTANCES: u32 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SceneSettings {
    pub layout: Layout,
    /// How many models a field or forest holds.
    pub instances: u32,
    pub seed: u64,
}

impl SceneSettings {
    pub const INSTANCES: Limits<u32> = Limits::new(1, MAX_INSTANCES);
    /// A workspace's integers are signed.
    pub const SEED: Limits<u64> = Limits::new(0, i64::MAX as u64);

    pub fn check(&self) -> Result<(), String> {
        Self::INSTANCES.check_key("instances", [self.instances])
    }
}

impl Default for SceneSettings {
    fn default() -> Self {
        Self { layout: Layout::Forest, instances: 5000, seed: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// The model as authored, centred in view
    Single,
    /// Copies of the models, about three radii apart
    Field,
    /// The built-in trees, rocks and statues, with your models among them
    Forest,
    /// Every level of the models, side by side
    Lineup,
}

impl Layout {
    /// Whether it has many copies over a stretch of ground.
    pub fn is_scattered(self) -> bool {
        matches!(self, Self::Field | Self::Forest)
    }
}
