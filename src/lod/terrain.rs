//! A quadtree over a height field, with each node's measured error.
//!
//! - Strugar 2009, "Continuous Distance-Dependent Level of Detail for Rendering Heightmaps"
//! - Pajarola 1998, "Large Scale Terrain Visualization Using the Restricted Quadtree Triangulation"
//!
//! Errors and boxes are *saturated*: a node's error and box include those of all the finer nodes
//! that touch it. So whatever the eye and the threshold, a node splits only once its neighbours
//! exist and have finished morphing, and no frame has to balance the tree.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::mesh::{Aabb, HeightField, cell_gradient};

/// The cells along a side of a patch. With more, a rough spot refines more of the smooth ground
/// around it. With fewer, choosing patches takes longer.
pub const PATCH_CELLS: u32 = 8;
/// A node splits when its screen-space error reaches this fraction of τ. Its children have finished
/// morphing when the error reaches τ itself.
pub const MORPH_START: f32 = 0.9;
/// The least ratio of a node's saturated error to a finer neighbour's. It is a little over 1 /
/// [`MORPH_START`], to allow for rounding.
const SATURATION: f32 = 1.001 / MORPH_START;

/// A node of the quadtree. At level 0 its cells are the field's, and at each further level twice as
/// wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId {
    pub level: u32,
    pub at: UVec2,
}

/// A node's greatest vertical error, and its range of heights.
#[derive(Clone, Copy)]
struct NodeError {
    error: f32,
    low: f32,
    high: f32,
}

#[derive(Clone, Copy)]
struct Node {
    own: NodeError,
    saturated: NodeError,
}

/// The nodes of one level of the quadtree.
struct QuadtreeLevel {
    size: UVec2,
    nodes: Vec<Node>,
}

pub struct Terrain {
    pub field: Arc<HeightField>,
    levels: Vec<QuadtreeLevel>,
}

impl NodeId {
    /// The distance between the node's vertices, in samples.
    pub fn step(self) -> u32 {
        1 << self.level
    }

    pub fn first_sample(self) -> UVec2 {
        self.at * PATCH_CELLS * self.step()
    }

    pub fn parent(self) -> Self {
        Self { level: self.level + 1, at: self.at / 2 }
    }

    /// One of the four children, in row-major order. A child may lie beyond the field.
    pub fn child(self, index: u32) -> Self {
        Self { level: self.level - 1, at: 2 * self.at + UVec2::new(index & 1, index >> 1) }
    }
}

impl Terrain {
    pub fn new(field: HeightField) -> Self {
        let mut terrain = Self { field: Arc::new(field), levels: Vec::new() };
        while terrain.levels.last().is_none_or(|grid| grid.size != UVec2::ONE) {
            let level = terrain.levels.len() as u32;
            let size = terrain.field.last().map(|cells| cells.div_ceil(PATCH_CELLS << level));
            let node = |index| NodeId { level, at: UVec2::new(index % size.x, index / size.x) };
            let nodes = (0..size.element_product()).into_par_iter().map(node);
            let nodes = nodes.map(|node| terrain.measure(node)).collect();
            terrain.levels.push(QuadtreeLevel { size, nodes });
        }
        terrain
    }

    pub fn root(&self) -> NodeId {
        NodeId { level: self.levels.len() as u32 - 1, at: UVec2::ZERO }
    }

    pub fn has(&self, node: NodeId) -> bool {
        self.levels.get(node.level as usize).is_some_and(|grid| node.at.cmplt(grid.size).all())
    }

    /// The greatest vertical distance from a sample to the node's triangles, and the bounding box
    /// of both.
    pub fn error_and_bounds(&self, node: NodeId) -> (f32, Aabb) {
        self.with_box(node, self.node_at(node).own, 0)
    }

    /// The saturated error and bounding box, which decide when the node splits.
    pub fn saturated(&self, node: NodeId) -> (f32, Aabb) {
        // The margin is as wide as one neighbour at each finer level that can itself split.
        self.with_box(
            node,
            self.node_at(node).saturated,
            PATCH_CELLS * node.step().saturating_sub(2),
        )
    }

    fn with_box(&self, node: NodeId, node_error: NodeError, margin: u32) -> (f32, Aabb) {
        let first = node.first_sample();
        let min = self.field.position(first.saturating_sub(UVec2::splat(margin)));
        let max = self.field.position(first + PATCH_CELLS * node.step() + margin);
        let NodeError { error, low, high } = node_error;
        (error, Aabb { min: Vec3::new(min.x, low, min.y), max: Vec3::new(max.x, high, max.y) })
    }

    fn node_at(&self, node: NodeId) -> Node {
        let grid = &self.levels[node.level as usize];
        grid.nodes[(node.at.y * grid.size.x + node.at.x) as usize]
    }

    /// Measures a node and saturates the result. All finer levels must have been measured.
    fn measure(&self, node: NodeId) -> Node {
        let cell = |index| {
            node.first_sample() + UVec2::new(index % PATCH_CELLS, index / PATCH_CELLS) * node.step()
        };
        let cells =
            (0..PATCH_CELLS * PATCH_CELLS).map(cell).filter(|at| at.cmplt(self.field.last()).all());
        let own = cells
            .map(|first| measure_cell(&self.field, first, node.step()))
            .reduce(NodeError::union);
        let own = own.expect("a node has a cell");
        // Level 0 never splits, so it constrains no neighbour at level 1.
        if node.level < 2 {
            return Node { own, saturated: own };
        }
        let touching = (0..16).filter_map(|index| {
            let at = (2 * node.at + UVec2::new(index % 4, index / 4)).checked_sub(UVec2::ONE)?;
            let finer =
                Some(NodeId { level: node.level - 1, at }).filter(|&finer| self.has(finer))?;
            let node_error = self.node_at(finer).saturated;
            Some(NodeError { error: node_error.error * SATURATION, ..node_error })
        });
        Node { own, saturated: touching.fold(own, NodeError::union) }
    }
}

impl NodeError {
    fn union(self, other: Self) -> Self {
        Self {
            error: self.error.max(other.error),
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

/// Measures one cell of a node, which the field's edge may cut short.
fn measure_cell(field: &HeightField, first: UVec2, step: u32) -> NodeError {
    let last = (first + step).min(field.last());
    let corners = field.corners(first, last);
    let per_sample = Vec2::ONE / (last - first).as_vec2();
    let (low, high) = (
        corners.into_iter().fold(f32::MAX, f32::min),
        corners.into_iter().fold(f32::MIN, f32::max),
    );
    let mut node_error = NodeError { error: 0.0, low, high };
    for y in (first.y..=last.y).filter(|_| step > 1) {
        for x in first.x..=last.x {
            let sample = UVec2::new(x, y);
            let height = field.height(UVec2::new(x, y));
            let within = (sample - first).as_vec2() * per_sample;
            let error = (height - corners[0] - cell_gradient(corners, within).dot(within)).abs();
            node_error = node_error.union(NodeError { error, low: height, high: height });
        }
    }
    node_error
}
