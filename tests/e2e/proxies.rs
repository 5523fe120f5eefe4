//! Proxy levels and environment maps, from the command line.

use serde_json::{Value, json};

use crate::export::node;
use crate::headless::{TestDir, number};
use crate::support::{Run, real_model};

fn of_levels(report: &Value, key: &str) -> Value {
    report["objects"][0]["levels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|level| level[key].clone())
        .collect()
}

/// The mean difference between two pictures' codes.
fn difference(dir: &TestDir, names: [&str; 2]) -> f64 {
    let [a, b] = names.map(|name| image::open(dir.path(name)).unwrap().into_rgb8());
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

#[test]
fn a_chain_with_proxies_is_exported_read_back_and_drawn_the_same() {
    let dir = TestDir::new();
    let flags = "--triangles 400,100 --proxy-from 2 --atlas 64";
    let baked =
        dir.run(&format!("bake ring.obj -o ring.glb --split levels --engine three {flags}")).json();
    let origins = json!(["source", "generated", "proxy"]);
    assert_eq!(of_levels(&baked, "origin"), origins);
    assert_eq!(of_levels(&baked, "draws")[2], 1);
    let read_back = dir.run("info ring.glb").json();
    assert_eq!(of_levels(&read_back, "origin"), json!(["source", "authored", "proxy"]));
    assert_eq!(read_back["warnings"], json!([]));
    let files =
        ["ring.glb", "levels/ring_LOD1.glb", "levels/ring_LOD2.glb"].map(|name| dir.path(name));
    assert_eq!(node("validate.mjs", &files), json!([[], [], []]));
    let seen = node("dolly.mjs", &[dir.path("ring_three")]);
    assert_eq!(seen["placements"][0]["levels"][2]["triangles"], of_levels(&baked, "triangles")[2]);

    let view = "--level 2 --size 128x128 --environment studio --shadows on";
    dir.run(&format!("render ring.obj -o built.png {flags} {view} --select-on gpu")).json();
    dir.run(&format!("render ring.glb -o read.png {view}")).json();
    assert!(difference(&dir, ["built.png", "read.png"]) < 0.2);
}

#[test]
fn a_proxy_for_a_size_takes_as_few_triangles_as_look_the_same_there() {
    let dir = TestDir::new();
    let report = dir.run("simplify ring.obj -o far.glb --proxy --for-pixels 24").json();
    assert!(number(&report["triangles"]) < number(&report["source_triangles"]) / 4.0);
    assert_eq!((&report["stopped_by"], &report["warnings"]), (&json!("error"), &json!([])));
    assert!(number(&report["texels"]) <= 3.0 * 128.0 * 128.0);
}

#[test]
fn what_a_proxy_or_an_environment_cannot_be_is_refused_with_its_cause() {
    let dir = TestDir::new();
    image::Rgb32FImage::new(8, 8).save(dir.path("square.exr")).unwrap();
    std::fs::write(dir.path("cut.hdr"), "#?RADIANCE\n").unwrap();
    let render = "render ring.obj -o a.png --levels 1 --size 16x16 --environment";
    for (words, status, cause) in [
        ("bake ring.obj -o a.glb --proxy-from 1 --errors 0.1", 2, "cannot keep within errors"),
        ("simplify ring.obj -o a.glb --ratio 0.1 --proxy --positions-only", 2, "positions_only"),
        ("simplify ring.obj -o a.glb --ratio 0.1 --proxy --atlas 9000", 2, "from 16 to 2048"),
        (&format!("{render} studo"), 2, "must be sky, studio"),
        (&format!("{render} none.hdr"), 1, "none.hdr"),
        (&format!("{render} cut.hdr"), 1, "not a whole HDR or EXR"),
        (&format!("{render} square.exr"), 1, "twice as wide"),
    ] {
        let message = dir.run(words).stderr_on_exit(status);
        assert!(message.contains(cause), "{words}: {message}");
    }
    assert!(!dir.path("a.glb").exists() && !dir.path("a.png").exists());
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn real_assets_become_valid_proxies_of_at_most_two_draws() {
    let dir = TestDir::new();
    let assets = [
        "bell_tower.glb",
        "mannequiny.glb",
        "flight_helmet/FlightHelmet.gltf",
        "tree/CommonTree_1.gltf",
    ];
    let bake = |(index, asset): (usize, &str)| {
        let words =
            format!("simplify -o {index}.glb --proxy --triangles 500 --atlas 64 --proxy-joints 16");
        let report = dir.run(&words).arg(real_model("assets").join(asset)).json();
        assert!(
            number(&report["triangles"]) <= 500.0 && number(&report["draws"]) <= 2.0,
            "{asset}"
        );
        dir.path(&format!("{index}.glb"))
    };
    let files: Vec<_> = assets.into_iter().enumerate().map(bake).collect();
    assert_eq!(node("validate.mjs", &files), json!([[], [], [], []]));
}
