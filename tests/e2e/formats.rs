//! Reading model files: as people save them, damaged, and as real tools write them.

use std::fs;
use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Run, lodscope, real_model};

const OBJ: &str = "# Würfel\nmtllib a.mtl\no Tür\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 1 1 0 0 0 1\nv 0 1 1 1 1 1
vt 0 0\nvt 1 1\nvn 0 0 1\nusemtl Grün\ns 1\nf 1/1/1 2/2/1 3/1/1 4/2/1\ng b_LOD0\nf -1 -2 -3\ng b_LOD1\nf 1 2 4\n";

const MTL: &str = "newmtl Grün\nKd 0.1 0.8 0.2\nNs 10\nd 0.5\n";

const PLY: &str = "ply\nformat ascii 1.0\ncomment Würfel\nelement vertex 4\nproperty float x
property float y\nproperty float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue
element face 2\nproperty list uchar int vertex_indices\nend_header
0 0 0 255 0 0\n1 0 0 0 255 0\n1 1 0 0 0 255\n0 1 1 9 9 9\n4 0 1 2 3\n3 0 2 1\n";

const STL: &str = "solid Würfel\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0
vertex 0 1 2\nendloop\nendfacet\nendsolid Würfel\n";

/// A square of 200 cm, with Z up.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
}
GlobalSettings: {
  Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "UnitScaleFactor", "double", "Number", "",1
  }
}
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *12 {
      a: 0,0,0,200,0,0,200,0,200,0,0,200
    }
    PolygonVertexIndex: *4 {
      a: 0,1,2,-4
    }
  }
  Model: 2, "Model::Wall", "Mesh" {
  }
}
Connections: {
  C: "OO",2,0
  C: "OO",1,2
}
"#;

/// A triangle that is a chain, skinned, morphed, animated and instanced, and its buffer.
fn gltf() -> (Value, Vec<u8>) {
    let floats = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    let buffer = [floats.map(f32::to_le_bytes).as_flattened(), &[0, 1, 2, 0], &[0; 12]].concat();
    let accessor = |kind: &str, component: u32, offset: u32, count: u32| json!({ "bufferView": 0, "type": kind, "componentType": component, "byteOffset": offset, "count": count });
    let mut sparse = accessor("VEC3", 5126, 0, 3);
    sparse["sparse"] = json!({ "count": 1, "indices": { "bufferView": 0, "byteOffset": 49, "componentType": 5121 }, "values": { "bufferView": 0 } });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 2, 3] }],
        "nodes": [
            { "name": "Tür", "mesh": 0, "skin": 0, "extensions": { "MSFT_lod": { "ids": [1] } }, "extras": { "MSFT_screencoverage": [0.5, 0.1] } },
            { "mesh": 1 },
            { "translation": [0.1, 0.2, 0], "children": [4] },
            { "mesh": 1, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } } },
            { "scale": [1, 2, 1] },
        ],
        "meshes": [
            { "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3 }, "indices": 1, "material": 0, "targets": [{ "POSITION": 5 }] }] },
            { "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 3 }, "mode": 5 }] },
        ],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1] } }],
        "skins": [{ "joints": [2, 4] }],
        "animations": [{ "samplers": [{ "input": 4, "output": 0 }], "channels": [{ "sampler": 0, "target": { "node": 2, "path": "translation" } }] }],
        "accessors": [
            accessor("VEC3", 5126, 0, 3), accessor("SCALAR", 5121, 48, 3), accessor("VEC4", 5121, 52, 3),
            accessor("VEC4", 5126, 0, 3), accessor("SCALAR", 5126, 4, 3), sparse,
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 64 }],
        "buffers": [{ "byteLength": 64 }],
    });
    (document, buffer)
}

fn text_samples() -> Vec<(&'static str, String)> {
    let (mut document, buffer) = gltf();
    document["buffers"][0]["uri"] =
        format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(buffer)).into();
    let texts = [
        ("a.obj", OBJ),
        ("a.ply", PLY),
        ("a.stl", STL),
        ("a.fbx", FBX),
        ("a.gltf", &format!("{document:#}\n")),
    ];
    texts.map(|(name, text)| (name, text.to_owned())).into()
}

fn binary_samples() -> Vec<(&'static str, Vec<u8>)> {
    let (document, buffer) = gltf();
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let [total, text, binary] =
        [28 + json.len() + 64, json.len(), 64].map(|n| (n as u32).to_le_bytes());
    let glb = [b"glTF\x02\0\0\0", &total[..], &text, b"JSON", &json, &binary, b"BIN\0", &buffer];
    let header =
        "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty float x\nproperty float y
property float z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    vec![
        ("a.glb", glb.concat()),
        ("a.ply", [header.as_bytes(), &buffer[..36], &[3, 0, 1, 2]].concat()),
        ("a.stl", [&[0; 80][..], &[1, 0, 0, 0], &buffer[..48], &[0, 0]].concat()),
    ]
}

fn info(path: &Path) -> Value {
    lodscope().arg("info").arg(path).json()
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let variants: [fn(&str) -> String; 8] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n"),
        |text| if text.starts_with(';') { text.into() } else { text.replace('\n', "\r") },
        |text| format!("\u{feff}{text}"),
        |text| {
            text.replace(" 0", "\t0")
                .replace(" 1", "\t1")
                .replace("v ", "v\t")
                .replace("l Grün", "l\tGrün")
        },
        |text| text.replace('\n', " \t\n"),
        |text| text.replace('\n', "\n\n"),
        |text| text.trim_end().into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in text_samples() {
        let results = variants.map(|variant| {
            fs::write(folder.path().join("a.mtl"), variant(MTL)).unwrap();
            fs::write(folder.path().join(name), variant(&text)).unwrap();
            info(&folder.path().join(name))
        });
        assert_eq!(results[0]["warnings"], json!([]), "{name}");
        assert!(results[0]["triangles"].as_u64().unwrap() > 0, "{name}");
        for result in &results {
            assert_eq!(*result, results[0], "{name}");
        }
    }
}

#[test]
fn an_fbx_file_has_its_own_units_and_axes_unless_flags_say_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wall.FBX");
    fs::write(&path, FBX).unwrap();
    let size = |flags: &str| {
        let max = &lodscope().arg("info").arg(&path).words(flags).json()["bounds"]["max"];
        [0, 1, 2].map(|axis| max[axis].as_f64().unwrap().round())
    };
    assert_eq!(size(""), [2.0, 2.0, 0.0]);
    assert_eq!(size("--up z"), [2.0, 2.0, 0.0]);
    assert_eq!(size("--up y --unit-scale 3"), [6.0, 0.0, 6.0]);
    assert!(
        lodscope()
            .arg("info")
            .arg(&path)
            .words("--unit-scale -1")
            .stderr_on_exit(2)
            .contains("from 0.000001")
    );
}

/// Truncates, or overwrites, removes or repeats a few bytes, or swaps a number for an awkward one.
fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    const NUMBERS: [&str; 12] =
        ["0", "1", "2", "3", "4", "-1", "255", "65536", "99999999", "4294967295", "1e38", "nan"];
    const WORDS: [u32; 5] = [0, 1, 0x7fff_ffff, 0x7fc0_0000, u32::MAX];
    if bytes.is_empty() {
        return;
    }
    let at = random.usize(..bytes.len());
    let end = bytes.len().min(at + random.usize(1..24));
    match random.u8(..10) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at] = random.u8(..),
        4 => {
            let word = WORDS[random.usize(..WORDS.len())].to_le_bytes();
            for (byte, new) in bytes[at..].iter_mut().zip(word) {
                *byte = new;
            }
        }
        kind => match (at..bytes.len()).find(|&i| bytes[i].is_ascii_digit()) {
            // Keeping the length keeps a binary container whole, so that its contents are reached.
            Some(digit) if kind < 8 => bytes[digit] = random.u8(b'0'..=b'5'),
            Some(digit) => {
                drop(bytes.splice(digit..=digit, NUMBERS[random.usize(..NUMBERS.len())].bytes()))
            }
            None => bytes[at] ^= 1 << random.u8(..8),
        },
    }
}

/// `LODSCOPE_MUTATIONS` sets the number for each sample.
fn mutation_count(usual: u64) -> u64 {
    std::env::var("LODSCOPE_MUTATIONS").map_or(usual, |text| text.parse().unwrap())
}

/// Each damaged file must load or be refused in one line, within 10 CPU seconds and 1 GiB.
/// macOS refuses the limit on memory.
#[cfg(unix)]
fn survive_mutations(samples: Vec<(&str, Vec<u8>)>, usual_count: u64) {
    use rayon::prelude::*;
    let count = mutation_count(usual_count);
    samples.into_par_iter().for_each(|(name, whole)| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name.rsplit('/').next().unwrap());
        let mut loaded = 0;
        for seed in 0..count {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bytes = whole.clone();
            let mut library = MTL.into();
            for _ in 0..random.u8(1..3) {
                mutate(&mut bytes, &mut random);
            }
            mutate(&mut library, &mut random);
            fs::write(&path, bytes).unwrap();
            fs::write(folder.path().join("a.mtl"), library).unwrap();
            // Only commands that build something take a workspace. This one has no input to bake.
            let is_workspace = name.ends_with(".toml");
            let words =
                if is_workspace { "bake --hlod off --impostors off -o out" } else { "info" };
            let output = std::process::Command::new("sh")
                .args([
                    "-c",
                    &format!(r#"ulimit -t 10; ulimit -v 1048576 2>&-; exec "$0" {words} "$1""#),
                ])
                .current_dir(folder.path())
                .args([Path::new(env!("CARGO_BIN_EXE_lodscope")), &path])
                .env("RAYON_NUM_THREADS", "1")
                .output()
                .unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            let lines = stderr.split_inclusive('\n').filter(|line| !line.starts_with("progress: "));
            let message: String = lines.collect();
            let cause = if is_workspace { "cannot read the workspace " } else { "" };
            let is_clear = message.starts_with(&format!("error: {cause}{}: ", path.display()))
                && message.lines().count() == 1;
            let is_refused = output.status.code() == Some(1) && is_clear;
            let is_loaded =
                output.status.success() || is_workspace && output.status.code() == Some(2);
            assert!(is_loaded || is_refused, "{name}, seed {seed}: {}\n{message}", output.status);
            loaded += u64::from(is_loaded);
        }
        assert!((1..count).contains(&loaded), "{name}: {loaded} of {count} loaded");
    });
}

#[test]
#[cfg(unix)]
fn damaged_files_load_or_are_refused() {
    let texts = text_samples().into_iter().map(|(name, text)| (name, text.into_bytes()));
    survive_mutations(texts.chain(binary_samples()).collect(), 1000);
}

#[test]
#[cfg(unix)]
fn damaged_workspaces_cluster_files_and_heightmaps_load_or_are_refused() {
    let workspace = include_str!("../fixtures/workspace-1.toml").replace("inputs = ", "# ");
    let heights = image::DynamicImage::from(image::GrayImage::from_fn(9, 7, |x, y| {
        image::Luma([(x * y) as u8])
    }));
    let encoded = |format| {
        let mut file = std::io::Cursor::new(Vec::new());
        heights.to_luma16().write_to(&mut file, format).map(|()| file.into_inner()).unwrap()
    };
    let samples = [
        ("a.toml", workspace.into_bytes()),
        ("a.lodc", include_bytes!("../fixtures/clusters-1.lodc").to_vec()),
        ("a.png", encoded(image::ImageFormat::Png)),
        ("a.tif", encoded(image::ImageFormat::Tiff)),
    ];
    survive_mutations(samples.into(), 1000);
}

/// A damaged file that still loads may hold what no writer, baker or audit expects.
#[test]
fn no_command_panics_on_a_damaged_model_profile_camera_path_or_environment() {
    use rayon::prelude::*;
    let gltf = binary_samples().swap_remove(0).1;
    let baked = include_bytes!("../fixtures/baked-1.glb");
    let profile = include_bytes!("../../assets/profiles/vrchat-mobile.toml");
    let path = include_bytes!("../fixtures/camera-path-1.toml");
    let hdr = [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"[..], &[129; 32]].concat();
    let cases: [(&str, &[u8], &str); 9] = [
        ("a.glb", &gltf, "bake a.glb -o out.glb"),
        ("a.glb", &gltf, "bake a.glb --engine unity -o out.fbx"),
        ("a.fbx", FBX.as_bytes(), "bake a.fbx -o out.fbx"),
        ("a.obj", OBJ.as_bytes(), "simplify a.obj --triangles 2 --proxy --atlas 32 -o out.glb"),
        ("a.glb", baked, "audit a.glb --report out.html --fix fixed"),
        ("a.glb", baked, "bake a.glb --clusters -o out.lodc"),
        ("a.toml", profile, "audit whole.obj --profile a.toml"),
        ("a.toml", path, "bench whole.obj --path a.toml --clock simulated --frames 3"),
        ("a.hdr", &hdr, "render whole.obj --environment a.hdr --size 16x16 -o out.png"),
    ];
    cases.into_par_iter().for_each(|(name, whole, words)| {
        let dir = crate::headless::TestDir::new();
        fs::write(dir.path("whole.obj"), OBJ).unwrap();
        let mut succeeded = 0;
        for seed in 0..mutation_count(40) {
            let mut bytes = whole.to_vec();
            mutate(&mut bytes, &mut fastrand::Rng::with_seed(seed));
            fs::write(dir.path(name), bytes).unwrap();
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_lodscope"));
            command.args(words.split(' ')).args(["--cache", "off"]).current_dir(dir.path(""));
            let output = command.output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            let has_ended = matches!(output.status.code(), Some(0..=3));
            assert!(has_ended && !stderr.contains("panicked"), "{words}, seed {seed}: {stderr}");
            succeeded += u64::from(output.status.success());
        }
        assert!(succeeded > 0, "{words} never succeeded");
    });
}

#[test]
fn a_damaged_ktx2_texture_is_at_worst_a_warning() {
    let dir = crate::headless::TestDir::new();
    crate::game_assets::write_props(&dir.path(""));
    let mut random = fastrand::Rng::with_seed(1);
    let samples: [&[u8]; 2] = [
        include_bytes!("../fixtures/paint-etc1s.ktx2"),
        include_bytes!("../fixtures/paint-uastc.ktx2"),
    ];
    let mut drawn = 0;
    for sample in samples.iter().cycle().take(400) {
        let mut bytes = sample.to_vec();
        for _ in 0..2 {
            bytes[random.usize(12..sample.len())] = random.u8(..);
        }
        fs::write(dir.path("paint.png"), bytes).unwrap();
        drawn += dir.run("info props.gltf").json()["images"].as_array().unwrap().len();
    }
    assert!((1..400).contains(&drawn), "{drawn}");
}

#[test]
#[cfg(unix)]
#[ignore = "needs LODSCOPE_MODELS"]
fn damaged_compressed_and_binary_fbx_files_load_or_are_refused() {
    let names = [
        "formats/gltf/Box_Draco.glb",
        "formats/gltf/castle_meshopt.glb",
        "formats/gltf/binary.glb",
        "formats/fbx/suzanne_multimaterial_binary.fbx",
        "chains/maya_lod_group_7500_binary.fbx",
    ];
    survive_mutations(names.map(|name| (name, fs::read(real_model(name)).unwrap())).into(), 200);
}

/// The folder's README has a table of files and triangle counts under each subfolder's heading.
#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_models_have_the_triangles_that_their_list_gives() {
    let list = fs::read_to_string(real_model("README.md")).unwrap();
    let mut folder = "";
    let mut checked = 0;
    for line in list.lines() {
        folder = line.strip_prefix("## ").unwrap_or(folder);
        let cells: Vec<_> = line.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
        let Some(count) = cells.get(2).and_then(|cell| cell.replace(',', "").parse::<u64>().ok())
        else {
            continue;
        };
        let path = real_model(folder).join(cells[1]);
        match count {
            _ if folder == "terrain/" => continue,
            0 => assert!(
                lodscope().arg("info").arg(&path).stderr_on_exit(1).contains("no triangles")
            ),
            _ => assert_eq!(info(&path)["triangles"], count, "{path:?}"),
        }
        checked += 1;
    }
    assert!(checked > 40);
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_authored_chains_have_their_levels() {
    let maya = json!([[120, 58, 26], [24, 12, 6]]);
    for (name, expected) in [
        ("torus/Torus.gltf", json!([[2048], [2048, 512, 128]])),
        ("maya_lod_group_7500_binary.fbx", maya.clone()),
        ("maya_lod_group_7500_ascii.fbx", maya),
    ] {
        let each = |list: &Value, pick: &dyn Fn(&Value) -> Value| {
            list.as_array().unwrap().iter().map(pick).collect::<Value>()
        };
        let objects = &info(&real_model("chains").join(name))["objects"];
        assert_eq!(
            each(objects, &|object| each(&object["levels"], &|level| level["triangles"].clone())),
            expected
        );
    }
}
