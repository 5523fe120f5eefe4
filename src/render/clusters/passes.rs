//! The compute pipelines of `shaders/clusters/`, and the order in which they run.

use super::ClusterScene;
use crate::render::pipelines::Shader;
use crate::render::{DepthPyramid, Gpu, bindings};

/// Each pipeline has the name of its entry point.
pub struct ClusterPipelines {
    layout: wgpu::BindGroupLayout,
    placeholder_pyramid: wgpu::TextureView,
    start_level: wgpu::ComputePipeline,
    expand_level: wgpu::ComputePipeline,
    build_cut_histogram: wgpu::ComputePipeline,
    find_cut_threshold: wgpu::ComputePipeline,
    early: IndexPipelines,
    late: IndexPipelines,
    /// Enough to keep the adapter busy, since each thread strides through whatever work there is.
    /// Idle ones cost a software adapter time, but with fewer its loops reach their limit of 65,535.
    workgroups: u32,
}

/// The passes that go from the cut to the index buffer, in one half of occlusion culling.
struct IndexPipelines {
    list_clusters: wgpu::ComputePipeline,
    allocate_buckets: wgpu::ComputePipeline,
    write_indices: wgpu::ComputePipeline,
}

impl ClusterPipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let types = [
            bindings::UNIFORM,                  // selection
            bindings::UNIFORM,                  // params
            bindings::READ,                     // nodes
            bindings::READ,                     // instances
            bindings::READ,                     // pool
            bindings::READ_WRITE,               // counters
            bindings::READ_WRITE,               // queue
            bindings::READ_WRITE,               // visible_clusters
            bindings::READ_WRITE,               // indices
            bindings::READ_WRITE,               // indirect_args
            bindings::texture_2d(false, false), // depth_pyramid
        ];
        let layout = bindings::layout_of(gpu, "clusters", wgpu::ShaderStages::COMPUTE, types);
        let traverse = Shader::new(gpu, "clusters/traverse", &[&layout]);
        let cut = Shader::new(gpu, "clusters/cut", &[&layout]);
        let index_pipelines = |list_clusters, is_late: bool| {
            let pipeline =
                |entry_point| cut.compute_pipeline(gpu, entry_point, &[("LATE", is_late.into())]);
            IndexPipelines {
                list_clusters: pipeline(list_clusters),
                allocate_buckets: pipeline("allocate_buckets"),
                write_indices: pipeline("write_indices"),
            }
        };
        Self {
            start_level: traverse.compute_pipeline(gpu, "start_level", &[]),
            expand_level: traverse.compute_pipeline(gpu, "expand_level", &[]),
            build_cut_histogram: cut.compute_pipeline(gpu, "build_cut_histogram", &[]),
            find_cut_threshold: cut.compute_pipeline(gpu, "find_cut_threshold", &[]),
            early: index_pipelines("list_clusters", false),
            late: index_pipelines("list_disoccluded_clusters", true),
            workgroups: if gpu.is_software() { 16 } else { 2048 },
            placeholder_pyramid: DepthPyramid::placeholder(gpu),
            layout,
        }
    }

    /// Chooses the cut, and lists all of it but what the last frame's pyramid hides from the camera.
    pub fn select_early(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        scene: &ClusterScene,
        pyramid: Option<&DepthPyramid>,
    ) {
        self.bind(gpu, commands, scene, pyramid);
        for _ in 0..scene.bvh.height {
            dispatch(commands, &self.start_level, 1);
            dispatch(commands, &self.expand_level, self.workgroups);
        }
        dispatch(commands, &self.build_cut_histogram, self.workgroups);
        dispatch(commands, &self.find_cut_threshold, 1);
        self.fill_index_buffer(commands, &self.early);
    }

    /// Lists the deferred clusters that this frame's pyramid does not hide.
    pub fn select_late(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        scene: &ClusterScene,
        pyramid: &DepthPyramid,
    ) {
        self.bind(gpu, commands, scene, Some(pyramid));
        self.fill_index_buffer(commands, &self.late);
    }

    fn fill_index_buffer(&self, commands: &mut wgpu::ComputePass, pipelines: &IndexPipelines) {
        dispatch(commands, &pipelines.list_clusters, self.workgroups);
        dispatch(commands, &pipelines.allocate_buckets, 1);
        dispatch(commands, &pipelines.write_indices, 4 * self.workgroups);
    }

    fn bind(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        scene: &ClusterScene,
        pyramid: Option<&DepthPyramid>,
    ) {
        let buffers = &scene.buffers;
        let in_order = [
            &buffers.selection,
            &buffers.params,
            &buffers.nodes,
            &buffers.instances,
            &buffers.pool,
            &buffers.counters,
            &buffers.queue,
            &buffers.visible_clusters,
            &buffers.indices,
            &buffers.indirect_args,
        ];
        let mips = pyramid.map_or(&self.placeholder_pyramid, |pyramid| &pyramid.mips);
        let resources = in_order.map(wgpu::Buffer::as_entire_binding).into_iter();
        let resources = resources.chain([wgpu::BindingResource::TextureView(mips)]);
        commands.set_bind_group(0, &bindings::group_of(gpu, &self.layout, resources), &[]);
    }
}

fn dispatch(commands: &mut wgpu::ComputePass, pipeline: &wgpu::ComputePipeline, workgroups: u32) {
    commands.set_pipeline(pipeline);
    commands.dispatch_workgroups(workgroups, 1, 1);
}
