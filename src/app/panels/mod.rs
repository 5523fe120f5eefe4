//! The window's layout. Each panel is a file, and edits plain settings.

mod calculator;
mod controller;
mod edits;
mod export;
mod flights;
mod generate;
mod geometry;
mod hlod;
mod inspect;
mod levels;
mod look;
mod marks;
mod overlay;
mod plots;
mod pops;
mod scale;
mod scene;
mod selection;
mod strip;
mod widgets;

use clap::ValueEnum;
use egui::{Button, Color32, Panel, Ui};

use super::session::Session;
use super::shortcuts;

const SIDE_WIDTH: f32 = 336.0;
const PLOTS_HEIGHT: f32 = 146.0;

/// In the order of the job.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
enum Tab {
    /// The scene, and how levels are chosen and changed
    Select,
    /// How files are read and levels are made
    Generate,
    /// Ways to look closely at a level or a switch
    Inspect,
    /// Measure popping, and find the thresholds
    Tune,
    /// Save the workspace, and take the levels to an engine
    Export,
    /// The frame-time controllers, and camera paths
    Control,
}

/// The state of the panels themselves.
pub struct Panels {
    tab: Tab,
    show_controls: bool,
    show_plots: bool,
    aids: marks::Aids,
    hlod: hlod::HlodPanel,
    pops: pops::PopsPanel,
    calculator: calculator::Calculator,
    export: export::ExportPanel,
}

impl Default for Panels {
    fn default() -> Self {
        Self {
            tab: Tab::Select,
            show_controls: true,
            show_plots: true,
            aids: Default::default(),
            hlod: Default::default(),
            pops: Default::default(),
            calculator: Default::default(),
            export: Default::default(),
        }
    }
}

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.slider_width = 130.0;
        style.spacing.item_spacing = egui::vec2(6.0, 3.0);
        style.spacing.button_padding.x = 5.0;
        style.interaction.selectable_labels = false;
        style.visuals.slider_trailing_fill = true;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(185);
    });
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, picture: egui::TextureId) {
        // A second pass over the same input must not act on it again.
        if ui.ctx().current_pass_index() == 0 && session.departure.is_none() {
            shortcuts::handle(ui.ctx(), session);
            let pressed = shortcuts::pressed(ui.ctx());
            self.show_controls ^= pressed.contains(&(egui::Key::H, false));
            self.aids.magnifier ^= pressed.contains(&(egui::Key::M, false));
        }
        Panel::top("bar").show(ui, |ui| self.bar(ui, session));
        Panel::left("settings").exact_size(SIDE_WIDTH).resizable(false).show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| widgets::choice(ui, &mut self.tab));
            ui.separator();
            egui::ScrollArea::vertical()
                .id_salt(self.tab as u8)
                .auto_shrink(false)
                .show(ui, |ui| self.sections(ui, session));
        });
        // The other tabs are about looking, and the picture can use the room.
        if self.show_plots && matches!(self.tab, Tab::Select | Tab::Control) {
            Panel::bottom("plots")
                .default_size(PLOTS_HEIGHT)
                .min_size(PLOTS_HEIGHT)
                .resizable(true)
                .show(ui, |ui| plots::show(ui, session));
        }
        Panel::bottom("strip").resizable(false).show(ui, |ui| strip::show(ui, session));
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, session, picture));
        self.export.ask_about_unsaved_changes(ui, session);
    }

    fn bar(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.horizontal(|ui| {
            if ui
                .button("Open…")
                .on_hover_text(
                    "Open glTF, GLB, OBJ, PLY, STL or FBX models, or a workspace (Ctrl O)",
                )
                .clicked()
            {
                session.dialogs.open();
            }
            if ui.button("Save").on_hover_text("Save the workspace (Ctrl S)").clicked() {
                session.save();
            }
            let Session { document, workspace, .. } = session;
            if ui
                .add_enabled(document.can_undo(workspace), Button::new("Undo"))
                .on_hover_text("Ctrl Z")
                .clicked()
            {
                document.undo(workspace);
            }
            if ui
                .add_enabled(document.can_redo(workspace), Button::new("Redo"))
                .on_hover_text("Ctrl Y")
                .clicked()
            {
                document.redo(workspace);
            }
            ui.separator();
            widgets::choice(ui, &mut workspace.settings.view.mode);
            ui.separator();
            ui.toggle_value(&mut self.show_plots, "Plots")
                .on_hover_text("Show the controller's plots under Select and Control");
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
        let mut section = |title: &str, open: bool, add: &mut dyn FnMut(&mut Ui, &mut Session)| {
            let header =
                egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(open);
            header.show_unindented(ui, |ui| add(ui, session));
        };
        match self.tab {
            Tab::Select => {
                section("Scene", true, &mut scene::show);
                section("Geometry", true, &mut geometry::show);
                section("Selection", true, &mut selection::show);
                section("Terrain", false, &mut geometry::terrain);
                section("Large scenes", false, &mut scale::show);
                section("Hierarchical LOD", false, &mut |ui, session| {
                    self.hlod.show(ui, session, &mut self.aids.node_boxes)
                });
                section("Levels", true, &mut levels::show);
            }
            Tab::Generate => {
                section("Simplifier", true, &mut generate::show);
                section("Impostors", false, &mut scale::impostors);
                section("Import", false, &mut |ui, session| {
                    generate::import(ui, &mut session.workspace.settings.import)
                });
                section("Levels", true, &mut levels::show);
            }
            Tab::Inspect => {
                section("Look closely", true, &mut |ui, session| {
                    inspect::show(ui, session, &mut self.aids)
                });
                section("Edit", true, &mut edits::show);
                section("Bookmarks", true, &mut inspect::bookmarks);
                section("Light and animation", true, &mut look::show);
            }
            Tab::Tune => {
                section("Target display", true, &mut scene::target_display);
                section("Pops", true, &mut |ui, session| self.pops.show(ui, session));
                section("Calculator", false, &mut |ui, session| self.calculator.show(ui, session));
            }
            Tab::Export => {
                section("Workspace", true, &mut |ui, session| self.export.workspace(ui, session));
                section("For an engine", true, &mut |ui, session| self.export.levels(ui, session));
                section("Levels", true, &mut levels::show);
            }
            Tab::Control => {
                section("Controllers", true, &mut |ui, session| {
                    controller::show(ui, &mut session.workspace.settings.control)
                });
                section("Camera paths", true, &mut flights::show);
            }
        }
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
            let steers = ui.ctx().current_pass_index() == 0 && session.departure.is_none();
            if steers && session.fly.steer(&response, &mut session.camera, &view, lens) {
                session.flights.interrupt();
            }
            marks::show(ui, &response, picture, session, &self.aids);
        } else {
            ui.painter().rect_filled(response.rect, 0.0, ui.visuals().extreme_bg_color);
        }
        overlay::show(ui, response.rect, session, self.show_controls);
    }
}
