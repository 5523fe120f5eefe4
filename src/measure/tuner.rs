//! Finding the nearest switch distances whose pops stay within a budget.

use glam::Vec3;
use serde::Serialize;

use super::meter::{PopMeter, SwitchPops, SwitchSite, directions};
use crate::pipeline;
use crate::progress::Progress;
use crate::select::LodInfo;
use crate::settings::{Metric, SelectSettings, Settings, Transition};

/// The search moves by this factor until it has passed the budget, and then bisects this many
/// times.
const SEARCH_FACTOR: f32 = 1.5;
const BISECTIONS: usize = 3;
/// The least ratio between two switch distances. Any closer, and they would be seen as one switch,
/// whose pop nobody measured.
const MIN_SPACING: f32 = 1.2;
/// The tuner looks from half as many directions again as the meter, and from none of the same.
/// So the meter is a fair check of it.
const DIRECTION_ROTATION: f32 = 1.0;
/// A level is worth its memory if it saves this share of the triangles along a dolly.
const MIN_SAVING: f32 = 0.03;

pub struct Tuning {
    /// The switches, as scored from the tuner's own directions.
    pub switches: Vec<SwitchPops>,
    pub weak_levels: Vec<WeakLevel>,
}

/// A level that saves too little to keep.
#[derive(Clone, Debug, Serialize)]
pub struct WeakLevel {
    pub object: String,
    pub level: usize,
    /// The share by which the triangles drawn along a dolly would grow without it.
    pub saving: f32,
}

impl std::fmt::Display for WeakLevel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let level = self.level;
        let object = &self.object;
        let percent = 100.0 * self.saving;
        write!(
            f,
            "level {level} of {object:?} saves only {percent:.1}% of the triangles along a dolly, and could go"
        )
    }
}

impl Tuning {
    pub fn find(
        meter: &mut PopMeter,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Self, pipeline::Error> {
        let library = meter.library();
        let mut search = DistanceSearch {
            meter,
            directions: directions(settings.pops.directions * 3 / 2, DIRECTION_ROTATION),
            style: settings.transition.style,
            budget: settings.pops.max_pop,
            progress: progress.clone(),
        };
        let switches: usize = library.lod_infos.iter().map(LodInfo::coarsest).sum();
        let mut sites = Vec::new();
        let mut weak_levels = Vec::new();
        for (object, lod_info) in library.lod_infos.iter().enumerate() {
            let focal_px = settings.select.threshold_display.focal_px();
            let mut distances: Vec<f32> = Vec::new();
            for from in 0..lod_info.coarsest() {
                let nearest = distances
                    .last()
                    .map_or(1.05 * lod_info.placed_radius(), |last| MIN_SPACING * last);
                // The first guess is where the level's error covers one pixel.
                let guess =
                    lod_info.scale * (lod_info.radius + lod_info.levels[from + 1].error * focal_px);
                search.progress = progress.stage(0.6 / switches as f32);
                let distance = search
                    .nearest(SwitchSite { object, from, distance: guess.max(nearest) }, nearest)?;
                distances.push(distance);
                sites.push(SwitchSite { object, from, distance });
                search.progress.advance(1.0)?;
            }
            weak_levels.extend(weak_levels_of(lod_info, &distances, &settings.select));
        }
        let DistanceSearch { meter, directions, .. } = search;
        Ok(Self {
            switches: meter.measure(&sites, &directions, &progress.stage(0.4))?,
            weak_levels,
        })
    }

    /// Stores the switches as screen sizes, which hold for any scale of instance and any zoom.
    pub fn apply(&self, select: &mut SelectSettings) {
        for switches in self.switches.chunk_by(|a, b| a.object == b.object) {
            let sizes = switches.iter().map(|pops| pops.switch.screen_size);
            select.set_thresholds(&switches[0].name, Metric::Size, sizes.collect());
        }
        select.target_display = Some(select.threshold_display);
    }
}

struct DistanceSearch<'a> {
    meter: &'a mut PopMeter,
    directions: Vec<Vec3>,
    style: Transition,
    budget: f32,
    /// What is left of the current switch's share.
    progress: Progress,
}

impl DistanceSearch<'_> {
    /// Pops shrink with distance on the whole, though not steadily. So this moves out from the
    /// guess until a pop fits the budget, or in until one does not, and then bisects.
    fn nearest(&mut self, guess: SwitchSite, nearest: f32) -> Result<f32, pipeline::Error> {
        let mut is_within_budget =
            |distance| self.is_within_budget(SwitchSite { distance, ..guess });
        let mut far = guess.distance;
        let mut near;
        if is_within_budget(far)? {
            loop {
                near = (far / SEARCH_FACTOR).max(nearest);
                if near == far {
                    return Ok(far);
                } else if !is_within_budget(near)? {
                    break;
                }
                far = near;
            }
        } else {
            // The loop ends, since an object that covers no sample cannot pop.
            loop {
                near = far;
                far *= SEARCH_FACTOR;
                if is_within_budget(far)? {
                    break;
                }
            }
        }
        for _ in 0..BISECTIONS {
            let middle = (near * far).sqrt();
            if is_within_budget(middle)? {
                far = middle;
            } else {
                near = middle;
            }
        }
        Ok(far)
    }

    fn is_within_budget(&mut self, site: SwitchSite) -> Result<bool, pipeline::Error> {
        for index in 0..self.directions.len() {
            // How many pictures a search takes is not known, so each takes a share of what is left.
            let share = 0.4 / self.directions.len() as f32;
            self.progress.advance(share)?;
            self.progress = self.progress.stage(1.0 - share);
            if self.meter.measure_from(site, self.directions[index], &[self.style])?[0].score()
                > self.budget
            {
                // This direction is the likeliest to fail next time too, so it moves to the front.
                self.directions[..=index].rotate_right(1);
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Finds the levels that save little along a dolly from the sphere out to where the object is
/// culled, or a pixel wide. The weakest is removed first, since its neighbours may then be worth
/// keeping.
fn weak_levels_of(
    lod_info: &LodInfo,
    distances: &[f32],
    select: &SelectSettings,
) -> Vec<WeakLevel> {
    let end = 2.0 * lod_info.placed_radius() * select.threshold_display.focal_px()
        / select.cull_px.max(1.0);
    let starts = [lod_info.placed_radius()].into_iter().chain(distances.iter().copied());
    let mut kept: Vec<_> = starts.map(|start| start.min(end)).enumerate().collect();
    let mut weak = Vec::new();
    loop {
        let triangles = |index: usize| lod_info.levels[kept[index].0].triangles as f32;
        let length = |index: usize| kept.get(index + 1).map_or(end, |next| next.1) - kept[index].1;
        let total: f32 = (0..kept.len()).map(|index| triangles(index) * length(index)).sum();
        let savings = (1..kept.len()).map(|index| {
            (index, (triangles(index - 1) - triangles(index)) * length(index) / total)
        });
        let weakest = savings.min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((index, saving)) = weakest.filter(|&(_, saving)| saving < MIN_SAVING) else {
            return weak;
        };
        weak.push(WeakLevel { object: lod_info.name.clone(), level: kept.remove(index).0, saving });
    }
}
