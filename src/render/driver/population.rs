//! A scene's instances on the GPU, with their states. They are uploaded once.

use super::hierarchy::{self, CELL, REGION};
use crate::lod::hlod::Key;
use crate::render::{Gpu, GpuError, bindings};
use crate::scene::Instance;
use crate::select::{LodInfo, Request};

/// Every adapter can bind this many. More would only make the upload take more memory.
const CHUNK_INSTANCES: usize = 1 << 20;
const STATE_BYTES: usize = 8;

pub struct Population {
    pub chunks: Vec<Chunk>,
    pub bases: wgpu::Buffer,
    /// By object id: whether any of its instances is plain, and whether any is mirrored.
    pub handedness: Vec<[bool; 2]>,
    /// The root of the HLOD tree whose order it is in, if any.
    pub tree: Option<Key>,
    /// For each node of that tree, the share of the dither values that its members have.
    pub shares: wgpu::Buffer,
}

pub struct Chunk {
    pub group: wgpu::BindGroup,
    /// A count, and the ids of this frame's cells.
    pub gathered: wgpu::Buffer,
    pub cells: u32,
}

impl Population {
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let types = [true, false, false, false, true].map(bindings::storage);
        bindings::layout_of(gpu, "chunk", wgpu::ShaderStages::COMPUTE, types)
    }

    pub fn upload(gpu: &Gpu, request: &Request, lod_infos: &[LodInfo]) -> Result<Self, GpuError> {
        let (scene, tree) = (request.scene, request.open.map(|open| open.tree));
        let mut handedness = vec![[false; 2]; lod_infos.len()];
        for instance in &scene.instances {
            handedness[instance.object as usize][usize::from(instance.is_mirrored())] = true;
        }
        let nodes = tree.map_or(&[][..], |tree| &tree.nodes);
        let leaves = (0..).zip(nodes).filter(|(_, node)| node.children.is_empty());
        let mut leaves = leaves.flat_map(|(id, leaf)| std::iter::repeat_n(id, leaf.members.len()));
        let upload = |indices: &[u32]| {
            let instances: Vec<_> =
                indices.iter().map(|&at| scene.instances[at as usize]).collect();
            let chunk = Chunk::upload(
                gpu,
                &instances,
                leaves.by_ref().take(indices.len()).collect(),
                lod_infos,
            );
            // Frees the staging memory before the next chunk takes as much again.
            gpu.finish()?;
            Ok(chunk)
        };
        let order =
            tree.map_or_else(|| hierarchy::order(&scene.instances), |tree| tree.order.clone());
        Ok(Self {
            chunks: order.chunks(CHUNK_INSTANCES).map(upload).collect::<Result<_, GpuError>>()?,
            bases: gpu.buffer(
                "bases",
                wgpu::BufferUsages::STORAGE,
                bytemuck::cast_slice(&scene.bases),
            ),
            handedness,
            tree: nodes.first().map(|root| root.key),
            shares: gpu.empty_buffer("shares", wgpu::BufferUsages::STORAGE, 4 * nodes.len().max(1)),
        })
    }
}

impl Chunk {
    fn upload(
        gpu: &Gpu,
        instances: &[Instance],
        mut leaves: Vec<u32>,
        lod_infos: &[LodInfo],
    ) -> Self {
        // No buffer may be empty.
        leaves.resize(leaves.len().max(1), 0);
        let (cells, usage) = (instances.len().div_ceil(CELL), wgpu::BufferUsages::STORAGE);
        let gathered = gpu.empty_buffer("gathered cells", usage, 4 * (1 + cells));
        let buffers = [
            gpu.buffer("instances", usage, bytemuck::cast_slice(instances)),
            gpu.empty_buffer("states", usage, cells * CELL * STATE_BYTES),
            gpu.buffer(
                "nodes",
                usage,
                bytemuck::cast_slice(&hierarchy::nodes(instances, lod_infos)),
            ),
            gathered.clone(),
            gpu.buffer("leaves", usage, bytemuck::cast_slice(&leaves)),
        ];
        let resources = buffers.iter().map(wgpu::Buffer::as_entire_binding);
        let group = bindings::group_of(gpu, &Population::layout(gpu), resources);
        Self { group, gathered, cells: cells as u32 }
    }

    pub fn regions(&self) -> u32 {
        self.cells.div_ceil(REGION as u32)
    }
}
