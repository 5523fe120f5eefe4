//! `bake` for engines and for folders. three.js and the Khronos validator run in Node.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::headless::{TestDir, number};
use crate::support::{Run, real_model};

const QUICK: &str = "--quality fast --levels 3";
const ENGINES: [&str; 6] = ["unity", "unreal", "godot", "three", "bevy", "blender"];

pub fn node(script: &str, arguments: &[PathBuf]) -> Value {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node").join(script);
    let output =
        Command::new("node").arg(script).args(arguments).output().expect("Node is installed");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && message.is_empty(),
        "has `npm ci` run in tests/node?\n{message}"
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

pub fn read_json(file: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[track_caller]
pub fn assert_within(share: f64, found: &Value, expected: f64) {
    assert!((number(found) - expected).abs() <= share * expected.abs(), "{found} for {expected}");
}

/// Every file below a folder, by its path from there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(
                contents(&entry.path()).into_iter().map(|(below, bytes)| (name.join(below), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Writes `box.gltf`: a finely divided box from (0, 0, 0) to (2, 2, 2), drawn by these nodes.
fn write_box(dir: &TestDir, name: &str, nodes: Value) {
    let mut bytes = Vec::new();
    for (face, i, j) in (0..6 * 64).map(|cell| (cell / 64, cell / 8 % 8, cell % 8)) {
        for (di, dj) in [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)] {
            let [u, v] = [i + di, j + dj].map(|step| step as f32 / 4.0);
            let mut corner = if face < 3 { [2.0, u, v] } else { [0.0, v, u] };
            corner.rotate_right(face % 3);
            bytes.extend(corner.map(f32::to_le_bytes).as_flattened());
        }
    }
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&bytes));
    image::RgbImage::new(2, 2).save(dir.path("paint #1.png")).unwrap();
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": (0..list(&nodes).len()).collect::<Vec<_>>() }],
        "nodes": nodes,
        "meshes": [{ "name": name, "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{ "name": name, "emissiveTexture": { "index": 0 }, "extras": { "sound": "wood" } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "paint%20%231.png" }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": bytes.len() / 12, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "byteLength": bytes.len(), "uri": uri }],
    });
    fs::write(dir.path("box.gltf"), document.to_string()).unwrap();
}

#[test]
fn three_switches_where_the_viewer_does_in_both_directions() {
    let dir = TestDir::new();
    let baked = dir
        .run(&format!("bake ring.obj -o ring.glb --engine three {QUICK} --hysteresis 0.2 --fov 45"))
        .json();
    let object = &baked["objects"][0];
    let run = node("dolly.mjs", &[dir.path("ring_three")]);
    let seen = &run["placements"][0];
    let radius = number(&object["radius"]);
    assert_eq!(list(&object["levels"]).len(), 3);
    for (index, level) in list(&object["levels"]).iter().enumerate().skip(1) {
        let distance = number(&level["distance"]);
        assert_eq!(number(&seen["levels"][index]["triangles"]), number(&level["triangles"]));
        assert_within(0.01, &seen["coming_in"][index - 1], distance);
        assert_within(0.01, &seen["going_out"][index - 1], radius + (distance - radius) / 0.8);
    }
    let script = fs::read_to_string(dir.path("ring_three/lods.mjs")).unwrap();
    assert!(script.contains("45 degrees, a viewport 720 pixels"));
}

#[test]
fn every_level_of_every_placement_keeps_its_world_bounds_and_one_texture() {
    let dir = TestDir::new();
    let thin = json!({ "mesh": 0, "scale": [0.096, 0.45, 0.45] });
    let large = json!({ "mesh": 0, "scale": [-3, 3, 3], "translation": [10, 1, 0] });
    let bounds = [[0.0, 0.0, 0.0, 0.192, 0.9, 0.9], [4.0, 1.0, 0.0, 10.0, 7.0, 6.0]];
    for nodes in [json!([thin]), json!([thin, large])] {
        write_box(&dir, "box", nodes.clone());
        let words = format!(
            "bake box.gltf -o box.glb --split levels --engine three {QUICK} --screen-sizes 0.2,0.1"
        );
        let baked = dir.run(&words).json();
        let run = node("dolly.mjs", &[dir.path("box_three")]);
        assert_eq!(run["count"], list(&nodes).len());
        assert_eq!(run["images"], 1);
        assert_eq!(list(&run["placements"]).len(), list(&nodes).len());
        for (seen, bounds) in list(&run["placements"]).iter().zip(bounds) {
            for level in &list(&seen["levels"])[..3] {
                assert_eq!(list(&level["bounds"]).len(), bounds.len());
                let mut sides = list(&level["bounds"]).iter().zip(bounds);
                assert!(sides.all(|(found, side)| (number(found) - side).abs() < 1e-4), "{level}");
            }
            assert_within(0.01, &seen["center"][1], bounds[1].midpoint(bounds[4]));
        }
        // The largest placement switches at the quoted distance, and a smaller one sooner.
        let quoted = number(&baked["objects"][0]["levels"][1]["distance"]);
        let reach = if list(&nodes).len() == 1 { 1.0 } else { 0.45 / 3.0 };
        assert_within(0.01, &run["placements"][0]["coming_in"][0], quoted * reach);

        let radius = |file: &str| dir.run(&format!("info {file}")).json()["radius"].clone();
        fs::rename(dir.path("levels/box_LOD2.glb"), dir.path("coarsest.glb")).unwrap();
        for file in ["box.glb", "coarsest.glb"] {
            assert_within(0.01, &radius(file), number(&radius("box.gltf")));
        }
    }
}

#[test]
fn a_hostile_name_stays_text_in_every_export() {
    const NAME: &str = "=../../\"'`${x}`\n<script>{{fov_deg}}\\";
    let dir = TestDir::new();
    write_box(&dir, NAME, json!([{ "mesh": 0, "name": NAME }, { "mesh": 0, "name": NAME }]));
    fs::rename(dir.path("box.gltf"), dir.path("='`{{x}}.gltf")).unwrap();
    let mut levels = Vec::new();
    for engine in ENGINES {
        dir.run(&format!("bake ='`{{{{x}}}}.gltf -o out/box.glb --engine {engine} {QUICK}")).json();
        let folder = dir.path(&format!("out/box_{engine}"));
        let data = read_json(folder.join("lods.json"));
        assert_eq!(data["objects"][0]["name"], NAME);
        let files = list(&data["objects"][0]["levels"]).iter();
        levels.extend(files.map(|level| folder.join(level["file"].as_str().unwrap())));
    }
    assert!(levels.len() >= ENGINES.len());
    for (file, bytes) in contents(&dir.path("out")) {
        let name = file.to_str().unwrap();
        assert!(name.chars().all(|c| c.is_alphanumeric() || "_./".contains(c)), "{name}");
        if ["cs", "py", "gd", "mjs", "rs"].iter().any(|script| file.extension().unwrap() == *script)
        {
            let text = String::from_utf8(bytes).unwrap();
            let leaks = ["<script>", "{{x}}", "{{fov_deg}}", "{{height_px}}", "{{identifier}}"];
            assert!(!leaks.iter().any(|leak| text.contains(leak)), "{name}");
            assert!(text.contains("60 degrees") && text.contains("720"), "{name}");
        }
    }
    assert_eq!(node("validate.mjs", &levels), json!(vec![[(); 0]; levels.len()]));
    assert_eq!(node("dolly.mjs", &[dir.path("out/box_three")])["placements"][1]["name"], NAME);
}

#[test]
fn a_folder_is_mirrored_past_bad_files_and_reproducibly() {
    let dir = TestDir::new();
    fs::create_dir_all(dir.path("in/deep")).unwrap();
    for file in ["deep/Ring.OBJ", "a_LOD0.obj", "a_LOD1.obj", "twin.obj", "twin.ply"] {
        fs::copy(dir.path("ring.obj"), dir.path("in").join(file)).unwrap();
    }
    fs::write(dir.path("in/bad.glb"), "glTF").unwrap();
    let options = format!("--engine godot {QUICK}");
    // The second run finds the first one's output within its input.
    for _ in 0..2 {
        let output = dir.run(&format!("bake in -o in/out --json {options}")).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let failed: Vec<_> = list(&report["failures"]).iter().map(|f| f["input"].clone()).collect();
        assert_eq!(failed, ["in/bad.glb", "in/twin.obj", "in/twin.ply"]);
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(list(&report["objects"]).len(), 2);
        assert!(String::from_utf8_lossy(&output.stderr).ends_with("3 of 5 files failed; 2 done\n"));
    }
    let elsewhere = TestDir::new();
    fs::rename(elsewhere.path("ring.obj"), elsewhere.path("Ring.OBJ")).unwrap();
    let mut alone = elsewhere.run(&format!("bake -o out --cache off --threads 1 {options}"));
    alone.arg(elsewhere.path("Ring.OBJ")).json();
    let files = contents(&elsewhere.path("out"));
    assert!(files.len() == 11 && files == contents(&dir.path("in/out/deep")));
    assert!(dir.run("bake in -o in").stderr_on_exit(2).contains("another folder"));
}

#[test]
#[cfg(unix)]
fn a_kill_or_a_full_disk_while_saving_leaves_the_old_file_whole() {
    let dir = TestDir::new();
    dir.run(&format!("bake ring.obj -o out/ring.glb {QUICK}")).json();
    let before = contents(&dir.path("out"));
    // Past the size limit a write fails if the signal is ignored, and kills if it is not.
    for (signal, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let line = format!(
            "{signal} ulimit -c 0; ulimit -f 20; exec \"$0\" bake ring.obj -o out/ring.glb {QUICK} --tau 3"
        );
        let mut shell = Command::new("sh");
        shell.current_dir(dir.path("")).args(["-c", &line, env!("CARGO_BIN_EXE_lodscope")]);
        assert_eq!(shell.output().unwrap().status.code(), status);
        let mut after = contents(&dir.path("out"));
        // Only a kill may leave the hidden temporary file behind.
        after.retain(|file, _| status.is_some() || !file.to_string_lossy().starts_with('.'));
        assert!(after == before);
    }
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_exports_are_valid_read_back_the_same_and_run_in_three() {
    let dir = TestDir::new();
    let assets = real_model("assets");
    let bake =
        |words: &str, input: &Path| dir.run(&format!("bake {QUICK} {words}")).arg(input).json();
    let baked = bake("-o out --engine three", &assets);
    // Bevy's level files differ in their origin and Unreal's in their pose. The other engines' are
    // the same as three.js's.
    bake("-o bevy --engine bevy", &assets.join("tree"));
    bake("-o unreal --engine unreal", &assets.join("mannequiny.glb"));

    let mut by_input: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for object in list(&baked["objects"]) {
        by_input.entry(Path::new(object["input"].as_str().unwrap())).or_default().push(object);
    }
    assert!(by_input.len() >= 12);
    let level_files = |folder: &Path| {
        let files = contents(folder).into_keys().map(|file| folder.join(file));
        files.filter(|file| file.extension().unwrap() == "gltf").collect::<Vec<_>>()
    };
    for (input, objects) in by_input {
        let glb = dir.path("out").join(input.strip_prefix(&assets).unwrap()).with_extension("glb");
        let folder = glb.with_file_name(format!("{}_three", glb.file_stem().unwrap().display()));
        let files = [vec![input.to_owned(), glb.clone()], level_files(&folder)].concat();
        let errors = node("validate.mjs", &files);
        assert_eq!(list(&errors).len(), files.len());
        for (file, found) in files.iter().zip(list(&errors)) {
            assert!(
                list(found).iter().all(|code| list(&errors[0]).contains(code)),
                "{file:?}: {found}"
            );
        }

        let again = bake("-o again.glb", &glb);
        let run = node("dolly.mjs", &[folder]);
        assert_eq!(list(&again["objects"]).len(), objects.len(), "{input:?}");
        for object in &objects {
            let same_name =
                list(&again["objects"]).iter().find(|read| read["name"] == object["name"]);
            let levels = list(&object["levels"]);
            let read = list(&same_name.unwrap()["levels"]);
            assert_eq!(read.len(), levels.len(), "{input:?}");
            for (level, read) in levels.iter().zip(read) {
                assert_eq!(number(&read["triangles"]), number(&level["triangles"]), "{input:?}");
                assert_within(0.001, &read["distance"], number(&level["distance"]));
            }
        }
        let seen = &run["placements"][0];
        for (index, level) in list(&objects[0]["levels"]).iter().enumerate() {
            let drawn = number(&seen["levels"][index]["triangles"]);
            assert_eq!(drawn, number(&level["triangles"]), "{input:?}");
            if index > 0 && number(&run["count"]) == 1.0 {
                assert_within(0.01, &seen["coming_in"][index - 1], number(&level["distance"]));
            }
        }
    }
    let others = [level_files(&dir.path("bevy")), level_files(&dir.path("unreal"))].concat();
    assert_eq!(node("validate.mjs", &others), json!(vec![[(); 0]; 8]));
}

#[test]
fn a_far_model_s_export_opens_with_its_detail_and_its_place() {
    let dir = TestDir::new();
    let far = "v 4000000 0 0\nv 4000000.3 0 0\nv 4000000 0.3 0\nf 1 2 3\n";
    std::fs::write(dir.path("far.obj"), far).unwrap();
    for words in ["far.obj -o far.glb", "far.glb -o again.glb", "again.glb -o again.obj"] {
        dir.run(&format!("simplify {words} --ratio 1")).json();
    }
    let text = std::fs::read_to_string(dir.path("again.obj")).unwrap();
    let x = |line: &str| line.strip_prefix("v ")?.split(' ').next()?.parse::<f64>().ok();
    let xs: Vec<_> = text.lines().filter_map(x).collect();
    let [min, max] = [f64::min, f64::max].map(|pick| xs.iter().copied().reduce(pick).unwrap());
    // A node's translation is an `f32`, with steps of a quarter here.
    assert!((max - min - 0.3).abs() < 1e-4 && (min - 4e6).abs() < 0.13, "{text}");
}
