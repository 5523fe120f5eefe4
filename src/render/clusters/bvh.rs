//! One BVH over a scene's instances and, below each instance, its object's groups.
//!
//! Instances and groups both come in an order in which neighbours are near, so each node simply
//! holds a run of them. `shaders/clusters/` describes the fields.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::page::format_flags;
use crate::lod::clusters::Dag;
use crate::mesh::{Sphere, morton_order};
use crate::scene::Scene;

const BRANCHING_FACTOR: usize = 8;
/// The address of a page that is not in the pool.
pub const NOT_RESIDENT: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BvhNode {
    pub center: Vec3,
    pub radius: f32,
    pub error: f32,
    pub depth: u32,
    pub first: u32,
    pub count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ClusterInstance {
    pub rows: [Vec4; 3],
    pub scale: f32,
    pub disc_coverage: f32,
    pub first_material: u32,
    pub vertex_format: u32,
}

/// What the BVH needs to know of an object.
pub struct ClusterObject<'a> {
    pub dag: &'a Dag,
    pub disc_coverage: f32,
    /// Where its model's materials begin among those of all models.
    pub first_material: usize,
}

pub struct ClusterBvh {
    /// The groups of all objects come first, and the scene's root last.
    pub nodes: Vec<BvhNode>,
    pub group_count: u32,
    pub first_instance_node: u32,
    /// The most levels on the way down to a group.
    pub height: usize,
}

impl ClusterBvh {
    /// Also returns the instances, in the order of their nodes. The scene must have some.
    pub fn new(objects: &[ClusterObject], scene: &Scene) -> (Self, Vec<ClusterInstance>) {
        let leaf = |group: &crate::lod::clusters::Group| {
            let Sphere { center, radius } = group.sphere;
            BvhNode {
                center,
                radius,
                error: group.error,
                depth: group.depth,
                first: NOT_RESIDENT,
                count: group.clusters,
            }
        };
        let mut nodes: Vec<_> =
            objects.iter().flat_map(|object| &object.dag.groups).map(leaf).collect();
        let group_count = nodes.len() as u32;
        let mut roots = Vec::new();
        let mut height = 0;
        let mut first = 0;
        for count in objects.iter().map(|object| object.dag.groups.len()) {
            height = height.max(add_levels_over(&mut nodes, first..first + count));
            roots.push(nodes.len() - 1);
            first += count;
        }

        let first_instance_node = nodes.len();
        let mut instances = Vec::new();
        for index in morton_order(&scene.instances, |instance| instance.center) {
            let instance = &scene.instances[index as usize];
            let ClusterObject { dag, disc_coverage, first_material } =
                &objects[instance.object as usize];
            let radius = dag.summary.sphere.radius * instance.scale;
            nodes.push(BvhNode {
                center: instance.center,
                radius,
                error: radius,
                depth: 0,
                first: roots[instance.object as usize] as u32,
                count: 0,
            });
            instances.push(ClusterInstance {
                rows: scene.rows_of(instance),
                scale: instance.scale,
                disc_coverage: *disc_coverage,
                first_material: *first_material as u32,
                vertex_format: format_flags(dag.summary.format),
            });
        }
        height +=
            add_levels_over(&mut nodes, first_instance_node..first_instance_node + instances.len());
        (
            Self { nodes, group_count, first_instance_node: first_instance_node as u32, height },
            instances,
        )
    }
}

/// Adds at least one level, up to a single node, and returns how many. Runs are counted from the
/// end, where the coarsest groups are, which then share their nodes with no fine ones.
fn add_levels_over(nodes: &mut Vec<BvhNode>, mut below: Range<usize>) -> usize {
    for levels in 1.. {
        let start = nodes.len();
        for end in (below.start + 1..=below.end)
            .rev()
            .step_by(BRANCHING_FACTOR)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let first = end.saturating_sub(BRANCHING_FACTOR).max(below.start);
            let children = nodes[first..end].iter();
            let sphere = Sphere::around(
                children.clone().map(|&BvhNode { center, radius, .. }| Sphere { center, radius }),
            );
            nodes.push(BvhNode {
                center: sphere.center,
                // The margins keep rounding from giving a node a smaller screen-space error than a
                // child.
                radius: sphere.radius * 1.001,
                error: children.clone().map(|child| child.error).fold(0.0, f32::max) * 1.001,
                depth: children.map(|child| child.depth).max().unwrap_or(0),
                first: first as u32,
                count: (end - first) as u32,
            });
        }
        below = start..nodes.len();
        if below.len() == 1 {
            return levels;
        }
    }
    unreachable!("each level is shorter than the last")
}
