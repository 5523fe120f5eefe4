//! Measurements, all of which drive the viewer's own frame function.

mod difference;
mod flight;
mod meter;
mod plot;
mod report;
mod summary;
mod tuner;

pub use flight::{FRAME_SECONDS, Flight, POLICIES, Trace, policy_color};
pub use meter::{Meter, SwitchPops, directions};
pub use plot::{MOST_PLOTTED_ERROR_PX, plot};
pub use report::{around_window, html_report};
pub use summary::Summary;
pub use tuner::{Tuning, WeakLevel};

use crate::render::GpuError;
use crate::settings::Settings;
use crate::viewer::{FrameStats, Moment, Viewer};

/// Draws one frame as it looks once the camera has stood still for a while.
pub fn settled_frame(
    viewer: &mut Viewer,
    settings: &Settings,
    moment: Moment,
) -> Result<FrameStats, GpuError> {
    /// Reactive selection has to see frames before it is right; this many are enough.
    const MOST_FRAMES: usize = 40;
    const STEADY_FRAMES: usize = 5;
    while viewer.calibrate(settings)? {}
    // Longer than any transition.
    let moment = &Moment { seconds: 1e3, ..moment };
    let mut stats = viewer.frame(settings, moment)?;
    if settings.select.policy == crate::settings::Policy::Reactive {
        let mut steady = 0;
        for _ in 0..MOST_FRAMES {
            viewer.timed(settings, true);
            let rule = stats.rule;
            stats = viewer.frame(settings, moment)?;
            steady = if stats.rule == rule { steady + 1 } else { 0 };
            if steady == STEADY_FRAMES {
                break;
            }
        }
    }
    Ok(stats)
}
