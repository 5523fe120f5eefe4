//! One level's vertices, morph targets and indices on the GPU.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Gpu, GpuError};
use crate::lod::Level;
use crate::mesh::weld::position_key;
use crate::mesh::{Alpha, Joint, Material, Part, Pose, Vertices};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: [i16; 4],
    pub tangent: [i16; 4],
    pub uvs: [Vec2; 2],
    pub color: [u16; 4],
}

pub struct Geometry {
    /// Where the vertices start, and where they end in the next level. Without a morph, the two
    /// are one buffer.
    pub ends: [wgpu::Buffer; 2],
    pub indices: wgpu::Buffer,
    pub runs: Vec<Run>,
    /// The undeformed vertices of each distinct buffer, kept only if they can be posed.
    rest: Vec<Vertices>,
}

/// Triangles that are drawn together.
pub struct Run {
    pub material: usize,
    pub indices: Range<u32>,
    /// Double-sided triangles that lie back to back, as they do where a thin tube has been
    /// simplified flat. Each would fight its twin for depth, so their back faces must give way.
    pub fins: bool,
}

impl Geometry {
    pub fn upload(gpu: &Gpu, level: &Level, materials: &[Material]) -> Result<Self, GpuError> {
        let mesh = &level.mesh;
        let split = level.morph.as_ref().map(|morph| (mesh.vertices.gather(&morph.sources), morph));
        let (ends, triangles) = match &split {
            Some((start, morph)) => (vec![start, &morph.targets], &morph.triangles),
            None => (vec![&mesh.vertices], &mesh.triangles),
        };
        gpu.admit("a level's vertices", ends[0].len() * size_of::<Vertex>())?;
        gpu.admit("a level's triangles", size_of_val(triangles.as_slice()))?;

        let mut by_material = BTreeMap::<_, Vec<u32>>::new();
        for part in mesh.parts.iter().filter(|part| !part.triangles.is_empty()) {
            let triangles = &triangles[part.triangles.clone()];
            // Level 0, by far the largest, has no fins of the simplifier's making.
            let simplified_ends = &ends[usize::from(level.error == 0.0)..];
            let is_fin = find_fins(
                triangles,
                if level.impostor.is_none() && materials[part.material].double_sided {
                    simplified_ends
                } else {
                    &[]
                },
            );
            for (triangle, is_fin) in triangles.iter().zip(is_fin) {
                by_material.entry((part.material, is_fin)).or_default().extend(triangle);
            }
        }
        let (mut indices, mut runs) = (Vec::new(), Vec::new());
        for ((material, fins), mut run) in by_material {
            // A level with a target was ordered for the vertex cache when it was generated.
            // Blended triangles are drawn in the order that their author gave them.
            if level.target.is_none() && materials[material].alpha != Alpha::Blend {
                meshopt::optimize_vertex_cache_in_place(&mut run, ends[0].len());
            }
            runs.push(Run {
                material,
                indices: indices.len() as u32..(indices.len() + run.len()) as u32,
                fins,
            });
            indices.extend(run);
        }

        let upload = |end: &&Vertices| {
            gpu.buffer(
                "vertices",
                wgpu::BufferUsages::VERTEX,
                bytemuck::cast_slice(&pack(end, end)),
            )
        };
        let buffers: Vec<_> = ends.iter().map(upload).collect();
        Ok(Self {
            ends: [buffers[0].clone(), buffers[buffers.len() - 1].clone()],
            indices: gpu.buffer(
                "indices",
                wgpu::BufferUsages::INDEX,
                bytemuck::cast_slice(&indices),
            ),
            runs,
            rest: if mesh.vertices.deforms() {
                ends.into_iter().cloned().collect()
            } else {
                Vec::new()
            },
        })
    }

    /// A run for each part, with the triangles in their own order.
    pub fn of_parts(
        gpu: &Gpu,
        ends: [wgpu::Buffer; 2],
        triangles: &[[u32; 3]],
        parts: &[Part],
    ) -> Result<Self, GpuError> {
        gpu.admit("a level's triangles", size_of_val(triangles))?;
        let indices =
            gpu.buffer("indices", wgpu::BufferUsages::INDEX, bytemuck::cast_slice(triangles));
        let mut geometry = Self { ends, indices, runs: Vec::new(), rest: Vec::new() };
        geometry.set_runs(parts.iter().cloned());
        Ok(geometry)
    }

    pub fn set_runs(&mut self, parts: impl Iterator<Item = Part>) {
        let run = |Part { triangles, material, .. }| Run {
            material,
            indices: 3 * triangles.start as u32..3 * triangles.end as u32,
            fins: false,
        };
        self.runs.clear();
        self.runs.extend(parts.filter(|part| !part.triangles.is_empty()).map(run));
    }

    /// Deforms both ends of the morph, so that it goes on while an animation plays. All instances
    /// share the pose, which makes this cheaper than skinning each of them in the shader.
    pub fn pose(&self, gpu: &Gpu, pose: &Pose, joints: &[Joint]) {
        self.rest.par_iter().zip(&self.ends).for_each(|(rest, buffer)| {
            gpu.queue.write_buffer(
                buffer,
                0,
                bytemuck::cast_slice(&pack(&pose.deform(rest, joints), rest)),
            );
        });
    }
}

/// Which triangles have the same three corners as another, at any of these ends.
fn find_fins(triangles: &[[u32; 3]], ends: &[&Vertices]) -> Vec<bool> {
    let mut is_fin = vec![false; triangles.len()];
    for end in ends {
        let mut first_with_corners = FxHashMap::default();
        for (index, triangle) in triangles.iter().enumerate() {
            let mut corners = triangle.map(|vertex| position_key(end.positions[vertex as usize]));
            corners.sort_unstable();
            let has_area = corners[0] != corners[1] && corners[1] != corners[2];
            if let Some(twin) =
                has_area.then(|| first_with_corners.insert(corners, index)).flatten()
            {
                (is_fin[twin], is_fin[index]) = (true, true);
            }
        }
    }
    is_fin
}

/// Takes positions, normals and tangents from `shape`, and UVs and colours from `paint`.
pub fn pack(shape: &Vertices, paint: &Vertices) -> Vec<Vertex> {
    let signed = |v: Vec4| (v * f32::from(i16::MAX)).round().to_array().map(|c| c as i16);
    let unsigned = |v: Vec4| (v * f32::from(u16::MAX)).round().to_array().map(|c| c as u16);
    let vertex = |index: usize| Vertex {
        position: shape.positions[index],
        normal: signed(shape.normals.get(index).map_or(Vec4::ZERO, |normal| normal.extend(0.0))),
        tangent: signed(shape.tangents.get(index).copied().unwrap_or_default()),
        uvs: [0, 1].map(|set| paint.uv_sets.get(set).map_or(Vec2::ZERO, |uvs| uvs[index])),
        color: unsigned(paint.color_sets.first().map_or(Vec4::ONE, |colors| colors[index])),
    };
    (0..shape.len()).map(vertex).collect()
}
