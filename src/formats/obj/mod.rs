//! Wavefront OBJ and its MTL material libraries.
//!
//! The OBJ crates either drop smoothing groups or cannot name the line of a fault, so the few
//! statements that matter are parsed here.

mod mtl;
mod read;
mod write;

pub use read::read;
pub use write::{SUPPORTED_FEATURES, write};

use super::error::{Fault, invalid, quoted};

/// Splits a line into its keyword and the rest.
fn statement(line: &str) -> (&str, &str) {
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (keyword, rest.trim_start())
}

/// The words before any comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// The first `N` numbers, and how many there were. There must be at least `min`.
fn numbers<const N: usize>(text: &str, min: usize) -> Result<([f64; N], usize), Fault> {
    let mut values = [0.0; N];
    let mut count = 0;
    for (value, word) in values.iter_mut().zip(words(text)) {
        *value = word.parse().map_err(|_| {
            if word.contains(',') {
                invalid!("{} is not a number: decimals take a point, not a comma", quoted(word))
            } else {
                invalid!("{} is not a number", quoted(word))
            }
        })?;
        count += 1;
    }
    if count < min {
        return Err(invalid!("{count} of {min} numbers are there; is the file truncated?"));
    }
    Ok((values, count))
}
