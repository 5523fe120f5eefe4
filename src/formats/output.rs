//! Writing files so that a failure loses nothing.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::WriteError;

/// The files that are being written.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end. No file is begun while the result is held.
pub fn discard_drafts() -> impl Sized {
    let drafts = drafts();
    drafts.iter().for_each(|draft| drop(std::fs::remove_file(draft)));
    drafts
}

pub fn write_picture(path: &Path, picture: &image::RgbaImage) -> Result<(), WriteError> {
    let opaque: image::RgbImage = image::buffer::ConvertBuffer::convert(picture);
    write_atomically(path, |out| {
        opaque
            .write_with_encoder(image::codecs::png::PngEncoder::new(out))
            .map_err(io::Error::other)
    })
}

/// Writes beside `path` and then renames, so that a failure or a kill leaves the old file whole.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let attempt = || {
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a file"));
        }
        let folder = path.parent().unwrap_or(Path::new("")).join(".");
        // Opening it ourselves gives the usual permissions, not those of a private temporary file.
        let draft = tempfile::Builder::new().prefix(".lodscope-").make_in(folder, |draft| {
            let mut drafts = drafts();
            drafts.retain(|earlier| earlier.exists());
            std::fs::File::create_new(draft).inspect(|_| drafts.push(draft.into()))
        })?;
        let mut buffered = BufWriter::with_capacity(1 << 20, draft.as_file());
        write(&mut buffered)?;
        buffered.into_inner()?.sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| WriteError::Failed(path.to_owned(), error))
}

pub fn create_folder_of(file: &Path) -> Result<(), WriteError> {
    let folder = file.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).map_err(|error| WriteError::Failed(folder.into(), error))
}

/// Refuses a destination that is one of `inputs`, however either path is spelled.
pub fn refuse_overwriting(path: &Path, inputs: &[PathBuf]) -> Result<(), WriteError> {
    let Ok(destination) = path.canonicalize() else { return Ok(()) };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == destination)) {
        return Err(WriteError::OverInput(path.to_owned()));
    }
    Ok(())
}

/// A name from a model as one harmless part of a path, on every system and in every shell.
pub fn safe_file_name(name: &str) -> String {
    // Most file systems allow 255 bytes, and callers add to the name.
    let name = &name[..name.floor_char_boundary(150)];
    let plain = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
    let plain = plain.replace("..", "_");
    let plain = plain.trim_start_matches(['.', '-']).trim_end_matches('.');
    let stem = plain.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let is_windows_device = matches!(
        stem.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'0'..=b'9']
            | [b'L', b'P', b'T', b'0'..=b'9']
    );
    match plain {
        "" => "unnamed".into(),
        _ if is_windows_device => format!("_{plain}"),
        _ => plain.into(),
    }
}

/// File names that differ even where letter case does not count.
#[derive(Default)]
pub struct Stems(std::collections::BTreeSet<String>);

impl Stems {
    pub fn unique(&mut self, name: &str) -> String {
        // Unreal and Godot allow no dot in a name.
        let mut stem = safe_file_name(name).replace('.', "_");
        while !self.0.insert(stem.to_lowercase()) {
            stem = format!("{stem}_{}", self.0.len());
        }
        stem
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.glb");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failure = write_atomically(&path, |out| {
            out.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failure.unwrap_err().to_string().contains("model.glb"));
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_hostile_name_stays_one_plain_file_name() {
        assert_eq!(safe_file_name("../=a\n\"<b>\""), "___a___b__");
        assert_eq!(safe_file_name("-rf"), "rf");
        assert_eq!(safe_file_name("nul.png"), "_nul.png");
        assert_eq!(safe_file_name("."), "unnamed");
        assert_eq!(safe_file_name("Würfel.001"), "Würfel.001");
    }
}
