//! Progress reporting and cancellation for long jobs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Fixed-point steps in a whole job, so that threads can add to it without a lock.
const WHOLE: f64 = (1u64 << 40) as f64;

/// A handle on a job, or on a share of one. Clones refer to the same job.
#[derive(Clone, Debug)]
pub struct Progress {
    job: Arc<Job>,
    share: f64,
}

#[derive(Debug, Default)]
struct Job {
    done: AtomicU64,
    cancelled: AtomicBool,
}

/// The job was stopped before it finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl Default for Progress {
    fn default() -> Self {
        Self { job: Arc::default(), share: 1.0 }
    }
}

impl Progress {
    /// A handle for a stage that makes up `fraction` of this one. Stages may run in parallel.
    pub fn stage(&self, fraction: f32) -> Self {
        Self { job: Arc::clone(&self.job), share: self.share * f64::from(fraction) }
    }

    /// Counts `fraction` of this stage as done, and tells the worker whether to go on.
    pub fn advance(&self, fraction: f32) -> Result<(), Cancelled> {
        self.job.done.fetch_add((self.share * f64::from(fraction) * WHOLE) as u64, Relaxed);
        if self.job.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// How much of the whole job is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        (self.job.done.load(Relaxed) as f64 / WHOLE).min(1.0) as f32
    }

    pub fn cancel(&self) {
        self.job.cancelled.store(true, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_stages_add_up_and_share_cancellation() {
        let job = Progress::default();
        let stage = job.stage(0.5).stage(0.5);
        assert_eq!(stage.advance(1.0), Ok(()));
        assert_eq!(job.fraction(), 0.25);
        job.cancel();
        assert_eq!(stage.advance(0.0), Err(Cancelled));
    }
}
