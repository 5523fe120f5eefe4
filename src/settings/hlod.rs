//! Hierarchical LOD: the tree over a scene's instances, and the proxies of its nodes.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, Limits, settings};

settings! {
    #[derive(Copy)]
    pub struct HlodSettings in settings.hlod, invalidates Proxies {
        /// Draw each distant group of instances as one proxy; `bake` writes a tileset.
        enabled: bool = false => flag(Heading::Hlod, "--hlod HLOD"), label("HLOD");
        /// How proxies are made.
        mode: ProxyMode = ProxyMode::Simplify =>
            flag(Heading::Hlod, "--hlod-mode HLOD_MODE"), label("Proxies");
        /// What a leaf's size counts.
        split_by: SplitBy = SplitBy::Instances =>
            flag(Heading::Hlod, "--hlod-split HLOD_SPLIT"), label("Split by");
        /// The most instances or triangles in a leaf.
        // Without it, a scene of n instances has leaves of about n^⅔.
        leaf_size: Option<u32> = None =>
            range(1, 100_000), flag(Heading::Hlod, "--hlod-leaf N"),
            default_text("more for a larger scene"), label("Leaf size"), suggest(64);
        /// The most triangles in a simplified proxy.
        proxy_triangles: u32 = 16_384 =>
            within(Self::PROXY_TRIANGLES), flag(Heading::Hlod, "--hlod-triangles N"),
            label("Triangles");
        /// The most that all proxies and their atlases may take, on the CPU and GPU together.
        memory_mib: u32 = 1024 =>
            range(1, 65_536), flag(Heading::Hlod, "--hlod-memory MIB"), label("Memory"), unit("MiB");
    }
}

impl HlodSettings {
    pub const PROXY_TRIANGLES: Limits<u32> = Limits::new(32, 200_000);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProxyMode {
    /// The members' coarsest meshes as they are
    Merge,
    /// Those merged and then simplified, so that no proxy grows past a limit
    Simplify,
    /// Merged and simplified from level 0, which is more accurate and slower to build
    Finest,
}

impl Choice for ProxyMode {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitBy {
    /// A node is split when it holds too many instances
    Instances,
    /// A node is split when its members' coarsest meshes have too many triangles
    Triangles,
}

impl Choice for SplitBy {}
