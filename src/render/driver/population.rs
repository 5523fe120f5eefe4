//! A scene's instances on the GPU, with their states. They are uploaded once.

use super::hierarchy::{self, CELL, REGION};
use crate::render::{Gpu, GpuError, bindings};
use crate::scene::{Instance, Scene};
use crate::select::Profile;

/// Every adapter can bind this many. More would only make the upload take more memory.
const CHUNK_INSTANCES: usize = 1 << 20;
const STATE_BYTES: usize = 8;

pub struct Population {
    pub chunks: Vec<Chunk>,
    pub bases: wgpu::Buffer,
    /// By object id: whether any of its instances is plain, and whether any is mirrored.
    pub handedness: Vec<[bool; 2]>,
}

pub struct Chunk {
    pub group: wgpu::BindGroup,
    /// A count, and the ids of this frame's cells.
    pub gathered: wgpu::Buffer,
    pub cells: u32,
}

impl Population {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let types = [true, false, false, false].map(super::storage);
        bindings::layout_of(gpu, "chunk", wgpu::ShaderStages::COMPUTE, types)
    }

    pub fn upload(gpu: &Gpu, scene: &Scene, profiles: &[Profile]) -> Result<Self, GpuError> {
        let mut handedness = vec![[false; 2]; profiles.len()];
        for instance in &scene.instances {
            handedness[instance.object as usize][usize::from(instance.is_mirrored())] = true;
        }
        let upload = |indices: &[u32]| {
            let instances: Vec<_> =
                indices.iter().map(|&at| scene.instances[at as usize]).collect();
            let chunk = Chunk::upload(gpu, &instances, profiles);
            // Frees the staging memory before the next chunk takes as much again.
            gpu.finish()?;
            Ok(chunk)
        };
        let order = hierarchy::order(&scene.instances);
        Ok(Self {
            chunks: order.chunks(CHUNK_INSTANCES).map(upload).collect::<Result<_, GpuError>>()?,
            bases: gpu.buffer(
                "bases",
                wgpu::BufferUsages::STORAGE,
                bytemuck::cast_slice(&scene.bases),
            ),
            handedness,
        })
    }
}

impl Chunk {
    fn upload(gpu: &Gpu, instances: &[Instance], profiles: &[Profile]) -> Self {
        let (cells, usage) = (instances.len().div_ceil(CELL), wgpu::BufferUsages::STORAGE);
        let gathered = gpu.empty_buffer("gathered cells", usage, 4 * (1 + cells));
        let buffers = [
            gpu.buffer("instances", usage, bytemuck::cast_slice(instances)),
            gpu.empty_buffer("states", usage, cells * CELL * STATE_BYTES),
            gpu.buffer(
                "nodes",
                usage,
                bytemuck::cast_slice(&hierarchy::nodes(instances, profiles)),
            ),
            gathered.clone(),
        ];
        let resources = buffers.iter().map(wgpu::Buffer::as_entire_binding);
        let group = bindings::group_of(gpu, &Population::layout(gpu), resources);
        Self { group, gathered, cells: cells as u32 }
    }

    pub fn regions(&self) -> u32 {
        self.cells.div_ceil(REGION as u32)
    }
}
