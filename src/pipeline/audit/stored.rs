//! One file's audit in the cache, by the contents of that file and of all that it refers to.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::pictures::Picture;
use super::{AssetAudit, Audit};
use crate::cache::{Cache, as_json};
use crate::formats;
use crate::mesh::Model;
use crate::settings::Settings;

pub struct Entry {
    cache: Cache,
    folder: PathBuf,
    wants_pictures: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// Each file, relative to the model's folder, with its hash if it exists.
    files: Vec<(String, Option<u128>)>,
    #[serde(with = "as_json")]
    asset: AssetAudit,
    pictures: Option<Vec<Picture>>,
}

impl Entry {
    pub fn of(path: &Path, audit: &Audit) -> Self {
        let Settings { import, chain, select, .. } = audit.settings;
        let criteria = (
            import,
            chain,
            select.tau_px,
            select.threshold_display,
            select.draw_distance,
            &audit.profile.budgets,
        );
        let level_files = formats::level_files_of(path);
        let names: Vec<_> =
            level_files.iter().map(PathBuf::as_path).chain([path]).map(Path::file_name).collect();
        Self {
            cache: audit.cache.keyed(&("audit", criteria, names, hash_of(path))),
            folder: path.parent().unwrap_or(path).into(),
            wants_pictures: audit.pictures.is_some(),
        }
    }

    pub fn read(&self) -> Option<(AssetAudit, Option<Vec<Picture>>)> {
        let Stored { files, mut asset, pictures } = self.cache.read()?;
        asset.files = files.iter().map(|(file, _)| self.folder.join(file)).collect();
        let is_current =
            asset.files.iter().zip(&files).all(|(file, (_, hash))| hash_of(file) == *hash);
        (is_current && (pictures.is_some() || !self.wants_pictures)).then_some((asset, pictures))
    }

    pub fn write(&self, model: &Model, asset: &AssetAudit, pictures: Option<&[Picture]>) {
        let describe = |file: &PathBuf| {
            (
                file.strip_prefix(&self.folder).unwrap_or(file).to_string_lossy().into_owned(),
                hash_of(file),
            )
        };
        let files = model.files.iter().map(describe).collect();
        self.cache.write(&Stored {
            files,
            asset: asset.clone(),
            pictures: pictures.map(Into::into),
        });
    }
}

fn hash_of(path: &Path) -> Option<u128> {
    // A pipe or a device might never end.
    let mut file = path.is_file().then(|| File::open(path).ok())??;
    let mut hasher = Xxh3::new();
    io::copy(&mut file, &mut hasher).ok()?;
    Some(hasher.digest128())
}
