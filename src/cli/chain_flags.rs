//! Flags for how chains are built.
