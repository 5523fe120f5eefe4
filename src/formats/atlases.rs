//! Impostors as two PNGs each, and one JSON file that says how they are laid out.

use std::io;
use std::path::{Path, PathBuf};

use image::codecs::png::PngEncoder;
use serde_json::json;

use super::output::UniqueStems;
use super::{WriteError, create_folder_of, refuse_overwriting, write_atomically};
use crate::lod::Impostor;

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
    let mut stems = UniqueStems::default();
    let mut images = Vec::new();
    let mut entries = Vec::new();
    for &Atlas { object, impostor, distance, screen_size } in atlases {
        let stem = stems.unique(object);
        let viewpoints = impostor.viewpoints;
        let [color, surface] = ["color", "normal_depth"].map(|map| format!("{stem}_{map}.png"));
        let view = |cell: glam::UVec2| {
            let [right, up, direction] = viewpoints.axes(cell).to_cols_array_2d();
            json!({ "column": cell.x, "row": cell.y, "direction": direction, "right": right, "up": up })
        };
        entries.push(json!({
            "object": object,
            "color": color,
            "normal_depth": surface,
            "layout": viewpoints.layout,
            "grid": viewpoints.grid,
            "view_px": impostor.view_px(),
            "center": impostor.center,
            "half_side": impostor.half_side,
            "metallic": impostor.metallic,
            "roughness": impostor.roughness,
            "distance": distance,
            "screen_size": screen_size,
            "views": viewpoints.cells().map(view).collect::<Vec<_>>(),
        }));
        images.push((folder.join(color), &impostor.color[0]));
        images.push((folder.join(surface), &impostor.surface[0]));
    }

    let layout = folder.join("layout.json");
    let files: Vec<_> = images.iter().map(|(file, _)| file).chain([&layout]).cloned().collect();
    for file in &files {
        refuse_overwriting(file, inputs)?;
    }
    create_folder_of(&layout)?;
    for (file, image) in &images {
        write_atomically(file, |out| {
            image.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other)
        })?;
    }
    let document = json!({ "impostor_layout_version": 1, "impostors": entries });
    write_atomically(&layout, |out| Ok(serde_json::to_writer_pretty(out, &document)?))?;
    Ok(files)
}
