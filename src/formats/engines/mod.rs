//! Exports for engines that do not read `MSFT_lod`: a glTF file for each level of each object, one
//! folder of textures, a data file, and a script that assembles them.
//!
//! Names from a model go into the data file alone, so no script can be broken by one.

mod levels;
mod units;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::output::UniqueStems;
use super::{WriteError, gltf, images, refuse_overwriting, write_atomically};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Model;
use crate::settings::{Engine, Settings, name_of};
pub use units::{ObjectSwitches, SwitchPoint};

/// The name of an engine's script, and its text with `{{placeholders}}`.
fn script(engine: Engine) -> (&'static str, &'static str) {
    macro_rules! template {
        ($name:literal) => {
            ($name, include_str!(concat!("../../../assets/engines/", $name)))
        };
    }
    match engine {
        Engine::Unity => template!("AssembleLods.cs"),
        Engine::Unreal => template!("assemble_lods.py"),
        Engine::Godot => template!("assemble_lods.gd"),
        Engine::Three => template!("lods.mjs"),
        Engine::Bevy => template!("lods.rs"),
    }
}

/// Fills `folder` from a model that holds its chains, with a [`ObjectSwitches`] for each of its objects.
/// Returns the files.
pub fn write(
    folder: &Path,
    model: &Model,
    all_switches: &[ObjectSwitches],
    engine: Engine,
    settings: &Settings,
) -> Result<Vec<PathBuf>, WriteError> {
    let mut folder = OutputFolder { path: folder, inputs: &model.files, files: Vec::new() };
    let textures = write_textures(&mut folder, model)?;
    let mut stems = UniqueStems::default();
    let mut objects = Vec::new();
    for (object, object_switches) in model.objects.iter().zip(all_switches) {
        let stem = stems.unique(&object.name);
        let mut entry = units::describe(object, object_switches, engine, settings);
        for (level, entry) in entry["levels"].as_array_mut().into_iter().flatten().enumerate() {
            let name = format!("{stem}_LOD{level}");
            let (level_model, images) =
                levels::level_as_model(model, object, level, &name, object_switches, engine);
            let images: Vec<_> = images.into_iter().map(|image| &textures[image][..]).collect();
            let buffer = format!("{name}.bin");
            let file = format!("{name}.gltf");
            let (text, binary) = gltf::to_text(&level_model, &buffer, &images)
                .map_err(|error| WriteError::Failed(folder.path.join(&file), error))?;
            folder.write(&buffer, &binary)?;
            folder.write(&file, text.as_bytes())?;
            entry["file"] = file.into();
        }
        objects.push(entry);
    }

    let display = settings.select.threshold_display;
    let transition = settings.transition;
    let data = json!({
        "name": model.name,
        "engine": name_of(engine),
        "fov_deg": display.fov_deg,
        "height_px": display.size.y,
        "cross_fade": units::cross_fades(transition),
        "fade_seconds": if transition.band.is_some() { 0.0 } else { transition.seconds },
        "objects": objects,
    });
    let data = data.to_string();
    let (name, template) = script(engine);
    let text = template
        .replace("{{fov_deg}}", &display.fov_deg.to_string())
        .replace("{{height_px}}", &display.size.y.to_string())
        .replace("{{identifier}}", &identifier(&model.name, &data));
    folder.write(name, text.as_bytes())?;
    // The data file is written last, so that it never names a file that a failure left out.
    folder.write("lods.json", data.as_bytes())?;
    Ok(folder.files)
}

/// What this engine's files cannot keep of a model with these chains, a sentence each.
pub fn losses(model: &Model, longest_chain: usize, engine: Engine) -> Vec<Diagnostic> {
    let is_unreal = engine == Engine::Unreal;
    let notes = [
        (
            is_unreal && model.objects.iter().any(levels::is_animated),
            Code::RestPoseOnly,
            "the Unreal script builds static meshes, so its level files hold the rest pose",
        ),
        (
            is_unreal && longest_chain > units::UNREAL_LEVELS,
            Code::EngineLevelLimit,
            "an Unreal mesh has at most 8 levels, so the coarser ones are left out",
        ),
        (
            model.placements.iter().any(|placement| units::is_sheared(placement.model_from_object)),
            Code::ShearedPlacement,
            "a placement is sheared, which an engine's transform can only come near to",
        ),
    ];
    let applying = notes.into_iter().filter(|(applies, ..)| *applies);
    applying.map(|(_, code, message)| Diagnostic::new(code, message)).collect()
}

/// Writes the model's images, and returns each one's path within the folder.
fn write_textures(folder: &mut OutputFolder, model: &Model) -> Result<Vec<String>, WriteError> {
    let mut stems = UniqueStems::default();
    let write = |image: &crate::mesh::Image| {
        let encoded = images::encode(image);
        let name = image.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = stems.unique(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        let file = format!("textures/{stem}.{}", encoded.format.extensions_str()[0]);
        folder.write(&file, &encoded.bytes).map(|()| file)
    };
    model.images.iter().map(write).collect()
}

/// An identifier for the script: the name, and a hash of the data. It must differ between exports,
/// since a Unity project's scripts share one namespace.
fn identifier(name: &str, data: &str) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(data.as_bytes()) as u32;
    format!("{}_{hash:08x}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

struct OutputFolder<'a> {
    path: &'a Path,
    inputs: &'a [PathBuf],
    files: Vec<PathBuf>,
}

impl OutputFolder<'_> {
    fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), WriteError> {
        let file = self.path.join(name);
        refuse_overwriting(&file, self.inputs)?;
        super::create_folder_of(&file)?;
        write_atomically(&file, |out| out.write_all(bytes))?;
        self.files.push(file);
        Ok(())
    }
}
