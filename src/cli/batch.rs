//! Running a command over many files: finding them, sharing the cores, and going on past a bad one.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::{fs, thread};

use anyhow::{Context, bail};
use serde::{Serialize, Serializer};

use super::output;
use crate::formats;
use crate::jobs::JobError;
use crate::progress::Progress;

/// The files in work hold no more than this together, unless one does alone. A model takes tens
/// of times its file's size in memory, and a large one keeps every core busy by itself.
const MOST_BYTES_IN_WORK: u64 = 128 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: PathBuf,
    /// Below the folder that was named, or else the file's name.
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
    let (mut levels, mut seen) = (levels.iter(), BTreeSet::new());
    entries.retain(|entry| {
        let level = levels.next().and_then(Option::as_ref);
        !level.is_some_and(|(chain, level)| *level > 0 && chains.contains(chain))
            && seen.insert(entry.path.clone())
    });
    Ok(entries)
}

/// `visited` keeps a link to a folder above from being followed for ever.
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
    // Hidden files are version control's, or macOS's `._Rock.obj`, which is no model.
    for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
        let (path, relative) = (folder.join(name), relative.join(name));
        if path.is_dir() {
            walk(&path, &relative, visited, entries)?;
        } else if formats::is_model(&path) {
            entries.push(Entry { path, relative });
        }
    }
    Ok(())
}

#[must_use = "only `finish` reports the failures"]
pub struct Outcome<T> {
    /// In the order of the entries.
    pub done: Vec<T>,
    pub failures: Vec<Failure>,
    /// How many entries there were, whatever has been taken from the lists since.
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
) -> Outcome<T> {
    let count = entries.len();
    let sizes: Vec<_> = entries.iter().map(|entry| formats::stored_bytes(&entry.path)).collect();
    let total = sizes.iter().map(|&size| size as f32 + 1.0).sum::<f32>();
    let queue = Queue::new(&sizes);
    let mut results = output::with_progress_bar(label, |progress| {
        let attempt = |index: usize| {
            let share = progress.stage((sizes[index] as f32 + 1.0) / total);
            let result = catch_unwind(AssertUnwindSafe(|| work(&entries[index], &share)));
            queue.release(index);
            (index, result.unwrap_or_else(|_| Err(JobError::Panicked.into())))
        };
        let worker = || std::iter::from_fn(|| queue.take()).map(attempt).collect::<Vec<_>>();
        // Threads of their own, since one of the pool's that waited for memory could not help
        // with the parallel stages of the file that it is waiting for.
        thread::scope(|scope| {
            let helpers = 1..rayon::current_num_threads().min(count);
            let helpers: Vec<_> = helpers.map(|_| scope.spawn(worker)).collect();
            let mut results = worker();
            results.extend(helpers.into_iter().flat_map(|h| h.join().expect("panics are caught")));
            results
        })
    });
    results.sort_by_key(|(index, _)| *index);

    let mut outcome = Outcome { done: Vec::new(), failures: Vec::new(), count };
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

impl<T> Outcome<T> {
    /// Whether the only entry failed, which leaves nothing to print but its error.
    pub fn is_lone_failure(&self) -> bool {
        self.count == 1 && !self.failures.is_empty()
    }

    /// Prints the summary of several files, and fails if any did.
    pub fn finish(mut self) -> anyhow::Result<()> {
        if self.count == 1 {
            return self.failures.pop().map_or(Ok(()), |failure| Err(failure.error));
        }
        let (count, failed) = (self.count, self.failures.len());
        // With standard error closed there is nobody to tell.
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
struct Queue<'a> {
    sizes: &'a [u64],
    state: Mutex<QueueState>,
    released: Condvar,
}

#[derive(Default)]
struct QueueState {
    next: usize,
    bytes_in_work: u64,
}

impl<'a> Queue<'a> {
    const UNPOISONED: &'static str = "nothing panics while it holds the queue";

    fn new(sizes: &'a [u64]) -> Self {
        Self { sizes, state: Mutex::default(), released: Condvar::new() }
    }

    fn weight(&self, index: usize) -> Option<u64> {
        self.sizes.get(index).map(|&size| size.min(MOST_BYTES_IN_WORK))
    }

    fn take(&self) -> Option<usize> {
        let is_full = |state: &mut QueueState| {
            self.weight(state.next).is_some_and(|w| state.bytes_in_work + w > MOST_BYTES_IN_WORK)
        };
        let state = self.state.lock().expect(Self::UNPOISONED);
        let mut state = self.released.wait_while(state, is_full).expect(Self::UNPOISONED);
        state.bytes_in_work += self.weight(state.next)?;
        state.next += 1;
        Some(state.next - 1)
    }

    fn release(&self, index: usize) {
        self.state.lock().expect(Self::UNPOISONED).bytes_in_work -= self.weight(index).unwrap_or(0);
        self.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    fn folder_of(files: &[&str], bytes: u64) -> tempfile::TempDir {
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

    #[test]
    fn large_files_take_turns_and_a_panic_costs_one_file() {
        let folder = folder_of(&["a.ply", "b.ply", "c.ply", "d.ply"], MOST_BYTES_IN_WORK / 2 + 1);
        let in_work = AtomicUsize::new(0);
        let outcome = run(expand(&[folder.path().into()]).unwrap(), "", |entry, _| {
            assert_ne!(entry.relative, Path::new("b.ply"));
            let others = in_work.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(20));
            in_work.fetch_sub(1, SeqCst);
            Ok(others)
        });
        assert_eq!(outcome.done, [0, 0, 0]);
        assert_eq!(outcome.finish().unwrap_err().to_string(), "1 of 4 files failed; 3 done");
    }
}
