//! The compute pipelines of selection, and the order in which they run.

use super::hierarchy::CELL;
use super::population::{Chunk, Population};
use crate::render::shaders::Shader;
use crate::render::{Gpu, bindings};
use crate::select::Rule;

pub const THREADS: u32 = 64;
/// Each further round of the auction spends most of what the last left over.
const ROUNDS: usize = 4;

pub struct Stages {
    pub layout: wgpu::BindGroupLayout,
    gather: wgpu::ComputePipeline,
    weigh: wgpu::ComputePipeline,
    offer_detail: wgpu::ComputePipeline,
    bid: wgpu::ComputePipeline,
    clear: wgpu::ComputePipeline,
    buy: wgpu::ComputePipeline,
    advance: wgpu::ComputePipeline,
    offer_transitions: wgpu::ComputePipeline,
    /// `count`, `allot` and `emit`, early and late.
    listing: [[wgpu::ComputePipeline; 3]; 2],
    /// Enough to keep the adapter busy. Beyond that, each thread takes more instances.
    most_groups: u32,
}

/// A compute pass with group 0 bound.
pub struct Run<'a, 'pass> {
    pub stages: &'a Stages,
    pub commands: &'a mut wgpu::ComputePass<'pass>,
    pub chunks: &'a [Chunk],
    /// The levels of all objects, and the kinds of bucket.
    pub buckets: [u32; 2],
}

impl Stages {
    pub fn new(gpu: &Gpu) -> Self {
        let buffers = [true, true, true, true, false, false, false].map(bindings::storage);
        let types = [bindings::UNIFORM]
            .into_iter()
            .chain(buffers)
            .chain([bindings::texture_2d(false, false)]);
        let layout = bindings::layout_of(gpu, "select", wgpu::ShaderStages::COMPUTE, types);
        let shader = Shader::new(gpu, Shader::SELECT, &[&layout, &Population::layout(gpu)]);
        let stage = |entry_point| shader.compute(gpu, entry_point, &[]);
        Self {
            gather: stage("gather"),
            weigh: stage("weigh"),
            offer_detail: stage("offer_detail"),
            bid: stage("bid"),
            clear: stage("clear"),
            buy: stage("buy"),
            advance: stage("advance"),
            offer_transitions: stage("offer_transitions"),
            listing: [0.0, 1.0].map(|late| {
                ["count", "allot", "emit"].map(|name| shader.compute(gpu, name, &[("LATE", late)]))
            }),
            most_groups: if gpu.is_software() { 128 } else { 1024 },
            layout,
        }
    }
}

impl Run<'_, '_> {
    /// Culls, chooses, and moves transitions on.
    pub fn choose(&mut self, rule: Rule) {
        let stages = self.stages;
        self.over_chunks(&stages.gather, Chunk::regions);
        if let Rule::Budget(..) | Rule::Price(..) = rule {
            self.over_instances(&stages.weigh);
            self.once(&stages.offer_detail, [1, 1]);
        }
        match rule {
            Rule::Budget(..) => {
                for _ in 0..ROUNDS {
                    self.over_instances(&stages.bid);
                    self.once(&stages.clear, [1, 1]);
                    self.over_instances(&stages.buy);
                }
            }
            Rule::Price(..) => self.over_instances(&stages.buy),
            Rule::Level(_) | Rule::Thresholds { .. } => {}
        }
        self.over_instances(&stages.advance);
        if let Rule::Budget(..) = rule {
            self.once(&stages.offer_transitions, [1, 1]);
            self.once(&stages.clear, [1, 1]);
        }
    }

    /// Fills the list and the indirect draws.
    pub fn list(&mut self, late: bool) {
        let [count, allot, emit] = &self.stages.listing[usize::from(late)];
        let [levels, kinds] = self.buckets;
        self.over_instances(count);
        self.once(allot, [levels.div_ceil(THREADS), kinds]);
        self.over_instances(emit);
    }

    fn over_instances(&mut self, stage: &wgpu::ComputePipeline) {
        let most = self.stages.most_groups;
        self.over_chunks(stage, |chunk| (chunk.cells * CELL as u32 / THREADS).min(most));
    }

    fn over_chunks(&mut self, stage: &wgpu::ComputePipeline, groups: impl Fn(&Chunk) -> u32) {
        self.commands.set_pipeline(stage);
        for chunk in self.chunks {
            self.commands.set_bind_group(1, &chunk.group, &[]);
            self.commands.dispatch_workgroups(groups(chunk), 1, 1);
        }
    }

    fn once(&mut self, stage: &wgpu::ComputePipeline, [x, y]: [u32; 2]) {
        self.commands.set_pipeline(stage);
        self.commands.dispatch_workgroups(x, y, 1);
    }
}
