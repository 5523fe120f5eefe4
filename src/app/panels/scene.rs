//! The layout and the lens.

use egui::Ui;

use super::objections::Objections;
use super::widgets::{row, setting};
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
        .only_if(settings.scene.layout.is_scattered(), "Only a scattered layout has more")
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
    let mut fixed = settings.select.target_display.is_some();
    let usual =
        TargetDisplay { size: glam::UVec2::new(1920, 1080), fov_deg: settings.view.fov_deg };
    let mut display = settings.select.target_display.unwrap_or(usual);
    row("Screen", "Choose levels for your players' screen, whatever the size of this window").show(
        ui,
        |ui| {
            super::widgets::optional_size(
                ui,
                &mut fixed,
                &mut display.size,
                ViewSettings::SIDE_PX,
                "Target",
            )
        },
    );
    row("Its field of view", "Vertical, as your game's camera has it")
        .only_if(fixed, "Levels are chosen for this window")
        .slider(ui, &mut display.fov_deg, ViewSettings::FOV_DEG, "°");
    settings.select.target_display = fixed.then_some(display);
}
