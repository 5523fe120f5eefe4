//! The menu bar, and the lists of recent files and tour stops that the Open tab has too.

use egui::{Button, Ui};

use super::{conflicts, widgets};
use crate::app::recent;
use crate::app::session::tour;
use crate::app::session::{CloseAction, Session};
use crate::settings::{Settings, ViewSettings, name_of};

/// The parts of the window that the menus show and hide.
#[derive(Default)]
pub struct Toggles {
    pub hides_plots: bool,
    pub keys: bool,
}

pub fn show(ui: &mut Ui, session: &mut Session, toggles: &mut Toggles) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| file(ui, session));
        ui.menu_button("Edit", |ui| edit(ui, session));
        ui.menu_button("Scene", |ui| layouts(ui, session));
        ui.menu_button("View", |ui| {
            view_modes(ui, session);
            ui.separator();
            ui.checkbox(&mut toggles.hides_plots, "Hide the plots")
                .on_hover_text("They are under Fly");
            ui.menu_button("Size of the panels", egui::gui_zoom::zoom_menu_buttons);
        });
        ui.menu_button("Tour", |ui| tour_stops(ui, session));
        ui.menu_button("Help", |ui| {
            toggles.keys ^= item(ui, "Keys", "H", None);
            ui.weak(concat!("lodscope ", env!("CARGO_PKG_VERSION")));
        });
        if session.audit.report.is_some() {
            ui.toggle_value(&mut session.audit.is_shown, "Audit's list");
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let visuals = ui.visuals();
            let color = if session.gpu.is_software() {
                visuals.warn_fg_color
            } else {
                visuals.weak_text_color()
            };
            ui.add(
                egui::Label::new(egui::RichText::new(session.gpu.description()).color(color))
                    .truncate(),
            );
            let view = name_of(session.workspace.settings.view.mode);
            let hint = egui::RichText::new(format!("{view} view   ·   H lists the keys   ·"));
            ui.add(egui::Label::new(hint.weak()).truncate());
        });
    });
}

fn layouts(ui: &mut Ui, session: &mut Session) {
    let mut chosen = session.workspace.settings.scene.layout;
    widgets::variants(ui, &mut chosen, |layout| {
        conflicts::why_disabled(session, |settings| settings.scene.layout = layout)
    });
    session.workspace.settings.scene.layout = chosen;
}

fn view_modes(ui: &mut Ui, session: &mut Session) {
    let mut chosen = session.workspace.settings.view.mode;
    widgets::variants(ui, &mut chosen, |mode| {
        let why_no_effect = mode.why_no_effect(session.techniques()).map(conflicts::capitalised);
        why_no_effect
            .or_else(|| conflicts::why_disabled(session, |settings| settings.view.mode = mode))
    });
    session.workspace.settings.view.mode = chosen;
}

/// A menu item. Returns whether it was clicked.
fn item(ui: &mut Ui, name: &str, keys: &str, why_disabled: Option<&str>) -> bool {
    let button = Button::new(name).shortcut_text(crate::app::shortcuts::for_this_system(keys));
    let response = ui.add_enabled(why_disabled.is_none(), button);
    widgets::name(&response, name);
    response.on_disabled_hover_text(why_disabled.unwrap_or_default()).clicked()
}

fn file(ui: &mut Ui, session: &mut Session) {
    if item(ui, "Open…", "Ctrl O", None) {
        session.dialogs.open();
    }
    if item(ui, "Audit a folder", "", None) {
        session.dialogs.open_folder();
    }
    ui.menu_button("Open recent", |ui| recent_files(ui, session));
    ui.separator();
    if item(ui, "Save", "Ctrl S", None) {
        session.save();
    }
    if item(ui, "Save as…", "", None) {
        session.dialogs.save_workspace(&session.suggested_file(".toml"));
    }
    if item(ui, "Screenshot", "P", session.open.is_none().then_some("Nothing is drawn yet")) {
        session.screenshot();
    }
    ui.separator();
    if item(ui, "Quit", "Ctrl Q", None) {
        session.request_close(CloseAction::Quit);
    }
}

fn edit(ui: &mut Ui, Session { document, workspace, .. }: &mut Session) {
    if item(ui, "Undo", "Ctrl Z", (!document.can_undo(workspace)).then_some("Nothing has changed"))
    {
        document.undo(workspace);
    }
    if item(ui, "Redo", "Ctrl Y", (!document.can_redo(workspace)).then_some("Nothing was undone")) {
        document.redo(workspace);
    }
    ui.separator();
    if item(ui, "Reset selection and view", "", None) {
        let Settings { select, transition, control, view, .. } = &mut workspace.settings;
        *select = Default::default();
        *transition = Default::default();
        *control = Default::default();
        *view = ViewSettings { size: view.size, ..Default::default() };
    }
}

pub fn files(ui: &mut Ui, session: &mut Session) {
    let open = ui.button("Open a model, a heightmap or a workspace…");
    if open.on_hover_text("Or drop it on the window").clicked() {
        session.dialogs.open();
    }
    let audit = ui.button("Audit a folder…");
    if audit.on_hover_text("List its models by what better levels would save").clicked() {
        session.dialogs.open_folder();
    }
    ui.horizontal_wrapped(|ui| recent_files(ui, session));
}

fn recent_files(ui: &mut Ui, session: &mut Session) {
    if session.recent.entries.is_empty() {
        ui.weak("No file has been opened yet");
    }
    for files in session.recent.entries.clone() {
        let paths: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        let button = Button::new(recent::names(&files).collect::<Vec<_>>().join(", ")).truncate();
        if ui.add(button).on_hover_text(paths.join("\n")).clicked() {
            session.request_close(CloseAction::Open(files));
        }
    }
}

pub fn tour_stops(ui: &mut Ui, session: &mut Session) {
    for (number, stop) in tour::STOPS.iter().enumerate() {
        let is_here = session.tour.as_ref().is_some_and(|tour| tour.stop == number);
        if ui.add(Button::new(stop.title).selected(is_here)).on_hover_text(stop.fault).clicked() {
            session.visit(number, false);
        }
    }
}
