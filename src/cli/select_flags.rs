//! Flags for how levels are chosen and changed.

use super::chain_flags::named;
use super::flag::{Switch, apply};
use super::output::BadUsage;
use crate::settings::{
    ControlSettings, Metric, ObjectSettings, Overload, Policy, PredictiveSettings,
    ReactiveSettings, SelectSettings, Settings, Thresholds, Transition, TransitionSettings,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds")]
pub struct ThresholdFlags {
    /// What the thresholds compare [default: error]
    #[arg(long)]
    metric: Option<Metric>,
    /// τ, the largest projected error allowed [default: 1]
    #[arg(long, value_name = "PX", value_parser = SelectSettings::TAU_PX.parser())]
    tau: Option<f32>,
    /// How far past its threshold a coarser level must be to take over [default: 0.15]
    #[arg(long, value_name = "F", value_parser = SelectSettings::HYSTERESIS.parser())]
    hysteresis: Option<f32>,
    /// Do not draw instances narrower than this [default: 1]
    #[arg(long, value_name = "PX", value_parser = SelectSettings::CULL_PX.parser())]
    cull_pixels: Option<f32>,
    /// Where levels 1, 2, ... begin, from the sphere's centre; any further levels go unused
    #[arg(long, value_name = "D,D", value_delimiter = ',', value_parser = Thresholds::DISTANCE.parser())]
    distances: Vec<f32>,
    /// The same, as the sphere's share of the screen's height
    #[arg(long, value_name = "F,F", value_delimiter = ',', conflicts_with = "distances")]
    #[arg(value_parser = Thresholds::SCREEN_SIZE.parser())]
    screen_sizes: Vec<f32>,
    /// Follow a file's own switch points [default: on, unless --tau or --metric error|distance is given]
    #[arg(long)]
    authored_thresholds: Option<Switch>,
}

impl ThresholdFlags {
    pub fn apply(self, select: &mut SelectSettings) -> Result<(), BadUsage> {
        if self.tau.is_some() || self.metric.is_some_and(|metric| metric != Metric::Size) {
            select.authored_thresholds = false;
        }
        if self.tau.is_some() {
            // Or stored thresholds would make the flag do nothing.
            select.thresholds = Thresholds::default();
            select
                .objects
                .values_mut()
                .for_each(|object| object.thresholds = Thresholds::default());
        }
        apply! {
            self.metric => select.metric,
            self.tau => select.tau_px,
            self.hysteresis => select.hysteresis,
            self.cull_pixels => select.cull_px,
            self.authored_thresholds => select.authored_thresholds,
        }
        let lists = [
            (Metric::Distance, "--distances", self.distances),
            (Metric::Size, "--screen-sizes", self.screen_sizes),
        ];
        for (metric, flag, list) in lists.into_iter().filter(|(_, _, list)| !list.is_empty()) {
            if self.metric.is_some_and(|asked| asked != metric) {
                return Err(BadUsage(format!("{flag} sets the metric, so leave --metric out")));
            }
            select.metric = metric;
            *select.thresholds.of_mut(metric) = list;
            // Flags outrank whatever was stored for single objects.
            select.objects.values_mut().for_each(|object| object.thresholds.of_mut(metric).clear());
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct ControlFlags {
    /// The policy that chooses levels [default: static]
    #[arg(long)]
    select: Option<Policy>,
    /// Force a level; 1.5 is halfway through the transition from 1 to 2
    #[arg(long, value_name = "L", value_parser = SelectSettings::FORCED_LEVEL.parser())]
    level: Option<f32>,
    /// Skip instances outside the view [default: on]
    #[arg(long)]
    culling: Option<Switch>,
    /// How levels change [default: morph]
    #[arg(long)]
    transition: Option<Transition>,
    /// How long that takes [default: 0.5]
    #[arg(long, value_name = "S", value_parser = TransitionSettings::SECONDS.parser())]
    transition_seconds: Option<f32>,
    /// Drive transitions by distance, over this fraction past each threshold, in place of time
    #[arg(long, value_name = "F", value_parser = TransitionSettings::BAND.parser())]
    transition_band: Option<f32>,
    /// The frame time that reactive and predictive selection hold [default: 16.7]
    #[arg(long, value_name = "MS", value_parser = ControlSettings::TARGET_MS.parser())]
    pub target_ms: Option<f32>,
    /// Hold a number of triangles in place of a time
    #[arg(long, value_name = "N", conflicts_with = "target_ms", value_parser = ControlSettings::TARGET_TRIANGLES.parser())]
    target_triangles: Option<u32>,
    /// Reactive: c changes by (target / measured) to this power [default: 1]
    #[arg(long, value_name = "G", value_parser = ReactiveSettings::GAIN.parser())]
    gain: Option<f32>,
    /// Reactive: c holds within this fraction of the target [default: 0.1]
    #[arg(long, value_name = "F", value_parser = ReactiveSettings::DEAD_BAND.parser())]
    dead_band: Option<f32>,
    /// Reactive: the least c [default: 0.01]
    #[arg(long, value_name = "C", value_parser = ReactiveSettings::MIN_C.parser())]
    min_c: Option<f32>,
    /// Reactive: the greatest c [default: 2]
    #[arg(long, value_name = "C", value_parser = ReactiveSettings::MAX_C.parser())]
    max_c: Option<f32>,
    /// Predictive: the share of its benefit that an instance loses in a corner [default: 0.3]
    #[arg(long, value_name = "F", value_parser = PredictiveSettings::FOCUS.parser())]
    focus: Option<f32>,
    /// Predictive: how much less a moving instance matters [default: 0.2]
    #[arg(long, value_name = "W", value_parser = PredictiveSettings::MOTION.parser())]
    motion: Option<f32>,
    /// Predictive: multiply an object's benefit; may be repeated
    #[arg(long, value_name = "OBJECT=W", value_parser = named(ObjectSettings::IMPORTANCE))]
    object_importance: Vec<(String, f32)>,
    /// Predictive: what to do when even the coarsest levels do not fit [default: overrun]
    #[arg(long)]
    overload: Option<Overload>,
}

impl ControlFlags {
    pub fn apply(self, Settings { select, transition, control, .. }: &mut Settings) {
        apply! {
            self.select => select.policy,
            self.level => select.forced_level,
            self.culling => select.frustum_culling,
            self.transition => transition.style,
            self.transition_seconds => transition.seconds,
            self.transition_band => transition.band,
            self.target_ms => control.target_ms,
            self.target_triangles => control.target_triangles,
            self.gain => control.reactive.gain,
            self.dead_band => control.reactive.dead_band,
            self.min_c => control.reactive.min_c,
            self.max_c => control.reactive.max_c,
            self.focus => control.predictive.focus,
            self.motion => control.predictive.motion,
            self.overload => control.predictive.overload,
        }
        if self.target_ms.is_some() {
            control.target_triangles = None;
        }
        for (name, importance) in self.object_importance {
            select.objects.entry(name).or_default().importance = importance;
        }
    }
}
