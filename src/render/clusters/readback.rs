//! Reading back a frame's cluster statistics, and the pages that it needed.

use bytemuck::{Pod, Zeroable};

use super::{BUDGET_ERROR_RATIO_PER_PX, ClusterScene, QUANTISATION_SHIFT};
use crate::render::buffers::Readback;
use crate::render::{FrameContext, Gpu};
use crate::scene::View;
use crate::select::{ClusterCounts, Rule, SelectionStats, Shortfall, Workload};

pub const ROOT_QUANTISED_ERROR: usize = 512;
/// The offset of `counts` in the shaders' `ClusterCounters`.
pub const COUNTS_OFFSET: usize =
    size_of::<ClusterStatCounters>() + 8 + 8 * (ROOT_QUANTISED_ERROR + 1);
/// The next traversal goes this far below the cut threshold, in steps of quantised error.
const TRAVERSAL_MARGIN: u32 = 8;
/// It goes this far instead if the last traversal's own threshold limited the cut.
const TRAVERSAL_DESCENT: u32 = 16;

/// `shaders/clusters/bindings.wgsl` describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ClusterStatCounters {
    pub cut_threshold: u32,
    pub over_budget: u32,
    pub buffers_full: u32,
    pub draws: u32,
    pub min_cut_threshold: u32,
    pub queued: u32,
    pub visible_cluster_count: u32,
    pub instance_count: u32,
    pub pixels: u32,
    pub triangles: u32,
    pub occluded_triangles: u32,
    pub drawn_clusters: u32,
    pub starved_clusters: u32,
    pub max_error_px: f32,
    pub can_refine: u32,
    pub can_coarsen: u32,
}

/// What streaming and the next traversal learn from a frame.
#[derive(Clone, Debug)]
pub struct StreamingFeedback {
    /// Each group that was needed, and its greatest quantised error in any instance.
    pub priorities: Vec<(u32, u32)>,
    /// The next [`ClusterScene::traversal_threshold`].
    pub traversal_threshold: u32,
    /// Whether the traversal's threshold, and not the budget, limited the detail.
    pub could_be_finer: bool,
}

/// A copy of the counters on its way to the CPU, with what is needed to decode it.
pub struct ClusterReadback {
    readback: Readback,
    view: View,
    rule: Rule,
    traversal_threshold: u32,
}

impl ClusterReadback {
    /// Also clears the groups' priorities for the next frame.
    pub fn start(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        scene: &ClusterScene,
        frame: &FrameContext,
    ) -> Self {
        let bytes = COUNTS_OFFSET + 4 * scene.bvh.group_count as usize;
        let readback = Readback::start(gpu, encoder, &scene.buffers.counters, bytes);
        encoder.clear_buffer(&scene.buffers.counters, 0, Some(bytes as u64));
        Self {
            readback,
            view: *frame.selection.view,
            rule: frame.selection.rule,
            traversal_threshold: scene.traversal_threshold_for(frame),
        }
    }

    /// Call once the frame has finished.
    pub fn finish(self) -> Option<(SelectionStats, StreamingFeedback)> {
        self.readback.read(|bytes| {
            let counters = bytemuck::pod_read_unaligned(&bytes[..size_of::<ClusterStatCounters>()]);
            let words =
                bytes[COUNTS_OFFSET..].as_chunks().0.iter().copied().map(u32::from_le_bytes);
            let priorities = (0..).zip(words).filter(|&(_, priority)| priority > 0).collect();
            (self.stats(&counters), self.feedback(&counters, priorities))
        })
    }

    fn stats(&self, counters: &ClusterStatCounters) -> SelectionStats {
        let drawn = Workload {
            instances: counters.instance_count,
            triangles: counters.triangles.into(),
            pixels: 16.0 * counters.pixels as f32,
            ..Workload::default()
        };
        let drawn = drawn.without_overdraw(&self.view);
        // Without a budget, only full buffers raise the cut threshold.
        let buffers_full =
            counters.buffers_full != 0 || !self.rule.is_predictive() && counters.cut_threshold > 0;
        let cut_ratio =
            f32::from_bits(1f32.to_bits() + (counters.cut_threshold << QUANTISATION_SHIFT));
        let mut stats = SelectionStats {
            drawn,
            settled: drawn,
            occluded: Workload {
                triangles: counters.occluded_triangles.into(),
                ..Workload::default()
            },
            draws: counters.draws,
            max_error_px: counters.max_error_px,
            can_refine: counters.can_refine != 0 && !buffers_full,
            can_coarsen: counters.can_coarsen != 0,
            // For clusters, λ is the screen-space error above which a group is open.
            value_threshold: self
                .rule
                .is_predictive()
                .then_some(cut_ratio / BUDGET_ERROR_RATIO_PER_PX),
            shortfall: (counters.over_budget != 0).then_some(Shortfall::Overran),
            clusters: ClusterCounts {
                drawn: counters.drawn_clusters,
                starved: counters.starved_clusters,
                visited: counters.queued,
                buffers_full,
            },
            ..SelectionStats::default()
        };
        stats.instances_per_level[0] = counters.instance_count;
        stats
    }

    fn feedback(
        &self,
        counters: &ClusterStatCounters,
        priorities: Vec<(u32, u32)>,
    ) -> StreamingFeedback {
        let could_be_finer = counters.cut_threshold == self.traversal_threshold
            && self.traversal_threshold > 0
            && !matches!(self.rule, Rule::ValueThreshold(..));
        let steps_below = if could_be_finer { TRAVERSAL_DESCENT } else { TRAVERSAL_MARGIN };
        let traversal_threshold = counters.cut_threshold.saturating_sub(steps_below);
        StreamingFeedback { priorities, traversal_threshold, could_be_finer }
    }
}
