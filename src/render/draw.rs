//! What a technique implements in order to be drawn, and what it is told of the frame.

use super::{BucketEncoder, DepthPyramid, Gpu, GpuError, Resources};
use crate::select::{Bucket, SelectionInput, SelectionStats};
use crate::settings::{Settings, ViewMode};

/// What techniques and passes are told of the frame that is being selected and drawn.
#[derive(Clone)]
pub struct FrameContext<'a> {
    /// Counts all frames, of every kind. GPU times and readbacks arrive under this number.
    pub submission: u64,
    pub kind: FrameKind,
    /// Techniques select in turn, and each leaves here the budget and the instances for the next.
    pub selection: SelectionInput<'a>,
    pub settings: &'a Settings,
    pub resources: &'a Resources,
    /// Whether instances are culled and selected on the GPU in this frame.
    pub selects_on_gpu: bool,
    /// The instance whose level the GPU should report.
    pub inspected: Option<usize>,
    /// The most triangles that may be drawn.
    pub max_triangles: u64,
}

/// Why a frame is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameKind {
    /// The user sees it. With `replay`, it draws the last frame's list again, and selects nothing.
    Visible { replay: bool },
    /// The next frame is compared with it, and it then shows over this share of the width.
    Reference { wipe: f32 },
    /// Its time is a sample for the cost model.
    Probe,
    /// It uses every pipeline, so that the driver compiles them. If the GPU selects, a second one
    /// with `indirect` follows, for the compute pipelines.
    WarmUp { indirect: bool },
}

impl FrameKind {
    pub fn is_visible(self) -> bool {
        matches!(self, Self::Visible { .. })
    }

    pub fn is_timed(self) -> bool {
        !matches!(self, Self::Reference { .. })
    }
}

/// How a technique draws what it has selected.
///
/// The renderer calls [`Self::upload`] once a frame. Then, for each shadow cascade and each pass of
/// the picture, it calls [`Self::bind`], and [`Self::draw`] for each of that view's buckets.
pub trait Draw {
    /// Uploads the result of selection, and makes any buffers that the frame needs.
    fn upload(&mut self, gpu: &Gpu, frame: &FrameContext) -> Result<(), GpuError>;

    /// The technique's compute passes, if it selects on the GPU.
    fn gpu_selection(&mut self) -> Option<&mut dyn GpuSelection> {
        None
    }

    /// The buckets of all views. Under selection on the GPU, these are all that could be filled.
    fn buckets(&self) -> &[Bucket];

    /// Binds the buffers that all its buckets share.
    fn bind(&self, commands: &mut wgpu::RenderPass);

    /// Records the draw calls of one bucket.
    fn draw(&self, bucket: &Bucket, encoder: &mut BucketEncoder);

    /// Whether this debug view colours the technique's geometry. Other geometry is white there.
    fn is_colored_in(&self, view: ViewMode) -> bool {
        matches!(view, ViewMode::Level | ViewMode::Wireframe)
    }

    /// Whether a draw waits for its pipeline. If not, it is left out while another thread compiles that.
    fn waits_for_pipelines(&self) -> bool {
        true
    }

    /// A shading tier for all its buckets, whatever shading LOD would choose.
    fn fixed_shading_tier(&self, _has_shadows: bool) -> Option<usize> {
        None
    }
}

/// The compute passes of a technique that selects on the GPU, in the order of their calls.
pub trait GpuSelection {
    /// Fills the indirect draws. With occlusion culling there is a pyramid, which still holds the
    /// last frame's depth, and the technique lists only what was visible then.
    fn select_early(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        pass: &wgpu::ComputePassDescriptor,
        frame: &FrameContext,
        pyramid: Option<&DepthPyramid>,
    );

    /// With occlusion culling, once the pyramid holds this frame's depth: fills the buckets of
    /// [`Bucket::LATE_VIEW`] with whatever else is visible.
    fn select_late(&self, gpu: &Gpu, commands: &mut wgpu::ComputePass, pyramid: &DepthPyramid);

    /// Starts copying the frame's statistics to the CPU. It is called for frames that are timed.
    fn start_readback(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameContext,
    );

    /// The statistics of a frame that the GPU has finished, if this technique selected it.
    fn finish_readback(&mut self, gpu: &Gpu, submission: u64) -> Option<SelectionStats>;
}
