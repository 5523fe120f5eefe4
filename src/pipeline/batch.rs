//! Running an operation over many files: sharing the cores, and going on past a bad one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex};
use std::thread;

use serde::{Serialize, Serializer};

use super::Error;
use super::model_files::ModelFile;
use crate::formats;
use crate::progress::Progress;

/// The most bytes of files that are processed at once, unless one file alone is larger. A model
/// takes tens of times its file's size in memory, and a large one keeps every core busy by itself.
const MAX_BYTES_IN_FLIGHT: u64 = 128 << 20;

/// The files of a batch that failed. It is serialised as a list.
#[derive(Default, Serialize)]
#[serde(transparent)]
#[must_use]
pub struct Failures {
    pub list: Vec<Failure>,
    /// The number of files in the batch, failed or not.
    #[serde(skip)]
    pub batch_size: usize,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub input: String,
    #[serde(serialize_with = "serialize_message")]
    pub error: Error,
}

impl Failures {
    /// Whether the batch's only file failed, which leaves nothing to report but its error.
    pub fn is_only_file(&self) -> bool {
        self.batch_size == 1 && !self.list.is_empty()
    }
}

fn serialize_message<S: Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

/// Does `work` for every file, several at a time. The results are in the order of the files.
pub fn run<T: Send>(
    files: &[ModelFile],
    progress: &Progress,
    work: impl Fn(&ModelFile, &Progress) -> Result<T, Error> + Sync,
) -> (Vec<T>, Failures) {
    let sizes: Vec<_> = files.iter().map(|file| formats::stored_bytes(&file.path)).collect();
    let total = sizes.iter().map(|&size| size as f32 + 1.0).sum::<f32>();
    let queue = FileQueue::new(&sizes);
    let attempt = |index: usize| {
        let share = progress.stage((sizes[index] as f32 + 1.0) / total);
        let result = catch_unwind(AssertUnwindSafe(|| work(&files[index], &share)));
        queue.release(index);
        (index, result.unwrap_or(Err(Error::Panicked)))
    };
    let worker = || std::iter::from_fn(|| queue.take()).map(attempt).collect::<Vec<_>>();
    // The workers are plain threads: a thread of rayon's pool that waited for memory could not
    // help with the parallel stages of the file that it is waiting for.
    let mut results = thread::scope(|scope| {
        let worker_count = rayon::current_num_threads().min(files.len());
        let others: Vec<_> = (1..worker_count).map(|_| scope.spawn(worker)).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().expect("panics are caught"));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);

    let mut done = Vec::new();
    let mut failures = Failures { list: Vec::new(), batch_size: files.len() };
    for (file, (_, result)) in files.iter().zip(results) {
        match result {
            Ok(value) => done.push(value),
            Err(error) => {
                failures.list.push(Failure { input: file.path.display().to_string(), error })
            }
        }
    }
    (done, failures)
}

/// Hands out the files' indices in order, each once there is room for its file.
struct FileQueue<'a> {
    sizes: &'a [u64],
    state: Mutex<QueueState>,
    released: Condvar,
}

#[derive(Default)]
struct QueueState {
    next: usize,
    bytes_in_flight: u64,
}

impl<'a> FileQueue<'a> {
    const UNPOISONED: &'static str = "nothing panics while it holds the queue";

    fn new(sizes: &'a [u64]) -> Self {
        Self { sizes, state: Mutex::default(), released: Condvar::new() }
    }

    fn weight(&self, index: usize) -> Option<u64> {
        self.sizes.get(index).map(|&size| size.min(MAX_BYTES_IN_FLIGHT))
    }

    fn take(&self) -> Option<usize> {
        let is_full = |state: &mut QueueState| {
            self.weight(state.next).is_some_and(|w| state.bytes_in_flight + w > MAX_BYTES_IN_FLIGHT)
        };
        let state = self.state.lock().expect(Self::UNPOISONED);
        let mut state = self.released.wait_while(state, is_full).expect(Self::UNPOISONED);
        state.bytes_in_flight += self.weight(state.next)?;
        state.next += 1;
        Some(state.next - 1)
    }

    fn release(&self, index: usize) {
        self.state.lock().expect(Self::UNPOISONED).bytes_in_flight -=
            self.weight(index).unwrap_or(0);
        self.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use super::super::model_files::{find, tests::folder_of};
    use super::*;

    #[test]
    fn large_files_take_turns_and_a_panic_costs_one_file() {
        let folder = folder_of(&["a.ply", "b.ply", "c.ply", "d.ply"], MAX_BYTES_IN_FLIGHT / 2 + 1);
        let in_flight = AtomicUsize::new(0);
        let files = find(&[folder.path().into()]).unwrap();
        let (done, failures) = run(&files, &Progress::default(), |file, _| {
            assert_ne!(file.relative, std::path::Path::new("b.ply"));
            let others = in_flight.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(20));
            in_flight.fetch_sub(1, SeqCst);
            Ok(others)
        });
        assert_eq!(done, [0, 0, 0]);
        assert!(matches!(failures.list[..], [Failure { error: Error::Panicked, .. }]));
    }
}
