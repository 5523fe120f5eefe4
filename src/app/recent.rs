//! The files that were opened last, kept between runs.

use std::path::{Path, PathBuf};

use crate::formats;

const MAX_ENTRIES: usize = 10;

#[derive(Default)]
pub struct Recent {
    /// The newest entry is first. Each holds the files that were opened together.
    pub entries: Vec<Vec<PathBuf>>,
    list: Option<PathBuf>,
}

pub fn default_list_file() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("lodscope").join("recent.json"))
}

impl Recent {
    /// Reads the entries from the file `list`. Errors in reading or writing it are ignored.
    pub fn load(list: Option<PathBuf>) -> Self {
        let read = |list: &PathBuf| serde_json::from_slice(&std::fs::read(list).ok()?).ok();
        Self { entries: list.as_ref().and_then(read).unwrap_or_default(), list }
    }

    pub fn add(&mut self, files: &[PathBuf]) {
        let files: Vec<_> =
            files.iter().filter_map(|file| std::path::absolute(file).ok()).collect();
        if files.is_empty() || self.entries.first() == Some(&files) {
            return;
        }
        self.entries.retain(|entry| *entry != files);
        self.entries.insert(0, files);
        self.entries.truncate(MAX_ENTRIES);
        if let Some(list) = &self.list {
            let write =
                |out: &mut dyn std::io::Write| Ok(serde_json::to_writer(out, &self.entries)?);
            let _ = formats::create_folder_of(list)
                .and_then(|()| formats::write_atomically(list, write));
        }
    }
}

pub fn names(files: &[PathBuf]) -> impl Iterator<Item = String> {
    files
        .iter()
        .map(PathBuf::as_path)
        .filter_map(Path::file_name)
        .map(|name| name.to_string_lossy().into())
}
