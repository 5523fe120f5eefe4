//! The screen-space error test. This is the one place where τ enters a formula.
//!
//! An error of ε units, where one unit covers `px_per_unit` pixels, has the screen-space error ρ =
//! ε · `px_per_unit`. It is within the tolerance while c · ρ ≤ τ, where c is the LOD bias. Each
//! method solves that inequality for the quantity that a technique needs.
//!
//! Chains and HLOD take τ / ε from here without c, which applies to every metric alike. They
//! multiply by it where they compare, as in `Chunk::choose_by_thresholds`.

use crate::settings::SelectSettings;

#[derive(Clone, Copy, Debug)]
pub struct ErrorTolerance {
    tau_px: f32,
    lod_bias: f32,
}

impl ErrorTolerance {
    pub fn new(tau_px: f32) -> Self {
        Self { tau_px, lod_bias: 1.0 }
    }

    pub fn of(settings: &SelectSettings) -> Self {
        Self::new(settings.tau_px)
    }

    /// A bias above 1 asks for more detail.
    pub fn with_lod_bias(self, lod_bias: f32) -> Self {
        Self { lod_bias, ..self }
    }

    /// c · ρ / τ, which is at most 1 for a screen-space error that is within the tolerance.
    pub fn error_ratio(self, error_px: f32) -> f32 {
        self.lod_bias * error_px / self.tau_px
    }

    /// The greatest ε that is within the tolerance where a unit covers this many pixels.
    pub fn max_error(self, px_per_unit: f32) -> f32 {
        self.tau_px / (self.lod_bias * px_per_unit)
    }

    /// The most pixels that a unit may cover while this ε is within the tolerance.
    pub fn max_px_per_unit(self, error: f32) -> f32 {
        self.tau_px / (self.lod_bias * error)
    }

    /// The least distance from a perspective camera at which this ε is within the tolerance.
    pub fn min_distance(self, error: f32, focal_px: f32) -> f32 {
        // The ratio falls as 1 / distance, so it is 1 at the distance that equals its value at 1.
        self.error_ratio(error * focal_px)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_the_test_meets_its_limit_at_the_same_point() {
        let tolerance = ErrorTolerance::new(2.0).with_lod_bias(0.5);
        // At a distance of 50, a focal length of 800 pixels gives 16 pixels a unit.
        assert_eq!(tolerance.error_ratio(0.25 * 16.0), 1.0);
        assert_eq!(tolerance.max_error(16.0), 0.25);
        assert_eq!(tolerance.max_px_per_unit(0.25), 16.0);
        assert_eq!(tolerance.min_distance(0.25, 800.0), 50.0);
    }
}
