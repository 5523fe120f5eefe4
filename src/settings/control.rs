//! What reactive and predictive selection aim for, and how they get there.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ControlSettings {
    pub target_ms: f32,
    /// Stands in for the time target, to plan for hardware that is not at hand.
    pub target_triangles: Option<u32>,
    pub reactive: ReactiveSettings,
    pub predictive: PredictiveSettings,
}

impl ControlSettings {
    pub const TARGET_MS: Limits<f32> = Limits::new(0.01, 100_000.0);
    pub const TARGET_TRIANGLES: Limits<u32> = Limits::new(1, 4_000_000_000);

    pub fn check(&self) -> Result<(), String> {
        let Self { reactive, predictive, .. } = self;
        Self::TARGET_MS.check_key("target_ms", [self.target_ms])?;
        Self::TARGET_TRIANGLES.check_key("target_triangles", self.target_triangles)?;
        ReactiveSettings::GAIN.check_key("gain", [reactive.gain])?;
        ReactiveSettings::DEAD_BAND.check_key("dead_band", [reactive.dead_band])?;
        ReactiveSettings::MIN_C.check_key("min_c", [reactive.min_c])?;
        ReactiveSettings::MAX_C.check_key("max_c", [reactive.max_c])?;
        PredictiveSettings::FOCUS.check_key("focus", [predictive.focus])?;
        PredictiveSettings::MOTION.check_key("motion", [predictive.motion])
    }
}

impl Default for ControlSettings {
    fn default() -> Self {
        Self {
            target_ms: 1000.0 / 60.0,
            target_triangles: None,
            reactive: ReactiveSettings::default(),
            predictive: PredictiveSettings::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReactiveSettings {
    /// c changes by (target / measured) to this power.
    pub gain: f32,
    /// c holds while the frame time is within this fraction of the target.
    pub dead_band: f32,
    pub min_c: f32,
    pub max_c: f32,
}

impl ReactiveSettings {
    pub const GAIN: Limits<f32> = Limits::new(0.01, 4.0);
    pub const DEAD_BAND: Limits<f32> = Limits::new(0.0, 0.5);
    pub const MIN_C: Limits<f32> = Limits::new(0.001, 1.0);
    pub const MAX_C: Limits<f32> = Limits::new(1.0, 1000.0);
}

impl Default for ReactiveSettings {
    fn default() -> Self {
        Self { gain: 1.0, dead_band: 0.1, min_c: 0.01, max_c: 2.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PredictiveSettings {
    /// The share of its benefit that an instance loses in a corner of the screen.
    pub focus: f32,
    /// Benefit is divided by 1 + this × the instance's speed, in screen heights a second.
    pub motion: f32,
    pub overload: Overload,
}

impl PredictiveSettings {
    pub const FOCUS: Limits<f32> = Limits::new(0.0, 0.99);
    pub const MOTION: Limits<f32> = Limits::new(0.0, 10.0);
}

impl Default for PredictiveSettings {
    fn default() -> Self {
        Self { focus: 0.3, motion: 0.2, overload: Overload::Overrun }
    }
}

/// What predictive selection does when even the coarsest levels do not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overload {
    /// Draw everything and miss the target
    Overrun,
    /// Leave out the least useful instances
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Draw every frame and time it
    Real,
    /// Draw nothing, and time frames on a noisy model of a machine
    Simulated,
}
