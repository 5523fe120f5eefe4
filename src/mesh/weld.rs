//! Welding and connectivity: duplicate keys, union-find, index remapping and vertex-triangle
//! adjacency.

use std::hash::Hash;

use glam::Vec3;
use rustc_hash::FxHashMap;

/// For each key, the index of the first key that equals it.
pub fn first_occurrences<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = K>) -> Vec<u32> {
    let mut firsts = FxHashMap::with_capacity_and_hasher(keys.len(), Default::default());
    keys.zip(0..).map(|(key, index)| *firsts.entry(key).or_insert(index)).collect()
}

/// For each position, the index of the first that equals it.
pub fn weld_positions(positions: &[Vec3]) -> Vec<u32> {
    meshopt::generate_position_remap(&super::meshopt_positions(positions))
}

/// A hash key for a position, in which 0 and −0 are equal.
pub fn position_key(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// The values at a triangle's corners. In hot loops `array::map` is often not inlined.
#[inline(always)]
pub fn corner_values<T: Copy>(values: &[T], [a, b, c]: [u32; 3]) -> [T; 3] {
    [values[a as usize], values[b as usize], values[c as usize]]
}

/// Rotates a triangle's points so that the lowest is first, and says which corner that was. Returns
/// `None` for a degenerate triangle.
pub fn canonical_triangle(mut points: [u32; 3]) -> Option<([u32; 3], usize)> {
    let first = (0..3).min_by_key(|&corner| points[corner])?;
    points.rotate_left(first);
    let [a, b, c] = points;
    (a != b && b != c && c != a).then_some((points, first))
}

/// For each triangle, a vertex that stands for all the triangles that are connected to it through
/// shared positions.
pub fn connected_components(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u32> {
    let points = weld_positions(positions);
    let over_points = triangles.iter().map(|&triangle| corner_values(&points, triangle));
    let roots = UnionFind::connected(points.len(), over_points.clone()).into_roots();
    over_points.map(|[point, ..]| roots[point as usize]).collect()
}

/// Disjoint sets of indices, with path halving. Each set is identified by its root member.
#[derive(Clone, Debug, Default)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// A set of its own for each of `0..count`.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The connected components of triangles over `count` vertices.
    pub fn connected(count: usize, triangles: impl Iterator<Item = [u32; 3]>) -> Self {
        let mut sets = Self::new(count);
        for [a, b, c] in triangles {
            let roots = [sets.find(a), sets.find(b), sets.find(c)];
            let lowest = roots[0].min(roots[1]).min(roots[2]);
            for root in roots {
                sets.parents[root as usize] = lowest;
            }
        }
        sets
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    #[inline]
    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges the set of `member` into the set of `into`, whose root stays the root.
    pub fn merge(&mut self, member: u32, into: u32) {
        let root = self.find(member);
        self.parents[root as usize] = self.find(into);
    }

    /// The root of each member's set.
    pub fn into_roots(mut self) -> Vec<u32> {
        for member in 0..self.parents.len() {
            self.parents[member] = self.find(member as u32);
        }
        self.parents
    }
}

/// An index remap that assigns new indices from zero, in order of first use.
pub struct Renumbering {
    new_from_old: Vec<u32>,
    /// The old index of each new index.
    pub old_from_new: Vec<u32>,
}

impl Renumbering {
    pub fn new(count: usize) -> Self {
        Self { new_from_old: vec![u32::MAX; count], old_from_new: Vec::new() }
    }

    /// The new index of `old`, which is assigned on first use.
    #[inline]
    pub fn number(&mut self, old: u32) -> u32 {
        let new = &mut self.new_from_old[old as usize];
        if *new == u32::MAX {
            *new = self.old_from_new.len() as u32;
            self.old_from_new.push(old);
        }
        *new
    }

    #[inline(always)]
    pub fn number_all(&mut self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        [self.number(a), self.number(b), self.number(c)]
    }

    /// Reorders `values` from old indices to new. An empty array stays empty.
    pub fn gather<T: Copy>(&self, values: &[T]) -> Vec<T> {
        if values.is_empty() {
            return Vec::new();
        }
        self.old_from_new.iter().map(|&old| values[old as usize]).collect()
    }
}

/// A fan of more triangles is huge. Visiting all of one for each of its triangles, or for each sample
/// near it, would take quadratic time.
pub const HUGE_FAN: usize = 64;

/// The triangles around each vertex.
#[derive(Clone, Debug, Default)]
pub struct TriangleAdjacency {
    /// The start and end of each vertex's run in `triangles`.
    runs: Vec<[u32; 2]>,
    triangles: Vec<u32>,
}

impl TriangleAdjacency {
    pub fn new(vertex_count: usize, triangles: &[[u32; 3]]) -> Self {
        let mut runs = vec![[0u32; 2]; vertex_count];
        for &vertex in triangles.as_flattened() {
            runs[vertex as usize][1] += 1;
        }
        let mut start = 0;
        for run in &mut runs {
            let count = run[1];
            *run = [start, start];
            start += count;
        }
        let mut around = vec![0; triangles.len() * 3];
        for (triangle, corners) in (0..).zip(triangles) {
            for &vertex in corners {
                let end = &mut runs[vertex as usize][1];
                around[*end as usize] = triangle;
                *end += 1;
            }
        }
        Self { runs, triangles: around }
    }

    #[inline]
    pub fn around(&self, vertex: u32) -> &[u32] {
        let [start, end] = self.runs[vertex as usize];
        &self.triangles[start as usize..end as usize]
    }

    /// Orders an edge's vertices so that the one with fewer triangles is first. The other may have
    /// thousands.
    #[inline]
    pub fn smaller_first(&self, [a, b]: [u32; 2]) -> [u32; 2] {
        if self.around(a).len() <= self.around(b).len() { [a, b] } else { [b, a] }
    }

    /// Replaces a vertex's triangles. The old run is not reclaimed.
    #[inline]
    pub fn set(&mut self, vertex: u32, fan: impl Iterator<Item = u32>) {
        let start = self.triangles.len() as u32;
        self.triangles.extend(fan);
        self.runs[vertex as usize] = [start, self.triangles.len() as u32];
    }

    #[inline]
    pub fn clear(&mut self, vertex: u32) {
        self.runs[vertex as usize] = [0, 0];
    }
}
