//! The sun, antialiasing and the animation.

use egui::Ui;

use super::objections::Objections;
use super::widgets::{row, setting};
use crate::app::session::Session;
use crate::settings::{Limits, ViewSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let objection = Objections::new(session).against(|settings| settings.view.msaa ^= true);
    let view = &mut session.workspace.settings.view;
    row("Sun direction", "Turn the sun about the scene").slider(
        ui,
        setting!(view.sun_yaw_deg),
        ViewSettings::YAW_DEG,
        "°",
    );
    row("Sun height", "A low sun shows changes of shape the most").slider(
        ui,
        setting!(view.sun_elevation_deg),
        ViewSettings::SUN_ELEVATION_DEG,
        "°",
    );
    row("Exposure", "Brighten or darken, in stops").slider(
        ui,
        setting!(view.exposure),
        ViewSettings::EXPOSURE,
        "",
    );
    row("MSAA", "Four samples a pixel").unless(objection).check(ui, setting!(view.msaa));

    let Some(open) = &session.open else { return };
    let assets = &open.viewer.library().assets;
    let animations = || assets.iter().flat_map(|asset| &asset.model.rig.animations);
    row("Animation", "It plays on every level, and through transitions")
        .only_if(animations().next().is_some(), "No open model has an animation")
        .show(ui, |ui| {
            let menu = egui::ComboBox::from_id_salt("animation").width(190.0).truncate();
            let menu = menu.selected_text(view.animation.as_deref().unwrap_or("rest pose"));
            let entries = |ui: &mut Ui| {
                ui.selectable_value(&mut view.animation, None, "rest pose");
                animations().for_each(|a| {
                    drop(ui.selectable_value(&mut view.animation, Some(a.name.clone()), &a.name))
                });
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
            " s",
        );
        session.animation_paused |= time.dragged();
        row("Pause", "Hold this pose").check(ui, &mut session.animation_paused);
    }
}
