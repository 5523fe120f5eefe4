//! The list of an audited folder's assets, the worst first.

use egui::{Button, Label, RichText, Ui};

use super::widgets;
use crate::app::session::Session;
use crate::diagnostic::Severity;
use crate::pipeline::audit::AssetAudit;
use crate::units::count;

const NUMBER_WIDTH: f32 = 58.0;
const NAME_SHARE: f32 = 0.5;

#[derive(Default)]
pub struct AuditPanel {
    search: String,
}

impl AuditPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        toolbar(ui, session);
        let Some(report) = &session.audit.report else { return };
        ui.strong(report.summary());
        ui.weak(report.conditions());
        let search =
            egui::TextEdit::singleline(&mut self.search).hint_text("Search names and findings");
        widgets::name(&ui.add(search), "Search assets");
        let wanted = self.search.trim().to_lowercase();
        let is_wanted = |asset: &AssetAudit| {
            wanted.is_empty()
                || asset.input.to_lowercase().contains(&wanted)
                || asset.codes().iter().any(|code| code.contains(&wanted))
        };
        let assets: Vec<_> =
            report.assets.iter().enumerate().filter(|(_, asset)| is_wanted(asset)).collect();
        ui.separator();
        ui.horizontal(|ui| {
            numbers(ui, ["Saving", "Triangles", "Levels"].map(|title| RichText::new(title).weak()));
            ui.weak("Click an asset to open it at its worst switch; point at it for the evidence");
        });
        let mut clicked = None;
        let height = ui.spacing().interact_size.y;
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            height,
            assets.len(),
            |ui, shown| {
                for &(index, asset) in &assets[shown] {
                    let within = |folder| {
                        asset.path.strip_prefix(folder).ok().filter(|own| own.file_name().is_some())
                    };
                    let name = session.audit.inputs.iter().find_map(within).unwrap_or(&asset.path);
                    if ui.horizontal(|ui| row(ui, asset, &name.display().to_string())).inner {
                        clicked = Some(index);
                    }
                }
            },
        );
        if let Some(index) = clicked {
            session.open_audited_asset(index);
        }
    }
}

fn toolbar(ui: &mut Ui, session: &mut Session) {
    ui.horizontal_wrapped(|ui| {
        ui.heading("Audit");
        ui.label("for");
        let presets = session
            .presets
            .entries
            .iter()
            .filter_map(|(name, own)| Some((name.as_str(), own.clone().ok()?)));
        let audit = &mut session.audit;
        for (name, profile) in [("defaults", Default::default())].into_iter().chain(presets) {
            let button = ui.add(Button::new(name).selected(profile == audit.profile));
            widgets::name(&button, &format!("Audit for {name}"));
            if button.on_hover_text(&profile.description).clicked() {
                audit.profile = profile;
                audit.start(audit.inputs.clone());
            }
        }
        if ui.button("Back to the scene").clicked() {
            audit.cancel();
        }
    });
}

fn numbers(ui: &mut Ui, texts: [RichText; 3]) {
    for text in texts {
        let size = egui::vec2(NUMBER_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.set_min_size(size);
            ui.label(text);
        });
    }
}

/// Returns whether it was clicked.
fn row(ui: &mut Ui, asset: &AssetAudit, name: &str) -> bool {
    let saving = format!("{:.0}%", 100.0 * asset.saving);
    numbers(
        ui,
        [saving, count(asset.triangles), asset.level_count().to_string()].map(RichText::new),
    );
    let evidence = |ui: &mut Ui| {
        ui.label(&asset.input);
        for finding in asset.findings.iter().take(8) {
            ui.separator();
            ui.label(&finding.diagnostic.message);
            ui.weak(&finding.remedy);
        }
    };
    let button = ui.scope(|ui| {
        ui.set_width(NAME_SHARE * ui.available_width());
        ui.add(Button::new(name).truncate()).on_hover_ui(evidence)
    });
    let (text, color) = match asset.severity() {
        Severity::Error => (asset.codes().join(", "), ui.visuals().error_fg_color),
        Severity::Warning => (asset.codes().join(", "), ui.visuals().warn_fg_color),
        Severity::Info => ("sound".into(), ui.visuals().weak_text_color()),
    };
    ui.add(Label::new(RichText::new(text).color(color)).truncate()).on_hover_ui(evidence);
    button.inner.clicked()
}
