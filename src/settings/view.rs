//! How the scene is seen and lit.

use clap::ValueEnum;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{Choice, Environment, Heading, Limits, MAX_LEVELS, settings};

settings! {
    pub struct ViewSettings in settings.view, invalidates Nothing {
        /// What the picture shows.
        mode: ViewMode = ViewMode::Shaded => flag(Heading::Look, "--view VIEW");
        /// The viewport, in pixels.
        #[serde(skip)]
        size: UVec2 = Self::DEFAULT_SIZE =>
            within(Self::SIDE_PX), flag(Heading::Camera, "--size WxH"), transient();
        /// The size that levels are chosen for without a target display, in place of the viewport's.
        /// The window sets it, so that no threshold depends on the layout of its panels.
        #[serde(skip)]
        lod_size: Option<UVec2> = None => transient();
        /// The vertical field of view; a narrower one magnifies errors, and so needs finer levels.
        fov_deg: f32 = Self::DEFAULT_FOV_DEG =>
            range(0.1, 170.0), flag(Heading::Camera, "--fov DEG"), label("Field of view"), unit("°");
        /// Use an orthographic view of this height, in which distance does not change the level.
        ortho_height: Option<f32> = None =>
            range(1e-6, 1e9), flag(Heading::Camera, "--ortho HEIGHT"), label("Orthographic"), unit("m");
        /// Antialias with four samples a pixel.
        msaa: bool = false => flag(Heading::Look, "--msaa MSAA"), label("MSAA");
        /// Cast shadows from the sun, in the shaded view.
        shadows: bool = false => flag(Heading::LargeScenes, "--shadows SHADOWS"), label("Shadows");
        /// Draw the ground and the sky, rather than the plain colour of the horizon.
        backdrop: bool = true => flag(Heading::Look, "--backdrop BACKDROP");
        /// The side of a dither mask's cells, for a picture that will be scaled down by as much.
        #[serde(skip)]
        dither_px: u32 = 1 => transient();
        /// Compare the picture with the same view of the reference level.
        compare: Compare = Compare::Off => flag(Heading::Look, "--compare COMPARE"), label("Compare");
        /// The level that the picture is compared with.
        reference_level: usize = 0 =>
            range(0, MAX_LEVELS - 1), flag(Heading::Look, "--reference-level L"), label("Reference level");
        /// How far across the picture the reference reaches in a wipe.
        wipe: f32 = 0.5 => range(0.0, 1.0);
        /// The sun's direction: the yaw of a camera that has the sun at its back.
        sun_yaw_deg: f32 = 65.0 =>
            within(Self::YAW_DEG), flag(Heading::Look, "--sun-yaw DEG"), label("Sun direction"),
            unit("°");
        /// The sun's height above the horizon; a low sun shows changes of shape the most.
        sun_elevation_deg: f32 = 35.0 =>
            range(0.0, 90.0), flag(Heading::Look, "--sun-elevation DEG"), label("Sun height"),
            unit("°");
        /// What surrounds the scene and shows in reflections: sky, studio, or an HDR or EXR file.
        environment: Environment = Environment::Sky =>
            flag(Heading::Look, "--environment ENVIRONMENT"), label("Environment");
        /// Brighten or darken the picture, in stops.
        exposure: f32 = 0.0 =>
            range(-4.0, 4.0), flag(Heading::Look, "--exposure STOPS"), label("Exposure"), unit("stops");
        /// Play the animation of this name, on every level of each model that has it.
        animation: Option<String> = None =>
            flag(Heading::Look, "--animation NAME"), label("Animation");
    }
}

impl ViewSettings {
    pub const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);
    pub const DEFAULT_FOV_DEG: f32 = 60.0;

    pub const SIDE_PX: Limits<u32> = Limits::new(1, 16_384);
    pub const DISTANCE: Limits<f32> = Limits::new(0.0, 1e9);
    pub const YAW_DEG: Limits<f32> = Limits::new(-360.0, 360.0);
    pub const PITCH_DEG: Limits<f32> = Limits::new(-90.0, 90.0);
    pub const ANIMATION_SECONDS: Limits<f32> = Limits::new(0.0, 1e6);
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
    /// Where a level looks unlike level 0 at the size at which it begins, from blue to red
    VisibleError,
    /// A cutaway of what cannot be seen from outside: buried surfaces red, enclosed ones yellow
    Hidden,
}

impl Choice for ViewMode {}

/// How the picture is compared with the same view of the reference level.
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

impl Choice for Compare {}

impl ViewMode {
    /// Whether the instances stand on the ground under the sky, rather than on black.
    pub fn has_backdrop(self) -> bool {
        !matches!(self, Self::Albedo | Self::Mask)
    }
}
