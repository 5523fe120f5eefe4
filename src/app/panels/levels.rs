//! The panel below the picture: the object in focus, its strip of levels and their table.

use egui::Ui;

use super::threshold_unit::ThresholdUnit;
use super::{level_table, strip, widgets};
use crate::app::session::Session;
use crate::select::LodThresholds;
use crate::settings::Metric;

#[derive(Default)]
pub struct LevelsPanel {
    pub unit: ThresholdUnit,
    part_search: String,
}

impl LevelsPanel {
    pub fn strip(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.add_space(2.0);
        ui.horizontal(|ui| {
            object_choice(ui, session);
            self.unit.choose(ui, session);
            let mut shows_grid = session.shows_grid();
            let toggle = ui.toggle_value(&mut shows_grid, "Compare levels");
            if toggle
                .on_hover_text("Show every level in a grid, in place of the scene (V)")
                .changed()
            {
                session.show_grid(shows_grid);
            }
            thresholds(ui, session);
        });
        strip::show(ui, session, self.unit);
    }

    pub fn table(&mut self, ui: &mut Ui, session: &mut Session) {
        let area = egui::ScrollArea::both().auto_shrink(false);
        area.show(ui, |ui| level_table::show(ui, session, self.unit, &mut self.part_search));
    }
}

fn object_choice(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let lod_infos = &open.viewer.library().lod_infos;
    if lod_infos.len() > 1 {
        let names = egui::ComboBox::from_id_salt("object").width(110.0).truncate();
        let name_of = |index: usize| lod_infos[index].name.as_str();
        let response = ui.scope(|ui| {
            ui.set_max_width(130.0);
            names.show_index(ui, &mut session.focus.object, lod_infos.len(), name_of)
        });
        let help =
            "Each object has its own levels and thresholds. Clicking an instance chooses it too";
        widgets::name(&response.inner.on_hover_text(help), "Object");
    }
}

/// Says what the thresholds come from, and offers the way back from the user's own.
fn thresholds(ui: &mut Ui, session: &mut Session) {
    let Some(lod_info) = session.lod_info() else { return };
    let select = &session.workspace.settings.select;
    let by = match LodThresholds::new(lod_info, select).metric() {
        Metric::Error => "error",
        Metric::Size => "screen size",
        Metric::Distance => "distance",
    };
    let source = if session.has_own_thresholds() {
        "as set or tuned"
    } else if lod_info.fitted.is_some() {
        "as fitted"
    } else if select.authored_thresholds && !lod_info.authored_sizes.is_empty() {
        "as the file says"
    } else {
        "from the tolerance"
    };
    let help = "Forget the thresholds that were set or tuned";
    if session.has_own_thresholds()
        && ui.button("Follow the tolerance").on_hover_text(help).clicked()
    {
        session.follow_tolerance();
    }
    ui.add(egui::Label::new(egui::RichText::new(format!("By {by}, {source}")).weak()).truncate());
}
