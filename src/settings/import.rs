//! How model files are interpreted.

use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Choice, Heading, Limits, MAX_LEVELS, Value, settings};

settings! {
    pub struct ImportSettings in settings.import, invalidates Levels {
        /// Which of the file's axes points up.
        up: UpAxis = UpAxis::Auto =>
            flag(Heading::Import, "--up AXIS"), ignore_case(), label("Up axis");
        /// Multiply every length by this: 0.001 turns millimetres into metres.
        unit_scale: f32 = 1.0 =>
            range(1e-6, 1e6), flag(Heading::Import, "--unit-scale FACTOR"), label("Unit scale"), unit("×");
        /// Where an OBJ, PLY or FBX file has no normals, edges sharper than this stay hard.
        crease_angle: f32 = 60.0 =>
            range(0.0, 180.0), flag(Heading::Import, "--crease-angle DEG"), label("Crease angle"),
            unit("°");
        /// How meshes that are drawn once are made into objects.
        objects: Grouping = Grouping::Auto =>
            flag(Heading::Import, "--objects OBJECTS"), label("Objects");
        /// Take one level from a file. Name the object if there are several. May be repeated.
        replace_levels: Vec<LevelFile> = Vec::new() =>
            flag(Heading::Import, "--replace-level [OBJECT:]LEVEL=FILE");
        /// Read a texture from another file. Other missing ones are looked for beside it. May be repeated.
        relink_textures: Vec<TextureLink> = Vec::new() =>
            flag(Heading::Import, "--relink TEXTURE=FILE");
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

impl Choice for UpAxis {}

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

impl Choice for Grouping {}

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

    pub fn is_for(&self, object: &str) -> bool {
        self.object.as_ref().is_none_or(|own| own == object)
    }
}

impl Value for LevelFile {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        Self::LEVEL.check_key("level", [self.level])
    }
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
        let level = Self::LEVEL.parse(level).map_err(|error| format!("the level {error}"))?;
        Ok(Self { object, level, file: file.into() })
    }
}

/// A file that stands in for a texture that a model refers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextureLink {
    /// The texture's path as the model gives it, or the end of that path.
    pub texture: String,
    pub file: PathBuf,
}

impl TextureLink {
    pub fn replaces(&self, reference: &str) -> bool {
        let path = |text: &str| PathBuf::from(text.trim().replace('\\', "/").to_lowercase());
        path(reference).ends_with(path(&self.texture))
    }
}

impl Value for TextureLink {
    type Number = ();

    fn validate(&self, _: &str, _: Option<Limits<()>>) -> Result<(), String> {
        if self.texture.trim().is_empty() { Err("texture must be a name".into()) } else { Ok(()) }
    }
}

impl FromStr for TextureLink {
    type Err = String;

    /// Reads `TEXTURE=FILE`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (texture, file) = text
            .split_once('=')
            .filter(|(texture, file)| !texture.is_empty() && !file.is_empty())
            .ok_or("must be TEXTURE=FILE, as in bark.png=textures/bark_2k.png")?;
        Ok(Self { texture: texture.into(), file: file.into() })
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
