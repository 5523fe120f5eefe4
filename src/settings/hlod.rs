//! Hierarchical LOD: the tree over a scene's instances, and the proxies of its nodes.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HlodSettings {
    pub enabled: bool,
    pub mode: ProxyMode,
    pub split_by: SplitBy,
    /// The most instances or triangles in a leaf. Without it, a scene of n instances has
    /// leaves of about n^⅔.
    pub leaf_size: Option<u32>,
    /// In any one simplified proxy.
    pub proxy_triangles: u32,
    /// For all proxies and their atlases, on both processors together.
    pub memory_mib: u32,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitBy {
    /// A node is split when it holds too many instances
    Instances,
    /// A node is split when its members' coarsest meshes have too many triangles
    Triangles,
}

impl HlodSettings {
    pub const LEAF_SIZE: Limits<u32> = Limits::new(1, 100_000);
    pub const PROXY_TRIANGLES: Limits<u32> = Limits::new(32, 200_000);
    pub const MEMORY_MIB: Limits<u32> = Limits::new(1, 65_536);

    pub fn check(&self) -> Result<(), String> {
        Self::LEAF_SIZE.check_key("leaf_size", self.leaf_size)?;
        Self::PROXY_TRIANGLES.check_key("proxy_triangles", [self.proxy_triangles])?;
        Self::MEMORY_MIB.check_key("memory_mib", [self.memory_mib])
    }
}

impl Default for HlodSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            mode: ProxyMode::Simplify,
            split_by: SplitBy::Instances,
            leaf_size: None,
            proxy_triangles: 16_384,
            memory_mib: 1024,
        }
    }
}
