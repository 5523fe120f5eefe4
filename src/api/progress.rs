//! Watching and cancelling slow work.

use crate::progress;

/// How far one operation has come, and the means to cancel it. Clones share their state, so keep
/// one on another thread. Make a new one for each operation.
#[derive(Clone, Debug, Default)]
pub struct Progress(pub(super) progress::Progress);

impl Progress {
    /// How much of the work is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.0.fraction()
    }

    /// Makes the operation return [`Error::Cancelled`](super::Error::Cancelled) soon.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}
