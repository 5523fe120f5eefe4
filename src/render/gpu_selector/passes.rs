//! The compute pipelines of `shaders/select/`, and the order in which they run.

use super::cells::CELL_INSTANCES;
use super::gpu_scene::{GpuChunk, GpuScene};
use crate::render::pipelines::Shader;
use crate::render::{Gpu, bindings};
use crate::select::Rule;

pub const WORKGROUP_SIZE: u32 = 64;
/// Each further round of the knapsack spends most of what the last left over.
const KNAPSACK_ROUNDS: usize = 4;

/// Each pipeline has the name of its entry point.
pub struct SelectionPipelines {
    pub layout: wgpu::BindGroupLayout,
    cull_cells: wgpu::ComputePipeline,
    plan_cheapest_levels: wgpu::ComputePipeline,
    start_level_knapsack: wgpu::ComputePipeline,
    build_budget_histogram: wgpu::ComputePipeline,
    find_value_threshold: wgpu::ComputePipeline,
    accept_candidates: wgpu::ComputePipeline,
    choose_levels: wgpu::ComputePipeline,
    start_transition_knapsack: wgpu::ComputePipeline,
    pub early_draw_list: DrawListPipelines,
    pub late_draw_list: DrawListPipelines,
    /// Enough to keep the adapter busy. Beyond that, each thread takes more instances.
    max_workgroups: u32,
}

pub struct DrawListPipelines {
    count_entries: wgpu::ComputePipeline,
    allocate_buckets: wgpu::ComputePipeline,
    write_entries: wgpu::ComputePipeline,
    trim_buckets: wgpu::ComputePipeline,
    #[cfg(test)]
    fault: Option<crate::render::fault::Fault>,
}

impl SelectionPipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let types = [
            bindings::UNIFORM,                  // selection
            bindings::READ,                     // objects
            bindings::READ,                     // levels
            bindings::READ,                     // bases
            bindings::READ,                     // hlod_dither_shares
            bindings::READ_WRITE,               // counters
            bindings::READ_WRITE,               // draw_list
            bindings::READ_WRITE,               // indirect_args
            bindings::texture_2d(false, false), // depth_pyramid
        ];
        let layout = bindings::layout_of(gpu, "select", wgpu::ShaderStages::COMPUTE, types);
        let chunk_layout = GpuScene::chunk_layout(gpu);
        let shader = |name| Shader::new(gpu, name, &[&layout, &chunk_layout]);

        let predictive = shader("select/predictive");
        let predictive = |entry_point| predictive.compute_pipeline(gpu, entry_point, &[]);
        let draw_list = shader("select/draw_list");
        let draw_list = |is_late: bool| {
            let pipeline = |entry_point| {
                draw_list.compute_pipeline(gpu, entry_point, &[("LATE", is_late.into())])
            };
            DrawListPipelines {
                count_entries: pipeline("count_entries"),
                allocate_buckets: pipeline("allocate_buckets"),
                write_entries: pipeline("write_entries"),
                trim_buckets: pipeline("trim_buckets"),
                #[cfg(test)]
                fault: gpu.fault,
            }
        };
        Self {
            cull_cells: shader("select/cull_cells").compute_pipeline(gpu, "cull_cells", &[]),
            plan_cheapest_levels: predictive("plan_cheapest_levels"),
            start_level_knapsack: predictive("start_level_knapsack"),
            build_budget_histogram: predictive("build_budget_histogram"),
            find_value_threshold: predictive("find_value_threshold"),
            accept_candidates: predictive("accept_candidates"),
            choose_levels: shader("select/choose_levels").compute_pipeline(
                gpu,
                "choose_levels",
                &[],
            ),
            start_transition_knapsack: predictive("start_transition_knapsack"),
            early_draw_list: draw_list(false),
            late_draw_list: draw_list(true),
            max_workgroups: if gpu.is_software() { 128 } else { 1024 },
            layout,
        }
    }
}

/// Records dispatches into a compute pass that has bind group 0 set.
pub struct PassRecorder<'a, 'pass> {
    pub pipelines: &'a SelectionPipelines,
    pub commands: &'a mut wgpu::ComputePass<'pass>,
    pub chunks: &'a [GpuChunk],
    /// The levels of all objects together.
    pub level_count: u32,
    pub bucket_kinds: u32,
}

impl PassRecorder<'_, '_> {
    pub fn cull_and_choose_levels(&mut self, rule: Rule) {
        let pipelines = self.pipelines;
        self.dispatch_per_chunk(&pipelines.cull_cells, GpuChunk::region_count);
        match rule {
            Rule::ForcedLevel(_) | Rule::Thresholds { .. } => {
                self.dispatch_over_instances(&pipelines.choose_levels);
            }
            Rule::ValueThreshold(..) => {
                self.dispatch_over_instances(&pipelines.plan_cheapest_levels);
                self.dispatch(&pipelines.start_level_knapsack, [1, 1]);
                self.dispatch_over_instances(&pipelines.accept_candidates);
                self.dispatch_over_instances(&pipelines.choose_levels);
            }
            Rule::Budget(..) => {
                self.dispatch_over_instances(&pipelines.plan_cheapest_levels);
                self.dispatch(&pipelines.start_level_knapsack, [1, 1]);
                for _ in 0..KNAPSACK_ROUNDS {
                    self.dispatch_over_instances(&pipelines.build_budget_histogram);
                    self.dispatch(&pipelines.find_value_threshold, [1, 1]);
                    self.dispatch_over_instances(&pipelines.accept_candidates);
                }
                self.dispatch_over_instances(&pipelines.choose_levels);
                self.dispatch(&pipelines.start_transition_knapsack, [1, 1]);
                self.dispatch(&pipelines.find_value_threshold, [1, 1]);
            }
        }
    }

    /// Fills the draw list and the indirect arguments.
    pub fn fill_draw_list(&mut self, pipelines: &DrawListPipelines) {
        self.dispatch_over_instances(&pipelines.count_entries);
        let per_bucket = [self.level_count.div_ceil(WORKGROUP_SIZE), self.bucket_kinds];
        self.dispatch(&pipelines.allocate_buckets, per_bucket);
        #[cfg(not(test))]
        self.dispatch_over_instances(&pipelines.write_entries);
        #[cfg(test)]
        for _ in 0..pipelines.fault.map_or(1, |fault| fault.entry_writes()) {
            self.dispatch_over_instances(&pipelines.write_entries);
        }
        self.dispatch(&pipelines.trim_buckets, per_bucket);
    }

    fn dispatch_over_instances(&mut self, pipeline: &wgpu::ComputePipeline) {
        let max_workgroups = self.pipelines.max_workgroups;
        self.dispatch_per_chunk(pipeline, |chunk| {
            (chunk.cell_count * CELL_INSTANCES as u32 / WORKGROUP_SIZE).min(max_workgroups)
        });
    }

    fn dispatch_per_chunk(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        workgroups: impl Fn(&GpuChunk) -> u32,
    ) {
        self.commands.set_pipeline(pipeline);
        for chunk in self.chunks {
            self.commands.set_bind_group(1, &chunk.group, &[]);
            self.commands.dispatch_workgroups(workgroups(chunk), 1, 1);
        }
    }

    fn dispatch(&mut self, pipeline: &wgpu::ComputePipeline, [x, y]: [u32; 2]) {
        self.commands.set_pipeline(pipeline);
        self.commands.dispatch_workgroups(x, y, 1);
    }
}
