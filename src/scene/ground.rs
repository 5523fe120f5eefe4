//! Places a scene on terrain.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Camera, Scene, SceneDimensions};
use crate::mesh::{HeightField, Sphere};
use crate::settings::Layout;

/// Nothing is scattered on a steeper slope than this.
const MAX_SLOPE: f32 = 0.6;
/// Nothing is scattered above this fraction of the terrain's range of heights.
const TREE_LINE: f32 = 0.7;

/// The height at which to place a model, or `None` if the ground is too steep or high. On a slope
/// the model is sunk until the downhill side of its base is in the ground.
pub(super) fn standing_height(ground: &HeightField, place: Vec2, unit: f32) -> Option<f32> {
    let (height, gradient) = ground.surface_at(place)?;
    // Low hills have no tree line.
    let relief = ground.bounds.size().y.max(100.0 * unit);
    let is_habitable =
        gradient.length() < MAX_SLOPE && height - ground.bounds.min.y < TREE_LINE * relief;
    is_habitable.then_some(height - 0.3 * unit * gradient.length())
}

impl Scene {
    /// A scene with no instances. On terrain its unit is a few samples wide.
    pub(super) fn without_instances(ground: Option<&HeightField>) -> Self {
        let unit = ground.map_or(1.0, |ground| 4.0 * ground.spacing.max_element());
        Self::empty(SceneDimensions::around(
            Layout::Single,
            Sphere { center: Vec3::ZERO, radius: unit },
            unit,
            -unit,
        ))
    }

    /// Puts the scene on terrain, and extends its dimensions to the terrain's. Scattered instances
    /// stand on it already, and others are moved to its centre.
    pub(super) fn on_terrain(mut self, ground: &Arc<HeightField>) -> Self {
        let SceneDimensions { layout, bounds, unit, ground_height, .. } = self.dimensions;
        let middle = ground.surface_at(Vec2::ZERO).expect("it is centred").0;
        let center = Vec3::Y * (middle + bounds.center.y - ground_height);
        if !layout.is_scattered() {
            for one in &mut self.instances {
                one.center += center - bounds.center;
            }
        }
        let corners = (0..8).map(|corner| ground.bounds.corner(corner).distance(center));
        let radius = corners.fold(bounds.radius, f32::max);
        let lowest = ground.bounds.min.y;
        let dimensions = SceneDimensions::around(layout, Sphere { center, radius }, unit, lowest);
        Self {
            dimensions: SceneDimensions { center_elevation: middle - lowest, ..dimensions },
            ground: Some(Arc::clone(ground)),
            ..self
        }
    }

    /// Lifts a camera, if need be, to `clearance` model radii above the terrain.
    pub fn lift_above_terrain(&self, mut camera: Camera, clearance: f32) -> Camera {
        let surface =
            self.ground.as_ref().and_then(|ground| ground.surface_at(camera.position.xz()));
        if let Some((height, _)) = surface {
            camera.position.y = camera.position.y.max(height + clearance * self.dimensions.unit);
        }
        camera
    }
}
