//! The system's file dialogs. They are waited for on a thread, so that the window goes on drawing.

use std::path::PathBuf;
use std::thread::JoinHandle;

use rfd::{AsyncFileDialog, FileHandle};

use crate::formats::MODEL_EXTENSIONS;
use crate::settings::LevelFile;

pub enum Answer {
    OpenModels(Vec<PathBuf>),
    ReplaceLevel(LevelFile),
    OpenPath(PathBuf),
    SavePath(PathBuf),
}

#[derive(Default)]
pub struct Dialogs {
    waiting: Option<JoinHandle<Option<Answer>>>,
}

impl Dialogs {
    pub fn open_models(&mut self) {
        self.ask(
            || models("Open models").pick_files(),
            |files| Answer::OpenModels(files.into_iter().map(path).collect()),
        );
    }

    pub fn replace_level(&mut self, object: String, level: usize) {
        let answer = move |file| {
            Answer::ReplaceLevel(LevelFile { object: Some(object), level, file: path(file) })
        };
        self.ask(|| models(&format!("Replace level {level}")).pick_file(), answer);
    }

    pub fn open_path(&mut self) {
        self.ask(|| toml("Camera path").pick_file(), |file| Answer::OpenPath(path(file)));
    }

    pub fn save_path(&mut self) {
        self.ask(
            || toml("Camera path").set_file_name("flight.toml").save_file(),
            |file| Answer::SavePath(path(file)),
        );
    }

    /// `dialog` runs here, since macOS opens dialogs only from the main thread.
    fn ask<T, F>(
        &mut self,
        dialog: impl FnOnce() -> F,
        answer: impl FnOnce(T) -> Answer + Send + 'static,
    ) where
        F: Future<Output = Option<T>> + Send + 'static,
    {
        if self.waiting.is_none() {
            let choice = dialog();
            self.waiting = Some(std::thread::spawn(move || pollster::block_on(choice).map(answer)));
        }
    }

    pub fn poll(&mut self) -> Option<Answer> {
        self.waiting.take_if(|thread| thread.is_finished())?.join().ok()?
    }
}

fn models(title: &str) -> AsyncFileDialog {
    // Linux matches these by case.
    let both_cases: Vec<_> =
        MODEL_EXTENSIONS.iter().flat_map(|e| [e.to_string(), e.to_uppercase()]).collect();
    AsyncFileDialog::new().set_title(title).add_filter("Models", &both_cases)
}

fn toml(kind: &str) -> AsyncFileDialog {
    AsyncFileDialog::new().set_title(kind).add_filter(kind, &["toml"])
}

fn path(file: FileHandle) -> PathBuf {
    file.path().into()
}
