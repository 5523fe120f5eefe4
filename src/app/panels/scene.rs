//! The layout and the lens.

use egui::Ui;

use super::widgets::row;
use crate::app::session::Session;
use crate::settings::{Layout, SceneSettings, ViewSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let framed_height =
        session.open.as_ref().map_or(1.0, |open| 2.1 * open.viewer.scene().stage.unit);
    let settings = &mut session.workspace.settings;
    row("Layout", "How the models are placed").choice(ui, &mut settings.scene.layout);
    row("Instances", "How many models there are. More of them cover more ground")
        .only_if(settings.scene.layout != Layout::Single, "The single layout has one of each model")
        .slider(ui, &mut settings.scene.instances, SceneSettings::INSTANCES, "");
    row("Field of view", "Vertical. A narrower one magnifies errors, and so asks for finer levels")
        .only_if(settings.view.ortho_height.is_none(), "The view is orthographic")
        .slider(ui, &mut settings.view.fov_deg, ViewSettings::FOV_DEG, "°");
    row(
        "Orthographic",
        "A parallel view of this height, in which distance does not change the level",
    )
    .optional(ui, &mut settings.view.ortho_height, framed_height, ViewSettings::ORTHO_HEIGHT);
}
