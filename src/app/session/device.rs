//! Going on with another graphics device after one was lost, and keeping frames short enough that
//! none is.

use std::ops::Deref;
use std::sync::Arc;

use super::{LoadedScene, Session};
use crate::jobs::{Content, DebugColors};
use crate::pipeline::Library;
use crate::render::Gpu;
use crate::scene::{Scene, Workspace};
use crate::settings::{Compare, Overload, Policy};
use crate::viewer::{RenderBackend, Viewer};

/// The most triangles in a frame. Windows resets a GPU that has been busy for two seconds, and these
/// are about one second's worth for a modest GPU of each kind.
const MAX_DISCRETE_TRIANGLES: u64 = 1_500_000_000;
const MAX_INTEGRATED_TRIANGLES: u64 = 400_000_000;
/// A frame of fewer triangles is not what made a device get lost.
const HARMLESS_TRIANGLES: u64 = 20_000_000;

/// The session's device. There is none between [`Session::release_device`] and
/// [`Session::resume_on`].
pub struct DeviceSlot(pub(super) Option<Gpu>);

impl Deref for DeviceSlot {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        self.0.as_ref().expect("a session without a device is only resumed")
    }
}

/// What is left of the scene on screen without its device.
pub struct SuspendedScene {
    library: Arc<Library>,
    debug_colors: Option<DebugColors>,
    scene: Scene,
    built_from: Workspace,
}

pub(super) fn max_triangles_on(gpu: &Gpu) -> u64 {
    match gpu.info.device_type {
        wgpu::DeviceType::DiscreteGpu => MAX_DISCRETE_TRIANGLES,
        _ => MAX_INTEGRATED_TRIANGLES,
    }
}

impl Session {
    /// Drops all that holds the device. Direct3D 12 makes no new one while a lost one is held.
    pub fn release_device(&mut self) -> Option<SuspendedScene> {
        self.gpu.0 = None;
        self.loader.cancel();
        self.tasks.cancel();
        self.grid.forget_content();
        self.warm_up.forget_content();
        self.flights.stop();
        let LoadedScene { viewer, latest, built_from, .. } = self.open.take()?;
        // The last frame may be what the device was lost to, and must not be drawn again.
        let triangles = latest.map_or(0, |stats| stats.selection.drawn.triangles);
        if triangles > HARMLESS_TRIANGLES {
            self.max_triangles = self.max_triangles.min(triangles / 2);
        }
        let Content { library, debug_colors, .. } = viewer.content().clone();
        Some(SuspendedScene { library, debug_colors, scene: viewer.scene().clone(), built_from })
    }

    pub fn resume_on(&mut self, gpu: Gpu, suspended: Option<SuspendedScene>) -> anyhow::Result<()> {
        self.gpu.0 = Some(gpu.clone());
        if let Some(SuspendedScene { library, debug_colors, scene, built_from }) = suspended {
            let content = Content::prepare(library, debug_colors, Some(&gpu), &Default::default())?;
            let viewer = Viewer::of_scene(RenderBackend::real(&gpu), content, scene);
            self.open = Some(LoadedScene::new(viewer, built_from));
        }
        self.messages.show_info("The graphics device was lost, and has been started again.");
        Ok(())
    }

    /// Changes to settings that hold a frame time, after a frame was refused or cut short.
    pub(super) fn bound_the_frame(&mut self, triangles: u64) {
        let settings = &mut self.workspace.settings;
        settings.select.policy = Policy::Predictive;
        settings.select.forced_level = None;
        settings.control.target_triangles = None;
        settings.control.predictive.overload = Overload::Drop;
        settings.view.compare = Compare::Off;
        self.flights.stop();
        self.messages.show_error(format!(
            "A frame of {} triangles could make the system reset the GPU, so selection is now predictive.",
            crate::units::count(triangles)
        ));
    }
}
