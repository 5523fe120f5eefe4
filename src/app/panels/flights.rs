//! Camera paths, and the comparison of policies along one.

use clap::ValueEnum;
use egui::{Button, Ui};

use super::widgets::row;
use crate::app::session::Session;
use crate::measure::Flight;
use crate::scene::{PathChoice, PresetPath};
use crate::settings::name_of;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let Session { open: Some(open), flights, dialogs, .. } = session else { return };
    let scene = open.viewer.scene();
    let name = match &flights.path {
        PathChoice::Preset(preset) => name_of(*preset),
        PathChoice::Recorded(file, _) => file
            .file_name()
            .map_or("unsaved recording".into(), |name| name.to_string_lossy().into()),
    };
    row("Path", "A preset, which fits itself to the scene, or a recording").show(ui, |ui| {
        let presets = |ui: &mut Ui| {
            for &preset in PresetPath::value_variants() {
                ui.selectable_value(&mut flights.path, PathChoice::Preset(preset), name_of(preset));
            }
        };
        egui::ComboBox::from_id_salt("path")
            .width(190.0)
            .truncate()
            .selected_text(name)
            .show_ui(ui, presets)
            .response
    });
    ui.horizontal(|ui| {
        if ui.button("Play").on_hover_text("Replay it at a fixed step of 1/60 s").clicked() {
            flights.play(scene);
        }
        if ui.button("Record").on_hover_text("Fly, and then press Stop").clicked() {
            flights.record();
        }
        if ui
            .add_enabled(flights.status().is_some(), Button::new("Stop"))
            .on_disabled_hover_text("Nothing is running")
            .clicked()
        {
            flights.stop();
        }
        let recorded = matches!(flights.path, PathChoice::Recorded(..));
        let save = ui
            .add_enabled(recorded, Button::new("Save path…"))
            .on_disabled_hover_text("Record a path first");
        if save.on_hover_text("Save it, for later or for `lodscope bench --path`").clicked() {
            dialogs.save_path();
        }
        if ui.button("Open path…").on_hover_text("Open a saved path").clicked() {
            dialogs.open_path();
        }
    });
    row("Frames", "How many frames a comparison spreads the path over").slider(
        ui,
        &mut flights.frames,
        Flight::FRAMES,
        "",
    );
    if ui
        .button("Compare the three policies")
        .on_hover_text("Fly the path under each, and overlay their traces")
        .clicked()
    {
        flights.start_comparing(scene);
    }
}
