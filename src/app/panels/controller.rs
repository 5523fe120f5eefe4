//! The settings of reactive and predictive selection.

use egui::Ui;

use super::widgets::{row, setting};
use crate::settings::{ControlSettings, PredictiveSettings, ReactiveSettings};

pub fn show(ui: &mut Ui, control: &mut ControlSettings) {
    row(
        "Triangle budget",
        "Hold a number of triangles in place of a time, to plan for hardware that is not at hand",
    )
    .optional(
        ui,
        setting!(control.target_triangles),
        500_000,
        ControlSettings::TARGET_TRIANGLES,
    );

    let ControlSettings { reactive, predictive, .. } = control;
    ui.weak("Reactive");
    row("Gain", "c changes by (target / measured) to this power. Too much overshoots").slider(
        ui,
        setting!(reactive.gain),
        ReactiveSettings::GAIN,
        "",
    );
    row("Dead band", "c holds while the frame time is within this fraction of the target").slider(
        ui,
        setting!(reactive.dead_band),
        ReactiveSettings::DEAD_BAND,
        "",
    );
    row("Least c", "The error allowed is τ / c, so this bounds how coarse it gets").slider(
        ui,
        setting!(reactive.min_c),
        ReactiveSettings::MIN_C,
        "",
    );
    row("Greatest c", "How far spare time is spent on detail finer than τ").slider(
        ui,
        setting!(reactive.max_c),
        ReactiveSettings::MAX_C,
        "",
    );

    ui.weak("Predictive");
    row("Focus", "The share of its benefit that an instance loses in a corner of the screen")
        .slider(ui, setting!(predictive.focus), PredictiveSettings::FOCUS, "");
    row("Motion", "How much less an instance matters as it moves across the screen").slider(
        ui,
        setting!(predictive.motion),
        PredictiveSettings::MOTION,
        "",
    );
    row("If nothing fits", "What to do when even the coarsest levels are over the target")
        .choice(ui, setting!(predictive.overload));
}
