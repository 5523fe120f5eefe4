//! A folder of exported files, which replaces an earlier one whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::output::{temporary_in, uninterrupted};
use super::{WriteError, create_folder_of, refuse_overwriting};

/// The new files of a folder. They are written to a draft beside it.
pub struct OutputFolder<'a> {
    path: &'a Path,
    draft: &'a Path,
    inputs: &'a [PathBuf],
    /// The files' paths within the folder, with forward slashes.
    pub names: Vec<String>,
}

impl OutputFolder<'_> {
    pub fn write(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), WriteError> {
        let destination = self.path.join(name);
        refuse_overwriting(&destination, self.inputs)?;
        let failed = |error| WriteError::Failed(destination.clone(), error);
        // Version control marks locked files read-only.
        if destination.metadata().is_ok_and(|old| old.permissions().readonly()) {
            return Err(failed(io::Error::other("it is read-only")));
        }
        let file = self.draft.join(name);
        create_folder_of(&file)?;
        let write =
            |mut out: fs::File| io::Write::write_all(&mut out, bytes.as_ref()).and(out.sync_all());
        fs::File::create(file).and_then(write).map_err(failed)?;
        self.names.push(name.into());
        Ok(())
    }

    pub fn failed(&self, error: io::Error) -> WriteError {
        WriteError::Failed(self.path.into(), error)
    }
}

/// Has `fill` write a folder's new files, and returns their paths. The files that the folder
/// already has stay, such as an engine's import settings, apart from the `outdated` ones. None of
/// the `inputs` is replaced or removed.
pub fn replace_folder(
    path: &Path,
    inputs: &[PathBuf],
    outdated: &[String],
    fill: impl FnOnce(&mut OutputFolder) -> Result<(), WriteError>,
) -> Result<Vec<PathBuf>, WriteError> {
    let failed = |error| WriteError::Failed(path.to_owned(), error);
    create_folder_of(path)?;
    // A symbolic link stays, and its target is replaced.
    let target = path.canonicalize().unwrap_or(path.into());
    let parent = target.parent().unwrap_or(Path::new(""));
    let temporary = temporary_in(parent, |folder| fs::create_dir(folder)).map_err(failed)?;
    let draft = &temporary.path().join("new");
    let mut folder = OutputFolder { path, draft, inputs, names: Vec::new() };
    let result = fill(&mut folder).and_then(|()| {
        let outdated = outdated.iter().map(|name| target.join(name));
        let outdated: Vec<_> =
            outdated.filter(|old| refuse_overwriting(old, inputs).is_ok()).collect();
        if !target.exists() {
            return fs::rename(draft, &target).map_err(failed);
        }
        carry_over(&target, draft, &outdated).map_err(failed)?;
        let _not_interrupted = uninterrupted();
        swap(draft, &target, &temporary.path().join("old")).map_err(failed)
    });
    let _ = fs::remove_dir_all(temporary.path());
    result.map(|()| folder.names.iter().map(|name| path.join(name)).collect())
}

/// Links into `new` each file of `old` that it lacks, and that is not `outdated`.
fn carry_over(old: &Path, new: &Path, outdated: &[PathBuf]) -> io::Result<()> {
    fs::create_dir_all(new)?;
    fs::set_permissions(new, old.metadata()?.permissions())?;
    for entry in old.read_dir()? {
        let entry = entry?;
        let (from, to) = (entry.path(), new.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            carry_over(&from, &to, outdated)?;
        } else if !to.exists() && !outdated.contains(&from) {
            // Some file systems have no links.
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
    }
    Ok(())
}

/// Puts `new` in the place of `target`. Where the system cannot exchange two folders in one step,
/// `target` is first moved to `aside`.
fn swap(new: &Path, target: &Path, aside: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    fs::rename(target, aside)?;
    fs::rename(new, target).or_else(|error| fs::rename(aside, target).and(Err(error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_replaced_whole_or_not_at_all_and_keeps_the_users_files() {
        let root = tempfile::tempdir().unwrap();
        let path = &root.path().join("export");
        let fill = |text: &'static str, names: [&'static str; 2]| {
            move |folder: &mut OutputFolder| names.iter().try_for_each(|n| folder.write(n, text))
        };
        replace_folder(path, &[], &[], fill("old", ["a", "deep/stale"])).unwrap();
        fs::write(path.join("deep/mine"), "mine").unwrap();
        let read = |name| fs::read_to_string(path.join(name)).unwrap_or_default();
        let outdated = &["deep/stale".into(), "../export".into()];

        let input = [path.join("deep/mine")];
        replace_folder(path, &input, outdated, fill("new", ["a", "deep/mine"])).unwrap_err();
        assert_eq!(["a", "deep/stale", "deep/mine"].map(read), ["old", "old", "mine"]);

        let files = replace_folder(path, &[], outdated, fill("new", ["a", "b"])).unwrap();
        assert_eq!(files, [path.join("a"), path.join("b")]);
        assert_eq!(["a", "b", "deep/stale", "deep/mine"].map(read), ["new", "new", "", "mine"]);
        assert_eq!(root.path().read_dir().unwrap().count(), 1);
    }
}
