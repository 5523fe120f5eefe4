//! Cluster DAGs on the GPU. Compute shaders traverse a BVH, choose a cut through each DAG and write
//! one index buffer, which one indirect draw for each material then takes. No mesh shader is needed.
//!
//! `shaders/clusters/bindings.wgsl` defines the *quantised error* and the *cut threshold*.

pub(super) mod bvh;
pub mod page;
mod passes;
pub(super) mod readback;

use bytemuck::{Pod, Zeroable};
use glam::Mat4;
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

pub use self::bvh::ClusterObject;
use self::bvh::{ClusterBvh, NOT_RESIDENT};
pub use self::passes::ClusterPipelines;
use self::readback::COUNTS_OFFSET;
pub use self::readback::{ClusterReadback, StreamingFeedback};
use super::gpu_selector::uniform::SelectionUniform;
use super::pipelines::SurfaceShader;
use super::{
    BucketEncoder, DepthPyramid, FrameContext, FrameKind, Gpu, GpuError, bindings, materials,
};
use crate::lod::clusters::Group;
use crate::scene::{CASCADES, Scene};
use crate::select::{Bucket, ErrorTolerance, Rule};
use crate::settings::ViewMode;

/// A float's bits, shifted by this, count in sixteenths of an octave.
pub(super) const QUANTISATION_SHIFT: u32 = 19;
/// Under a budget the tolerance is an eighth of a pixel, and the cut threshold rises from there.
const BUDGET_ERROR_RATIO_PER_PX: f32 = 8.0;
const MAX_INSTANCES: usize = 1_000_000;
/// The limits on one frame, with its shadows. Past these, or an adapter's own, the cut gets coarser.
const MAX_TRIANGLES: u64 = 1 << 25;
const MAX_VISIBLE_CLUSTERS: u64 = 1 << 21;
const MAX_QUEUED_NODES: u64 = 1 << 22;
pub(super) const VISIBLE_CLUSTER_BYTES: usize = 24;

const CLUSTER_SHADER: SurfaceShader = SurfaceShader {
    file: "clusters/draw",
    bind_group_layouts: |gpu| vec![materials::layout(gpu), draw_layout(gpu)],
    vertex_buffers: &[],
};

/// `shaders/clusters/layout.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ClusterCullParams {
    pub previous_clip_from_offset: Mat4,
    pub error_ratio_per_px: f32,
    pub traversal_threshold: u32,
    pub group_count: u32,
    pub first_instance_node: u32,
    pub material_count: u32,
    pub tint: u32,
    pub has_previous_pyramid: u32,
    pub _padding: u32,
}

/// A page that has been read, and is ready for the pool.
pub struct LoadedPage {
    pub group: u32,
    /// Its address in the pool, in words.
    pub address: u32,
    pub words: Vec<u32>,
}

/// One scene's BVH, page pool and lists on the GPU.
pub struct ClusterScene {
    /// The next traversal skips groups whose quantised error is no greater than this. It follows
    /// the cut threshold, so that a small budget also means a short traversal.
    pub traversal_threshold: u32,
    bvh: ClusterBvh,
    material_count: u32,
    /// The buckets of every view there can be. Each has a material in place of an object.
    buckets: Vec<Bucket>,
    buffers: ClusterBuffers,
    draw_group: wgpu::BindGroup,
}

/// These are the bindings of `shaders/clusters/bindings.wgsl`.
struct ClusterBuffers {
    selection: wgpu::Buffer,
    params: wgpu::Buffer,
    nodes: wgpu::Buffer,
    instances: wgpu::Buffer,
    pool: wgpu::Buffer,
    counters: wgpu::Buffer,
    queue: wgpu::Buffer,
    visible_clusters: wgpu::Buffer,
    indices: wgpu::Buffer,
    indirect_args: wgpu::Buffer,
}

fn draw_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let types = [bindings::UNIFORM].into_iter().chain([bindings::READ; 3]);
    bindings::layout_of(gpu, "clusters", wgpu::ShaderStages::VERTEX, types)
}

impl ClusterScene {
    /// The pool starts empty. `objects` is indexed by object id, and the scene must have instances.
    pub fn new(
        gpu: &Gpu,
        objects: &[ClusterObject],
        material_count: usize,
        scene: &Scene,
        pool_words: u32,
    ) -> Result<Self, GpuError> {
        if scene.instances.len() > MAX_INSTANCES {
            return Err(GpuError::Unsupported(format!(
                "clusters are drawn for at most {MAX_INSTANCES} instances"
            )));
        }
        let (bvh, instances) = ClusterBvh::new(objects, scene);
        let sum_over_instances = |count: fn(&Group) -> u32| -> u64 {
            let of_object = |object: &ClusterObject| {
                object.dag.groups.iter().map(|g| u64::from(count(g))).sum()
            };
            let per_object: Vec<u64> = objects.iter().map(of_object).collect();
            scene.instances.iter().map(|instance| per_object[instance.object as usize]).sum()
        };
        let views = 1 + CASCADES as u64;
        let queued_nodes = (sum_over_instances(|_| 4) + 64).min(MAX_QUEUED_NODES);
        let clusters =
            (views * sum_over_instances(|group| group.clusters)).min(MAX_VISIBLE_CLUSTERS);
        let triangles = (views * sum_over_instances(|group| group.triangles)).min(MAX_TRIANGLES);
        let bucket_count = (Bucket::LATE_VIEW as u64 + 1) * 2 * material_count as u64;
        let counter_words = COUNTS_OFFSET as u64 / 4 + u64::from(bvh.group_count) + bucket_count;

        let storage = BufferUsages::STORAGE;
        let uniform = |label, bytes| gpu.empty_buffer(label, BufferUsages::UNIFORM, bytes);
        let array = |label, usage, count: u64, stride: usize| {
            let count = count.min(gpu.max_storage_binding_bytes() / stride as u64);
            gpu.empty_buffer(label, storage | usage, count as usize * stride)
        };
        let args_stride = size_of::<DrawIndexedIndirectArgs>();
        let buffers = ClusterBuffers {
            selection: uniform("selection", size_of::<SelectionUniform>()),
            params: uniform("cluster cull parameters", size_of::<ClusterCullParams>()),
            nodes: gpu.buffer("nodes", storage, bytemuck::cast_slice(&bvh.nodes)),
            instances: gpu.buffer("instances", storage, bytemuck::cast_slice(&instances)),
            pool: array("pool", storage, pool_words.into(), 4),
            counters: array("counters", BufferUsages::COPY_SRC, counter_words, 4),
            queue: array("queue", storage, queued_nodes, 8),
            visible_clusters: array("visible clusters", storage, clusters, VISIBLE_CLUSTER_BYTES),
            indices: array("indices", BufferUsages::INDEX, triangles, 12),
            indirect_args: array(
                "indirect arguments",
                BufferUsages::INDIRECT,
                bucket_count,
                args_stride,
            ),
        };
        let ClusterBuffers { params, instances, pool, visible_clusters, .. } = &buffers;
        let draw_group =
            bindings::buffers(gpu, &draw_layout(gpu), [params, instances, pool, visible_clusters]);
        gpu.check()?;
        Ok(Self {
            traversal_threshold: 0,
            bvh,
            material_count: material_count as u32,
            buckets: all_buckets(scene, material_count),
            buffers,
            draw_group,
        })
    }

    /// Copies pages into the pool, and marks the evicted groups as not resident.
    pub fn update_pool(&mut self, gpu: &Gpu, loaded: &[LoadedPage], evicted: &[u32]) {
        let nodes = &mut self.bvh.nodes;
        for &group in evicted {
            nodes[group as usize].first = NOT_RESIDENT;
        }
        for LoadedPage { group, address, words } in loaded {
            gpu.queue.write_buffer(
                &self.buffers.pool,
                4 * u64::from(*address),
                bytemuck::cast_slice(words),
            );
            nodes[*group as usize].first = *address;
        }
        let mut changed: Vec<_> =
            loaded.iter().map(|page| page.group).chain(evicted.iter().copied()).collect();
        changed.sort_unstable();
        changed.dedup();
        let values: Vec<_> = changed.iter().map(|&group| nodes[group as usize]).collect();
        gpu.scatter(&self.buffers.nodes, &changed, &values);
    }

    /// Uploads the frame's uniforms, and clears the counters and the indirect arguments.
    pub fn begin_frame(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameContext,
        pyramid: Option<&DepthPyramid>,
    ) {
        let input = &frame.selection;
        let previous_view = pyramid.and_then(|pyramid| pyramid.view);
        let params = ClusterCullParams {
            previous_clip_from_offset: previous_view.map_or(Mat4::ZERO, |previous| {
                previous.clip_from_offset * Mat4::from_translation(input.view.eye - previous.eye)
            }),
            error_ratio_per_px: match input.rule {
                Rule::Thresholds { lod_bias } => {
                    ErrorTolerance::of(input.settings).with_lod_bias(lod_bias).error_ratio(1.0)
                }
                _ => BUDGET_ERROR_RATIO_PER_PX,
            },
            traversal_threshold: self.traversal_threshold_for(frame),
            group_count: self.bvh.group_count,
            first_instance_node: self.bvh.first_instance_node,
            material_count: self.material_count,
            // The `TINT_*` constants of the shader.
            tint: match frame.settings.view.mode {
                ViewMode::Clusters => 1,
                ViewMode::Triangles => 2,
                ViewMode::Residency => 3,
                _ => 0,
            },
            has_previous_pyramid: previous_view.is_some().into(),
            _padding: 0,
        };
        let ClusterBuffers { counters, indirect_args, .. } = &self.buffers;
        gpu.queue.write_buffer(&self.buffers.params, 0, bytemuck::bytes_of(&params));
        let selection = SelectionUniform::new(input, input.lod_view);
        gpu.queue.write_buffer(&self.buffers.selection, 0, bytemuck::bytes_of(&selection));
        // The groups' priorities stay, so that they add up over a frame and its reference picture.
        encoder.clear_buffer(counters, 0, Some(COUNTS_OFFSET as u64));
        encoder.clear_buffer(
            counters,
            COUNTS_OFFSET as u64 + 4 * u64::from(self.bvh.group_count),
            None,
        );
        encoder.clear_buffer(indirect_args, 0, None);
    }

    fn traversal_threshold_for(&self, frame: &FrameContext) -> u32 {
        match (frame.kind, frame.selection.rule) {
            (FrameKind::Reference { .. }, _) => 0,
            // For clusters, λ is the screen-space error above which a group is open.
            (_, Rule::ValueThreshold(error_px, ..)) => {
                let ratio = (error_px * BUDGET_ERROR_RATIO_PER_PX).max(1.0);
                ratio.to_bits().saturating_sub(1f32.to_bits()) >> QUANTISATION_SHIFT
            }
            _ => self.traversal_threshold,
        }
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    pub fn bind(&self, commands: &mut wgpu::RenderPass) {
        commands.set_bind_group(2, &self.draw_group, &[]);
        commands.set_index_buffer(self.buffers.indices.slice(..), wgpu::IndexFormat::Uint32);
    }

    pub fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder) {
        let material = bucket.object;
        if encoder.set_material(&CLUSTER_SHADER, &encoder.resources().materials[material]) {
            let index = (2 * bucket.view + usize::from(bucket.mirrored))
                * self.material_count as usize
                + material;
            let offset = index * size_of::<DrawIndexedIndirectArgs>();
            encoder.commands.draw_indexed_indirect(&self.buffers.indirect_args, offset as u64);
        }
    }
}

/// A bucket for each view, each winding order that the scene has, and each material.
fn all_buckets(scene: &Scene, material_count: usize) -> Vec<Bucket> {
    let is_in_scene =
        |mirrored: &bool| scene.instances.iter().any(|one| one.is_mirrored() == *mirrored);
    let windings: Vec<_> = [false, true].into_iter().filter(is_in_scene).collect();
    let mut buckets = Vec::new();
    for view in 0..=Bucket::LATE_VIEW {
        for &mirrored in &windings {
            buckets.extend((0..material_count).map(|object| Bucket {
                view,
                object,
                mirrored,
                ..Bucket::default()
            }));
        }
    }
    buckets
}
