//! Meshes of many materials as one surface, whose colour can be asked at any point.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::swatch::Swatch;
use crate::mesh::weld::look_up;
use crate::mesh::{Material, Mesh, Vertices};

#[derive(Clone, Default)]
pub struct Surface {
    /// With normals, one set of colours, and the UVs at which its swatches are sampled.
    pub mesh: Mesh,
    /// One for each part.
    swatches: Vec<Arc<Swatch>>,
    /// How far it may be from the original geometry.
    pub error: f32,
}

impl Surface {
    pub fn new(
        mesh: &Mesh,
        materials: &[Material],
        swatch_of: impl Fn(usize) -> Arc<Swatch>,
        error: f32,
    ) -> Self {
        let (own, count) = (&mesh.vertices, mesh.vertices.len());
        let mut uvs = vec![Vec2::ZERO; count];
        for part in &mesh.parts {
            let Some(map) = materials[part.material].base_color_map else { continue };
            let (Some(set), matrix) = (own.uv_sets.get(map.uv_set), map.transform.matrix()) else {
                continue;
            };
            for &vertex in mesh.triangles[part.triangles.clone()].as_flattened() {
                uvs[vertex as usize] = matrix.transform_point2(set[vertex as usize]);
            }
        }
        let mut normals = own.normals.clone();
        normals.resize(count, Vec3::ZERO);
        let colors = own.color_sets.first().cloned().unwrap_or_else(|| vec![Vec4::ONE; count]);
        let vertices = Vertices {
            normals,
            uv_sets: vec![uvs],
            color_sets: vec![colors],
            ..Vertices::from_positions(own.positions.clone())
        };
        Self {
            mesh: Mesh { vertices, triangles: mesh.triangles.clone(), parts: mesh.parts.clone() },
            swatches: mesh.parts.iter().map(|part| swatch_of(part.material)).collect(),
            error,
        }
    }

    pub fn placed(mut self, transform: Affine3A, scale: f32) -> Self {
        self.mesh.transform(transform);
        Self { error: self.error * scale, ..self }
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.mesh.append(&other.mesh);
        self.swatches.extend(other.swatches);
        Self { error: self.error.max(other.error), ..self }
    }

    pub fn swatch(&self, triangle: usize) -> &Swatch {
        &self.swatches[self.mesh.parts.partition_point(|part| part.triangles.end <= triangle)]
    }

    /// Its length is twice the triangle's area.
    pub fn face(&self, triangle: usize) -> Vec3 {
        self.mesh.face(self.mesh.triangles[triangle])
    }

    pub fn normal(&self, triangle: usize, weights: Vec3) -> Vec3 {
        let [a, b, c] = look_up(&self.mesh.vertices.normals, self.mesh.triangles[triangle]);
        let blended = a * weights.x + b * weights.y + c * weights.z;
        blended.try_normalize().unwrap_or_else(|| self.face(triangle).normalize_or_zero())
    }

    /// The linear colour and the coverage of about a square of this side.
    pub fn color(&self, triangle: usize, weights: Vec3, side: f32) -> Vec4 {
        let (vertices, corners) = (&self.mesh.vertices, self.mesh.triangles[triangle]);
        let [a, b, c] = look_up(&vertices.uv_sets[0], corners);
        let footprint = side * side * (b - a).perp_dot(c - a).abs() / self.face(triangle).length();
        let texel =
            self.swatch(triangle).sample(a * weights.x + b * weights.y + c * weights.z, footprint);
        let [a, b, c] = look_up(&vertices.color_sets[0], corners);
        texel * (a * weights.x + b * weights.y + c * weights.z).with_w(1.0)
    }
}
