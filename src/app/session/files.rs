//! Opening, saving and closing, none of which may lose work unasked.

use std::mem::replace;
use std::path::{Path, PathBuf};

use super::{DocumentState, Session};
use crate::app::dialogs::DialogResult;
use crate::app::document::Document;
use crate::formats;
use crate::pipeline::export;
use crate::scene::Workspace;
use crate::settings::{HeightmapSettings, Layout};

/// An action that closes the current document.
#[derive(Clone, Debug, PartialEq)]
pub enum CloseAction {
    Quit,
    Open(Vec<PathBuf>),
    /// Opens the unsaved work that an earlier run has left.
    Restore,
}

impl Session {
    /// Closes the document, or first asks about unsaved changes. Settings carry over to other
    /// models, so opening those asks only if more than settings would be lost.
    pub fn request_close(&mut self, action: CloseAction) {
        if let CloseAction::Open(files) = &action
            && files.iter().any(|file| file.is_dir())
        {
            return self.audit.start(files.clone());
        }
        self.end_tour();
        let Workspace { settings, bookmarks, .. } = &self.workspace;
        let has_more = self.document.file.is_some()
            || !settings.select.objects.is_empty()
            || !settings.scene.edits.is_empty()
            || !settings.chain.rules.is_empty()
            || !settings.chain.plans.is_empty()
            || !settings.import.replace_levels.is_empty()
            || !settings.import.relink_textures.is_empty()
            || !bookmarks.is_empty();
        let only_models = matches!(&action, CloseAction::Open(files) if !files.iter().any(|file| formats::is_workspace(file)));
        if self.document.has_unsaved_changes(&self.workspace) && (has_more || !only_models) {
            self.pending_close = Some(action);
        } else {
            self.close(action);
        }
    }

    /// Closes the document without asking.
    pub fn close(&mut self, action: CloseAction) {
        self.pending_close = None;
        match action {
            CloseAction::Quit => {
                self.autosave.clear();
                self.quit = true;
            }
            CloseAction::Restore => self.restore_leftover(),
            CloseAction::Open(files) => {
                if let Err(error) = self.open_files(files) {
                    self.messages.show_error(error);
                }
            }
        }
    }

    /// Keeps the copy on disk up to date. It stays as it is during the tour and a load, which set
    /// the user's workspace aside.
    pub(super) fn update_autosave(&mut self) {
        if self.quit || self.tour.is_some() || self.previous_document.is_some() {
            return;
        } else if !self.document.has_unsaved_changes(&self.workspace) {
            return self.autosave.clear();
        }
        let mut stored = self.workspace.clone();
        stored.settings.copy_from(&Default::default(), |info| info.is_transient);
        self.adapter_defaults.remove(&mut stored.settings);
        if let Err(error) = self.autosave.write(stored, self.document.file.as_deref()) {
            self.messages.show_error(error.context("Unsaved changes would not survive a crash"));
        }
    }

    fn restore_leftover(&mut self) {
        let Some((mut workspace, file)) = self.autosave.restore_leftover() else { return };
        self.adapter_defaults.apply(&mut workspace.settings);
        let document = Document::unsaved(file, &workspace);
        self.switch_to(DocumentState { workspace, document, tour: None });
    }

    /// Opens `files`. The current document stays on screen until they have loaded, and is restored
    /// if they fail to.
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
                settings.import.relink_textures.clear();
                settings.chain.rules.clear();
                settings.chain.plans.clear();
                settings.export.file = None;
                settings.select.objects.clear();
                settings.scene.edits.clear();
                settings.geometry.forced_triangles = None;
                if self.workspace.inputs.iter().any(|input| formats::is_heightmap(input)) {
                    settings.terrain.heightmap = HeightmapSettings {
                        raw_size: settings.terrain.heightmap.raw_size,
                        ..Default::default()
                    };
                }
                self.show_as_audited(&files, &mut settings);
                let mut workspace = Workspace { inputs: files, settings, ..Workspace::default() };
                formats::adopt_baked_settings(&mut workspace)?;
                workspace
            }
        };
        self.adapter_defaults.apply(&mut workspace.settings);
        let document = Document::new(file, &workspace);
        self.switch_to(DocumentState { workspace, document, tour: None });
        Ok(())
    }

    pub(super) fn switch_to(
        &mut self,
        DocumentState { mut workspace, document, tour }: DocumentState,
    ) {
        self.audit.is_shown = false;
        workspace.settings.view.size = self.workspace.settings.view.size;
        if workspace.settings.check().is_ok() {
            // Otherwise a setting that the adapter lacks would revert this document to the last
            // one's settings.
            self.valid_settings.clone_from(&workspace.settings);
        }
        let left = DocumentState {
            workspace: replace(&mut self.workspace, workspace),
            document: replace(&mut self.document, document),
            tour: replace(&mut self.tour, tour),
        };
        self.previous_document.get_or_insert(left);
    }

    /// Saves the picture without the panels, under the first free name in the user's pictures
    /// folder.
    pub fn screenshot(&mut self) {
        let Some(renderer) = self.open.as_ref().and_then(|open| open.viewer.renderer()) else {
            return;
        };
        let folder = dirs::picture_dir().filter(|folder| folder.is_dir()).unwrap_or_default();
        let mut files = (1..).map(|number| folder.join(format!("lodscope-{number}.png")));
        let file = files.find(|file| !file.exists()).expect("there are endless names");
        let save = || {
            formats::write_png(&file, &renderer.capture()?)?;
            Ok(format!("Saved {}.", std::path::absolute(&file)?.display()))
        };
        self.messages.report(save());
    }

    /// Saves the workspace to its file, or else to one that a dialog asks for.
    pub fn save(&mut self) {
        match self.document.file.clone() {
            Some(file) => self.save_as(file),
            None => self.dialogs.save_workspace(&self.suggested_file(".toml")),
        }
    }

    /// Saves the workspace, and then carries out any close that was waiting for the save.
    pub fn save_as(&mut self, file: PathBuf) {
        let camera = self.workspace.camera.or(Some(self.camera));
        let mut stored = Workspace { camera, ..self.workspace.clone() };
        self.adapter_defaults.remove(&mut stored.settings);
        match formats::write_workspace(&file, &stored) {
            Ok(()) => {
                self.document.mark_saved(file.clone(), &self.workspace);
                self.messages.show_info(format!("Saved {}.", file.display()));
                self.recent.add(&[file]);
                if let Some(action) = self.pending_close.take() {
                    self.close(action);
                }
            }
            Err(error) => self.messages.show_error(error),
        }
    }

    /// A path beside the first input, made of its name and `ending`.
    pub fn suggested_file(&self, ending: &str) -> PathBuf {
        let first = self.workspace.inputs.first().cloned().unwrap_or("lodscope".into());
        first.with_file_name(export::stem_with(&first, ending))
    }

    /// The workspace file for a typed name, which may lack its extension.
    pub fn workspace_file(name: PathBuf) -> PathBuf {
        if formats::is_workspace(&name) { name } else { name.with_added_extension("toml") }
    }

    /// Whether `files` can be written without replacing one that the user was not asked about. A
    /// dialog asks only about the name that was `chosen` in it.
    fn may_write(&mut self, chosen: &Path, files: &[PathBuf]) -> bool {
        let unasked = files.iter().find(|file| *file != chosen && file.exists());
        if let Some(file) = unasked {
            self.messages.show_error(format!(
                "{} exists, so nothing is written. Type the path under Export to replace it.",
                file.display()
            ));
        }
        unasked.is_none()
    }

    pub(super) fn apply_dialog_result(&mut self, answer: DialogResult) {
        match answer {
            DialogResult::Open(files) => self.request_close(CloseAction::Open(files)),
            DialogResult::SaveWorkspace(chosen) => {
                let file = Self::workspace_file(chosen.clone());
                if self.may_write(&chosen, std::slice::from_ref(&file)) {
                    self.save_as(file);
                }
            }
            DialogResult::Export(chosen) => {
                let files = self.export_files(&chosen);
                if self.may_write(&chosen, &files) {
                    self.workspace.settings.export.file = Some(chosen);
                    self.export(files);
                }
            }
            DialogResult::ReplaceLevel(replacement) => {
                self.workspace.settings.import.replace_levels.push(replacement)
            }
            DialogResult::RelinkTexture(link) => {
                self.workspace.settings.import.relink_textures.push(link)
            }
            DialogResult::Environment(file) => {
                self.workspace.settings.view.environment = crate::settings::Environment::File(file)
            }
            DialogResult::OpenPath(file) => self.messages.report(self.flights.load(file)),
            DialogResult::SavePath(file) => self.messages.report(self.flights.save(file)),
            DialogResult::Unavailable => self.messages.show_error(
                "No file dialog opened; on Linux it needs xdg-desktop-portal or zenity. \
                 You can also drop files on the window, and type paths under Export.",
            ),
        }
    }
}
