//! A two-level hierarchy for culling. Instances are sorted along a space-filling curve, so that
//! each run of them is a compact *cell*, and each run of cells a compact *region*.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::mesh::{Sphere, morton_order};
use crate::scene::Instance;
use crate::select::LodInfo;

pub const CELL_INSTANCES: usize = 256;
pub const REGION_CELLS: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CullNode {
    pub center: Vec3,
    pub radius: f32,
    pub max_instance_radius: f32,
    pub updated_frame: u32,
    pub drawn_frame: u32,
    pub _padding: u32,
}

/// The instances' indices in Morton order.
pub fn morton_sorted(instances: &[Instance]) -> Vec<u32> {
    morton_order(instances, |instance| instance.center)
}

/// The bounding spheres of the cells of these sorted instances, and then those of the regions.
pub fn cull_nodes(instances: &[Instance], lod_infos: &[LodInfo]) -> Vec<CullNode> {
    let leaf = |instance: &Instance| {
        let radius = lod_infos[instance.object as usize].radius * instance.scale;
        CullNode {
            center: instance.center,
            radius,
            max_instance_radius: radius,
            ..CullNode::zeroed()
        }
    };
    let mut nodes: Vec<_> =
        instances.par_chunks(CELL_INSTANCES).map(|cell| enclosing(cell.iter().map(leaf))).collect();
    let regions: Vec<_> =
        nodes.chunks(REGION_CELLS).map(|cells| enclosing(cells.iter().copied())).collect();
    nodes.extend(regions);
    nodes
}

fn enclosing(members: impl Iterator<Item = CullNode> + Clone) -> CullNode {
    let spheres = members.clone().map(|CullNode { center, radius, .. }| Sphere { center, radius });
    let Sphere { center, radius } = Sphere::around(spheres);
    let max_instance_radius = members.map(|member| member.max_instance_radius).fold(0.0, f32::max);
    // The margin keeps rounding from culling a node and keeping one of its members.
    CullNode { center, radius: 1.001 * radius, max_instance_radius, ..CullNode::zeroed() }
}
