//! The compute pipelines that choose clusters, and the order in which they run.

use super::{Buffers, Clusters};
use crate::render::pyramid::Pyramid;
use crate::render::shaders::Shader;
use crate::render::{Gpu, bindings};

pub struct Stages {
    layout: wgpu::BindGroupLayout,
    no_pyramid: wgpu::TextureView,
    next_level: wgpu::ComputePipeline,
    descend: wgpu::ComputePipeline,
    count: wgpu::ComputePipeline,
    set_bar: wgpu::ComputePipeline,
    /// Picking, `allot` and `write_indices`: early and late.
    listing: [[wgpu::ComputePipeline; 3]; 2],
    /// Enough to keep the adapter busy. Each thread strides through whatever work there is. Idle
    /// ones cost a software adapter time, but with fewer its loops reach their limit of 65,535.
    workgroups: u32,
}

impl Stages {
    pub fn new(gpu: &Gpu) -> Self {
        let buffers = [true, true, true, false, false, false, false, false].map(bindings::storage);
        let types = [bindings::UNIFORM; 2]
            .into_iter()
            .chain(buffers)
            .chain([bindings::texture_2d(false, false)]);
        let layout = bindings::layout_of(gpu, "clusters", wgpu::ShaderStages::COMPUTE, types);
        let shader = Shader::new(gpu, Shader::CHOOSE_CLUSTERS, &[&layout]);
        let stage = |entry_point| shader.compute(gpu, entry_point, &[]);
        Self {
            next_level: stage("next_level"),
            descend: stage("descend"),
            count: stage("count"),
            set_bar: stage("set_bar"),
            listing: [("pick", 0.0), ("pick_late", 1.0)].map(|(pick, late)| {
                [pick, "allot", "write_indices"]
                    .map(|name| shader.compute(gpu, name, &[("LATE", late)]))
            }),
            workgroups: if gpu.is_software() { 16 } else { 2048 },
            no_pyramid: Pyramid::none(gpu),
            layout,
        }
    }

    /// Lists the casters, and all that is in view but what the last pyramid hides.
    pub fn choose(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        clusters: &Clusters,
        pyramid: Option<&Pyramid>,
    ) {
        self.bind(gpu, commands, clusters, pyramid);
        for _ in 0..clusters.tree.height {
            run(commands, &self.next_level, 1);
            run(commands, &self.descend, self.workgroups);
        }
        run(commands, &self.count, self.workgroups);
        run(commands, &self.set_bar, 1);
        self.list(commands, false);
    }

    /// Once the pyramid is built anew: lists what has come out of hiding.
    pub fn choose_late(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        clusters: &Clusters,
        pyramid: &Pyramid,
    ) {
        self.bind(gpu, commands, clusters, Some(pyramid));
        self.list(commands, true);
    }

    fn list(&self, commands: &mut wgpu::ComputePass, late: bool) {
        let [pick, allot, write_indices] = &self.listing[usize::from(late)];
        run(commands, pick, self.workgroups);
        run(commands, allot, 1);
        run(commands, write_indices, 4 * self.workgroups);
    }

    fn bind(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::ComputePass,
        clusters: &Clusters,
        pyramid: Option<&Pyramid>,
    ) {
        let Buffers {
            request,
            survey,
            nodes,
            instances,
            pool,
            ledger,
            queue,
            picks,
            indices,
            arguments,
        } = &clusters.buffers;
        let buffers =
            [request, survey, nodes, instances, pool, ledger, queue, picks, indices, arguments];
        let mips = wgpu::BindingResource::TextureView(
            pyramid.map_or(&self.no_pyramid, |pyramid| &pyramid.mips),
        );
        let bound = buffers.map(wgpu::Buffer::as_entire_binding).into_iter().chain([mips]);
        commands.set_bind_group(0, &bindings::group_of(gpu, &self.layout, bound), &[]);
    }
}

fn run(commands: &mut wgpu::ComputePass, pipeline: &wgpu::ComputePipeline, workgroups: u32) {
    commands.set_pipeline(pipeline);
    commands.dispatch_workgroups(workgroups, 1, 1);
}
