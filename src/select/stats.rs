//! The statistics of one frame's selection.

use super::cut::Proxies;
use super::{Shortfall, Workload};
use crate::settings::MAX_LEVELS;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelectionStats {
    /// An instance counts twice here during a dither.
    pub drawn: Workload,
    /// What would be drawn once every transition has ended.
    pub settled: Workload,
    /// What occlusion culling kept out of `drawn`.
    pub occluded: Workload,
    /// Pieces that the GPU had no room to list, and so did not draw. It makes room at once.
    pub overflow: u32,
    /// One for each material of each bucket that holds an instance.
    pub draws: u32,
    /// An instance in transition counts once, at the finer of its two levels.
    pub instances_per_level: [u32; MAX_LEVELS],
    pub in_transition: u32,
    /// Instances in view whose choice changed this frame.
    pub switches: u32,
    /// The largest ρ on screen; in a transition, that of the coarser level.
    pub max_error_px: f32,
    pub can_refine: bool,
    pub can_coarsen: bool,
    /// λ, under predictive selection: benefit per triangle.
    pub price: Option<f32>,
    /// Transitions that were cut short to keep the budget.
    pub cut_short: u32,
    pub shortfall: Option<Shortfall>,
    /// They count in all the above but the instances per level.
    pub proxies: Proxies,
    /// Of terrain, in the camera's view. They count as proxies do.
    pub patches: u32,
    pub clusters: ClusterCounts,
    /// The one instance that the GPU was asked about, and its place in its chain, if it showed.
    pub inspected: Option<(usize, f32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClusterCounts {
    /// In the camera's view.
    pub drawn: u32,
    /// Those of them that a missing page keeps coarse.
    pub starved: u32,
    /// The nodes of the hierarchy that were walked.
    pub visited: u32,
    /// Whether the GPU's lists were too short for the detail that was asked for.
    pub crowded: bool,
}

impl ClusterCounts {
    pub const CROWDED: &str =
        "the GPU cannot list so many clusters, so they are coarser than was asked";
}

impl SelectionStats {
    pub fn instances(&self) -> u32 {
        self.instances_per_level.iter().sum()
    }

    /// With what is drawn beside the instances.
    pub fn beside(self, other: Self) -> Self {
        Self {
            proxies: if other.proxies == Proxies::default() { self.proxies } else { other.proxies },
            patches: self.patches + other.patches,
            draws: self.draws + other.draws,
            ..self.merge(other)
        }
    }

    /// Adds up the counts of two chunks.
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.drawn += other.drawn;
        self.settled += other.settled;
        self.instances_per_level
            .iter_mut()
            .zip(other.instances_per_level)
            .for_each(|(sum, n)| *sum += n);
        self.in_transition += other.in_transition;
        self.switches += other.switches;
        self.max_error_px = self.max_error_px.max(other.max_error_px);
        self.can_refine |= other.can_refine;
        self.can_coarsen |= other.can_coarsen;
        self
    }
}

impl From<Proxies> for SelectionStats {
    fn from(proxies: Proxies) -> Self {
        let Proxies { drawn, settled, max_error_px, switches, in_transition, can_coarsen, .. } =
            proxies;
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
