//! The simplifier beside meshoptimizer.

fn main() {}
