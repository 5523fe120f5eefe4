//! The camera and the light that both programs are given.

use bevy::prelude::*;

pub const SIZE: UVec2 = UVec2::new(1280, 720);
/// The vertical field of view.
pub const FOV_DEG: f32 = 60.0;

/// The camera is placed as in lodscope's own forest: in a clearing, about level with the treetops.
pub const EYE: Vec3 = Vec3::new(0.0, 12.0, 0.0);
pub const GAZE: Heading = Heading { yaw_deg: 0.0, pitch_deg: 13.0 };
/// The way that sunlight travels.
pub const SUN: Heading = Heading { yaw_deg: 65.0, pitch_deg: 35.0 };

/// The roughness of the one material, which is white under the vertex colours.
pub const ROUGHNESS: f32 = 0.9;

/// lodscope's angles: at zero along −Z; positive yaw turns left, and positive pitch down.
pub struct Heading {
    pub yaw_deg: f32,
    pub pitch_deg: f32,
}

impl Heading {
    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw_deg.to_radians())
            * Quat::from_rotation_x(-self.pitch_deg.to_radians())
    }
}
