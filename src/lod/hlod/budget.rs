//! Sharing the memory budget among a tree's proxies, before any of them is built.

use crate::settings::{HlodSettings, ProxyMode};

/// The memory budgeted for each triangle. Three vertices and their indices take 276 bytes on the
/// CPU and GPU together. The rest pays for at least 18 texels, and the smallest chart has 16.
const BYTES_PER_TRIANGLE: u64 = 448;
/// The extra memory for each proxy, so that one of a few large triangles still gets a useful atlas.
const BYTES_PER_PROXY: u64 = 32 << 10;
/// The fraction of the memory budget that is planned for. The rest is left for what edits add.
const PLANNED_FRACTION: f64 = 0.9;
const MIN_TRIANGLES: u64 = 32;

/// The triangles and memory that one proxy may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProxyBudget {
    pub triangles: usize,
    /// The memory for the mesh and the atlas together.
    pub bytes: u64,
}

/// The rule that gives a proxy its triangle count, from that of its members' coarsest meshes.
#[derive(Clone, Copy)]
pub enum TriangleAllocation {
    /// The proxy keeps every triangle. A node with more than `max` gets no proxy.
    Whole { max: u64 },
    /// The proxy keeps the fraction `share` of the triangles, and at most `max`.
    Reduced { share: f64, max: u64 },
}

impl TriangleAllocation {
    /// The most generous allocation that fits the memory budget, if any does, for nodes whose
    /// coarsest meshes have these triangle counts.
    pub fn fit(
        triangle_counts: impl Iterator<Item = u64> + Clone,
        settings: &HlodSettings,
    ) -> Option<Self> {
        let max = settings.proxy_triangles.into();
        let largest = HlodSettings::PROXY_TRIANGLES.max;
        let allocation = |generosity: f64| match settings.mode {
            ProxyMode::Merge => Self::Whole { max: (generosity * f64::from(largest)) as u64 },
            ProxyMode::Simplify => Self::Reduced { share: generosity / 2.0, max },
            ProxyMode::Finest => Self::Reduced { share: generosity, max },
        };
        let fits = |allocation: &Self| {
            let budgets = triangle_counts
                .clone()
                .filter_map(|triangle_count| allocation.budget(triangle_count));
            let bytes: u64 = budgets.map(|budget| budget.bytes).sum();
            bytes as f64 <= PLANNED_FRACTION * (u64::from(settings.memory_mib) << 20) as f64
        };
        (0..400).map(|step| allocation(0.97f64.powi(step))).find(fits)
    }

    pub fn budget(self, triangle_count: u64) -> Option<ProxyBudget> {
        let triangles = match self {
            Self::Whole { max } => (triangle_count <= max).then_some(triangle_count)?,
            Self::Reduced { share, max } => ((share * triangle_count as f64) as u64)
                .clamp(triangle_count.min(MIN_TRIANGLES), max),
        };
        let bytes = BYTES_PER_PROXY + BYTES_PER_TRIANGLE * triangles;
        (triangles > 0).then_some(ProxyBudget { triangles: triangles as usize, bytes })
    }
}
