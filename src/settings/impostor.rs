//! The pictures that stand in for an object as its last level.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImpostorSettings {
    pub enabled: bool,
    pub layout: ImpostorLayout,
    /// Along each side of the atlas.
    pub views: u32,
    /// The side of one view. It is a power of two, so that no mip mixes two views.
    pub view_px: u32,
    /// For all the atlases of one model.
    pub memory_mib: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImpostorLayout {
    /// Views from all around
    Sphere,
    /// Views from above the horizon only, and so closer together
    Hemisphere,
    /// One view from the front, turned to face the eye
    Billboard,
}

impl ImpostorSettings {
    pub const VIEWS: Limits<u32> = Limits::new(4, 16);
    pub const VIEW_PX: Limits<u32> = Limits::new(8, 256);
    pub const MEMORY_MIB: Limits<u32> = Limits::new(1, 16_384);

    pub fn check(&self) -> Result<(), String> {
        Self::VIEWS.check_key("views", [self.views])?;
        Self::VIEW_PX.check_key("view_px", [self.view_px])?;
        Self::MEMORY_MIB.check_key("memory_mib", [self.memory_mib])?;
        if self.view_px.is_power_of_two() {
            Ok(())
        } else {
            Err("view_px must be 8, 16, 32, 64, 128 or 256".into())
        }
    }

    /// Along each side of the atlas.
    pub fn grid(&self) -> u32 {
        if self.layout == ImpostorLayout::Billboard { 1 } else { self.views }
    }
}

impl Default for ImpostorSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            layout: ImpostorLayout::Sphere,
            views: 12,
            view_px: 64,
            memory_mib: 256,
        }
    }
}
