//! Small procedural glTF files with all that a game's assets carry beside their meshes.

use std::f32::consts::{PI, TAU};
use std::path::Path;

use base64::prelude::*;
use glam::Vec3;
use serde_json::{Value, json};

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn add(&mut self, bytes: Vec<u8>, component_type: u32, count: usize, kind: &str) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.accessors.push(json!({
            "bufferView": self.views.len(), "componentType": component_type, "count": count, "type": kind,
        }));
        self.views.push(view);
        self.accessors.len() - 1
    }

    fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let index =
            self.add(bytemuck::cast_slice(values.as_flattened()).into(), 5126, values.len(), &kind);
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = |axis| values.iter().map(|value| value[axis]).reduce(pick);
            self.accessors[index][key] = (0..N).map(bound).collect();
        }
        index
    }

    /// A ball of `2 · rings²` quads. Above y = 1, joint 1 takes over from joint 0.
    fn ball(&mut self, center: Vec3, radius: f32, rings: u32, is_skinned: bool) -> Value {
        let columns = 2 * rings + 1;
        let uvs: Vec<_> = (0..(rings + 1) * columns)
            .map(|at| {
                [(at % columns) as f32 / (columns - 1) as f32, (at / columns) as f32 / rings as f32]
            })
            .collect();
        let normal = |&[u, v]: &[f32; 2]| {
            let (ring, y) = if v == 1.0 { (0.0, -1.0) } else { (PI * v).sin_cos() };
            let (z, x) = (TAU * u.fract()).sin_cos();
            Vec3::new(ring * x, y, -ring * z)
        };
        let normals: Vec<_> = uvs.iter().map(|uv| normal(uv).to_array()).collect();
        let positions: Vec<_> =
            uvs.iter().map(|uv| (center + radius * normal(uv)).to_array()).collect();
        let mut indices = Vec::new();
        for (ring, column) in (0..rings).flat_map(|ring| (0..columns - 1).map(move |c| (ring, c))) {
            let a = ring * columns + column;
            indices.extend([a, a + columns, a + 1].into_iter().filter(|_| ring > 0));
            indices.extend(
                [a + 1, a + columns, a + columns + 1].into_iter().filter(|_| ring + 1 < rings),
            );
        }
        let mut attributes = json!({
            "POSITION": self.floats(&positions), "NORMAL": self.floats(&normals), "TEXCOORD_0": self.floats(&uvs),
        });
        if is_skinned {
            let upper = positions.iter().map(|position| (position[1] - 0.5).clamp(0.0, 1.0));
            let weights: Vec<_> = upper.map(|upper| [1.0 - upper, upper, 0.0, 0.0]).collect();
            let joints =
                weights.iter().flat_map(|four| [0, u8::from(four[1] > 0.0), 0, 0]).collect();
            attributes["JOINTS_0"] = self.add(joints, 5121, weights.len(), "VEC4").into();
            attributes["WEIGHTS_0"] = self.floats(&weights).into();
        }
        let indices =
            self.add(bytemuck::cast_slice(&indices).into(), 5125, indices.len(), "SCALAR");
        json!({ "attributes": attributes, "indices": indices, "material": 0 })
    }

    fn save(self, mut document: Value, file: &Path) {
        let uri =
            format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.bytes));
        document["buffers"] = json!([{ "byteLength": self.bytes.len(), "uri": uri }]);
        document["bufferViews"] = self.views.into();
        document["accessors"] = self.accessors.into();
        std::fs::write(file, document.to_string()).unwrap();
    }
}

/// Writes `props.gltf` and `paint.png`. A green crate with a lid, a socket and two colliders stands
/// at x = 10, and a pillar that is its own collider at x = −10.
pub fn write_props(folder: &Path) {
    let stripes = |x: u32, _| image::Rgb([20, if x % 8 < 4 { 220 } else { 160 }, 20]);
    image::RgbImage::from_fn(16, 16, stripes).save(folder.join("paint.png")).unwrap();
    let mut buffer = Buffer::default();
    let mut mesh = |name: &str, radius, rings| json!({ "name": name, "primitives": [buffer.ball(Vec3::ZERO, radius, rings, false)] });
    let mut meshes = [
        mesh("CrateShape", 1.0, 24),
        mesh("LidShape", 0.4, 12),
        mesh("ColliderShape", 1.5, 2),
        mesh("HullShape", 1.4, 3),
        mesh("PillarShape", 1.0, 16),
    ];
    meshes[0]["extras"] = json!({ "mass": 12.5 });
    meshes[0]["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"] =
        json!([{ "material": 1, "variants": [1] }]);
    let document = json!({
        "asset": { "version": "2.0", "extras": { "license": "CC0" } },
        "extensionsUsed": ["KHR_lights_punctual", "KHR_materials_clearcoat", "KHR_materials_variants"],
        "extensions": {
            "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 2.5 }] },
            "KHR_materials_variants": { "variants": [{ "name": "new" }, { "name": "burnt" }] },
        },
        "scenes": [{ "name": "Yard", "nodes": [0, 5, 6, 7], "extras": { "music": "calm" } }],
        "nodes": [
            {
                "name": "Crate", "mesh": 0, "translation": [10, 0, 0], "rotation": [0, 0.6, 0, 0.8],
                "children": [1, 2, 3, 4], "extras": { "health": 50, "tag": "wood" },
            },
            { "name": "Lid", "mesh": 1, "translation": [0, 1.1, 0] },
            { "name": "SOCKET_top", "translation": [0, 1.5, 0] },
            { "name": "Crate-colonly", "mesh": 2 },
            { "name": "UCX_Crate_00", "mesh": 3 },
            { "name": "Pillar-col", "mesh": 4, "translation": [-10, 0, 0], "scale": [1, 3, 1] },
            { "name": "Lamp", "translation": [0, 50, 0], "extensions": { "KHR_lights_punctual": { "light": 0 } } },
            { "name": "Eye", "camera": 0, "translation": [0, 2, 30] },
        ],
        "cameras": [{ "type": "perspective", "perspective": { "yfov": 0.75, "znear": 0.25 } }],
        "meshes": meshes,
        "materials": [
            {
                "name": "Paint", "extras": { "sound": "wood" },
                "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "metallicFactor": 0 },
            },
            {
                "name": "Burnt",
                "extensions": { "KHR_materials_clearcoat": { "clearcoatNormalTexture": { "index": 0, "scale": 0.25 } } },
            },
        ],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": 9729, "minFilter": 9985, "wrapS": 33071, "wrapT": 10497 }],
        "images": [{ "uri": "paint.png" }],
    });
    buffer.save(document, &folder.join("props.gltf"));
}

/// Writes `character.gltf`: three green meshes on two bones, one with a blend shape. In the clip
/// `Bow`, the upper half turns by a right angle in one second.
pub fn write_character(folder: &Path) {
    let mut buffer = Buffer::default();
    let [body, head, mut nose] = [(0.6, 0.6, 20), (1.6, 0.45, 16), (2.1, 0.2, 8)]
        .map(|(height, radius, rings)| buffer.ball(Vec3::Y * height, radius, rings, true));
    nose["targets"] = json!([{ "POSITION": buffer.floats(&[[0.0, 0.25, 0.0]; 9 * 17]) }]);
    let bind = [0.0, -1.0].map(|y| glam::Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let times = buffer.floats(&[[0.0], [1.0]]);
    let turns = buffer.floats(&[0.0, PI / 2.0].map(|a| glam::Quat::from_rotation_z(a).to_array()));
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [
            { "name": "Armature", "children": [1, 3, 4, 5] },
            { "name": "Hips", "children": [2] },
            { "name": "Spine", "translation": [0, 1, 0] },
            { "name": "Body", "mesh": 0, "skin": 0 },
            { "name": "Head", "mesh": 1, "skin": 0 },
            { "name": "Nose", "mesh": 2, "skin": 0 },
        ],
        "meshes": [
            { "primitives": [body] },
            { "primitives": [head] },
            { "primitives": [nose], "weights": [0], "extras": { "targetNames": ["Grow"] } },
        ],
        "materials": [{ "name": "Skin", "pbrMetallicRoughness": { "baseColorFactor": [0, 0.6, 0, 1], "metallicFactor": 0 } }],
        "skins": [{ "joints": [1, 2], "inverseBindMatrices": buffer.floats(&bind) }],
        "animations": [{
            "name": "Bow",
            "samplers": [{ "input": times, "output": turns }, { "input": times, "output": times }],
            "channels": [
                { "sampler": 0, "target": { "node": 2, "path": "rotation" } },
                { "sampler": 1, "target": { "node": 5, "path": "weights" } },
            ],
        }],
    });
    buffer.save(document, &folder.join("character.gltf"));
}
