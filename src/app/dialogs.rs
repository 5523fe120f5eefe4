//! The system's file dialogs. They are waited for on a thread, so that the window goes on drawing.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rfd::{AsyncFileDialog, FileHandle};

use crate::formats::{HEIGHTMAP_EXTENSIONS, MODEL_EXTENSIONS};
use crate::settings::{ENVIRONMENT_EXTENSIONS, LevelFile, TextureLink};

pub enum DialogResult {
    Open(Vec<PathBuf>),
    SaveWorkspace(PathBuf),
    Export(PathBuf),
    ReplaceLevel(LevelFile),
    RelinkTexture(TextureLink),
    Environment(PathBuf),
    OpenPath(PathBuf),
    SavePath(PathBuf),
    /// The system has no dialog to show.
    Unavailable,
}

#[derive(Default)]
pub struct Dialogs {
    waiting: Option<JoinHandle<Option<DialogResult>>>,
}

impl Dialogs {
    pub fn open(&mut self) {
        let answer = |files: Vec<_>| DialogResult::Open(files.into_iter().map(path).collect());
        let others = [&["toml", "json", "lodc"], HEIGHTMAP_EXTENSIONS].concat();
        self.ask(
            || models("Open models, a heightmap or a workspace", &others).pick_files(),
            answer,
        );
    }

    pub fn open_folder(&mut self) {
        let dialog = AsyncFileDialog::new().set_title("Audit a folder");
        self.ask(|| dialog.pick_folder(), |folder| DialogResult::Open(vec![path(folder)]));
    }

    pub fn save_workspace(&mut self, suggested: &Path) {
        self.ask(
            || beside(toml("Workspace"), suggested).save_file(),
            |file| DialogResult::SaveWorkspace(path(file)),
        );
    }

    pub fn export(&mut self, suggested: &Path) {
        let dialog =
            AsyncFileDialog::new().set_title("Export").add_filter("GLB or FBX", &["glb", "fbx"]);
        self.ask(|| beside(dialog, suggested).save_file(), |file| DialogResult::Export(path(file)));
    }

    pub fn replace_level(&mut self, object: String, level: usize) {
        let answer = move |file| {
            DialogResult::ReplaceLevel(LevelFile { object: Some(object), level, file: path(file) })
        };
        self.ask(|| models(&format!("Replace level {level}"), &[]).pick_file(), answer);
    }

    pub fn relink_texture(&mut self, texture: String) {
        let dialog = AsyncFileDialog::new().set_title(format!("Locate {texture}"));
        let answer = |file| DialogResult::RelinkTexture(TextureLink { texture, file: path(file) });
        self.ask(|| dialog.pick_file(), answer);
    }

    pub fn open_environment(&mut self) {
        let kind = "Environment map";
        let dialog =
            AsyncFileDialog::new().set_title(kind).add_filter(kind, ENVIRONMENT_EXTENSIONS);
        self.ask(|| dialog.pick_file(), |file| DialogResult::Environment(path(file)));
    }

    pub fn open_path(&mut self) {
        self.ask(|| toml("Camera path").pick_file(), |file| DialogResult::OpenPath(path(file)));
    }

    pub fn save_path(&mut self) {
        self.ask(
            || toml("Camera path").set_file_name("flight.toml").save_file(),
            |file| DialogResult::SavePath(path(file)),
        );
    }

    /// Opens a dialog, unless one is open. `dialog` runs on the calling thread, since macOS opens
    /// dialogs only from the main thread.
    fn ask<T, F>(
        &mut self,
        dialog: impl FnOnce() -> F,
        answer: impl FnOnce(T) -> DialogResult + Send + 'static,
    ) where
        F: Future<Output = Option<T>> + Send + 'static,
    {
        if self.waiting.is_none() {
            let choice = dialog();
            self.waiting = Some(std::thread::spawn(move || {
                // rfd reports a missing dialog as a cancelled one, but sooner than a user could
                // cancel.
                let start = Instant::now();
                let answer = pollster::block_on(choice).map(answer);
                answer.or((start.elapsed() < Duration::from_millis(250))
                    .then_some(DialogResult::Unavailable))
            }));
        }
    }

    pub fn poll(&mut self) -> Option<DialogResult> {
        self.waiting.take_if(|thread| thread.is_finished())?.join().ok()?
    }
}

fn beside(dialog: AsyncFileDialog, file: &Path) -> AsyncFileDialog {
    let file = std::path::absolute(file).unwrap_or_default();
    dialog
        .set_directory(file.parent().unwrap_or(&file))
        .set_file_name(file.file_name().unwrap_or_default().to_string_lossy())
}

fn models(title: &str, others: &[&str]) -> AsyncFileDialog {
    // Filters are case-sensitive on Linux.
    let both_cases: Vec<_> = MODEL_EXTENSIONS
        .iter()
        .chain(others)
        .flat_map(|e| [e.to_string(), e.to_uppercase()])
        .collect();
    AsyncFileDialog::new().set_title(title).add_filter("Models", &both_cases)
}

fn toml(kind: &str) -> AsyncFileDialog {
    AsyncFileDialog::new().set_title(kind).add_filter(kind, &["toml"])
}

fn path(file: FileHandle) -> PathBuf {
    file.path().into()
}
