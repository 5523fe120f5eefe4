//! The valid range of a numeric option, shared by flags, files and sliders.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use glam::UVec2;

/// What may stand between a width and a height.
pub(super) const TIMES: [char; 3] = ['x', 'X', '×'];

#[derive(Clone, Copy, Debug)]
pub struct Limits<T> {
    pub min: T,
    pub max: T,
}

impl<T: Copy + PartialOrd + Display + FromStr> Limits<T> {
    pub const fn new(min: T, max: T) -> Self {
        Self { min, max }
    }

    pub fn range(self) -> RangeInclusive<T> {
        self.min..=self.max
    }

    /// Rejects a value outside the range, NaN included.
    pub fn check(self, value: T) -> Result<T, String> {
        if self.range().contains(&value) { Ok(value) } else { Err(self.error_message()) }
    }

    /// [`Self::check`] for the values of a key in a file, which the error names.
    pub fn check_key(self, key: &str, values: impl IntoIterator<Item = T>) -> Result<(), String> {
        values
            .into_iter()
            .try_for_each(|value| self.check(value).map(drop))
            .map_err(|error| format!("{key} {error}"))
    }

    /// Parses a value. Every error names the range.
    pub fn parse(self, text: &str) -> Result<T, String> {
        self.check(text.trim().parse().map_err(|_| self.error_message())?)
    }

    /// [`Self::parse`] as a flag's value parser.
    pub fn parser(self) -> impl Fn(&str) -> Result<T, String> + Clone {
        move |text| self.parse(text)
    }

    /// Parses a width and a height.
    pub(super) fn parse_pair(self, text: &str) -> Result<[T; 2], String> {
        let Self { min, max } = self;
        let (width, height) = text.split_once(TIMES).ok_or_else(|| {
            format!("must be a width and a height from {min} to {max}, as in 1280x720")
        })?;
        let side = |text| self.parse(text).map_err(|error| format!("each side {error}"));
        Ok([side(width)?, side(height)?])
    }

    fn error_message(self) -> String {
        let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
        format!("must be a {kind} from {} to {}", self.min, self.max)
    }
}

impl Limits<u32> {
    /// A flag's value parser for a size such as `1280x720`.
    pub fn size_parser(self) -> impl Fn(&str) -> Result<UVec2, String> + Clone {
        move |text| self.parse_pair(text).map(UVec2::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_range() {
        for text in ["NaN", "inf", "-1", "2", "", "0,5"] {
            assert_eq!(
                Limits::new(0.0, 1.0).parse(text).unwrap_err(),
                "must be a number from 0 to 1"
            );
        }
        assert_eq!(
            Limits::new(1, 9).parse("1.5").unwrap_err(),
            "must be a whole number from 1 to 9"
        );
        assert_eq!(Limits::new(0.0, 1.0).parse(" 0.5"), Ok(0.5));
    }
}
