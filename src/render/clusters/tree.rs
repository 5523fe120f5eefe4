//! One hierarchy over a scene's instances and each object's groups.
//!
//! Both come in an order in which neighbours are near, so each node simply holds a run of them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::page::format_flags;
use crate::lod::clusters::Dag;
use crate::mesh::{Sphere, morton_order};
use crate::scene::Scene;

const CHILDREN: usize = 8;
/// The address of a page that is not in the pool.
pub const ABSENT: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    pub center: Vec3,
    pub radius: f32,
    pub error: f32,
    pub depth: u32,
    pub first: u32,
    pub count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Placed {
    pub rows: [Vec4; 3],
    pub scale: f32,
    pub fill: f32,
    pub first_material: u32,
    pub format: u32,
}

/// What the hierarchy needs to know of an object.
pub struct Subject<'a> {
    pub dag: &'a Dag,
    pub fill: f32,
    /// Among the materials of all models.
    pub first_material: usize,
}

pub struct Tree {
    /// The groups of all objects come first, and the scene's root last.
    pub nodes: Vec<Node>,
    pub groups: u32,
    pub first_instance: u32,
    /// The most levels on the way down to a group.
    pub height: usize,
}

impl Tree {
    /// With the instances in the order of their nodes. There must be some.
    pub fn new(subjects: &[Subject], scene: &Scene) -> (Self, Vec<Placed>) {
        let leaf = |group: &crate::lod::clusters::Group| {
            let Sphere { center, radius } = group.sphere;
            Node {
                center,
                radius,
                error: group.error,
                depth: group.depth,
                first: ABSENT,
                count: group.clusters,
            }
        };
        let mut nodes: Vec<_> =
            subjects.iter().flat_map(|subject| &subject.dag.groups).map(leaf).collect();
        let (groups, mut first, mut height, mut roots) = (nodes.len() as u32, 0, 0, Vec::new());
        for count in subjects.iter().map(|subject| subject.dag.groups.len()) {
            height = height.max(add_levels_over(&mut nodes, first..first + count));
            roots.push(nodes.len() - 1);
            first += count;
        }

        let (first_instance, mut placed) = (nodes.len(), Vec::new());
        for index in morton_order(&scene.instances, |instance| instance.center) {
            let instance = &scene.instances[index as usize];
            let (Subject { dag, fill, first_material }, root) =
                (&subjects[instance.object as usize], roots[instance.object as usize]);
            let radius = dag.summary.sphere.radius * instance.scale;
            nodes.push(Node {
                center: instance.center,
                radius,
                error: radius,
                depth: 0,
                first: root as u32,
                count: 0,
            });
            placed.push(Placed {
                rows: scene.rows_of(instance),
                scale: instance.scale,
                fill: *fill,
                first_material: *first_material as u32,
                format: format_flags(dag.summary.format),
            });
        }
        height += add_levels_over(&mut nodes, first_instance..first_instance + placed.len());
        (Self { nodes, groups, first_instance: first_instance as u32, height }, placed)
    }
}

/// Adds at least one level, up to a single node, and returns how many. Runs are counted from the
/// end, where the coarsest groups are, which then share their nodes with no fine ones.
fn add_levels_over(nodes: &mut Vec<Node>, mut below: Range<usize>) -> usize {
    for levels in 1.. {
        let start = nodes.len();
        for end in (below.start + 1..=below.end)
            .rev()
            .step_by(CHILDREN)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let first = end.saturating_sub(CHILDREN).max(below.start);
            let children = nodes[first..end].iter();
            let sphere = Sphere::around(
                children.clone().map(|&Node { center, radius, .. }| Sphere { center, radius }),
            );
            nodes.push(Node {
                center: sphere.center,
                // So that no rounding can make it matter less than a child.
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
