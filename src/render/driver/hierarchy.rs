//! Instances in the order of a space-filling curve, so that runs of them are compact: cells, and
//! regions of cells.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::mesh::{Aabb, Sphere};
use crate::scene::Instance;
use crate::select::Profile;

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
    let bounds = Aabb::of(instances.iter().map(|instance| instance.center));
    let cells_per_unit = 1023.0 / bounds.size().max_element().max(f32::MIN_POSITIVE);
    let code = |index: u32| {
        let cell = ((instances[index as usize].center - bounds.min) * cells_per_unit).as_uvec3();
        (0..30).fold(0, |code, bit| code | (cell[bit % 3] >> (bit / 3) & 1) << bit)
    };
    let indices = (0..instances.len() as u32).into_par_iter();
    let mut keyed: Vec<(u32, u32)> = indices.map(|index| (code(index), index)).collect();
    keyed.par_sort_unstable();
    keyed.iter().map(|&(_, index)| index).collect()
}

/// The cells over instances that are in order, and then the regions over those.
pub fn nodes(instances: &[Instance], profiles: &[Profile]) -> Vec<Node> {
    let leaf = |instance: &Instance| {
        let radius = profiles[instance.object as usize].radius * instance.scale;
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
