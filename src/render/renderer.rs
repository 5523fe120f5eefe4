//! Records and submits the passes of a frame.

use std::time::Duration;

use super::backdrop::BackdropPass;
use super::compare::ComparePass;
use super::environment::EnvironmentMap;
use super::frame::{FrameBinding, FrameUniform};
use super::pipeline_key::{PassContext, PassKind};
use super::shadows::ShadowPass;
use super::surface::SurfacePipelines;
use super::targets::Targets;
use super::timestamps::{FrameQueries, GpuTimer, Pass};
use super::{DepthPyramid, Draw, FrameContext, FrameKind, Gpu, GpuError, GpuTime};
use crate::scene::Scene;
use crate::select::Bucket;
use crate::settings::{Environment, ViewMode};

/// The horizon's colour, after tone mapping.
const PLAIN_BACKGROUND: wgpu::Color = wgpu::Color { r: 0.58, g: 0.67, b: 0.76, a: 1.0 };

pub struct Renderer {
    gpu: Gpu,
    targets: Targets,
    frame_binding: FrameBinding,
    environment_map: EnvironmentMap,
    surface: SurfacePipelines,
    backdrop: BackdropPass,
    compare: ComparePass,
    /// Made by the first frame that has shadows.
    shadows: Option<ShadowPass>,
    /// Made by the first frame of this size that has occlusion culling.
    depth_pyramid: Option<DepthPyramid>,
    timer: GpuTimer,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            targets: Targets::new(gpu, glam::UVec2::ONE, 1),
            frame_binding: FrameBinding::plain(gpu),
            environment_map: EnvironmentMap::of_sky(gpu),
            surface: SurfacePipelines::default(),
            backdrop: BackdropPass::new(gpu),
            compare: ComparePass::new(gpu),
            shadows: None,
            depth_pyramid: None,
            timer: GpuTimer::default(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Call when the instances have changed. `radii` is indexed by object id.
    pub fn set_scene(&mut self, scene: &Scene, radii: &[f32]) {
        self.backdrop.set_scene(&self.gpu, scene, radii);
    }

    /// Draws the techniques in their order and submits the frame, without waiting for it.
    pub fn draw(
        &mut self,
        frame: &FrameContext,
        techniques: &mut [&mut dyn Draw],
    ) -> Result<(), GpuError> {
        let gpu = &self.gpu.clone();
        let culls_occluded = frame.selects_on_gpu && frame.selection.settings.occlusion_culling;
        self.prepare_targets(frame, culls_occluded);
        self.prepare_frame_binding(frame)?;
        for technique in techniques.iter_mut() {
            technique.upload(gpu, frame)?;
        }

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut queries =
            if frame.kind.is_timed() { self.timer.start_frame(gpu) } else { FrameQueries::none() };
        let pyramid = self.depth_pyramid.as_ref().filter(|_| culls_occluded);
        for selection in techniques.iter_mut().filter_map(|technique| technique.gpu_selection()) {
            selection.select_early(
                gpu,
                &mut encoder,
                &queries.compute_pass(Pass::Select),
                frame,
                pyramid,
            );
        }
        if let Some(shadows) = &self.shadows {
            shadows.draw(gpu, &mut encoder, &mut queries, &mut self.surface, frame, techniques);
        }
        self.draw_opaque(&mut encoder, &mut queries, frame, techniques, Bucket::CAMERA_VIEW);
        // The backdrop goes before the depth pyramid, since the ground hides the lower corners of
        // many bounding boxes.
        self.draw_backdrop(&mut encoder, &mut queries, frame);
        if culls_occluded {
            self.select_disoccluded(&mut encoder, &mut queries, frame, techniques);
            self.draw_opaque(&mut encoder, &mut queries, frame, techniques, Bucket::LATE_VIEW);
        }
        self.draw_blended(&mut encoder, &mut queries, frame, techniques);

        if let FrameKind::Reference { wipe } = frame.kind {
            self.compare.keep_reference(gpu, &mut encoder, &self.targets, wipe);
            gpu.queue.submit([encoder.finish()]);
            return gpu.check();
        }
        self.compare.draw(gpu, &mut encoder, &self.targets, frame.settings.view.compare);
        self.targets.copy_color(&mut encoder, &self.targets.picture);
        for selection in techniques.iter_mut().filter_map(|technique| technique.gpu_selection()) {
            selection.start_readback(gpu, &mut encoder, frame);
        }
        self.timer.submit(gpu, encoder, queries, frame.submission);
        gpu.check()
    }

    /// Makes or resizes the textures that the frame draws into.
    fn prepare_targets(&mut self, frame: &FrameContext, culls_occluded: bool) {
        let gpu = &self.gpu;
        let view = &frame.settings.view;
        let samples = if view.msaa && view.mode != ViewMode::Mask { 4 } else { 1 };
        let size = frame.selection.view.size_px.as_uvec2();
        if self.targets.size != size || self.targets.samples != samples {
            self.targets = Targets::new(gpu, size, samples);
            self.depth_pyramid = None;
        }
        if culls_occluded && self.depth_pyramid.is_none() {
            self.depth_pyramid = Some(DepthPyramid::new(gpu, &self.targets));
        }
    }

    /// Makes the shadow maps and the environment map that the frame needs, and uploads its uniforms.
    fn prepare_frame_binding(&mut self, frame: &FrameContext) -> Result<(), GpuError> {
        let gpu = &self.gpu;
        let environment = &frame.settings.view.environment;
        let has_new_environment = *environment != self.environment_map.environment;
        if has_new_environment {
            self.environment_map = EnvironmentMap::new(gpu, environment)?;
        }
        let has_first_shadows = !frame.selection.cascades.is_empty() && self.shadows.is_none();
        if has_first_shadows {
            self.shadows = Some(ShadowPass::new(gpu));
        }
        if has_new_environment || has_first_shadows {
            let shadow_maps = self.shadows.as_ref().map(|shadows| &shadows.maps);
            self.frame_binding = FrameBinding::new(gpu, shadow_maps, &self.environment_map);
        }
        self.frame_binding.write(gpu, &FrameUniform::of(frame));
        Ok(())
    }

    /// The camera's view comes first, and clears the targets. The late view draws over it.
    fn draw_opaque(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        frame: &FrameContext,
        techniques: &[&mut dyn Draw],
        view: usize,
    ) {
        let has_backdrop = frame.settings.view.mode.has_backdrop();
        let background = if has_backdrop { PLAIN_BACKGROUND } else { wgpu::Color::BLACK };
        let clear = (view == Bucket::CAMERA_VIEW).then_some(background);
        let mut commands = self.begin_pass(encoder, queries, Pass::Opaque, clear);
        let pass = self.pass_context(frame);
        for technique in techniques {
            self.surface.draw_opaque(&self.gpu, &mut commands, &pass, &**technique, view);
        }
    }

    fn draw_backdrop(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        frame: &FrameContext,
    ) {
        let mut commands = self.begin_pass(encoder, queries, Pass::Backdrop, None);
        self.backdrop.draw(&self.gpu, &mut commands, frame, self.targets.samples);
    }

    /// Builds the depth pyramid from what is drawn so far, and culls the rest against it.
    fn select_disoccluded(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        frame: &FrameContext,
        techniques: &mut [&mut dyn Draw],
    ) {
        let pyramid = self.depth_pyramid.as_mut().expect("`prepare_targets` made it");
        let mut commands = encoder.begin_compute_pass(&queries.compute_pass(Pass::Occlusion));
        pyramid.build(&mut commands, frame.selection.view);
        for selection in techniques.iter_mut().filter_map(|technique| technique.gpu_selection()) {
            selection.select_late(&self.gpu, &mut commands, pyramid);
        }
    }

    fn draw_blended(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        frame: &FrameContext,
        techniques: &[&mut dyn Draw],
    ) {
        let mut commands = self.begin_pass(encoder, queries, Pass::Blended, None);
        let pass = self.pass_context(frame);
        for technique in techniques {
            self.surface.draw_blended(&self.gpu, &mut commands, &pass, &**technique);
        }
    }

    fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        queries: &mut FrameQueries,
        pass: Pass,
        clear: Option<wgpu::Color>,
    ) -> wgpu::RenderPass<'a> {
        let is_last = pass == Pass::Blended;
        let mut commands = self.targets.begin(encoder, clear, is_last, queries.render_pass(pass));
        commands.set_bind_group(0, &self.frame_binding.group, &[]);
        commands
    }

    fn pass_context<'a>(&self, frame: &FrameContext<'a>) -> PassContext<'a> {
        PassContext {
            kind: PassKind::Picture(frame.settings.view.mode),
            resources: frame.resources,
            samples: self.targets.samples,
            has_shadows: !frame.selection.cascades.is_empty(),
            has_environment_map: frame.settings.view.environment != Environment::Sky,
            has_shading_lod: frame.selection.shading_tiers() > 1,
            is_sorted: !frame.selects_on_gpu,
        }
    }

    /// The submission number and time of the oldest frame not yet reported. Without `waits`, there
    /// is none unless the GPU has finished it.
    pub fn next_time(&mut self, waits: bool) -> Option<(u64, GpuTime)> {
        self.timer.next_time(&self.gpu, waits)
    }

    /// Waits until at most this many frames are unfinished. Returns false on a timeout.
    pub fn throttle(&self, frames_in_flight: usize, timeout: Option<Duration>) -> bool {
        self.timer.throttle(&self.gpu, frames_in_flight, timeout)
    }

    /// The last frame, as sRGB values in a texture that does not decode them.
    pub fn picture(&self) -> &wgpu::TextureView {
        &self.targets.picture
    }

    /// Waits for the last frame and reads it back.
    pub fn capture(&self) -> Result<image::RgbaImage, GpuError> {
        self.targets.read(&self.gpu)
    }
}
