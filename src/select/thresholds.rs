//! Choosing a level by thresholds. Each metric gives an instance a value that grows as it comes
//! nearer, and each level a threshold: the greatest value at which the level may be drawn. So
//! hysteresis, transition bands and the LOD bias are written once for all three.
//!
//! | Metric   | An instance's value                       | A level's threshold      |
//! | -------- | ----------------------------------------- | ------------------------ |
//! | Error    | Pixels per unit of the object             | τ / ε                    |
//! | Size     | The sphere's share of the screen's height | The level's screen size  |
//! | Distance | 1 / distance                              | 1 / the level's distance |

use super::visible_instance::VisibleInstance;
use super::{ErrorTolerance, LodInfo};
use crate::diagnostic::{Code, Diagnostic};
use crate::settings::{MAX_LEVELS, Metric, SelectSettings, TargetDisplay};

/// A level that follows a file's own begins at no more than this share of the size at which the one
/// before does. The file may switch later than τ would, and the new level would then hide its last.
const MAX_SIZE_AFTER_AUTHORED: f32 = 0.7;

/// One object's thresholds.
#[derive(Clone, Copy, Debug)]
pub struct LodThresholds {
    metric: Metric,
    /// Indexed by level. They descend, and that of level 0 is infinite.
    thresholds: [f32; MAX_LEVELS],
    /// How many levels are in use.
    count: usize,
    /// Below this value the object is not drawn. Only a file's own thresholds have one.
    cull_threshold: f32,
    /// Distances that are derived from τ grow with an instance's scale; those that the user gave do
    /// not.
    follows_scale: bool,
}

/// Where a level begins on the target display, in each metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch {
    /// From the eye to the sphere's centre, in the model's units.
    pub distance: f32,
    pub screen_size: f32,
    pub error_px: f32,
}

impl Switch {
    pub fn at_distance(
        distance: f32,
        lod_info: &LodInfo,
        level: usize,
        display: TargetDisplay,
    ) -> Self {
        let radius = lod_info.placed_radius();
        let to_surface = (distance - radius).max(radius * 1e-3);
        Self {
            distance,
            screen_size: lod_info.size_times_distance(display) / distance,
            error_px: lod_info.levels[level].error * lod_info.scale * display.focal_px()
                / to_surface,
        }
    }

    pub fn value(&self, metric: Metric) -> f32 {
        match metric {
            Metric::Error => self.error_px,
            Metric::Size => self.screen_size,
            Metric::Distance => self.distance,
        }
    }
}

impl LodInfo {
    /// The product of the object's share of the screen's height and its distance, which is
    /// constant.
    pub fn size_times_distance(&self, display: TargetDisplay) -> f32 {
        2.0 * self.placed_radius() * display.focal_px() / display.height_px()
    }

    /// Where levels 1, 2, ... begin on the target display, as far as they are in use. Whatever
    /// shows or writes a switch point takes it from here.
    pub fn switches(&self, settings: &SelectSettings) -> impl Iterator<Item = Switch> + use<'_> {
        let draw_distance = settings.draw_distance.unwrap_or(f32::INFINITY);
        let all = LodThresholds::new(self, settings).switches(self, settings.threshold_display);
        all.take_while(move |switch| switch.distance <= draw_distance)
    }

    /// The share of the screen's height below which an export has the object culled.
    pub fn culled_below(&self, settings: &SelectSettings) -> f32 {
        let size_at = |distance| self.size_times_distance(settings.threshold_display) / distance;
        let at_draw_distance = settings.draw_distance.map_or(0.0, size_at);
        let authored = LodThresholds::new(self, settings).cull_threshold;
        if authored > 0.0 {
            return authored.max(at_draw_distance);
        }
        // The sizes must descend, and every level should be seen before the object goes.
        let last = self.switches(settings).last().map_or(f32::INFINITY, |last| last.screen_size);
        let by_size = settings.cull_px / settings.threshold_display.height_px();
        by_size.min(last / 2.0).max(at_draw_distance)
    }

    /// Warns if level 0 is needed until the object is tiny, which makes its chain of little use.
    pub fn late_switch_diagnostic(&self, settings: &SelectSettings) -> Option<Diagnostic> {
        const USEFUL_PX: f32 = 32.0;
        let first = self.switches(settings).next()?;
        let size_px = (first.screen_size * settings.threshold_display.height_px()).round();
        (size_px < USEFUL_PX).then(|| {
            let message = format!(
                "level 1 of \"{}\" begins only at {size_px:.0} pixels, below {USEFUL_PX}; \
                 it needs more triangles, or a larger tolerance or pop budget",
                self.name
            );
            Diagnostic::new(Code::LateSwitch, message).object(&self.name).level(1)
        })
    }
}

impl LodThresholds {
    /// In order of precedence: the settings' thresholds for this object, those for all objects,
    /// those that its levels were fitted to, those in its file, and those derived from τ.
    pub fn new(lod_info: &LodInfo, settings: &SelectSettings) -> Self {
        let metric = settings.metric;
        let own = settings
            .objects
            .get(&lod_info.name)
            .map_or(&[][..], |object| object.thresholds.of(metric));
        let from_settings = if own.is_empty() { settings.thresholds.of(metric) } else { own };
        let uses_file = from_settings.is_empty() && settings.authored_thresholds;
        let authored = lod_info.authored_sizes.split_last().filter(|_| uses_file);
        let fitted = lod_info.fitted.as_ref().filter(|_| from_settings.is_empty());
        let (metric, given, cull_threshold) = match (fitted, authored) {
            (Some((metric, points)), _) => (*metric, &points[..], 0.0),
            (None, Some((&last, sizes))) => (Metric::Size, sizes, last),
            (None, None) => (metric, from_settings, 0.0),
        };
        let count = if from_settings.is_empty() {
            lod_info.levels.len()
        } else {
            lod_info.levels.len().min(given.len() + 1)
        };

        let tolerance = ErrorTolerance::of(settings);
        let mut thresholds = [f32::INFINITY; MAX_LEVELS];
        for level in 1..count {
            let error = lod_info.levels[level].error;
            let distance_within_tolerance = || {
                lod_info.radius
                    + tolerance.min_distance(error, settings.threshold_display.focal_px())
            };
            let threshold = match (metric, given.get(level - 1)) {
                (Metric::Error, None) => tolerance.max_px_per_unit(error),
                (Metric::Error, Some(&error_px)) => {
                    ErrorTolerance::new(error_px).max_px_per_unit(error)
                }
                (Metric::Size, None) => {
                    let distance = lod_info.scale * distance_within_tolerance();
                    lod_info.size_times_distance(settings.threshold_display) / distance
                }
                (Metric::Size, Some(&screen_size)) => screen_size,
                (Metric::Distance, None) if given.is_empty() => 1.0 / distance_within_tolerance(),
                (Metric::Distance, None) => 1.0 / (lod_info.scale * distance_within_tolerance()),
                (Metric::Distance, Some(&distance)) => 1.0 / distance,
            };
            let follows_authored = authored.is_some() && level > given.len();
            let max_share = if follows_authored { MAX_SIZE_AFTER_AUTHORED } else { 1.0 };
            thresholds[level] = threshold.min(max_share * thresholds[level - 1]);
        }
        // A file may begin a level at a size of zero, which nothing reaches.
        let count = thresholds[..count].iter().take_while(|&&threshold| threshold > 0.0).count();
        // A level that would begin after the file has culled the object is of no use.
        let count = thresholds[..count].iter().take_while(|&&own| own >= cull_threshold).count();
        Self { metric, thresholds, count, cull_threshold, follows_scale: given.is_empty() }
    }

    /// Where levels 1, 2, ... begin, as far as they are in use.
    pub fn switches(
        self,
        lod_info: &LodInfo,
        display: TargetDisplay,
    ) -> impl Iterator<Item = Switch> {
        (1..self.count).map(move |level| {
            let threshold = self.thresholds[level];
            let distance = match self.metric {
                Metric::Error => {
                    lod_info.scale * (lod_info.radius + display.focal_px() / threshold)
                }
                Metric::Size => lod_info.size_times_distance(display) / threshold,
                Metric::Distance => {
                    (if self.follows_scale { lod_info.scale } else { 1.0 }) / threshold
                }
            };
            Switch::at_distance(distance, lod_info, level, display)
        })
    }

    /// Whether a larger instance switches further away.
    pub fn follows_scale(&self) -> bool {
        self.follows_scale || self.metric != Metric::Distance
    }

    /// The metric in use. A file's own thresholds are screen sizes, whatever the settings say.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The threshold of each level that is in use.
    pub fn in_use(&self) -> &[f32] {
        &self.thresholds[..self.count]
    }

    /// The share of the screen's height below which the file asks for nothing to be drawn.
    pub fn cull_threshold(&self) -> f32 {
        self.cull_threshold
    }

    /// What the thresholds are compared with.
    pub(super) fn metric_value(
        &self,
        visible: &VisibleInstance,
        scale: f32,
        height_px: f32,
    ) -> f32 {
        match self.metric {
            Metric::Error => visible.px_per_object_unit,
            Metric::Size => visible.size_px / height_px,
            Metric::Distance => {
                (if self.follows_scale { scale } else { 1.0 }) / visible.center_distance
            }
        }
    }

    /// The fractional level when distance drives transitions. Each transition begins at its
    /// threshold, so no level shows nearer than its threshold allows.
    pub fn level_in_band(&self, value: f32, band: f32) -> f32 {
        self.thresholds[1..self.count]
            .iter()
            .map(|threshold| ((1.0 - value / threshold) / band).clamp(0.0, 1.0))
            .sum()
    }

    /// Refines as soon as the current level's threshold is passed, but coarsens only with
    /// `hysteresis` to spare. So no level shows nearer than its threshold allows.
    pub fn choose_level(&self, value: f32, current: Option<usize>, hysteresis: f32) -> usize {
        let coarsest_within = |share: f32| {
            self.thresholds[1..self.count]
                .iter()
                .take_while(|&&threshold| value <= threshold * share)
                .count()
        };
        let allowed = coarsest_within(1.0);
        match current {
            Some(current) if current < allowed => current.max(coarsest_within(1.0 - hysteresis)),
            _ => allowed,
        }
    }
}
