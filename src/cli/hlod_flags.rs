//! Flags for hierarchical LOD.

use super::flag::{Switch, apply};
use crate::settings::{HlodSettings, ProxyMode, SplitBy};

#[derive(clap::Args)]
#[command(next_help_heading = "Hierarchical LOD")]
pub struct HlodFlags {
    /// Draw each distant group of instances as one proxy; `bake` writes a tileset [default: off]
    #[arg(long)]
    hlod: Option<Switch>,
    /// How proxies are made [default: simplify]
    #[arg(long)]
    hlod_mode: Option<ProxyMode>,
    /// What a leaf's size counts [default: instances]
    #[arg(long)]
    hlod_split: Option<SplitBy>,
    /// The most in a leaf [default: more for a larger scene]
    #[arg(long, value_name = "N", value_parser = HlodSettings::LEAF_SIZE.parser())]
    hlod_leaf: Option<u32>,
    /// The most triangles in a simplified proxy [default: 16384]
    #[arg(long, value_name = "N", value_parser = HlodSettings::PROXY_TRIANGLES.parser())]
    hlod_triangles: Option<u32>,
    /// The most that all proxies and their atlases may take [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = HlodSettings::MEMORY_MIB.parser())]
    hlod_memory: Option<u32>,
}

impl HlodFlags {
    pub fn apply(self, settings: &mut HlodSettings) {
        apply! {
            self.hlod => settings.enabled,
            self.hlod_mode => settings.mode,
            self.hlod_split => settings.split_by,
            self.hlod_leaf => settings.leaf_size,
            self.hlod_triangles => settings.proxy_triangles,
            self.hlod_memory => settings.memory_mib,
        }
    }
}
