//! Saving the workspace, and writing the levels out.

use std::path::PathBuf;

use clap::ValueEnum;
use egui::{Button, Ui};

use super::setting_row::setting;
use super::widgets::{self, Field, row};
use crate::app::session::Session;
use crate::formats::engines;
use crate::pipeline::BuildSettings;
use crate::settings::{Engine, ExportSettings, Transition, name_of};

const ENGINES: [(Option<Engine>, &str); 7] = [
    (None, "Any: one file only"),
    (Some(Engine::Unity), "Unity"),
    (Some(Engine::Unreal), "Unreal"),
    (Some(Engine::Godot), "Godot"),
    (Some(Engine::Three), "three.js"),
    (Some(Engine::Bevy), "Bevy"),
    (Some(Engine::Blender), "Blender"),
];

#[derive(Default)]
pub struct ExportPanel {
    workspace: Destination,
    levels: Destination,
}

/// A text field for a path. It is reset whenever the suggested path changes.
#[derive(Default)]
struct Destination {
    suggested: PathBuf,
    text: String,
}

impl Destination {
    fn edit(&mut self, ui: &mut Ui, name: &str, suggested: PathBuf) -> PathBuf {
        if self.suggested != suggested {
            *self = Self { text: suggested.display().to_string(), suggested };
        }
        widgets::name(
            &ui.add(
                egui::TextEdit::multiline(&mut self.text)
                    .desired_rows(1)
                    .desired_width(f32::INFINITY)
                    .return_key(None),
            ),
            name,
        );
        // "Copy as path" on Windows adds the quotes.
        self.text.trim().trim_matches('"').into()
    }
}

impl ExportPanel {
    pub fn workspace(&mut self, ui: &mut Ui, session: &mut Session) {
        let file = self.workspace_file(ui, session);
        ui.horizontal(|ui| {
            save_button(ui, session, file.clone());
            if ui.button("Save as…").clicked() {
                session.dialogs.save_workspace(&file);
            }
        });
    }

    fn workspace_file(&mut self, ui: &mut Ui, session: &Session) -> PathBuf {
        let suggested =
            session.document.file.clone().unwrap_or_else(|| session.suggested_file(".toml"));
        Session::workspace_file(self.workspace.edit(ui, "Workspace file", suggested))
    }

    pub fn levels(&mut self, ui: &mut Ui, session: &mut Session) {
        engine(ui, &mut session.workspace.settings.export.engine);
        let transition = session.workspace.settings.transition;
        if let Some(engine) = session.workspace.settings.export.engine
            && transition.style == Transition::Morph
        {
            let drawn = name_of(engines::transition_in(engine, transition));
            let note = format!(
                "No engine morphs. This one gets the transition \"{drawn}\", so tune with that"
            );
            ui.colored_label(ui.visuals().warn_fg_color, note);
        }
        setting(ExportSettings::level_files).show(ui, session);
        ui.weak("The GLB or FBX file to write. An engine's folder goes beside it");
        let stored = session.workspace.settings.export.file.clone();
        let suggested = stored.unwrap_or_else(|| session.suggested_file("_lod.glb"));
        let file = self.levels.edit(ui, "Export file", suggested.clone());
        if file != suggested && file.file_name().is_some() {
            self.levels.suggested.clone_from(&file);
            session.workspace.settings.export.file = Some(file.clone());
        }
        let build_settings = BuildSettings::of(&session.workspace);
        let why_disabled = if build_settings.inputs.is_empty() {
            Some("Open a model of yours first")
        } else if !build_settings.representation().has_levels() {
            Some("Only levels are exported here; `lodscope bake --clusters` writes clusters")
        } else {
            let is_busy = session.tasks.progress().is_some() || session.loader.progress().is_some();
            is_busy.then_some("Other work is running")
        };
        ui.horizontal(|ui| {
            let mut button = |name| {
                ui.add_enabled(why_disabled.is_none(), Button::new(name))
                    .on_disabled_hover_text(why_disabled.unwrap_or_default())
                    .clicked()
            };
            let files = session.export_files(&file);
            let replaces = files.iter().any(|file| file.exists());
            if button(if replaces { "Export, replacing it" } else { "Export levels" }) {
                session.export(files);
            }
            if button("Export as…") {
                session.dialogs.export(&file);
            }
        });
    }

    pub fn ask_about_unsaved_changes(&mut self, ui: &Ui, session: &mut Session) {
        let Some(action) = session.pending_close.clone() else { return };
        let modal = egui::Modal::new(egui::Id::unique("unsaved")).show(ui.ctx(), |ui| {
            ui.set_width(380.0);
            ui.heading("Save the workspace?");
            ui.label("Its changes will be lost otherwise.");
            let file = self.workspace_file(ui, session);
            ui.horizontal(|ui| {
                save_button(ui, session, file);
                let by_key =
                    crate::app::shortcuts::pressed(ui.ctx()).contains(&(egui::Key::D, true));
                let keys = crate::app::shortcuts::for_this_system("Ctrl D");
                if ui.button("Discard").on_hover_text(keys).clicked() || by_key {
                    session.close(action);
                }
                ui.button("Keep working").clicked()
            })
        });
        if modal.inner.inner || modal.should_close() {
            session.pending_close = None;
        }
    }
}

fn engine(ui: &mut Ui, engine: &mut Option<Engine>) {
    let declared = ExportSettings::engine.info;
    row(declared.label, declared.help()).edit(ui, Field::from(&mut *engine), |ui, engine| {
        let buttons = |ui: &mut Ui| {
            for (own, name) in ENGINES {
                ui.selectable_value(engine, own, name);
            }
        };
        ui.horizontal_wrapped(buttons).response
    });
    let help = engine.and_then(|engine| Some(engine.to_possible_value()?.get_help()?.to_string()));
    let without =
        "The file holds every level and its switch point, which most engines' importers ignore";
    ui.weak(help.as_deref().unwrap_or(without));
}

fn save_button(ui: &mut Ui, session: &mut Session, file: PathBuf) {
    let replaces_another = session.document.file.as_ref() != Some(&file) && file.exists();
    if ui.button(if replaces_another { "Save, replacing it" } else { "Save workspace" }).clicked() {
        session.save_as(file);
    }
}
