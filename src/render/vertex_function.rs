//! Each kind of geometry supplies one vertex function, which colour, depth and shadows share.

use wgpu::VertexStepMode;

use super::frame::FrameBinding;
use super::geometry::Vertex;
use super::materials::MAPS;
use super::shaders::Shader;
use super::{Gpu, bindings, clusters, impostor, terrain};
use crate::select::{DrawInstance, Patch};

pub const VERTEX_ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm16x4, 2 => Snorm16x4, 3 => Float32x4, 4 => Unorm16x4];
pub const TARGET_ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![5 => Float32x3, 6 => Snorm16x4, 7 => Snorm16x4, 8 => Float32x4, 9 => Unorm16x4];
pub const INSTANCE_ATTRIBUTES: [wgpu::VertexAttribute; 6] = wgpu::vertex_attr_array![10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Unorm8x4, 14 => Float32x2, 15 => Uint16x2];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum VertexFunction {
    Mesh,
    Impostor,
    Terrain,
    Clusters,
}

impl VertexFunction {
    pub fn shader(self, gpu: &Gpu) -> Shader {
        let frame = &FrameBinding::layout(gpu);
        match self {
            Self::Mesh => Shader::new(
                gpu,
                Shader::SURFACE,
                &[frame, &bindings::layout(gpu, "material", MAPS)],
            ),
            Self::Clusters => Shader::new(
                gpu,
                Shader::CLUSTERS,
                &[frame, &bindings::layout(gpu, "material", MAPS), &clusters::draw_layout(gpu)],
            ),
            Self::Impostor => Shader::new(gpu, Shader::IMPOSTOR, &[frame, &impostor::layout(gpu)]),
            Self::Terrain => Shader::new(gpu, Shader::TERRAIN, &[frame, &terrain::layout(gpu)]),
        }
    }

    pub fn buffers(self) -> Vec<Option<wgpu::VertexBufferLayout<'static>>> {
        let buffer = |stride: usize, step_mode, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
        };
        match self {
            Self::Clusters => Vec::new(),
            Self::Mesh | Self::Impostor => vec![
                buffer(size_of::<Vertex>(), VertexStepMode::Vertex, &VERTEX_ATTRIBUTES[..]),
                buffer(size_of::<Vertex>(), VertexStepMode::Vertex, &TARGET_ATTRIBUTES),
                buffer(size_of::<DrawInstance>(), VertexStepMode::Instance, &INSTANCE_ATTRIBUTES),
            ],
            Self::Terrain => vec![buffer(
                size_of::<Patch>(),
                VertexStepMode::Instance,
                &terrain::PATCH_ATTRIBUTES,
            )],
        }
    }
}
