//! Opening, saving and closing, none of which may lose work unasked.

use std::path::PathBuf;

use super::dialogs::Answer;
use super::document::Document;
use super::session::Session;
use crate::formats;
use crate::scene::Workspace;
use crate::settings::Layout;

/// Something that would discard the workspace.
#[derive(Clone, Debug, PartialEq)]
pub enum Departure {
    Quit,
    Open(Vec<PathBuf>),
}

impl Session {
    /// Departs, or first asks about unsaved changes. Settings carry over to other models, so
    /// opening those asks only if more than settings would be lost.
    pub fn ask_to(&mut self, departure: Departure) {
        let Workspace { settings, bookmarks, .. } = &self.workspace;
        let has_more = self.document.file.is_some()
            || !settings.select.objects.is_empty()
            || !settings.scene.edits.is_empty()
            || !bookmarks.is_empty();
        let only_models = matches!(&departure, Departure::Open(files) if !files.iter().any(|file| formats::is_workspace(file)));
        if self.document.has_unsaved_changes(&self.workspace) && (has_more || !only_models) {
            self.departure = Some(departure);
        } else {
            self.depart(departure);
        }
    }

    pub fn depart(&mut self, departure: Departure) {
        self.departure = None;
        match departure {
            Departure::Quit => self.quit = true,
            Departure::Open(files) => {
                if let Err(error) = self.open_files(files) {
                    self.messages.complain(error);
                }
            }
        }
    }

    /// What is open stays on screen until these have loaded, and comes back if they do not.
    fn open_files(&mut self, files: Vec<PathBuf>) -> anyhow::Result<()> {
        let file = files.iter().find(|file| formats::is_workspace(file)).cloned();
        let mut workspace = match &file {
            Some(file) => formats::read_workspace(file)?,
            None => {
                let mut settings = self.workspace.settings.clone();
                if settings.scene.layout.is_populated()
                    || files.iter().any(|f| formats::is_tileset(f))
                {
                    settings.scene.layout = Layout::Single;
                }
                settings.import.replace_levels.clear();
                settings.chain.rules.clear();
                settings.select.objects.clear();
                settings.scene.edits.clear();
                let mut workspace = Workspace { inputs: files, settings, ..Workspace::default() };
                formats::adopt_baked_settings(&mut workspace)?;
                workspace
            }
        };
        workspace.settings.view.size = self.workspace.settings.view.size;
        let document = std::mem::replace(&mut self.document, Document::new(file, &workspace));
        let workspace = std::mem::replace(&mut self.workspace, workspace);
        self.before_opening.get_or_insert((workspace, document));
        Ok(())
    }

    /// To its file, or else to one that a dialog asks for.
    pub fn save(&mut self) {
        match self.document.file.clone() {
            Some(file) => self.save_as(file),
            None => self.dialogs.save_workspace(&self.suggested_file(".toml")),
        }
    }

    /// Then goes on with any departure that was waiting for it.
    pub fn save_as(&mut self, mut file: PathBuf) {
        if !formats::is_workspace(&file) {
            file.add_extension("toml");
        }
        let workspace = Workspace { camera: Some(self.camera), ..self.workspace.clone() };
        match self.document.save(file.clone(), &workspace) {
            Ok(()) => {
                self.messages.inform(format!("Saved {}.", file.display()));
                self.departure.take().into_iter().for_each(|departure| self.depart(departure));
            }
            Err(error) => self.messages.complain(error),
        }
    }

    /// Beside the first input, and named after it.
    pub fn suggested_file(&self, ending: &str) -> PathBuf {
        let first = self.workspace.inputs.first().cloned().unwrap_or("lodscope".into());
        let mut name = first.file_stem().unwrap_or_default().to_owned();
        name.push(ending);
        first.with_file_name(name)
    }

    pub(super) fn act_on(&mut self, answer: Answer) {
        match answer {
            Answer::Open(files) => self.ask_to(Departure::Open(files)),
            Answer::SaveWorkspace(file) => self.save_as(file),
            Answer::Export(file) => self.export(file),
            Answer::ReplaceLevel(replacement) => {
                self.workspace.settings.import.replace_levels.push(replacement)
            }
            Answer::OpenPath(file) => self.messages.report(self.flights.load(file)),
            Answer::SavePath(file) => self.messages.report(self.flights.save(file)),
            Answer::Unavailable => self.messages.complain(
                "No file dialog opened; on Linux it needs xdg-desktop-portal or zenity. \
                 You can also drop files on the window, and type paths under Export.",
            ),
        }
    }
}
