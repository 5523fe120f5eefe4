//! The workspace as a document: its file, whether it is saved, and its undo history.

use std::path::PathBuf;

use egui::util::undoer::{self, Undoer};

use crate::formats::{self, WriteError};
use crate::scene::Workspace;
use crate::settings::ViewSettings;

#[derive(Clone)]
pub struct Document {
    pub file: Option<PathBuf>,
    saved: Workspace,
    history: Undoer<Workspace>,
}

impl Document {
    pub fn new(file: Option<PathBuf>, workspace: &Workspace) -> Self {
        let mut history = Undoer::with_settings(undoer::Settings::default());
        history.add_undo(&edits(workspace));
        Self { file, saved: work(workspace), history }
    }

    pub fn has_unsaved_changes(&self, workspace: &Workspace) -> bool {
        self.saved != work(workspace)
    }

    pub fn save(&mut self, file: PathBuf, workspace: &Workspace) -> Result<(), WriteError> {
        formats::write_workspace(&file, workspace)?;
        (self.file, self.saved) = (Some(file), work(workspace));
        Ok(())
    }

    /// Makes whatever has changed one step of undo. Call it between edits, not during a drag.
    pub fn checkpoint(&mut self, workspace: &Workspace) {
        let state = edits(workspace);
        // This drops what could be redone, once there is a new edit.
        self.history.feed_state(0.0, &state);
        self.history.add_undo(&state);
    }

    pub fn can_undo(&self, workspace: &Workspace) -> bool {
        self.history.has_undo(&edits(workspace))
    }

    pub fn can_redo(&self, workspace: &Workspace) -> bool {
        self.history.has_redo(&edits(workspace))
    }

    pub fn undo(&mut self, workspace: &mut Workspace) {
        restore(self.history.undo(&edits(workspace)), workspace);
    }

    pub fn redo(&mut self, workspace: &mut Workspace) {
        restore(self.history.redo(&edits(workspace)), workspace);
    }
}

/// Without what follows from the window, which is nobody's edit.
fn edits(workspace: &Workspace) -> Workspace {
    let mut edits = Workspace { camera: None, ..workspace.clone() };
    edits.settings.view.size = ViewSettings::DEFAULT_SIZE;
    edits.settings.select.display = Default::default();
    edits
}

/// Also without ways of looking, which are not worth a question on closing.
fn work(workspace: &Workspace) -> Workspace {
    let mut work = edits(workspace);
    work.settings.view = ViewSettings::default();
    (work.settings.select.forced_level, work.settings.geometry.forced_triangles) = (None, None);
    work
}

fn restore(state: Option<&Workspace>, workspace: &mut Workspace) {
    if let Some(state) = state {
        let (size, display) = (workspace.settings.view.size, workspace.settings.select.display);
        workspace.clone_from(state);
        (workspace.settings.view.size, workspace.settings.select.display) = (size, display);
    }
}
