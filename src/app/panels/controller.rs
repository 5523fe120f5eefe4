//! The settings of reactive and predictive selection.

use egui::Ui;

use super::widgets::{row, setting};
use crate::settings::{ControlSettings, Policy, PredictiveSettings, ReactiveSettings, Settings};

pub fn show(ui: &mut Ui, Settings { control, select, .. }: &mut Settings) {
    let [is_reactive, is_predictive] =
        [Policy::Reactive, Policy::Predictive].map(|policy| select.policy == policy);
    row(
        "Triangle budget",
        "Hold a number of triangles in place of a time, to plan for hardware that is not at hand",
    )
    .only_if(is_reactive || is_predictive, "Only reactive and predictive selection hold one")
    .optional(
        ui,
        setting!(control.target_triangles),
        500_000,
        ControlSettings::TARGET_TRIANGLES,
    );

    let ControlSettings { reactive, predictive, .. } = control;
    let reactive_row =
        |name, help| row(name, help).only_if(is_reactive, "The policy is not reactive");
    ui.weak("Reactive");
    reactive_row("Gain", "c changes by (target / measured) to this power. Too much overshoots")
        .slider(ui, setting!(reactive.gain), ReactiveSettings::GAIN, "");
    reactive_row("Dead band", "c holds while the frame time is within this fraction of the target")
        .slider(ui, setting!(reactive.dead_band), ReactiveSettings::DEAD_BAND, "");
    reactive_row(
        "Least detail",
        "The least c. The error allowed is τ / c, so this bounds how coarse it gets",
    )
    .slider(ui, setting!(reactive.min_c), ReactiveSettings::MIN_C, "");
    reactive_row(
        "Most detail",
        "The greatest c: how far spare time is spent on detail finer than τ",
    )
    .slider(ui, setting!(reactive.max_c), ReactiveSettings::MAX_C, "");

    let predictive_row =
        |name, help| row(name, help).only_if(is_predictive, "The policy is not predictive");
    ui.weak("Predictive");
    predictive_row(
        "Focus",
        "The share of its benefit that an instance loses in a corner of the screen",
    )
    .slider(ui, setting!(predictive.focus), PredictiveSettings::FOCUS, "");
    predictive_row("Motion", "How much less an instance matters as it moves across the screen")
        .slider(ui, setting!(predictive.motion), PredictiveSettings::MOTION, "");
    predictive_row(
        "If nothing fits",
        "What to do when even the coarsest levels are over the target",
    )
    .choice(ui, setting!(predictive.overload));
}
