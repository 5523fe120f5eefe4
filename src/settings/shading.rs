//! Cheaper light for what is small, and the levels that cast shadows.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShadingSettings {
    pub enabled: bool,
    /// An instance narrower than this has no normal map and no specular light.
    pub matte_below_px: f32,
    /// One narrower than this is lit at its vertices.
    pub per_vertex_below_px: f32,
}

impl ShadingSettings {
    pub const SIZE_PX: Limits<f32> = Limits::new(0.01, 100_000.0);

    pub fn check(&self) -> Result<(), String> {
        Self::SIZE_PX.check_key("matte_below_px", [self.matte_below_px])?;
        Self::SIZE_PX.check_key("per_vertex_below_px", [self.per_vertex_below_px])
    }
}

impl Default for ShadingSettings {
    fn default() -> Self {
        Self { enabled: false, matte_below_px: 64.0, per_vertex_below_px: 16.0 }
    }
}

/// The level at which an instance casts its shadow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CasterLevel {
    /// The view's level, morph and fade
    Same,
    /// One level coarser, with surfaces lifted clear of their own casters
    Coarser,
    /// Three levels coarser and no lift, to show the fault
    Drift,
}

impl CasterLevel {
    /// How many levels coarser than the view's.
    pub fn offset(self) -> u8 {
        match self {
            Self::Same => 0,
            Self::Coarser => 1,
            Self::Drift => 3,
        }
    }
}
