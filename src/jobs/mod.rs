//! Work that takes too long for a frame: running the pipeline on background threads, watching its
//! files, and uploading what it builds.

mod content;
mod debug_colors;
mod gpu_backend;
mod job;
mod uploaded_proxy;
mod watch;

pub use content::Content;
pub use debug_colors::DebugColors;
pub use job::Job;
pub use uploaded_proxy::UploadedProxy;
pub use watch::Watch;
