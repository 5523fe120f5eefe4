//! The window's layout. Each panel is a file, and edits plain settings.

mod audit;
mod calculator;
mod conflicts;
mod controller;
mod controller_status;
mod edits;
mod export;
mod flights;
mod frame_cost;
mod generate;
mod geometry;
mod gizmos;
mod hlod;
mod inspect;
mod large_scenes;
mod level_grid;
mod level_table;
mod levels;
mod look;
mod menu;
mod overlay;
mod parts;
mod plots;
mod pops;
mod preview;
mod proxies;
mod quantity;
mod scene;
mod selection;
mod setting_row;
mod strip;
mod targets;
mod textures;
mod threshold_unit;
mod warnings;
mod widgets;

use clap::ValueEnum;
use egui::{Color32, Panel, Ui};

use super::session::Session;
use super::shortcuts;

const SIDE_WIDTH: f32 = 352.0;
/// The height of the plots or the table at first: a share of the window's, within a range of points.
const DETAILS_SHARE: f32 = 0.29;
const DETAILS_HEIGHT: egui::Rangef = egui::Rangef { min: 130.0, max: 300.0 };

/// The tabs of the side panel, in the order in which they are used.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
enum Tab {
    /// Files, the scene, and the tour
    Open,
    /// Make the levels: presets, budgets and distances
    Levels,
    /// Fly through many copies, see where they pop, and compare the policies
    Fly,
    /// Ways to look closely at a level or a switch
    Inspect,
    /// Measure popping, and find the thresholds
    Tune,
    /// Save the workspace, and take the levels to an engine
    Export,
}

/// The state of the panels themselves.
#[derive(Default)]
pub struct Panels {
    /// `None` until the first frame, which chooses by whether a model was given.
    tab: Option<Tab>,
    toggles: menu::Toggles,
    gizmos: gizmos::GizmoOptions,
    hlod: hlod::HlodPanel,
    pops: pops::PopsPanel,
    atlas: proxies::AtlasPanel,
    calculator: calculator::Calculator,
    export: export::ExportPanel,
    targets: targets::TargetsPanel,
    levels: levels::LevelsPanel,
    grid: level_grid::GridPanel,
    audit: audit::AuditPanel,
    second_plot: quantity::Quantity,
    has_pointer_in_picture: bool,
}

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.slider_width = 120.0;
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
        let first_tab = if session.workspace.inputs.is_empty() { Tab::Open } else { Tab::Levels };
        let mut tab = self.tab.unwrap_or(first_tab);
        Panel::top("bar").show(ui, |ui| menu::show(ui, session, &mut self.toggles));
        Panel::left("settings").exact_size(SIDE_WIDTH).resizable(false).show(ui, |ui| {
            ui.add_space(3.0);
            ui.horizontal(|ui| widgets::variants(ui, &mut tab, |_| None));
            ui.separator();
            let area = egui::ScrollArea::vertical().id_salt(tab as u8).auto_shrink(false);
            area.show(ui, |ui| self.sections(ui, session, tab));
        });
        self.tab = Some(tab);
        if !session.audit.is_shown {
            self.below_the_picture(ui, session, tab);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let area = ui.max_rect();
            self.has_pointer_in_picture = ui.rect_contains_pointer(area);
            if session.audit.is_shown {
                egui::Frame::central_panel(ui.style()).show(ui, |ui| {
                    ui.set_min_size(ui.available_size());
                    self.audit.show(ui, session);
                });
            } else if session.shows_grid() {
                self.grid.show(ui, session, self.levels.unit);
            } else {
                self.viewport(ui, session, picture);
            }
            overlay::show(ui, area, session, self.toggles.keys);
        });
        self.export.ask_about_unsaved_changes(ui, session);
        textures::free_unused(ui.ctx());
    }

    pub fn has_pointer_in_picture(&self) -> bool {
        self.has_pointer_in_picture
    }

    /// The strip, over the plots where frame cost is the subject and the table where levels are.
    fn below_the_picture(&mut self, ui: &mut Ui, session: &mut Session, tab: Tab) {
        let height = ui.available_height();
        let details = |name| {
            let panel =
                Panel::bottom(name).default_size(DETAILS_HEIGHT.clamp(DETAILS_SHARE * height));
            panel
                .size_range(0.5 * DETAILS_HEIGHT.min..=(0.7 * height).max(DETAILS_HEIGHT.min))
                .resizable(true)
        };
        let is_about_time =
            session.tour.is_some() && session.workspace.settings.control.target_triangles.is_some();
        let has_levels = session.lod_info().is_some();
        if session.shows_grid() {
            // The grid needs the room, and has the levels' counts in its captions.
        } else if (tab == Tab::Fly || is_about_time) && !self.toggles.hides_plots {
            details("plots").show(ui, |ui| plots::show(ui, session, &mut self.second_plot));
        } else if has_levels && matches!(tab, Tab::Levels | Tab::Tune | Tab::Export) {
            details("table").show(ui, |ui| self.levels.table(ui, session));
        }
        if has_levels {
            Panel::bottom("strip").resizable(false).show(ui, |ui| self.levels.strip(ui, session));
        }
    }

    fn sections(&mut self, ui: &mut Ui, session: &mut Session, tab: Tab) {
        let mut section = |title: &str, open: bool, add: &mut dyn FnMut(&mut Ui, &mut Session)| {
            let header =
                egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(open);
            header.show_unindented(ui, |ui| add(ui, session));
        };
        match tab {
            Tab::Open => {
                section("Files", true, &mut menu::files);
                section("Layout and copies", true, &mut scene::layout);
                section("Terrain", false, &mut geometry::terrain);
                section("Import", false, &mut generate::import);
                section("Six faults and their cures", true, &mut |ui, session| {
                    ui.horizontal_wrapped(|ui| menu::tour_stops(ui, session));
                });
            }
            Tab::Levels => {
                section("Presets", true, &mut |ui, session| self.targets.presets(ui, session));
                section("Made for", true, &mut targets::display);
                section("Fit levels to my distances", true, &mut |ui, session| {
                    self.targets.fit(ui, session)
                });
                section("Automatic levels", true, &mut generate::automatic_levels);
                section("Simplifier", false, &mut generate::show);
                section("Impostors", false, &mut large_scenes::impostors);
                section("Hierarchical LOD", false, &mut |ui, session| {
                    self.hlod.show(ui, session, &mut self.gizmos.node_boxes)
                });
                section("Representation", false, &mut geometry::show);
            }
            Tab::Fly => {
                section("Layout and copies", true, &mut scene::layout);
                section("Selection", true, &mut selection::show);
                section("Find a pop", true, &mut selection::find_pops);
                section("Camera paths", true, &mut flights::show);
                section("Thresholds and timing", false, &mut selection::thresholds_and_timing);
                section("Controllers", false, &mut controller::show);
                section("Large scenes", false, &mut large_scenes::show);
                section("Frame cost", false, &mut frame_cost::show);
            }
            Tab::Inspect => {
                section("Look closely", true, &mut |ui, session| {
                    inspect::show(ui, session, &mut self.gizmos)
                });
                section("Atlas", true, &mut |ui, session| self.atlas.show(ui, session));
                section("Instance", true, &mut edits::show);
                section("Bookmarks", true, &mut inspect::bookmarks);
                section("Lens", true, &mut scene::lens);
                section("Light and animation", true, &mut look::show);
            }
            Tab::Tune => {
                section("Made for", true, &mut targets::display);
                section("Pops", true, &mut |ui, session| {
                    self.pops.show(ui, session, self.levels.unit)
                });
                section("Calculator", false, &mut |ui, session| self.calculator.show(ui, session));
            }
            Tab::Export => {
                section("Workspace", true, &mut |ui, session| self.export.workspace(ui, session));
                section("For an engine", true, &mut |ui, session| self.export.levels(ui, session));
            }
        }
        if matches!(tab, Tab::Open | Tab::Levels | Tab::Export) {
            warnings::show(ui, session);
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
        let whole = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
        if let Some(pictures) = session.loader.preview() {
            preview::show(ui, response.rect, &pictures);
        } else if let Some(view) = session.view() {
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
    }
}
