//! The policy, its thresholds and the transition.

use egui::Ui;

use super::widgets::{NO_LEVELS, advanced, row, setting};
use crate::app::session::Session;
use crate::settings::{
    ControlSettings, Limits, MAX_LEVELS, Policy, Representation, SelectSettings, Settings,
    Transition, TransitionSettings,
};

pub fn show(ui: &mut Ui, session: &mut Session) {
    policy(ui, &mut session.workspace.settings);
    let mut frozen = session.frozen.is_some();
    let help = "Keep choosing levels for this viewpoint, and fly around the result (C)";
    if row("Freeze LOD", help).check(ui, &mut frozen).changed() {
        session.set_frozen(frozen);
    }
    // Terrain, progressive meshes and clusters have as many levels as they need.
    let library = session.open.as_ref().map(|open| open.viewer.library());
    let of_chains = library.filter(|library| {
        library.build_settings.representation.has_levels() && library.terrain.is_none()
    });
    let levels = of_chains.map_or(MAX_LEVELS, |library| library.max_levels());
    advanced(ui, "Finer points", |ui| finer_points(ui, &mut session.workspace.settings, levels));
}

const NO_THRESHOLDS: &str = "Only static and reactive selection have thresholds";
const NO_TRANSITION: &str = "Clusters switch at once, by less than τ";

fn has_thresholds(select: &SelectSettings) -> bool {
    matches!(select.policy, Policy::Static | Policy::Reactive)
}

fn policy(ui: &mut Ui, Settings { select, transition, control, geometry, .. }: &mut Settings) {
    row("Policy", "What decides each instance's level (1, 2, 3, 4)")
        .choice(ui, setting!(select.policy));
    row("Transition", "How one level gives way to the next (T)")
        .only_if(geometry.kind != Representation::Clusters, NO_TRANSITION)
        .choice(ui, setting!(transition.style));
    row("Metric", "What the thresholds compare")
        .only_if(has_thresholds(select), NO_THRESHOLDS)
        .only_if(geometry.kind.has_levels(), NO_LEVELS)
        .choice(ui, setting!(select.metric));
    row("Error τ", "The most that a level may differ from level 0 on screen")
        .only_if(has_thresholds(select), NO_THRESHOLDS)
        .slider(ui, setting!(select.tau_px), SelectSettings::TAU_PX, " px");
    row("Target time", "The frame time that reactive and predictive selection hold")
        .only_if(
            matches!(select.policy, Policy::Reactive | Policy::Predictive),
            "Only reactive and predictive selection hold one",
        )
        .only_if(
            control.target_triangles.is_none(),
            "A triangle budget stands in for it, under Controllers",
        )
        .slider(ui, setting!(control.target_ms), ControlSettings::TARGET_MS, " ms");
}

fn finer_points(
    ui: &mut Ui,
    Settings { select, transition, geometry, .. }: &mut Settings,
    levels: usize,
) {
    const OFF: &str = "Selection is off";
    let has_transitions = geometry.kind != Representation::Clusters;
    row("Hysteresis", "How far past its threshold a coarser level must be to take over. At 0, a swaying camera makes levels flicker")
        .only_if(select.policy != Policy::Off, OFF)
        .only_if(has_transitions, NO_TRANSITION)
        .slider(ui, setting!(select.hysteresis), SelectSettings::HYSTERESIS, "");
    row("Cull below", "An instance narrower than this is not drawn")
        .only_if(select.policy != Policy::Off, OFF)
        .slider(ui, setting!(select.cull_px), SelectSettings::CULL_PX, " px");
    row("Transition time", "How long a dither or morph between two levels takes")
        .only_if(has_transitions, NO_TRANSITION)
        .only_if(transition.style != Transition::Hard, "A hard switch takes no time")
        .slider(ui, setting!(transition.seconds), TransitionSettings::SECONDS, " s");
    row("Distance band", "Drive transitions by distance, as Godot and Bevy do: each runs over this fraction past its threshold")
        .only_if(geometry.kind.has_levels(), NO_LEVELS)
        .only_if(transition.style != Transition::Hard, "A hard switch has no band")
        .only_if(has_thresholds(select), NO_THRESHOLDS)
        .optional(ui, setting!(transition.band), 0.1, TransitionSettings::BAND);
    row(
        "Force level",
        "Draw this level everywhere. Between two levels, it scrubs through the transition",
    )
    .optional(ui, setting!(select.forced_level), 0.0, Limits::new(0.0, (levels - 1) as f32));
}
