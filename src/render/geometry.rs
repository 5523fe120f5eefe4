//! One level's vertices, morph targets and indices on the GPU.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Gpu, GpuError};
use crate::lod::Level;
use crate::mesh::{Alpha, Joint, Material, Pose, Vertices};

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
    /// Each material with its indices.
    pub runs: Vec<(usize, Range<u32>)>,
    /// The undeformed vertices of each distinct buffer, kept only if they can be posed.
    rest: Vec<Vertices>,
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
            by_material
                .entry(part.material)
                .or_default()
                .extend(triangles[part.triangles.clone()].as_flattened());
        }
        let (mut indices, mut runs) = (Vec::new(), Vec::new());
        for (material, mut run) in by_material {
            // A level with a target was ordered for the vertex cache when it was generated.
            // Blended triangles are drawn in the order that their author gave them.
            if level.target.is_none() && materials[material].alpha != Alpha::Blend {
                meshopt::optimize_vertex_cache_in_place(&mut run, ends[0].len());
            }
            runs.push((material, indices.len() as u32..(indices.len() + run.len()) as u32));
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
        let deforms =
            !mesh.vertices.influence_sets.is_empty() || !mesh.vertices.blend_shapes.is_empty();
        Ok(Self {
            ends: [buffers[0].clone(), buffers[buffers.len() - 1].clone()],
            indices: gpu.buffer(
                "indices",
                wgpu::BufferUsages::INDEX,
                bytemuck::cast_slice(&indices),
            ),
            runs,
            rest: if deforms { ends.into_iter().cloned().collect() } else { Vec::new() },
        })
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

/// Takes positions, normals and tangents from `shape`, and UVs and colours from `paint`.
fn pack(shape: &Vertices, paint: &Vertices) -> Vec<Vertex> {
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
