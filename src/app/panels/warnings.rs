//! The warnings about what is open.

use egui::{RichText, Ui};

use crate::app::session::Session;
use crate::diagnostic::Code;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let warnings = open.viewer.content().diagnostics(&session.workspace.settings.select);
    if warnings.is_empty() {
        return;
    }
    let title =
        RichText::new(format!("Warnings ({})", warnings.len())).color(ui.visuals().warn_fg_color);
    let header = egui::CollapsingHeader::new(title).id_salt("warnings").default_open(true);
    header.show_unindented(ui, |ui| {
        for warning in &warnings {
            ui.label(&warning.message);
            if let (Code::UnreadableTexture, Some(texture)) =
                (warning.code, &warning.subject.texture)
                && ui.button("Locate…").on_hover_text("Choose the texture's file").clicked()
            {
                session.dialogs.relink_texture(texture.clone());
            }
        }
    });
}
