//! An export is the user's asset with levels added.

use std::fs;

use serde_json::{Value, json};

use crate::export::{assert_within, list, node, read_json};
use crate::game_assets::{write_character, write_props};
use crate::headless::{TestDir, number};
use crate::support::{Run, real_model};

const QUICK: &str = "--quality fast --levels 3";

fn with_assets() -> TestDir {
    let dir = TestDir::new();
    write_props(&dir.path(""));
    write_character(&dir.path(""));
    dir
}

fn glb_document(dir: &TestDir, file: &str) -> Value {
    let bytes = fs::read(dir.path(file)).unwrap();
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&bytes[20..20 + length]).unwrap()
}

fn named<'a>(document: &'a Value, kind: &str, name: &str) -> &'a Value {
    let found = list(&document[kind]).iter().find(|entry| entry["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} among {}", document[kind]))
}

fn of_levels(report: &Value, key: &str) -> Vec<f64> {
    let levels = list(&report["objects"][0]["levels"]).iter();
    levels.filter_map(|level| level[key].as_f64()).collect()
}

fn codes(report: &Value) -> Vec<&str> {
    list(&report["diagnostics"]).iter().map(|own| own["code"].as_str().unwrap()).collect()
}

#[test]
fn all_that_is_no_mesh_passes_through_two_bakes_and_into_an_engine_folder() {
    let dir = with_assets();
    dir.run(&format!("bake props.gltf -o once.glb {QUICK}")).json();
    dir.run("bake once.glb -o twice.glb --engine godot").json();
    let source = read_json(dir.path("props.gltf"));
    let in_folder = read_json(dir.path("twice_godot/once_lods.gltf"));
    for document in [glb_document(&dir, "twice.glb"), in_folder] {
        for key in [
            "/asset/extras",
            "/scenes/0/extras",
            "/scenes/0/name",
            "/extensions",
            "/cameras",
            "/samplers",
        ] {
            assert_eq!(document.pointer(key), source.pointer(key), "{key}");
        }
        assert_eq!(list(&document["materials"]).len(), 2);
        assert_eq!(document["materials"][0]["extras"]["sound"], "wood");
        let clearcoat = &document["materials"][1]["extensions"]["KHR_materials_clearcoat"];
        assert_eq!(clearcoat["clearcoatNormalTexture"]["scale"], 0.25);
        let level_1 = named(&document, "meshes", "CrateShape_LOD1");
        assert_eq!(level_1["extras"]["mass"], 12.5);
        assert_eq!(
            level_1["primitives"][0]["extensions"],
            source["meshes"][0]["primitives"][0]["extensions"]
        );

        let node = |name| named(&document, "nodes", name);
        assert_eq!(node("Crate")["translation"], json!([10.0, 0.0, 0.0]));
        assert_eq!([&node("Crate")["extras"]["health"], &node("Eye")["camera"]], [50, 0]);
        assert_eq!(node("Lamp")["extensions"], named(&source, "nodes", "Lamp")["extensions"]);
        for (collider, shape) in [("Crate-colonly", "ColliderShape"), ("UCX_Crate_00", "HullShape")]
        {
            assert_eq!(document["meshes"][number(&node(collider)["mesh"]) as usize]["name"], shape);
        }
    }
    let files = ["twice.glb", "twice_godot/once_lods.gltf"].map(|file| dir.path(file));
    assert_eq!(node("validate.mjs", &files), json!([[], []]));
}

#[test]
fn in_three_a_prop_keeps_its_pivot_and_a_clip_moves_every_level() {
    let dir = with_assets();
    dir.run(&format!("bake props.gltf -o props.glb --engine three --objects nodes {QUICK}")).json();
    let nodes = &node("dolly.mjs", &[dir.path("props_three")])["nodes"];
    assert_eq!(
        nodes["SOCKET_top"],
        json!({ "position": [10, 1.5, 0], "visible": true, "parent": "Crate" })
    );
    assert_eq!([&nodes["Crate-colonly"]["visible"], &nodes["UCX_Crate_00"]["visible"]], [false; 2]);

    let baked =
        dir.run(&format!("bake character.gltf -o character.glb --engine three {QUICK}")).json();
    let run = node("dolly.mjs", &[dir.path("character_three")]);
    // The body and the head merge. The nose has a blend shape, and so stays.
    assert_eq!(of_levels(&baked, "draws"), [3.0, 3.0, 2.0]);
    for (level, draws) in of_levels(&baked, "draws").into_iter().enumerate() {
        let posed = &run["posed"][level];
        assert_eq!(number(&posed["draws"]), draws);
        assert_within(0.1, &posed["bounds"][0], -1.5);
    }
    let drawn = dir.run(&format!("render character.gltf -o a.png {QUICK} --level 0")).json();
    assert_eq!(drawn["draws"], 3);
}

#[test]
fn unreal_gets_a_props_pivot_hull_and_socket() {
    let dir = with_assets();
    dir.run(&format!("bake props.gltf -o out.glb --engine unreal --objects nodes {QUICK}")).json();
    let object = &read_json(dir.path("out_unreal/lods.json"))["objects"][0];
    assert_eq!(object["placements"][0]["translation"], json!([1000.0, 0.0, 0.0]));
    let level_0 = read_json(dir.path("out_unreal/Crate_LOD0.gltf"));
    assert!(named(&level_0, "nodes", "UCX_Crate_LOD0_00")["mesh"].is_number());
    assert_eq!(named(&level_0, "nodes", "SOCKET_top")["translation"], json!([0.0, 1.5, 0.0]));
}

#[test]
fn unity_gets_embedded_textures_eight_levels_and_no_cross_fade_unless_asked() {
    let dir = with_assets();
    let words = "bake props.gltf -o out.glb --engine unity --quality fast --levels 10 --ratio 0.7";
    assert!(codes(&dir.run(words).json()).contains(&"engine-level-limit"));
    let data = read_json(dir.path("out_unity/lods.json"));
    assert!(data["cross_fade"] == false && list(&data["objects"][0]["levels"]).len() == 8);
    assert!(glb_document(&dir, "out_unity/props_lods.glb")["images"][0]["bufferView"].is_number());

    // The second export also removes the levels that it no longer has.
    let faded = dir
        .run(&format!("bake props.gltf -o out.glb --engine unity {QUICK} --transition dither"))
        .json();
    assert!(codes(&faded).contains(&"engine-transition"));
    assert!(!dir.path("out_unity/props_LOD3.gltf").exists());
}

#[test]
fn what_is_shown_drawn_and_written_agrees_for_every_metric_and_engine() {
    let dir = TestDir::new();
    dir.run(&format!("bake ring.obj -o authored.glb {QUICK} --screen-sizes 0.5,0.2")).json();
    let inputs = [
        "authored.glb".into(),
        "authored.glb --extend --triangles 100 --quality fast".into(),
        format!("ring.obj {QUICK} --tau 2"),
        format!("ring.obj {QUICK} --metric size"),
        format!("ring.obj {QUICK} --distances 7,30"),
    ];
    for input in inputs {
        let words = format!("{input} --size 320x240");
        let mut shown = Value::Null;
        for engine in ["unity", "unreal", "godot", "three", "bevy", "blender"] {
            shown = dir.run(&format!("bake {words} -o out.glb --engine {engine}")).json();
            let written = read_json(dir.path(&format!("out_{engine}/lods.json")));
            assert_eq!(of_levels(&written, "begins_at").len(), of_levels(&shown, "distance").len());
            for (written, shown) in
                of_levels(&written, "begins_at").into_iter().zip(of_levels(&shown, "distance"))
            {
                assert_within(1e-5, &written.into(), shown);
            }
        }
        let sizes = of_levels(&shown, "screen_size");
        assert!(
            !input.starts_with("authored")
                || (sizes[0] - 0.5).abs() + (sizes[1] - 0.2).abs() < 1e-5
        );
        dir.run(&format!("bake {words} -o out.fbx")).json();
        for file in ["out.glb", "out.fbx"] {
            let again = dir.run(&format!("bake {file} -o again.glb")).json();
            assert_eq!(of_levels(&again, "triangles"), of_levels(&shown, "triangles"));
            for (read, &size) in of_levels(&again, "screen_size").into_iter().zip(&sizes) {
                assert_within(1e-4, &read.into(), size);
            }
        }
        let last = sizes.len();
        for (share, level) in [(0.98, last - 1), (1.02, last)] {
            let distance = share * of_levels(&shown, "distance")[last];
            let drawn = dir.run(&format!("render {words} --distance {distance} -o a.png")).json();
            assert_eq!(
                number(&drawn["triangles"]),
                of_levels(&shown, "triangles")[level],
                "{input}"
            );
        }
    }
}

#[test]
fn a_merged_object_reads_back_whole_from_glb_and_fbx() {
    let dir = with_assets();
    for (input, output) in [("props", "a.glb"), ("props", "a.fbx"), ("character", "a.fbx")] {
        let baked = dir.run(&format!("bake {input}.gltf -o {output} {QUICK}")).json();
        let again = dir.run(&format!("bake {output} -o b.fbx")).json();
        let once_more = dir.run("bake b.fbx -o c.glb").json();
        for read in [again, once_more] {
            assert_eq!(list(&read["objects"]).len(), 1);
            assert_eq!(of_levels(&read, "triangles"), of_levels(&baked, "triangles"));
            assert_within(
                1e-4,
                &of_levels(&read, "screen_size")[1].into(),
                of_levels(&baked, "screen_size")[1],
            );
        }
        let losses = baked["warnings"].to_string();
        assert_eq!(losses.contains("FBX leaves out"), output == "a.fbx", "{losses}");
    }
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_hand_made_fbx_chain_is_tuned_and_goes_back_with_its_own_nodes() {
    let dir = TestDir::new();
    let source = real_model("chains/maya_lod_group_7500_binary.fbx");
    let before = dir.run("bake -o before.glb").arg(&source).json();
    dir.run("bake -o tuned.fbx --screen-sizes 0.4,0.1").arg(&source).json();
    let after = dir.run("bake tuned.fbx -o after.glb").json();
    assert_eq!(of_levels(&after, "triangles"), of_levels(&before, "triangles"));
    assert_within(1e-5, &of_levels(&before, "screen_size")[0].into(), 0.64);
    assert_within(1e-5, &of_levels(&after, "screen_size")[0].into(), 0.4);
    let [before, after] = ["before.glb", "after.glb"].map(|file| {
        let document = glb_document(&dir, file);
        list(&document["nodes"])[1..].iter().map(|node| node["name"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(before, after);
}

#[test]
fn an_authored_chain_grows_only_when_asked_and_level_0_can_shrink() {
    let dir = with_assets();
    dir.run("bake ring.obj -o two.glb --quality fast --triangles 2000").json();
    let bake =
        |flags: &str| dir.run(&format!("bake two.glb -o out.glb --quality fast {flags}")).json();
    let ignored = bake("--levels 4");
    assert!(
        of_levels(&ignored, "triangles").len() == 2
            && codes(&ignored).contains(&"ineffective-setting")
    );
    assert_eq!(
        of_levels(&bake("--extend --levels 4"), "triangles"),
        [9216.0, 2000.0, 500.0, 124.0]
    );
    let listed = bake("--extend --triangles 300 --max-triangles 5000");
    assert_eq!(of_levels(&listed, "triangles"), [5000.0, 2000.0, 300.0]);
    let origins: Vec<_> =
        list(&listed["objects"][0]["levels"]).iter().map(|level| &level["origin"]).collect();
    assert_eq!(origins, ["generated", "authored", "generated"]);

    let without = dir.run(&format!("bake props.gltf -o out.glb {QUICK} --remove Lid=0")).json();
    assert_eq!(of_levels(&without, "triangles")[0], f64::from(4 * 24 * 23 + 4 * 16 * 15));
}

#[test]
fn a_missing_texture_keeps_its_reference_until_it_is_relinked() {
    let dir = with_assets();
    fs::create_dir(dir.path("moved")).unwrap();
    fs::rename(dir.path("paint.png"), dir.path("moved/new.png")).unwrap();
    for words in ["props.gltf -o a.fbx", "a.fbx -o a.obj", "a.obj -o a.glb"] {
        let report = dir.run(&format!("simplify {words} --ratio 1")).json();
        assert!(codes(&report).contains(&"unreadable-texture"), "{words}");
    }
    assert_eq!(glb_document(&dir, "a.glb")["images"], json!([{ "uri": "paint.png" }]));
    let relinked =
        dir.run("simplify a.glb -o b.glb --ratio 1 --relink Paint.png=moved/new.png").json();
    assert!(!codes(&relinked).contains(&"unreadable-texture") && relinked["texels"] == 256);
}

#[test]
fn a_ktx2_texture_is_drawn_and_passes_through_byte_for_byte() {
    let dir = with_assets();
    let picture = |file: &str| {
        dir.run(&format!("render {file} {QUICK} --size 128x128 -o a.png")).json();
        image::open(dir.path("a.png")).unwrap().into_rgb8()
    };
    let plain = picture("props.gltf");
    for encoding in ["etc1s", "uastc"] {
        let ktx2 = fs::read(format!(
            "{}/tests/fixtures/paint-{encoding}.ktx2",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        fs::write(dir.path("paint.ktx2"), &ktx2).unwrap();
        let mut document = read_json(dir.path("props.gltf"));
        document["images"] = json!([{ "uri": "paint.ktx2" }]);
        document["textures"] =
            json!([{ "sampler": 0, "extensions": { "KHR_texture_basisu": { "source": 0 } } }]);
        fs::write(dir.path("packed.gltf"), document.to_string()).unwrap();
        assert!(picture("packed.gltf").iter().zip(plain.iter()).all(|(a, b)| a.abs_diff(*b) < 12));

        dir.run(&format!("bake packed.gltf -o out.glb --engine godot {QUICK}")).json();
        assert!(
            fs::read(dir.path("out.glb")).unwrap().windows(ktx2.len()).any(|bytes| bytes == ktx2)
        );
        assert_eq!(
            glb_document(&dir, "out.glb")["extensionsRequired"],
            json!(["KHR_texture_basisu"])
        );
        assert_eq!(fs::read(dir.path("out_godot/textures/paint.ktx2")).unwrap(), ktx2);
    }
}
