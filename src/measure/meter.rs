//! The pop meter: each switch, drawn at its real size on the target display from many directions,
//! and scored by the largest change from one frame to the next at 60 Hz.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{UVec2, Vec3};
use image::RgbImage;
use image::buffer::ConvertBuffer;
use rayon::prelude::*;

use super::FRAME_SECONDS;
use super::difference::Difference;
use crate::jobs::Content;
use crate::lod::Origin;
use crate::pipeline::{self, Library};
use crate::progress::Progress;
use crate::raster::mirrored_above;
use crate::render::{Gpu, GpuError};
use crate::scene::Camera;
use crate::select::Switch;
use crate::settings::{Settings, TargetDisplay, Transition, ViewMode};
use crate::viewer::{FrameInput, ObjectViewer};

/// Two by two pixels of four samples each make sixteen samples a pixel.
const SUPERSAMPLING: u32 = 2;
/// Room around the object for FLIP's filters, and for a coarse level that stands out of the sphere.
const MARGIN_PX: f32 = 14.0;

/// One switch of one object, from a level to the next, and the distance at which it is measured.
#[derive(Clone, Copy, Debug)]
pub struct SwitchSite {
    pub object: usize,
    pub from: usize,
    /// From the eye to the sphere's centre.
    pub distance: f32,
}

/// The worst pair of frames of one transition.
#[derive(Clone, Debug, Default)]
pub struct Pop {
    pub difference: Difference,
    /// The direction in which the camera looked, in the object's space.
    pub direction: Vec3,
    pub frames: [Arc<RgbImage>; 2],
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
    viewer: ObjectViewer,
    library: Arc<Library>,
    /// The user's settings, from which each picture's are derived.
    settings: Settings,
}

impl PopMeter {
    pub fn new(
        gpu: &Gpu,
        library: Arc<Library>,
        settings: &Settings,
    ) -> Result<Self, pipeline::Error> {
        // The meter uploads the library again, since the window poses the copy that it draws.
        let content =
            Content::prepare(Arc::clone(&library), None, Some(gpu), &Progress::default())?;
        Ok(Self { viewer: ObjectViewer::new(gpu, content), library, settings: settings.clone() })
    }

    pub fn library(&self) -> Arc<Library> {
        Arc::clone(&self.library)
    }

    /// Every switch that the settings use.
    pub fn switch_sites(&self) -> Vec<SwitchSite> {
        let select = &self.settings.select;
        let of_object = self.library.lod_infos.iter().enumerate().flat_map(|(object, lod_info)| {
            lod_info.switches(select).enumerate().map(move |(from, switch)| SwitchSite {
                object,
                from,
                distance: switch.distance,
            })
        });
        of_object.collect()
    }

    /// Scores each switch under every style of transition.
    pub fn measure(
        &mut self,
        sites: &[SwitchSite],
        directions: &[Vec3],
        progress: &Progress,
    ) -> Result<Vec<SwitchPops>, pipeline::Error> {
        let styles = Transition::value_variants();
        let mut measure_site = |&site: &SwitchSite| {
            let mut pops = vec![Pop::default(); styles.len()];
            for &direction in directions {
                let seen = self.measure_from(site, direction, styles)?;
                pops = pops.into_iter().zip(seen).map(|(worst, pop)| worst.worse(pop)).collect();
                progress.advance(1.0 / (sites.len() * directions.len()) as f32)?;
            }
            let lod_info = &self.library.lod_infos[site.object];
            let (asset, index) = self.library.asset_of(site.object);
            let coarser = &asset.lods.chains()[index].levels[site.from + 1];
            let own = &asset.model.objects[index];
            let mut in_file = own.levels.iter().chain(own.replacements.values());
            Ok(SwitchPops {
                object: site.object,
                name: lod_info.name.clone(),
                from: site.from,
                switch: Switch::at_distance(
                    site.distance,
                    lod_info,
                    site.from + 1,
                    self.settings.select.threshold_display,
                ),
                triangles: [site.from, site.from + 1].map(|level| lod_info.levels[level].triangles),
                origin: coarser.origin,
                is_in_file: in_file.any(|mesh| Arc::ptr_eq(mesh, &coarser.mesh)),
                pops,
            })
        };
        sites.iter().map(&mut measure_site).collect()
    }

    /// The pop under each of `styles`, from one direction.
    pub fn measure_from(
        &mut self,
        site: SwitchSite,
        direction: Vec3,
        styles: &[Transition],
    ) -> Result<Vec<Pop>, GpuError> {
        let (asset, index) = self.library.asset_of(site.object);
        let up = asset.model.seen_only_from(index, self.settings.chain.views);
        let direction = -mirrored_above(-direction, up);
        let mut settings = self.settings_framing(site);
        let input = FrameInput {
            camera: Camera::looking_along(direction).facing(Vec3::ZERO, site.distance),
            ..FrameInput::default()
        };
        let mut render_at = |style, t: f32| -> Result<Arc<RgbImage>, GpuError> {
            settings.transition.style = style;
            let picture = self.viewer.draw(site.object, site.from as f32 + t, &settings, &input)?;
            Ok(Arc::new(crate::mesh::mips::half_size(&picture).convert()))
        };

        let ends = [render_at(Transition::Hard, 0.0)?, render_at(Transition::Hard, 1.0)?];
        let frame = FRAME_SECONDS / self.settings.transition.seconds;
        let mut pairs = Vec::new();
        for &style in styles {
            pairs.push(if style == Transition::Hard || frame >= 1.0 {
                vec![ends.clone()]
            } else {
                // Whatever jumps does so where a transition starts, ends, or swaps its two levels.
                vec![
                    [Arc::clone(&ends[0]), render_at(style, frame)?],
                    [render_at(style, 0.5 - frame / 2.0)?, render_at(style, 0.5 + frame / 2.0)?],
                    [render_at(style, 1.0 - frame)?, Arc::clone(&ends[1])],
                ]
            });
        }
        let score = |frames: [Arc<RgbImage>; 2]| Pop {
            difference: Difference::between(&frames[0], &frames[1]),
            direction,
            frames,
        };
        Ok(pairs
            .into_par_iter()
            .map(|pairs| pairs.into_par_iter().map(score).reduce(Pop::default, Pop::worse))
            .collect())
    }

    /// The settings for a picture of the middle of the target display, cropped to the object.
    fn settings_framing(&self, site: SwitchSite) -> Settings {
        let display: TargetDisplay = self.settings.select.threshold_display;
        let radius = self.library.lod_infos[site.object].placed_radius();
        let radius_px =
            radius * display.focal_px() / (site.distance.powi(2) - radius.powi(2)).max(0.0).sqrt();
        let side = (1.05 * radius_px + MARGIN_PX).min(1e5) as u32 * 2;
        let size = display.size.min(UVec2::splat(side));

        let mut settings = self.settings.clone();
        let view = &mut settings.view;
        view.size = size * SUPERSAMPLING;
        view.fov_deg = display.matching_fov_deg(size.y);
        view.mode = ViewMode::Shaded;
        view.msaa = true;
        view.dither_px = SUPERSAMPLING;
        settings
    }
}
