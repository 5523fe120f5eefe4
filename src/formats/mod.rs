//! A file per format, read and written.
