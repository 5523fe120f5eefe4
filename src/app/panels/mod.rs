//! The window's layout. Each panel is a file, and edits plain settings.

mod controller;
mod flights;
mod generate;
mod levels;
mod look;
mod overlay;
mod plots;
mod scene;
mod selection;
mod widgets;

use egui::{Color32, Panel, Ui};

use super::session::Session;
use super::shortcuts;

const SIDE_WIDTH: f32 = 330.0;
const PLOTS_HEIGHT: f32 = 150.0;

/// The state of the panels themselves.
pub struct Panels {
    /// The object whose levels are listed.
    object: usize,
    show_controls: bool,
    show_plots: bool,
}

impl Default for Panels {
    fn default() -> Self {
        Self { object: 0, show_controls: true, show_plots: true }
    }
}

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.slider_width = 130.0;
        style.spacing.item_spacing = egui::vec2(6.0, 4.0);
        style.interaction.selectable_labels = false;
        style.visuals.slider_trailing_fill = true;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(185);
    });
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, picture: egui::TextureId) {
        // A second pass over the same input must not act on it again.
        if ui.ctx().current_pass_index() == 0 {
            shortcuts::handle(ui.ctx(), session);
            self.show_controls ^= shortcuts::pressed(ui.ctx()).contains(&(egui::Key::H, false));
        }
        Panel::top("bar").show(ui, |ui| self.bar(ui, session));
        Panel::left("settings").exact_size(SIDE_WIDTH).resizable(false).show(ui, |ui| {
            egui::ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| self.sections(ui, session));
        });
        if self.show_plots {
            Panel::bottom("plots")
                .default_size(PLOTS_HEIGHT)
                .min_size(PLOTS_HEIGHT)
                .resizable(true)
                .show(ui, |ui| plots::show(ui, session));
        }
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, session, picture));
    }

    fn bar(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.horizontal(|ui| {
            if ui
                .button("Open…")
                .on_hover_text("Open glTF, GLB, OBJ, PLY, STL or FBX models (Ctrl O)")
                .clicked()
            {
                session.dialogs.open_models();
            }
            ui.separator();
            widgets::choice(ui, &mut session.workspace.settings.view.mode);
            ui.separator();
            ui.toggle_value(&mut self.show_plots, "Plots")
                .on_hover_text("Show the controller's plots");
            ui.toggle_value(&mut self.show_controls, "Keys").on_hover_text("List the controls (H)");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                let color = if session.gpu.is_software() {
                    ui.visuals().warn_fg_color
                } else {
                    ui.visuals().weak_text_color()
                };
                ui.add(
                    egui::Label::new(egui::RichText::new(session.gpu.description()).color(color))
                        .truncate(),
                );
            });
        });
    }

    fn sections(&mut self, ui: &mut Ui, session: &mut Session) {
        let section = |title: &str, open| {
            egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(open)
        };
        section("Scene", true).show_unindented(ui, |ui| scene::show(ui, session));
        section("Selection", true).show_unindented(ui, |ui| selection::show(ui, session));
        section("Levels", true)
            .show_unindented(ui, |ui| levels::show(ui, session, &mut self.object));
        section("Generate", false).show_unindented(ui, |ui| generate::show(ui, session));
        section("Import", false)
            .show_unindented(ui, |ui| generate::import(ui, &mut session.workspace.settings.import));
        section("Light and animation", false).show_unindented(ui, |ui| look::show(ui, session));
        section("Controllers", false).show_unindented(ui, |ui| {
            controller::show(ui, &mut session.workspace.settings.control)
        });
        section("Camera paths", false).show_unindented(ui, |ui| flights::show(ui, session));
    }

    fn viewport(&self, ui: &mut Ui, session: &mut Session, picture: egui::TextureId) {
        // The picture's pixels are the screen's, or dither masks and pops would be resampled.
        let scale = ui.pixels_per_point();
        let free = ui.max_rect() * scale;
        let pixels = egui::Rect::from_min_size(
            free.min.round(),
            free.size().floor().max(egui::Vec2::splat(1.0)),
        );
        session.workspace.settings.view.size =
            glam::vec2(pixels.width(), pixels.height()).as_uvec2();
        let response = ui.allocate_rect(pixels / scale, egui::Sense::CLICK | egui::Sense::DRAG);
        if let Some(view) = session.view() {
            let whole = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            ui.painter().image(picture, response.rect, whole, Color32::WHITE);
            let lens = &mut session.workspace.settings.view;
            if ui.ctx().current_pass_index() == 0
                && session.fly.steer(&response, &mut session.camera, &view, lens)
            {
                session.flights.interrupt();
            }
        } else {
            ui.painter().rect_filled(response.rect, 0.0, ui.visuals().extreme_bg_color);
        }
        overlay::show(ui, response.rect, session, self.show_controls);
    }
}
