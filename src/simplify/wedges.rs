//! Welds the source's vertices into wedges.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::source::SourceMesh;
use crate::mesh::weld::{UnionFind, corner_values};

impl SourceMesh<'_> {
    pub(super) fn weld_wedges(&mut self) {
        self.group_by_attributes();
        if self.mark_flat_shaded() {
            self.group_by_attributes();
        }
    }

    fn group_by_attributes(&mut self) {
        let mut is_shared = vec![false; self.points.len()];
        for (vertex, &point) in (0..).zip(&self.points) {
            is_shared[point as usize] |= vertex != point;
        }
        let mut firsts = FxHashMap::default();
        let wedge = |(vertex, &point): (u32, &u32)| {
            if is_shared[point as usize] {
                *firsts.entry((point, self.attribute_hash(vertex as usize))).or_insert(vertex)
            } else {
                vertex
            }
        };
        self.wedges = (0..).zip(&self.points).map(wedge).collect();
    }

    /// A hash of a vertex's part and attributes, quantised so that an exporter's noise makes no
    /// seam.
    fn attribute_hash(&self, vertex: usize) -> u64 {
        let vertices = &self.mesh.vertices;
        let mut hasher = FxHasher::default();
        (self.parts[vertex], self.is_flat_shaded[vertex]).hash(&mut hasher);
        if self.settings.positions_only {
            return hasher.finish();
        }
        let mut add = |values: &[f32], steps: f32| {
            for value in values {
                ((value * steps).round() as i64).hash(&mut hasher);
            }
        };
        if let Some(normal) = vertices.normals.get(vertex).filter(|_| !self.is_flat_shaded[vertex])
        {
            add(normal.as_ref(), 128.0);
        }
        if let Some(tangent) = vertices.tangents.get(vertex) {
            add(tangent.as_ref(), 4.0);
        }
        for uv in vertices.uv_sets.iter().filter_map(|set| set.get(vertex)) {
            add(uv.as_ref(), 65536.0);
        }
        for color in vertices.color_sets.iter().filter_map(|set| set.get(vertex)) {
            add(color.as_ref(), 1024.0);
        }
        hasher.finish()
    }

    /// Marks the vertices of smoothing groups that are shaded as one plane, and returns whether
    /// there are any. Without this, every edge of a flat-shaded mesh would be a seam.
    fn mark_flat_shaded(&mut self) -> bool {
        let mesh = self.mesh;
        let normals = &self.mesh.vertices.normals;
        if normals.is_empty() || self.settings.positions_only {
            return false;
        }
        let wedges = |triangle: &[u32; 3]| corner_values(&self.wedges, *triangle);
        let groups =
            UnionFind::connected(normals.len(), mesh.triangles.iter().map(wedges)).into_roots();
        let mut is_flat = vec![true; normals.len()];
        for triangle in &mesh.triangles {
            let group = groups[wedges(triangle)[0] as usize] as usize;
            if is_flat[group] {
                let [a, b, c] = triangle.map(|vertex| self.position(vertex));
                // Quantised normals and slightly bent quads are a few degrees off their faces.
                let face = (b - a).cross(c - a).try_normalize();
                is_flat[group] = face.is_none_or(|face| face.dot(normals[group].into()) > 0.995)
                    && triangle.iter().all(|&v| normals[v as usize].dot(normals[group]) > 0.9999);
            }
        }
        for &vertex in mesh.triangles.as_flattened() {
            let group = groups[self.wedges[vertex as usize] as usize];
            self.is_flat_shaded[vertex as usize] = is_flat[group as usize];
        }
        self.is_flat_shaded.contains(&true)
    }
}
