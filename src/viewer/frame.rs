//! What goes into a frame, and what is known of it afterwards.

use crate::render::GpuTime;
use crate::scene::{Camera, View};
use crate::select::{Rule, SelectionStats};
use crate::settings::Processor;

#[derive(Clone, Copy, Debug, Default)]
pub struct FrameInput {
    pub camera: Camera,
    /// The view that levels are chosen for, if that is not the camera's.
    pub frozen: Option<View>,
    /// Since the last frame.
    pub seconds: f32,
    pub animation_seconds: f32,
    /// The instance that is being inspected.
    pub inspected: Option<usize>,
    /// Draws what the CPU selected last, with no culling, selection or upload.
    pub replay: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameStats {
    pub number: u64,
    pub rule: Rule,
    pub frozen: bool,
    /// Whether the GPU selected. If so, `selection` is an earlier frame's until this is timed.
    pub selected_on_gpu: bool,
    pub selection: SelectionStats,
    /// By the cost model as it stood before this frame was drawn.
    pub predicted_ms: Option<f64>,
    /// Culling, choosing levels and filling the draw list, on whichever processor did it.
    pub select_ms: f64,
    /// That, and recording and submitting the commands. No wait for the GPU or vsync is in it.
    pub cpu_ms: f64,
    /// These two are set once the frame's time has come back.
    pub gpu: Option<GpuTime>,
    pub ms: f64,
}

impl FrameStats {
    pub fn processor(&self) -> Processor {
        if self.selected_on_gpu { Processor::Gpu } else { Processor::Cpu }
    }

    /// The factor on the thresholds, under the policies that have thresholds.
    pub fn c(&self) -> Option<f32> {
        if let Rule::Thresholds { c } = self.rule { Some(c) } else { None }
    }
}
