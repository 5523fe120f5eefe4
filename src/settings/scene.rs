//! How instances are laid out.

use clap::ValueEnum;

use super::Limits;

/// The most instances in a scene, counting each placement inside a model.
pub const MAX_INSTANCES: u32 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SceneSettings {
    pub layout: Layout,
    /// How many models a field or forest holds.
    pub instances: u32,
    pub seed: u64,
}

impl SceneSettings {
    pub const INSTANCES: Limits<u32> = Limits::new(1, MAX_INSTANCES);
}

impl Default for SceneSettings {
    fn default() -> Self {
        Self { layout: Layout::Forest, instances: 5000, seed: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Layout {
    /// The model as authored, centred in view
    Single,
    /// Copies of the models, about three radii apart
    Field,
    /// The built-in trees, rocks and statues, with your models among them
    Forest,
}
