//! What is built ahead of time: chains of levels, with their errors and morphs.

mod chain;

pub use chain::{Chain, ErrorKind, Level, Morph};
