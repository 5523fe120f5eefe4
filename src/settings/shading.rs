//! Cheaper lighting for small instances, and the levels that cast shadows.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, Limits, settings};

settings! {
    #[derive(Copy)]
    pub struct ShadingSettings in settings.select.shading, invalidates Nothing {
        /// Light small instances more cheaply.
        enabled: bool = false =>
            flag(Heading::LargeScenes, "--shading-lod SHADING_LOD"), label("Shading LOD");
        /// Instances narrower than this have no normal map and no specular light.
        matte_below_px: f32 = 64.0 =>
            within(Self::SIZE_PX), flag(Heading::LargeScenes, "--matte-below PX"),
            label("Matte below"), unit("px");
        /// Instances narrower than this are lit at their vertices.
        per_vertex_below_px: f32 = 16.0 =>
            within(Self::SIZE_PX), flag(Heading::LargeScenes, "--per-vertex-below PX"),
            label("Per vertex below"), unit("px");
    }
}

impl ShadingSettings {
    pub const SIZE_PX: Limits<f32> = Limits::new(0.01, 100_000.0);
}

/// The level at which an instance casts its shadow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CasterLevel {
    /// The view's level, morph and fade
    Same,
    /// One level coarser, with a normal bias against self-shadowing
    Coarser,
    /// Three levels coarser and no normal bias, to show the fault
    Drift,
}

impl Choice for CasterLevel {}

impl CasterLevel {
    /// How many levels coarser the caster is than the level in view.
    pub fn offset(self) -> u8 {
        match self {
            Self::Same => 0,
            Self::Coarser => 1,
            Self::Drift => 3,
        }
    }
}
