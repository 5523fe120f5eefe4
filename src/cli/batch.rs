//! Running a command over many files: sharing the cores, and going on past a bad one.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex};
use std::thread;

use anyhow::bail;
use serde::{Serialize, Serializer};

use super::model_files::Entry;
use super::output;
use crate::formats;
use crate::jobs::JobError;
use crate::progress::Progress;

/// The most bytes of files that are processed at once, unless one file alone is larger. A model
/// takes tens of times its file's size in memory, and a large one keeps every core busy by itself.
const MAX_BYTES_IN_FLIGHT: u64 = 128 << 20;

#[must_use = "only `finish` reports the failures"]
pub struct BatchOutcome<T> {
    /// The results, in the order of the entries.
    pub done: Vec<T>,
    pub failures: Vec<Failure>,
    /// The number of entries, even after results have been taken from `done`.
    count: usize,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    input: String,
    #[serde(serialize_with = "with_causes")]
    error: anyhow::Error,
}

fn with_causes<S: Serializer>(error: &anyhow::Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{error:#}"))
}

/// Does `work` for every entry behind one progress bar, several at a time.
pub fn run<T: Send>(
    entries: Vec<Entry>,
    label: &'static str,
    work: impl Fn(&Entry, &Progress) -> anyhow::Result<T> + Sync,
) -> BatchOutcome<T> {
    let count = entries.len();
    let sizes: Vec<_> = entries.iter().map(|entry| formats::stored_bytes(&entry.path)).collect();
    let total = sizes.iter().map(|&size| size as f32 + 1.0).sum::<f32>();
    let queue = FileQueue::new(&sizes);
    let mut results = output::with_progress_bar(label, |progress| {
        let attempt = |index: usize| {
            let share = progress.stage((sizes[index] as f32 + 1.0) / total);
            let result = catch_unwind(AssertUnwindSafe(|| work(&entries[index], &share)));
            queue.release(index);
            (index, result.unwrap_or_else(|_| Err(JobError::Panicked.into())))
        };
        let worker = || std::iter::from_fn(|| queue.take()).map(attempt).collect::<Vec<_>>();
        // The workers are plain threads: a thread of rayon's pool that waited for memory could not
        // help with the parallel stages of the file that it is waiting for.
        thread::scope(|scope| {
            let helpers = 1..rayon::current_num_threads().min(count);
            let helpers: Vec<_> = helpers.map(|_| scope.spawn(worker)).collect();
            let mut results = worker();
            results.extend(helpers.into_iter().flat_map(|h| h.join().expect("panics are caught")));
            results
        })
    });
    results.sort_by_key(|(index, _)| *index);

    let mut outcome = BatchOutcome { done: Vec::new(), failures: Vec::new(), count };
    for (entry, (_, result)) in entries.iter().zip(results) {
        match result {
            Ok(value) => outcome.done.push(value),
            Err(error) => {
                outcome.failures.push(Failure { input: entry.path.display().to_string(), error })
            }
        }
    }
    outcome
}

impl<T> BatchOutcome<T> {
    /// Whether the only entry failed, which leaves nothing to print but its error.
    pub fn is_lone_failure(&self) -> bool {
        self.count == 1 && !self.failures.is_empty()
    }

    /// Prints the summary of several files, and fails if any did.
    pub fn finish(mut self) -> anyhow::Result<()> {
        if self.count == 1 {
            return self.failures.pop().map_or(Ok(()), |failure| Err(failure.error));
        }
        let count = self.count;
        let failed = self.failures.len();
        // Write errors are ignored, since there is nowhere else to report them.
        let mut stderr = io::stderr().lock();
        for Failure { input, error } in self.failures {
            let cause = format!("{error:#}");
            let line = if cause.contains(&input) { cause } else { format!("{input}: {cause}") };
            let _ = writeln!(stderr, "failed: {}", line.replace(char::is_control, " "));
        }
        if failed > 0 {
            bail!("{failed} of {count} files failed; {} done", count - failed);
        }
        let _ = writeln!(stderr, "{count} files done");
        Ok(())
    }
}

/// Hands out the entries' indices in order, each once there is room for its file.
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

    use super::super::model_files::{expand, tests::folder_of};
    use super::*;

    #[test]
    fn large_files_take_turns_and_a_panic_costs_one_file() {
        let folder = folder_of(&["a.ply", "b.ply", "c.ply", "d.ply"], MAX_BYTES_IN_FLIGHT / 2 + 1);
        let in_flight = AtomicUsize::new(0);
        let outcome = run(expand(&[folder.path().into()]).unwrap(), "", |entry, _| {
            assert_ne!(entry.relative, std::path::Path::new("b.ply"));
            let others = in_flight.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(20));
            in_flight.fetch_sub(1, SeqCst);
            Ok(others)
        });
        assert_eq!(outcome.done, [0, 0, 0]);
        assert_eq!(outcome.finish().unwrap_err().to_string(), "1 of 4 files failed; 3 done");
    }
}
