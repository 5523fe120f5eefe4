//! Gathering clusters into groups that share as little border as they can.

use glam::Vec3;

use super::MAX_GROUP_CLUSTERS;
use super::cluster::Cluster;
use crate::mesh::{Rows, meshopt_positions, morton_order};

/// Clusters of one kind stand together.
pub struct Members {
    pub clusters: Vec<Cluster>,
    /// Those of their vertices, counted through them all, that another group has too.
    pub shared: Vec<u32>,
}

/// Groups of about `size` clusters, with neighbours near each other in the list.
pub fn group(clusters: Vec<Cluster>, size: usize) -> Vec<Members> {
    let mut positions = Rows::<Vec3>::default();
    clusters
        .iter()
        .for_each(|cluster| positions.push(cluster.page.mesh.vertices.positions.iter().copied()));
    let points = Rows {
        items: meshopt::generate_position_remap(&meshopt_positions(&positions.items)),
        starts: positions.starts.clone(),
    };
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

    let (mut last_holder, mut is_shared) =
        (vec![usize::MAX; points.items.len()], vec![false; points.items.len()]);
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
        Members {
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
