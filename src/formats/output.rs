//! Atomic file writing, and safe file names.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::WriteError;

/// The temporary files and folders that are being written.
static TEMPORARY_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The temporary paths. An interrupt waits to end the process while the result is held.
pub(super) fn uninterrupted() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY_PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all temporary files, for a process that is about to end. No new file is begun while the
/// result is held.
pub fn remove_temporary_files() -> impl Sized {
    let temporary_paths = uninterrupted();
    for temporary in temporary_paths.iter().rev() {
        let _ = fs::remove_file(temporary).or_else(|_| fs::remove_dir_all(temporary));
    }
    temporary_paths
}

pub fn write_png(path: &Path, rgba: &image::RgbaImage) -> Result<(), WriteError> {
    let opaque: image::RgbImage = image::buffer::ConvertBuffer::convert(rgba);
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
        // A symbolic link stays, and its target is replaced.
        let path = path.canonicalize().unwrap_or(path.into());
        let existing = path.metadata().ok();
        match &existing {
            Some(old) if !old.is_file() => return Err(io::Error::other("it is not a file")),
            // Version control marks locked files read-only, and a rename would replace them
            // regardless.
            Some(old) if old.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            _ => {}
        }
        // Creating the file here gives it the usual permissions, not those of a private temporary
        // file.
        let temporary = temporary_in(path.parent().unwrap_or(Path::new("")), |temporary| {
            fs::File::create_new(temporary)
        })?;
        if let Some(old) = existing {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        let mut buffered = BufWriter::with_capacity(1 << 20, temporary.as_file());
        write(&mut buffered)?;
        buffered.into_inner()?.sync_all()?;
        // On Windows, tempfile's own `persist` cannot replace a file that is open, as a cluster file
        // in the viewer is. `fs::rename` can.
        fs::rename(temporary.into_temp_path(), path)
    };
    attempt().map_err(|error| WriteError::Failed(path.to_owned(), error))
}

/// Writes a file together with others beside and below it. `write` is given the file's path in a
/// temporary folder. All that it leaves there is then moved into place, and that file last.
pub fn write_together<T, E: From<WriteError>>(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<T, E>,
) -> Result<T, E> {
    fn move_all(from: &Path, to: &Path, last: &Path) -> io::Result<()> {
        fs::create_dir_all(to)?;
        let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| entry.path() == last);
        entries.iter().try_for_each(|entry| match (entry.path(), to.join(entry.file_name())) {
            (from, to) if from.is_dir() => move_all(&from, &to, last),
            (from, to) => fs::rename(from, to),
        })
    }
    let failed = |error| WriteError::Failed(path.to_owned(), error);
    let folder = path.parent().unwrap_or(Path::new(""));
    let nearest = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
    let temporary = temporary_in(nearest, |temporary| fs::create_dir(temporary)).map_err(failed)?;
    let file = temporary.path().join(path.file_name().unwrap_or_default());
    let result = write(&file).and_then(|value| {
        let _not_interrupted = uninterrupted();
        move_all(temporary.path(), folder, &file).map_err(failed)?;
        Ok(value)
    });
    let _ = fs::remove_dir_all(temporary.path());
    result
}

pub(super) fn temporary_in<T>(
    folder: &Path,
    make: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".lodscope-").make_in(folder.join("."), |temporary| {
        let mut temporary_paths = uninterrupted();
        temporary_paths.retain(|earlier| earlier.exists());
        make(temporary).inspect(|_| temporary_paths.push(temporary.into()))
    })
}

pub fn create_folder_of(file: &Path) -> Result<(), WriteError> {
    let folder = file.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).map_err(|error| WriteError::Failed(folder.into(), error))
}

/// Refuses a destination that is one of `inputs`, however either path is spelled.
pub fn refuse_overwriting(path: &Path, inputs: &[PathBuf]) -> Result<(), WriteError> {
    let Ok(destination) = path.canonicalize() else { return Ok(()) };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == destination)) {
        return Err(WriteError::OverInput(path.to_owned()));
    }
    Ok(())
}

/// Turns a name from a model into one harmless path component, on every system and in every shell.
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

/// Hands out file stems that are unique even where letter case is ignored.
#[derive(Default)]
pub struct UniqueStems(std::collections::BTreeSet<String>);

impl UniqueStems {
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
    #[cfg(unix)]
    fn a_link_and_permissions_stay_and_a_read_only_file_is_refused() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        fs::write(&real, "old").unwrap();
        symlink(&real, &link).unwrap();
        for (mode, text, is_written) in [(0o600, "new", true), (0o400, "newer", false)] {
            fs::set_permissions(&real, fs::Permissions::from_mode(mode)).unwrap();
            let result = write_atomically(&link, |out| out.write_all(text.as_bytes()));
            assert_eq!((result.is_ok(), link.is_symlink()), (is_written, true));
            assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, mode);
            assert_eq!(fs::read(&real).unwrap(), b"new");
        }
    }

    #[test]
    fn files_written_together_all_appear_or_none_does() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/index");
        for succeeds in [false, true] {
            let result = write_together(&path, |temporary| {
                for file in [temporary.with_file_name("parts/a"), temporary.into()] {
                    create_folder_of(&file)?;
                    write_atomically(&file, |out| out.write_all(b"text"))?;
                }
                if succeeds { Ok(()) } else { Err(WriteError::OverInput(temporary.into())) }
            });
            assert_eq!(folder.path().read_dir().unwrap().count(), usize::from(succeeds));
            assert_eq!([result.is_ok(), path.with_file_name("parts/a").is_file()], [succeeds; 2]);
        }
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
