//! The views of cascaded shadow maps.
//!
//! Each cascade is a square about a point ahead of the eye. Its size does not depend on the way
//! that the camera faces, and it moves by whole texels, so shadows hold still while the camera
//! moves.

use glam::{Vec2, Vec3};

use super::{Camera, SceneDimensions, View};
use crate::settings::{ViewMode, ViewSettings};

pub const CASCADES: usize = 3;
pub const SHADOW_MAP_PX: u32 = 2048;
/// Each cascade is this many times as wide as the last.
const GROWTH: f32 = 4.0;
/// The margin of a cascade that holds the whole scene, since shadows fade out at the last cascade's
/// edge.
const SCENE_MARGIN: f32 = 1.2;

/// The sun's view for each cascade, nearest first.
#[derive(Clone, Copy)]
pub struct Cascades {
    views: [View; CASCADES],
    count: usize,
}

impl Cascades {
    /// Fits the cascades to a view. There are none unless the settings show shadows.
    pub fn new(view: &View, settings: &ViewSettings, dimensions: &SceneDimensions) -> Self {
        let mut cascades = Self { views: [*view; CASCADES], count: 0 };
        if !settings.shadows || settings.mode != ViewMode::Shaded {
            return cascades;
        }
        let sun = Camera::looking_along_sunlight(settings);
        let bounds = dimensions.bounds;
        let mut half_side = first_half_side(view, dimensions);
        while cascades.count < CASCADES {
            let whole_scene = half_side >= 0.5 * SCENE_MARGIN * bounds.radius;
            let ahead =
                if view.orthographic { ground_depth(view, dimensions) } else { 0.6 * half_side };
            cascades.views[cascades.count] = if whole_scene {
                cascade_view(sun, bounds.center, SCENE_MARGIN * bounds.radius, dimensions)
            } else {
                cascade_view(sun, view.eye + view.forward() * ahead, half_side, dimensions)
            };
            cascades.count += 1;
            if whole_scene {
                break;
            }
            half_side *= GROWTH;
        }
        cascades
    }

    pub fn views(&self) -> &[View] {
        &self.views[..self.count]
    }
}

/// Half the side of the first cascade. It grows as the nearest things get further away or the field
/// of view narrows, but only by doubling.
fn first_half_side(view: &View, dimensions: &SceneDimensions) -> f32 {
    let wanted = if view.orthographic {
        view.size_px.length() / view.focal_px / 2.0
    } else {
        let above = view.eye.y
            - dimensions.ground_height
            - dimensions.center_elevation
            - 2.0 * dimensions.unit;
        let outside = view.eye.distance(dimensions.bounds.center) - dimensions.bounds.radius;
        let zoom = (view.focal_px / view.size_px.y).max(1.0);
        (3.0 * above.max(outside)).max(4.0 * dimensions.unit) * zoom
    };
    dimensions.unit * (wanted / dimensions.unit).log2().ceil().exp2()
}

/// The distance along the view's axis to the ground, or to the scene's centre if the ground is hit
/// outside the scene.
fn ground_depth(view: &View, dimensions: &SceneDimensions) -> f32 {
    let middle = (dimensions.bounds.center - view.eye).dot(view.forward());
    let hit = (dimensions.ground_height - view.eye.y) / view.forward().y;
    if (hit - middle).abs() <= dimensions.bounds.radius { hit } else { middle }
}

/// The view of one cascade, snapped to its texel grid.
fn cascade_view(sun: Camera, center: Vec3, half_side: f32, dimensions: &SceneDimensions) -> View {
    let texel = 2.0 * half_side / SHADOW_MAP_PX as f32;
    let in_light_space = sun.rotation().inverse() * (center - dimensions.bounds.center);
    // The view moves in steps of four texels, which is the period of the shadow casters' dither.
    let snapped = ((in_light_space.truncate() / (4.0 * texel)).round() * 4.0 * texel).extend(0.0);
    let camera = Camera { position: dimensions.bounds.center + sun.rotation() * snapped, ..sun };
    // Every caster is in range, however far towards the sun it stands.
    let reach = SCENE_MARGIN * dimensions.bounds.radius;
    View::orthographic(&camera, Vec2::splat(SHADOW_MAP_PX as f32), 2.0 * half_side, [-reach, reach])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Sphere;
    use crate::settings::Layout;

    #[test]
    fn a_point_keeps_its_place_within_a_texel_as_the_camera_walks_and_turns() {
        let bounds = Sphere { center: Vec3::ZERO, radius: 300.0 };
        let dimensions = SceneDimensions::around(Layout::Field, bounds, 1.0, 0.0);
        let settings = ViewSettings { shadows: true, ..ViewSettings::default() };
        let within_texels = |step: f32| -> Vec<Vec2> {
            let position = Vec3::new(0.37 * step, 1.5, -0.11 * step);
            let camera = Camera { position, yaw_deg: 17.0 * step, pitch_deg: step };
            let cascades =
                Cascades::new(&View::new(&camera, &settings, &dimensions), &settings, &dimensions);
            let place = |view: &View| view.project(Vec3::new(1.23, 0.0, 0.77), 0.0);
            cascades.views().iter().map(|view| place(view).rem_euclid(Vec2::ONE)).collect()
        };
        let first = within_texels(0.0);
        assert_eq!(first.len(), CASCADES);
        for step in 1..20 {
            for (now, first) in within_texels(step as f32).iter().zip(&first) {
                assert!(now.abs_diff_eq(*first, 0.01), "{now} for {first} at step {step}");
            }
        }
    }
}
