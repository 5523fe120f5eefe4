//! The settings of reactive and predictive selection.

use egui::Ui;

use super::setting_row::setting;
use crate::app::session::Session;
use crate::settings::{ControlSettings, Policy, PredictiveSettings, ReactiveSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    const NOT_PREDICTIVE: &str = "The policy is not predictive";
    let policy = session.workspace.settings.select.policy;
    let is_reactive = policy == Policy::Reactive;
    let is_predictive = policy == Policy::Predictive;
    setting(ControlSettings::target_triangles)
        .only_if(is_reactive || is_predictive, "Only reactive and predictive selection hold one")
        .show(ui, session);

    ui.weak("Reactive");
    for declared in [
        ReactiveSettings::gain,
        ReactiveSettings::dead_band,
        ReactiveSettings::min_c,
        ReactiveSettings::max_c,
    ] {
        setting(declared).only_if(is_reactive, "The policy is not reactive").show(ui, session);
    }

    ui.weak("Predictive");
    setting(PredictiveSettings::focus).only_if(is_predictive, NOT_PREDICTIVE).show(ui, session);
    setting(PredictiveSettings::motion).only_if(is_predictive, NOT_PREDICTIVE).show(ui, session);
    setting(PredictiveSettings::overload).only_if(is_predictive, NOT_PREDICTIVE).show(ui, session);
}
