//! The inputs of the shader that draws indexed meshes: chains' levels, proxies and progressive meshes.

use wgpu::{VertexAttribute, VertexBufferLayout, VertexStepMode, vertex_attr_array};

use super::geometry::Vertex;
use super::materials;
use super::pipelines::SurfaceShader;
use crate::select::DrawInstance;

pub const MESH_SHADER: SurfaceShader = SurfaceShader {
    file: "mesh",
    bind_group_layouts: |gpu| vec![materials::layout(gpu)],
    vertex_buffers: &VERTEX_BUFFERS,
};

pub const VERTEX_ATTRIBUTES: [VertexAttribute; 5] = vertex_attr_array![0 => Float32x3, 1 => Snorm16x4, 2 => Snorm16x4, 3 => Float32x4, 4 => Unorm16x4];
pub const MORPH_TARGET_ATTRIBUTES: [VertexAttribute; 5] = vertex_attr_array![5 => Float32x3, 6 => Snorm16x4, 7 => Snorm16x4, 8 => Float32x4, 9 => Unorm16x4];
pub const INSTANCE_ATTRIBUTES: [VertexAttribute; 6] = vertex_attr_array![10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Unorm8x4, 14 => Float32x2, 15 => Uint16x2];

/// The place of the instances among [`VERTEX_BUFFERS`].
pub const INSTANCE_SLOT: u32 = 2;
pub const VERTEX_BUFFERS: [Option<VertexBufferLayout>; 3] = [
    buffer_of::<Vertex>(VertexStepMode::Vertex, &VERTEX_ATTRIBUTES),
    buffer_of::<Vertex>(VertexStepMode::Vertex, &MORPH_TARGET_ATTRIBUTES),
    buffer_of::<DrawInstance>(VertexStepMode::Instance, &INSTANCE_ATTRIBUTES),
];

pub const fn buffer_of<T>(
    step_mode: VertexStepMode,
    attributes: &[VertexAttribute],
) -> Option<VertexBufferLayout<'_>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}
