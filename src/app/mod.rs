//! The window. [`Session`] holds what is open and draws it; the panels are thin views of it.

mod adapter_defaults;
pub mod autosave;
mod camera_control;
mod dialogs;
mod document;
mod flights;
mod history;
mod loader;
mod messages;
mod panels;
mod presets;
mod preview;
pub mod recent;
mod session;
mod shortcuts;
mod swapchain;
#[cfg(test)]
mod tests;
mod window;

use anyhow::anyhow;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use self::session::Session;
use self::window::Window;
use crate::scene::{Orbit, PathChoice, Workspace};

/// What the window opens with.
#[derive(Default)]
pub struct Launch {
    pub workspace: Workspace,
    pub workspace_file: Option<std::path::PathBuf>,
    pub orbit: Orbit,
    pub path: Option<PathChoice>,
    /// Whether `--instances` was given. If not, a software adapter lowers the count.
    pub has_instances_flag: bool,
    /// Whether `--target-ms` was given. If not, a software adapter raises the target.
    pub has_target_ms_flag: bool,
    /// Whether `--msaa` was given. If not, a hardware adapter turns it on.
    pub has_msaa_flag: bool,
    pub cache: crate::cache::Cache,
    /// What a folder among the inputs is audited for.
    pub profile: crate::settings::Profile,
    /// The folder of the user's own presets.
    pub preset_folder: Option<std::path::PathBuf>,
    pub adapter: crate::settings::AdapterChoice,
    /// The file that stores the list of recent files.
    pub recent_list: Option<std::path::PathBuf>,
    pub autosave_folder: Option<std::path::PathBuf>,
    /// The refresh rate of the window's display, if it is known.
    pub refresh_hz: Option<f32>,
}

pub fn run(launch: Launch) -> anyhow::Result<()> {
    let builder = &mut EventLoop::builder();
    // The default menu's Cmd Q ends the process without asking about unsaved changes.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(builder, false);
    let event_loop = builder.build().map_err(|_| {
        anyhow!("there is no display to open a window on; `lodscope render -o picture.png` draws without one")
    })?;
    let mut app = Application { launch: Some(launch), running: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome
}

struct Application {
    launch: Option<Launch>,
    running: Option<(Window, Session)>,
    outcome: anyhow::Result<()>,
}

impl Application {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some(launch) = self.launch.take() else { return };
        match Window::open(event_loop, launch.workspace.settings.view.size, launch.adapter.clone())
        {
            Ok(window) => {
                let launch = Launch { refresh_hz: window.refresh_hz(), ..launch };
                let session = Session::new(window.gpu().clone(), launch);
                self.running = Some((window, session));
            }
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some((window, mut session)) =
            self.running.take_if(|(window, _)| window.has_lost_its_device())
        {
            match window.recover(&mut session) {
                Ok(window) => self.running = Some((window, session)),
                Err(error) => {
                    let context = "the graphics device was lost, and no other could be started";
                    self.fail(event_loop, error.context(context));
                }
            }
        }
        let Some((window, session)) = &mut self.running else { return };
        match event {
            WindowEvent::CloseRequested => session.request_close(session::CloseAction::Quit),
            WindowEvent::RedrawRequested => {
                if let Err(error) = window.redraw(session) {
                    return self.fail(event_loop, error);
                }
            }
            event => window.handle(&event),
        }
        if session.quit {
            event_loop.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must be dropped while the display connection is still open.
        self.running = None;
        // An unfinished export must leave no temporary files.
        drop(crate::formats::remove_temporary_files());
    }
}
