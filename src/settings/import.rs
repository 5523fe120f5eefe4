//! How model files are interpreted.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportSettings {
    pub up: UpAxis,
    /// Multiplies every length, after the file's own units.
    pub unit_scale: f32,
}

impl ImportSettings {
    pub const UNIT_SCALE: Limits<f32> = Limits::new(1e-6, 1e6);
}

impl Default for ImportSettings {
    fn default() -> Self {
        Self { up: UpAxis::Auto, unit_scale: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpAxis {
    /// What the file states; Y where it states nothing
    Auto,
    /// The file's X axis points up
    X,
    /// The file's Y axis points up
    Y,
    /// The file's Z axis points up, as in Blender, 3ds Max and most CAD
    Z,
}
