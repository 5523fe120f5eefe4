//! Binary FBX, written by the tests themselves.

use super::*;
use crate::mesh::shapes::icosphere;

/// From this version on, the fields of a record's header have 64 bits instead of 32.
const WIDE_HEADERS: u32 = 7500;

/// A node of an FBX file's tree.
struct Record {
    name: &'static str,
    /// Each property's type code and value.
    properties: Vec<Vec<u8>>,
    children: Vec<Record>,
}

fn record(name: &'static str, properties: &[Vec<u8>], children: Vec<Record>) -> Record {
    Record { name, properties: properties.to_vec(), children }
}

fn long(value: i64) -> Vec<u8> {
    [&b"L"[..], &value.to_le_bytes()].concat()
}

fn double(value: f64) -> Vec<u8> {
    [&b"D"[..], &value.to_le_bytes()].concat()
}

fn string(text: &str) -> Vec<u8> {
    [b"S", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

/// An uncompressed array with the type code `code`.
fn array<T: bytemuck::Pod>(code: u8, values: &[T]) -> Vec<u8> {
    let header = [values.len() as u32, 0, size_of_val(values) as u32].map(u32::to_le_bytes);
    [&[code], header.as_flattened(), bytemuck::cast_slice(values)].concat()
}

/// Appends records, and the null record that ends a list of them.
fn write_records(file: &mut Vec<u8>, records: &[Record], version: u32) {
    let field_bytes = if version >= WIDE_HEADERS { 8 } else { 4 };
    for Record { name, properties, children } in records {
        let header = file.len();
        file.resize(header + 3 * field_bytes, 0);
        file.push(name.len() as u8);
        file.extend(name.as_bytes());
        let values = properties.concat();
        file.extend(&values);
        if !children.is_empty() {
            write_records(file, children, version);
        }
        for (index, field) in [file.len(), properties.len(), values.len()].into_iter().enumerate() {
            file[header + index * field_bytes..][..field_bytes]
                .copy_from_slice(&(field as u64).to_le_bytes()[..field_bytes]);
        }
    }
    file.resize(file.len() + 3 * field_bytes + 1, 0);
}

/// A file in centimetres, in which a node named "Ball" draws `mesh` 3 m along X.
fn binary_fbx(mesh: &Mesh, version: u32) -> Vec<u8> {
    let positions = mesh.vertices.positions.iter();
    let coordinates: Vec<_> = positions.flat_map(|p| (p.as_dvec3() * 100.0).to_array()).collect();
    // A polygon's last index is stored complemented.
    let corners = mesh.triangles.iter().flat_map(|&[a, b, c]| [a, b, !c]);
    let geometry = vec![
        record("Vertices", &[array(b'd', &coordinates)], vec![]),
        record("PolygonVertexIndex", &[array(b'i', &corners.collect::<Vec<_>>())], vec![]),
    ];
    let property = |name: &str, values: &[f64]| {
        let mut fields = [name, "", "", ""].map(string).to_vec();
        fields.extend(values.iter().copied().map(double));
        vec![record("Properties70", &[], vec![record("P", &fields, vec![])])]
    };
    let translation = property("Lcl Translation", &[300.0, 0.0, 0.0]);
    let objects = vec![
        record("Geometry", &[long(1), string("\0\x01Geometry"), string("Mesh")], geometry),
        record("Model", &[long(2), string("Ball\0\x01Model"), string("Mesh")], translation),
    ];
    let connect = |child, parent| record("C", &[string("OO"), long(child), long(parent)], vec![]);
    let records = [
        record("GlobalSettings", &[], property("UnitScaleFactor", &[1.0])),
        record("Objects", &[], objects),
        record("Connections", &[], vec![connect(2, 0), connect(1, 2)]),
    ];
    let mut file = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &version.to_le_bytes()].concat();
    write_records(&mut file, &records, version);
    file
}

#[test]
fn binary_fbx_is_read_in_metres_with_either_width_of_header() {
    let mut expected = icosphere(1);
    expected.transform(glam::Affine3A::from_translation(3.0 * Vec3::X));
    for version in [7400, WIDE_HEADERS] {
        let model = read("ball.fbx", binary_fbx(&icosphere(1), version));
        assert_same_triangles(&flatten::flatten(&model).unwrap(), &expected, 1e-5);
        assert!(model.rig.nodes.iter().any(|node| node.name == "Ball"));
        assert_eq!(model.diagnostics, []);
    }
}

#[test]
fn binary_fbx_that_is_cut_short_or_has_a_bad_index_is_refused() {
    let whole = binary_fbx(&icosphere(1), 7400);
    let message = read_error("ball.fbx", &whole[..whole.len() / 2]);
    assert!(message.contains("truncated"), "{message}");

    let mut mesh = icosphere(1);
    mesh.triangles[0][0] = 1000;
    let message = read_error("ball.fbx", binary_fbx(&mesh, 7400));
    assert!(message.contains("damaged"), "{message}");
}
