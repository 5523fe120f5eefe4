//! A copy of the unsaved workspace on disk, which the next start offers if this one never closes it.
//!
//! Each window has a folder of its own, and locks a file in it for as long as it runs. So a folder
//! whose lock is free was left by a crash, or by a quit that could not ask.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::formats;
use crate::scene::Workspace;

const LOCK_FILE: &str = "lock";
const WORKSPACE_FILE: &str = "workspace.toml";
/// It holds the path of the workspace's own file, or null.
const ORIGIN_FILE: &str = "origin.json";

#[derive(Default)]
pub struct Autosave {
    /// The folder that holds every window's. Without one, nothing is saved.
    root: Option<PathBuf>,
    own: Option<LockedFolder>,
    /// What was last written, or failed to be.
    written: Option<Workspace>,
    /// The newest work that an earlier run has left, until the user restores or discards it.
    pub leftover: Option<Leftover>,
}

pub struct Leftover {
    pub workspace: Workspace,
    /// The file that the workspace was last saved to.
    pub file: Option<PathBuf>,
    folder: LockedFolder,
}

struct LockedFolder {
    path: PathBuf,
    lock: File,
}

pub fn default_folder() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("lodscope").join("autosave"))
}

impl Autosave {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { leftover: root.as_deref().and_then(newest_leftover), root, ..Self::default() }
    }

    /// Writes the workspace, unless it is as it was last time.
    pub fn write(&mut self, workspace: Workspace, file: Option<&Path>) -> anyhow::Result<()> {
        let Some(root) = self.root.as_ref().filter(|_| self.written.as_ref() != Some(&workspace))
        else {
            return Ok(());
        };
        let workspace = self.written.insert(workspace);
        let folder = match &mut self.own {
            Some(own) => own,
            none => {
                fs::create_dir_all(root)?;
                none.insert(LockedFolder::lock(tempfile::tempdir_in(root)?.keep())?)
            }
        };
        let origin = file.map(std::path::absolute).transpose()?;
        fs::write(folder.path.join(ORIGIN_FILE), serde_json::to_vec(&origin).unwrap_or_default())?;
        Ok(formats::write_workspace(&folder.path.join(WORKSPACE_FILE), workspace)?)
    }

    /// Removes this window's copy, since its work is saved or discarded.
    pub fn clear(&mut self) {
        self.written = None;
        if let Some(own) = self.own.take() {
            own.remove();
        }
    }

    /// Takes over the leftover's folder, so that its work is on disk at every moment.
    pub fn restore_leftover(&mut self) -> Option<(Workspace, Option<PathBuf>)> {
        let Leftover { workspace, file, folder } = self.leftover.take()?;
        self.clear();
        self.own = Some(folder);
        Some((workspace, file))
    }

    pub fn discard_leftover(&mut self) {
        if let Some(leftover) = self.leftover.take() {
            leftover.folder.remove();
        }
        self.leftover = self.root.as_deref().and_then(newest_leftover);
    }
}

fn newest_leftover(root: &Path) -> Option<Leftover> {
    let mut folders: Vec<_> = root.read_dir().ok()?.flatten().collect();
    folders.sort_by_key(|entry| entry.metadata().and_then(|own| own.modified()).ok());
    folders.iter().rev().find_map(|entry| {
        let folder = LockedFolder::lock(entry.path()).ok()?;
        let mut workspace = formats::read_workspace(&folder.path.join(WORKSPACE_FILE)).ok()?;
        // The folder is removed once the work is saved.
        formats::resolve_referenced_files(&mut workspace).ok()?;
        let origin = fs::read(folder.path.join(ORIGIN_FILE)).unwrap_or_default();
        Some(Leftover { workspace, file: serde_json::from_slice(&origin).unwrap_or(None), folder })
    })
}

impl LockedFolder {
    fn lock(path: PathBuf) -> std::io::Result<Self> {
        let lock = File::create(path.join(LOCK_FILE))?;
        lock.try_lock()?;
        Ok(Self { path, lock })
    }

    /// A folder that cannot be removed is at worst offered again.
    fn remove(self) {
        drop(self.lock);
        let _ = fs::remove_dir_all(self.path);
    }
}
