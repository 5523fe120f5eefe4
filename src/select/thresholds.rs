//! Static selection. Each metric measures an instance's *demand* for detail, and each level has
//! a greatest demand that it can meet:
//!
//! | Metric   | Demand                            | A level's limit |
//! | -------- | --------------------------------- | --------------- |
//! | Error    | s·H / (2·d·tan(φ/2))              | τ / ε           |
//! | Size     | The sphere's share of the height  | Its screen size |
//! | Distance | 1 / d                             | 1 / its distance |

use super::LodInfo;
use super::sighting::Sighting;
use crate::settings::{MAX_LEVELS, Metric, SelectSettings, TargetDisplay};

/// One object's thresholds.
#[derive(Clone, Copy, Debug)]
pub struct LodThresholds {
    metric: Metric,
    /// Descending, and infinite for level 0.
    limits: [f32; MAX_LEVELS],
    /// How many levels are in use.
    count: usize,
    /// Below this demand nothing is drawn.
    floor: f32,
    /// Distances derived from τ grow with an instance; those given by hand are as given.
    follows_scale: bool,
}

/// Where a level begins on the target display, in each metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch {
    /// From the sphere's centre, in the model's units.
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
    /// Its share of the screen's height is this over its distance, and so also the reverse.
    pub fn size_times_distance(&self, display: TargetDisplay) -> f32 {
        2.0 * self.placed_radius() * display.focal_px() / display.height_px()
    }

    /// Says so if level 0 is needed until the object is tiny, which makes its chain of little use.
    pub fn late_switch_warning(&self, settings: &SelectSettings) -> Option<String> {
        const USEFUL_PX: f32 = 32.0;
        let first = LodThresholds::new(self, settings).switches(self, settings.display).next()?;
        let size_px = first.screen_size * settings.display.height_px();
        (size_px < USEFUL_PX).then(|| {
            format!(
                "level 1 of \"{}\" begins only at {size_px:.0} pixels, below {USEFUL_PX}; \
                 it needs more triangles, or more error allowed",
                self.name
            )
        })
    }
}

impl LodThresholds {
    /// Takes the object's own thresholds, or else the common ones, or else the file's, or else
    /// derives them from τ.
    pub fn new(lod_info: &LodInfo, settings: &SelectSettings) -> Self {
        let metric = settings.metric;
        let own = settings
            .objects
            .get(&lod_info.name)
            .map_or(&[][..], |object| object.thresholds.of(metric));
        let by_hand = if own.is_empty() { settings.thresholds.of(metric) } else { own };
        let (metric, given, floor) = match lod_info.authored_sizes.split_last() {
            Some((&last, sizes)) if by_hand.is_empty() && settings.authored_thresholds => {
                (Metric::Size, sizes, last)
            }
            _ => (metric, by_hand, 0.0),
        };
        let count = if given.is_empty() {
            lod_info.levels.len()
        } else {
            lod_info.levels.len().min(given.len() + 1)
        };

        let mut limits = [f32::INFINITY; MAX_LEVELS];
        for level in 1..count {
            let error = lod_info.levels[level].error;
            let derived = || {
                let distance =
                    lod_info.radius + error * settings.display.focal_px() / settings.tau_px;
                match metric {
                    Metric::Error => settings.tau_px,
                    Metric::Size => {
                        lod_info.size_times_distance(settings.display) / (lod_info.scale * distance)
                    }
                    Metric::Distance => distance,
                }
            };
            let value = given.get(level - 1).copied().unwrap_or_else(derived);
            let limit = match metric {
                Metric::Error => value / error,
                Metric::Size => value,
                Metric::Distance => 1.0 / value,
            };
            limits[level] = limit.min(limits[level - 1]);
        }
        // A file may begin a level at a size of zero, which nothing reaches.
        let count = limits[..count].iter().take_while(|&&limit| limit > 0.0).count();
        Self { metric, limits, count, floor, follows_scale: given.is_empty() }
    }

    /// Where levels 1, 2, ... begin, as far as they are in use.
    pub fn switches(
        self,
        lod_info: &LodInfo,
        display: TargetDisplay,
    ) -> impl Iterator<Item = Switch> {
        (1..self.count).map(move |level| {
            let limit = self.limits[level];
            let distance = match self.metric {
                Metric::Error => lod_info.scale * (lod_info.radius + display.focal_px() / limit),
                Metric::Size => lod_info.size_times_distance(display) / limit,
                Metric::Distance => (if self.follows_scale { lod_info.scale } else { 1.0 }) / limit,
            };
            Switch::at_distance(distance, lod_info, level, display)
        })
    }

    /// Whether a larger instance switches further away.
    pub fn follows_scale(&self) -> bool {
        self.follows_scale || self.metric != Metric::Distance
    }

    /// A file's own thresholds are sizes, whatever the settings say.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The greatest demand that each level in use can meet.
    pub fn limits(&self) -> &[f32] {
        &self.limits[..self.count]
    }

    /// The share of the screen's height below which the file asks for nothing to be drawn.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    pub(super) fn demand(&self, sighting: &Sighting, scale: f32, height_px: f32) -> f32 {
        match self.metric {
            Metric::Error => sighting.px_per_unit,
            Metric::Size => sighting.size_px / height_px,
            Metric::Distance => (if self.follows_scale { scale } else { 1.0 }) / sighting.distance,
        }
    }

    /// The place in the chain when distance drives transitions. Each begins at its threshold, so
    /// here too no level shows beyond it.
    pub fn position(&self, demand: f32, band: f32) -> f32 {
        self.limits[1..self.count]
            .iter()
            .map(|limit| ((1.0 - demand / limit) / band).clamp(0.0, 1.0))
            .sum()
    }

    /// Refines as soon as the current level's limit is passed, but coarsens only with
    /// `hysteresis` to spare. So a level never shows beyond its threshold.
    pub fn choose(&self, demand: f32, current: Option<usize>, hysteresis: f32) -> usize {
        let coarsest_within = |share: f32| {
            self.limits[1..self.count].iter().take_while(|&&limit| demand <= limit * share).count()
        };
        let allowed = coarsest_within(1.0);
        match current {
            Some(current) if current < allowed => current.max(coarsest_within(1.0 - hysteresis)),
            _ => allowed,
        }
    }
}
