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
use crate::jobs::{Content, JobError, Library};
use crate::progress::Progress;
use crate::render::{Gpu, GpuError};
use crate::scene::{Camera, Scene};
use crate::select::{LodThresholds, Switch};
use crate::settings::{Compare, Processor, Settings, TargetDisplay, Transition, ViewMode};
use crate::viewer::{FrameInput, RenderBackend, Viewer};

/// Two by two pixels of four samples each make sixteen samples a pixel.
const SUPERSAMPLING: u32 = 2;
/// Room around the object for FLIP's filters, and for a coarse level that stands out of the sphere.
const MARGIN_PX: f32 = 14.0;

/// One level giving way to the next.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub object: usize,
    pub from: usize,
    /// From the sphere's centre.
    pub distance: f32,
}

/// The worst pair of frames of one transition.
#[derive(Clone, Debug, Default)]
pub struct Pop {
    pub difference: Difference,
    /// The way that the camera looked, in the object's space.
    pub direction: Vec3,
    pub frames: [Arc<RgbImage>; 2],
}

#[derive(Clone, Debug)]
pub struct SwitchPops {
    pub object: usize,
    pub name: String,
    pub from: usize,
    pub switch: Switch,
    /// Of the two levels.
    pub triangles: [u32; 2],
    /// In the order of [`Transition`].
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

/// Evenly spread over the sphere on a Fibonacci spiral. Sets of different `twist` share none.
pub fn directions(count: u32, twist: f32) -> Vec<Vec3> {
    let direction = |index: u32| {
        let height = (2 * index + 1) as f32 / count as f32 - 1.0;
        let (sin, cos) =
            (index as f32 * std::f32::consts::PI * (3.0 - 5f32.sqrt()) + twist).sin_cos();
        Vec3::new(sin, 0.0, -cos) * (1.0 - height * height).sqrt() + Vec3::Y * height
    };
    (0..count).map(direction).collect()
}

pub struct PopMeter {
    viewer: Viewer,
    library: Arc<Library>,
    /// The user's.
    settings: Settings,
    isolated: usize,
}

impl PopMeter {
    pub fn new(gpu: &Gpu, library: Arc<Library>, settings: &Settings) -> Result<Self, JobError> {
        // An upload of its own, since the window poses the one that it draws.
        let content =
            Content::prepare(Arc::clone(&library), None, Some(gpu), &Progress::default())?;
        let viewer = Viewer::of_scene(RenderBackend::real(gpu), content, isolated(&library, 0));
        Ok(Self { viewer, library, settings: settings.clone(), isolated: 0 })
    }

    pub fn library(&self) -> Arc<Library> {
        Arc::clone(&self.library)
    }

    /// Every switch that the settings use.
    pub fn steps(&self) -> Vec<Step> {
        let select = &self.settings.select;
        let of_object = self.library.lod_infos.iter().enumerate().flat_map(|(object, lod_info)| {
            let switches = LodThresholds::new(lod_info, select).switches(lod_info, select.display);
            switches.enumerate().map(move |(from, switch)| Step {
                object,
                from,
                distance: switch.distance,
            })
        });
        of_object.collect()
    }

    /// Scores each step under every transition.
    pub fn measure(
        &mut self,
        steps: &[Step],
        directions: &[Vec3],
        progress: &Progress,
    ) -> Result<Vec<SwitchPops>, JobError> {
        let styles = Transition::value_variants();
        let mut measure_step = |&step: &Step| {
            let mut pops = vec![Pop::default(); styles.len()];
            for &direction in directions {
                let seen = self.look(step, direction, styles)?;
                pops = pops.into_iter().zip(seen).map(|(worst, pop)| worst.worse(pop)).collect();
                progress.advance(1.0 / (steps.len() * directions.len()) as f32)?;
            }
            let lod_info = &self.library.lod_infos[step.object];
            Ok(SwitchPops {
                object: step.object,
                name: lod_info.name.clone(),
                from: step.from,
                switch: Switch::at_distance(
                    step.distance,
                    lod_info,
                    step.from + 1,
                    self.settings.select.display,
                ),
                triangles: [step.from, step.from + 1].map(|level| lod_info.levels[level].triangles),
                pops,
            })
        };
        steps.iter().map(&mut measure_step).collect()
    }

    /// The pop under each of `styles`, from one direction.
    pub fn look(
        &mut self,
        step: Step,
        direction: Vec3,
        styles: &[Transition],
    ) -> Result<Vec<Pop>, GpuError> {
        if std::mem::replace(&mut self.isolated, step.object) != step.object {
            self.viewer.set_scene(isolated(&self.library, step.object));
        }
        let mut settings = self.framed(step);
        let input = FrameInput {
            camera: Camera::looking_along(direction).facing(Vec3::ZERO, step.distance),
            ..FrameInput::default()
        };
        let mut shoot = |style, t: f32| -> Result<Arc<RgbImage>, GpuError> {
            (settings.transition.style, settings.select.forced_level) =
                (style, Some(step.from as f32 + t));
            self.viewer.frame(&settings, &input)?;
            let picture = self.viewer.renderer().expect("a real machine").capture()?;
            self.viewer.timed(&settings, true);
            Ok(Arc::new(crate::mesh::mips::half_size(&picture).convert()))
        };

        let ends = [shoot(Transition::Hard, 0.0)?, shoot(Transition::Hard, 1.0)?];
        let frame = FRAME_SECONDS / self.settings.transition.seconds;
        let mut pairs = Vec::new();
        for &style in styles {
            pairs.push(if style == Transition::Hard || frame >= 1.0 {
                vec![ends.clone()]
            } else {
                // Whatever jumps does so where a transition starts, ends, or swaps its two levels.
                vec![
                    [Arc::clone(&ends[0]), shoot(style, frame)?],
                    [shoot(style, 0.5 - frame / 2.0)?, shoot(style, 0.5 + frame / 2.0)?],
                    [shoot(style, 1.0 - frame)?, Arc::clone(&ends[1])],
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

    /// The middle of the target display, cropped to the object.
    fn framed(&self, step: Step) -> Settings {
        let display: TargetDisplay = self.settings.select.display;
        let radius = self.library.lod_infos[step.object].placed_radius();
        let radius_px =
            radius * display.focal_px() / (step.distance.powi(2) - radius.powi(2)).max(0.0).sqrt();
        let side = (1.05 * radius_px + MARGIN_PX).min(1e5) as u32 * 2;
        let size = display.size.min(UVec2::splat(side));

        let mut settings = self.settings.clone();
        settings.hlod.enabled = false;
        let select = &mut settings.select;
        (select.frustum_culling, select.occlusion_culling) = (false, false);
        select.processor = Processor::Cpu;
        let view = &mut settings.view;
        (view.size, view.fov_deg, view.ortho_height) =
            (size * SUPERSAMPLING, display.matching_fov_deg(size.y), None);
        (view.mode, view.compare, view.backdrop) = (ViewMode::Shaded, Compare::Off, false);
        (view.msaa, view.dither_px) = (true, SUPERSAMPLING);
        settings
    }
}

fn isolated(library: &Library, object: usize) -> Scene {
    let (asset, index) = library.asset_of(object);
    Scene::of_object(object as u32, asset.lods.sphere(index), library.lod_infos[object].scale)
}
