//! Meshes of many materials merged into one surface, whose colour can be sampled at any point.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::material_sampler::MaterialSampler;
use crate::mesh::weld::corner_values;
use crate::mesh::{Material, Mesh, Vertices};

#[derive(Clone, Default)]
pub struct MergedSurface {
    /// The merged mesh, with normals, one colour set, and the UVs at which `samplers` are sampled.
    pub mesh: Mesh,
    /// A material sampler for each part.
    samplers: Vec<Arc<MaterialSampler>>,
    /// An upper bound on the distance to the original geometry.
    pub error: f32,
}

impl MergedSurface {
    pub fn new(
        mesh: &Mesh,
        materials: &[Material],
        sampler_of: impl Fn(usize) -> Arc<MaterialSampler>,
        error: f32,
    ) -> Self {
        let own = &mesh.vertices;
        let count = mesh.vertices.len();
        let mut uvs = vec![Vec2::ZERO; count];
        for part in &mesh.parts {
            let Some(map) = materials[part.material].base_color_map else { continue };
            let Some(set) = own.uv_sets.get(map.uv_set) else { continue };
            let matrix = map.transform.matrix();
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
            samplers: mesh.parts.iter().map(|part| sampler_of(part.material)).collect(),
            error,
        }
    }

    pub fn transformed(mut self, transform: Affine3A, scale: f32) -> Self {
        self.mesh.transform(transform);
        Self { error: self.error * scale, ..self }
    }

    pub fn merged_with(mut self, other: Self) -> Self {
        self.mesh.append(&other.mesh);
        self.samplers.extend(other.samplers);
        Self { error: self.error.max(other.error), ..self }
    }

    pub fn sampler(&self, triangle: usize) -> &MaterialSampler {
        &self.samplers[self.mesh.parts.partition_point(|part| part.triangles.end <= triangle)]
    }

    /// A triangle's normal, with a length of twice its area.
    pub fn area_normal(&self, triangle: usize) -> Vec3 {
        self.mesh.area_normal(self.mesh.triangles[triangle])
    }

    pub fn normal(&self, triangle: usize, weights: Vec3) -> Vec3 {
        let [a, b, c] = corner_values(&self.mesh.vertices.normals, self.mesh.triangles[triangle]);
        let blended = a * weights.x + b * weights.y + c * weights.z;
        blended.try_normalize().unwrap_or_else(|| self.area_normal(triangle).normalize_or_zero())
    }

    /// The linear colour and coverage at barycentric `weights`, averaged over about a square of
    /// this `side`.
    pub fn color(&self, triangle: usize, weights: Vec3, side: f32) -> Vec4 {
        let vertices = &self.mesh.vertices;
        let corners = self.mesh.triangles[triangle];
        let [a, b, c] = corner_values(&vertices.uv_sets[0], corners);
        let footprint =
            side * side * (b - a).perp_dot(c - a).abs() / self.area_normal(triangle).length();
        let texel =
            self.sampler(triangle).sample(a * weights.x + b * weights.y + c * weights.z, footprint);
        let [a, b, c] = corner_values(&vertices.color_sets[0], corners);
        texel * (a * weights.x + b * weights.y + c * weights.z).with_w(1.0)
    }
}
