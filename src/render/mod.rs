//! The wgpu passes. Each has a file here and one of the same name in `shaders/`, but for `driver`,
//! whose shaders are in `select/` as their CPU twins are.
//!
//! Depth is reversed, with 0 at infinity. Shaders write linear light to an sRGB target.

mod abilities;
pub mod adapters;
mod atlas;
mod backdrop;
mod bake;
mod bindings;
mod buffers;
pub mod clusters;
mod compare;
mod driver;
mod frame;
mod geometry;
mod gpu;
mod ground_maps;
mod impostor;
mod materials;
mod progressive;
mod pyramid;
mod resources;
mod shaders;
mod shadows;
mod source;
mod subdivide;
mod surface;
mod targets;
mod terrain;
#[cfg(test)]
mod tests;
mod timer;
mod variant;
mod vertex_function;

use std::collections::VecDeque;

pub use bake::Baker;
pub use frame::level_color;
pub use gpu::{Gpu, GpuError};
pub use resources::Resources;
pub use timer::{GpuTime, PASS_NAMES};

use self::backdrop::BackdropPass;
use self::clusters::Clusters;
use self::clusters::ledger::Feedback;
use self::compare::ComparePass;
use self::driver::{Driver, Selecting};
use self::frame::{Frame, FrameBinding};
use self::pyramid::Pyramid;
use self::shadows::ShadowPass;
use self::source::{Source, Upload};
use self::surface::SurfacePass;
use self::targets::Targets;
use self::timer::{Pass, Stopwatch, Timer};
use self::variant::{Canvas, Look, Purpose};
use crate::scene::Scene;
use crate::select::{Bucket, DrawList, LodInfo, Patches, Request, SelectionStats};
use crate::settings::{ViewMode, ViewSettings};

/// All that goes into one picture.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub role: Role,
    pub request: &'a Request<'a>,
    pub settings: &'a ViewSettings,
    pub resources: &'a Resources,
    pub draws: Draws<'a>,
    /// Under HLOD, the proxies to draw, and each node's resources.
    pub proxies: Option<(&'a DrawList, &'a [Resources])>,
    pub terrain: Option<&'a Patches>,
    /// The instance whose place in its chain the GPU reports, if it selects.
    pub inspected: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Draws<'a> {
    /// The request's result.
    Listed(&'a DrawList),
    /// The list that was drawn last, which need not be uploaded again.
    Replayed(&'a DrawList),
    /// The GPU carries out the request.
    Driven(&'a [LodInfo]),
    Clusters(&'a Clusters),
}

impl Draws<'_> {
    /// Each object id and level that may be drawn.
    pub fn levels(self) -> impl Iterator<Item = (usize, usize)> {
        let (buckets, lod_infos) = match self {
            Self::Listed(list) | Self::Replayed(list) => (&list.buckets[..], &[][..]),
            Self::Driven(lod_infos) => (&[][..], lod_infos),
            Self::Clusters(_) => Default::default(),
        };
        let all = lod_infos.iter().enumerate().flat_map(|(object, lod_info)| {
            (0..lod_info.levels.len()).map(move |level| (object, level))
        });
        buckets.iter().map(|bucket| (bucket.object, bucket.level)).chain(all)
    }
}

/// What comes back of a frame.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub number: u64,
    pub time: GpuTime,
    /// If the GPU selected.
    pub selection: Option<SelectionStats>,
    /// If it drew clusters.
    pub feedback: Option<Feedback>,
}

/// A frame's statistics on their way back.
enum Reading {
    Instances(driver::ledger::Reading),
    Clusters(clusters::ledger::Reading),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Timed, under this number.
    Frame(u64),
    /// Kept for the next frame, which is then compared with it. It shows over this share of the
    /// width, unless the comparison is a difference.
    Reference { wipe: f32 },
}

/// The horizon's colour, after tone mapping.
const PLAIN_BACKGROUND: wgpu::Color = wgpu::Color { r: 0.58, g: 0.67, b: 0.76, a: 1.0 };

pub struct Renderer {
    gpu: Gpu,
    targets: Targets,
    frame: FrameBinding,
    upload: Upload,
    proxy_upload: Upload,
    patch_upload: Upload,
    surface: SurfacePass,
    backdrop: BackdropPass,
    compare: ComparePass,
    /// These four are made when first needed.
    shadows: Option<ShadowPass>,
    driver: Option<Driver>,
    cluster_stages: Option<clusters::Stages>,
    pyramid: Option<Pyramid>,
    timer: Timer,
    /// One for each frame that the timer has in flight.
    readings: VecDeque<Option<Reading>>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            targets: Targets::new(gpu, glam::UVec2::ONE, 1),
            frame: FrameBinding::new(gpu, None),
            upload: Upload::new(gpu),
            proxy_upload: Upload::new(gpu),
            patch_upload: Upload::new(gpu),
            surface: SurfacePass::default(),
            backdrop: BackdropPass::new(gpu),
            compare: ComparePass::new(gpu),
            shadows: None,
            driver: None,
            cluster_stages: None,
            pyramid: None,
            timer: Timer::default(),
            readings: VecDeque::new(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Call when the instances have changed. `radii` is by object id.
    pub fn set_scene(&mut self, scene: &Scene, radii: &[f32]) {
        self.backdrop.set_scene(&self.gpu, scene, radii);
        self.driver.iter_mut().for_each(Driver::forget_scene);
    }

    /// Has the GPU forget its levels and transitions.
    pub fn restart(&mut self) {
        self.driver.iter_mut().for_each(Driver::restart);
    }

    /// Why the GPU cannot select from this scene, if it cannot.
    pub fn why_cannot_select(&self, scene: &Scene) -> Option<String> {
        Driver::refusal(self.driver.as_ref(), &self.gpu, scene)
    }

    /// Submits a frame, without waiting for it.
    pub fn draw(&mut self, shot: &Shot) -> Result<(), GpuError> {
        self.prepare(shot)?;
        let gpu = &self.gpu.clone();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut stopwatch = if let Role::Frame(_) = shot.role {
            self.timer.start(gpu)
        } else {
            Stopwatch::default()
        };

        let selecting = match (shot.draws, &mut self.driver) {
            (Draws::Driven(lod_infos), Some(driver)) => {
                let pass = &stopwatch.compute(Pass::Select);
                Some(driver.select(gpu, &mut encoder, pass, shot, lod_infos, self.pyramid.as_ref()))
            }
            (Draws::Clusters(clusters), _) => {
                let pyramid =
                    self.pyramid.as_ref().filter(|_| shot.request.settings.occlusion_culling);
                clusters.prepare(gpu, &mut encoder, shot, pyramid.and_then(|pyramid| pyramid.view));
                let commands = &mut encoder.begin_compute_pass(&stopwatch.compute(Pass::Select));
                self.cluster_stages
                    .get_or_insert_with(|| clusters::Stages::new(gpu))
                    .choose(gpu, commands, clusters, pyramid);
                None
            }
            _ => None,
        };
        self.record_passes(&mut encoder, &mut stopwatch, shot, selecting.as_ref());

        let Self { targets, compare, driver, .. } = self;
        match shot.role {
            Role::Reference { wipe } => {
                compare.keep(gpu, &mut encoder, targets, wipe);
                gpu.queue.submit([encoder.finish()]);
            }
            Role::Frame(number) => {
                compare.draw(gpu, &mut encoder, targets, shot.settings.compare);
                targets.copy_color(&mut encoder, &targets.picture);
                self.readings.push_back(match (shot.draws, driver.as_ref().zip(selecting)) {
                    (Draws::Clusters(clusters), _) => {
                        Some(Reading::Clusters(clusters.report(gpu, &mut encoder, shot)))
                    }
                    (_, driven) => driven.map(|(driver, frame)| {
                        Reading::Instances(driver.report(gpu, &mut encoder, frame))
                    }),
                });
                self.timer.submit(gpu, encoder, stopwatch, number);
            }
        }
        gpu.check()
    }

    /// Makes or resizes what the shot needs, and uploads its inputs.
    fn prepare(&mut self, shot: &Shot) -> Result<(), GpuError> {
        let (gpu, settings) = (&self.gpu, shot.settings);
        let samples = if settings.msaa && settings.mode != ViewMode::Mask { 4 } else { 1 };
        if (self.targets.size, self.targets.samples) != (settings.size, samples) {
            (self.targets, self.pyramid) = (Targets::new(gpu, settings.size, samples), None);
        }
        if !shot.request.cascades.is_empty() && self.shadows.is_none() {
            self.frame =
                FrameBinding::new(gpu, Some(&self.shadows.insert(ShadowPass::new(gpu)).maps));
        }
        self.frame.write(gpu, &Frame::of(shot));
        shot.proxies
            .into_iter()
            .try_for_each(|(list, _)| self.proxy_upload.write(gpu, &list.instances))?;
        shot.terrain.into_iter().try_for_each(|cut| self.patch_upload.write(gpu, &cut.patches))?;
        if shot.request.settings.occlusion_culling
            && matches!(shot.draws, Draws::Driven(_) | Draws::Clusters(_))
        {
            self.pyramid.get_or_insert_with(|| Pyramid::new(gpu, &self.targets));
        }
        match shot.draws {
            Draws::Listed(list) => self.upload.write(gpu, &list.instances),
            Draws::Replayed(_) | Draws::Clusters(_) => Ok(()),
            Draws::Driven(lod_infos) => self
                .driver
                .get_or_insert_with(|| Driver::new(gpu, shot, lod_infos))
                .prepare(gpu, shot, lod_infos),
        }
    }

    fn record_passes(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        stopwatch: &mut Stopwatch,
        shot: &Shot,
        selecting: Option<&Selecting>,
    ) {
        let Self { gpu, targets, frame, surface, backdrop, .. } = self;
        let &Shot { request, settings, resources, .. } = shot;
        let source = match shot.draws {
            Draws::Listed(list) | Draws::Replayed(list) => {
                Source::Listed(list, self.upload.buffer())
            }
            Draws::Driven(_) => Source::Driven(self.driver.as_ref().expect("prepared")),
            Draws::Clusters(clusters) => Source::Clusters(clusters),
        };
        let proxies = shot
            .proxies
            .map(|(list, nodes)| Source::Proxies(list, self.proxy_upload.buffer(), nodes));
        let terrain = shot.terrain.map(|cut| Source::Terrain(cut, self.patch_upload.buffer()));
        let sources = [source].into_iter().chain(proxies).chain(terrain);
        if let Some(shadows) = &self.shadows {
            let casters = sources
                .clone()
                .map(|source| Canvas::plain(Purpose::Only(Look::Caster), resources, source));
            shadows.draw(gpu, encoder, stopwatch, surface, casters, request.cascades);
        }

        let canvas_of = |source| Canvas {
            samples: targets.samples,
            shadows: !request.cascades.is_empty(),
            tiered: request.tiers() > 1,
            ..Canvas::plain(Purpose::View(settings.mode), resources, source)
        };
        let (canvas, canvases) = (&canvas_of(source), sources.map(canvas_of));
        let pass = |encoder: &mut wgpu::CommandEncoder,
                    stopwatch: &mut Stopwatch,
                    pass,
                    background| {
            let mut commands =
                targets.begin(encoder, background, pass == Pass::Blended, stopwatch.render(pass));
            commands.set_bind_group(0, &frame.group, &[]);
            commands.forget_lifetime()
        };
        let background =
            if settings.mode.has_backdrop() { PLAIN_BACKGROUND } else { wgpu::Color::BLACK };
        let mut commands = pass(encoder, stopwatch, Pass::Opaque, Some(background));
        canvases.clone().for_each(|canvas| surface.draw_solid(gpu, &mut commands, &canvas, 0));
        drop(commands);
        // Before the pyramid, since the ground hides the lower corners of many a box.
        backdrop.draw(
            gpu,
            &mut pass(encoder, stopwatch, Pass::Backdrop, None),
            shot,
            targets.samples,
        );
        let culls_late = request.settings.occlusion_culling
            && matches!(source, Source::Driven(_) | Source::Clusters(_));
        if let Some(pyramid) = self.pyramid.as_mut().filter(|_| culls_late) {
            let mut commands = encoder.begin_compute_pass(&stopwatch.compute(Pass::Occlusion));
            pyramid.build(&mut commands, request.view);
            match (source, selecting, &self.cluster_stages) {
                (Source::Driven(driver), Some(selecting), _) => {
                    driver.select_late(&mut commands, selecting)
                }
                (Source::Clusters(clusters), _, Some(stages)) => {
                    stages.choose_late(gpu, &mut commands, clusters, pyramid)
                }
                _ => unreachable!("the frame's first half was selected"),
            }
            drop(commands);
            surface.draw_solid(
                gpu,
                &mut pass(encoder, stopwatch, Pass::Opaque, None),
                canvas,
                Bucket::LATE,
            );
        }
        let mut commands = pass(encoder, stopwatch, Pass::Blended, None);
        canvases.for_each(|canvas| surface.draw_blended(gpu, &mut commands, &canvas));
    }

    /// The oldest frame not yet reported, if the GPU has finished it.
    pub fn next_outcome(&mut self) -> Option<Outcome> {
        let (number, time) = self.timer.next(&self.gpu)?;
        let (selection, feedback) = match self.readings.pop_front().flatten() {
            Some(Reading::Instances(reading)) => {
                (self.driver.as_mut()?.read(&self.gpu, reading), None)
            }
            Some(Reading::Clusters(reading)) => reading.finish().unzip(),
            None => (None, None),
        };
        Some(Outcome { number, time, selection, feedback })
    }

    /// Waits until at most this many frames are unfinished.
    pub fn throttle(&self, frames_in_flight: usize) {
        self.timer.throttle(&self.gpu, frames_in_flight);
    }

    /// The last frame, as sRGB values in a texture that does not decode them.
    pub fn picture(&self) -> &wgpu::TextureView {
        &self.targets.picture
    }

    /// Waits for the last frame and reads it back.
    pub fn capture(&self) -> Result<image::RgbaImage, GpuError> {
        self.targets.read(&self.gpu)
    }

    /// The start of the list that the GPU filled last.
    #[cfg(test)]
    pub fn listed(&self, pieces: u32) -> Vec<crate::select::DrawInstance> {
        self.gpu.read(self.driver.as_ref().unwrap().list(), pieces as usize)
    }
}
