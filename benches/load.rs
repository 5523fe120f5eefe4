//! How load time grows with the size of a file: `lodscope info` on a rippled grid of half a million
//! triangles and of five million, as binary PLY with no normals and as GLB with them.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use bytemuck::cast_slice;
use glam::Vec3;
use serde_json::json;

const RUNS: usize = 5;

struct Grid {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let grids = [500, 1582].map(grid);
    println!("format  triangles  seconds  triangles  seconds  ratio");
    for (format, encode) in [("ply", ply as fn(&Grid) -> Vec<u8>), ("glb", glb)] {
        let [(few, short), (many, long)] = grids.each_ref().map(|grid| {
            let path = folder.path().join("grid").with_extension(format);
            std::fs::write(&path, encode(grid)).expect("room for the file");
            (grid.triangles.len(), median_seconds(&path))
        });
        println!("{format:6}  {few:9}  {short:7.3}  {many:9}  {long:7.3}  {:5.1}", long / short);
    }
}

fn median_seconds(path: &Path) -> f64 {
    let mut seconds = [0; RUNS].map(|_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lodscope"));
        let start = Instant::now();
        let status = command.arg("info").arg(path).stdout(Stdio::null()).status();
        assert!(status.expect("the binary starts").success());
        start.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    seconds[RUNS / 2]
}

fn grid(cells: u32) -> Grid {
    let side = cells + 1;
    let point = |index: u32| {
        let [x, z] = [index % side, index / side].map(|step| 20.0 * step as f32 / cells as f32);
        let normal = Vec3::new(-x.cos() * z.sin(), 1.0, -x.sin() * z.cos()).normalize();
        (Vec3::new(x, x.sin() * z.sin(), z), normal)
    };
    let (positions, normals) = (0..side * side).map(point).unzip();
    let corners = (0..cells * cells).map(|cell| cell / cells * side + cell % cells);
    let triangles = corners.flat_map(|v| [[v, v + side, v + 1], [v + 1, v + side, v + side + 1]]);
    Grid { positions, normals, triangles: triangles.collect() }
}

fn ply(grid: &Grid) -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\n\
         property float y\nproperty float z\nelement face {}\n\
         property list uchar int vertex_indices\nend_header\n",
        grid.positions.len(),
        grid.triangles.len(),
    );
    let mut bytes = [header.as_bytes(), cast_slice(&grid.positions)].concat();
    for triangle in &grid.triangles {
        bytes.push(3);
        bytes.extend_from_slice(cast_slice(triangle));
    }
    bytes
}

fn glb(grid: &Grid) -> Vec<u8> {
    let arrays: [&[u8]; 3] =
        [cast_slice(&grid.positions), cast_slice(&grid.normals), cast_slice(&grid.triangles)];
    let binary = arrays.concat();
    let count = grid.positions.len();
    let accessor = |offset: usize, kind: &str, component: u32, count: usize| json!({ "bufferView": 0, "byteOffset": offset, "type": kind, "componentType": component, "count": count });
    let document = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 }] }],
        "accessors": [
            accessor(0, "VEC3", 5126, count),
            accessor(12 * count, "VEC3", 5126, count),
            accessor(24 * count, "SCALAR", 5125, 3 * grid.triangles.len()),
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": binary.len() }],
        "buffers": [{ "byteLength": binary.len() }],
    });
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [total, text, data] = [28 + json.len() + binary.len(), json.len(), binary.len()]
        .map(|n| (n as u32).to_le_bytes());
    [b"glTF\x02\0\0\0", &total[..], &text, b"JSON", &json, &data, b"BIN\0", &binary].concat()
}
