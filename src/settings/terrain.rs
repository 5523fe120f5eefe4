//! How a heightmap is read, and how its patches meet.

use clap::ValueEnum;
use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TerrainSettings {
    pub cracks: Cracks,
    pub heightmap: HeightmapSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HeightmapSettings {
    /// Between columns, and between rows. Without it, the file or its slopes decide.
    pub spacing: Option<Vec2>,
    /// The height of a sample whose value is 1.
    pub height_scale: f32,
    /// The columns and rows of a file that has no header.
    pub raw_size: Option<UVec2>,
    /// A value that marks a missing sample, besides those that the format has for it.
    pub no_data: Option<f32>,
}

/// What closes the gap between a patch and a coarser neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cracks {
    /// Patches slide into their coarser shape, so that nothing pops either
    #[default]
    Morph,
    /// The finer edge drops every second vertex
    Stitch,
    /// A strip hangs from each edge, behind the gap
    Skirts,
    /// Nothing, to show the cracks
    None,
}

impl HeightmapSettings {
    pub const SPACING: Limits<f32> = Limits::new(1e-4, 1e5);
    pub const HEIGHT_SCALE: Limits<f32> = Limits::new(1e-9, 1e6);
    pub const SIDE: Limits<u32> = Limits::new(2, 1 << 20);
    pub const NO_DATA: Limits<f32> = Limits::new(-1e10, 1e10);

    pub fn check(&self) -> Result<(), String> {
        Self::SPACING.check_key("spacing", self.spacing.iter().flat_map(Vec2::to_array))?;
        Self::HEIGHT_SCALE.check_key("height_scale", [self.height_scale])?;
        Self::SIDE.check_key("raw_size", self.raw_size.iter().flat_map(UVec2::to_array))?;
        Self::NO_DATA.check_key("no_data", self.no_data)
    }
}

impl Default for HeightmapSettings {
    fn default() -> Self {
        Self { spacing: None, height_scale: 1.0, raw_size: None, no_data: None }
    }
}
