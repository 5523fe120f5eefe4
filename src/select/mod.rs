//! What is decided each frame: which instances are drawn, at which level, and how far through a
//! transition. Time is an input; nothing here reads a clock or needs a GPU.
//!
//! A [`Controller`] turns the policy into a [`Rule`]. The rule and the frame's views make a
//! [`SelectionInput`], which each technique's selector takes: [`ChainSelector`],
//! [`ProgressiveSelector`], [`TerrainSelector`] and [`HlodCut`].
//!
//! For a chain, τ becomes a draw in these steps:
//!
//! 1. [`ErrorTolerance`] holds τ, and [`LodThresholds`] derives a threshold for each level from it.
//! 2. `visible_instance` culls an instance and measures it on screen.
//! 3. `chunk` compares that measure with the thresholds, and `transition` moves towards the result.
//! 4. [`DrawList`] sorts the levels to draw into buckets, each an instanced draw per submesh.
//!
//! `shaders/select/` does steps 2 to 4 on the GPU.

pub mod calculator;
mod chains;
mod chunk;
mod controller;
mod cost;
mod draw_list;
mod frustum;
mod hlod;
mod input;
mod knapsack;
mod lod_info;
mod predictive;
mod progressive;
mod reactive;
mod residency;
mod shading;
mod stats;
mod terrain;
#[cfg(test)]
mod tests;
mod thresholds;
mod tolerance;
mod transition;
mod visible_instance;

pub use chains::{ChainSelector, InstanceSwitch};
pub use controller::Controller;
pub use cost::{CostModel, Sample, Workload};
pub use draw_list::{Bucket, DrawInstance, DrawList};
pub use hlod::{HlodCut, OpenLeaves, ProxyInfo};
pub use input::{Budget, Rule, SelectionInput};
pub use knapsack::BINS;
pub use knapsack::UpgradeHull;
pub use lod_info::LodInfo;
pub use progressive::ProgressiveSelector;
pub use residency::Residency;
pub use stats::{ClusterCounts, SelectionStats, Shortfall};
pub use terrain::{Patch, TerrainSelector};
pub use thresholds::{LodThresholds, Switch};
pub use tolerance::ErrorTolerance;

/// The constants that the shaders repeat, for the test that compares them.
#[cfg(test)]
pub mod shader_constants {
    pub use super::frustum::{CASCADE_OVERLAP_TEXELS, SHADOW_LOOKUP_TEXELS};
    pub use super::input::MIN_GEOMETRY;
    pub use super::knapsack::{BIN_SHIFT, BINS, NEGLIGIBLE_BUDGET_SHARE};
    pub use super::predictive::{MAX_RESERVE, RESERVE_RATE};
    pub use super::shading::SHADING_FADE;
}
