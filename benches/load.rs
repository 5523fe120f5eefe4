//! How load time grows with the size of a file.

fn main() {}
