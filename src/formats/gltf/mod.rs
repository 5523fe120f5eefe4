//! glTF 2.0, as JSON or GLB.

mod accessors;
mod compression;
mod materials;
mod nodes;
mod primitives;
pub(super) mod schema;
mod write;

pub use write::{to_text, write};

use super::error::{Fault, invalid, quoted};
use super::inputs;
use super::source::SourceFile;
use crate::diagnostic::Code;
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
    "KHR_texture_transform",
    "MSFT_lod",
];

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let (json, binary) = if bytes.starts_with(&GLB_MAGIC) { chunks(bytes)? } else { (bytes, None) };
    let document = parse(inputs::text(json).trim_end_matches('\0'))?;
    source.model.copyright = document.asset.copyright.clone();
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
            Err(invalid!("it is not valid glTF: {error}"))
        }
    }
}

fn warn_of_extensions(document: &Document, source: &mut SourceFile) {
    let names = document.extensions_used.iter().chain(&document.extensions_required);
    for name in names.filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())) {
        if materials::is_passed_through(name) {
            let message = format!("extension {name} is not drawn, but a GLB export keeps it");
            source.inputs.warn(Code::UndrawnExtension, message);
        } else {
            source.inputs.warn(Code::UnsupportedExtension, format!("extension {name} is left out"));
        }
    }
}

/// Warns of the `extras` that are lost. Only a node's are kept, and a mesh's names for its morph
/// targets.
fn warn_of_extras(document: &Document, source: &mut SourceFile) {
    let holds_more = |extras: &serde_json::Value| match extras.as_object() {
        Some(keys) => keys
            .keys()
            .any(|key| !["targetNames", "MSFT_screencoverage", "lodscope"].contains(&&key[..])),
        None => !extras.is_null(),
    };
    let meshes = document.meshes.iter().filter(|mesh| holds_more(&mesh.extras));
    source.inputs.warn_left_out(
        Code::CustomProperties,
        meshes.count(),
        "custom properties (extras) of meshes",
    );
    let materials = document.materials.iter().filter(|material| holds_more(&material.extras));
    source.inputs.warn_left_out(
        Code::CustomProperties,
        materials.count(),
        "custom properties (extras) of materials",
    );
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
