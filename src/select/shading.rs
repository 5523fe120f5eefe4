//! Shading levels of detail. An instance's shading is a real number, as its place in a chain is:
//! 0 is the full material, 1 is matte, and 2 is lit at the vertices.

use glam::Vec2;

use super::LodInfo;
use super::sighting::Sighting;
use crate::settings::ShadingSettings;

pub const TIERS: usize = 3;
/// A tier fades into the next while the demand for it falls by this factor.
pub const FADE: f32 = 1.5;

/// `demands` are for the full material and for light at each pixel. Each is given up at 1.
pub fn shading_for(demands: Vec2) -> f32 {
    let given_up = |demand: f32| (1.0 - demand.log2() / FADE.log2()).clamp(0.0, 1.0);
    let matte = given_up(demands.x);
    if matte < 1.0 { matte } else { 1.0 + given_up(demands.y) }
}

pub fn demands(size_px: f32, settings: &ShadingSettings) -> Vec2 {
    size_px / Vec2::new(settings.matte_below_px, settings.per_vertex_below_px)
}

/// What the two finer tiers are to predictive selection: their benefits per triangle, and their
/// costs as triangles. `per_pixel` is what a covered pixel of each costs.
///
/// Going without one counts as an error of a pixel at the size where thresholds would give it up.
pub fn offers(
    sighting: &Sighting,
    lod_info: &LodInfo,
    settings: &ShadingSettings,
    per_pixel: Vec2,
) -> (Vec2, Vec2) {
    let errors = demands(2.0 * lod_info.radius, settings);
    // Or all sizes would be worth the same a pixel, and would change at once.
    let prominence = demands(sighting.size_px, settings).map(f32::sqrt);
    let costs = per_pixel * sighting.covered_px;
    let values = (sighting.weight * errors * prominence / costs.max(Vec2::splat(1e-6)))
        .min(Vec2::splat(f32::MAX));
    (values.with_x(values.min_element()), costs)
}
