//! Wavefront OBJ and its MTL material libraries.
//!
//! The OBJ crates either drop smoothing groups or cannot name the line of a fault, so the few
//! statements that matter are parsed here.

mod mtl;
mod read;
mod write;

pub use read::read;
pub use write::{KEPT, write};

use super::error::{Fault, invalid, quoted};

/// A line as its keyword and the rest.
fn statement(line: &str) -> (&str, &str) {
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (keyword, rest.trim_start())
}

/// The words before any comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// The first `N` numbers, and how many there were. There must be at least `least`.
fn numbers<const N: usize>(text: &str, least: usize) -> Result<([f64; N], usize), Fault> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(words(text)) {
        *value = word.parse().map_err(|_| match word.contains(',') {
            true => {
                invalid!("{} is not a number: decimals take a point, not a comma", quoted(word))
            }
            false => invalid!("{} is not a number", quoted(word)),
        })?;
        count += 1;
    }
    if count < least {
        return Err(invalid!("{count} of {least} numbers are there; is the file truncated?"));
    }
    Ok((values, count))
}
