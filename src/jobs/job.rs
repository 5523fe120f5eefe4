//! One piece of work on background threads.

use std::sync::LazyLock;
use std::thread::JoinHandle;

use crate::pipeline;
use crate::progress::Progress;

/// The thread pool for jobs. In the global pool, a frame's selection would queue behind a long
/// build.
static WORKERS: LazyLock<rayon::ThreadPool> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().build().expect("threads can be started"));

/// Work that is running in the background. Dropping the job cancels the work.
pub struct Job<T> {
    progress: Progress,
    thread: Option<JoinHandle<Result<T, pipeline::Error>>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(
        work: impl FnOnce(&Progress) -> Result<T, pipeline::Error> + Send + 'static,
    ) -> Self {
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

    /// Returns the result if the work has finished, and `None` before and after that.
    pub fn poll(&mut self) -> Option<Result<T, pipeline::Error>> {
        let finished = self.thread.take_if(|thread| thread.is_finished())?;
        Some(finished.join().unwrap_or(Err(pipeline::Error::Panicked)))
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
        let (sender, receiver) = std::sync::mpsc::channel();
        let mut job = Job::spawn(move |progress| {
            while progress.advance(0.0).is_ok() {
                std::thread::yield_now();
            }
            sender.send(()).unwrap();
            Ok(())
        });
        assert!(job.poll().is_none());
        drop(job);
        assert_eq!(receiver.recv_timeout(std::time::Duration::from_secs(60)), Ok(()));
    }
}
