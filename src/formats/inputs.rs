//! The files that a model is read from, and the diagnostics that reading them gives.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use encoding_rs::Encoding;
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use super::error::{Fault, invalid, quoted};
use super::limits;
use crate::diagnostic::{Code, Diagnostic};
use crate::settings::TextureLink;
use crate::units::printable;

/// The most diagnostics that are listed. Further ones are only counted, so that one fault in every
/// mesh leaves a readable list.
const MAX_DIAGNOSTICS: usize = 100;

pub struct Inputs {
    /// The model's own file, then all that it refers to, found or not.
    files: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic>,
    /// The messages of all diagnostics, listed or not.
    messages: FxHashSet<String>,
    pub bytes_read: u64,
    pub texture_links: Vec<TextureLink>,
}

/// Decodes text as UTF-8, or as its byte-order mark says.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Removes a byte-order mark, and converts the UTF-16 that one declares. Other bytes stay as they
/// are, so that names in a code page can be compared.
pub fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => bytes[length..].into(),
        Some(_) => text(bytes).into_owned().into_bytes().into(),
    }
}

/// Splits text into lines that end in LF, CRLF or CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| byte == b'\n');
    lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}

/// Parses a number as C's `printf` writes it: in any locale, and on Windows with `1.#IND` or
/// `1.#INF` for one that is not finite.
pub fn number(word: &str) -> Result<f64, Fault> {
    word.parse().or_else(|_| match word.replace(',', ".") {
        word if word.contains("1.#") => Ok(f64::NAN),
        with_point => with_point.parse().map_err(|_| invalid!("{} is not a number", quoted(word))),
    })
}

impl Inputs {
    pub fn new(model: &Path) -> Self {
        Self {
            files: vec![model.to_owned()],
            diagnostics: Vec::new(),
            messages: FxHashSet::default(),
            bytes_read: 0,
            texture_links: Vec::new(),
        }
    }

    pub fn model_path(&self) -> &Path {
        &self.files[0]
    }

    pub fn model_name(&self) -> String {
        self.model_path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Records a diagnostic, unless one with the same message came before.
    pub fn record(&mut self, mut diagnostic: Diagnostic) {
        diagnostic.message = printable(&diagnostic.message);
        let is_new = self.messages.insert(diagnostic.message.clone());
        if is_new && self.diagnostics.len() < MAX_DIAGNOSTICS {
            self.diagnostics.push(diagnostic.in_file(&self.files[0]));
        }
    }

    /// Records a diagnostic whose only subject is the file.
    pub fn warn(&mut self, code: Code, message: impl Display) {
        self.record(Diagnostic::new(code, message));
    }

    /// Warns, unless `count` is 0, that things of some kind are not shown.
    pub fn warn_left_out(&mut self, code: Code, count: usize, what: &str) {
        if count > 0 {
            self.warn(code, format_args!("{what} are left out ({count})"));
        }
    }

    pub fn warn_of_texture(&mut self, reference: &str, fault: Fault) {
        let message = format!("texture {} is not drawn: {fault}", quoted(reference));
        self.record(Diagnostic::new(Code::UnreadableTexture, message).texture(reference));
    }

    pub fn into_files_and_diagnostics(mut self) -> (Vec<PathBuf>, Vec<Diagnostic>) {
        self.files[1..].sort();
        self.files.dedup();
        let unlisted = self.messages.len() - self.diagnostics.len();
        if unlisted > 0 {
            let more =
                Diagnostic::new(Code::MoreDiagnostics, format!("and {unlisted} more warnings"));
            self.diagnostics.push(more.in_file(&self.files[0]));
        }
        (self.files, self.diagnostics)
    }

    pub fn read_model_file(&mut self) -> Result<Vec<u8>, Fault> {
        let bytes = self.read(&self.files[0].clone())?;
        if bytes.is_empty() {
            return Err(invalid!("the file is empty"));
        }
        Ok(bytes)
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>, Fault> {
        // A pipe or a device might never end.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(invalid!("it is not a file"));
        }
        limits::FILE_BYTES.check(self.bytes_read.saturating_add(metadata.len()))?;
        self.bytes_read += metadata.len();
        let bytes = fs::read(path)?;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(invalid!("it is only a Git LFS pointer; `git lfs pull` fetches the file"));
        }
        Ok(bytes)
    }

    /// Finds a file that the model names, in any letter case and with either kind of slash.
    pub fn locate(&mut self, reference: &str) -> Result<PathBuf, Fault> {
        self.locate_among(reference, &[])
    }

    /// Like [`Self::locate`]. As texture paths are often those of the author's machine, it also
    /// looks for the bare name in the folders where downloads and exporters put textures, and
    /// beside those that the user has relinked.
    pub fn locate_texture(&mut self, reference: &str) -> Result<PathBuf, Fault> {
        if let Some(link) = self.texture_links.iter().rfind(|link| link.replaces(reference)) {
            self.files.push(link.file.clone());
            return Ok(link.file.clone());
        }
        let extracted = format!("{}.fbm", self.model_name());
        let mut folders: Vec<_> =
            ["", "textures", "../textures", &extracted].map(PathBuf::from).into();
        for link in &self.texture_links {
            folders.push(std::path::absolute(&link.file)?.with_file_name(""));
        }
        self.locate_among(reference, &folders)
    }

    /// Counts a texture that is not read among the model's files, so that no output replaces it.
    pub fn note_unused_texture(&mut self, reference: &str) {
        let _ = self.locate_texture(reference);
    }

    fn locate_among(&mut self, reference: &str, folders: &[PathBuf]) -> Result<PathBuf, Fault> {
        let reference = reference.trim().replace('\\', "/");
        let home = self.model_path().parent().unwrap_or(Path::new("")).to_owned();
        // On Windows, merely opening //host/share would reach the network.
        let remote = reference.starts_with("//") || reference.contains("://");
        let as_written = (!remote).then(|| PathBuf::from(&reference));
        let name = reference.rsplit('/').next().unwrap_or_default();
        let elsewhere = folders.iter().map(|folder| folder.join(name));
        let found = as_written.iter().cloned().chain(elsewhere).find_map(|path| find(&home, &path));
        self.files.extend(found.clone().or(as_written.map(|path| home.join(path))));
        found.ok_or_else(|| {
            if remote {
                invalid!("it is on the network, which is never used")
            } else if reference.contains(char::REPLACEMENT_CHARACTER) {
                invalid!("its name is not UTF-8; save the file that names it as UTF-8")
            } else {
                io::Error::new(io::ErrorKind::NotFound, "it was not found").into()
            }
        })
    }
}

/// Follows a path as macOS would, which ignores letter case and how accents are composed.
fn find(home: &Path, path: &Path) -> Option<PathBuf> {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase().nfc().collect::<String>();
    let step = |folder: PathBuf, component: Component| {
        let exact = folder.join(component);
        if exact.exists() {
            return Some(exact);
        }
        let wanted = folded(component.as_os_str());
        let names = fs::read_dir(folder.join(".")).ok()?.flatten().map(|entry| entry.file_name());
        let matches: Vec<_> = names.filter(|name| folded(name) == wanted).collect();
        // Different names that are not UTF-8 can decode alike.
        let is_ambiguous = matches.len() > 1 && wanted.contains(char::REPLACEMENT_CHARACTER);
        Some(folder.join(matches.iter().min().filter(|_| !is_ambiguous)?))
    };
    path.components().try_fold(home.to_owned(), step).filter(|found| found.is_file())
}
