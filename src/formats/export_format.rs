//! The formats that a model can be written in.

use std::path::Path;

use super::WriteError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Glb,
    Fbx,
    Obj,
    Ply,
    Stl,
}

impl ExportFormat {
    pub const ALL: [Self; 5] = [Self::Glb, Self::Fbx, Self::Obj, Self::Ply, Self::Stl];

    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, WriteError> {
        let extension = super::extension(path);
        let format = Self::ALL.into_iter().find(|format| format.extension() == extension);
        format.ok_or_else(|| WriteError::UnknownFormat(path.to_owned()))
    }

    /// Whether one file can hold a whole chain.
    pub fn holds_levels(self) -> bool {
        matches!(self, Self::Glb | Self::Fbx)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Fbx => "fbx",
            Self::Obj => "obj",
            Self::Ply => "ply",
            Self::Stl => "stl",
        }
    }
}
