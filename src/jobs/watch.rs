//! Noticing that files have changed, and that whoever changed them has finished.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, Watcher};

/// An exporter writes its model, buffers and textures one after another.
const QUIET: Duration = Duration::from_millis(400);
/// Linux also tells when a file is closed, so there a pause in writing is waited out. That
/// matters for an OBJ, whose first half is a valid model.
const STILL_WRITING: Duration =
    if cfg!(target_os = "linux") { Duration::from_secs(30) } else { QUIET };

pub struct Watch {
    /// When the files may be read, if they have changed.
    due: Arc<Mutex<Option<Instant>>>,
    _watcher: notify::RecommendedWatcher,
}

impl Watch {
    /// Watches the files' folders, since many programs save by replacing a file.
    pub fn new(files: &[PathBuf]) -> notify::Result<Self> {
        let resolved = |file: &PathBuf| {
            let in_its_folder = || {
                Some(
                    std::path::absolute(file)
                        .ok()?
                        .parent()?
                        .canonicalize()
                        .ok()?
                        .join(file.file_name()?),
                )
            };
            file.canonicalize().ok().or_else(in_its_folder)
        };
        let files: BTreeSet<_> = files.iter().filter_map(resolved).collect();
        let folders: BTreeSet<_> =
            files.iter().filter_map(|file| file.parent().map(Path::to_owned)).collect();

        let due = Arc::<Mutex<Option<Instant>>>::default();
        let shared = Arc::clone(&due);
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Ok(event) = event else { return };
                let delay = match event.kind {
                    EventKind::Modify(ModifyKind::Data(_)) => STILL_WRITING,
                    EventKind::Access(AccessKind::Close(AccessMode::Write)) => QUIET,
                    EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)) => return,
                    _ => QUIET,
                };
                if event.paths.iter().any(|path| files.contains(path)) {
                    *shared.lock().expect("never poisoned") = Some(Instant::now() + delay);
                }
            })?;
        for folder in folders {
            watcher.watch(&folder, notify::RecursiveMode::NonRecursive)?;
        }
        Ok(Self { due, _watcher: watcher })
    }

    /// True once for each finished burst of changes.
    pub fn changed(&self) -> bool {
        self.due.lock().expect("never poisoned").take_if(|due| *due <= Instant::now()).is_some()
    }
}
