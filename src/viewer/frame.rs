//! What goes into a frame, and what is known of it afterwards.

use crate::render::GpuTime;
use crate::scene::{Camera, Cascades, PixelRect, Scene, View};
use crate::select::{Rule, SelectionInput, SelectionStats};
use crate::settings::{Policy, Processor, Settings, Transition, TransitionSettings};

/// What the caller of [`super::Viewer::frame`] gives besides the settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameInput {
    pub camera: Camera,
    /// The view that levels are chosen for, if the user has frozen it apart from the camera.
    pub frozen: Option<View>,
    /// The time since the last frame.
    pub seconds: f32,
    pub animation_seconds: f32,
    /// The instance that is being inspected.
    pub inspected: Option<usize>,
    /// Draws what the CPU selected last, with no culling, selection or upload.
    pub replay: bool,
    /// The only part of the picture that is drawn, if not all of it is.
    pub crop: Option<PixelRect>,
}

/// The camera's view, and the shadow cascades that cover it.
pub struct FrameViews {
    camera: View,
    cascades: Cascades,
}

impl FrameViews {
    pub fn new(camera: &Camera, settings: &Settings, scene: &Scene) -> Self {
        let camera = View::new(camera, &settings.view, &scene.dimensions);
        Self { cascades: Cascades::new(&camera, &settings.view, &scene.dimensions), camera }
    }

    /// Crops the camera's view. The cascades stay, so that shadows are as in the whole picture.
    pub fn cropped(self, crop: Option<PixelRect>) -> Self {
        Self { camera: crop.map_or(self.camera, |rect| self.camera.cropped(rect)), ..self }
    }

    /// The input to selection. It has no transitions and chooses levels for the camera's view,
    /// unless the caller overrides those fields as a live frame does.
    pub fn selection_input<'a>(
        &'a self,
        scene: &'a Scene,
        settings: &'a Settings,
        rule: Rule,
    ) -> SelectionInput<'a> {
        SelectionInput {
            scene,
            view: &self.camera,
            cascades: self.cascades.views(),
            lod_view: &self.camera,
            settings: &settings.select,
            transition: TransitionSettings { style: Transition::Hard, ..settings.transition },
            rule,
            open_leaves: None,
            seconds: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FrameStats {
    /// The number under which the frame was submitted, and its time comes back.
    pub submission: u64,
    pub policy: Policy,
    pub rule: Rule,
    /// Whether the LOD view was frozen.
    pub frozen: bool,
    /// If so, `selection` is an earlier frame's until this frame is timed.
    pub selected_on_gpu: bool,
    pub selection: SelectionStats,
    /// The frame's time as the cost model predicted it, before the model learnt from this frame.
    pub predicted_ms: Option<f64>,
    /// The time to cull, choose levels and fill the draw list, on whichever processor did it.
    pub select_ms: f64,
    /// The CPU's time to select, record and submit. It includes no wait for the GPU or for vsync.
    pub cpu_ms: f64,
    /// `None` until the frame is timed.
    pub gpu: Option<GpuTime>,
    /// The frame time that the controller sees. It is zero until the frame is timed.
    pub ms: f64,
}

impl FrameStats {
    pub fn processor(&self) -> Processor {
        if self.selected_on_gpu { Processor::Gpu } else { Processor::Cpu }
    }

    /// The LOD bias c, under the policies that have thresholds.
    pub fn c(&self) -> Option<f32> {
        if let Rule::Thresholds { lod_bias } = self.rule { Some(lod_bias) } else { None }
    }
}
