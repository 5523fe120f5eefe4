//! The light, antialiasing and the animation.

use egui::Ui;

use super::setting_row::setting;
use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{Environment, Limits, ViewSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    environment(ui, session);
    setting(ViewSettings::sun_yaw_deg).show(ui, session);
    setting(ViewSettings::sun_elevation_deg).show(ui, session);
    setting(ViewSettings::exposure).show(ui, session);
    setting(ViewSettings::msaa).show(ui, session);
    animation(ui, session);
}

fn environment(ui: &mut Ui, session: &mut Session) {
    let declared = ViewSettings::environment.info;
    let environment = &mut session.workspace.settings.view.environment;
    let choices = |ui: &mut Ui| {
        ui.selectable_value(environment, Environment::Sky, "sky");
        ui.selectable_value(environment, Environment::Studio, "studio");
        if ui.selectable_label(matches!(environment, Environment::File(_)), "file…").clicked() {
            session.dialogs.open_environment();
        }
    };
    row(declared.label, declared.help()).show(ui, |ui| ui.horizontal(choices).response);
}

fn animation(ui: &mut Ui, session: &mut Session) {
    let declared = ViewSettings::animation;
    let why_no_effect = session.techniques().why_no_effect(&declared).map(String::from);
    let view = &mut session.workspace.settings.view;
    let Some(open) = &session.open else { return };
    let assets = &open.viewer.library().assets;
    let animations = || assets.iter().flat_map(|asset| &asset.model.rig.animations);
    row(declared.info.label, declared.info.help())
        .only_if(animations().next().is_some(), "No open model has an animation")
        .unless(why_no_effect)
        .show(ui, |ui| {
            let menu = egui::ComboBox::from_id_salt("animation").width(190.0).truncate();
            let menu = menu.selected_text(view.animation.as_deref().unwrap_or("rest pose"));
            let entries = |ui: &mut Ui| {
                ui.selectable_value(&mut view.animation, None, "rest pose");
                for name in animations().map(|animation| &animation.name) {
                    ui.selectable_value(&mut view.animation, Some(name.clone()), name);
                }
            };
            menu.show_ui(ui, entries).response
        });
    if let Some(playing) = animations().find(|animation| {
        view.animation.as_ref() == Some(&animation.name) && animation.seconds() > 0.0
    }) {
        session.animation_seconds %= playing.seconds();
        let time = row("Time", "Drag to hold a pose").slider(
            ui,
            &mut session.animation_seconds,
            Limits::new(0.0, playing.seconds()),
            "s",
        );
        session.animation_paused |= time.dragged();
        row("Pause", "Hold this pose").check(ui, &mut session.animation_paused);
    }
}
