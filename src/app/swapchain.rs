//! A window's swap chain, its graphics device, and the egui renderer that paints into it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use wgpu::CurrentSurfaceTexture;
use wgpu::util::DeviceExt;
use winit::window::Window;

use crate::render::{Gpu, GpuError, Renderer};
use crate::settings::AdapterChoice;

const MAX_RECOVERY_TIME: Duration = Duration::from_secs(10);

pub struct Swapchain {
    pub gpu: Gpu,
    /// The device that draws the scene, if that is not `gpu`. A software adapter can take seconds
    /// for a frame, and the panels would wait behind it in one queue.
    pub scene_gpu: Option<Gpu>,
    /// egui's id for the viewer's picture.
    pub picture: egui::TextureId,
    window: Arc<Window>,
    instance: wgpu::Instance,
    /// A window can have only one surface, so a lost one is dropped before the next is made.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    painter: egui_wgpu::Renderer,
}

impl Swapchain {
    pub fn new(
        instance: wgpu::Instance,
        window: Arc<Window>,
        choice: &AdapterChoice,
    ) -> anyhow::Result<Self> {
        let no_adapter = |_| {
            crate::render::adapters::find(&instance, None, choice)
                .err()
                .unwrap_or(GpuError::NoAdapter)
        };
        let surface = instance.create_surface(Arc::clone(&window)).map_err(no_adapter)?;
        let gpu = Gpu::new(&instance, Some(&surface), choice)?;
        let mut config = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .context("the adapter cannot draw to this window")?;
        config.format = egui_wgpu::preferred_framebuffer_format(
            &surface.get_capabilities(&gpu.adapter).formats,
        )?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&gpu.device, &config);

        // Dithering would disturb the picture that is under inspection.
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let mut painter = egui_wgpu::Renderer::new(&gpu.device, config.format, options);
        let picture = painter.register_native_texture(
            &gpu.device,
            Renderer::new(&gpu).picture(),
            wgpu::FilterMode::Nearest,
        );
        // Under GL, all devices share one context.
        let scene_gpu = (gpu.is_software() && gpu.info.backend != wgpu::Backend::Gl)
            .then(|| gpu.second_device())
            .transpose()?;
        Ok(Self {
            gpu,
            scene_gpu,
            picture,
            window,
            instance,
            surface: Some(surface),
            config,
            painter,
        })
    }

    /// Drops the device, and then creates a new one and a swap chain for the same window. That is
    /// tried for a while, since the driver may still be resetting, and a cancelled job may still
    /// hold the old device.
    pub fn renew(self, choice: &AdapterChoice) -> anyhow::Result<Self> {
        let (instance, window) = (self.instance.clone(), Arc::clone(&self.window));
        drop(self);
        let deadline = Instant::now() + MAX_RECOVERY_TIME;
        loop {
            match Self::new(instance.clone(), Arc::clone(&window), choice) {
                Err(_) if Instant::now() < deadline => std::thread::sleep(MAX_RECOVERY_TIME / 40),
                outcome => return outcome,
            }
        }
    }

    /// Acquires the next frame, or none if the window is hidden. The wait for vsync happens here,
    /// outside any measured frame time.
    pub fn next_frame(&mut self) -> anyhow::Result<Option<wgpu::SurfaceTexture>> {
        let largest_side = self.gpu.device.limits().max_texture_dimension_2d;
        let size =
            UVec2::from(<[u32; 2]>::from(self.window.inner_size())).min(UVec2::splat(largest_side));
        if size.min_element() == 0 || self.window.is_minimized() == Some(true) {
            return Ok(None);
        }
        let is_stale =
            self.surface.is_none() || size != UVec2::new(self.config.width, self.config.height);
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(self.instance.create_surface(Arc::clone(&self.window))?),
        };
        if is_stale {
            (self.config.width, self.config.height) = size.into();
            surface.configure(&self.gpu.device, &self.config);
        }
        match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                return Ok(Some(frame));
            }
            CurrentSurfaceTexture::Occluded => return Ok(None),
            CurrentSurfaceTexture::Timeout => {}
            CurrentSurfaceTexture::Lost => self.surface = None,
            _ => surface.configure(&self.gpu.device, &self.config),
        }
        self.window.request_redraw();
        Ok(None)
    }

    pub fn set_picture(&mut self, picture: &wgpu::TextureView) {
        self.painter.update_egui_texture_from_wgpu_texture(
            &self.gpu.device,
            picture,
            wgpu::FilterMode::Nearest,
            self.picture,
        );
    }

    /// Shows a picture that was read back from [`Self::scene_gpu`].
    pub fn upload_picture(&mut self, picture: &image::RgbaImage) {
        let (width, height) = picture.dimensions();
        let descriptor = wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let Gpu { device, queue, .. } = &self.gpu;
        let texture =
            device.create_texture_with_data(queue, &descriptor, Default::default(), picture);
        self.set_picture(&texture.create_view(&Default::default()));
    }

    pub fn present(
        &mut self,
        context: &egui::Context,
        output: egui::FullOutput,
        frame: wgpu::SurfaceTexture,
    ) {
        self.paint(context, output, &frame.texture.create_view(&Default::default()));
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
        if self.gpu.is_software() {
            // Without this wait, the next frame's time would include painting this one's panels.
            let _ = self.gpu.device.poll(wgpu::PollType::wait_indefinitely());
        }
    }

    fn paint(
        &mut self,
        context: &egui::Context,
        mut output: egui::FullOutput,
        target: &wgpu::TextureView,
    ) {
        let Gpu { device, queue, .. } = &self.gpu;
        for (id, deltas) in output.textures_delta.set.drain() {
            for delta in deltas.iter() {
                self.painter.update_texture(device, queue, id, delta);
            }
        }
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [self.config.width, self.config.height],
            pixels_per_point: output.pixels_per_point,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("panels"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: target,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    store: wgpu::StoreOp::Store,
                },
            })],
            ..Default::default()
        });
        self.painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        for id in output.textures_delta.free.drain() {
            self.painter.free_texture(&id);
        }
    }
}
