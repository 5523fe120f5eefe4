//! The quantities of a frame that are plotted and controlled.

use clap::ValueEnum;

use crate::app::session::Session;
use crate::measure::MAX_PLOTTED_ERROR_PX;
use crate::units::{count, significant};
use crate::viewer::FrameStats;

/// What a plot shows of each frame.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Quantity {
    /// The slower of the CPU and the GPU, without any wait for vsync
    #[value(name = "Time")]
    Time,
    /// The triangles that are drawn
    #[default]
    #[value(name = "Triangles")]
    Triangles,
    /// The most that any instance differs from level 0 on screen
    #[value(name = "Error")]
    Error,
    /// The detail that reactive selection asks for: c, by which it divides the tolerance
    #[value(name = "Detail")]
    Detail,
}

impl Quantity {
    pub fn of(self, stats: &FrameStats) -> Option<f64> {
        match self {
            Self::Time => Some(stats.ms),
            Self::Triangles => Some(stats.selection.drawn.triangles as f64),
            Self::Error => Some(stats.selection.max_error_px.min(MAX_PLOTTED_ERROR_PX).into()),
            Self::Detail => stats.c().map(|c| 100.0 * f64::from(c)),
        }
    }

    pub fn text(self, value: f64) -> String {
        match self {
            Self::Time => significant(value as f32) + " ms",
            Self::Triangles => count(value as u64),
            Self::Error => significant(value as f32) + " px",
            Self::Detail => significant(value as f32) + "%",
        }
    }

    /// What the controllers hold, and their target for it.
    pub fn controlled(session: &Session) -> (Self, f64) {
        let control = &session.workspace.settings.control;
        let budget = control.target_triangles.map(|triangles| (Self::Triangles, triangles.into()));
        budget.unwrap_or((Self::Time, control.target_ms.into()))
    }
}
