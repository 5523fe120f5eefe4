//! Readers and writers, with a file or folder for each format.
//!
//! A reader fills a [`SourceFile`], the file as its format describes it. [`assemble`] sorts that into
//! objects and placements, in the same way for every format.

mod assemble;
mod atlases;
mod binding;
mod camera_path;
pub mod engines;
mod environment;
mod error;
mod export_format;
mod export_scene;
mod fbx;
mod features;
mod flatten;
mod gltf;
mod heightmap;
mod helper_names;
mod images;
mod inputs;
mod legacy_material;
mod level_files;
mod level_model;
mod level_names;
mod limits;
mod lodc;
mod obj;
mod origin;
mod output;
mod output_folder;
mod ply;
mod polygons;
mod profile;
mod source;
mod stl;
#[cfg(test)]
mod tests;
mod tileset;
mod workspace;

use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Model;
use crate::settings::ImportSettings;
pub use atlases::{Atlas, write_atlases};
pub use camera_path::{read_camera_path, write_camera_path};
pub use environment::read_environment;
use error::Fault;
pub use error::{ReadError, WriteError};
pub use export_format::ExportFormat;
pub use heightmap::{HEIGHTMAP_EXTENSIONS, is_heightmap, read_heightmap};
pub use level_files::{chain_of_file, level_files_of};
pub use limits::MAX_COORDINATE;
pub use lodc::{is_cluster_file, read_clusters, write_clusters};
pub use output::{
    create_folder_of, refuse_overwriting, remove_temporary_files, safe_file_name, write_atomically,
    write_png, write_together,
};
pub use profile::{ProfileError, profile_names, read_profile, save_profile, user_profile_folder};
use source::SourceFile;
pub use tileset::{
    ProxyTile, Tileset, is_tileset, read_tile, read_tileset_with_scene, scene_of_tileset,
    write_tile, write_tileset,
};
pub use workspace::{is_workspace, read_workspace, resolve_referenced_files, write_workspace};

/// The extensions that [`read_model`] takes, in any letter case.
pub const MODEL_EXTENSIONS: &[&str] = &["gltf", "glb", "obj", "ply", "stl", "fbx"];

/// Whether a file is named as one that [`read_model`] takes.
pub fn is_model(path: &Path) -> bool {
    MODEL_EXTENSIONS.contains(&extension(path).as_str())
}

/// The size of a model's geometry on disk, as far as it shows without reading the model.
pub fn stored_bytes(path: &Path) -> u64 {
    let own = path.metadata().map_or(0, |metadata| metadata.len());
    // A `.gltf` file of 16 MiB or more is taken to embed its buffers.
    let has_buffers_beside = extension(path) == "gltf" && path.is_file() && own < 16 << 20;
    if has_buffers_beside { own.max(gltf::buffer_bytes(path).unwrap_or(0)) } else { own }
}

/// Reads a model with its textures, its authored levels and any that `settings` replace.
pub fn read_model(path: &Path, settings: &ImportSettings) -> Result<Model, ReadError> {
    if is_tileset(path) {
        return Ok(read_tileset_with_scene(path, settings)?.0);
    }
    let mut model = read_one_file(path, settings)?;
    level_files::add_siblings(&mut model, path, settings)?;
    level_files::add_replacements(&mut model, path, settings)?;
    Ok(model)
}

/// Applies to a workspace the settings that its inputs were baked with.
pub fn adopt_baked_settings(workspace: &mut crate::scene::Workspace) -> Result<(), ReadError> {
    if workspace.inputs.iter().any(|input| is_cluster_file(input)) {
        workspace.settings.represent_as(crate::settings::Representation::Clusters);
    }
    tileset::adopt_tileset_settings(workspace)
}

fn read_one_file(path: &Path, settings: &ImportSettings) -> Result<Model, ReadError> {
    let read = || {
        let reader = match extension(path).as_str() {
            "gltf" | "glb" => gltf::read,
            "obj" => obj::read,
            "ply" => ply::read,
            "stl" => stl::read,
            "fbx" => fbx::read,
            "lodc" => return Err(Fault::OnlyViewed("a cluster file")),
            _ if is_heightmap(path) => return Err(Fault::OnlyViewed("a heightmap")),
            _ => return Err(Fault::UnknownFormat),
        };
        let mut source = SourceFile::new(path, settings);
        let bytes = source.inputs.read_model_file()?;
        reader(&bytes, &mut source)?;
        drop(bytes);
        assemble::assemble(source, settings.objects)
    };
    read().map_err(|fault| ReadError { path: path.to_owned(), fault })
}

/// Writes a model in the format that the extension names. [`losses`] says what that leaves out.
pub fn write_model(path: &Path, model: &Model) -> Result<(), WriteError> {
    let format = ExportFormat::of(path)?;
    refuse_overwriting(path, &model.files)?;
    match format {
        ExportFormat::Glb => gltf::write(path, model),
        ExportFormat::Fbx => fbx::write(path, model),
        ExportFormat::Obj => obj::write(path, model),
        ExportFormat::Ply => ply::write(path, model),
        ExportFormat::Stl => stl::write(path, model),
    }
}

/// Refuses what [`write_model`] would refuse for its name alone, before any long work is done.
pub fn check_destination(path: &Path, inputs: &[PathBuf]) -> Result<(), WriteError> {
    ExportFormat::of(path)?;
    refuse_overwriting(path, inputs)
}

/// What [`write_model`] cannot keep of this model in this format.
pub fn losses(path: &Path, model: &Model) -> Option<Diagnostic> {
    let format = ExportFormat::of(path).ok()?;
    let kept = match format {
        ExportFormat::Glb => return None,
        ExportFormat::Fbx => fbx::SUPPORTED_FEATURES,
        ExportFormat::Obj => obj::SUPPORTED_FEATURES,
        ExportFormat::Ply => ply::SUPPORTED_FEATURES,
        ExportFormat::Stl => stl::SUPPORTED_FEATURES,
    };
    let names = features::names(model, |feature| !kept.contains(feature));
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "{} leaves out what a GLB would keep: {}",
        format.extension().to_uppercase(),
        names.join(", ")
    );
    Some(Diagnostic::new(Code::FormatLoss, message).in_file(path))
}

/// A file in the folder of real models. Tests that need one are ignored unless `LODSCOPE_MODELS`
/// names that folder.
#[cfg(test)]
pub fn real_model(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LODSCOPE_MODELS").expect("LODSCOPE_MODELS is set")).join(path)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
