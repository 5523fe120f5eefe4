//! The formats that a model can be written in.

use std::path::Path;

use super::WriteError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Glb,
    Obj,
    Ply,
    Stl,
}

impl ExportFormat {
    pub const ALL: [Self; 4] = [Self::Glb, Self::Obj, Self::Ply, Self::Stl];

    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, WriteError> {
        let extension = super::extension(path);
        let format = Self::ALL.into_iter().find(|format| format.extension() == extension);
        format.ok_or_else(|| WriteError::UnknownFormat(path.to_owned()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Obj => "obj",
            Self::Ply => "ply",
            Self::Stl => "stl",
        }
    }
}
