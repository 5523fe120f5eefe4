//! Where levels are exported, and for which engine.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, settings};

settings! {
    pub struct ExportSettings in settings.export, invalidates Nothing {
        /// Also write the asset and a script that sets its switch points in this engine.
        engine: Option<Engine> = None => label("Engine");
        /// The GLB or FBX file that the window last exported to.
        file: Option<PathBuf> = None;
        /// Also write NAME_LOD0.glb, NAME_LOD1.glb and so on.
        level_files: bool = false => label("Also one file per level");
    }
}

impl Choice for Engine {}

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
