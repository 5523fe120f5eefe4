//! Finding the nearest switch distances whose pops stay within a budget.

use serde::Serialize;

use super::distance_search::DistanceSearch;
use super::meter::{PopMeter, SwitchPops};
use super::switch_frames::SwitchSite;
use crate::pipeline;
use crate::progress::Progress;
use crate::select::LodInfo;
use crate::settings::{Metric, SelectSettings, Settings};

/// The least ratio between two switch distances. Any closer, and they would be seen as one switch,
/// whose pop nobody measured.
const MIN_SPACING: f32 = 1.2;
/// A level is worth its memory if it saves this share of the triangles along a dolly.
const MIN_SAVING: f32 = 0.03;

pub struct Tuning {
    /// The switches, as scored from the worst directions that the tuner found.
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
            "level {level} of {object:?} saves only {percent:.1}% of the triangles over all distances, and could be removed"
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
        let switch_count: usize = library.lod_infos.iter().map(LodInfo::coarsest).sum();
        let progress = progress.stage(1.0 / switch_count.max(1) as f32);
        let focal_px = settings.select.threshold_display.focal_px();
        let mut switches = Vec::new();
        let mut weak_levels = Vec::new();
        for (object, lod_info) in library.lod_infos.iter().enumerate() {
            let mut distances: Vec<f32> = Vec::new();
            for from in 0..lod_info.coarsest() {
                let nearest = distances
                    .last()
                    .map_or(1.05 * lod_info.placed_radius(), |last| MIN_SPACING * last);
                // The first guess is where the level's error covers one pixel.
                let guess =
                    lod_info.scale * (lod_info.radius + lod_info.levels[from + 1].error * focal_px);
                let guess = SwitchSite { object, from, distance: guess.max(nearest) };
                let pops = DistanceSearch::new(meter, settings, guess, nearest).run(&progress)?;
                distances.push(pops.switch.distance);
                switches.push(pops);
            }
            weak_levels.extend(weak_levels_of(lod_info, &distances, &settings.select));
        }
        Ok(Self { switches, weak_levels })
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
