//! How to read a model, and how to simplify it.

use serde::de::DeserializeOwned;

use super::Error;
use crate::pipeline::simplify;
use crate::settings::{ChainSettings, ImportSettings};

/// How to interpret a model file.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions(pub(super) ImportSettings);

/// How to simplify, and which levels a chain has.
#[derive(Clone, Debug, Default)]
pub struct Options(pub(super) ChainSettings);

/// How far to simplify a whole model. Repeated objects count once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// At most this many triangles.
    Triangles(usize),
    /// At most this share of the triangles.
    Ratio(f32),
    /// As few triangles as keep the measured error within this, in the model's units.
    Error(f32),
}

impl ImportOptions {
    /// Reads options such as `up = "z"` and `unit_scale = 0.001`. `docs/reference.md` lists the
    /// keys.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        parse(text, ImportSettings::check).map(Self)
    }
}

impl Options {
    /// Reads options such as `simplify.quality = "fast"`. `docs/simplification.md` lists the keys.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        parse(text, ChainSettings::check).map(Self)
    }
}

fn parse<T: DeserializeOwned>(text: &str, check: fn(&T) -> Result<(), String>) -> Result<T, Error> {
    let settings = toml::from_str(text).map_err(|error| Error::Invalid(error.message().into()))?;
    check(&settings).map_err(Error::Invalid)?;
    Ok(settings)
}

impl Target {
    pub(super) fn checked(self) -> Result<simplify::Target, Error> {
        let target = match self {
            Self::Triangles(count) => {
                ChainSettings::TRIANGLES.check(count).map(simplify::Target::Triangles)
            }
            Self::Ratio(ratio) => ChainSettings::SHARE.check(ratio).map(simplify::Target::Ratio),
            Self::Error(error) => ChainSettings::ERROR.check(error).map(simplify::Target::Error),
        };
        target.map_err(|reason| Error::Invalid(format!("the target {reason}")))
    }
}
