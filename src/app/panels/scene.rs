//! The layout, the projection and the target display.

use egui::Ui;

use super::setting_row::setting;
use super::widgets::{Field, row};
use crate::app::session::Session;
use crate::settings::{SceneSettings, TargetDisplay, ViewSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let framed_height =
        session.open.as_ref().map_or(1.0, |open| 2.1 * open.viewer.scene().dimensions.unit);
    setting(SceneSettings::layout).without_reset().show(ui, session);
    let is_scattered = session.workspace.settings.scene.layout.is_scattered();
    setting(SceneSettings::instances)
        .only_if(is_scattered, "This layout places each model once")
        .show(ui, session);
    setting(ViewSettings::fov_deg)
        .only_if(session.workspace.settings.view.ortho_height.is_none(), "The view is orthographic")
        .show(ui, session);
    setting(ViewSettings::ortho_height.suggest(framed_height)).show(ui, session);
}

pub fn target_display(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.workspace.settings;
    let mut size = settings.select.target_display.map(|display| display.size);
    let suggested = TargetDisplay::full_hd(settings.view.fov_deg);
    let mut fov_deg = settings.select.target_display.unwrap_or(suggested).fov_deg;
    row("Screen", "Choose levels for your players' screen, whatever the size of this window")
        .optional_size(ui, &mut size, suggested.size, ViewSettings::SIDE_PX);
    let fov = Field { value: &mut fov_deg, default: size.map(|_| ViewSettings::DEFAULT_FOV_DEG) };
    row("Its field of view", "Vertical, as your game's camera has it")
        .only_if(size.is_some(), "Levels are chosen for this window")
        .slider(ui, fov, ViewSettings::fov_deg.limits(), "°");
    settings.select.target_display = size.map(|size| TargetDisplay { size, fov_deg });
}
