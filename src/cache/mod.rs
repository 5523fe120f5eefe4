//! Reuse of what has been built before: on disk between runs, and in memory between the window's
//! rebuilds. A result is the same with the cache as without it.

mod disk;
mod memory;

use std::fmt::{Debug, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use self::disk::DiskStore;
use self::memory::MemoryStore;

/// The stores, and a key into them. Each stage of a build narrows the key by what it depends on, and
/// hands the result on. The default stores nothing.
#[derive(Clone, Default)]
pub struct Cache {
    disk: Option<Arc<DiskStore>>,
    memory: Option<Arc<MemoryStore>>,
    key: u128,
}

impl Cache {
    /// The user's cache folder, or the one that `LODSCOPE_CACHE_DIR` names.
    pub fn of_user() -> Self {
        let folder = std::env::var_os("LODSCOPE_CACHE_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("lodscope").join("levels")));
        folder.map(Self::in_folder).unwrap_or_default()
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        // The executable's size and date stand for its version, so no build reads another's entries.
        let executable = std::env::current_exe().and_then(std::fs::metadata);
        let Ok(version) = executable.and_then(|file| Ok((file.len(), file.modified()?))) else {
            return Self::default();
        };
        let disk = Some(Arc::new(DiskStore::new(folder, disk::MAX_BYTES)));
        Self { disk, ..Self::default() }.keyed(&(env!("CARGO_PKG_VERSION"), version))
    }

    /// This cache with a store in memory too.
    pub fn with_memory(self) -> Self {
        Self { memory: Some(Arc::default()), ..self }
    }

    /// Frees what the last few builds have not used. Call it before each build.
    pub fn start_build(&self) {
        if let Some(memory) = &self.memory {
            memory.start_build();
        }
    }

    /// Narrows the key by a small value, such as settings or an index.
    pub fn keyed(&self, value: &(impl Debug + ?Sized)) -> Self {
        self.narrowed(|hasher| {
            write!(TextHasher(hasher), "{value:?}").expect("hashing cannot fail")
        })
    }

    /// Narrows the key by large arrays, such as a mesh's.
    pub fn keyed_by_data(&self, data: &impl Serialize) -> Self {
        self.narrowed(|hasher| hasher.update(&postcard::to_stdvec(data).expect("plain data")))
    }

    pub fn keyed_by_bytes(&self, bytes: &[u8]) -> Self {
        self.narrowed(|hasher| hasher.update(bytes))
    }

    fn narrowed(&self, hash: impl FnOnce(&mut Xxh3)) -> Self {
        if self.disk.is_none() && self.memory.is_none() {
            return Self::default();
        }
        let mut hasher = Xxh3::new();
        hasher.update(&self.key.to_le_bytes());
        hash(&mut hasher);
        Self { key: hasher.digest128(), ..self.clone() }
    }

    /// The value under this key in either store, or else the one that `build` makes.
    pub fn get_or_build<T, E>(&self, build: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.memoize(|| {
            if let Some(value) = self.read() {
                return Ok(value);
            }
            let value = build()?;
            self.write(&value);
            Ok(value)
        })
    }

    /// As [`Self::get_or_build`], in memory alone.
    pub fn memoize<T, E>(&self, build: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Send + Sync + 'static,
    {
        let Some(memory) = &self.memory else { return build() };
        if let Some(value) = memory.get(self.key) {
            return Ok(value);
        }
        let value = build()?;
        memory.insert(self.key, value.clone());
        Ok(value)
    }

    pub fn has_memory(&self) -> bool {
        self.memory.is_some()
    }

    /// The value on disk, unless it is missing or damaged.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        postcard::from_bytes(&self.disk.as_ref()?.read(self.key)?).ok()
    }

    pub fn write(&self, value: &impl Serialize) {
        if let Some(disk) = &self.disk {
            disk.write(self.key, &postcard::to_stdvec(value).expect("plain data"));
        }
    }
}

struct TextHasher<'a>(&'a mut Xxh3);

impl Write for TextHasher<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.update(text.as_bytes());
        Ok(())
    }
}

/// Stores a field as JSON text. The cache's own encoding has no field names, and so cannot hold a
/// type that leaves fields out.
pub mod as_json {
    use serde::de::{DeserializeOwned, Error as _};
    use serde::ser::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
        serde_json::to_string(value).map_err(S::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
        from: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn value_under(cache: &Cache, fresh: u32) -> u32 {
        cache.get_or_build(|| Ok::<_, Infallible>(fresh)).unwrap()
    }

    #[test]
    fn an_entry_is_found_under_its_key_alone_and_a_damaged_one_is_built_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = || Cache::in_folder(folder.path().into());
        assert_eq!(value_under(&cache().keyed("a"), 1), 1);
        assert_eq!(value_under(&cache().keyed("a"), 2), 1);

        let file = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let whole = std::fs::read(&file).unwrap();
        let flipped = [&[whole[0] ^ 2], &whole[1..]].concat();
        for (fresh, damaged) in [(3, &flipped[..]), (4, &whole[..5]), (5, &[])] {
            std::fs::write(&file, damaged).unwrap();
            assert_eq!(value_under(&cache().keyed("a"), fresh), fresh);
        }
        assert_eq!(value_under(&cache().keyed("b"), 6), 6);
        assert_eq!(value_under(&Cache::default().keyed("a"), 7), 7);
    }

    #[test]
    fn memory_keeps_what_recent_builds_have_used() {
        let cache = Cache::default().with_memory();
        let [used, unused] = ["used", "unused"].map(|name| cache.keyed(name));
        value_under(&unused, 0);
        for build in 0..10 {
            cache.start_build();
            assert_eq!(value_under(&used, build), 0);
        }
        assert_eq!(value_under(&unused, 1), 1);
    }
}
