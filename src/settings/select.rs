//! How levels are chosen, and how one gives way to the next.

use std::collections::BTreeMap;

use clap::ValueEnum;

use super::{Limits, MAX_LEVELS, ViewSettings};

#[derive(Clone, Debug, PartialEq)]
pub struct SelectSettings {
    pub policy: Policy,
    pub metric: Metric,
    /// τ, the largest projected error allowed.
    pub tau_px: f32,
    /// A coarser level must pass its threshold by this fraction before it takes over.
    pub hysteresis: f32,
    /// An instance whose sphere is narrower than this is not drawn.
    pub cull_px: f32,
    pub frustum_culling: bool,
    /// Overrides the policy. A fraction is that far through the transition to the next level.
    pub forced_level: Option<f32>,
    pub display: TargetDisplay,
    /// Whether an object with no thresholds given here follows those in its file, if any.
    pub authored_thresholds: bool,
    /// Switch points for every object that has none of its own.
    pub thresholds: Thresholds,
    /// By object name.
    pub objects: BTreeMap<String, ObjectSettings>,
}

impl SelectSettings {
    pub const TAU_PX: Limits<f32> = Limits::new(0.01, 1000.0);
    pub const HYSTERESIS: Limits<f32> = Limits::new(0.0, 0.9);
    pub const CULL_PX: Limits<f32> = Limits::new(0.0, 1000.0);
    pub const FORCED_LEVEL: Limits<f32> = Limits::new(0.0, (MAX_LEVELS - 1) as f32);
}

impl Default for SelectSettings {
    fn default() -> Self {
        Self {
            policy: Policy::Static,
            metric: Metric::Error,
            tau_px: 1.0,
            hysteresis: 0.15,
            cull_px: 1.0,
            frustum_culling: true,
            forced_level: None,
            display: TargetDisplay::default(),
            authored_thresholds: true,
            thresholds: Thresholds::default(),
            objects: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Policy {
    /// Fixed thresholds: the same quality whatever a frame costs
    Static,
    /// Thresholds scaled by a factor c that follows the measured frame time
    Reactive,
    /// The most benefit whose predicted cost fits the target frame time
    Predictive,
    /// Level 0 everywhere
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Metric {
    /// A level's measured error, projected to pixels
    Error,
    /// The bounding sphere's share of the screen's height
    Size,
    /// The distance to the sphere's centre, whatever the zoom
    Distance,
}

/// The screen on which sizes and distances derived from τ are right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetDisplay {
    pub height_px: u32,
    pub fov_deg: f32,
}

impl Default for TargetDisplay {
    fn default() -> Self {
        Self { height_px: ViewSettings::DEFAULT_SIZE.y, fov_deg: ViewSettings::DEFAULT_FOV_DEG }
    }
}

/// Where levels 1, 2, ... begin under each metric. An empty list leaves it to τ; a short one
/// leaves the coarser levels unused.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thresholds {
    /// Each level's own τ.
    pub errors_px: Vec<f32>,
    /// Fractions of the screen's height, descending.
    pub screen_sizes: Vec<f32>,
    /// Ascending.
    pub distances: Vec<f32>,
}

impl Thresholds {
    pub const SCREEN_SIZE: Limits<f32> = Limits::new(1e-6, 1000.0);
    pub const DISTANCE: Limits<f32> = Limits::new(1e-6, 1e9);

    pub fn of(&self, metric: Metric) -> &Vec<f32> {
        match metric {
            Metric::Error => &self.errors_px,
            Metric::Size => &self.screen_sizes,
            Metric::Distance => &self.distances,
        }
    }

    pub fn of_mut(&mut self, metric: Metric) -> &mut Vec<f32> {
        match metric {
            Metric::Error => &mut self.errors_px,
            Metric::Size => &mut self.screen_sizes,
            Metric::Distance => &mut self.distances,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectSettings {
    pub thresholds: Thresholds,
    /// Multiplies its benefit under predictive selection.
    pub importance: f32,
}

impl ObjectSettings {
    pub const IMPORTANCE: Limits<f32> = Limits::new(0.01, 100.0);
}

impl Default for ObjectSettings {
    fn default() -> Self {
        Self { thresholds: Thresholds::default(), importance: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransitionSettings {
    pub style: Transition,
    pub seconds: f32,
}

impl TransitionSettings {
    pub const SECONDS: Limits<f32> = Limits::new(0.0, 60.0);
}

impl Default for TransitionSettings {
    fn default() -> Self {
        Self { style: Transition::Morph, seconds: 0.4 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Transition {
    /// Swap levels in one frame
    Hard,
    /// Draw both levels under complementary screen-door masks
    Dither,
    /// Slide each vertex to where it lies in the next level
    Morph,
}
