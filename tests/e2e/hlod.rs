//! The city, game levels and tilesets, from the command line.

use serde_json::Value;

use crate::export::{list, node};
use crate::headless::{TestDir, number};
use crate::support::Run;

const FIELD: &str = "ring.obj --scene field --instances 300 --hlod on";
const VIEW: &str = "--size 256x256 --pitch 60 --cull-pixels 0";

fn tiles(entry: &Value) -> Vec<&Value> {
    let below = entry["children"].as_array().into_iter().flatten().flat_map(tiles);
    [entry].into_iter().chain(below).collect()
}

#[test]
fn a_distant_city_is_a_few_draws() {
    let dir = TestDir::new();
    let [off, on] = ["off", "on"].map(|hlod| {
        let words = "--scene city --instances 2500 --quality fast --distance 2500";
        dir.run(&format!("render {words} {VIEW} --hlod {hlod} -o a.png")).json()
    });
    assert!(number(&off["draws"]) > 2000.0 && number(&on["draws"]) <= 4.0, "{on}");
    assert!(on["instances_in_proxies"] == 2500 && number(&on["max_error_px"]) <= 1.0, "{on}");
}

#[test]
fn a_level_s_top_nodes_are_objects_under_hlod() {
    let dir = TestDir::new();
    let house =
        |at: u32| format!("o house{at}\nv {at} 0 0\nv {at}.5 0 0\nv {at} 1 0\nf -3 -2 -1\n");
    std::fs::write(dir.path("level.obj"), (0..30).map(house).collect::<String>()).unwrap();
    let instances = |flags: &str| dir.run(&format!("render level.obj -o a.png {flags}")).json();
    assert_eq!(instances("")["instances"], 1);
    assert_eq!(instances("--objects nodes")["instances"], 30);
    assert_eq!(instances("--hlod on --distance 500")["instances_in_proxies"], 30);
}

#[test]
fn a_bake_is_a_tileset_whose_tiles_are_loaded_only_when_needed() {
    let dir = TestDir::new();
    let baked = dir.run(&format!("bake {FIELD} -o first")).json();
    // The tileset must open after it is moved and its source is deleted.
    std::fs::rename(dir.path("first"), dir.path("moved")).unwrap();
    std::fs::remove_file(dir.path("ring.obj")).unwrap();

    let tileset: Value =
        serde_json::from_slice(&std::fs::read(dir.path("moved/tileset.json")).unwrap()).unwrap();
    let all = tiles(&tileset["root"]);
    assert!(tileset["asset"]["version"] == "1.1");
    assert_eq!(baked["tiles"], all.iter().filter(|tile| tile["children"].is_array()).count());
    for tile in &all {
        let file = format!("moved/{}", tile["content"]["uri"].as_str().unwrap());
        assert!(dir.path(&file).is_file());
        let error = number(&tile["geometricError"]);
        assert!(tiles(tile)[1..].iter().all(|below| number(&below["geometricError"]) < error));
    }
    // In 3D Tiles Z is up, so a flat field's box is thinnest along Z.
    let halves = [3, 7, 11].map(|at| number(&tileset["root"]["boundingVolume"]["box"][at]));
    assert!(halves[2] < halves[0].min(halves[1]) / 2.0, "{halves:?}");

    let bytes_from = |distance: u32| {
        let report = dir
            .run(&format!("bench moved/tileset.json {VIEW} --distance {distance} --frames 100"))
            .json();
        assert_eq!(report["hlod"]["built"], 0);
        number(&report["hlod"]["bytes"])
    };
    assert!(bytes_from(1) == 0.0 && bytes_from(9000) > 0.0);
    let far = format!("render moved/tileset.json {VIEW} --distance 9000 -o a.png");
    assert_eq!(dir.run(&far).json()["instances_in_proxies"], 300);

    let root = format!("moved/{}", tileset["root"]["content"]["uri"].as_str().unwrap());
    std::fs::write(dir.path(&root), b"glTF").unwrap();
    assert!(dir.run(&far).stderr_on_exit(0).contains("built again"));
    assert_eq!(dir.run(&far).json()["instances_in_proxies"], 300);
}

#[test]
fn another_client_refines_a_tileset_to_the_real_objects() {
    let dir = TestDir::new();
    dir.run("bake ring.obj --scene field --instances 60 --hlod on --quality fast -o out").json();
    let targets = ["1000", "0.001"].map(Into::into);
    let shown = node("refine.mjs", &[[dir.path("out/tileset.json")].as_slice(), &targets].concat());
    assert!((1.0..60.0 * 9216.0 / 20.0).contains(&number(&shown[0]["triangles"])), "{shown}");
    assert_eq!(shown[1]["triangles"], 60 * 9216);
    for side in 0..6 {
        let [proxy, objects] = [0, 1].map(|at| number(&shown[at]["bounds"][side]));
        assert!((proxy - objects).abs() < 1.0, "{shown}");
    }
    let tiles = dir.path("out/tiles").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let errors = node("validate.mjs", &tiles.collect::<Vec<_>>());
    assert!(list(&errors).iter().all(|own| list(own).is_empty()), "{errors}");
}

#[test]
fn what_is_no_tileset_or_would_overwrite_one_is_refused() {
    let dir = TestDir::new();
    std::fs::write(dir.path("other.json"), r#"{ "asset": { "version": "1.1" } }"#).unwrap();
    dir.run(&format!("bake {FIELD} -o baked")).json();
    for (words, status, reason) in [
        ("render other.json -o a.png", 1, "not a tileset that"),
        ("bake baked/tileset.json -o baked", 1, "is an input"),
        ("bake ring.obj --hlod on -o ring.glb", 2, "must be a folder"),
        ("bake ring.obj --hlod on --engine unity -o out", 2, "no --split or --engine"),
    ] {
        let message = dir.run(words).stderr_on_exit(status);
        assert!(message.contains(reason), "{words}: {message}");
    }
}

#[test]
fn a_version_1_tileset_opens_whole() {
    let tileset = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tileset-1/tileset.json");
    let dir = TestDir::new();
    let [off, on] = ["off", "on"].map(|hlod| {
        dir.run(&format!("render {VIEW} --distance 2000 --hlod {hlod} -o a.png"))
            .arg(tileset)
            .json()
    });
    assert!(off["triangles"] == 16 && on["instances_in_proxies"] == 4, "{off} and {on}");
}

#[test]
fn tilesets_share_a_folder_and_keep_a_far_origin() {
    let dir = TestDir::new();
    let far = "v 10000000 0 0\nv 10000001 0 0\nv 10000000 1 0\nf 1 2 3\n";
    std::fs::write(dir.path("far.obj"), far).unwrap();
    for name in ["far", "ring"] {
        dir.run(&format!("bake {name}.obj --hlod on -o both/{name}.json")).json();
    }
    assert_eq!(dir.run("info both/far.json").json()["triangles"], 1);
    let tileset: Value =
        serde_json::from_slice(&std::fs::read(dir.path("both/far.json")).unwrap()).unwrap();
    let root = &tileset["root"];
    let x = number(&root["transform"][12]) + number(&root["boundingVolume"]["box"][0]);
    assert!((x - 10_000_000.5).abs() < 0.01, "{root}");
}
