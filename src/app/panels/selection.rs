//! The policy, its thresholds and the transition.

use egui::Ui;

use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{
    ControlSettings, Limits, Policy, SelectSettings, Settings, Transition, TransitionSettings,
};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let levels = session.open.as_ref().map_or(1, |open| open.viewer.library().most_levels());
    settings(ui, &mut session.workspace.settings, levels);
    let mut frozen = session.frozen.is_some();
    let help = "Keep choosing levels for this viewpoint, and fly around the result (C)";
    if row("Freeze LOD", help).check(ui, &mut frozen).changed() {
        session.set_frozen(frozen);
    }
}

pub fn settings(
    ui: &mut Ui,
    Settings { select, transition, control, .. }: &mut Settings,
    levels: usize,
) {
    const NO_THRESHOLDS: &str = "Only static and reactive selection have thresholds";
    const OFF: &str = "Selection is off";
    let has_thresholds = matches!(select.policy, Policy::Static | Policy::Reactive);
    row("Policy", "What decides each instance's level (1, 2, 3, 4)").choice(ui, &mut select.policy);
    row("Transition", "How one level gives way to the next (T)").choice(ui, &mut transition.style);
    row("Metric", "What the thresholds compare")
        .only_if(has_thresholds, NO_THRESHOLDS)
        .choice(ui, &mut select.metric);
    row("Error τ", "The most that a level may differ from level 0 on screen")
        .only_if(has_thresholds, NO_THRESHOLDS)
        .slider(ui, &mut select.tau_px, SelectSettings::TAU_PX, " px");
    row("Hysteresis", "How far past its threshold a coarser level must be to take over. At 0, a swaying camera makes levels flicker")
        .only_if(select.policy != Policy::Off, OFF)
        .slider(ui, &mut select.hysteresis, SelectSettings::HYSTERESIS, "");
    row("Cull below", "An instance narrower than this is not drawn")
        .only_if(select.policy != Policy::Off, OFF)
        .slider(ui, &mut select.cull_px, SelectSettings::CULL_PX, " px");
    row("Transition time", "How long a dither or morph between two levels takes")
        .only_if(transition.style != Transition::Hard, "A hard switch takes no time")
        .slider(ui, &mut transition.seconds, TransitionSettings::SECONDS, " s");
    row("Distance band", "Drive transitions by distance, as Godot and Bevy do: each runs over this fraction past its threshold")
        .only_if(transition.style != Transition::Hard, "A hard switch has no band")
        .only_if(has_thresholds, NO_THRESHOLDS)
        .optional(ui, &mut transition.band, 0.1, TransitionSettings::BAND);
    row("Target time", "The frame time that reactive and predictive selection hold")
        .only_if(
            control.target_triangles.is_none(),
            "A triangle budget stands in for it, under Controllers",
        )
        .slider(ui, &mut control.target_ms, ControlSettings::TARGET_MS, " ms");
    row(
        "Force level",
        "Draw this level everywhere. Between two levels, it scrubs through the transition",
    )
    .optional(ui, &mut select.forced_level, 0.0, Limits::new(0.0, (levels - 1) as f32));
}
