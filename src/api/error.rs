//! The error of every public function.

/// Why something could not be done. Its message is one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read as a model.
    #[error(transparent)]
    Read(Box<dyn std::error::Error + Send + Sync>),
    /// A file could not be written. Whatever stood at its path is unchanged.
    #[error(transparent)]
    Write(Box<dyn std::error::Error + Send + Sync>),
    /// An argument or option is outside its range.
    #[error("{0}")]
    Invalid(String),
    /// The work was stopped by [`Progress::cancel`](super::Progress::cancel).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// `Err(Invalid)` with this cause unless `condition` holds.
    pub(super) fn ensure(condition: bool, cause: &str) -> Result<(), Self> {
        if condition { Ok(()) } else { Err(Self::Invalid(cause.into())) }
    }
}
