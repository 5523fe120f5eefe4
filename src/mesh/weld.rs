//! Finding vertices that coincide.
