//! Every bucket that a frame could fill, with its counter and its indirect arguments.

use wgpu::util::DrawIndexedIndirectArgs;

use super::readback::Counters;
use super::tables::LodTables;
use crate::render::{Gpu, Resources};
use crate::select::{Bucket, SelectionInput};
use crate::settings::Transition;

/// Three pipelines (settled, in transition and blended), each for two winding orders.
const KINDS_PER_TIER: usize = 6;

/// The settings that decide which buckets there are. A bucket is one level of one object, of one
/// *kind*: a view, a shading tier, a pipeline and a winding order.
#[derive(Clone, Copy, PartialEq)]
pub struct BucketLayout {
    cascades: usize,
    has_late_view: bool,
    shading_tiers: usize,
    transition: Transition,
}

pub struct IndirectBuffers {
    pub layout: BucketLayout,
    /// Finest levels first, which is roughly nearest first.
    pub buckets: Vec<Bucket>,
    pub counters: wgpu::Buffer,
    /// For each kind of bucket, the arguments of each submesh of each level of each object.
    pub args: wgpu::Buffer,
}

impl BucketLayout {
    pub fn of(input: &SelectionInput) -> Self {
        Self {
            cascades: input.cascades.len(),
            has_late_view: input.settings.occlusion_culling,
            shading_tiers: input.shading_tiers(),
            transition: input.transition.style,
        }
    }

    pub fn kinds(self) -> usize {
        let last_view = if self.has_late_view { Bucket::LATE_VIEW } else { self.cascades };
        (1 + last_view) * self.shading_tiers * KINDS_PER_TIER
    }

    /// `bucket_index` in `shaders/select/draw_list.wgsl` numbers kinds in the same way.
    pub fn kind_index(self, bucket: &Bucket) -> usize {
        let pipeline = usize::from(bucket.dithers) + usize::from(bucket.blends);
        (bucket.view * self.shading_tiers + bucket.tier) * KINDS_PER_TIER
            + 2 * pipeline
            + usize::from(bucket.mirrored)
    }

    /// One bucket for each view, tier and pipeline that can be in use.
    fn bucket_templates(self) -> Vec<Bucket> {
        let mut templates = Vec::new();
        for view in (0..=self.cascades).chain(self.has_late_view.then_some(Bucket::LATE_VIEW)) {
            let is_shadow = Bucket { view, ..Bucket::default() }.is_shadow();
            for tier in 0..if is_shadow { 1 } else { self.shading_tiers } {
                let settled = Bucket { view, tier, ..Bucket::default() };
                if self.transition != Transition::Hard {
                    let morphs = self.transition == Transition::Morph;
                    templates.push(Bucket { dithers: true, morphs, ..settled.clone() });
                }
                if self.transition == Transition::Blend && !is_shadow {
                    templates.push(Bucket { dithers: true, blends: true, ..settled.clone() });
                }
                templates.push(settled);
            }
        }
        templates
    }
}

impl IndirectBuffers {
    /// `windings` is [`super::gpu_scene::GpuScene::windings`].
    pub fn new(
        gpu: &Gpu,
        layout: BucketLayout,
        tables: &LodTables,
        resources: &Resources,
        windings: &[[bool; 2]],
    ) -> Self {
        let templates = layout.bucket_templates();
        let mut buckets = Vec::new();
        for (object, chain) in resources.chains.iter().enumerate() {
            for mirrored in [false, true].into_iter().filter(|&m| windings[object][usize::from(m)])
            {
                for level in 0..chain.levels.len() {
                    let bucket =
                        |template: &Bucket| Bucket { object, level, mirrored, ..template.clone() };
                    buckets.extend(templates.iter().map(bucket));
                }
            }
        }
        buckets.sort_by_key(|bucket| (bucket.level, layout.kind_index(bucket)));

        let levels = resources.chains.iter().flat_map(|chain| &chain.levels);
        let args_of_one_kind: Vec<_> = levels
            .flat_map(|level| &level.submeshes)
            .map(|submesh| DrawIndexedIndirectArgs {
                index_count: submesh.indices.len() as u32,
                first_index: submesh.indices.start,
                ..Default::default()
            })
            .collect();
        let storage = wgpu::BufferUsages::STORAGE;
        let counter_bytes = Counters::BUCKETS_OFFSET + 4 * layout.kinds() * tables.levels.len();
        Self {
            layout,
            buckets,
            counters: gpu.empty_buffer(
                "counters",
                storage | wgpu::BufferUsages::COPY_SRC,
                counter_bytes.next_multiple_of(8),
            ),
            args: gpu.buffer(
                "indirect arguments",
                storage | wgpu::BufferUsages::INDIRECT,
                bytemuck::cast_slice(&args_of_one_kind.repeat(layout.kinds())),
            ),
        }
    }

    /// Clears all but the first word, the knapsack's reserve, which is kept from frame to frame.
    pub fn clear_counters(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.counters, 4, None);
    }
}
