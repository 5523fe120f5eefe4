//! How a mesh is represented.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{ChainSettings, Limits};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GeometrySettings {
    pub kind: Representation,
    /// Overrides the policy: a model's progressive meshes have this many together.
    pub forced_triangles: Option<usize>,
    /// The most that the pages of clusters may take on the GPU.
    pub pool_mib: f32,
    pub subdivision: SubdivisionSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Representation {
    /// A few fixed levels for each object
    Chain,
    /// Any number of triangles, a vertex split at a time, for one hero model
    Progressive,
    /// The mesh is the cage of a smooth surface, and each depth is a level
    Subdivision,
    /// Small clusters, fine near the camera and coarse far away within one object
    Clusters,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SubdivisionSettings {
    pub scheme: Scheme,
    /// The most times that it is subdivided.
    pub depth: usize,
    /// Edges that bend by more than this are creases, besides those that the file marks.
    pub sharp_angle_deg: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// Loop if every face is a triangle, and otherwise Catmull-Clark
    Auto,
    /// Each triangle becomes four
    Loop,
    /// Each corner of a face becomes a quad
    CatmullClark,
}

impl Representation {
    /// Whether each object has fixed levels, with switches between them.
    pub fn has_levels(self) -> bool {
        matches!(self, Self::Chain | Self::Subdivision)
    }
}

impl Default for GeometrySettings {
    fn default() -> Self {
        Self {
            kind: Representation::Chain,
            forced_triangles: None,
            pool_mib: 256.0,
            subdivision: SubdivisionSettings::default(),
        }
    }
}

impl GeometrySettings {
    pub const POOL_MIB: Limits<f32> = Limits::new(0.01, 4096.0);

    pub fn check(&self) -> Result<(), String> {
        let SubdivisionSettings { depth, sharp_angle_deg, .. } = self.subdivision;
        ChainSettings::TRIANGLES.check_key("forced_triangles", self.forced_triangles)?;
        Self::POOL_MIB.check_key("pool_mib", [self.pool_mib])?;
        SubdivisionSettings::DEPTH.check_key("depth", [depth])?;
        SubdivisionSettings::SHARP_ANGLE_DEG.check_key("sharp_angle_deg", sharp_angle_deg)
    }
}

impl SubdivisionSettings {
    pub const DEPTH: Limits<usize> = Limits::new(1, 8);
    pub const SHARP_ANGLE_DEG: Limits<f32> = Limits::new(0.0, 180.0);
}

impl Default for SubdivisionSettings {
    fn default() -> Self {
        Self { scheme: Scheme::Auto, depth: 6, sharp_angle_deg: None }
    }
}
