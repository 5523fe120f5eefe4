//! Finding what coincides and what is connected.

use std::hash::Hash;

use glam::Vec3;
use rustc_hash::FxHashMap;

/// For each key, the index of the first that equals it.
pub fn first_equal<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = K>) -> Vec<u32> {
    let mut firsts = FxHashMap::with_capacity_and_hasher(keys.len(), Default::default());
    keys.zip(0..).map(|(key, index)| *firsts.entry(key).or_insert(index)).collect()
}

/// A key that equal positions share, whatever the signs of their zeros.
pub fn position_key(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// The values at a triangle's corners. In hot loops `array::map` is often not inlined.
#[inline(always)]
pub fn look_up<T: Copy>(values: &[T], [a, b, c]: [u32; 3]) -> [T; 3] {
    [values[a as usize], values[b as usize], values[c as usize]]
}

/// Sets that can be merged, each named by one of its members.
#[derive(Clone, Debug, Default)]
pub struct Sets {
    parents: Vec<u32>,
}

impl Sets {
    /// Each of `0..count` alone.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The connected pieces of triangles over `count` vertices.
    pub fn connected(count: usize, triangles: impl Iterator<Item = [u32; 3]>) -> Self {
        let mut sets = Self::new(count);
        for [a, b, c] in triangles {
            let roots = [sets.find(a), sets.find(b), sets.find(c)];
            let least = roots[0].min(roots[1]).min(roots[2]);
            roots.into_iter().for_each(|root| sets.parents[root as usize] = least);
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

    /// Puts the set of `member` into that of `into`, which keeps its name.
    pub fn merge(&mut self, member: u32, into: u32) {
        let root = self.find(member);
        self.parents[root as usize] = self.find(into);
    }

    /// The name of each member's set.
    pub fn into_names(mut self) -> Vec<u32> {
        for member in 0..self.parents.len() {
            self.parents[member] = self.find(member as u32);
        }
        self.parents
    }
}

/// Gives numbers from zero to things in the order in which they are first met.
pub struct Renumbering {
    new_from_old: Vec<u32>,
    /// What was met, in order.
    pub old_from_new: Vec<u32>,
}

impl Renumbering {
    pub fn new(count: usize) -> Self {
        Self { new_from_old: vec![u32::MAX; count], old_from_new: Vec::new() }
    }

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

    /// The values of what was met, in the new order. An empty array stays empty.
    pub fn gather<T: Copy>(&self, values: &[T]) -> Vec<T> {
        if values.is_empty() {
            return Vec::new();
        }
        self.old_from_new.iter().map(|&old| values[old as usize]).collect()
    }
}

/// The triangles around each vertex.
#[derive(Clone, Debug, Default)]
pub struct Fans {
    /// The start and end of each vertex's run in `triangles`.
    runs: Vec<[u32; 2]>,
    triangles: Vec<u32>,
}

impl Fans {
    pub fn new(vertex_count: usize, triangles: &[[u32; 3]]) -> Self {
        let mut runs = vec![[0u32; 2]; vertex_count];
        triangles.as_flattened().iter().for_each(|&vertex| runs[vertex as usize][1] += 1);
        let mut start = 0;
        for run in &mut runs {
            (*run, start) = ([start, start], start + run[1]);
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

    /// The ends of an edge, the one with fewer triangles first. The other may have thousands.
    #[inline]
    pub fn smaller_first(&self, [a, b]: [u32; 2]) -> [u32; 2] {
        if self.around(a).len() <= self.around(b).len() { [a, b] } else { [b, a] }
    }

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
