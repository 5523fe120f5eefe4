//! The statistics of one frame's selection.

use serde::Serialize;

use super::Workload;
use super::hlod::ProxyStats;
use crate::settings::MAX_LEVELS;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelectionStats {
    /// What the frame draws. During a dither or a blend, an instance counts twice.
    pub drawn: Workload,
    /// What would be drawn once every transition has ended.
    pub settled: Workload,
    /// What occlusion culling kept out of `drawn`.
    pub occluded: Workload,
    /// Entries that did not fit the GPU's draw list, and so were not drawn. The list then grows.
    pub overflow: u32,
    /// Draw calls as an engine would count them: one for each node and material of each bucket that
    /// holds an instance. The renderer's own number differs.
    pub draws: u32,
    /// An instance in transition counts once, at the finer of its two levels.
    pub instances_per_level: [u32; MAX_LEVELS],
    pub in_transition: u32,
    /// Instances in view whose choice changed this frame.
    pub switches: u32,
    /// The largest screen-space error. In a chain's transition, that of the coarser level counts. A
    /// terrain patch counts with its own, however far it has morphed.
    pub max_error_px: f32,
    pub can_refine: bool,
    pub can_coarsen: bool,
    /// Under predictive selection, the value threshold λ: the least benefit per triangle that was
    /// taken.
    pub value_threshold: Option<f32>,
    /// Transitions that were cut short to keep the budget.
    pub cut_short: u32,
    pub shortfall: Option<Shortfall>,
    /// HLOD's own figures. Proxies also count in all the above, but for the instances per level.
    pub proxies: ProxyStats,
    /// Terrain patches in the camera's view. They count in the above as proxies do.
    pub patches: u32,
    pub clusters: ClusterCounts,
    /// Under selection on the GPU, the inspected instance and its fractional level, if it was
    /// drawn.
    pub inspected: Option<(usize, f32)>,
}

/// What happened because even the coarsest levels did not fit the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shortfall {
    Overran,
    /// This many instances were left out.
    Dropped(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClusterCounts {
    /// The clusters in the camera's view.
    pub drawn: u32,
    /// The drawn clusters that are too coarse because a page is missing.
    pub starved: u32,
    /// The BVH nodes that the traversal reached.
    pub visited: u32,
    /// Whether the GPU's lists were too short for the detail that was asked for.
    pub buffers_full: bool,
}

impl ClusterCounts {
    pub const BUFFERS_FULL_WARNING: &str =
        "the GPU cannot list so many clusters, so they are coarser than was asked";
}

impl SelectionStats {
    pub fn instances(&self) -> u32 {
        self.instances_per_level.iter().sum()
    }

    /// Adds the statistics of the techniques that selected earlier in the frame. What cannot be
    /// added up, such as λ, stays as it is in `self`.
    pub fn combined_with(self, other: Self) -> Self {
        Self {
            proxies: if other.proxies == ProxyStats::default() {
                self.proxies
            } else {
                other.proxies
            },
            patches: self.patches + other.patches,
            draws: self.draws + other.draws,
            ..self.merge_chunks(other)
        }
    }

    pub(super) fn merge_chunks(mut self, other: Self) -> Self {
        self.drawn += other.drawn;
        self.settled += other.settled;
        for (sum, count) in self.instances_per_level.iter_mut().zip(other.instances_per_level) {
            *sum += count;
        }
        self.in_transition += other.in_transition;
        self.switches += other.switches;
        self.max_error_px = self.max_error_px.max(other.max_error_px);
        self.can_refine |= other.can_refine;
        self.can_coarsen |= other.can_coarsen;
        self
    }
}

impl From<ProxyStats> for SelectionStats {
    fn from(proxies: ProxyStats) -> Self {
        let ProxyStats {
            drawn, settled, max_error_px, switches, in_transition, can_coarsen, ..
        } = proxies;
        Self {
            drawn,
            settled,
            draws: drawn.instances,
            max_error_px,
            switches,
            in_transition,
            can_refine: proxies.count > 0,
            can_coarsen,
            proxies,
            ..Self::default()
        }
    }
}
