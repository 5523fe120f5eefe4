//! Entries on disk, a file each. The folder may be deleted, damaged or shared with another process
//! at any time, so every failure counts as a miss.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const MAX_BYTES: u64 = 2 << 30;
/// Only files with this extension are ever removed.
const EXTENSION: &str = "lodcache";
/// Eviction stops at this share of the limit, so that the folder is seldom listed.
const SHARE_AFTER_EVICTION: f64 = 0.75;

pub struct DiskStore {
    folder: PathBuf,
    max_bytes: u64,
    /// The size of all entries, as far as this process knows. The first write finds it out.
    bytes: Mutex<Option<u64>>,
}

impl DiskStore {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes, bytes: Mutex::default() }
    }

    /// An entry's file is its payload and then a checksum.
    pub fn read(&self, key: u128) -> Option<Vec<u8>> {
        let path = self.path(key);
        let mut bytes = fs::read(&path).ok()?;
        let stored = bytes.split_off(bytes.len().checked_sub(size_of::<u64>())?);
        // The date marks the entry as recently used.
        let _ = File::options().write(true).open(path).map(|f| f.set_modified(SystemTime::now()));
        (stored == checksum(key, &bytes)).then_some(bytes)
    }

    pub fn write(&self, key: u128, payload: &[u8]) {
        let size = payload.len() as u64;
        if size > self.max_bytes / 2 || self.write_file(key, payload).is_err() {
            return;
        }
        let mut bytes = self.bytes.lock().expect("never poisoned");
        let within_limit = bytes.map(|bytes| bytes + size).filter(|&all| all <= self.max_bytes);
        *bytes = within_limit.or_else(|| self.evict().ok());
    }

    fn write_file(&self, key: u128, payload: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // The extension lets eviction remove a temporary file that a killed process has left.
        let mut file =
            tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), &self.folder)?;
        file.write_all(payload)?;
        file.write_all(&checksum(key, payload))?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Removes the least recently used entries if there are too many. Returns the size of the rest.
    fn evict(&self) -> io::Result<u64> {
        let describe = |entry: fs::DirEntry| {
            let path =
                Some(entry.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries: Vec<_> =
            fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        if total > self.max_bytes {
            entries.sort();
            for (_, size, path) in entries {
                let is_enough = total as f64 <= SHARE_AFTER_EVICTION * self.max_bytes as f64;
                if !is_enough && fs::remove_file(path).is_ok() {
                    total -= size;
                }
            }
        }
        Ok(total)
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}.{EXTENSION}"))
    }
}

/// The key is part of it, so that an entry under another's name is a miss.
fn checksum(key: u128, payload: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(payload, key as u64).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_entries_go_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let other = folder.path().join("notes.txt");
        fs::write(&other, [0; 5000]).unwrap();
        let store = DiskStore::new(folder.path().into(), 1000);
        for key in 0..30 {
            store.write(key, &[0; 100]);
            assert!(store.read(0).is_some());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let kept: Vec<_> = (0..30).filter(|&key| store.read(key).is_some()).collect();
        assert!(kept.len() <= 10 && kept[0] == 0 && kept[1] > 19 && kept.contains(&29), "{kept:?}");
        assert!(other.exists());
    }
}
