//! Entries in memory, kept for as long as builds go on using them.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;

/// An entry outlasts this many builds that do not use it, so that a short undo builds nothing.
const MAX_IDLE_BUILDS: u32 = 3;

#[derive(Default)]
pub struct MemoryStore(Mutex<FxHashMap<u128, Entry>>);

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    idle_builds: u32,
}

impl MemoryStore {
    pub fn get<T: Clone + 'static>(&self, key: u128) -> Option<T> {
        let mut entries = self.entries();
        let entry = entries.get_mut(&key)?;
        entry.idle_builds = 0;
        let value = Arc::clone(&entry.value);
        drop(entries);
        value.downcast_ref().cloned()
    }

    pub fn insert(&self, key: u128, value: impl Any + Send + Sync) {
        self.entries().insert(key, Entry { value: Arc::new(value), idle_builds: 0 });
    }

    pub fn start_build(&self) {
        self.entries().retain(|_, entry| {
            entry.idle_builds += 1;
            entry.idle_builds <= MAX_IDLE_BUILDS
        });
    }

    fn entries(&self) -> MutexGuard<'_, FxHashMap<u128, Entry>> {
        self.0.lock().expect("never poisoned")
    }
}
