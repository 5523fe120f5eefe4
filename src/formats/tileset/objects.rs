//! The tiles below the leaves, which hold the real objects at level 0.
//!
//! A leaf has a tile for each of its objects. Such a tile is only a list of nodes: the meshes and
//! the textures are files in `objects/`, which all tiles share.

use std::path::Path;

use glam::Affine3A;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::formats::export_scene::{ExportScene, LevelLayout};
use crate::formats::gltf::{ExternalFiles, GltfFile};
use crate::formats::images::{self, ImageFile, ImageFiles};
use crate::formats::level_model::level_as_model;
use crate::formats::{WriteError, create_folder_of, write_atomically};
use crate::mesh::{Model, Node};

pub struct ObjectTileWriter<'a> {
    /// The tileset's own file.
    tileset: &'a Path,
    model: &'a Model,
    /// Each image's paths from a tile.
    textures: Vec<ImageFiles<String>>,
    /// The document of each object that has been written, whose one node draws it at the origin.
    documents: FxHashMap<usize, Value>,
}

fn save(tileset: &Path, name: &str, bytes: &[u8]) -> Result<String, WriteError> {
    let file = tileset.with_file_name("").join(name);
    create_folder_of(&file)?;
    write_atomically(&file, |out| out.write_all(bytes))?;
    Ok(format!("../{name}"))
}

/// Saves a file under its hash, so that tilesets in one folder cannot replace each other's. Returns
/// its path from a tile.
fn save_shared(tileset: &Path, extension: &str, bytes: &[u8]) -> Result<String, WriteError> {
    let hash = xxhash_rust::xxh3::xxh3_64(bytes);
    save(tileset, &format!("objects/{hash:016x}.{extension}"), bytes)
}

impl<'a> ObjectTileWriter<'a> {
    pub fn new(tileset: &'a Path, model: &'a Model) -> Result<Self, WriteError> {
        let mut textures = Vec::new();
        for image in &model.images {
            let save = |file: ImageFile| save_shared(tileset, file.extension, &file.bytes);
            textures.push(images::files(image).map(save).transpose()?);
        }
        Ok(Self { tileset, model, textures, documents: FxHashMap::default() })
    }

    /// Writes a tile of one object's instances to `uri`.
    pub fn write(
        &mut self,
        uri: &str,
        object: usize,
        instances: impl Iterator<Item = Affine3A>,
    ) -> Result<(), WriteError> {
        if !self.documents.contains_key(&object) {
            let document = self.write_object(object)?;
            self.documents.insert(object, document);
        }
        let mut document = self.documents[&object].clone();
        let node = |instance| {
            let Node { translation, rotation, scale, .. } = Node::from_matrix(instance);
            json!({ "mesh": 0, "translation": translation, "rotation": rotation, "scale": scale })
        };
        let nodes: Vec<_> = instances.map(node).collect();
        document["scenes"][0]["nodes"] = (0..nodes.len()).collect();
        document["nodes"] = nodes.into();
        let mut bytes = Vec::new();
        let written = GltfFile { document, binary: Vec::new() }.write_glb(&mut bytes);
        written.map_err(|error| WriteError::Failed(uri.into(), error))?;
        save(self.tileset, uri, &bytes).map(drop)
    }

    fn write_object(&self, object: usize) -> Result<Value, WriteError> {
        let name = &self.model.objects[object].name;
        let (model, images) = level_as_model(self.model, object, 0, name, &Default::default());
        let scene = ExportScene::new(&model, LevelLayout::MsftLod);
        let scene = scene.map_err(|error| WriteError::Failed(self.tileset.into(), error))?;
        let images: Vec<_> =
            images.iter().map(|&own| self.textures[own as usize].clone()).collect();
        let external = ExternalFiles { buffer: "", images: &images };
        let GltfFile { mut document, binary } = GltfFile::new(&model, &scene, Some(external));
        document["buffers"][0]["uri"] = save_shared(self.tileset, "bin", &binary)?.into();
        Ok(document)
    }
}
