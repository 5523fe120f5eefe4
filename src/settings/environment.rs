//! What surrounds the scene and lights it, beside the sun.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Value;

pub const ENVIRONMENT_EXTENSIONS: &[&str] = &["hdr", "exr"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Environment {
    /// A gradient that the shaders calculate.
    #[default]
    Sky,
    /// A dim room with soft boxes, whose reflections show normals and roughness.
    Studio,
    /// An equirectangular HDR or EXR image.
    File(PathBuf),
}

impl Environment {
    pub fn file_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(file) = self { Some(file) } else { None }
    }
}

impl Value for Environment {
    type Number = ();
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let file = PathBuf::from(text);
        let extension = file.extension().unwrap_or_default();
        match text {
            "sky" => Ok(Self::Sky),
            "studio" => Ok(Self::Studio),
            _ if ENVIRONMENT_EXTENSIONS
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known)) =>
            {
                Ok(Self::File(file))
            }
            _ => Err("must be sky, studio, or a file whose name ends in .hdr or .exr".into()),
        }
    }
}

impl TryFrom<String> for Environment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Environment> for String {
    fn from(environment: Environment) -> Self {
        match environment {
            Environment::Sky => "sky".into(),
            Environment::Studio => "studio".into(),
            Environment::File(file) => file.display().to_string(),
        }
    }
}
