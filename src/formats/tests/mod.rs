//! Small generated files, which are read, exported and read again.

mod as_saved;
mod chains;
mod compressed;
mod exports;
mod fbx;
mod gltf;
mod polygons;

use std::path::PathBuf;

use base64::Engine;
use glam::Vec3;
use serde_json::{Value, json};

use super::{flatten, read_model, write_model};
use crate::mesh::{Aabb, Mesh, Model};
use crate::settings::ImportSettings;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn add(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    fn read(&self, name: &str, contents: impl AsRef<[u8]>) -> Model {
        read_model(&self.add(name, contents), &ImportSettings::default()).unwrap()
    }
}

fn read(name: &str, contents: impl AsRef<[u8]>) -> Model {
    Folder::new().read(name, contents)
}

/// The message for a file that is refused, which must be one line that names it.
fn read_error(name: &str, contents: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    let error = read_model(&folder.add(name, contents), &ImportSettings::default()).unwrap_err();
    let message = error.to_string();
    assert!(message.contains(name) && !message.contains('\n'), "{message}");
    message
}

fn round_trip(model: &Model, name: &str) -> Model {
    let folder = Folder::new();
    let path = folder.0.path().join(name);
    write_model(&path, model).unwrap();
    read_model(&path, &ImportSettings::default()).unwrap()
}

fn level_counts(model: &Model) -> Vec<Vec<usize>> {
    let counts =
        |levels: &[std::sync::Arc<Mesh>]| levels.iter().map(|mesh| mesh.triangles.len()).collect();
    model.objects.iter().map(|object| counts(&object.levels)).collect()
}

#[track_caller]
fn assert_bounds(actual: Aabb, min: impl Into<Vec3>, max: impl Into<Vec3>) {
    let (min, max) = (min.into(), max.into());
    let tolerance = 1e-4 * min.distance(max);
    let is_close = actual.min.abs_diff_eq(min, tolerance) && actual.max.abs_diff_eq(max, tolerance);
    assert!(is_close, "{actual:?} is not {min} to {max}");
}

/// Positive if the faces of a closed model point outward.
fn volume(model: &Model) -> f32 {
    let mesh = flatten::flatten(model).unwrap();
    mesh.triangles.iter().map(|&t| mesh.corners(t)).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// Asserts that two meshes have the same triangles with the same winding, in any order.
#[track_caller]
fn assert_same_triangles(actual: &Mesh, expected: &Mesh, tolerance: f32) {
    assert_eq!(actual.triangles.len(), expected.triangles.len());
    for &triangle in &expected.triangles {
        let [a, b, c] = expected.corners(triangle);
        let matches = |&other: &[u32; 3]| {
            let found = actual.corners(other);
            let rotations = [[a, b, c], [b, c, a], [c, a, b]];
            rotations
                .iter()
                .any(|wanted| (0..3).all(|i| wanted[i].abs_diff_eq(found[i], tolerance)))
        };
        assert!(actual.triangles.iter().any(matches), "no triangle is at {a}, {b}, {c}");
    }
}

fn png(pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbaImage::from_fn(8, 8, |x, y| image::Rgba(pixel(x, y)));
    pixels.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// A glTF document with a buffer for each accessor.
struct Gltf(Value);

impl Gltf {
    /// A document with these meshes in this order, and no nodes.
    fn of(meshes: &[Mesh]) -> Self {
        let mut gltf = Self(json!({ "asset": { "version": "2.0" } }));
        for mesh in meshes {
            let positions = gltf.floats("VEC3", bytemuck::cast_slice(&mesh.vertices.positions));
            let indices = gltf.accessor(
                "SCALAR",
                5125,
                3 * mesh.triangles.len(),
                bytemuck::cast_slice(&mesh.triangles),
            );
            gltf.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions }, "indices": indices }] }));
        }
        gltf
    }

    fn push(&mut self, list: &str, entry: Value) -> usize {
        let mut entries = self.0[list].as_array().cloned().unwrap_or_default();
        entries.push(entry);
        let index = entries.len() - 1;
        self.0[list] = entries.into();
        index
    }

    fn buffer(&mut self, bytes: &[u8]) -> usize {
        let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
        self.push("buffers", json!({ "uri": uri, "byteLength": bytes.len() }))
    }

    fn accessor(&mut self, kind: &str, component_type: u32, count: usize, bytes: &[u8]) -> usize {
        let buffer = self.buffer(bytes);
        let view = self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }));
        self.push("accessors", json!({ "bufferView": view, "type": kind, "componentType": component_type, "count": count }))
    }

    fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        let width = match kind {
            "SCALAR" => 1,
            "VEC3" => 3,
            "VEC4" => 4,
            _ => 16,
        };
        self.accessor(kind, 5126, values.len() / width, bytemuck::cast_slice(values))
    }

    /// Animates a property of a node from one value to another over a second.
    fn animate(&mut self, node: usize, path: &str, kind: &str, values: &[f32]) {
        let input = self.floats("SCALAR", &[0.0, 1.0]);
        let output = self.floats(kind, values);
        let channel = json!({ "sampler": 0, "target": { "node": node, "path": path } });
        self.push(
            "animations",
            json!({ "samplers": [{ "input": input, "output": output }], "channels": [channel] }),
        );
    }

    fn with_nodes(mut self, nodes: Value) -> Self {
        self.0["nodes"] = nodes;
        self
    }

    fn read(&self) -> Model {
        read("model.gltf", self.0.to_string())
    }

    fn read_error(&self) -> String {
        read_error("model.gltf", self.0.to_string())
    }
}
