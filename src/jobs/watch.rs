//! Noticing that files have changed, and that whoever changed them has finished.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{EventKind, Watcher};

/// How long the files must stay unchanged before they are read, since an exporter writes its model,
/// buffers and textures one after another.
const DEBOUNCE: Duration = Duration::from_millis(400);
/// How long to wait after a write to a file that is still open. Only Linux reports when a file is
/// closed. Waiting for that matters for an OBJ, whose first half is a valid model.
const OPEN_FILE_TIMEOUT: Duration =
    if cfg!(target_os = "linux") { Duration::from_secs(30) } else { DEBOUNCE };

pub struct Watch {
    /// When the files may be read, if they have changed.
    due: Arc<Mutex<Option<Instant>>>,
    _watcher: notify::RecommendedWatcher,
}

impl Watch {
    /// Watches the files' folders, since many programs save by replacing a file.
    pub fn new(files: &[PathBuf]) -> notify::Result<Self> {
        let files: BTreeSet<_> = files.iter().filter_map(|file| resolve(file)).collect();
        let folders: BTreeSet<_> =
            files.iter().filter_map(|file| file.parent().map(Path::to_owned)).collect();

        let due = Arc::<Mutex<Option<Instant>>>::default();
        let shared = Arc::clone(&due);
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Ok(event) = event else { return };
                let delay = match event.kind {
                    EventKind::Modify(ModifyKind::Data(_)) => OPEN_FILE_TIMEOUT,
                    EventKind::Access(AccessKind::Close(AccessMode::Write)) => DEBOUNCE,
                    EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)) => return,
                    _ => DEBOUNCE,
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

/// The path that events name `file` by. The file need not exist yet, but its folder must.
fn resolve(file: &Path) -> Option<PathBuf> {
    file.canonicalize().ok().or_else(|| {
        let folder = std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?;
        Some(folder.join(file.file_name()?))
    })
}
