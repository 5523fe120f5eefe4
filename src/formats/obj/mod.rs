//! Wavefront OBJ and its MTL material libraries.
//!
//! The OBJ crates either drop smoothing groups or cannot name the line of a fault, so the few
//! statements that matter are parsed here.

mod mtl;
mod read;
mod write;

pub use read::read;
pub use write::{SUPPORTED_FEATURES, write};

use super::error::{Fault, invalid};
use super::inputs;

/// A name as its file has it. OBJ declares no encoding, so names are compared as bytes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Name(Vec<u8>);

impl Name {
    /// All that follows a line's keyword.
    fn in_statement(line: &[u8]) -> Self {
        let mut pieces = line.trim_ascii().splitn(2, u8::is_ascii_whitespace);
        let padded = pieces.nth(1).unwrap_or_default();
        Self(padded.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii().into())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into()
    }
}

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
        *value = inputs::number(word)?;
        count += 1;
    }
    if count < min {
        return Err(invalid!("{count} of {min} numbers are there; is the file truncated?"));
    }
    Ok((values, count))
}
