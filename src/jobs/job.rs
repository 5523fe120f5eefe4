//! One piece of work on background threads.

use std::sync::LazyLock;
use std::thread::JoinHandle;

use super::JobError;
use crate::progress::Progress;

/// Apart from the global pool, where a frame's selection would queue behind a long build.
static WORKERS: LazyLock<rayon::ThreadPool> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().build().expect("threads can be started"));

/// Dropping it cancels the work.
pub struct Job<T> {
    progress: Progress,
    thread: Option<JoinHandle<Result<T, JobError>>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl FnOnce(&Progress) -> Result<T, JobError> + Send + 'static) -> Self {
        let progress = Progress::default();
        let handle = progress.clone();
        Self {
            progress,
            thread: Some(std::thread::spawn(move || WORKERS.install(|| work(&handle)))),
        }
    }

    pub fn fraction(&self) -> f32 {
        self.progress.fraction()
    }

    /// The result, once, as soon as there is one.
    pub fn poll(&mut self) -> Option<Result<T, JobError>> {
        let finished = self.thread.take_if(|thread| thread.is_finished())?;
        Some(finished.join().unwrap_or(Err(JobError::Panicked)))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_a_job_stops_its_work() {
        let (stopped, heard) = std::sync::mpsc::channel();
        let mut job = Job::spawn(move |progress| {
            while progress.advance(0.0).is_ok() {
                std::thread::yield_now();
            }
            stopped.send(()).unwrap();
            Ok(())
        });
        assert!(job.poll().is_none());
        drop(job);
        assert_eq!(heard.recv_timeout(std::time::Duration::from_secs(60)), Ok(()));
    }
}
