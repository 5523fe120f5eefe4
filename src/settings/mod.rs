//! Every option as plain data, with its default and valid range.

mod chain;
mod import;
mod limits;

pub use chain::*;
pub use import::*;
pub use limits::Limits;
