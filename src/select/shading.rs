//! Shading LOD. An instance's shading tier is a real number: 0 is the full material, 1 is matte,
//! and 2 is lit at the vertices. A fraction fades from one tier into the next.
//!
//! Pairs of values here are for the full material in x, and for per-pixel light in y.

use glam::Vec2;

use super::LodInfo;
use super::visible_instance::VisibleInstance;
use crate::settings::ShadingSettings;

pub const TIERS: usize = 3;
/// A tier fades into the next while its ratio falls from this to 1.
pub const SHADING_FADE: f32 = 1.5;

/// `ratios` are to the two thresholds. A tier is given up when its ratio is down to 1.
pub fn shading_tier_for(ratios: Vec2) -> f32 {
    let given_up = |ratio: f32| (1.0 - ratio.log2() / SHADING_FADE.log2()).clamp(0.0, 1.0);
    let matte = given_up(ratios.x);
    if matte < 1.0 { matte } else { 1.0 + given_up(ratios.y) }
}

pub fn threshold_ratios(size_px: f32, settings: &ShadingSettings) -> Vec2 {
    size_px / Vec2::new(settings.matte_below_px, settings.per_vertex_below_px)
}

/// The two finer tiers as candidates for predictive selection's knapsack.
pub struct ShadingUpgrades {
    /// Benefit per triangle.
    pub values: Vec2,
    /// In triangles.
    pub costs: Vec2,
}

impl ShadingUpgrades {
    /// Going without a tier counts as an error of one pixel at the size where its threshold lies.
    pub fn new(
        visible: &VisibleInstance,
        lod_info: &LodInfo,
        settings: &ShadingSettings,
        cost_per_pixel: Vec2,
    ) -> Self {
        let errors = threshold_ratios(2.0 * lod_info.radius, settings);
        // Without this factor, instances of all sizes would have one value, and would change at once.
        let prominence = threshold_ratios(visible.size_px, settings).map(f32::sqrt);
        let costs = cost_per_pixel * visible.covered_px;
        let values = (visible.benefit_weight * errors * prominence / costs.max(Vec2::splat(1e-6)))
            .min(Vec2::splat(f32::MAX));
        // The full material needs per-pixel light, so it cannot be worth more.
        Self { values: values.with_x(values.min_element()), costs }
    }
}
