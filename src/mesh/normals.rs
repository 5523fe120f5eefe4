//! Normals for meshes that come without.

use glam::Vec3;

use super::Mesh;

impl Mesh {
    /// Gives each vertex the area-weighted mean of its triangles' normals.
    pub fn with_smooth_normals(mut self) -> Self {
        let mut normals = vec![Vec3::ZERO; self.vertices.len()];
        for &triangle in &self.triangles {
            let [a, b, c] = self.corners(triangle);
            triangle.into_iter().for_each(|v| normals[v as usize] += (b - a).cross(c - a));
        }
        self.vertices.normals = normals.into_iter().map(Vec3::normalize_or_zero).collect();
        self
    }
}
