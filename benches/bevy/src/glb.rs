//! The scene as one GLB with `EXT_mesh_gpu_instancing`.

use bevy::prelude::*;
use serde_json::{Value, json};

use crate::forest::Object;
use crate::view;

const INSTANCING: &str = "EXT_mesh_gpu_instancing";
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

pub fn encode(objects: &[Object]) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let mut meshes = Vec::new();
    let mut nodes = Vec::new();
    for (index, Object { name, mesh, placements }) in objects.iter().enumerate() {
        meshes.push(json!({ "name": name, "primitives": [buffer.primitive(mesh)] }));
        let attributes = json!({
            "TRANSLATION": buffer.floats(placements.iter().map(|p| p.translation.to_array())),
            "ROTATION": buffer.floats(placements.iter().map(|p| p.rotation.to_array())),
            "SCALE": buffer.floats(placements.iter().map(|p| p.scale.to_array())),
        });
        let extensions = json!({ INSTANCING: { "attributes": attributes } });
        nodes.push(json!({ "name": name, "mesh": index, "extensions": extensions }));
    }
    let finish = json!({ "metallicFactor": 0, "roughnessFactor": view::ROUGHNESS });
    let document = json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": [INSTANCING],
        "scene": 0,
        "scenes": [{ "nodes": Vec::from_iter(0..nodes.len()) }],
        "nodes": nodes,
        "meshes": meshes,
        "materials": [{ "name": "matte", "pbrMetallicRoughness": finish }],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    });

    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let chunks =
        [&word(text.len())[..], b"JSON", &text, &word(buffer.bytes.len()), b"BIN\0", &buffer.bytes]
            .concat();
    [b"glTF", &word(2)[..], &word(12 + chunks.len()), &chunks].concat()
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn primitive(&mut self, mesh: &Mesh) -> Value {
        let mut attribute = |id, kind| {
            let values = mesh.attribute(id).expect("every shape has it");
            self.accessor(values.get_bytes(), values.len(), kind, FLOAT)
        };
        let position = attribute(Mesh::ATTRIBUTE_POSITION, "VEC3");
        let normal = attribute(Mesh::ATTRIBUTE_NORMAL, "VEC3");
        let color = attribute(Mesh::ATTRIBUTE_COLOR, "VEC4");

        let points = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|v| v.as_float3());
        let points = points.into_iter().flatten().copied().map(Vec3::from);
        self.accessors[position]["min"] = json!(points.clone().fold(Vec3::MAX, Vec3::min).as_ref());
        self.accessors[position]["max"] = json!(points.fold(Vec3::MIN, Vec3::max).as_ref());

        let indices = mesh.indices().expect("every shape is indexed");
        let bytes: Vec<_> = indices.iter().flat_map(|index| (index as u32).to_le_bytes()).collect();
        json!({
            "attributes": { "POSITION": position, "NORMAL": normal, "COLOR_0": color },
            "indices": self.accessor(&bytes, indices.len(), "SCALAR", UNSIGNED_INT),
            "material": 0,
        })
    }

    fn floats<const N: usize>(&mut self, items: impl ExactSizeIterator<Item = [f32; N]>) -> usize {
        let count = items.len();
        let bytes: Vec<_> = items.flatten().flat_map(f32::to_le_bytes).collect();
        self.accessor(&bytes, count, &format!("VEC{N}"), FLOAT)
    }

    fn accessor(&mut self, bytes: &[u8], count: usize, kind: &str, component: u32) -> usize {
        let index = self.views.len();
        let offset = self.bytes.len();
        self.bytes.extend(bytes);
        self.views.push(json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }));
        self.accessors.push(
            json!({ "bufferView": index, "count": count, "type": kind, "componentType": component }),
        );
        index
    }
}
