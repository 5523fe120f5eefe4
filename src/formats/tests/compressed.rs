//! glTF with meshopt and Draco compression, encoded by the tests themselves.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, FaceIndex, GeometryAttributeType, MeshEncoder,
    PointAttribute, PointIndex,
};
use glam::I16Vec4;

use super::*;
use crate::formats::gltf::schema::{FLOAT, SHORT, UNSIGNED_INT};
use crate::mesh::shapes::icosphere;

/// Asserts that a document holds `sphere`, with each vertex's normal pointing away from the origin.
#[track_caller]
fn assert_decodes_to(gltf: &Gltf, sphere: &Mesh, position_tolerance: f32) {
    let model = gltf.read();
    assert_eq!(model.diagnostics, []);
    let mesh = &model.objects[0].levels[0];
    assert_same_triangles(mesh, sphere, position_tolerance);
    assert_eq!(mesh.vertices.normals.len(), sphere.vertices.len());
    for (position, normal) in mesh.vertices.positions.iter().zip(&mesh.vertices.normals) {
        assert!(normal.abs_diff_eq(*position, 0.01), "the normal at {position} is {normal}");
    }
}

/// A document of one node whose mesh is `primitive`.
fn with_primitive(mut gltf: Gltf, extension: &str, primitive: Value) -> Gltf {
    gltf.0["extensionsUsed"] = json!([extension]);
    gltf.0["extensionsRequired"] = json!([extension]);
    gltf.push("meshes", json!({ "primitives": [primitive] }));
    gltf.with_nodes(json!([{ "mesh": 0 }]))
}

/// A unit vector as meshopt's `OCTAHEDRAL` filter stores it.
fn octahedral(normal: Vec3) -> I16Vec4 {
    let on_octahedron = normal / normal.abs().element_sum();
    let [x, y, z] = on_octahedron.to_array();
    let folded = |along: f32, across: f32| (1.0 - across.abs()).copysign(along);
    let [u, v] = if z < 0.0 { [folded(x, y), folded(y, x)] } else { [x, y] };
    (glam::Vec4::new(u, v, 1.0, 0.0) * 32767.0).round().as_i16vec4()
}

/// A unit sphere under one of the meshopt extensions. Buffers 0, 1 and 2 hold its compressed
/// positions, normals and indices.
fn meshopt_gltf(sphere: &Mesh, extension: &str) -> Gltf {
    let positions = &sphere.vertices.positions;
    let normals: Vec<_> = positions.iter().copied().map(octahedral).collect();
    let indices = sphere.triangles.as_flattened();
    let streams = [
        (
            meshopt::encode_vertex_buffer(positions).unwrap(),
            json!({ "mode": "ATTRIBUTES", "byteStride": 12 }),
            json!({ "type": "VEC3", "componentType": FLOAT, "count": positions.len() }),
        ),
        (
            meshopt::encode_vertex_buffer(&normals).unwrap(),
            json!({ "mode": "ATTRIBUTES", "byteStride": 8, "filter": "OCTAHEDRAL" }),
            json!({ "type": "VEC3", "componentType": SHORT, "normalized": true, "count": normals.len() }),
        ),
        (
            meshopt::encode_index_buffer(indices, positions.len()).unwrap(),
            json!({ "mode": "TRIANGLES", "byteStride": 4 }),
            json!({ "type": "SCALAR", "componentType": UNSIGNED_INT, "count": indices.len() }),
        ),
    ];
    let mut gltf = Gltf::of(&[]);
    let fallback_buffer = streams.len();
    for (bytes, mut compression, mut accessor) in streams {
        compression["buffer"] = gltf.buffer(&bytes).into();
        compression["byteLength"] = bytes.len().into();
        compression["count"] = accessor["count"].clone();
        let view = json!({
            "buffer": fallback_buffer,
            "byteStride": compression["byteStride"],
            "extensions": { extension: compression },
        });
        accessor["bufferView"] = gltf.push("bufferViews", view).into();
        gltf.push("accessors", accessor);
    }
    gltf.push("buffers", json!({ "extensions": { extension: { "fallback": true } } }));
    let primitive = json!({ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 });
    with_primitive(gltf, extension, primitive)
}

/// A unit sphere under `KHR_draco_mesh_compression`, with quantised positions and normals.
fn draco_gltf(sphere: &Mesh, compression_level: i32) -> Gltf {
    let count = sphere.vertices.len();
    let mut mesh = draco_core::Mesh::new();
    let mut options = EncoderOptions::new();
    options.set_compression_level(compression_level);
    for kind in [GeometryAttributeType::Position, GeometryAttributeType::Normal] {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, DataType::Float32, false, count);
        attribute.buffer_mut().write(0, bytemuck::cast_slice(&sphere.vertices.positions));
        let id = mesh.add_attribute(attribute);
        options.set_attribute_int(id, "quantization_bits", 14);
    }
    mesh.set_num_faces(sphere.triangles.len());
    for (face, triangle) in (0..).zip(&sphere.triangles) {
        mesh.set_face(FaceIndex(face), triangle.map(PointIndex));
    }
    let mut encoder = MeshEncoder::new();
    encoder.set_mesh(mesh);
    let mut encoded = EncoderBuffer::new();
    encoder.encode(&options, &mut encoded).unwrap();

    let mut gltf = Gltf::of(&[]);
    let buffer = gltf.buffer(encoded.data());
    let view = json!({ "buffer": buffer, "byteLength": encoded.data().len() });
    let view = gltf.push("bufferViews", view);
    let accessor = json!({ "type": "VEC3", "componentType": FLOAT, "count": count });
    gltf.0["accessors"] = json!([accessor, accessor]);
    let attributes = json!({ "POSITION": 0, "NORMAL": 1 });
    let primitive = json!({
        "attributes": attributes,
        "extensions": { "KHR_draco_mesh_compression": { "bufferView": view, "attributes": attributes } },
    });
    with_primitive(gltf, "KHR_draco_mesh_compression", primitive)
}

#[test]
fn meshopt_vertices_filters_and_indices_decode_under_either_extension() {
    let sphere = icosphere(2);
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_decodes_to(&meshopt_gltf(&sphere, extension), &sphere, 0.0);
    }
}

#[test]
fn damaged_meshopt_views_are_refused_with_their_cause() {
    for (view, key, value, cause) in [
        (0, "byteLength", json!(40), "buffer view 0: its meshopt data is damaged"),
        (2, "byteLength", json!(40), "buffer view 2: its meshopt data is damaged"),
        (0, "byteStride", json!(7), "mode does not fit its stride"),
        (0, "filter", json!("OCTAHEDRAL"), "filter does not fit its stride"),
    ] {
        let mut gltf = meshopt_gltf(&icosphere(2), "EXT_meshopt_compression");
        gltf.0["bufferViews"][view]["extensions"]["EXT_meshopt_compression"][key] = value;
        let message = gltf.read_error();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn draco_decodes_to_within_its_quantisation_at_any_compression_level() {
    let sphere = icosphere(2);
    for compression_level in [0, 7, 10] {
        assert_decodes_to(&draco_gltf(&sphere, compression_level), &sphere, 2e-4);
    }
}

#[test]
fn damaged_draco_data_is_refused_with_its_cause() {
    let normal_id =
        "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression/attributes/NORMAL";
    for (pointer, value, cause) in [
        ("/bufferViews/0/byteLength", 40, "its Draco data is damaged"),
        (normal_id, 9, "its Draco data has no NORMAL"),
    ] {
        let mut gltf = draco_gltf(&icosphere(2), 7);
        *gltf.0.pointer_mut(pointer).unwrap() = value.into();
        let message = gltf.read_error();
        assert!(message.contains(cause), "{message}");
    }
}
