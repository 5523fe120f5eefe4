//! A scene's instances on the GPU, with their states. They are uploaded once.

use super::cells::{self, CELL_INSTANCES, REGION_CELLS};
use crate::lod::hlod::ProxyKey;
use crate::render::{Gpu, GpuError, bindings};
use crate::scene::Instance;
use crate::select::{LodInfo, SelectionInput};

/// Every adapter can bind this many. More would only make the upload take more memory.
const CHUNK_INSTANCES: usize = 1 << 20;
const STATE_BYTES: usize = 8;

pub struct GpuScene {
    pub chunks: Vec<GpuChunk>,
    pub bases: wgpu::Buffer,
    /// Indexed by object id: whether it has an instance that is not mirrored, and one that is.
    pub windings: Vec<[bool; 2]>,
    /// Under HLOD, instances are sorted by leaf. This is then the key of the tree's root.
    hlod_root: Option<ProxyKey>,
    /// For each node of that tree, the share of the dither values that proxies leave to its members.
    pub hlod_dither_shares: wgpu::Buffer,
}

/// As many instances as one bind group holds.
pub struct GpuChunk {
    pub group: wgpu::BindGroup,
    /// A count, and then the ids of the cells that passed culling in this frame.
    visible_cells: wgpu::Buffer,
    pub cell_count: u32,
}

impl GpuScene {
    pub fn chunk_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let types = [
            bindings::READ,       // chunk_instances
            bindings::READ_WRITE, // states
            bindings::READ_WRITE, // cull_nodes
            bindings::READ_WRITE, // visible_cells
            bindings::READ,       // hlod_leaves
        ];
        bindings::layout_of(gpu, "chunk", wgpu::ShaderStages::COMPUTE, types)
    }

    pub fn upload(
        gpu: &Gpu,
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> Result<Self, GpuError> {
        let scene = input.scene;
        let tree = input.open_leaves.as_ref().map(|open| &*open.tree);
        let mut windings = vec![[false; 2]; lod_infos.len()];
        for instance in &scene.instances {
            windings[instance.object as usize][usize::from(instance.is_mirrored())] = true;
        }
        let nodes = tree.map_or(&[][..], |tree| &tree.nodes);
        let leaves = (0..).zip(nodes).filter(|(_, node)| node.children.is_empty());
        let mut leaf_of_each =
            leaves.flat_map(|(id, leaf)| std::iter::repeat_n(id, leaf.members.len()));
        let upload_chunk = |indices: &[u32]| {
            let instances: Vec<_> =
                indices.iter().map(|&at| scene.instances[at as usize]).collect();
            let leaves = leaf_of_each.by_ref().take(indices.len()).collect();
            let chunk = GpuChunk::upload(gpu, &instances, leaves, lod_infos);
            // Waiting frees the staging memory before the next chunk takes as much again.
            gpu.wait_until_idle()?;
            Ok(chunk)
        };
        let order =
            tree.map_or_else(|| cells::morton_sorted(&scene.instances), |tree| tree.order.clone());
        let storage = wgpu::BufferUsages::STORAGE;
        Ok(Self {
            chunks: order
                .chunks(CHUNK_INSTANCES)
                .map(upload_chunk)
                .collect::<Result<_, GpuError>>()?,
            bases: gpu.buffer("bases", storage, bytemuck::cast_slice(&scene.bases)),
            windings,
            hlod_root: nodes.first().map(|root| root.key),
            hlod_dither_shares: gpu.empty_buffer(
                "HLOD dither shares",
                storage,
                4 * nodes.len().max(1),
            ),
        })
    }

    /// Without HLOD any order will do. With it, the instances must be sorted by its tree's leaves.
    pub fn is_ordered_for(&self, input: &SelectionInput) -> bool {
        input.open_leaves.as_ref().is_none_or(|open| self.hlod_root == Some(open.tree.nodes[0].key))
    }

    pub fn clear_visible_cells(&self, encoder: &mut wgpu::CommandEncoder) {
        for chunk in &self.chunks {
            encoder.clear_buffer(&chunk.visible_cells, 0, Some(4));
        }
    }
}

impl GpuChunk {
    fn upload(
        gpu: &Gpu,
        instances: &[Instance],
        mut hlod_leaves: Vec<u32>,
        lod_infos: &[LodInfo],
    ) -> Self {
        // A binding may not be empty.
        hlod_leaves.resize(hlod_leaves.len().max(1), 0);
        let cell_count = instances.len().div_ceil(CELL_INSTANCES);
        let usage = wgpu::BufferUsages::STORAGE;
        let visible_cells = gpu.empty_buffer("visible cells", usage, 4 * (1 + cell_count));
        let buffers = [
            &gpu.buffer("instances", usage, bytemuck::cast_slice(instances)),
            &gpu.empty_buffer("states", usage, cell_count * CELL_INSTANCES * STATE_BYTES),
            &gpu.buffer(
                "cull nodes",
                usage,
                bytemuck::cast_slice(&cells::cull_nodes(instances, lod_infos)),
            ),
            &visible_cells,
            &gpu.buffer("HLOD leaves", usage, bytemuck::cast_slice(&hlod_leaves)),
        ];
        let group = bindings::buffers(gpu, &GpuScene::chunk_layout(gpu), buffers);
        Self { group, visible_cells, cell_count: cell_count as u32 }
    }

    pub fn region_count(&self) -> u32 {
        self.cell_count.div_ceil(REGION_CELLS as u32)
    }
}
