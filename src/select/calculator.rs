//! Converts between a size on screen and a distance: distance = S·R / (P·2·tan(F/2)), for an object
//! of size S that covers P pixels of a screen R pixels wide, with the horizontal field of view F.

use crate::settings::{Limits, TargetDisplay};

pub const OBJECT_SIZE: Limits<f64> = Limits::new(1e-6, 1e9);
pub const RESOLUTION: Limits<u32> = Limits::new(1, 100_000);
pub const HFOV_DEG: Limits<f64> = Limits::new(0.01, 179.0);
pub const PIXELS: Limits<f64> = Limits::new(1e-3, 1e6);
pub const DISTANCE: Limits<f64> = Limits::new(1e-6, 1e12);

/// A screen's width in pixels, and its horizontal field of view.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub resolution: u32,
    pub hfov_deg: f64,
}

impl Screen {
    pub fn of(display: TargetDisplay) -> Self {
        Self {
            resolution: display.size.x,
            hfov_deg: display.matching_fov_deg(display.size.x).into(),
        }
    }

    fn focal_px(self) -> f64 {
        f64::from(self.resolution) / (2.0 * (self.hfov_deg.to_radians() / 2.0).tan())
    }

    pub fn distance(self, object_size: f64, pixels: f64) -> f64 {
        object_size * self.focal_px() / pixels
    }

    pub fn pixels(self, object_size: f64, distance: f64) -> f64 {
        object_size * self.focal_px() / distance
    }

    /// The length that covers one pixel.
    pub fn smallest_detail(self, distance: f64) -> f64 {
        distance / self.focal_px()
    }
}
