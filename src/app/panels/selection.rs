//! The policy, its thresholds and the transition.

use egui::Ui;

use super::setting_row::setting;
use super::widgets::{advanced, row};
use crate::app::session::Session;
use crate::settings::{
    ControlSettings, MAX_LEVELS, Policy, SelectSettings, Transition, TransitionSettings,
};

const NO_THRESHOLDS: &str = "Only static and reactive selection have thresholds";

pub fn show(ui: &mut Ui, session: &mut Session) {
    policy(ui, session);
    let mut frozen = session.frozen.is_some();
    let help = "Keep choosing levels for this viewpoint, and fly around the result (C)";
    if row("Freeze LOD", help).check(ui, &mut frozen).changed() {
        session.set_frozen(frozen);
    }
    advanced(ui, "Finer points", |ui| finer_points(ui, session));
}

fn has_thresholds(policy: Policy) -> bool {
    matches!(policy, Policy::Static | Policy::Reactive)
}

fn policy(ui: &mut Ui, session: &mut Session) {
    setting(SelectSettings::policy).shortcut("1, 2, 3, 4").show(ui, session);
    let policy = session.workspace.settings.select.policy;
    setting(TransitionSettings::style).shortcut("T").show(ui, session);
    setting(SelectSettings::metric)
        .only_if(has_thresholds(policy), NO_THRESHOLDS)
        .show(ui, session);
    setting(SelectSettings::tau_px)
        .only_if(has_thresholds(policy), NO_THRESHOLDS)
        .show(ui, session);
    setting(ControlSettings::target_ms)
        .only_if(
            matches!(policy, Policy::Reactive | Policy::Predictive),
            "Only reactive and predictive selection hold one",
        )
        .only_if(
            session.workspace.settings.control.target_triangles.is_none(),
            "A triangle budget stands in for it, under Controllers",
        )
        .show(ui, session);
}

fn finer_points(ui: &mut Ui, session: &mut Session) {
    const OFF: &str = "Selection is off";
    let policy = session.workspace.settings.select.policy;
    let is_gradual = session.workspace.settings.transition.style != Transition::Hard;
    setting(SelectSettings::hysteresis).only_if(policy != Policy::Off, OFF).show(ui, session);
    setting(SelectSettings::cull_px).only_if(policy != Policy::Off, OFF).show(ui, session);
    setting(TransitionSettings::seconds)
        .only_if(is_gradual, "A hard switch takes no time")
        .show(ui, session);
    setting(TransitionSettings::band)
        .only_if(is_gradual, "A hard switch has no band")
        .only_if(has_thresholds(policy), NO_THRESHOLDS)
        .show(ui, session);

    // Terrain, progressive meshes and clusters have as many levels as they need.
    let library = session.open.as_ref().map(|open| open.viewer.library());
    let levels = library
        .filter(|library| library.build_settings.techniques().all_have_levels())
        .map_or(MAX_LEVELS, |library| library.max_levels());
    setting(SelectSettings::forced_level.range(0.0, (levels - 1) as f32)).show(ui, session);
}
