//! How levels are chosen, and how one gives way to the next.

use std::collections::BTreeMap;

use clap::ValueEnum;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{CasterLevel, Limits, MAX_LEVELS, ShadingSettings, ViewSettings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
    /// Only selection on the GPU can do it.
    pub occlusion_culling: bool,
    pub processor: Processor,
    pub caster_level: CasterLevel,
    pub shading: ShadingSettings,
    /// Overrides the policy. A fraction is that far through the transition to the next level.
    pub forced_level: Option<f32>,
    /// The screen that levels are chosen for, whatever the viewport is.
    pub target_display: Option<TargetDisplay>,
    /// The screen on which sizes and distances derived from τ are right: the target display, or
    /// else the viewport as it was when they were derived.
    #[serde(skip)]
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

    pub fn check(&self) -> Result<(), String> {
        Self::TAU_PX.check_key("tau_px", [self.tau_px])?;
        Self::HYSTERESIS.check_key("hysteresis", [self.hysteresis])?;
        Self::CULL_PX.check_key("cull_px", [self.cull_px])?;
        Self::FORCED_LEVEL.check_key("forced_level", self.forced_level)?;
        if self.occlusion_culling && self.processor == Processor::Cpu {
            return Err("occlusion culling needs selection on the GPU".into());
        }
        if let Some(display) = self.target_display {
            ViewSettings::SIDE_PX.check_key("each side of size", display.size.to_array())?;
            ViewSettings::FOV_DEG.check_key("fov_deg", [display.fov_deg])?;
        }
        self.shading.check()?;
        self.thresholds.check()?;
        self.objects.values().try_for_each(|object| {
            ObjectSettings::IMPORTANCE.check_key("importance", [object.importance])?;
            object.thresholds.check()
        })
    }

    pub fn importance_of(&self, object: &str) -> f32 {
        self.objects.get(object).map_or(1.0, |object| object.importance)
    }

    /// Gives one object its own thresholds, and makes theirs the metric in use.
    pub fn set_thresholds(&mut self, object: &str, metric: Metric, values: Vec<f32>) {
        self.metric = metric;
        let Limits { min, max } = Thresholds::limits(metric);
        let values = values.into_iter().map(|value| value.clamp(min, max)).collect();
        *self.objects.entry(object.into()).or_default().thresholds.of_mut(metric) = values;
    }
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
            occlusion_culling: false,
            processor: Processor::Auto,
            caster_level: CasterLevel::Same,
            shading: ShadingSettings::default(),
            forced_level: None,
            target_display: None,
            display: TargetDisplay::default(),
            authored_thresholds: true,
            thresholds: Thresholds::default(),
            objects: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// Where instances are culled and their levels chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Processor {
    /// The GPU for large scenes and for occlusion culling, and otherwise the CPU
    Auto,
    /// On all cores, uploading the result each frame
    Cpu,
    /// In compute shaders, which fill indirect draws
    Gpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// A level's measured error, projected to pixels
    Error,
    /// The bounding sphere's share of the screen's height
    Size,
    /// The distance to the sphere's centre, whatever the zoom
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetDisplay {
    pub size: UVec2,
    /// Vertical.
    pub fov_deg: f32,
}

impl TargetDisplay {
    /// What the window offers first.
    pub fn full_hd(fov_deg: f32) -> Self {
        Self { size: UVec2::new(1920, 1080), fov_deg }
    }

    pub fn height_px(self) -> f32 {
        self.size.y as f32
    }

    /// The pixels that a unit length covers at unit distance: H / (2·tan(φ/2)).
    pub fn focal_px(self) -> f32 {
        self.height_px() / (2.0 * (self.fov_deg.to_radians() / 2.0).tan())
    }

    /// The field of view at which a viewport of this height shows things at the same size.
    pub fn matching_fov_deg(self, height_px: u32) -> f32 {
        2.0 * (height_px as f32 / (2.0 * self.focal_px())).atan().to_degrees()
    }
}

impl Default for TargetDisplay {
    fn default() -> Self {
        Self { size: ViewSettings::DEFAULT_SIZE, fov_deg: ViewSettings::DEFAULT_FOV_DEG }
    }
}

/// Where levels 1, 2, ... begin under each metric. An empty list leaves it to τ; a short one
/// leaves the coarser levels unused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// Each level's own τ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors_px: Vec<f32>,
    /// Fractions of the screen's height, descending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screen_sizes: Vec<f32>,
    /// Ascending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub distances: Vec<f32>,
}

impl Thresholds {
    pub const SCREEN_SIZE: Limits<f32> = Limits::new(1e-6, 1000.0);
    pub const DISTANCE: Limits<f32> = Limits::new(1e-6, 1e9);

    pub fn limits(metric: Metric) -> Limits<f32> {
        match metric {
            Metric::Error => SelectSettings::TAU_PX,
            Metric::Size => Self::SCREEN_SIZE,
            Metric::Distance => Self::DISTANCE,
        }
    }

    pub fn check(&self) -> Result<(), String> {
        for (key, metric) in [
            ("errors_px", Metric::Error),
            ("screen_sizes", Metric::Size),
            ("distances", Metric::Distance),
        ] {
            Self::limits(metric).check_key(key, self.of(metric).iter().copied())?;
        }
        if !self.distances.is_sorted() {
            Err("distances must rise from each level to the next".into())
        } else if !self.screen_sizes.is_sorted_by(|a, b| a >= b) {
            Err("screen sizes must fall from each level to the next".into())
        } else {
            Ok(())
        }
    }

    /// Pushes the neighbours of `values[moved]` along, as far as their order needs.
    pub fn make_room(values: &mut [f32], moved: usize, metric: Metric) {
        let value = values[moved];
        for (index, other) in values.iter_mut().enumerate().filter(|_| metric != Metric::Error) {
            let must_be_less = (index < moved) == (metric == Metric::Distance);
            *other = if must_be_less { other.min(value) } else { other.max(value) };
        }
    }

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TransitionSettings {
    pub style: Transition,
    pub seconds: f32,
    /// Drives transitions by distance in place of time: each runs from its threshold until the
    /// demand for detail has fallen by this fraction.
    pub band: Option<f32>,
}

impl TransitionSettings {
    pub const SECONDS: Limits<f32> = Limits::new(0.0, 60.0);
    pub const BAND: Limits<f32> = Limits::new(0.01, 0.9);

    pub fn check(&self) -> Result<(), String> {
        Self::SECONDS.check_key("seconds", [self.seconds])?;
        Self::BAND.check_key("band", self.band)
    }
}

impl Default for TransitionSettings {
    fn default() -> Self {
        Self { style: Transition::Morph, seconds: 0.5, band: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transition {
    /// Swap levels in one frame
    Hard,
    /// Draw both levels under complementary screen-door masks
    Dither,
    /// Fade the new level in over the old, and then the old out over the new
    Blend,
    /// Slide each vertex to where it lies in the next level
    Morph,
}
