//! Flags for how model files are interpreted.
