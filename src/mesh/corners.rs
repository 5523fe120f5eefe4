//! Conversion between attributes per triangle corner, as files store them, and per vertex.

use super::{Mesh, Part};

const NONE: u32 = u32::MAX;

/// How many copies of a vertex are searched for one that fits. Without a bound, the tip of a
/// faceted cone takes quadratic time.
const COPIES_SEARCHED: usize = 64;

/// Duplicates each vertex whose corners are not all the `same`, and drops unused vertices. Corner
/// `3t + i` is `triangles[t][i]`. Returns, for each new vertex, its old index and one of its
/// corners.
pub fn split_vertices(
    triangles: &mut [[u32; 3]],
    vertex_count: usize,
    same: impl Fn(usize, usize) -> bool,
) -> (Vec<u32>, Vec<u32>) {
    let mut sources: Vec<u32> = (0..vertex_count as u32).collect();
    let mut corners = vec![NONE; vertex_count];
    let mut next_copy = vec![NONE; vertex_count];
    for (corner, vertex) in triangles.as_flattened_mut().iter_mut().enumerate() {
        let original = *vertex as usize;
        if corners[original] == NONE {
            corners[original] = corner as u32;
            continue;
        }
        let following = |&copy: &u32| Some(next_copy[copy as usize]).filter(|&next| next != NONE);
        let fitting = std::iter::successors(Some(*vertex), following)
            .take(COPIES_SEARCHED)
            .find(|&copy| same(corners[copy as usize] as usize, corner));
        *vertex = fitting.unwrap_or_else(|| {
            let copy = sources.len() as u32;
            sources.push(original as u32);
            corners.push(corner as u32);
            next_copy.push(next_copy[original]);
            next_copy[original] = copy;
            copy
        });
    }
    if corners.contains(&NONE) {
        let used = compact_indices(triangles, sources.len());
        let pick = |values: &[u32]| used.iter().map(|&vertex| values[vertex as usize]).collect();
        return (pick(&sources), pick(&corners));
    }
    (sources, corners)
}

/// Renumbers the vertices that `triangles` use from 0, keeping their order, and returns their old
/// indices. The time is proportional to the triangles, however large `vertex_count` is.
pub fn compact_indices(triangles: &mut [[u32; 3]], vertex_count: usize) -> Vec<u32> {
    let indices = triangles.as_flattened_mut();
    if vertex_count > 8 * indices.len() {
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        for index in indices.iter_mut() {
            *index = used.partition_point(|v| v < index) as u32;
        }
        return used;
    }
    let mut renumbered = vec![NONE; vertex_count];
    for &index in indices.iter() {
        renumbered[index as usize] = 0;
    }
    let used: Vec<_> = (0..vertex_count as u32).filter(|&v| renumbered[v as usize] == 0).collect();
    if used.len() < vertex_count {
        for (new, &old) in (0..).zip(&used) {
            renumbered[old as usize] = new;
        }
        for index in indices.iter_mut() {
            *index = renumbered[*index as usize];
        }
    }
    used
}

impl Mesh {
    /// Splits vertices until all corners of a vertex have the same `value`. Returns that value for
    /// each vertex.
    pub fn split_by_corner<T: PartialEq>(&mut self, value: impl Fn(usize) -> T) -> Vec<T> {
        let count = self.vertices.len();
        let (sources, corners) =
            split_vertices(&mut self.triangles, count, |a, b| value(a) == value(b));
        if !sources.iter().copied().eq(0..count as u32) {
            self.vertices = self.vertices.gather(&sources);
        }
        corners.into_iter().map(|corner| value(corner as usize)).collect()
    }

    /// A mesh of one part from some of the triangles, with only the vertices that they use.
    pub fn subset(&self, triangles: impl IntoIterator<Item = usize>) -> Mesh {
        let mut triangles: Vec<_> = triangles.into_iter().map(|t| self.triangles[t]).collect();
        let used = compact_indices(&mut triangles, self.vertices.len());
        Mesh::new(self.vertices.gather(&used), triangles)
    }

    /// Copies one part into a mesh of its own.
    pub fn extract(&self, part: &Part) -> Mesh {
        let parts = vec![Part { triangles: 0..part.triangles.len(), ..part.clone() }];
        Mesh { parts, ..self.subset(part.triangles.clone()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_vertices_whose_corners_differ_are_copied() {
        let mut triangles = [[1, 2, 3], [3, 2, 4]];
        let values = [0, 0, 0, 0, 7, 0];
        let (sources, corners) = split_vertices(&mut triangles, 5, |a, b| values[a] == values[b]);
        assert_eq!(triangles, [[0, 1, 2], [2, 4, 3]]);
        assert_eq!((sources, corners), (vec![1, 2, 3, 4, 2], vec![0, 1, 2, 5, 4]));
    }
}
