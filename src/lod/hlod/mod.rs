//! Hierarchical LOD, after Erikson, Manocha and Baxter 2001, "HLODs for Faster Display of Large
//! Static and Dynamic Environments".
//!
//! The [`Tree`] is a function of the instances alone, and each node's [`ProxyKey`] is a hash of all that
//! its proxy depends on. So an edit needs no bookkeeping: the tree is made again, a proxy whose
//! key is still in it is kept, and none can be stale.

mod budget;
mod geometry;
mod proxy;
mod sources;
#[cfg(test)]
mod tests;
mod tree;

pub use proxy::Proxy;
pub use sources::ProxySources;
pub use tree::{Node, ProxyKey, Tree};
