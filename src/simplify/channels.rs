//! A vertex's attributes as one row of scalar *channels*, each with a weight in the error metric.

use std::ops::Range;

use glam::{Quat, Vec3, Vec4};

use super::SourceMesh;
use crate::mesh::Mesh;
use crate::settings::SimplifySettings;

/// Where each attribute lies in a row.
pub struct AttributeChannels {
    pub normal: Range<usize>,
    pub colors: Range<usize>,
    uvs: Range<usize>,
    skin: Range<usize>,
    shapes: Range<usize>,
    /// For each part and UV set, the length on the surface of one unit of UV.
    uv_lengths: Vec<Vec<f32>>,
}

impl AttributeChannels {
    pub fn new(mesh: &Mesh, settings: &SimplifySettings, normalization_scale: f32) -> Self {
        let vertices = &mesh.vertices;
        let has_attributes = usize::from(!settings.positions_only);
        let mut end = 0;
        let mut take = |count: usize| {
            end += count;
            end - count..end
        };
        Self {
            normal: take(3 * has_attributes * vertices.normals.len().min(1)),
            colors: take(4 * has_attributes * vertices.color_sets.len()),
            uvs: take(2 * has_attributes * vertices.uv_sets.len()),
            skin: take(4 * vertices.influence_sets.len().min(1)),
            shapes: take(3 * vertices.blend_shapes.len().min(1)),
            uv_lengths: if has_attributes == 1 {
                uv_lengths(mesh, normalization_scale)
            } else {
                Vec::new()
            },
        }
    }

    pub fn len(&self) -> usize {
        self.shapes.end
    }

    /// The channels from which a level's attributes are taken. The other channels only affect cost.
    pub fn normals_and_colors(&self) -> Range<usize> {
        0..self.colors.end
    }

    /// The channels in which a difference across an edge makes a seam rather than a crease.
    pub fn colors_and_uvs(&self) -> Range<usize> {
        self.colors.start..self.uvs.end
    }

    /// The length that one unit of each channel counts as, where edges are about `edge` long. UVs
    /// and offsets are lengths already. A wrong normal or colour matters as much as the triangles
    /// that show it are large, so its weight grows from level to level.
    pub fn weights(&self, settings: &SimplifySettings, edge: f32) -> Vec<f32> {
        let weights = [
            (&self.normal, settings.normal_weight * edge * 0.15),
            (&self.colors, settings.color_weight * edge * 0.5),
            (&self.uvs, settings.uv_weight * 0.5),
            (&self.skin, settings.skin_weight * edge * 1.0),
            (&self.shapes, settings.skin_weight),
        ];
        weights.into_iter().flat_map(|(range, weight)| range.clone().map(move |_| weight)).collect()
    }

    /// Appends the row of a source vertex.
    pub fn read(&self, source: &SourceMesh, vertex: usize, rows: &mut Vec<f32>) {
        let vertices = &source.mesh.vertices;
        if !self.normal.is_empty() {
            let normal =
                if source.is_flat_shaded[vertex] { Vec3::ZERO } else { vertices.normals[vertex] };
            rows.extend(normal.to_array());
        }
        for set in &vertices.color_sets[..self.colors.len() / 4] {
            rows.extend(set.get(vertex).unwrap_or(&Vec4::ONE).to_array());
        }
        for (index, set) in vertices.uv_sets[..self.uvs.len() / 2].iter().enumerate() {
            let length = self.uv_lengths[source.parts[vertex] as usize][index];
            rows.extend((set.get(vertex).copied().unwrap_or_default() * length).to_array());
        }
        // Each joint or blend shape is projected onto a direction of its own, so that hundreds fit
        // in a few channels.
        if !self.skin.is_empty() {
            let sets = vertices.influence_sets.iter().filter_map(|set| set.get(vertex));
            let influences = sets.flat_map(|set| set.joints.into_iter().zip(set.weights));
            // Weights are squared, since even a linearly rising weight bends the surface into a
            // curve.
            let sum: Vec4 =
                influences.map(|(joint, w)| pseudorandom_direction(joint.into()) * w * w).sum();
            rows.extend(sum.to_array());
        }
        if !self.shapes.is_empty() {
            let rotated = vertices.blend_shapes.iter().enumerate().filter_map(|(index, shape)| {
                Some(
                    Quat::from_vec4(pseudorandom_direction(index))
                        * *shape.positions.get(vertex)?,
                )
            });
            rows.extend((rotated.sum::<Vec3>() * source.normalization.scale).to_array());
        }
    }
}

/// A unit vector that is far from those of nearby indices (Roberts' additive recurrence).
fn pseudorandom_direction(index: usize) -> Vec4 {
    let steps = Vec4::new(0.856_674_9, 0.733_891_85, 0.628_706_7, 0.538_597_3);
    ((steps * (index + 1) as f32).fract() - 0.5).normalize_or(Vec4::X)
}

/// For each part and UV set, the surface length of one unit of UV. It comes from the mean squared
/// UV gradient, which large gradients dominate, so a palette texture, where most are zero, gets no
/// huge weight.
fn uv_lengths(mesh: &Mesh, normalization_scale: f32) -> Vec<Vec<f32>> {
    let length = |triangles: &[[u32; 3]], uvs: &[glam::Vec2]| {
        let mut surface = 0f64;
        let mut texture = 0f64;
        for &triangle in triangles.iter().filter(|_| !uvs.is_empty()) {
            let [a, b, c] = mesh.corners(triangle);
            let [s, t, u] = triangle.map(|v| uvs[v as usize]);
            surface +=
                f64::from(a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a));
            texture +=
                f64::from(s.distance_squared(t) + t.distance_squared(u) + u.distance_squared(s));
        }
        if texture > 0.0 { (surface / texture).sqrt() as f32 * normalization_scale } else { 1.0 }
    };
    let sets = &mesh.vertices.uv_sets;
    let of_part = |triangles| sets.iter().map(|uvs| length(triangles, uvs)).collect();
    mesh.parts.iter().map(|part| of_part(&mesh.triangles[part.triangles.clone()])).collect()
}
