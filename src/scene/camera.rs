//! Where the viewer stands and looks.

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Preset, SceneDimensions};
use crate::mesh::Sphere;
use crate::settings::{Layout, Limits, ViewSettings};

/// A camera, which looks along −Z at yaw 0 and pitch 0. Positive yaw turns left; positive pitch
/// looks down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    pub position: Vec3,
    pub yaw_deg: f32,
    pub pitch_deg: f32,
}

/// A camera that orbits the scene's centre. Each field is `None` unless the user gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orbit {
    pub distance: Option<f32>,
    pub yaw_deg: Option<f32>,
    pub pitch_deg: Option<f32>,
}

impl SceneDimensions {
    /// Whether there are instances in every direction from the centre. A field of a few copies is
    /// not even one ring of them.
    fn surrounds_the_camera(&self) -> bool {
        const MIN_FIELD_RADII: f32 = 8.0;
        let is_small =
            self.layout == Layout::Field && self.bounds.radius < MIN_FIELD_RADII * self.unit;
        self.layout.is_scattered() && !is_small
    }

    /// The sphere that a view of the whole scene must contain. A lineup is a row, and so only has
    /// to fit the view's width.
    pub fn framed_sphere(&self, view: &ViewSettings) -> Sphere {
        let widening = if self.layout == Layout::Lineup {
            (view.size.x as f32 / view.size.y as f32).max(1.0)
        } else {
            1.0
        };
        Sphere { radius: (self.bounds.radius / widening).max(self.unit), ..self.bounds }
    }
}

impl Camera {
    /// The first view of a scene: a single model is framed whole, and a scattered scene is seen
    /// from among its instances.
    pub fn start(dimensions: &SceneDimensions, orbit: Orbit, view: &ViewSettings) -> Self {
        let preset = &Preset::of(dimensions.layout).camera;
        // If the user gave any part of the view, the missing angles are 0 instead of the preset's.
        let uses_preset_angles = orbit == Orbit::default()
            && view.ortho_height.is_none()
            && dimensions.layout != Layout::Lineup;
        let camera = Self {
            position: dimensions.bounds.center.with_y(
                dimensions.ground_height
                    + dimensions.center_elevation
                    + preset.height * dimensions.unit,
            ),
            yaw_deg: orbit.yaw_deg.unwrap_or(if uses_preset_angles { preset.yaw_deg } else { 0.0 }),
            pitch_deg: orbit.pitch_deg.unwrap_or(if uses_preset_angles {
                preset.pitch_deg
            } else {
                0.0
            }),
        };
        match orbit.distance {
            Some(distance) => camera.facing(dimensions.bounds.center, distance),
            None if dimensions.surrounds_the_camera() => camera,
            None => camera.framing(dimensions.framed_sphere(view), view),
        }
    }

    /// A camera at the origin that looks the way that the sun shines.
    pub fn looking_along_sunlight(view: &ViewSettings) -> Self {
        Self { position: Vec3::ZERO, yaw_deg: view.sun_yaw_deg, pitch_deg: view.sun_elevation_deg }
    }

    /// A camera at the origin that looks along `direction`.
    pub fn looking_along(direction: Vec3) -> Self {
        let yaw_deg = f32::atan2(-direction.x, -direction.z).to_degrees();
        Self {
            position: Vec3::ZERO,
            yaw_deg,
            pitch_deg: f32::atan2(-direction.y, direction.with_y(0.0).length()).to_degrees(),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        Limits::new(-1e12, 1e12).check_key("position", self.position.to_array())?;
        // Yaw is not wrapped, so its range allows many turns.
        Limits::new(-1e9, 1e9).check_key("yaw_deg", [self.yaw_deg])?;
        ViewSettings::PITCH_DEG.check_key("pitch_deg", [self.pitch_deg])
    }

    pub fn rotation(&self) -> Quat {
        Quat::from_euler(
            EulerRot::YXZ,
            self.yaw_deg.to_radians(),
            -self.pitch_deg.to_radians(),
            0.0,
        )
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation() * Vec3::NEG_Z
    }

    /// This camera, moved without turning so that `target` is straight ahead at `distance`.
    pub fn facing(self, target: Vec3, distance: f32) -> Self {
        Self { position: target - self.forward() * distance, ..self }
    }

    /// This camera, moved without turning so that the sphere just fits the view.
    pub fn framing(self, sphere: Sphere, view: &ViewSettings) -> Self {
        let narrowest = (view.size.x as f32 / view.size.y as f32).min(1.0);
        let half_angle = ((view.fov_deg.to_radians() / 2.0).tan() * narrowest).atan();
        self.facing(sphere.center, 1.05 * sphere.radius / half_angle.sin())
    }
}
