//! The operating system's window, its swap chain, and egui painted into it.

use std::sync::Arc;

use anyhow::Context;
use glam::UVec2;
use wgpu::CurrentSurfaceTexture;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use super::panels::{self, Panels};
use super::session::Session;
use crate::render::Gpu;

pub struct Window {
    window: Arc<winit::window::Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    gpu: Gpu,
    input: egui_winit::State,
    painter: egui_wgpu::Renderer,
    /// The viewer's picture, as egui knows it.
    picture: egui::TextureId,
    /// Input that is kept for the next frame.
    backlog: Vec<egui::Event>,
    panels: Panels,
    title: String,
}

impl Window {
    pub fn open(event_loop: &ActiveEventLoop, size: UVec2) -> anyhow::Result<Self> {
        let attributes = winit::window::Window::default_attributes()
            .with_title("lodscope")
            .with_inner_size(winit::dpi::LogicalSize::new(size.x, size.y));
        let window =
            Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = Gpu::instance(wgpu::InstanceDescriptor::new_with_display_handle(display));
        let surface = instance
            .create_surface(Arc::clone(&window))
            .map_err(|_| crate::render::GpuError::NoAdapter)?;
        let gpu = Gpu::new(&instance, Some(&surface))?;

        let mut config = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .context("the adapter cannot draw to this window")?;
        config.format = egui_wgpu::preferred_framebuffer_format(
            &surface.get_capabilities(&gpu.adapter).formats,
        )?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&gpu.device, &config);

        let context = egui::Context::default();
        panels::set_style(&context);
        let largest_side = gpu.device.limits().max_texture_dimension_2d as usize;
        let scale = window.scale_factor() as f32;
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            &window,
            Some(scale),
            None,
            Some(largest_side),
        );
        // Dithering would disturb the picture that is under inspection.
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let mut painter = egui_wgpu::Renderer::new(&gpu.device, config.format, options);
        let blank = crate::render::Renderer::new(&gpu);
        let picture = painter.register_native_texture(
            &gpu.device,
            blank.picture(),
            wgpu::FilterMode::Nearest,
        );
        window.request_redraw();
        Ok(Self {
            window,
            surface,
            config,
            gpu,
            input,
            painter,
            picture,
            backlog: Vec::new(),
            panels: Panels::default(),
            title: String::new(),
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        let _ = self.input.on_window_event(&self.window, event);
        // This also ends a pause while minimised.
        self.window.request_redraw();
    }

    pub fn redraw(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let Some(frame) = self.next_frame() else { return Ok(()) };
        let context = self.input.egui_ctx().clone();
        let raw_input = self.next_input();
        let mut output =
            context.run_ui(raw_input, |ui| self.panels.show(ui, session, self.picture));
        self.input
            .handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        if let Some(to) = session.fly.take_pointer_warp() {
            // Wayland does not allow it; there a drag simply ends at the edge of the screen.
            let to = to * output.pixels_per_point;
            let _ = self.window.set_cursor_position(winit::dpi::PhysicalPosition::new(to.x, to.y));
        }

        session.update(context.input(|input| input.pointer.any_down()))?;
        if let Some(picture) = session.picture() {
            self.painter.update_egui_texture_from_wgpu_texture(
                &self.gpu.device,
                picture,
                wgpu::FilterMode::Nearest,
                self.picture,
            );
        }
        self.paint(output, &frame.texture.create_view(&Default::default()));
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
        if self.gpu.is_software() {
            // Or the next frame's time would include painting this one's panels.
            let _ = self.gpu.device.poll(wgpu::PollType::wait_indefinitely());
        }

        if session.is_yielding() {
            std::thread::sleep(std::time::Duration::from_millis(150));
        }

        let title = session.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        self.window.request_redraw();
        Ok(())
    }

    /// Input up to the first press or release of a button. egui tests a click against where the pointer ends a
    /// frame, so on a slow frame a click and then a move would miss.
    fn next_input(&mut self) -> egui::RawInput {
        let mut input = self.input.take_egui_input(&self.window);
        self.backlog.append(&mut input.events);
        let button = self
            .backlog
            .iter()
            .position(|event| matches!(event, egui::Event::PointerButton { .. }));
        input.events =
            self.backlog.drain(..button.map_or(self.backlog.len(), |index| index + 1)).collect();
        input
    }

    /// Waits for vsync, which is why no frame time includes it. A hidden window gets no frame.
    fn next_frame(&mut self) -> Option<wgpu::SurfaceTexture> {
        let largest_side = self.gpu.device.limits().max_texture_dimension_2d;
        let size =
            UVec2::from(<[u32; 2]>::from(self.window.inner_size())).min(UVec2::splat(largest_side));
        if size.min_element() == 0 || self.window.is_minimized() == Some(true) {
            return None;
        }
        if size != UVec2::new(self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size.into();
            self.surface.configure(&self.gpu.device, &self.config);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                return Some(frame);
            }
            CurrentSurfaceTexture::Occluded => return None,
            CurrentSurfaceTexture::Timeout => {}
            _ => self.surface.configure(&self.gpu.device, &self.config),
        }
        self.window.request_redraw();
        None
    }

    fn paint(&mut self, mut output: egui::FullOutput, target: &wgpu::TextureView) {
        let Gpu { device, queue, .. } = &self.gpu;
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(device, queue, id, delta));
        }
        let shapes = self.input.egui_ctx().tessellate(output.shapes, output.pixels_per_point);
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
        output.textures_delta.free.drain().for_each(|id| self.painter.free_texture(&id));
    }
}
