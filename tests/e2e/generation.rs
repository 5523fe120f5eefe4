//! `lodscope simplify`, and the chains that it is the heart of.
