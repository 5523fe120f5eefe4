//! Changing the instance that was clicked.

use egui::{Button, DragValue, Ui};

use super::widgets::{name, row};
use crate::app::session::Session;
use crate::settings::ViewSettings;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let step = session.open.as_ref().map_or(1.0, |open| 0.02 * open.viewer.scene().dimensions.unit);
    if let Some(before) = session.edit() {
        let mut edit = before;
        row("Moved by", "From where the layout puts it. G moves it to the pointer").show(
            ui,
            |ui| {
                let axes =
                    edit.offset.as_mut().iter_mut().zip(["Offset X", "Offset Y", "Offset Z"]);
                let drags = axes.map(|(value, label)| {
                    let drag = ui.add(DragValue::new(value).speed(step).suffix(" m"));
                    name(&drag, label);
                    drag
                });
                drags.reduce(|all, drag| all | drag).expect("three axes")
            },
        );
        row("Turned by", "About the vertical").slider(
            ui,
            &mut edit.turn_deg,
            ViewSettings::YAW_DEG,
            "°",
        );
        if edit != before {
            session.set_edit(edit);
        }
    } else {
        ui.weak("Click an instance to move, copy or delete it.");
    }
    ui.horizontal(|ui| {
        let is_chosen = session.edit().is_some();
        let edits = session.workspace.settings.scene.edits.len();
        let mut button = |enabled, label: &str, help, why_disabled| {
            ui.add_enabled(enabled, Button::new(label))
                .on_hover_text(help)
                .on_disabled_hover_text(why_disabled)
                .clicked()
        };
        if button(is_chosen, "Duplicate", "Add a copy beside it (Insert)", "No instance is chosen")
        {
            session.duplicate_instance();
        }
        if button(is_chosen, "Delete", "Take it out of the scene (Delete)", "No instance is chosen")
        {
            session.delete_instance();
        }
        if button(
            edits > 0,
            &format!("Drop all edits ({edits})"),
            "Back to the layout alone",
            "There are none",
        ) {
            session.workspace.settings.scene.edits.clear();
            session.select_instance(None);
        }
    });
}
