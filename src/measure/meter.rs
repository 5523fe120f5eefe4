//! The pop meter: each switch, seen from many directions, is scored by the largest change from one
//! frame to the next at 60 Hz.
//!
//! A score is that of one small window. A survey of the whole object finds the candidates for it,
//! and a tile around each of those is then scored. A large picture is surveyed in drafts.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{UVec2, Vec2, Vec3};
use image::RgbImage;
use rayon::prelude::*;

use super::difference::{Difference, FILTER_RADIUS_PX, WINDOW_PX};
use super::switch_frames::{FramePair, Sampling, SwitchRenderer, SwitchSite};
use crate::jobs::Content;
use crate::lod::Origin;
use crate::pipeline::{self, Library};
use crate::progress::Progress;
use crate::render::{Gpu, GpuError};
use crate::scene::PixelRect;
use crate::select::Switch;
use crate::settings::{Settings, Transition};

/// The side of the tile that is drawn around a candidate.
const TILE_PX: u32 = 160;

/// How many candidates a survey gives. Among a draft's, the worst is nearly always in the first five.
const CANDIDATES: usize = 5;
/// A picture is surveyed in drafts from this many tiles, and this many pixels a triangle. In a smaller
/// or a denser one, triangles cost more than samples, and a draft saves less than its tiles take.
const MIN_DRAFT_TILES: u32 = 4;
const MIN_DRAFT_PX_PER_TRIANGLE: u32 = 8;

/// A place on an object that may pop, as seen from one direction at any distance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    /// The direction in which the camera looks, in the object's space.
    pub direction: Vec3,
    /// From the sphere's centre, across and down the picture, in world units.
    offset: Vec2,
    /// Its score in the survey that found it.
    pub score: f32,
}

/// The worst pair of frames of one transition.
#[derive(Clone, Debug, Default)]
pub struct Pop {
    pub difference: Difference,
    /// The direction in which the camera looked, in the object's space.
    pub direction: Vec3,
    /// A tile of each frame, around the worst window.
    pub frames: FramePair,
}

#[derive(Clone, Debug)]
pub struct SwitchPops {
    pub object: usize,
    pub name: String,
    pub from: usize,
    pub switch: Switch,
    /// The triangles of the two levels.
    pub triangles: [u32; 2],
    /// Where the coarser level came from.
    pub origin: Origin,
    /// Whether the model's file has the coarser level.
    pub is_in_file: bool,
    /// Whether it was seen from too few directions for its scores to be final.
    pub is_draft: bool,
    /// One for each style of transition, in the order of [`Transition`].
    pops: Vec<Pop>,
}

impl Pop {
    pub fn score(&self) -> f32 {
        self.difference.score
    }

    pub fn heat_map(&self) -> RgbImage {
        self.difference.heat_map(self.frames[0].width(), self.frames[0].height())
    }

    fn worse(self, other: Self) -> Self {
        if self.score() > other.score() { self } else { other }
    }
}

impl SwitchPops {
    pub fn under(&self, style: Transition) -> &Pop {
        &self.pops[style as usize]
    }
}

/// Directions that are evenly spread over the sphere, on a Fibonacci spiral. Sets with different
/// rotations have none in common.
pub fn directions(count: u32, rotation: f32) -> Vec<Vec3> {
    let direction = |index: u32| {
        let height = (2 * index + 1) as f32 / count as f32 - 1.0;
        let (sin, cos) =
            (index as f32 * std::f32::consts::PI * (3.0 - 5f32.sqrt()) + rotation).sin_cos();
        Vec3::new(sin, 0.0, -cos) * (1.0 - height * height).sqrt() + Vec3::Y * height
    };
    (0..count).map(direction).collect()
}

pub struct PopMeter {
    renderer: SwitchRenderer,
}

impl PopMeter {
    pub fn new(
        gpu: &Gpu,
        library: Arc<Library>,
        settings: &Settings,
    ) -> Result<Self, pipeline::Error> {
        // The meter uploads the library again, since the window poses the copy that it draws.
        let content = Content::prepare(library, None, Some(gpu), &Progress::default())?;
        Ok(Self { renderer: SwitchRenderer::new(gpu, content, settings) })
    }

    pub fn library(&self) -> Arc<Library> {
        Arc::clone(&self.renderer.library)
    }

    /// Every switch that the settings use.
    pub fn switch_sites(&self) -> Vec<SwitchSite> {
        let SwitchRenderer { library, settings, .. } = &self.renderer;
        let of_object =
            library.lod_infos.iter().enumerate().flat_map(|(object, lod_info)| {
                lod_info.switches(&settings.select).enumerate().map(move |(from, switch)| {
                    SwitchSite { object, from, distance: switch.distance }
                })
            });
        of_object.collect()
    }

    /// Reports a draft of every switch, from one direction, and then its final scores. The farthest
    /// switches come first, since their pictures are the smallest.
    pub fn measure_in_steps(
        &mut self,
        directions: &[Vec3],
        report: impl Fn(SwitchPops),
        progress: &Progress,
    ) -> Result<(), pipeline::Error> {
        let sites = self.switch_sites();
        let nearly_horizontal = &directions[directions.len() / 2..][..1];
        for (directions, is_draft, share) in
            [(nearly_horizontal, true, 0.2), (directions, false, 0.8)]
        {
            let progress = progress.stage(share / sites.len().max(1) as f32);
            for &site in sites.iter().rev() {
                report(SwitchPops { is_draft, ..self.measure(site, directions, &progress)? });
            }
        }
        Ok(())
    }

    /// Scores a switch under every style of transition.
    pub fn measure(
        &mut self,
        site: SwitchSite,
        directions: &[Vec3],
        progress: &Progress,
    ) -> Result<SwitchPops, pipeline::Error> {
        let styles = Transition::value_variants();
        let by_style = self.find_candidates(site, directions, styles, &progress.stage(0.85))?;
        let sampling = self.survey_sampling(site);
        let mut pops = Vec::new();
        for (&style, candidates) in styles.iter().zip(by_style) {
            let scored = match (sampling, style) {
                (Sampling::Draft, _) => CANDIDATES,
                // A composited blend lacks the rounding of each sample, which can reorder them.
                (_, Transition::Blend) => 3,
                _ => 1,
            };
            let mut seen = Vec::new();
            for candidate in candidates.into_iter().take(scored) {
                seen.extend(self.score(site, candidate, &[style])?);
            }
            pops.extend(seen.into_iter().reduce(Pop::worse));
            progress.advance(0.15 / styles.len() as f32)?;
        }
        Ok(self.describe(site, pops))
    }

    fn survey_sampling(&self, site: SwitchSite) -> Sampling {
        let triangles = self.renderer.library.lod_infos[site.object].levels[site.from].triangles;
        let pixels = self.renderer.picture_size(site).element_product();
        let is_large = pixels >= MIN_DRAFT_TILES * TILE_PX * TILE_PX;
        let is_sparse = pixels / MIN_DRAFT_PX_PER_TRIANGLE >= triangles;
        if is_large && is_sparse { Sampling::Draft } else { Sampling::Survey }
    }

    /// Scores a switch under every style of transition, at these candidates alone.
    pub fn measure_at(
        &mut self,
        site: SwitchSite,
        candidates: &[Candidate],
    ) -> Result<SwitchPops, GpuError> {
        let styles = Transition::value_variants();
        let mut pops = vec![Pop::default(); styles.len()];
        for &candidate in candidates {
            let seen = self.score(site, candidate, styles)?;
            pops = pops.into_iter().zip(seen).map(|(worst, pop)| worst.worse(pop)).collect();
        }
        Ok(self.describe(site, pops))
    }

    /// For each of `styles`, its candidates from the worst down. No two share a tile, and there is
    /// at least one.
    pub fn find_candidates(
        &mut self,
        site: SwitchSite,
        directions: &[Vec3],
        styles: &[Transition],
        progress: &Progress,
    ) -> Result<Vec<Vec<Candidate>>, pipeline::Error> {
        let sampling = self.survey_sampling(site);
        let size = self.renderer.picture_size(site);
        let mut by_style = vec![Vec::new(); styles.len()];
        for &direction in directions {
            let direction = self.renderer.allowed_direction(site.object, direction);
            // A crop moves samples by a rounding error, which shows in the score of a tiny object.
            let rect = if size.max_element() <= TILE_PX {
                PixelRect::whole(size)
            } else {
                self.renderer.covered_rect(site, direction)
            };
            let frames = self.renderer.draw(site, direction, rect, sampling, styles)?;
            let peaks_of = |[before, after]: &FramePair| match sampling {
                Sampling::Draft => Difference::likely_peaks(before, after),
                _ => Difference::between(before, after).peaks(),
            };
            let peaks =
                frames.par_iter().map(|pairs| pairs.par_iter().flat_map(peaks_of).collect());
            for (candidates, peaks) in by_style.iter_mut().zip(peaks.collect::<Vec<_>>()) {
                candidates.extend(self.candidates_among(site, direction, rect, peaks));
            }
            progress.advance(1.0 / directions.len() as f32)?;
        }
        for candidates in &mut by_style {
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            candidates.truncate(CANDIDATES);
        }
        Ok(by_style)
    }

    /// The peaks in `rect`, without those that lie in the tile of a higher one.
    fn candidates_among(
        &self,
        site: SwitchSite,
        direction: Vec3,
        rect: PixelRect,
        mut peaks: Vec<(f32, UVec2)>,
    ) -> Vec<Candidate> {
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        let size = self.renderer.picture_size(site);
        let mut scored: Vec<PixelRect> = Vec::new();
        let mut candidates = Vec::new();
        for (score, window) in peaks {
            let window = rect.origin + window;
            if !scored.iter().any(|windows| windows.contains(window)) {
                let offset_px = (window + WINDOW_PX / 2).as_vec2() - size.as_vec2() / 2.0;
                let offset = offset_px * site.distance / self.renderer.focal_px();
                let candidate = Candidate { direction, offset, score };
                scored.push(scored_windows(self.tile_of(site, candidate), size));
                candidates.push(candidate);
            }
        }
        candidates
    }

    fn tile_of(&self, site: SwitchSite, candidate: Candidate) -> PixelRect {
        let middle = self.renderer.picture_size(site).as_vec2() / 2.0;
        let pixel = middle + candidate.offset * self.renderer.focal_px() / site.distance;
        self.renderer.tile_around(site, pixel.round().as_uvec2(), TILE_PX)
    }

    /// The pop in a candidate's tile, under each of `styles`.
    pub fn score(
        &mut self,
        site: SwitchSite,
        candidate: Candidate,
        styles: &[Transition],
    ) -> Result<Vec<Pop>, GpuError> {
        let direction = candidate.direction;
        let tile = self.tile_of(site, candidate);
        let windows = scored_windows(tile, self.renderer.picture_size(site));
        let windows = PixelRect { origin: windows.origin - tile.origin, ..windows };
        let score = |frames: FramePair| Pop {
            difference: Difference::between(&frames[0], &frames[1]).among(windows),
            direction,
            frames,
        };
        let worst = |pairs: Vec<_>| pairs.into_par_iter().map(score).reduce_with(Pop::worse);
        let by_style = self.renderer.draw(site, direction, tile, Sampling::Full, styles)?;
        Ok(by_style.into_par_iter().filter_map(worst).collect())
    }

    fn describe(&self, site: SwitchSite, pops: Vec<Pop>) -> SwitchPops {
        let SwitchRenderer { library, settings, .. } = &self.renderer;
        let lod_info = &library.lod_infos[site.object];
        let (asset, index) = library.asset_of(site.object);
        let coarser = &asset.lods.chains()[index].levels[site.from + 1];
        let own = &asset.model.objects[index];
        let mut in_file = own.levels.iter().chain(own.replacements.values());
        let display = settings.select.threshold_display;
        SwitchPops {
            object: site.object,
            name: lod_info.name.clone(),
            from: site.from,
            switch: Switch::at_distance(site.distance, lod_info, site.from + 1, display),
            triangles: [site.from, site.from + 1].map(|level| lod_info.levels[level].triangles),
            origin: coarser.origin,
            is_in_file: in_file.any(|mesh| Arc::ptr_eq(mesh, &coarser.mesh)),
            is_draft: false,
            pops,
        }
    }
}

/// The top left corners of the windows whose scores in a tile are those in the whole picture.
/// FLIP's filters would reach out of the tile from the others.
fn scored_windows(tile: PixelRect, picture_size: UVec2) -> PixelRect {
    let start =
        UVec2::select(tile.origin.cmpeq(UVec2::ZERO), UVec2::ZERO, tile.origin + FILTER_RADIUS_PX);
    let inner_end = tile.end().saturating_sub(UVec2::splat(FILTER_RADIUS_PX + WINDOW_PX));
    let end = UVec2::select(tile.end().cmpeq(picture_size), picture_size, inner_end);
    PixelRect { origin: start, size: end - start }
}
