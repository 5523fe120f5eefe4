//! The window's layout. Each panel is a file, and edits plain settings.

mod calculator;
mod conflicts;
mod controller;
mod edits;
mod export;
mod flights;
mod generate;
mod geometry;
mod gizmos;
mod hlod;
mod inspect;
mod large_scenes;
mod levels;
mod look;
mod menu;
mod overlay;
mod plots;
mod pops;
mod proxies;
mod scene;
mod selection;
mod setting_row;
mod strip;
mod widgets;

use clap::ValueEnum;
use egui::{Color32, Panel, Ui};

use super::session::Session;
use super::shortcuts;

const SIDE_WIDTH: f32 = 352.0;
const PLOTS_HEIGHT: f32 = 146.0;

/// The tabs of the side panel, in the order in which they are used.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
enum Tab {
    /// Files, the scene, and the tour
    Open,
    /// How levels are made
    Generate,
    /// How levels are chosen and changed
    Select,
    /// Ways to look closely at a level or a switch
    Inspect,
    /// Measure popping, and find the thresholds
    Tune,
    /// Save the workspace, and take the levels to an engine
    Export,
}

/// The state of the panels themselves.
pub struct Panels {
    tab: Tab,
    toggles: menu::Toggles,
    gizmos: gizmos::GizmoOptions,
    hlod: hlod::HlodPanel,
    pops: pops::PopsPanel,
    atlas: proxies::AtlasPanel,
    calculator: calculator::Calculator,
    export: export::ExportPanel,
}

impl Default for Panels {
    fn default() -> Self {
        Self {
            tab: Tab::Open,
            toggles: menu::Toggles { plots: true, keys: false },
            gizmos: Default::default(),
            hlod: Default::default(),
            pops: Default::default(),
            atlas: Default::default(),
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
        // egui may run a second pass over the same input, which must not trigger shortcuts again.
        if ui.ctx().current_pass_index() == 0 && session.pending_close.is_none() {
            shortcuts::handle(ui.ctx(), session);
            let pressed = shortcuts::pressed(ui.ctx());
            self.toggles.keys ^=
                [egui::Key::H, egui::Key::F1].iter().any(|&key| pressed.contains(&(key, false)));
            self.gizmos.magnifier ^= pressed.contains(&(egui::Key::M, false));
        }
        Panel::top("bar").show(ui, |ui| menu::show(ui, session, &mut self.toggles));
        Panel::left("settings").exact_size(SIDE_WIDTH).resizable(false).show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| widgets::variants(ui, &mut self.tab, |_| None));
            ui.separator();
            egui::ScrollArea::vertical()
                .id_salt(self.tab as u8)
                .auto_shrink(false)
                .show(ui, |ui| self.sections(ui, session));
        });
        // The plots show only where frame cost is the subject, so that the picture has more room
        // elsewhere.
        let is_about_time =
            session.tour.is_some() && session.workspace.settings.control.target_triangles.is_some();
        if self.toggles.plots && (self.tab == Tab::Select || is_about_time) {
            Panel::bottom("plots")
                .default_size(PLOTS_HEIGHT)
                .min_size(PLOTS_HEIGHT)
                .resizable(true)
                .show(ui, |ui| plots::show(ui, session));
        }
        if session.lod_info().is_some() {
            Panel::bottom("strip").resizable(false).show(ui, |ui| strip::show(ui, session));
        }
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewport(ui, session, picture));
        self.export.ask_about_unsaved_changes(ui, session);
    }

    /// Drops the textures that were on a lost device.
    pub fn forget_textures(&mut self) {
        self.pops = Default::default();
        self.atlas = Default::default();
    }

    fn sections(&mut self, ui: &mut Ui, session: &mut Session) {
        let mut section = |title: &str, open: bool, add: &mut dyn FnMut(&mut Ui, &mut Session)| {
            let header =
                egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(open);
            header.show_unindented(ui, |ui| add(ui, session));
        };
        match self.tab {
            Tab::Open => {
                section("Files", true, &mut |ui, session| {
                    if ui
                        .button("Open a model, a heightmap or a workspace…")
                        .on_hover_text("Or drop it on the window")
                        .clicked()
                    {
                        session.dialogs.open();
                    }
                    ui.horizontal_wrapped(|ui| menu::recent_files(ui, session));
                    levels::warnings(ui, session);
                });
                section("Scene", true, &mut scene::show);
                section("Terrain", false, &mut geometry::terrain);
                section("Import", false, &mut generate::import);
                section("Six faults and their cures", true, &mut |ui, session| {
                    ui.horizontal_wrapped(|ui| menu::tour_stops(ui, session));
                });
            }
            Tab::Generate => {
                section("Representation", true, &mut geometry::show);
                section("Simplifier", true, &mut generate::show);
                section("Proxy levels", false, &mut proxies::settings);
                section("Impostors", false, &mut large_scenes::impostors);
                section("Hierarchical LOD", false, &mut |ui, session| {
                    self.hlod.show(ui, session, &mut self.gizmos.node_boxes)
                });
                section("Levels", true, &mut levels::show);
            }
            Tab::Select => {
                section("Selection", true, &mut selection::show);
                section("Large scenes", false, &mut large_scenes::show);
                section("Controllers", false, &mut controller::show);
                section("Camera paths", false, &mut flights::show);
                section("Levels", true, &mut levels::show);
            }
            Tab::Inspect => {
                section("Look closely", true, &mut |ui, session| {
                    inspect::show(ui, session, &mut self.gizmos)
                });
                section("Atlas", true, &mut |ui, session| self.atlas.show(ui, session));
                section("Instances", true, &mut edits::show);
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
        }
    }

    fn viewport(&self, ui: &mut Ui, session: &mut Session, picture: egui::TextureId) {
        // The picture is aligned with the screen's pixels, or dither masks and pops would be
        // resampled.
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
            let steers = ui.ctx().current_pass_index() == 0 && session.pending_close.is_none();
            if steers && session.camera_control.steer(&response, &mut session.camera, &view, lens) {
                session.stop_camera_motion();
            }
            gizmos::show(ui, &response, picture, session, &self.gizmos);
        } else {
            ui.painter().rect_filled(response.rect, 0.0, ui.visuals().extreme_bg_color);
        }
        overlay::show(ui, response.rect, session, self.toggles.keys);
    }
}
