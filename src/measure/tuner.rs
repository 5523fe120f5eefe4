//! Finding the nearest switch distances whose pops stay within a budget.

use glam::Vec3;
use serde::Serialize;

use super::meter::{PopMeter, Step, SwitchPops, directions};
use crate::jobs::JobError;
use crate::progress::Progress;
use crate::select::LodInfo;
use crate::settings::{Metric, SelectSettings, Settings, Transition};

/// The search strides by this factor, and then halves its last stride this many times.
const STRIDE: f32 = 1.5;
const HALVINGS: usize = 3;
/// Two switches any closer would be seen as one, whose pop nobody measured.
const MIN_SPACING: f32 = 1.2;
/// The tuner looks from half as many directions again as the meter, and from none of the same.
/// So the meter is a fair check of it.
const TWIST: f32 = 1.0;
/// A level is worth its memory if it saves this share of the triangles along a dolly.
const WORTHWHILE: f32 = 0.03;

pub struct Tuning {
    /// As scored from the tuner's own directions.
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
        let (level, object, percent) = (self.level, &self.object, 100.0 * self.saving);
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
    ) -> Result<Self, JobError> {
        let library = meter.library();
        let mut search = Search {
            meter,
            directions: directions(settings.pops.directions * 3 / 2, TWIST),
            style: settings.transition.style,
            budget: settings.pops.max_pop,
            progress,
        };
        let switches: usize = library.lod_infos.iter().map(LodInfo::coarsest).sum();
        let (mut steps, mut weak_levels) = (Vec::new(), Vec::new());
        for (object, lod_info) in library.lod_infos.iter().enumerate() {
            let focal_px = settings.select.display.focal_px();
            let mut distances: Vec<f32> = Vec::new();
            for from in 0..lod_info.coarsest() {
                let nearest = distances
                    .last()
                    .map_or(1.05 * lod_info.placed_radius(), |last| MIN_SPACING * last);
                // Where its error is a pixel is as good a first guess as any.
                let guess =
                    lod_info.scale * (lod_info.radius + lod_info.levels[from + 1].error * focal_px);
                let distance =
                    search.nearest(Step { object, from, distance: guess.max(nearest) }, nearest)?;
                distances.push(distance);
                steps.push(Step { object, from, distance });
                progress.advance(0.6 / switches as f32)?;
            }
            weak_levels.extend(weak_levels_of(lod_info, &distances, &settings.select));
        }
        let Search { meter, directions, .. } = search;
        Ok(Self {
            switches: meter.measure(&steps, &directions, &progress.stage(0.4))?,
            weak_levels,
        })
    }

    /// Stores them as screen sizes, which hold for any scale of instance and any zoom.
    pub fn apply(&self, select: &mut SelectSettings) {
        for switches in self.switches.chunk_by(|a, b| a.object == b.object) {
            let sizes = switches.iter().map(|pops| pops.switch.screen_size);
            select.set_thresholds(&switches[0].name, Metric::Size, sizes.collect());
        }
        select.target_display = Some(select.display);
    }
}

struct Search<'a> {
    meter: &'a mut PopMeter,
    directions: Vec<Vec3>,
    style: Transition,
    budget: f32,
    progress: &'a Progress,
}

impl Search<'_> {
    /// Pops shrink with distance on the whole, though not steadily. So this walks out from the
    /// guess until one fits, or in until one does not, and then narrows that last stride.
    fn nearest(&mut self, guess: Step, nearest: f32) -> Result<f32, JobError> {
        let mut fits = |distance| self.fits(Step { distance, ..guess });
        let mut far = guess.distance;
        let mut near;
        if fits(far)? {
            loop {
                near = (far / STRIDE).max(nearest);
                if near == far {
                    return Ok(far);
                } else if !fits(near)? {
                    break;
                }
                far = near;
            }
        } else {
            // It ends, since an object that covers no sample cannot pop.
            loop {
                (near, far) = (far, far * STRIDE);
                if fits(far)? {
                    break;
                }
            }
        }
        for _ in 0..HALVINGS {
            let middle = (near * far).sqrt();
            *(if fits(middle)? { &mut far } else { &mut near }) = middle;
        }
        Ok(far)
    }

    fn fits(&mut self, step: Step) -> Result<bool, JobError> {
        for index in 0..self.directions.len() {
            self.progress.advance(0.0)?;
            if self.meter.look(step, self.directions[index], &[self.style])?[0].score()
                > self.budget
            {
                // It is the likeliest to fail next time too, which ends that try at once.
                self.directions[..=index].rotate_right(1);
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Judged along a dolly from the sphere out to where the object is culled, or a pixel wide. The
/// weakest goes first, since its neighbours may then be worth keeping.
fn weak_levels_of(
    lod_info: &LodInfo,
    distances: &[f32],
    select: &SelectSettings,
) -> Vec<WeakLevel> {
    let end = 2.0 * lod_info.placed_radius() * select.display.focal_px() / select.cull_px.max(1.0);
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
        let Some((index, saving)) = weakest.filter(|&(_, saving)| saving < WORTHWHILE) else {
            return weak;
        };
        weak.push(WeakLevel { object: lod_info.name.clone(), level: kept.remove(index).0, saving });
    }
}
