//! The layout and the projection.

use egui::Ui;

use super::setting_row::setting;
use crate::app::session::Session;
use crate::settings::{SceneSettings, ViewSettings};

pub fn layout(ui: &mut Ui, session: &mut Session) {
    setting(SceneSettings::layout).without_reset().show(ui, session);
    let is_scattered = session.workspace.settings.scene.layout.is_scattered();
    setting(SceneSettings::instances)
        .only_if(is_scattered, "This layout places each model once")
        .show(ui, session);
}

pub fn lens(ui: &mut Ui, session: &mut Session) {
    let framed_height =
        session.open.as_ref().map_or(1.0, |open| 2.1 * open.viewer.scene().dimensions.unit);
    setting(ViewSettings::fov_deg)
        .only_if(session.workspace.settings.view.ortho_height.is_none(), "The view is orthographic")
        .show(ui, session);
    setting(ViewSettings::ortho_height.suggest(framed_height)).show(ui, session);
}
