//! Cluster files. `docs/clusters.md` describes the format.

mod read;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DVec3};
use serde::{Deserialize, Serialize};

pub use self::read::read_clusters;
pub use self::write::write_clusters;
use crate::lod::clusters::DagInfo;
use crate::mesh::Material;

const MAGIC: [u8; 4] = *b"LODC";
const VERSION: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Preamble {
    magic: [u8; 4],
    version: u32,
    manifest_bytes: u64,
    manifest_checksum: u64,
}

/// The file's JSON table of contents. Section offsets count from its end.
#[derive(Serialize, Deserialize)]
struct Manifest {
    name: String,
    /// The source's triangle count, including instances.
    triangles: u64,
    copyright: Option<String>,
    #[serde(default)]
    origin: DVec3,
    materials: Vec<Material>,
    images: Vec<(String, Section)>,
    objects: Vec<ObjectEntry>,
    placements: Vec<(usize, Affine3A)>,
    bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct ObjectEntry {
    name: String,
    summary: DagInfo,
    groups: Section,
    /// Pairs of a group and one of its parents.
    links: Section,
    root_pages: Section,
    /// The offset of the pages after the roots'.
    pages: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Section {
    offset: u64,
    bytes: u64,
    checksum: u64,
}

pub fn is_cluster_file(path: &Path) -> bool {
    super::extension(path) == "lodc"
}
