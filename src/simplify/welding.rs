//! Which of the source's vertices are one wedge.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::source::Source;
use crate::mesh::weld::{Sets, look_up};

impl Source<'_> {
    pub(super) fn weld_wedges(&mut self) {
        self.group_by_look();
        if self.find_facets() {
            self.group_by_look();
        }
    }

    fn group_by_look(&mut self) {
        let mut is_shared = vec![false; self.points.len()];
        for (vertex, &point) in (0..).zip(&self.points) {
            is_shared[point as usize] |= vertex != point;
        }
        let mut firsts = FxHashMap::default();
        let wedge = |(vertex, &point): (u32, &u32)| match is_shared[point as usize] {
            true => *firsts.entry((point, self.look(vertex as usize))).or_insert(vertex),
            false => vertex,
        };
        self.wedges = (0..).zip(&self.points).map(wedge).collect();
    }

    /// A hash of all that a vertex looks like, rounded so that an exporter's noise is no seam.
    fn look(&self, vertex: usize) -> u64 {
        let (vertices, mut hasher) = (&self.mesh.vertices, FxHasher::default());
        (self.parts[vertex], self.faceted[vertex]).hash(&mut hasher);
        if self.settings.positions_only {
            return hasher.finish();
        }
        let mut add = |values: &[f32], steps: f32| {
            values.iter().for_each(|value| ((value * steps).round() as i64).hash(&mut hasher));
        };
        if let Some(normal) = vertices.normals.get(vertex).filter(|_| !self.faceted[vertex]) {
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

    /// Marks the vertices of smoothing groups that are shaded as one plane. Without this, every
    /// edge of a flat-shaded mesh would be a seam.
    fn find_facets(&mut self) -> bool {
        let (mesh, normals) = (self.mesh, &self.mesh.vertices.normals);
        if normals.is_empty() || self.settings.positions_only {
            return false;
        }
        let wedges = |triangle: &[u32; 3]| look_up(&self.wedges, *triangle);
        let groups = Sets::connected(normals.len(), mesh.triangles.iter().map(wedges)).into_names();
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
            self.faceted[vertex as usize] = is_flat[group as usize];
        }
        self.faceted.contains(&true)
    }
}
