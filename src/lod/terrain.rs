//! A quadtree over a height field, with each node's measured error.
//!
//! - Strugar 2009, "Continuous Distance-Dependent Level of Detail for Rendering Heightmaps"
//! - Pajarola 1998, "Large Scale Terrain Visualization Using the Restricted Quadtree Triangulation"
//!
//! Errors and boxes are *saturated*: a node's hold those of all the finer nodes that touch it. So
//! whatever the eye and the threshold, a node splits only once its neighbours are there and have
//! finished morphing, and no frame has to balance the tree.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::mesh::{Aabb, HeightField, cell_rise};

/// The cells along a side of a patch. With more, a rough spot refines more of the smooth ground
/// around it. With fewer, choosing patches takes longer.
pub const PATCH: u32 = 8;
/// A node splits at this share of the threshold, and its children have their own shape by the
/// time that it reaches all of it.
pub const MORPH_START: f32 = 0.9;
/// A little over 1 / [`MORPH_START`], so that rounding cannot undo it.
const SATURATION: f32 = 1.001 / MORPH_START;

/// At level 0 its cells are the field's, and at each further level twice as wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub level: u32,
    pub at: UVec2,
}

#[derive(Clone, Copy)]
struct Measures {
    error: f32,
    low: f32,
    high: f32,
}

struct Grid {
    size: UVec2,
    /// Each node's own measures, and its saturated ones.
    nodes: Vec<[Measures; 2]>,
}

pub struct Terrain {
    pub field: Arc<HeightField>,
    levels: Vec<Grid>,
}

impl Tile {
    /// The samples between two of its vertices.
    pub fn step(self) -> u32 {
        1 << self.level
    }

    pub fn first_sample(self) -> UVec2 {
        self.at * PATCH * self.step()
    }

    pub fn parent(self) -> Self {
        Self { level: self.level + 1, at: self.at / 2 }
    }

    /// Row by row. Some may lie beyond the field.
    pub fn child(self, index: u32) -> Self {
        Self { level: self.level - 1, at: 2 * self.at + UVec2::new(index & 1, index >> 1) }
    }
}

impl Terrain {
    pub fn new(field: HeightField) -> Self {
        let mut terrain = Self { field: Arc::new(field), levels: Vec::new() };
        while terrain.levels.last().is_none_or(|grid| grid.size != UVec2::ONE) {
            let level = terrain.levels.len() as u32;
            let size = terrain.field.last().map(|cells| cells.div_ceil(PATCH << level));
            let tile = |index| Tile { level, at: UVec2::new(index % size.x, index / size.x) };
            let tiles = (0..size.element_product()).into_par_iter().map(tile);
            let nodes = tiles.map(|tile| terrain.measure(tile)).collect();
            terrain.levels.push(Grid { size, nodes });
        }
        terrain
    }

    pub fn root(&self) -> Tile {
        Tile { level: self.levels.len() as u32 - 1, at: UVec2::ZERO }
    }

    pub fn has(&self, tile: Tile) -> bool {
        self.levels.get(tile.level as usize).is_some_and(|grid| tile.at.cmplt(grid.size).all())
    }

    /// The most that a sample lies above or below the tile's triangles, and the box around both.
    pub fn own(&self, tile: Tile) -> (f32, Aabb) {
        self.placed(tile, self.node(tile)[0], 0)
    }

    /// The same, grown to decide when it splits.
    pub fn saturated(&self, tile: Tile) -> (f32, Aabb) {
        // As wide as a neighbour at each finer level that can itself split.
        self.placed(tile, self.node(tile)[1], PATCH * tile.step().saturating_sub(2))
    }

    fn placed(&self, tile: Tile, measures: Measures, margin: u32) -> (f32, Aabb) {
        let first = tile.first_sample();
        let min = self.field.place(first.saturating_sub(UVec2::splat(margin)));
        let max = self.field.place(first + PATCH * tile.step() + margin);
        let Measures { error, low, high } = measures;
        (error, Aabb { min: Vec3::new(min.x, low, min.y), max: Vec3::new(max.x, high, max.y) })
    }

    fn node(&self, tile: Tile) -> [Measures; 2] {
        let grid = &self.levels[tile.level as usize];
        grid.nodes[(tile.at.y * grid.size.x + tile.at.x) as usize]
    }

    /// The finer levels must be there.
    fn measure(&self, tile: Tile) -> [Measures; 2] {
        let cell =
            |index| tile.first_sample() + UVec2::new(index % PATCH, index / PATCH) * tile.step();
        let cells = (0..PATCH * PATCH).map(cell).filter(|at| at.cmplt(self.field.last()).all());
        let own = cells
            .map(|first| measure_cell(&self.field, first, tile.step()))
            .reduce(Measures::union);
        let own = own.expect("a tile has a cell");
        if tile.level < 2 {
            return [own; 2];
        }
        let touching = (0..16).filter_map(|index| {
            let at = (2 * tile.at + UVec2::new(index % 4, index / 4)).checked_sub(UVec2::ONE)?;
            let finer =
                Some(Tile { level: tile.level - 1, at }).filter(|&finer| self.has(finer))?;
            let measures = self.node(finer)[1];
            Some(Measures { error: measures.error * SATURATION, ..measures })
        });
        [own, touching.fold(own, Measures::union)]
    }
}

impl Measures {
    fn union(self, other: Self) -> Self {
        Self {
            error: self.error.max(other.error),
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

/// The field's edge cuts a cell short.
fn measure_cell(field: &HeightField, first: UVec2, step: u32) -> Measures {
    let last = (first + step).min(field.last());
    let (corners, per_sample) = (field.corners(first, last), Vec2::ONE / (last - first).as_vec2());
    let (low, high) = (
        corners.into_iter().fold(f32::MAX, f32::min),
        corners.into_iter().fold(f32::MIN, f32::max),
    );
    let mut measures = Measures { error: 0.0, low, high };
    for y in (first.y..=last.y).filter(|_| step > 1) {
        for x in first.x..=last.x {
            let (sample, height) = (UVec2::new(x, y), field.height(UVec2::new(x, y)));
            let within = (sample - first).as_vec2() * per_sample;
            let error = (height - corners[0] - cell_rise(corners, within).dot(within)).abs();
            measures = measures.union(Measures { error, low: height, high: height });
        }
    }
    measures
}
