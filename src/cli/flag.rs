//! What the groups of flags share.

use clap::ValueEnum;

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
