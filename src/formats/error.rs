//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use super::{ExportFormat, MODEL_EXTENSIONS};
use crate::diagnostic::Diagnostic;
use crate::units::printable;

/// A model could not be read. Its message is one line that names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(&format!("{}: {fault}", path.display())))]
pub struct ReadError {
    pub(super) path: PathBuf,
    pub(super) fault: Fault,
}

/// The cause of a [`ReadError`], without the file's path.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("not a known kind of model: its name must end in .{}", MODEL_EXTENSIONS.join(", ."))]
    UnknownFormat,
    #[error("it is {0}, which only the viewer, info, render and bench take")]
    OnlyViewed(&'static str),
    #[error("the file is truncated: {0}")]
    Truncated(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{count} {what} is past the limit of {limit}")]
    TooLarge { what: &'static str, count: u64, limit: u64 },
    /// The file has no triangles. The diagnostics so far are included, since they tend to say why.
    #[error("it has no triangles{}", .0.iter().map(|note| format!("; {note}")).collect::<String>())]
    NoTriangles(Vec<Diagnostic>),
}

/// A [`Fault::Invalid`] from a format string.
macro_rules! invalid {
    ($($words:tt)*) => {
        $crate::formats::error::Fault::Invalid(format!($($words)*))
    };
}
pub(super) use invalid;

impl Fault {
    /// Prefixes a [`Fault::Invalid`] with where in the file the value is.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(cause) => invalid!("{place}: {cause}"),
            other => other,
        }
    }
}

/// A file could not be written. Whatever stood at its path is unchanged.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The extension names no format that can be written.
    #[error("cannot write {}: its name must end in .{}", shown(.0), ExportFormat::ALL.map(ExportFormat::extension).join(", ."))]
    UnknownFormat(PathBuf),
    /// The destination is one of the files that the model was read from.
    #[error("will not write over {}, which is an input", shown(.0))]
    OverInput(PathBuf),
    /// The system refused, or the format cannot hold this much.
    #[error("cannot write {}: {}", shown(.0), .1)]
    Failed(PathBuf, io::Error),
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A piece of a file for a message, quoted, and cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
