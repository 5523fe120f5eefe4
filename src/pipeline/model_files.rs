//! Finding the models among the files and folders that an operation is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Error;
use crate::formats;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    pub path: PathBuf,
    /// The path relative to the folder that was named, or else the file's name.
    pub relative: PathBuf,
}

/// The files that are named and the models below the folders that are, each once. A file that is
/// a coarse level of another, as `Rock_LOD1.obj` is of `Rock_LOD0.obj`, is read with that one.
pub fn find(inputs: &[PathBuf]) -> Result<Vec<ModelFile>, Error> {
    let mut models = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            let relative = input.file_name().unwrap_or_default().into();
            models.push(ModelFile { path: input.clone(), relative });
            continue;
        }
        let before = models.len();
        walk(input, Path::new(""), &mut BTreeSet::new(), &mut models)?;
        if models.len() == before {
            return Err(Error::NoModels(input.clone()));
        }
    }
    let levels: Vec<_> = models.iter().map(|model| formats::chain_of_file(&model.path)).collect();
    let chains: BTreeSet<_> =
        levels.iter().flatten().filter(|(_, level)| *level == 0).map(|(chain, _)| chain).collect();
    let mut levels = levels.iter();
    let mut seen = BTreeSet::new();
    models.retain(|model| {
        let level = levels.next().and_then(Option::as_ref);
        !level.is_some_and(|(chain, level)| *level > 0 && chains.contains(chain))
            && seen.insert(model.path.clone())
    });
    Ok(models)
}

/// Adds the models below `folder`. `visited` breaks cycles of links.
fn walk(
    folder: &Path,
    relative: &Path,
    visited: &mut BTreeSet<PathBuf>,
    models: &mut Vec<ModelFile>,
) -> Result<(), Error> {
    let mut list = || -> io::Result<BTreeSet<_>> {
        if !visited.insert(folder.canonicalize()?) {
            return Ok(BTreeSet::new());
        }
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
    };
    let names = list().map_err(|error| Error::UnreadableFolder(folder.into(), error))?;
    // Hidden files are skipped: they belong to version control, or are macOS metadata such as
    // `._Rock.obj`.
    for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
        let path = folder.join(name);
        let relative = relative.join(name);
        if path.is_dir() {
            walk(&path, &relative, visited, models)?;
        } else if formats::is_model(&path) {
            models.push(ModelFile { path, relative });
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
        let files = find(&[folder.path().into(), folder.path().join("c.GLB")]).unwrap();
        let found: Vec<_> = files.into_iter().map(|file| file.relative).collect();
        assert_eq!(found, models.map(PathBuf::from));
    }
}
