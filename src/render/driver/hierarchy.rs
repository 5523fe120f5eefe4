//! Instances in the order of a space-filling curve, so that runs of them are compact: cells, and
//! regions of cells.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::mesh::{Sphere, morton_order};
use crate::scene::Instance;
use crate::select::LodInfo;

/// Instances in a cell, and cells in a region.
pub const CELL: usize = 256;
pub const REGION: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    pub center: Vec3,
    pub radius: f32,
    pub largest: f32,
    pub visited: u32,
    pub occupied: u32,
    pub _padding: u32,
}

/// The instances' indices in Morton order.
pub fn order(instances: &[Instance]) -> Vec<u32> {
    morton_order(instances, |instance| instance.center)
}

/// The cells over instances that are in order, and then the regions over those.
pub fn nodes(instances: &[Instance], lod_infos: &[LodInfo]) -> Vec<Node> {
    let leaf = |instance: &Instance| {
        let radius = lod_infos[instance.object as usize].radius * instance.scale;
        Node { center: instance.center, radius, largest: radius, ..Node::zeroed() }
    };
    let mut nodes: Vec<_> =
        instances.par_chunks(CELL).map(|cell| around(cell.iter().map(leaf))).collect();
    let regions: Vec<_> = nodes.chunks(REGION).map(|cells| around(cells.iter().copied())).collect();
    nodes.extend(regions);
    nodes
}

fn around(members: impl Iterator<Item = Node> + Clone) -> Node {
    let spheres = members.clone().map(|Node { center, radius, .. }| Sphere { center, radius });
    let Sphere { center, radius } = Sphere::around(spheres);
    let largest = members.map(|member| member.largest).fold(0.0, f32::max);
    // Rounding must not cull a node and keep one of its members.
    Node { center, radius: 1.001 * radius, largest, ..Node::zeroed() }
}
