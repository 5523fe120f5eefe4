//! Cluster DAGs, in the manner of Nanite (Karis, Stubbe and Wihlidal 2021).
//!
//! Neighbouring clusters are grouped. A group is halved with its shared border locked, and split
//! into new clusters, which are grouped anew. A cluster is drawn when its own group is *open*,
//! which is when its halving would show, and the group that it was made from is not.
//!
//! A group is also a page: the unit that is stored, loaded and evicted.

mod build;
mod cluster;
mod grouping;
mod halving;
mod page;
mod splitting;
mod store;
#[cfg(test)]
pub mod tests;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use self::build::{BuildTimes, build};
pub use self::page::{Format, PageCluster};
pub use self::store::{PageError, Store};
use crate::mesh::{Aabb, Rows, Sphere};

pub const CLUSTER_TRIANGLES: usize = 128;
pub const MAX_GROUP_CLUSTERS: usize = 256;
/// The error of a root, which nothing replaces.
pub const ROOT_ERROR: f32 = 1e30;

#[derive(Debug)]
pub struct Dag {
    pub summary: Summary,
    /// Each comes after the groups that its clusters were made from, and roots come last.
    pub groups: Vec<Group>,
    /// By group: those that hold the clusters which were made from it.
    pub parents: Rows<u32>,
    pub store: Store,
    /// Zero if it was read from a file.
    pub times: BuildTimes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// These three are of the source.
    pub triangles: u64,
    pub bounds: Aabb,
    pub sphere: Sphere,
    /// Positions are whole multiples of this power of two.
    pub grid_step: f32,
    pub format: Format,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Group {
    /// Around its clusters and the spheres of all that they were made from.
    pub sphere: Sphere,
    /// How far the clusters that were made from it are from the source. It exceeds theirs too.
    pub error: f32,
    /// The most halvings that any of its clusters has been through.
    pub depth: u32,
    pub clusters: u32,
    pub triangles: u32,
    pub vertices: u32,
    /// These three are of its page, which is compressed.
    pub bytes: u32,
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

    /// Waits for the disk, unless the page is in memory, as those of roots are.
    pub fn read(&self, group: usize) -> Result<Vec<PageCluster>, PageError> {
        let bytes = self.store.read(&self.groups[group])?;
        page::decode(&bytes, self, group).ok_or(PageError::Damaged)
    }

    pub fn page_bytes(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.bytes)).sum()
    }
}
