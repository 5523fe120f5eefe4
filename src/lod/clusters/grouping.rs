//! Gathering clusters into groups that share as little border as they can.

use glam::Vec3;

use super::MAX_GROUP_CLUSTERS;
use super::cluster::Cluster;
use crate::mesh::weld::weld_positions;
use crate::mesh::{Rows, meshopt_positions, morton_order};

/// The clusters of one group, sorted by kind.
pub struct GroupMembers {
    pub clusters: Vec<Cluster>,
    /// The vertices that another group also has, indexed through all the clusters in order.
    pub shared: Vec<u32>,
}

/// Partitions clusters into groups of about `size`, in Morton order.
pub fn group(clusters: Vec<Cluster>, size: usize) -> Vec<GroupMembers> {
    let mut positions = Rows::<Vec3>::default();
    for cluster in &clusters {
        positions.push(cluster.page.mesh.vertices.positions.iter().copied());
    }
    let points = Rows { items: weld_positions(&positions.items), starts: positions.starts.clone() };
    let mut group_of = vec![0; clusters.len()];
    let mut count = 1;
    if clusters.len() > size + size / 2 {
        let lengths: Vec<_> = points.iter().map(|row| row.len() as u32).collect();
        count = meshopt::partition_clusters_with_positions(
            &mut group_of,
            &points.items,
            &lengths,
            &meshopt_positions(&positions.items),
            size,
        );
    }
    let by_group = Rows::sorted(count, group_of.iter().copied().zip(0..));
    let groups: Vec<&[u32]> =
        by_group.iter().flat_map(|members| members.chunks(MAX_GROUP_CLUSTERS)).collect();

    let mut last_holder = vec![usize::MAX; points.items.len()];
    let mut is_shared = vec![false; points.items.len()];
    for (group, members) in groups.iter().enumerate() {
        for &point in members.iter().flat_map(|&member| &points[member as usize]) {
            let last = std::mem::replace(&mut last_holder[point as usize], group);
            is_shared[point as usize] |= last != usize::MAX && last != group;
        }
    }

    let order = morton_order(&groups, |members| positions[members[0] as usize][0]);
    let mut clusters: Vec<_> = clusters.into_iter().map(Some).collect();
    let gather = |group: u32| {
        let mut members = groups[group as usize].to_vec();
        members
            .sort_by_key(|&member| clusters[member as usize].as_ref().map(|cluster| cluster.kind));
        let vertices = (0..).zip(members.iter().flat_map(|&member| &points[member as usize]));
        GroupMembers {
            shared: vertices
                .filter(|(_, point)| is_shared[**point as usize])
                .map(|(vertex, _)| vertex)
                .collect(),
            clusters: members
                .iter()
                .filter_map(|&member| clusters[member as usize].take())
                .collect(),
        }
    };
    order.into_iter().map(gather).collect()
}
