//! Why an operation stopped.

use std::io;
use std::path::PathBuf;

use crate::formats::{MODEL_EXTENSIONS, ReadError, WriteError};
use crate::progress::Cancelled;
use crate::scene::TooManyInstances;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments contradict each other, whatever the files hold.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("cannot read {}: {}", .0.display(), .1)]
    UnreadableFolder(PathBuf, io::Error),
    #[error("{} holds no model: no name in it ends in .{}", .0.display(), MODEL_EXTENSIONS.join(", ."))]
    NoModels(PathBuf),
    #[error("a scene has one terrain, and {0} heightmaps were given")]
    SeveralHeightmaps(usize),
    #[error("{} holds only clusters; for anything else, open the model that it was baked from", .0.display())]
    OnlyClusters(PathBuf),
    #[error("{} is a cluster file already", .0.display())]
    AlreadyClusters(PathBuf),
    #[error(transparent)]
    TooManyInstances(#[from] TooManyInstances),
    #[error("the scene has no instances to bake")]
    NoInstances,
    #[error("{} and {} would both be baked to {}", .inputs[0].display(), .inputs[1].display(), .output.display())]
    SameOutput { inputs: [PathBuf; 2], output: PathBuf },
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("impostors are drawn on a GPU, and none is in use")]
    NoImpostorBackend,
    /// The GPU failed in work that the caller supplied, such as baking impostors.
    #[error(transparent)]
    Gpu(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the work stopped on a fault in lodscope; please report it, with the model if you can")]
    Panicked,
}
