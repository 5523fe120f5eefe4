//! The types that a setting can have, and how each is validated.

use std::collections::BTreeMap;

use clap::ValueEnum;
use glam::{UVec2, Vec2};

use super::{AnySetting, Limits};

/// The type of a setting.
pub trait Value: Clone + PartialEq + 'static {
    /// The type of the numbers that the setting's limits apply to, or `()` if it takes no limits.
    type Number: Copy + Sync;
    /// The settings within a group. Other values have none.
    const MEMBERS: &[&dyn AnySetting] = &[];

    /// Returns an error that names `key`, or a key within the value.
    fn validate(&self, _key: &str, _limits: Option<Limits<Self::Number>>) -> Result<(), String> {
        Ok(())
    }
}

/// An enum that a setting chooses from. A variant's doc line is its help and its tooltip.
pub trait Choice: ValueEnum + Copy + PartialEq + Send + Sync + 'static {}

impl<T: Choice> Value for T {
    type Number = ();
}

impl Value for bool {
    type Number = ();
}

impl Value for String {
    type Number = ();
}

impl Value for std::path::PathBuf {
    type Number = ();
}

macro_rules! numeric_values {
    ($($type:ty: $number:ty = $numbers:expr;)+) => {$(
        impl Value for $type {
            type Number = $number;

            fn validate(&self, key: &str, limits: Option<Limits<$number>>) -> Result<(), String> {
                limits.map_or(Ok(()), |limits| limits.check_key(key, $numbers(*self)))
            }
        }
    )+};
}

numeric_values! {
    f32: f32 = Some;
    u32: u32 = Some;
    u64: u64 = Some;
    usize: usize = Some;
    Vec2: f32 = <[f32; 2]>::from;
    UVec2: u32 = <[u32; 2]>::from;
}

impl<T: Value> Value for Option<T> {
    type Number = T::Number;

    fn validate(&self, key: &str, limits: Option<Limits<T::Number>>) -> Result<(), String> {
        self.as_ref().map_or(Ok(()), |value| value.validate(key, limits))
    }
}

impl<T: Value> Value for Vec<T> {
    type Number = T::Number;

    fn validate(&self, key: &str, limits: Option<Limits<T::Number>>) -> Result<(), String> {
        self.iter().try_for_each(|value| value.validate(key, limits))
    }
}

impl<T: Value> Value for BTreeMap<String, T> {
    type Number = T::Number;

    fn validate(&self, key: &str, limits: Option<Limits<T::Number>>) -> Result<(), String> {
        self.values().try_for_each(|value| value.validate(key, limits))
    }
}

/// A variant's name, as it is typed after its flag.
pub fn name_of(variant: impl ValueEnum) -> String {
    variant.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
