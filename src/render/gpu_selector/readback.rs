//! Reading a frame's statistics back from the counters of `shaders/select/counters.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::render::buffers::Readback;
use crate::render::{FrameContext, Gpu};
use crate::scene::View;
use crate::select::{BINS, SelectionStats, Shortfall, Workload};
use crate::settings::MAX_LEVELS;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct KnapsackState {
    pub reserve: f32,
    pub value_threshold: f32,
    /// The fields that only the shaders use.
    pub _shader_only: [u32; 10],
    pub overloaded: u32,
    pub _padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct StatCounters {
    pub entries: u32,
    pub draws: u32,
    pub in_transition: u32,
    pub switches: u32,
    pub max_error_px: f32,
    pub can_refine: u32,
    pub can_coarsen: u32,
    pub cut_short: u32,
    pub dropped: u32,
    pub inspected: f32,
    pub instances_per_level: [u32; MAX_LEVELS],
}

/// The start of the shaders' `Counters`, as far as it is read back.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Counters {
    pub knapsack: KnapsackState,
    pub stats: StatCounters,
    /// The workloads that are drawn, settled and occluded.
    pub sums: [[u64; 5]; 3],
}

impl Counters {
    /// Where the buckets' counters begin: after the workloads' sums and the knapsack's histogram.
    pub const BUCKETS_OFFSET: usize =
        std::mem::offset_of!(Self, sums) + size_of::<u64>() * (FIRST_BIN + BINS);
}

/// Where the histogram begins among the shaders' sums: after five workloads of five sums each.
pub const FIRST_BIN: usize = 25;

/// A copy of the counters on its way to the CPU, with what is needed to decode it.
pub struct StatsReadback {
    readback: Readback,
    view: View,
    is_predictive: bool,
    inspected: Option<usize>,
    draw_list_capacity: u32,
}

impl StatsReadback {
    pub fn start(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        counters: &wgpu::Buffer,
        frame: &FrameContext,
        draw_list_capacity: u32,
    ) -> Self {
        Self {
            readback: Readback::start(gpu, encoder, counters, size_of::<Counters>()),
            view: *frame.selection.view,
            is_predictive: frame.selection.rule.is_predictive(),
            inspected: frame.inspected,
            draw_list_capacity,
        }
    }

    /// Call once the frame has finished. Also returns how many entries the draw list needed.
    pub fn finish(self) -> Option<(SelectionStats, u32)> {
        let Counters { knapsack, stats, sums } =
            self.readback.read(bytemuck::pod_read_unaligned)?;
        let [drawn, settled, occluded] =
            sums.map(|[instances, triangles, pixels, matte, per_vertex]| {
                let cheap_pixels = Vec2::new(matte as f32, per_vertex as f32);
                Workload {
                    instances: instances as u32,
                    triangles,
                    pixels: pixels as f32,
                    cheap_pixels,
                }
                .without_overdraw(&self.view)
            });
        let decoded = SelectionStats {
            drawn,
            settled,
            occluded,
            overflow: stats.entries.saturating_sub(self.draw_list_capacity),
            draws: stats.draws,
            instances_per_level: stats.instances_per_level,
            in_transition: stats.in_transition,
            switches: stats.switches,
            max_error_px: stats.max_error_px,
            can_refine: stats.can_refine != 0,
            can_coarsen: stats.can_coarsen != 0,
            value_threshold: self.is_predictive.then_some(knapsack.value_threshold),
            cut_short: stats.cut_short,
            shortfall: (knapsack.overloaded != 0).then_some(match stats.dropped {
                0 => Shortfall::Overran,
                count => Shortfall::Dropped(count),
            }),
            inspected: self
                .inspected
                .filter(|_| stats.inspected > 0.0)
                .map(|index| (index, stats.inspected - 1.0)),
            ..SelectionStats::default()
        };
        Some((decoded, stats.entries))
    }
}
