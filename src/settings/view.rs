//! How the scene is seen and lit.

use clap::ValueEnum;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{Limits, Representation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ViewSettings {
    pub mode: ViewMode,
    /// The viewport, in pixels. It belongs to a window or a command, and so is not stored.
    #[serde(skip)]
    pub size: UVec2,
    /// Vertical.
    pub fov_deg: f32,
    /// The height of an orthographic view, which replaces the perspective.
    pub ortho_height: Option<f32>,
    pub msaa: bool,
    pub shadows: bool,
    /// Without it, the ground and sky give way to the plain colour of the horizon.
    pub backdrop: bool,
    /// The side of a dither mask's cells, for a picture that will be scaled down by as much.
    #[serde(skip)]
    pub dither_px: u32,
    pub compare: Compare,
    /// The level that the picture is compared with.
    pub reference_level: usize,
    /// How far across the picture the reference reaches in a wipe.
    pub wipe: f32,
    /// The yaw of a camera that has the sun at its back.
    pub sun_yaw_deg: f32,
    pub sun_elevation_deg: f32,
    /// In stops.
    pub exposure: f32,
    /// The animation that plays on every model that has one of this name.
    pub animation: Option<String>,
}

impl ViewSettings {
    pub const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);
    pub const DEFAULT_FOV_DEG: f32 = 60.0;

    pub const SIDE_PX: Limits<u32> = Limits::new(1, 16_384);
    pub const FOV_DEG: Limits<f32> = Limits::new(0.1, 170.0);
    pub const ORTHO_HEIGHT: Limits<f32> = Limits::new(1e-6, 1e9);
    pub const DISTANCE: Limits<f32> = Limits::new(0.0, 1e9);
    pub const YAW_DEG: Limits<f32> = Limits::new(-360.0, 360.0);
    pub const PITCH_DEG: Limits<f32> = Limits::new(-90.0, 90.0);
    pub const SUN_ELEVATION_DEG: Limits<f32> = Limits::new(0.0, 90.0);
    pub const EXPOSURE: Limits<f32> = Limits::new(-4.0, 4.0);
    pub const ANIMATION_SECONDS: Limits<f32> = Limits::new(0.0, 1e6);
    pub const REFERENCE_LEVEL: Limits<usize> = Limits::new(0, super::MAX_LEVELS - 1);
    pub const WIPE: Limits<f32> = Limits::new(0.0, 1.0);

    pub fn check(&self) -> Result<(), String> {
        Self::FOV_DEG.check_key("fov_deg", [self.fov_deg])?;
        Self::ORTHO_HEIGHT.check_key("ortho_height", self.ortho_height)?;
        Self::REFERENCE_LEVEL.check_key("reference_level", [self.reference_level])?;
        Self::WIPE.check_key("wipe", [self.wipe])?;
        Self::YAW_DEG.check_key("sun_yaw_deg", [self.sun_yaw_deg])?;
        Self::SUN_ELEVATION_DEG.check_key("sun_elevation_deg", [self.sun_elevation_deg])?;
        Self::EXPOSURE.check_key("exposure", [self.exposure])
    }
}

impl Default for ViewSettings {
    fn default() -> Self {
        Self {
            mode: ViewMode::Shaded,
            size: Self::DEFAULT_SIZE,
            fov_deg: Self::DEFAULT_FOV_DEG,
            ortho_height: None,
            msaa: false,
            shadows: false,
            backdrop: true,
            dither_px: 1,
            compare: Compare::Off,
            reference_level: 0,
            wipe: 0.5,
            sun_yaw_deg: 65.0,
            sun_elevation_deg: 35.0,
            exposure: 0.0,
            animation: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ViewMode {
    /// Materials under the sun and sky
    Shaded,
    /// Unlit base colour on black
    Albedo,
    /// A colour for each level, or for each depth of a cluster DAG
    Level,
    /// HLOD proxies in a colour for each depth of the tree
    Proxies,
    /// A colour for each cluster
    Clusters,
    /// A colour for each triangle of a cluster
    Triangles,
    /// Clusters in green where they are as fine as is wanted, and red where a page is missing
    Residency,
    /// Triangle edges over the level colours
    Wireframe,
    /// White where an instance covers a pixel, and black elsewhere
    Mask,
    /// What holds the simplifier back: locked vertices red, seams yellow, borders blue
    Constraints,
    /// Distance to level 0, from blue at none to red at the level's error
    Deviation,
}

/// How the picture is set against the same view of the reference level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    /// The picture alone
    Off,
    /// The reference to the left of a line, and the picture to its right
    Wipe,
    /// Each in turn, twice a second
    Flip,
    /// Where they differ, from blue for a little to white for a lot
    Difference,
}

impl ViewMode {
    /// Why it has nothing to show under these settings, if it has not.
    pub fn why_idle(self, kind: Representation, has_hlod: bool) -> Option<&'static str> {
        match self {
            Self::Proxies if !has_hlod => Some("the proxies view needs HLOD"),
            Self::Clusters | Self::Triangles | Self::Residency
                if kind != Representation::Clusters =>
            {
                Some("the clusters, triangles and residency views need clusters")
            }
            Self::Constraints | Self::Deviation if !kind.has_levels() => {
                Some("the constraints and deviation views need levels")
            }
            _ => None,
        }
    }

    /// Whether the instances stand on the ground under the sky, rather than on black.
    pub fn has_backdrop(self) -> bool {
        !matches!(self, Self::Albedo | Self::Mask)
    }
}
