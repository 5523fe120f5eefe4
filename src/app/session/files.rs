//! Opening, saving and closing, none of which may lose work unasked.

use std::path::PathBuf;

use super::Session;
use crate::app::dialogs::Answer;
use crate::app::document::Document;
use crate::formats;
use crate::scene::Workspace;
use crate::settings::{HeightmapSettings, Layout};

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
        self.end_tour();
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
        let workspace = match &file {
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
                settings.geometry.forced_triangles = None;
                if self.workspace.inputs.iter().any(|input| formats::is_heightmap(input)) {
                    settings.terrain.heightmap = HeightmapSettings {
                        raw_size: settings.terrain.heightmap.raw_size,
                        ..Default::default()
                    };
                }
                let mut workspace = Workspace { inputs: files, settings, ..Workspace::default() };
                formats::adopt_baked_settings(&mut workspace)?;
                workspace
            }
        };
        let document = Document::new(file, &workspace);
        let before = self.exchange((workspace, document));
        self.before_opening.get_or_insert(before);
        Ok(())
    }

    /// Returns what was open.
    pub(super) fn exchange(
        &mut self,
        (mut workspace, document): (Workspace, Document),
    ) -> (Workspace, Document) {
        workspace.settings.view.size = self.workspace.settings.view.size;
        (
            std::mem::replace(&mut self.workspace, workspace),
            std::mem::replace(&mut self.document, document),
        )
    }

    /// Of the picture alone, under the first free name in the user's folder for pictures.
    pub fn screenshot(&mut self) {
        let Some(renderer) = self.open.as_ref().and_then(|open| open.viewer.renderer()) else {
            return;
        };
        let folder = dirs::picture_dir().filter(|folder| folder.is_dir()).unwrap_or_default();
        let mut files = (1..).map(|number| folder.join(format!("lodscope-{number}.png")));
        let file = files.find(|file| !file.exists()).expect("there are endless names");
        let save = || {
            formats::write_picture(&file, &renderer.capture()?)?;
            Ok(format!("Saved {}.", std::path::absolute(&file)?.display()))
        };
        self.messages.report(save());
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
                self.recent.add(&[file]);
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
