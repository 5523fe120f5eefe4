//! The operating system's window, and its input.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use super::panels::{self, Panels};
use super::session::{Interaction, Session};
use super::swapchain::Swapchain;
use crate::render::{Gpu, adapters};
use crate::settings::AdapterChoice;

/// The smallest window, in points, that shows the panels at full size. In a smaller one they
/// shrink, so that the picture keeps its share.
const FULL_SIZE_POINTS: egui::Vec2 = egui::vec2(1024.0, 576.0);

/// The user counts as working the panels for this long after the pointer has moved or clicked there.
const PANEL_USE: Duration = Duration::from_millis(400);
/// The waits between repaints while only a job runs. A software adapter paints on the cores that the job
/// needs, so it takes the long one while the window is left alone.
const SHORT_PAUSE: Duration = Duration::from_millis(20);
const LONG_PAUSE: Duration = Duration::from_millis(250);
/// The longest waits for a frame, while the panels are in use and while they are not. Painting them
/// takes a software adapter's cores, and so would show in the time of a frame that runs meanwhile.
const MAX_WAIT_IN_USE: Duration = Duration::from_millis(15);
const MAX_WAIT: Duration = Duration::from_millis(150);

pub struct Window {
    window: Arc<winit::window::Window>,
    swapchain: Swapchain,
    adapter: AdapterChoice,
    input: egui_winit::State,
    /// Input that is kept for the next frame.
    backlog: Vec<egui::Event>,
    panels: Panels,
    last_panel_use: Option<Instant>,
    /// The zoom that was last set to fit the panels into the window.
    fitting_zoom: f32,
    title: String,
}

impl Window {
    pub fn open(
        event_loop: &ActiveEventLoop,
        size: UVec2,
        adapter: AdapterChoice,
    ) -> anyhow::Result<Self> {
        let mut size = winit::dpi::LogicalSize::new(size.x, size.y);
        let mut fills_the_screen = false;
        if let Some(monitor) =
            event_loop.primary_monitor().filter(|monitor| monitor.size().width > 0)
        {
            let max_size: winit::dpi::LogicalSize<u32> =
                monitor.size().to_logical(monitor.scale_factor());
            (size.width, size.height) =
                (size.width.min(max_size.width), size.height.min(max_size.height));
            // A window as tall as the screen is maximised, or its title bar would push its bottom
            // off the screen.
            fills_the_screen = size.height == max_size.height;
        }
        let attributes = winit::window::Window::default_attributes()
            .with_title("lodscope")
            .with_maximized(fills_the_screen)
            .with_inner_size(size);
        let window =
            Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let display = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(
            event_loop.owned_display_handle(),
        ));
        let swapchain =
            Swapchain::new(adapters::instance(display, &adapter), Arc::clone(&window), &adapter)?;
        window.request_redraw();
        Ok(Self {
            input: new_input(&window, &swapchain.gpu),
            window,
            swapchain,
            adapter,
            backlog: Vec::new(),
            panels: Panels::default(),
            last_panel_use: None,
            fitting_zoom: 1.0,
            title: String::new(),
        })
    }

    /// The device that draws the scene.
    pub fn gpu(&self) -> &Gpu {
        self.swapchain.scene_gpu.as_ref().unwrap_or(&self.swapchain.gpu)
    }

    pub fn has_lost_its_device(&self) -> bool {
        self.swapchain.gpu.is_lost() || self.gpu().is_lost()
    }

    pub fn refresh_hz(&self) -> Option<f32> {
        Some(self.window.current_monitor()?.refresh_rate_millihertz()? as f32 / 1000.0)
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        let _ = self.input.on_window_event(&self.window, event);
        // The request also restarts drawing after the window was minimised.
        self.window.request_redraw();
    }

    pub fn redraw(&mut self, session: &mut Session) -> anyhow::Result<()> {
        let Some(frame) = self.swapchain.next_frame()? else { return Ok(()) };
        let context = self.input.egui_ctx().clone();
        self.fit_panels(&context);
        let raw_input = self.next_input();
        let mut output =
            context.run_ui(raw_input, |ui| self.panels.show(ui, session, self.swapchain.picture));
        self.input
            .handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        if let Some(to) = session.camera_control.take_pointer_warp() {
            // Wayland cannot warp the pointer, so there a drag ends at the edge of the screen.
            let to = to * output.pixels_per_point;
            let _ = self.window.set_cursor_position(winit::dpi::PhysicalPosition::new(to.x, to.y));
        }

        let interaction = self.interaction(&context);
        session.update(interaction)?;
        // egui's painter would panic on the buffers of a lost device.
        if !self.swapchain.gpu.is_lost() {
            if self.swapchain.scene_gpu.is_none() {
                session.picture().inspect(|picture| self.swapchain.set_picture(picture));
            } else if let Some(picture) = session.take_picture() {
                self.swapchain.upload_picture(&picture);
            }
            self.swapchain.present(&context, output, frame);
        }
        if session.is_paused() || session.open.is_none() {
            let is_in_use = interaction.uses_panels || context.input(|own| !own.events.is_empty());
            let is_costly = self.swapchain.gpu.is_software() && !is_in_use;
            std::thread::sleep(if is_costly { LONG_PAUSE } else { SHORT_PAUSE });
        }

        let title = session.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        self.window.request_redraw();
        Ok(())
    }

    fn interaction(&mut self, context: &egui::Context) -> Interaction {
        let is_active = context.input(|input| {
            input.pointer.is_moving() || input.pointer.any_pressed() || input.pointer.any_released()
        });
        if is_active && !self.panels.has_pointer_in_picture() {
            self.last_panel_use = Some(Instant::now());
        }
        let uses_panels = self.last_panel_use.is_some_and(|last| last.elapsed() < PANEL_USE);
        Interaction {
            is_dragging: context.input(|input| input.pointer.any_down() || input.is_scrolling()),
            uses_panels,
            max_wait: Some(if uses_panels { MAX_WAIT_IN_USE } else { MAX_WAIT }),
        }
    }

    /// Replaces a lost device. egui is restarted too, since its font textures were on the old one.
    pub fn recover(mut self, session: &mut Session) -> anyhow::Result<Self> {
        let suspended = session.release_device();
        self.swapchain = self.swapchain.renew(&self.adapter)?;
        self.input = new_input(&self.window, &self.swapchain.gpu);
        self.fitting_zoom = 1.0;
        session.resume_on(self.gpu().clone(), suspended)?;
        Ok(self)
    }

    fn fit_panels(&mut self, context: &egui::Context) {
        let size = self.window.inner_size().to_logical::<f32>(self.window.scale_factor());
        let zoom =
            (egui::vec2(size.width, size.height) / FULL_SIZE_POINTS).min_elem().clamp(0.25, 1.0);
        if std::mem::replace(&mut self.fitting_zoom, zoom) != zoom {
            context.set_zoom_factor(zoom);
        }
    }

    /// The input up to the first press or release of a button. egui tests a click against where the
    /// pointer ends a frame, so on a slow frame a click and then a move would miss.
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
}

fn new_input(window: &winit::window::Window, gpu: &Gpu) -> egui_winit::State {
    let context = egui::Context::default();
    panels::set_style(&context);
    // A press and its release reach egui in different frames, however long those take.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    let scale = window.scale_factor() as f32;
    let largest_side = gpu.device.limits().max_texture_dimension_2d;
    egui_winit::State::new(
        context,
        egui::ViewportId::ROOT,
        window,
        Some(scale),
        None,
        Some(largest_side as usize),
    )
}
