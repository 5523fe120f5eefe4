//! How levels are chosen, and how one gives way to the next.

use std::collections::BTreeMap;

use clap::ValueEnum;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{
    CasterLevel, Choice, Heading, Limits, MAX_LEVELS, ShadingSettings, Value, ViewSettings,
    settings,
};

settings! {
    pub struct SelectSettings in settings.select, invalidates Nothing, checked by check_occlusion {
        /// The policy that chooses levels.
        policy: Policy = Policy::Static =>
            flag(Heading::Selection, "--select SELECT"), label("Policy");
        /// What the thresholds compare.
        metric: Metric = Metric::Error =>
            flag(Heading::Thresholds, "--metric METRIC"), label("Switch by");
        /// How far a level may differ from level 0 on screen: τ, the largest projected error.
        tau_px: f32 = 1.0 =>
            range(0.01, 1000.0), flag(Heading::Thresholds, "--tau PX"), label("Tolerance"), unit("px");
        /// How far past its threshold a coarser level must be to take over; at 0, levels flicker.
        hysteresis: f32 = 0.15 =>
            range(0.0, 0.9), flag(Heading::Thresholds, "--hysteresis F"), label("Hysteresis"), unit("%");
        /// Do not draw instances whose bounding sphere is narrower than this.
        cull_px: f32 = 1.0 =>
            range(0.0, 1000.0), flag(Heading::Thresholds, "--cull-pixels PX"), label("Cull below"),
            unit("px");
        /// Draw no instance whose centre is further away than this, and build no level for beyond it.
        draw_distance: Option<f32> = None =>
            within(SwitchPoints::DISTANCE), flag(Heading::Thresholds, "--draw-distance D"),
            default_text("no limit"), label("Draw distance"), unit("m"), suggest(100.0);
        /// Skip instances outside the view frustum.
        frustum_culling: bool = true =>
            flag(Heading::Selection, "--culling CULLING"), label("Frustum");
        /// Skip instances that others hide; this selects on the GPU.
        occlusion_culling: bool = false =>
            flag(Heading::LargeScenes, "--occlusion OCCLUSION"), label("Occlusion");
        /// Where instances are culled and their levels chosen.
        processor: Processor = Processor::Auto =>
            flag(Heading::LargeScenes, "--select-on SELECT_ON"), label("Select on");
        /// The level that casts an instance's shadow.
        caster_level: CasterLevel = CasterLevel::Same =>
            flag(Heading::LargeScenes, "--shadow-level SHADOW_LEVEL"), label("Cast by");
        /// Cheaper lighting for small instances.
        shading: ShadingSettings = ShadingSettings::default();
        /// Draw this level everywhere; 1.5 is halfway through the transition from 1 to 2.
        forced_level: Option<f32> = None =>
            range(0.0, (MAX_LEVELS - 1) as f32), flag(Heading::Selection, "--level L"),
            label("Force level");
        /// The screen that levels are chosen for, whatever the viewport is.
        target_display: Option<TargetDisplay> = None;
        /// The screen on which sizes and distances derived from τ are right: the target display, or
        /// else the viewport as it was when they were derived. `CameraFlags::apply_target` and
        /// `Session::draw` set it.
        #[serde(skip)]
        threshold_display: TargetDisplay = TargetDisplay::default() => transient();
        /// Follow a file's own switch points, rather than the tolerance.
        authored_thresholds: bool = true =>
            flag(Heading::Thresholds, "--authored-thresholds AUTHORED_THRESHOLDS"),
            default_text("on, unless --tau or --metric error|distance is given"),
            label("File's thresholds");
        /// Switch points for every object that has none of its own.
        thresholds: SwitchPoints = SwitchPoints::default();
        /// The settings of single objects, by name.
        objects: BTreeMap<String, ObjectSettings> = BTreeMap::new();
    }
}

impl SelectSettings {
    pub fn importance_of(&self, object: &str) -> f32 {
        self.objects.get(object).map_or(1.0, |object| object.importance)
    }

    /// Gives one object its own thresholds, and switches to their metric.
    pub fn set_thresholds(&mut self, object: &str, metric: Metric, values: Vec<f32>) {
        self.metric = metric;
        let Limits { min, max } = SwitchPoints::limits(metric);
        let values = values.into_iter().map(|value| value.clamp(min, max)).collect();
        *self.objects.entry(object.into()).or_default().thresholds.of_mut(metric) = values;
    }

    /// Leaves every switch point to the tolerance, or to the model's file.
    pub fn clear_thresholds(&mut self) {
        self.thresholds = SwitchPoints::default();
        for object in self.objects.values_mut() {
            object.thresholds = SwitchPoints::default();
        }
    }

    fn check_occlusion(&self) -> Result<(), String> {
        if self.occlusion_culling && self.processor == Processor::Cpu {
            return Err("occlusion culling needs selection on the GPU".into());
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// Fixed thresholds: the same quality whatever a frame costs
    Static,
    /// Detail rises and falls with the measured frame time
    Reactive,
    /// The most benefit whose predicted cost fits the target frame time
    Predictive,
    /// Level 0 everywhere
    Off,
}

impl Choice for Policy {}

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

impl Choice for Processor {}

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

impl Choice for Metric {}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetDisplay {
    pub size: UVec2,
    /// The vertical field of view.
    pub fov_deg: f32,
}

impl TargetDisplay {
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

impl Value for TargetDisplay {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        ViewSettings::SIDE_PX.check_key("each side of size", self.size.to_array())?;
        ViewSettings::fov_deg.check(&self.fov_deg)
    }
}

/// Where levels 1, 2, ... begin under each metric. An empty list leaves it to τ; a short one
/// leaves the coarser levels unused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SwitchPoints {
    /// Each level's own τ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors_px: Vec<f32>,
    /// Fractions of the screen's height, descending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub screen_sizes: Vec<f32>,
    /// Distances from the bounding sphere's centre, ascending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub distances: Vec<f32>,
}

impl SwitchPoints {
    pub const SCREEN_SIZE: Limits<f32> = Limits::new(1e-6, 1000.0);
    pub const DISTANCE: Limits<f32> = Limits::new(1e-6, 1e9);

    pub fn limits(metric: Metric) -> Limits<f32> {
        match metric {
            Metric::Error => SelectSettings::tau_px.limits(),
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
        if metric == Metric::Error {
            return;
        }
        let value = values[moved];
        for (index, other) in values.iter_mut().enumerate() {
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

impl Value for SwitchPoints {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        self.check()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ObjectSettings {
    pub thresholds: SwitchPoints,
    /// Multiplies the object's benefit under predictive selection.
    pub importance: f32,
}

impl ObjectSettings {
    pub const IMPORTANCE: Limits<f32> = Limits::new(0.01, 100.0);
}

impl Default for ObjectSettings {
    fn default() -> Self {
        Self { thresholds: SwitchPoints::default(), importance: 1.0 }
    }
}

impl Value for ObjectSettings {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        Self::IMPORTANCE.check_key("importance", [self.importance])?;
        self.thresholds.check()
    }
}

settings! {
    #[derive(Copy)]
    pub struct TransitionSettings in settings.transition, invalidates Nothing {
        /// How one level gives way to the next.
        style: Transition = Transition::Morph =>
            flag(Heading::Selection, "--transition TRANSITION"), label("Transition");
        /// How long a transition takes; a longer one changes less from frame to frame.
        seconds: f32 = 0.5 =>
            range(0.0, 60.0), flag(Heading::Selection, "--transition-seconds S"),
            label("Transition time"), unit("s");
        /// Drive transitions by distance in place of time, over this fraction past each threshold.
        band: Option<f32> = None =>
            range(0.01, 0.9), flag(Heading::Selection, "--transition-band F"),
            label("Distance band"), unit("%"), suggest(0.1);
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

impl Choice for Transition {}
