//! Flags for how meshes are represented, and for terrain.

use glam::{UVec2, Vec2};

use super::flag::{apply, pair};
use crate::settings::{
    ChainSettings, Cracks, GeometrySettings, HeightmapSettings, Representation, Scheme, Settings,
    SubdivisionSettings,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Geometry")]
pub struct GeometryFlags {
    /// How a mesh is represented [default: chain]
    #[arg(long)]
    pub geometry: Option<Representation>,
    /// Hold a progressive mesh at this many triangles
    #[arg(long, value_name = "N", value_parser = ChainSettings::TRIANGLES.parser())]
    progressive_triangles: Option<usize>,
    /// How to subdivide [default: auto]
    #[arg(long)]
    scheme: Option<Scheme>,
    /// The most times to subdivide [default: 6]
    #[arg(long, value_name = "N", value_parser = SubdivisionSettings::DEPTH.parser())]
    depth: Option<usize>,
    /// Under subdivision, edges that bend by more than this stay sharp
    #[arg(long, value_name = "DEG", value_parser = SubdivisionSettings::SHARP_ANGLE_DEG.parser())]
    sharp_angle: Option<f32>,
    /// The most that the pages of clusters may take on the GPU [default: 256]
    #[arg(long, value_name = "MIB", value_parser = GeometrySettings::POOL_MIB.parser())]
    pool: Option<f32>,
    /// What closes the gaps between a terrain's levels [default: morph]
    #[arg(long)]
    cracks: Option<Cracks>,
    #[command(flatten)]
    heightmap: HeightmapFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Heightmaps")]
pub struct HeightmapFlags {
    /// Between samples: one length, or that between columns and that between rows, as in 66x93
    #[arg(long, value_name = "S", value_parser = parse_spacing)]
    spacing: Option<Vec2>,
    /// The height of a sample whose value is 1 [default: 1]
    #[arg(long, value_name = "H", value_parser = HeightmapSettings::HEIGHT_SCALE.parser())]
    height_scale: Option<f32>,
    /// The columns and rows of a file that has no header
    #[arg(long, value_name = "WxH", value_parser = |text: &str| pair(text, HeightmapSettings::SIDE).map(UVec2::from))]
    raw_size: Option<UVec2>,
    /// A value that marks a missing sample
    #[arg(long, value_name = "V", value_parser = HeightmapSettings::NO_DATA.parser())]
    no_data: Option<f32>,
}

impl GeometryFlags {
    pub fn apply(self, Settings { geometry, terrain, .. }: &mut Settings) {
        apply! {
            self.geometry => geometry.kind,
            self.progressive_triangles => geometry.forced_triangles,
            self.scheme => geometry.subdivision.scheme,
            self.depth => geometry.subdivision.depth,
            self.sharp_angle => geometry.subdivision.sharp_angle_deg,
            self.pool => geometry.pool_mib,
            self.cracks => terrain.cracks,
        }
        self.heightmap.apply(&mut terrain.heightmap);
    }
}

impl HeightmapFlags {
    pub fn apply(self, settings: &mut HeightmapSettings) {
        apply! {
            self.spacing => settings.spacing,
            self.height_scale => settings.height_scale,
            self.raw_size => settings.raw_size,
            self.no_data => settings.no_data,
        }
    }
}

fn parse_spacing(text: &str) -> Result<Vec2, String> {
    let limits = HeightmapSettings::SPACING;
    if text.contains(super::flag::TIMES) {
        pair(text, limits).map(Vec2::from)
    } else {
        limits.parse(text).map(Vec2::splat)
    }
}
