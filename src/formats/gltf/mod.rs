//! glTF 2.0, as JSON or GLB.

mod accessors;
mod compression;
mod materials;
mod nodes;
mod primitives;
pub(super) mod schema;
mod write;

pub use write::{ExternalFiles, GltfFile, write};

use serde_json::Value;

use super::error::{Fault, invalid, quoted};
use super::inputs;
use super::source::SourceFile;
use crate::diagnostic::Code;
use crate::mesh::FilePassthrough;
use schema::Document;

const GLB_MAGIC: [u8; 4] = *b"glTF";
const JSON_CHUNK: [u8; 4] = *b"JSON";
const BINARY_CHUNK: [u8; 4] = *b"BIN\0";

/// The most UV sets, and the most colour sets. A mesh is padded up to the highest set that is
/// named.
const MAX_SETS: usize = 16;

const SUPPORTED_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
];

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let (json, binary) = if bytes.starts_with(&GLB_MAGIC) { chunks(bytes)? } else { (bytes, None) };
    let document = parse(inputs::text(json).trim_end_matches('\0'))?;
    source.model.copyright = document.asset.copyright.clone();
    let scene = document.scenes.get(document.scene.unwrap_or(0));
    source.model.passthrough = FilePassthrough {
        asset_extras: document.asset.extras.clone(),
        root_extras: document.extras.clone(),
        scene_name: scene.and_then(|scene| scene.name.clone()),
        scene_extras: scene.map(|scene| scene.extras.clone()).unwrap_or_default(),
        variants: document.extensions.variants.variants.clone(),
    };
    warn_of_extensions(&document, source);
    warn_of_extras(&document, source);
    let data = accessors::LoadedDocument::load(&document, binary, source)?;
    materials::read(&data, source)?;
    nodes::read(&data, source)
}

/// A GLB's JSON and binary chunks.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Fault> {
    let truncated = || Fault::Truncated("it holds less than its header claims".into());
    let word = |bytes: &[u8], index: usize| {
        bytes.as_chunks::<4>().0.get(index).copied().ok_or_else(truncated)
    };
    let version = u32::from_le_bytes(word(bytes, 1)?);
    if version != 2 {
        return Err(invalid!("it is glTF {version}, and only glTF 2 is read"));
    }
    let length = u32::from_le_bytes(word(bytes, 2)?) as usize;
    let mut rest = bytes.get(12..length).ok_or_else(truncated)?;
    let mut json = None;
    let mut binary = None;
    while rest.len() >= 8 {
        let length = u32::from_le_bytes(word(rest, 0)?) as usize;
        let kind = word(rest, 1)?;
        let (chunk, after) = rest[8..].split_at_checked(length).ok_or_else(truncated)?;
        json = json.or((kind == JSON_CHUNK).then_some(chunk));
        binary = binary.or((kind == BINARY_CHUNK).then_some(chunk));
        rest = after;
    }
    Ok((json.ok_or_else(|| invalid!("it has no JSON chunk"))?, binary))
}

fn parse(json: &str) -> Result<Document, Fault> {
    /// Only the version, which can be read even from a glTF 1 file, whose schema differs.
    #[derive(serde::Deserialize)]
    struct Version {
        asset: schema::Asset,
    }
    let check = |asset: &schema::Asset| {
        if asset.version.starts_with('2') {
            Ok(())
        } else {
            Err(invalid!("its glTF version is {}, and only 2 is read", quoted(&asset.version)))
        }
    };
    match serde_json::from_str::<Document>(json) {
        Ok(document) => check(&document.asset).map(|()| document),
        Err(error) if error.is_eof() => {
            Err(Fault::Truncated(format!("its JSON ends at line {}", error.line())))
        }
        Err(error) => {
            serde_json::from_str(json).map_or(Ok(()), |Version { asset }| check(&asset))?;
            parse_whole_floats(json).ok_or_else(|| invalid!("it is not valid glTF: {error}"))
        }
    }
}

/// Parses a document in which integers are written as `3.0`, which the specification allows.
fn parse_whole_floats(json: &str) -> Option<Document> {
    fn make_integers(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(make_integers),
            Value::Object(fields) => fields.values_mut().for_each(make_integers),
            _ => {
                let is_integer = |number: &f64| *number == *number as u32 as f64;
                if let Some(number) = value.as_f64().filter(is_integer) {
                    *value = (number as u32).into();
                }
            }
        }
    }
    let mut value = serde_json::from_str(json).ok()?;
    make_integers(&mut value);
    serde_json::from_str(&value.to_string()).ok()
}

fn warn_of_extensions(document: &Document, source: &mut SourceFile) {
    let names = document.extensions_used.iter().chain(&document.extensions_required);
    for name in names.filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())) {
        if name.starts_with(materials::PASSED_THROUGH) || name == schema::LIGHTS {
            let message = format!("extension {name} is not drawn, but a GLB export keeps it");
            source.inputs.warn(Code::UndrawnExtension, message);
        } else {
            source.inputs.warn(Code::UnsupportedExtension, format!("extension {name} is left out"));
        }
    }
}

/// Warns of the `extras` that no export keeps.
fn warn_of_extras(document: &Document, source: &mut SourceFile) {
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let of_nodes = document.nodes.iter().map(|node| &node.extras);
    let lists: [(&str, Vec<_>); 6] = [
        ("primitives", primitives.map(|primitive| &primitive.extras).collect()),
        ("skins", document.skins.iter().map(|skin| &skin.extras).collect()),
        ("textures", document.textures.iter().map(|texture| &texture.extras).collect()),
        ("samplers", document.samplers.iter().map(|sampler| &sampler.extras).collect()),
        ("images", document.images.iter().map(|image| &image.extras).collect()),
        ("nodes that are not JSON objects", of_nodes.filter(|own| !own.is_object()).collect()),
    ];
    for (owners, extras) in lists {
        let count = extras.into_iter().filter(|extras| !extras.is_null()).count();
        let what = format!("custom properties (extras) of {owners}");
        source.inputs.warn_left_out(Code::CustomProperties, count, &what);
    }
}

/// An entry of one of the document's lists.
fn entry<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, Fault> {
    list.get(index)
        .ok_or_else(|| invalid!("{what} index {index} is out of range: there are {}", list.len()))
}

/// The total length that a `.gltf` file declares for its buffers.
pub fn buffer_bytes(path: &std::path::Path) -> Option<u64> {
    let document: serde_json::Value =
        serde_json::from_str(&super::inputs::text(&std::fs::read(path).ok()?)).ok()?;
    let lengths = document["buffers"].as_array()?.iter().filter_map(|b| b["byteLength"].as_u64());
    Some(lengths.fold(0, u64::saturating_add))
}
