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

pub struct MeshBuffers {
    pub vertices: wgpu::Buffer,
    /// Each vertex as it is at the end of its morph. Without a morph, this is `vertices` again.
    pub morph_targets: wgpu::Buffer,
    pub indices: wgpu::Buffer,
}

impl MeshBuffers {
    pub fn with_triangles(
        gpu: &Gpu,
        vertices: wgpu::Buffer,
        morph_targets: wgpu::Buffer,
        triangles: &[[u32; 3]],
    ) -> Result<Self, GpuError> {
        gpu.check_buffer_size("a level's triangles", size_of_val(triangles))?;
        let indices =
            gpu.buffer("indices", wgpu::BufferUsages::INDEX, bytemuck::cast_slice(triangles));
        Ok(Self { vertices, morph_targets, indices })
    }

    pub fn bind(&self, commands: &mut wgpu::RenderPass) {
        commands.set_vertex_buffer(0, self.vertices.slice(..));
        commands.set_vertex_buffer(1, self.morph_targets.slice(..));
        commands.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}

pub struct LevelGeometry {
    pub buffers: MeshBuffers,
    pub submeshes: Vec<Submesh>,
    /// The rest pose of the vertices and of any morph targets. It is kept only if they can be
    /// posed.
    rest: Vec<Vertices>,
}

/// Triangles of one material that one draw call covers.
pub struct Submesh {
    pub material: usize,
    pub indices: Range<u32>,
    /// Whether these are double-sided triangles that lie back to back, as they do where a thin tube
    /// has been simplified flat. Each pair would z-fight, so their back faces are drawn with a
    /// depth bias.
    pub is_back_to_back: bool,
}

impl LevelGeometry {
    pub fn upload(gpu: &Gpu, level: &Level, materials: &[Material]) -> Result<Self, GpuError> {
        let mesh = &level.mesh;
        let split = level.morph.as_ref().map(|morph| (mesh.vertices.gather(&morph.sources), morph));
        let (ends, triangles) = match &split {
            Some((start, morph)) => (vec![start, &morph.targets], &morph.triangles),
            None => (vec![&mesh.vertices], &mesh.triangles),
        };
        gpu.check_buffer_size("a level's vertices", ends[0].len() * size_of::<Vertex>())?;

        let mut by_material = BTreeMap::<_, Vec<u32>>::new();
        for part in mesh.parts.iter().filter(|part| !part.triangles.is_empty()) {
            let triangles = &triangles[part.triangles.clone()];
            // Level 0, by far the largest, is not searched: the simplifier has flattened nothing in
            // it.
            let simplified_ends = &ends[usize::from(level.error == 0.0)..];
            let is_back_to_back = find_back_to_back(
                triangles,
                if level.impostor.is_none() && materials[part.material].double_sided {
                    simplified_ends
                } else {
                    &[]
                },
            );
            for (triangle, is_back_to_back) in triangles.iter().zip(is_back_to_back) {
                by_material.entry((part.material, is_back_to_back)).or_default().extend(triangle);
            }
        }
        let mut indices = Vec::new();
        let mut submeshes = Vec::new();
        for ((material, is_back_to_back), mut run) in by_material {
            // A level with a target was ordered for the vertex cache when it was generated.
            // Blended triangles are drawn in the order that their author gave them.
            if level.target.is_none() && materials[material].alpha != Alpha::Blend {
                meshopt::optimize_vertex_cache_in_place(&mut run, ends[0].len());
            }
            submeshes.push(Submesh {
                material,
                indices: indices.len() as u32..(indices.len() + run.len()) as u32,
                is_back_to_back,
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
        let vertices = upload(&ends[0]);
        let morph_targets = ends.get(1).map_or_else(|| vertices.clone(), upload);
        Ok(Self {
            buffers: MeshBuffers::with_triangles(
                gpu,
                vertices,
                morph_targets,
                indices.as_chunks().0,
            )?,
            submeshes,
            rest: if mesh.vertices.deforms() {
                ends.into_iter().cloned().collect()
            } else {
                Vec::new()
            },
        })
    }

    /// A level that cannot be posed, with a submesh for each part.
    pub fn of_parts(buffers: MeshBuffers, parts: &[Part]) -> Self {
        Self { buffers, submeshes: submeshes_of(parts.iter().cloned()).collect(), rest: Vec::new() }
    }

    /// Deforms both ends of the morph, so that it goes on while an animation plays. All instances
    /// share the pose, which makes this cheaper than skinning each of them in the shader.
    pub fn pose(&self, gpu: &Gpu, pose: &Pose, joints: &[Joint]) {
        let buffers = [&self.buffers.vertices, &self.buffers.morph_targets];
        self.rest.par_iter().zip(buffers).for_each(|(rest, buffer)| {
            gpu.queue.write_buffer(
                buffer,
                0,
                bytemuck::cast_slice(&pack(&pose.deform(rest, joints), rest)),
            );
        });
    }
}

pub fn submeshes_of(parts: impl Iterator<Item = Part>) -> impl Iterator<Item = Submesh> {
    parts.filter(|part| !part.triangles.is_empty()).map(|Part { triangles, material, .. }| {
        Submesh {
            material,
            indices: 3 * triangles.start as u32..3 * triangles.end as u32,
            is_back_to_back: false,
        }
    })
}

/// Which triangles have the same three corners as another, at any of these ends of a morph.
fn find_back_to_back(triangles: &[[u32; 3]], ends: &[&Vertices]) -> Vec<bool> {
    let mut is_back_to_back = vec![false; triangles.len()];
    for end in ends {
        let mut first_with_corners = FxHashMap::default();
        for (index, triangle) in triangles.iter().enumerate() {
            let mut corners = triangle.map(|vertex| position_key(end.positions[vertex as usize]));
            corners.sort_unstable();
            let has_area = corners[0] != corners[1] && corners[1] != corners[2];
            if has_area && let Some(other) = first_with_corners.insert(corners, index) {
                is_back_to_back[other] = true;
                is_back_to_back[index] = true;
            }
        }
    }
    is_back_to_back
}

/// Takes positions, normals and tangents from `shape`, and UVs and colours from `surface`.
pub fn pack(shape: &Vertices, surface: &Vertices) -> Vec<Vertex> {
    let signed = |v: Vec4| (v * f32::from(i16::MAX)).round().to_array().map(|c| c as i16);
    let unsigned = |v: Vec4| (v * f32::from(u16::MAX)).round().to_array().map(|c| c as u16);
    let vertex = |index: usize| Vertex {
        position: shape.positions[index],
        normal: signed(shape.normals.get(index).map_or(Vec4::ZERO, |normal| normal.extend(0.0))),
        tangent: signed(shape.tangents.get(index).copied().unwrap_or_default()),
        uvs: [0, 1].map(|set| surface.uv_sets.get(set).map_or(Vec2::ZERO, |uvs| uvs[index])),
        color: unsigned(surface.color_sets.first().map_or(Vec4::ONE, |colors| colors[index])),
    };
    (0..shape.len()).map(vertex).collect()
}
