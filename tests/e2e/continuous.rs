//! Terrain, progressive meshes, subdivision and clusters, from the command line.

use crate::headless::{TestDir, number};
use crate::support::Run;

#[test]
fn a_heightmap_is_described_drawn_and_stood_on() {
    let dir = TestDir::new();
    let height = |index: u32| {
        (500.0 + 90.0 * ((index % 201) as f32 / 11.0).sin() * ((index / 201) as f32 / 7.0).cos())
            as u16
    };
    std::fs::write(
        dir.path("hills.r16"),
        (0..201 * 99).map(height).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    assert!(dir.run("info hills.r16").stderr_on_exit(1).contains("--raw-size"));
    let hills = "hills.r16 --raw-size 201x99 --spacing 30";
    assert_eq!(dir.run(&format!("info {hills}")).json()["triangles"], 2 * 200 * 98);

    let [fine, coarse] =
        [1, 20].map(|tau| dir.run(&format!("render {hills} --tau {tau} -o a.png")).json());
    assert!(
        number(&fine["max_error_px"]) <= 1.0
            && number(&fine["triangles"]) > 4.0 * number(&coarse["triangles"])
    );
    let field =
        dir.run(&format!("render {hills} ring.obj --instances 50 --shadows on -o a.png")).json();
    assert!(number(&field["instances"]) > 5.0 && number(&field["terrain_patches"]) > 0.0);
    for policy in ["reactive", "predictive"] {
        let flight = dir
            .run(&format!(
                "bench {hills} --select {policy} --clock simulated --path flyover --frames 30"
            ))
            .json();
        assert!(number(&flight["triangles"]["max"]) > 0.0);
    }
    assert!(dir.run("bake hills.r16 -o a.glb").stderr_on_exit(1).contains("heightmap"));
}

#[test]
fn a_mesh_is_drawn_at_any_count_or_subdivided() {
    let dir = TestDir::new();
    let triangles = |words: &str| {
        dir.run(&format!("render ring.obj --size 320x180 -o a.png {words}")).json()["triangles"]
            .clone()
    };
    assert_eq!(triangles("--geometry progressive --progressive-triangles 778"), 778);
    assert_eq!(triangles("--geometry progressive --select off"), 9216);
    assert_eq!(triangles("--geometry subdivision --depth 2 --select off"), 16 * 9216);
    assert!(
        dir.run("render ring.obj -o a.png --geometry progressive --scene field")
            .stderr_on_exit(2)
            .contains("single")
    );
    assert!(
        dir.run("pops ring.obj --geometry clusters").stderr_on_exit(2).contains("needs levels")
    );
}

#[test]
fn a_baked_cluster_file_draws_as_its_model_does_even_when_cut_short() {
    let dir = TestDir::new();
    let baked = dir.run("bake ring.obj --clusters -o ring.lodc").json();
    assert_eq!(baked["dags"][0]["root_clusters"], 1);
    assert_eq!(dir.run("info ring.lodc").json()["triangles"], 9216);
    let [stored, built] = ["ring.lodc -o a.png", "ring.obj --geometry clusters -o b.png"]
        .map(|words| dir.run(&format!("render {words}")).json());
    assert_eq!(number(&stored["triangles"]), number(&built["triangles"]));
    assert!(number(&stored["max_error_px"]) <= 1.0);

    let whole = std::fs::read(dir.path("ring.lodc")).unwrap();
    std::fs::write(dir.path("short.lodc"), &whole[..whole.len() / 4]).unwrap();
    assert!(dir.run("render short.lodc -o a.png").stderr_on_exit(0).contains("truncated"));
    assert!(
        dir.run("render ring.lodc --geometry chain -o a.png")
            .stderr_on_exit(1)
            .contains("only clusters")
    );
    assert!(
        dir.run("bake ring.lodc --clusters -o again.lodc").stderr_on_exit(1).contains("already")
    );
}
