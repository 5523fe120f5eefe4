//! How a mesh is represented.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{ChainSettings, Choice, Heading, Invalidates, settings};

settings! {
    #[derive(Copy)]
    pub struct GeometrySettings in settings.geometry, invalidates Nothing {
        /// How a mesh is represented.
        kind: Representation = Representation::Chain =>
            flag(Heading::Geometry, "--geometry GEOMETRY"), label("Geometry"),
            invalidates(Invalidates::Levels);
        /// Hold a model's progressive meshes at this many triangles in all, whatever the policy.
        forced_triangles: Option<usize> = None =>
            within(ChainSettings::TRIANGLES), flag(Heading::Geometry, "--progressive-triangles N"),
            label("Triangles");
        /// The most that the pages of clusters may take on the GPU.
        pool_mib: f32 = 256.0 =>
            range(0.01, 4096.0), flag(Heading::Geometry, "--pool MIB"), label("Pool"), unit("MiB");
        /// How a cage is subdivided.
        subdivision: SubdivisionSettings = SubdivisionSettings::default();
    }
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

impl Choice for Representation {}

settings! {
    #[derive(Copy)]
    pub struct SubdivisionSettings in settings.geometry.subdivision, invalidates Levels {
        /// How subdivision splits faces.
        scheme: Scheme = Scheme::Auto => flag(Heading::Geometry, "--scheme SCHEME"), label("Scheme");
        /// The most times to subdivide.
        depth: usize = 6 => range(1, 8), flag(Heading::Geometry, "--depth N"), label("Depth");
        /// Under subdivision, edges that bend by more than this stay sharp, as marked creases do.
        sharp_angle_deg: Option<f32> = None =>
            range(0.0, 180.0), flag(Heading::Geometry, "--sharp-angle DEG"), label("Sharp angle"),
            suggest(45.0);
    }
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

impl Choice for Scheme {}
