//! How a heightmap is read, and how its patches meet.

use clap::ValueEnum;
use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, Limits, settings};

settings! {
    #[derive(Copy)]
    pub struct TerrainSettings in settings.terrain, invalidates Nothing {
        /// What closes the gaps between a terrain's levels.
        cracks: Cracks = Cracks::Morph => flag(Heading::Geometry, "--cracks CRACKS"), label("Cracks");
        /// How a heightmap file is read.
        heightmap: HeightmapSettings = HeightmapSettings::default();
    }
}

settings! {
    #[derive(Copy)]
    pub struct HeightmapSettings in settings.terrain.heightmap, invalidates Heightmap {
        /// The distance between samples: one length, or one for columns and one for rows, as in 66x93.
        // Without it, the file or its slopes decide.
        spacing: Option<Vec2> = None =>
            within(Self::SPACING), flag(Heading::Heightmaps, "--spacing S");
        /// The height of a sample whose value is 1.
        height_scale: f32 = 1.0 =>
            range(1e-9, 1e6), flag(Heading::Heightmaps, "--height-scale H"), label("Height scale"), unit("m");
        /// The columns and rows of a file that has no header, unless it is square.
        raw_size: Option<UVec2> = None =>
            within(Self::SIDE), flag(Heading::Heightmaps, "--raw-size WxH"), label("Raw size"),
            suggest(1025);
        /// A value that marks a missing sample, besides those that the format has.
        no_data: Option<f32> = None =>
            range(-1e10, 1e10), flag(Heading::Heightmaps, "--no-data V");
    }
}

impl HeightmapSettings {
    pub const SPACING: Limits<f32> = Limits::new(1e-4, 1e5);
    pub const SIDE: Limits<u32> = Limits::new(2, 1 << 20);
}

/// What closes the gap between a patch and a coarser neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cracks {
    /// Patches slide into their coarser shape, so that nothing pops either
    Morph,
    /// The finer edge drops every second vertex
    Stitch,
    /// A strip hangs from each edge, behind the gap
    Skirts,
    /// Nothing, to show the cracks
    None,
}

impl Choice for Cracks {}
