//! Finding the models among the files and folders that a command is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, bail};

use crate::formats;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: PathBuf,
    /// The path relative to the folder that was named, or else the file's name.
    pub relative: PathBuf,
}

/// The files that are named and the models below the folders that are, each once. A file that is
/// a coarse level of another, as `Rock_LOD1.obj` is of `Rock_LOD0.obj`, is read with that one.
pub fn expand(inputs: &[PathBuf]) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            let relative = input.file_name().unwrap_or_default().into();
            entries.push(Entry { path: input.clone(), relative });
            continue;
        }
        let before = entries.len();
        walk(input, Path::new(""), &mut BTreeSet::new(), &mut entries)?;
        if entries.len() == before {
            let extensions = formats::MODEL_EXTENSIONS.join(", .");
            bail!("{} holds no model: no name in it ends in .{extensions}", input.display());
        }
    }
    let levels: Vec<_> = entries.iter().map(|entry| formats::chain_of_file(&entry.path)).collect();
    let chains: BTreeSet<_> =
        levels.iter().flatten().filter(|(_, level)| *level == 0).map(|(chain, _)| chain).collect();
    let mut levels = levels.iter();
    let mut seen = BTreeSet::new();
    entries.retain(|entry| {
        let level = levels.next().and_then(Option::as_ref);
        !level.is_some_and(|(chain, level)| *level > 0 && chains.contains(chain))
            && seen.insert(entry.path.clone())
    });
    Ok(entries)
}

/// Adds the models below `folder`. `visited` breaks cycles of links.
fn walk(
    folder: &Path,
    relative: &Path,
    visited: &mut BTreeSet<PathBuf>,
    entries: &mut Vec<Entry>,
) -> anyhow::Result<()> {
    let mut list = || -> io::Result<BTreeSet<_>> {
        if !visited.insert(folder.canonicalize()?) {
            return Ok(BTreeSet::new());
        }
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
    };
    let names = list().with_context(|| format!("cannot read {}", folder.display()))?;
    // Hidden files are skipped: they belong to version control, or are macOS metadata such as
    // `._Rock.obj`.
    for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
        let path = folder.join(name);
        let relative = relative.join(name);
        if path.is_dir() {
            walk(&path, &relative, visited, entries)?;
        } else if formats::is_model(&path) {
            entries.push(Entry { path, relative });
        }
    }
    Ok(())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn folder_of(files: &[&str], bytes: u64) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::File::create(file).unwrap().set_len(bytes).unwrap();
        }
        folder
    }

    #[test]
    fn a_folder_gives_each_model_once_and_in_order() {
        let models = ["a/Rock_LOD0.obj", "a/Rock_LOD1.ply", "b/Rock_LOD1.obj", "c.GLB"];
        let others = ["a/Rock_LOD1.obj", "a/Rock.mtl", "._c.glb", ".git/d.obj"];
        let folder = folder_of(&[others, models].concat(), 0);
        #[cfg(unix)]
        std::os::unix::fs::symlink(folder.path(), folder.path().join("b/loop")).unwrap();
        let entries = expand(&[folder.path().into(), folder.path().join("c.GLB")]).unwrap();
        let found: Vec<_> = entries.into_iter().map(|entry| entry.relative).collect();
        assert_eq!(found, models.map(PathBuf::from));
    }
}
