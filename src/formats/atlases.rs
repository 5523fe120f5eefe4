//! Impostors as two PNGs each, and one JSON file that says how they are laid out.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::output::UniqueStems;
use super::output_folder::{OutputFolder, replace_folder};
use super::{WriteError, images};
use crate::lod::Impostor;
use crate::mesh::Image;

pub struct Atlas<'a> {
    pub object: &'a str,
    pub impostor: &'a Impostor,
    /// The distance at which the impostor takes over, unless the thresholds leave it unused.
    pub distance: Option<f32>,
    pub screen_size: Option<f32>,
}

/// Writes the atlases and their layout, and returns the files. None of them may be among the
/// `inputs`.
pub fn write_atlases(
    folder: &Path,
    atlases: &[Atlas],
    inputs: &[PathBuf],
) -> Result<Vec<PathBuf>, WriteError> {
    replace_folder(folder, inputs, &[], |folder| {
        let mut stems = UniqueStems::default();
        let mut entries = Vec::new();
        for &Atlas { object, impostor, distance, screen_size } in atlases {
            let viewpoints = impostor.viewpoints;
            let view = |cell: glam::UVec2| {
                let [right, up, direction] = viewpoints.axes(cell).to_cols_array_2d();
                json!({ "column": cell.x, "row": cell.y, "direction": direction, "right": right, "up": up })
            };
            let mut entry = write_maps(folder, &stems.unique(object), impostor)?;
            entry["object"] = object.into();
            entry["distance"] = distance.into();
            entry["screen_size"] = screen_size.into();
            entry["views"] = viewpoints.cells().map(view).collect();
            entries.push(entry);
        }
        let document = json!({ "impostor_layout_version": 1, "impostors": entries });
        folder.write("layout.json", format!("{document:#}"))
    })
}

/// Writes an impostor's two maps, and returns what a shader needs to know of them.
pub(super) fn write_maps(
    folder: &mut OutputFolder,
    stem: &str,
    impostor: &Impostor,
) -> Result<Value, WriteError> {
    let mut entry = json!({
        "layout": impostor.viewpoints.layout,
        "grid": impostor.viewpoints.grid,
        "view_px": impostor.view_px(),
        "center": impostor.center,
        "half_side": impostor.half_side,
        "metallic": impostor.metallic,
        "roughness": impostor.roughness,
    });
    for (key, mips) in [("color", &impostor.color), ("normal_depth", &impostor.surface)] {
        let name = format!("{stem}_{key}.png");
        folder.write(&name, images::encode(&Image::new(key, mips[0].clone())).bytes)?;
        entry[key] = name.into();
    }
    Ok(entry)
}
