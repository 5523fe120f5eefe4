//! What the groups of flags share.

use std::fmt::Display;
use std::str::FromStr;

use clap::ValueEnum;

use crate::settings::Limits;

pub const TIMES: [char; 3] = ['x', 'X', '×'];

/// Reads a width and a height.
pub fn pair<T: Copy + PartialOrd + Display + FromStr>(
    text: &str,
    limits: Limits<T>,
) -> Result<[T; 2], String> {
    let Limits { min, max } = limits;
    let sides = text.split_once(TIMES).ok_or_else(|| {
        format!("must be a width and a height from {min} to {max}, as in 1280x720")
    })?;
    let side = |text| limits.parse(text).map_err(|refusal| format!("each side {refusal}"));
    Ok([side(sides.0)?, side(sides.1)?])
}

/// Overwrites each setting whose flag was given.
macro_rules! apply {
    ($($flag:expr => $setting:expr),+ $(,)?) => {
        $(if let Some(value) = $flag {
            $setting = value.into();
        })+
    };
}
pub(super) use apply;

#[derive(Clone, Copy, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

impl From<Switch> for bool {
    fn from(switch: Switch) -> Self {
        matches!(switch, Switch::On)
    }
}
