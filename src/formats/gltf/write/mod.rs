//! Writes GLB and glTF.

mod materials;
mod meshes;
mod rig;
mod scene;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK, schema};
use crate::formats::export_scene::{ExportScene, LevelLayout};
use crate::formats::images::ImageFiles;
use crate::formats::{WriteError, write_atomically};
use crate::mesh::Model;

/// The `target` of a buffer view of vertex attributes.
const ARRAY_BUFFER: u32 = 34962;
/// The `target` of a buffer view of indices.
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Writes a GLB, with `MSFT_lod` where an object has several levels.
pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    write_atomically(path, |out| {
        let scene = ExportScene::new(model, LevelLayout::MsftLod)?;
        let mut glb = GltfBuilder::of(model, &scene, None);
        for group in &scene.groups {
            scene::add_msft_lod(&mut glb, group, model);
        }
        glb.finish(model).write_glb(out)
    })
}

/// A glTF document and its binary buffer.
pub struct GltfFile {
    pub document: Value,
    pub binary: Vec<u8>,
}

/// The files beside a document, by their paths from it.
pub struct ExternalFiles<'a> {
    /// Where [`GltfFile::binary`] is to be saved.
    pub buffer: &'a str,
    /// For each of the model's images.
    pub images: &'a [ImageFiles<String>],
}

impl GltfFile {
    /// A file in which the levels are plain nodes. Without `external`, it holds everything, and is
    /// to be written as a GLB.
    pub fn new(model: &Model, scene: &ExportScene, external: Option<ExternalFiles>) -> Self {
        let images = external.as_ref().map(|files| files.images);
        let mut file = GltfBuilder::of(model, scene, images).finish(model);
        if let Some(files) = external {
            file.document["buffers"][0]["uri"] = uri(files.buffer).into();
        }
        file
    }

    pub fn write_glb(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut json = serde_json::to_vec(&self.document)?;
        json.resize(json.len().next_multiple_of(4), b' ');
        let mut chunks = vec![(JSON_CHUNK, &json), (BINARY_CHUNK, &self.binary)];
        chunks.retain(|(_, chunk)| !chunk.is_empty());

        let length = 12 + chunks.iter().map(|(_, chunk)| 8 + chunk.len()).sum::<usize>();
        let length = u32::try_from(length)
            .map_err(|_| io::Error::other("a GLB file cannot hold more than 4 GiB"))?;
        out.write_all([GLB_MAGIC, 2u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
        for (kind, chunk) in chunks {
            out.write_all([(chunk.len() as u32).to_le_bytes(), kind].as_flattened())?;
            out.write_all(chunk)?;
        }
        Ok(())
    }
}

/// A glTF document and its binary buffer, while they are being written.
#[derive(Default)]
struct GltfBuilder {
    /// The document's top-level arrays, and the `lights` and `variants` of its extensions.
    lists: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
    extensions: BTreeSet<String>,
    /// Whether a KTX2 texture has no fallback.
    requires_ktx2: bool,
}

impl GltfBuilder {
    /// The images are embedded, unless their paths are given.
    fn of(model: &Model, scene: &ExportScene, image_paths: Option<&[ImageFiles<String>]>) -> Self {
        let mut glb = Self::default();
        let images = match image_paths {
            None => materials::embed_images(&mut glb, &model.images),
            Some(paths) => {
                let mut refer = |path: String| glb.push("images", json!({ "uri": uri(&path) }));
                paths.iter().map(|files| files.clone().map(&mut refer)).collect()
            }
        };
        let materials = materials::add(&mut glb, model, &images);
        for mesh in &scene.meshes {
            meshes::add(&mut glb, mesh, &materials, &model.rig);
        }
        for skin in &scene.skins {
            rig::add_skin(&mut glb, skin);
        }
        scene::add(&mut glb, scene, model);
        rig::add_animations(&mut glb, &model.rig, scene);
        glb
    }

    fn list(&mut self, name: &'static str) -> &mut Vec<Value> {
        self.lists.entry(name).or_default()
    }

    fn push(&mut self, list: &'static str, entry: Value) -> usize {
        self.list(list).push(entry);
        self.list(list).len() - 1
    }

    /// Like [`Self::push`], but reuses an equal entry if the list has one.
    fn share(&mut self, list: &'static str, entry: Value) -> usize {
        let existing = self.list(list).iter().position(|other| *other == entry);
        existing.unwrap_or_else(|| self.push(list, entry))
    }

    fn extend(&mut self, owner: &mut Value, extension: &str, properties: Value) {
        self.extensions.insert(extension.into());
        owner["extensions"][extension] = properties;
    }

    fn view(&mut self, bytes: impl IntoIterator<Item = u8>, target: Option<u32>) -> usize {
        let offset = self.binary.len();
        self.binary.extend(bytes);
        let mut view =
            json!({ "buffer": 0, "byteOffset": offset, "byteLength": self.binary.len() - offset });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, view: usize, component_type: u32, count: usize, width: usize) -> usize {
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        self.push("accessors", json!({ "bufferView": view, "componentType": component_type, "count": count, "type": kind }))
    }

    fn floats(&mut self, values: &[f32], width: usize, target: Option<u32>) -> usize {
        let view = self.view(values.iter().flat_map(|value| value.to_le_bytes()), target);
        self.accessor(view, schema::FLOAT, values.len() / width, width)
    }

    /// Like [`Self::floats`], with the bounds that positions and times must state.
    fn bounded_floats(&mut self, values: &[f32], width: usize, target: Option<u32>) -> usize {
        let index = self.floats(values, width, target);
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = |axis: usize| values[axis..].iter().copied().step_by(width).reduce(pick);
            self.list("accessors")[index][key] = (0..width).map(bound).collect();
        }
        index
    }

    fn finish(mut self, model: &Model) -> GltfFile {
        let generator = concat!("lodscope ", env!("CARGO_PKG_VERSION"));
        let asset = json!({ "version": "2.0", "generator": generator });
        let document = json!({
            "asset": with_extras(asset, &model.passthrough.asset_extras),
            "buffers": [{ "byteLength": self.binary.len() }],
            "scene": 0,
        });
        let mut document = with_extras(document, &model.passthrough.root_extras);
        if let Some(text) = &model.copyright {
            document["asset"]["copyright"] = json!(text);
        }
        let lists = std::mem::take(&mut self.lists);
        for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            match name {
                "lights" => self.extend(&mut document, schema::LIGHTS, json!({ name: list })),
                "variants" => self.extend(&mut document, schema::VARIANTS, json!({ name: list })),
                _ => document[name] = list.into(),
            }
        }
        if !self.extensions.is_empty() {
            document["extensionsUsed"] = json!(self.extensions);
        }
        if self.requires_ktx2 {
            document["extensionsRequired"] = json!([schema::BASIS_UNIVERSAL]);
        }
        GltfFile { document, binary: self.binary }
    }
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
    utf8_percent_encode(path, ESCAPED).to_string()
}

fn with_extras(mut entry: Value, extras: &Value) -> Value {
    if !extras.is_null() {
        entry["extras"] = extras.clone();
    }
    entry
}

/// A JSON object with this name, or an empty one if the name is empty.
fn named(name: &str) -> Value {
    if name.is_empty() { json!({}) } else { json!({ "name": name }) }
}
