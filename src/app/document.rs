//! The workspace as a document: its file, whether it is saved, and its undo history.

use std::path::PathBuf;

use egui::util::undoer::{self, Undoer};

use crate::scene::Workspace;
use crate::settings::{Settings, ViewSettings};

#[derive(Clone)]
pub struct Document {
    pub file: Option<PathBuf>,
    /// `None` if the workspace has changes whatever it holds.
    saved: Option<Workspace>,
    history: Undoer<Workspace>,
}

impl Document {
    pub fn new(file: Option<PathBuf>, workspace: &Workspace) -> Self {
        let mut history = Undoer::with_settings(undoer::Settings::default());
        history.add_undo(&undoable_part(workspace));
        Self { file, saved: Some(part_worth_saving(workspace)), history }
    }

    /// A document whose workspace is not what its file holds.
    pub fn unsaved(file: Option<PathBuf>, workspace: &Workspace) -> Self {
        Self { saved: None, ..Self::new(file, workspace) }
    }

    pub fn has_unsaved_changes(&self, workspace: &Workspace) -> bool {
        self.saved != Some(part_worth_saving(workspace))
    }

    pub fn mark_saved(&mut self, file: PathBuf, workspace: &Workspace) {
        self.file = Some(file);
        self.saved = Some(part_worth_saving(workspace));
    }

    /// Records whatever has changed as one step of undo. Call it between edits, not during a drag.
    pub fn checkpoint(&mut self, workspace: &Workspace) {
        let state = undoable_part(workspace);
        // `feed_state` clears the redo stack if there is a new edit.
        self.history.feed_state(0.0, &state);
        self.history.add_undo(&state);
    }

    pub fn can_undo(&self, workspace: &Workspace) -> bool {
        self.history.has_undo(&undoable_part(workspace))
    }

    pub fn can_redo(&self, workspace: &Workspace) -> bool {
        self.history.has_redo(&undoable_part(workspace))
    }

    pub fn undo(&mut self, workspace: &mut Workspace) {
        restore(self.history.undo(&undoable_part(workspace)), workspace);
    }

    pub fn redo(&mut self, workspace: &mut Workspace) {
        restore(self.history.redo(&undoable_part(workspace)), workspace);
    }
}

/// The workspace without its camera and transient settings, which are not the user's edits.
fn undoable_part(workspace: &Workspace) -> Workspace {
    let mut part = Workspace { camera: None, ..workspace.clone() };
    part.settings.copy_from(&Settings::default(), |info| info.is_transient);
    part
}

/// The part of [`undoable_part`] that is worth asking about on closing. It leaves out the settings
/// that only inspect the result.
fn part_worth_saving(workspace: &Workspace) -> Workspace {
    let mut part = undoable_part(workspace);
    part.settings.view = ViewSettings::default();
    part.settings.select.forced_level = None;
    part.settings.geometry.forced_triangles = None;
    part
}

fn restore(state: Option<&Workspace>, workspace: &mut Workspace) {
    if let Some(state) = state {
        let current = std::mem::replace(workspace, state.clone());
        workspace.settings.copy_from(&current.settings, |info| info.is_transient);
    }
}
