//! The policy, its thresholds and the transition.

use egui::Ui;

use super::setting_row::setting;
use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{
    ControlSettings, MAX_LEVELS, NO_LEVELS, ObjectSettings, Policy, SelectSettings, Transition,
    TransitionSettings,
};

const NO_THRESHOLDS: &str = "Only static and reactive selection have thresholds";

pub fn show(ui: &mut Ui, session: &mut Session) {
    setting(SelectSettings::policy).shortcut("1, 2, 3, 4").show(ui, session);
    let policy = session.workspace.settings.select.policy;
    setting(TransitionSettings::style).shortcut("T").show(ui, session);
    setting(SelectSettings::tau_px)
        .only_if(has_thresholds(policy), NO_THRESHOLDS)
        .show(ui, session);
    if session.has_own_thresholds() {
        ui.weak("It does not move switches that were set or tuned");
    }
    setting(ControlSettings::target_ms)
        .only_if(
            session.workspace.settings.control.target_triangles.is_none(),
            "A triangle budget stands in for it, under Controllers",
        )
        .show(ui, session);
}

pub fn find_pops(ui: &mut Ui, session: &mut Session) {
    let on_gpu =
        session.open.as_ref().and_then(|open| open.latest).is_some_and(|own| own.selected_on_gpu);
    let why_disabled = match session.lod_info() {
        None => Some(NO_LEVELS.to_owned()),
        Some(_) => on_gpu
            .then(|| "The GPU only counts switches. Select on the CPU, under Large scenes".into()),
    };
    ui.weak("Fly with W, A, S and D; hold the right button to look");
    row("Flash switches", "Ring each instance as it switches, in the colour of its new level")
        .unless(why_disabled.clone())
        .check(ui, &mut session.seen.flashes_are_on);
    let text = if session.seen.is_looping() { "Go back (B)" } else { "Loop it (B)" };
    let looped =
        row("Last switch", "Go to the largest switch of the last moment, and rock across it")
            .unless(why_disabled)
            .show(ui, |ui| ui.button(text));
    if looped.clicked() {
        session.loop_last_switch();
    }
    let mut frozen = session.frozen.is_some();
    let help = "Keep choosing levels for this viewpoint, and fly around the result (C)";
    if row("Freeze LOD", help).check(ui, &mut frozen).changed() {
        session.set_frozen(frozen);
    }
}

fn has_thresholds(policy: Policy) -> bool {
    matches!(policy, Policy::Static | Policy::Reactive)
}

pub fn thresholds_and_timing(ui: &mut Ui, session: &mut Session) {
    const OFF: &str = "Selection is off";
    let policy = session.workspace.settings.select.policy;
    let is_gradual = session.workspace.settings.transition.style != Transition::Hard;
    setting(SelectSettings::metric)
        .only_if(has_thresholds(policy), NO_THRESHOLDS)
        .show(ui, session);
    let has_authored = session.lod_info().is_some_and(|own| !own.authored_sizes.is_empty());
    setting(SelectSettings::authored_thresholds)
        .only_if(has_authored, "The file has none")
        .show(ui, session);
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

    let Some(name) = session.lod_info().map(|lod_info| lod_info.name.clone()) else { return };
    let select = &mut session.workspace.settings.select;
    let mut importance = select.importance_of(&name);
    let weight = row("Importance", "Multiplies the benefit of the object in focus")
        .only_if(policy == Policy::Predictive, "The policy is not predictive")
        .slider(ui, &mut importance, ObjectSettings::IMPORTANCE, "×");
    if weight.changed() {
        select.objects.entry(name).or_default().importance = importance;
    }
}
