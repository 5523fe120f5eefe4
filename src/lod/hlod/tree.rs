//! An octree over a scene's instances. Each instance is in the one cell that holds its centre.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::budget::{ProxyBudget, TriangleAllocation};
use crate::lod::Chain;
use crate::mesh::Aabb;
use crate::scene::{Instance, Scene};
use crate::settings::{HlodSettings, SplitBy};

/// A hash of everything that a node's proxy depends on.
pub type ProxyKey = u64;

pub struct Tree {
    /// The nodes in depth-first order, so the root is first and each node's descendants follow it.
    pub nodes: Vec<Node>,
    /// The instances' indices, leaf by leaf.
    pub order: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub key: ProxyKey,
    pub depth: u8,
    /// The bounding box of the members, which may reach beyond the node's cell.
    pub bounds: Aabb,
    /// The children's ids. There are none or at least two, since a cell with one occupied octant is
    /// skipped.
    pub children: Vec<usize>,
    /// The instances under the node, as a range of [`Tree::order`].
    pub members: Range<usize>,
    /// The total triangles of the members' coarsest meshes.
    pub coarsest_triangles: u64,
    /// The budget of the node's proxy, or `None` if it gets no proxy.
    pub budget: Option<ProxyBudget>,
}

/// The unedited scene spans 2²⁰ steps of the grid, which leaves it room to grow as many times.
const SCENE_BITS: u32 = 20;
/// The grid position of the unedited scene's corner. Alternating bits let the root double in either
/// direction.
const ANCHOR: u64 = 0x2a_aaaa << SCENE_BITS;
const GRID_BITS: u32 = 42;
/// The most triangles in a leaf, whatever the settings say. A leaf's members are merged in memory
/// all at once.
const MAX_LEAF_TRIANGLES: u64 = 2_000_000;

/// What the tree needs to know of an object.
struct ObjectInfo {
    bounds: Aabb,
    triangles: u64,
    error: f32,
}

/// Instances in Morton order, on a grid that edits do not move.
struct SortedInstances<'a> {
    scene: &'a Scene,
    instances: &'a [Instance],
    objects: &'a [ObjectInfo],
    codes: Vec<(u128, u32)>,
}

impl Tree {
    /// Builds the tree and budgets its proxies. `chains` is in order of object id.
    pub fn new<'a>(
        scene: &Scene,
        chains: impl Iterator<Item = &'a Chain>,
        settings: &HlodSettings,
    ) -> Self {
        let objects: &Vec<_> = &chains.map(ObjectInfo::of).collect();
        // The leaves' size and the shares of memory come from the unedited scene. Otherwise every
        // edit would change every proxy.
        let grid = Aabb::of(scene.unedited().iter().map(|instance| instance.center));
        let unedited = SortedInstances::new(scene, scene.unedited(), objects, grid);
        let mut leaf_size =
            settings.leaf_size.map_or_else(|| unedited.default_leaf_size(settings), u64::from);
        let (mut nodes, allocation) = loop {
            let nodes = unedited.split(settings.split_by, leaf_size);
            match TriangleAllocation::fit(
                nodes.iter().map(|node| node.coarsest_triangles),
                settings,
            ) {
                Some(allocation) => break (nodes, allocation),
                None if leaf_size < u64::from(u32::MAX) => leaf_size = 2 * leaf_size.max(1),
                None => break (nodes, TriangleAllocation::Whole { max: 0 }),
            }
        };
        let mut sorted = unedited;
        if scene.is_edited() {
            sorted = SortedInstances::new(scene, &scene.instances, objects, grid);
            nodes = sorted.split(settings.split_by, leaf_size);
        }

        let mut room = u64::from(settings.memory_mib) << 20;
        for id in (0..nodes.len()).rev() {
            let children = || nodes[id].children.iter().map(|&child| &nodes[child]);
            let budget = allocation.budget(nodes[id].coarsest_triangles).filter(|budget| {
                budget.bytes <= room && children().all(|child| child.budget.is_some())
            });
            room -= budget.map_or(0, |budget| budget.bytes);
            let mut hash = Xxh3::with_seed(nodes[id].key);
            hash.update(&[settings.mode as u8]);
            hash.update(&budget.map_or(0, |budget| budget.bytes).to_le_bytes());
            for child in children() {
                hash.update(&child.key.to_le_bytes());
            }
            nodes[id].key = hash.digest();
            nodes[id].budget = budget;
        }
        Self { nodes, order: sorted.codes.iter().map(|&(_, index)| index).collect() }
    }

    /// The indices of all the instances under a node.
    pub fn members(&self, node: &Node) -> &[u32] {
        &self.order[node.members.clone()]
    }
}

impl ObjectInfo {
    fn of(chain: &Chain) -> Self {
        let coarsest = chain.meshes().last().expect("level 0");
        Self {
            bounds: chain.bounds(),
            triangles: coarsest.mesh.triangles.len() as u64,
            error: coarsest.error_under(chain.error_model),
        }
    }
}

impl<'a> SortedInstances<'a> {
    fn new(
        scene: &'a Scene,
        instances: &'a [Instance],
        objects: &'a [ObjectInfo],
        grid: Aabb,
    ) -> Self {
        let side = f64::from(grid.size().max_element().max(1e-6 * scene.dimensions.unit));
        let steps_per_unit = f64::from((1 << SCENE_BITS) - 1) / side;
        let code = |center: Vec3| {
            let steps = (center.as_dvec3() - grid.min.as_dvec3()) * steps_per_unit + ANCHOR as f64;
            let cell = steps.min(DVec3::splat(((1u64 << GRID_BITS) - 1) as f64)).as_u64vec3();
            let bit = |place: u32| u128::from(cell[place as usize % 3] >> (place / 3) & 1) << place;
            (0..3 * GRID_BITS).map(bit).sum()
        };
        let coded = instances.par_iter().enumerate().map(|(at, one)| (code(one.center), at as u32));
        let mut codes: Vec<_> = coded.collect();
        codes.par_sort_unstable();
        Self { scene, instances, objects, codes }
    }

    /// The default leaf size. Small leaves would multiply a large scene's proxies, and large ones
    /// would leave a small scene none.
    fn default_leaf_size(&self, settings: &HlodSettings) -> u64 {
        let all = 0..self.codes.len();
        let count = self.codes.len().max(1) as u64;
        let instances = ((count as f64).powf(2.0 / 3.0) as u64).max(8);
        instances * self.size_of_range(settings.split_by, all) / count
    }

    fn members(&self, range: Range<usize>) -> impl Iterator<Item = (&Instance, &ObjectInfo)> {
        let instances = self.codes[range].iter().map(|&(_, at)| &self.instances[at as usize]);
        instances.map(|instance| (instance, &self.objects[instance.object as usize]))
    }

    fn size_of_range(&self, split_by: SplitBy, range: Range<usize>) -> u64 {
        match split_by {
            SplitBy::Instances => range.len() as u64,
            SplitBy::Triangles => self.members(range).map(|(_, object)| object.triangles).sum(),
        }
    }

    /// Builds the nodes. Only leaves get keys here, which hash their members alone.
    fn split(&self, split_by: SplitBy, leaf_size: u64) -> Vec<Node> {
        let mut nodes = Vec::new();
        let is_leaf = |range: Range<usize>| {
            self.size_of_range(split_by, range.clone()) <= leaf_size
                && self.size_of_range(SplitBy::Triangles, range) <= MAX_LEAF_TRIANGLES
        };
        self.add_node(&mut nodes, 0..self.codes.len(), 0, &is_leaf);
        nodes
    }

    fn add_node(
        &self,
        nodes: &mut Vec<Node>,
        members: Range<usize>,
        depth: u8,
        is_leaf: &dyn Fn(Range<usize>) -> bool,
    ) -> usize {
        let id = nodes.len();
        let codes = &self.codes[members.clone()];
        let bounds = Aabb::EMPTY;
        let children = Vec::new();
        let mut node =
            Node { key: 0, depth, bounds, children, members, coarsest_triangles: 0, budget: None };
        nodes.push(node.clone());

        let differing =
            codes.first().zip(codes.last()).and_then(|(a, b)| (a.0 ^ b.0).checked_ilog2());
        if let Some(bit) = differing.filter(|_| !is_leaf(node.members.clone())) {
            let mut start = node.members.start;
            for octant in codes.chunk_by(|a, b| (a.0 ^ b.0) >> (bit / 3 * 3) == 0) {
                let child = self.add_node(nodes, start..start + octant.len(), depth + 1, is_leaf);
                node.bounds = node.bounds.union(nodes[child].bounds);
                node.coarsest_triangles += nodes[child].coarsest_triangles;
                node.children.push(child);
                start += octant.len();
            }
        } else {
            let mut hash = Xxh3::new();
            for (instance, object) in self.members(node.members.clone()) {
                let transform = self.scene.transform_of(instance);
                node.bounds = node.bounds.union(object.bounds.transformed(transform));
                node.coarsest_triangles += object.triangles;
                hash.update(bytemuck::bytes_of(&transform.to_cols_array()));
                let identity = [instance.object, object.triangles as u32, object.error.to_bits()];
                hash.update(bytemuck::bytes_of(&identity));
            }
            node.key = hash.digest();
        }
        nodes[id] = node;
        id
    }
}
