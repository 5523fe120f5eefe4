//! The layout and the lens.

use egui::Ui;

use super::objections::Objections;
use super::widgets::{Field, row, setting};
use crate::app::session::Session;
use crate::settings::{SceneSettings, TargetDisplay, ViewSettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let framed_height =
        session.open.as_ref().map_or(1.0, |open| 2.1 * open.viewer.scene().stage.unit);
    let ask = Objections::new(session);
    let settings = &mut session.workspace.settings;
    row("Layout", "How the models are placed").choice_among(
        ui,
        &mut settings.scene.layout,
        |layout| ask.against(|s| s.scene.layout = layout),
    );
    row("Instances", "How many models there are. More of them cover more ground")
        .only_if(settings.scene.layout.is_scattered(), "This layout places each model once")
        .slider(ui, setting!(settings.scene.instances), SceneSettings::INSTANCES, "");
    row("Field of view", "Vertical. A narrower one magnifies errors, and so asks for finer levels")
        .only_if(settings.view.ortho_height.is_none(), "The view is orthographic")
        .slider(ui, setting!(settings.view.fov_deg), ViewSettings::FOV_DEG, "°");
    row(
        "Orthographic",
        "A parallel view of this height, in which distance does not change the level",
    )
    .optional(
        ui,
        setting!(settings.view.ortho_height),
        framed_height,
        ViewSettings::ORTHO_HEIGHT,
    );
}

pub fn target_display(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.workspace.settings;
    let mut size = settings.select.target_display.map(|display| display.size);
    let usual = TargetDisplay::full_hd(settings.view.fov_deg);
    let mut fov_deg = settings.select.target_display.unwrap_or(usual).fov_deg;
    row("Screen", "Choose levels for your players' screen, whatever the size of this window")
        .optional_size(ui, &mut size, usual.size, ViewSettings::SIDE_PX);
    let fov = Field { value: &mut fov_deg, usual: size.map(|_| ViewSettings::DEFAULT_FOV_DEG) };
    row("Its field of view", "Vertical, as your game's camera has it")
        .only_if(size.is_some(), "Levels are chosen for this window")
        .slider(ui, fov, ViewSettings::FOV_DEG, "°");
    settings.select.target_display = size.map(|size| TargetDisplay { size, fov_deg });
}
