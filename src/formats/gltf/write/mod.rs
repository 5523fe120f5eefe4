//! Writes GLB or glTF, with `MSFT_lod` where an object has several levels.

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
use crate::formats::{WriteError, write_atomically};
use crate::mesh::Model;

/// The `target` of a buffer view of vertex attributes.
const ARRAY_BUFFER: u32 = 34962;
/// The `target` of a buffer view of indices.
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    write_atomically(path, |out| {
        let mut glb = GltfBuilder::default();
        materials::embed_images(&mut glb, model);
        materials::add(&mut glb, model);
        scene::add(&mut glb, model)?;
        glb.finish(model, out)
    })
}

/// Returns a `.gltf` file's text and its binary buffer. The text refers to the buffer and the
/// model's images by these paths.
pub fn to_text(model: &Model, buffer: &str, images: &[&str]) -> io::Result<(String, Vec<u8>)> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
    let uri = |path| utf8_percent_encode(path, ESCAPED).to_string();
    let mut glb = GltfBuilder::default();
    *glb.list("images") = images.iter().map(|&path| json!({ "uri": uri(path) })).collect();
    materials::add(&mut glb, model);
    scene::add(&mut glb, model)?;
    let mut document = glb.take_document(model);
    document["buffers"][0]["uri"] = uri(buffer).into();
    Ok((document.to_string(), glb.binary))
}

/// A glTF document and its binary buffer, while they are being written.
#[derive(Default)]
struct GltfBuilder {
    /// The document's top-level arrays.
    lists: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
    extensions: BTreeSet<String>,
}

impl GltfBuilder {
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

    fn take_document(&mut self, model: &Model) -> Value {
        let mut document = json!({
            "asset": { "version": "2.0", "generator": concat!("lodscope ", env!("CARGO_PKG_VERSION")) },
            "buffers": [{ "byteLength": self.binary.len() }],
            "scene": 0,
        });
        if let Some(text) = &model.copyright {
            document["asset"]["copyright"] = json!(text);
        }
        if !self.extensions.is_empty() {
            document["extensionsUsed"] = json!(self.extensions);
        }
        for (name, list) in
            std::mem::take(&mut self.lists).into_iter().filter(|(_, list)| !list.is_empty())
        {
            document[name] = list.into();
        }
        document
    }

    fn finish(mut self, model: &Model, out: &mut dyn Write) -> io::Result<()> {
        let mut json = serde_json::to_vec(&self.take_document(model))?;
        json.resize(json.len().next_multiple_of(4), b' ');

        let length = u32::try_from(28 + json.len() + self.binary.len())
            .map_err(|_| io::Error::other("a GLB file cannot hold more than 4 GiB"))?;
        out.write_all([GLB_MAGIC, 2u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
        for (kind, chunk) in [(JSON_CHUNK, json), (BINARY_CHUNK, self.binary)] {
            out.write_all([(chunk.len() as u32).to_le_bytes(), kind].as_flattened())?;
            out.write_all(&chunk)?;
        }
        Ok(())
    }
}

/// A JSON object with this name, or an empty one if the name is empty.
fn named(name: &str) -> Value {
    if name.is_empty() { json!({}) } else { json!({ "name": name }) }
}
