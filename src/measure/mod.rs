//! Measurements, all of which drive the viewer's own frame function.

mod compositing;
mod difference;
mod distance_search;
mod doctor;
mod flight;
mod meter;
mod plot;
mod report;
mod summary;
mod switch_frames;
mod tuner;

pub use doctor::{Check, CheckStatus, check_adapter};
pub use flight::{FRAME_SECONDS, Flight, POLICIES, Trace, policy_color};
pub use meter::{PopMeter, SwitchPops, directions};
pub use plot::{MAX_PLOTTED_ERROR_PX, plot};
pub use report::html_report;
pub use summary::Summary;
pub use tuner::{Tuning, WeakLevel};

use crate::render::GpuError;
use crate::settings::Settings;
use crate::viewer::{FrameInput, FrameStats, HlodState, Viewer};

/// Draws one frame as it looks once the camera has stood still for a while.
pub fn settled_frame(
    viewer: &mut Viewer,
    settings: &Settings,
    input: FrameInput,
) -> Result<FrameStats, GpuError> {
    /// Reactive selection has to measure frames before it settles, and this many are enough.
    const MAX_FRAMES: usize = 40;
    const STEADY_FRAMES: usize = 5;
    while viewer.calibrate(settings)? {}
    // This step is longer than any transition.
    let input = &FrameInput { seconds: 1e3, ..input };
    let mut draw = || -> Result<FrameStats, GpuError> {
        viewer.await_pages(settings, input)?;
        let mut submitted = viewer.frame(settings, input)?;
        while viewer.hlod().is_some_and(HlodState::is_busy) {
            viewer.await_proxies(&settings.hlod, &Default::default());
            submitted = viewer.frame(settings, input)?;
        }
        Ok(std::iter::from_fn(|| viewer.timed(settings, true)).last().unwrap_or(submitted))
    };
    let steady_frames = match settings.select.policy {
        crate::settings::Policy::Reactive => STEADY_FRAMES,
        // Occlusion culling takes one frame to find what is visible, and another to find what that
        // hides.
        _ if settings.select.occlusion_culling => 2,
        _ => 0,
    };
    let mut stats = draw()?;
    let mut steady = 0;
    for _ in 0..MAX_FRAMES {
        if steady >= steady_frames && stats.selection.overflow == 0 {
            break;
        }
        let last = std::mem::replace(&mut stats, draw()?);
        steady = if stats.rule == last.rule { steady + 1 } else { 0 };
    }
    Ok(stats)
}
