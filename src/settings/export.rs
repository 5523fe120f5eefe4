//! The engines that levels can be exported for.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    /// An editor script that builds a prefab of LODGroups; needs glTFast
    Unity,
    /// An editor Python script that builds static meshes with LODs, and places them
    Unreal,
    /// A Godot 4 script that builds a scene of visibility ranges
    Godot,
    /// A three.js module that builds LOD objects
    Three,
    /// A Bevy module that spawns entities with a VisibilityRange
    Bevy,
    /// A Blender script that imports every level under its own node, and hides the coarse ones
    Blender,
}
