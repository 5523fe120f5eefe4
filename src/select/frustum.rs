//! Frustum culling of a sphere against the camera and the shadow cascades.

use glam::Vec3;

use super::SelectionInput;

/// How far from a point its shadow can be sampled, in a cascade's texels, with the filter and the
/// bias together.
pub const SHADOW_LOOKUP_TEXELS: f32 = 8.0;
/// Within this many texels of a cascade's edge, the next cascade may be sampled.
pub const CASCADE_OVERLAP_TEXELS: f32 = 80.0;

/// A bit for each view that must draw the sphere: bit 0 for the camera, then one for each cascade.
/// A cascade must if the sphere's shadow can fall into the picture where no finer cascade reaches.
pub fn frustum_cull(center: Vec3, radius: f32, input: &SelectionInput) -> u8 {
    let SelectionInput { view, settings, cascades, scene, .. } = input;
    let mut view_mask =
        u8::from(!settings.frustum_culling || view.sphere_in_frustum(center, radius));
    for (bit, cascade) in (1..).zip(*cascades) {
        let texel = cascade.focal_px.recip();
        let light = cascade.forward();
        let shadow_radius = radius + SHADOW_LOOKUP_TEXELS * texel;
        let height = (center.y + shadow_radius - scene.dimensions.ground_height).max(0.0);
        let shadow_end = center + light * height / (-light.y).max(1e-3);
        let shadow_shows = !settings.frustum_culling
            || view.capsule_in_frustum([center, shadow_end], shadow_radius);
        view_mask |= u8::from(shadow_shows && cascade.sphere_in_frustum(center, radius)) << bit;
        let is_wholly_inside =
            cascade.sphere_in_frustum(center, -radius - CASCADE_OVERLAP_TEXELS * texel);
        if is_wholly_inside {
            break;
        }
    }
    view_mask
}
