//! Cluster DAGs, in the manner of Nanite (Karis, Stubbe and Wihlidal 2021).
//!
//! Neighbouring clusters are grouped. A group is simplified to half its triangles with its shared
//! border locked, and split into new clusters, which are grouped anew. A group is *open* when the
//! error of its simplification would show. A cluster is drawn when its own group is open and the
//! group that it was made from is not.
//!
//! A group is also a page: the unit that is stored, loaded and evicted.

mod build;
mod cluster;
mod group_simplifier;
mod grouping;
mod page;
mod splitting;
mod store;
#[cfg(test)]
pub mod tests;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use self::build::{BuildTimes, build};
pub use self::page::{PageCluster, PageFormat};
pub use self::store::{PageError, Store};
use crate::mesh::{Aabb, Rows, Sphere};

pub const CLUSTER_TRIANGLES: usize = 128;
pub const MAX_GROUP_CLUSTERS: usize = 256;
/// The error of a root, which nothing replaces.
pub const ROOT_ERROR: f32 = 1e30;

#[derive(Debug)]
pub struct Dag {
    pub summary: DagInfo,
    /// The groups, each after those that its clusters were made from, and roots last.
    pub groups: Vec<Group>,
    /// For each group, its parents: the groups that hold the clusters made from it.
    pub parents: Rows<u32>,
    pub store: Store,
    /// How long the build took. All zero if the DAG was read from a file.
    pub times: BuildTimes,
}

/// What holds for a whole DAG. Cluster files store it under these field names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DagInfo {
    /// The source's triangle count.
    pub triangles: u64,
    pub bounds: Aabb,
    pub sphere: Sphere,
    /// Positions are whole multiples of this power of two.
    pub grid_step: f32,
    pub format: PageFormat,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Group {
    /// A sphere around the group's clusters and the spheres of all the groups that they were made
    /// from.
    pub sphere: Sphere,
    /// The error of the clusters that replace this group, against the source. It exceeds the error
    /// of every group below.
    pub error: f32,
    /// The most simplifications that any of the group's clusters has been through.
    pub depth: u32,
    pub clusters: u32,
    pub triangles: u32,
    pub vertices: u32,
    /// The size of the group's compressed page.
    pub bytes: u32,
    /// Where the page starts in the [`Store`].
    pub offset: u64,
    pub checksum: u64,
}

impl Group {
    pub fn is_root(&self) -> bool {
        self.error >= ROOT_ERROR
    }
}

impl Dag {
    pub fn roots(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().rev().take_while(|group| group.is_root())
    }

    /// Reads and decodes a group's page. This blocks on the disk unless the page is in memory, as
    /// root pages are.
    pub fn read(&self, group: usize) -> Result<Vec<PageCluster>, PageError> {
        let bytes = self.store.read(&self.groups[group])?;
        page::decode(&bytes, self, group).ok_or(PageError::Damaged)
    }

    pub fn page_bytes(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.bytes)).sum()
    }
}
