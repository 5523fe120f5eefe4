//! How instances are laid out.

use clap::ValueEnum;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, Limits, Value, ViewSettings, settings};

/// The most instances in a scene, counting each placement inside a model.
pub const MAX_INSTANCES: u32 = 10_000_000;

settings! {
    pub struct SceneSettings in settings.scene, invalidates Scene {
        /// How the models are placed.
        layout: Layout = Layout::Forest =>
            flag(Heading::Scene, "--scene SCENE"),
            default_text("single with an input, forest without"), label("Layout");
        /// How many models a scattered layout holds.
        instances: u32 = 5000 =>
            range(1, MAX_INSTANCES), flag(Heading::Scene, "--instances N"), label("Instances");
        /// Seeds the layout and the simulated clock.
        // TOML's integers are signed.
        seed: u64 = 1 => range(0, i64::MAX as u64), flag(Heading::Scene, "--seed N");
        /// The instances that were moved, copied or deleted.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        edits: Vec<Edit> = Vec::new();
    }
}

/// A change to one instance of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The layout that the edit is for. Under any other it is kept, but not applied.
    pub layout: Layout,
    pub action: Action,
    /// The instance's index in the unedited layout.
    pub instance: u32,
    #[serde(default)]
    pub offset: Vec3,
    /// The rotation about the vertical through the instance's centre.
    #[serde(default)]
    pub turn_deg: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Move,
    /// Adds a copy of the instance.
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

impl Value for Edit {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        self.check()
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

impl Choice for Layout {}

impl Layout {
    /// The layout for inputs that come without one. An instance count implies a field.
    pub fn for_inputs(has_a_count: bool) -> Self {
        if has_a_count { Self::Field } else { Self::Single }
    }

    /// Whether the layout has many copies over a stretch of ground.
    pub fn is_scattered(self) -> bool {
        matches!(self, Self::Field | Self::Forest | Self::City | Self::Terrain)
    }

    /// Whether the built-in models are there even beside the user's.
    pub fn is_populated(self) -> bool {
        matches!(self, Self::Forest | Self::City | Self::Terrain)
    }
}
