//! How model files are interpreted.

use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Limits, MAX_LEVELS};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportSettings {
    pub up: UpAxis,
    /// Multiplies every length, after the file's own units.
    pub unit_scale: f32,
    /// In degrees. Where an OBJ, PLY or FBX file has no normals, sharper edges stay hard.
    pub crease_angle: f32,
    pub objects: Grouping,
    pub replace_levels: Vec<LevelFile>,
}

impl ImportSettings {
    pub const UNIT_SCALE: Limits<f32> = Limits::new(1e-6, 1e6);
    pub const CREASE_ANGLE: Limits<f32> = Limits::new(0.0, 180.0);

    /// Names the first key whose value is out of range.
    pub fn check(&self) -> Result<(), String> {
        Self::UNIT_SCALE.check_key("unit_scale", [self.unit_scale])?;
        Self::CREASE_ANGLE.check_key("crease_angle", [self.crease_angle])?;
        LevelFile::LEVEL.check_key("level", self.replace_levels.iter().map(|file| file.level))
    }
}

impl Default for ImportSettings {
    fn default() -> Self {
        Self {
            up: UpAxis::Auto,
            unit_scale: 1.0,
            crease_angle: 60.0,
            objects: Grouping::Auto,
            replace_levels: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpAxis {
    /// What the file states; Y where it states nothing
    Auto,
    /// The file's X axis points up
    X,
    /// The file's Y axis points up
    Y,
    /// The file's Z axis points up, as in Blender, 3ds Max and most CAD
    Z,
}

/// How the meshes that a file draws only once are made into objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grouping {
    /// By node for HLOD over a model as authored, and otherwise whole
    Auto,
    /// Together they are one object, with one level at a time
    Whole,
    /// The file is a game level, and each of its top nodes an object
    Nodes,
}

/// A file that stands in for one level of an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelFile {
    /// The object's name, which a model of one object does not need.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    pub level: usize,
    pub file: PathBuf,
}

impl LevelFile {
    pub const LEVEL: Limits<usize> = Limits::new(0, MAX_LEVELS - 1);
}

impl FromStr for LevelFile {
    type Err = String;

    /// Reads `[OBJECT:]LEVEL=FILE`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (target, file) = text
            .split_once('=')
            .filter(|(_, file)| !file.is_empty())
            .ok_or("must be LEVEL=FILE or OBJECT:LEVEL=FILE, as in 2=rock_low.obj")?;
        let (object, level) = match target.rsplit_once(':') {
            Some((object, level)) => (Some(object.to_owned()), level),
            None => (None, target),
        };
        let level = Self::LEVEL.parse(level).map_err(|refusal| format!("the level {refusal}"))?;
        Ok(Self { object, level, file: file.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colons_may_stand_in_the_object_and_in_the_path() {
        let expected =
            LevelFile { object: Some("rig:Body".into()), level: 2, file: r"C:\a=b.obj".into() };
        assert_eq!(r"rig:Body:2=C:\a=b.obj".parse(), Ok(expected));
        assert!("99=a.obj".parse::<LevelFile>().unwrap_err().contains("0 to 15"));
    }
}
