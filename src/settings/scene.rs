//! How instances are laid out.

use clap::ValueEnum;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Limits, ViewSettings};

/// The most instances in a scene, counting each placement inside a model.
pub const MAX_INSTANCES: u32 = 10_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SceneSettings {
    pub layout: Layout,
    /// How many models a scattered layout holds.
    pub instances: u32,
    pub seed: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

/// A change to one instance of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// In any other, it waits.
    pub layout: Layout,
    pub action: Action,
    /// Its number in the unedited layout.
    pub instance: u32,
    #[serde(default)]
    pub offset: Vec3,
    /// About the vertical through its centre.
    #[serde(default)]
    pub turn_deg: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Move,
    /// A copy of it.
    Add,
    Delete,
}

impl Edit {
    const OFFSET: Limits<f32> = Limits::new(-1e9, 1e9);

    pub fn check(&self) -> Result<(), String> {
        Limits::new(0, MAX_INSTANCES).check_key("instance", [self.instance])?;
        Self::OFFSET.check_key("offset", self.offset.to_array())?;
        ViewSettings::YAW_DEG.check_key("turn_deg", [self.turn_deg])
    }
}

impl SceneSettings {
    pub const INSTANCES: Limits<u32> = Limits::new(1, MAX_INSTANCES);
    /// A workspace's integers are signed.
    pub const SEED: Limits<u64> = Limits::new(0, i64::MAX as u64);

    pub fn check(&self) -> Result<(), String> {
        Self::INSTANCES.check_key("instances", [self.instances])?;
        Self::SEED.check_key("seed", [self.seed])?;
        self.edits.iter().try_for_each(Edit::check)
    }
}

impl Default for SceneSettings {
    fn default() -> Self {
        Self { layout: Layout::Forest, instances: 5000, seed: 1, edits: Vec::new() }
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
    /// Streets of 1,200 different buildings, with your models on some of the lots
    City,
    /// The forest on a built-in landscape, or on your heightmap
    Terrain,
    /// Every level of the models, side by side
    Lineup,
}

impl Layout {
    /// For models that were given none. A number of instances can only be meant for a field.
    pub fn for_inputs(has_a_count: bool) -> Self {
        if has_a_count { Self::Field } else { Self::Single }
    }

    /// Whether it has many copies over a stretch of ground.
    pub fn is_scattered(self) -> bool {
        matches!(self, Self::Field | Self::Forest | Self::City | Self::Terrain)
    }

    /// Whether the built-in models are there even beside the user's.
    pub fn is_populated(self) -> bool {
        matches!(self, Self::Forest | Self::City | Self::Terrain)
    }
}
