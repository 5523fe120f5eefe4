//! Exports for engines that do not read `MSFT_lod`: the whole asset with its levels, a data file,
//! and a script that sets the switch points. Each level is a file of its own as well.
//!
//! Names from a model go into the data file alone, so no script can be broken by one.

mod asset;
mod support;
mod units;
mod unreal;

use std::path::{Path, PathBuf};

use glam::{Affine3A, Vec3};
use serde_json::{Value, json};

use self::asset::AssetScene;
use self::support::{EngineSupport, Template};
use super::export_scene::{ExportScene, LevelLayout};
use super::gltf::{ExternalFiles, GltfFile};
use super::images::{self, ImageFile, ImageFiles};
use super::level_model::{self, LevelPose};
use super::output::UniqueStems;
use super::output_folder::{OutputFolder, replace_folder};
use super::{WriteError, atlases};
use crate::mesh::Model;
use crate::settings::{Engine, Settings, Transition, TransitionSettings, name_of};
pub use support::losses;
pub use units::{ObjectSwitches, SwitchPoint};

const DATA_FILE: &str = "lods.json";

/// Import settings for an impostor's map. Godot's own would change the texels where alpha is low,
/// and make no mips.
const GODOT_ATLAS_IMPORT: &str = "[remap]\n\nimporter=\"texture\"\n\n[params]\n\ncompress/mode=0\n\
    mipmaps/generate=true\nprocess/fix_alpha_border=false\ndetect_3d/compress_to=0\n";

/// Replaces the folder at `path`. The model holds its chains, and has an [`ObjectSwitches`] for each
/// of its objects. Returns the files.
pub fn write(
    path: &Path,
    mut model: Model,
    mut all_switches: Vec<ObjectSwitches>,
    engine: Engine,
    settings: &Settings,
) -> Result<Vec<PathBuf>, WriteError> {
    let support = EngineSupport::of(engine);
    fit_to_engine(&mut model, &mut all_switches, &support);
    replace_folder(path, &model.files, &earlier_files(path), |folder| {
        let mut writer = FolderWriter {
            textures: write_textures(folder, &model)?,
            model_from_node: model.rig.rest_pose().model_from_node,
            folder,
            model: &model,
            engine,
            support,
            settings,
            stems: UniqueStems::default(),
        };
        writer.write_all(&all_switches)
    })
}

/// The number that each switch has in the engine's inspector, for an object of this size.
pub fn switch_values(
    switch_points: &[SwitchPoint],
    longest_side: f32,
    radius: f32,
    engine: Engine,
    settings: &Settings,
) -> Vec<f32> {
    let fades = EngineSupport::of(engine).cross_fades(settings.transition);
    units::switch_values(switch_points, longest_side, radius, fades, engine, settings)
}

/// The transition that an engine will draw in place of this one.
pub fn transition_in(engine: Engine, transition: TransitionSettings) -> Transition {
    let fades = EngineSupport::of(engine).cross_fades(transition);
    if fades { Transition::Dither } else { Transition::Hard }
}

/// Drops what the engine cannot take. [`losses`] warns of it.
fn fit_to_engine(model: &mut Model, all_switches: &mut [ObjectSwitches], support: &EngineSupport) {
    for (object, switches) in model.objects.iter_mut().zip(all_switches) {
        object.levels.truncate(support.max_levels);
        if support.impostor_files.is_empty() {
            switches.impostor = None;
            switches.switch_points.truncate(object.levels.len() - 1);
        }
    }
    for image in model.images.iter_mut().filter(|_| !support.reads_ktx2) {
        image.ktx2 = None;
    }
}

/// The files that an earlier export wrote to a folder.
fn earlier_files(folder: &Path) -> Vec<String> {
    let bytes = std::fs::read(folder.join(DATA_FILE)).unwrap_or_default();
    let mut data: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    data.get_mut("files")
        .and_then(|files| serde_json::from_value(files.take()).ok())
        .unwrap_or_default()
}

/// Writes the model's images, and returns each one's paths within the folder.
fn write_textures(
    folder: &mut OutputFolder,
    model: &Model,
) -> Result<Vec<ImageFiles<String>>, WriteError> {
    let mut stems = UniqueStems::default();
    let mut paths = Vec::new();
    for image in &model.images {
        let stem = stems.unique(images::stem(image));
        let write = |file: ImageFile| {
            let path = format!("textures/{stem}.{}", file.extension);
            folder.write(&path, file.bytes).map(|()| path)
        };
        paths.push(images::files(image).map(write).transpose()?);
    }
    Ok(paths)
}

struct FolderWriter<'a, 'b> {
    folder: &'a mut OutputFolder<'b>,
    model: &'a Model,
    model_from_node: Vec<Affine3A>,
    engine: Engine,
    support: EngineSupport,
    settings: &'a Settings,
    textures: Vec<ImageFiles<String>>,
    stems: UniqueStems,
}

impl FolderWriter<'_, '_> {
    fn write_all(&mut self, all_switches: &[ObjectSwitches]) -> Result<(), WriteError> {
        let model = self.model;
        let asset = AssetScene::new(model, all_switches, self.engine);
        let AssetScene { scene, mut groups } = asset.map_err(|error| self.folder.failed(error))?;
        let asset_file = self.write_asset(&scene)?;
        drop(scene);
        let mut objects = Vec::new();
        for (index, switches) in all_switches.iter().enumerate() {
            let mut entry = self.write_object(index, switches)?;
            let entries = entry["placements"].as_array_mut().into_iter().flatten();
            for (entry, &(placement, _)) in entries.zip(&switches.placements) {
                entry["groups"] = std::mem::take(&mut groups[placement]).into();
            }
            objects.push(entry);
        }

        let display = self.settings.select.threshold_display;
        let transition = self.settings.transition;
        let helper_name = |helper: &crate::mesh::HelperMesh| &model.rig.nodes[helper.node].name;
        let mut data = json!({
            "name": model.name,
            "engine": name_of(self.engine),
            "file": asset_file,
            "fov_deg": display.fov_deg,
            "height_px": display.size.y,
            "cross_fade": self.support.cross_fades(transition),
            "fade_seconds": if transition.band.is_some() { 0.0 } else { transition.seconds },
            "collision_meshes": model.helpers.iter().map(helper_name).collect::<Vec<_>>(),
            "objects": objects,
        });
        let identifier = identifier(&model.name, &data);
        self.write_template(self.support.script, &identifier)?;
        if all_switches.iter().any(|switches| switches.impostor.is_some()) {
            for &template in self.support.impostor_files {
                self.write_template(template, &identifier)?;
            }
        }
        data["files"] = json!(self.folder.names);
        self.folder.write(DATA_FILE, data.to_string())
    }

    /// Returns the file's name.
    fn write_asset(&mut self, scene: &ExportScene) -> Result<String, WriteError> {
        // No level's file can have this name, since theirs end in a number.
        let stem = format!("{}_lods", UniqueStems::default().unique(&self.model.name));
        if self.engine != Engine::Unity {
            return self.write_gltf(&stem, self.model, scene, self.textures.clone());
        }
        // Unity takes every image file for sRGB colour, but glTFast decodes embedded ones itself.
        let name = format!("{stem}.glb");
        let mut bytes = Vec::new();
        let written = GltfFile::new(self.model, scene, None).write_glb(&mut bytes);
        written.map_err(|error| self.folder.failed(error))?;
        self.folder.write(&name, bytes).map(|()| name)
    }

    /// Writes an object's level files and its impostor, and returns its entry in the data file.
    fn write_object(
        &mut self,
        index: usize,
        switches: &ObjectSwitches,
    ) -> Result<Value, WriteError> {
        let object = &self.model.objects[index];
        let stem = self.stems.unique(&object.name);
        let pivot = level_model::pivot(self.model, object, &self.model_from_node);
        let fades = self.support.cross_fades(self.settings.transition);
        let mut entry =
            units::describe(self.model, index, switches, pivot, fades, self.engine, self.settings);
        let pose = LevelPose {
            pivot,
            node_origin: match self.engine {
                Engine::Bevy => switches.sphere.center - pivot,
                _ => Vec3::ZERO,
            },
            keeps_rig: object.is_animated() && self.engine != Engine::Unreal,
        };
        for level in 0..object.levels.len() {
            entry["levels"][level]["file"] = self.write_level(index, level, &stem, &pose)?.into();
        }

        if let Some(impostor) = &switches.impostor {
            let mut own =
                atlases::write_maps(self.folder, &format!("textures/{stem}_impostor"), impostor)?;
            own["center"] = json!(impostor.center - pivot);
            own["switch"] = entry["levels"].as_array_mut().and_then(Vec::pop).unwrap_or_default();
            for map in
                ["color", "normal_depth"].into_iter().filter(|_| self.engine == Engine::Godot)
            {
                let file = own[map].as_str().unwrap_or_default();
                self.folder.write(&format!("{file}.import"), GODOT_ATLAS_IMPORT)?;
            }
            entry["impostor"] = own;
        }
        Ok(entry)
    }

    /// Returns the file's name.
    fn write_level(
        &mut self,
        object: usize,
        level: usize,
        stem: &str,
        pose: &LevelPose,
    ) -> Result<String, WriteError> {
        let name = format!("{stem}_LOD{level}");
        let (mut model, images) =
            level_model::level_as_model(self.model, object, level, &name, pose);
        if self.engine == Engine::Unreal && level == 0 {
            let pivot = Affine3A::from_translation(pose.pivot);
            unreal::add_hulls_and_sockets(&mut model, self.model, object, pivot);
        }
        let scene = ExportScene::new(&model, LevelLayout::MsftLod);
        let scene = scene.map_err(|error| self.folder.failed(error))?;
        let textures = images.into_iter().map(|image| self.textures[image as usize].clone());
        self.write_gltf(&name, &model, &scene, textures.collect())
    }

    /// Writes a `.gltf` and a `.bin` file, and returns the first one's name.
    fn write_gltf(
        &mut self,
        stem: &str,
        model: &Model,
        scene: &ExportScene,
        textures: Vec<ImageFiles<String>>,
    ) -> Result<String, WriteError> {
        let [name, buffer] = ["gltf", "bin"].map(|extension| format!("{stem}.{extension}"));
        let external = ExternalFiles { buffer: &buffer, images: &textures };
        let GltfFile { document, binary } = GltfFile::new(model, scene, Some(external));
        self.folder.write(&buffer, binary)?;
        self.folder.write(&name, document.to_string()).map(|()| name)
    }

    fn write_template(
        &mut self,
        (name, text): Template,
        identifier: &str,
    ) -> Result<(), WriteError> {
        let display = self.settings.select.threshold_display;
        let text = text
            .replace("{{fov_deg}}", &display.fov_deg.to_string())
            .replace("{{height_px}}", &display.size.y.to_string())
            .replace("{{identifier}}", identifier);
        self.folder.write(name, text)
    }
}

/// An identifier for the script: the name, and a hash of the data. It must differ between exports,
/// since a Unity project's scripts share one namespace.
fn identifier(name: &str, data: &Value) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(data.to_string().as_bytes()) as u32;
    format!("{}_{hash:08x}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}
