//! The storage of a DAG's compressed pages.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_64;

use super::Group;

/// The concatenated pages, coarsest first.
#[derive(Default)]
pub struct Store {
    /// The first pages: all of them, or at least those of the roots.
    pub in_memory: Vec<u8>,
    /// The file that has the remaining pages, and the offset at which they begin.
    pub on_disk: Option<(Arc<Mutex<File>>, u64)>,
}

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error("a page is damaged")]
    Damaged,
    #[error("the file ends before its last page")]
    Missing,
    #[error("a page cannot be read: {0}")]
    Io(io::Error),
}

impl Store {
    pub fn read(&self, group: &Group) -> Result<Vec<u8>, PageError> {
        let mut bytes = vec![0; group.bytes as usize];
        let outcome = match (group.offset.checked_sub(self.in_memory.len() as u64), &self.on_disk) {
            (None, _) => (&self.in_memory[group.offset as usize..]).read_exact(&mut bytes),
            (Some(_), None) => return Err(PageError::Missing),
            (Some(offset), Some((file, start))) => {
                let mut file = file.lock().expect("never poisoned");
                file.seek(SeekFrom::Start(start.saturating_add(offset)))
                    .and_then(|_| file.read_exact(&mut bytes))
            }
        };
        match outcome {
            Ok(()) if xxh3_64(&bytes) == group.checksum => Ok(bytes),
            Ok(()) => Err(PageError::Damaged),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(PageError::Missing),
            Err(error) => Err(PageError::Io(error)),
        }
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} bytes in memory", self.in_memory.len())
    }
}
