//! Terrain, progressive meshes, subdivision and clusters, from the command line.

use crate::headless::{Desk, number};
use crate::support::Run;

#[test]
fn a_heightmap_is_described_drawn_and_stood_on() {
    let desk = Desk::new();
    let height = |index: u32| {
        (500.0 + 90.0 * ((index % 201) as f32 / 11.0).sin() * ((index / 201) as f32 / 7.0).cos())
            as u16
    };
    std::fs::write(
        desk.path("hills.r16"),
        (0..201 * 99).map(height).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    assert!(desk.run("info hills.r16").refusal(1).contains("--raw-size"));
    let hills = "hills.r16 --raw-size 201x99 --spacing 30";
    assert_eq!(desk.run(&format!("info {hills}")).json()["triangles"], 2 * 200 * 98);

    let [fine, coarse] =
        [1, 20].map(|tau| desk.run(&format!("render {hills} --tau {tau} -o a.png")).json());
    assert!(
        number(&fine["max_error_px"]) <= 1.0
            && number(&fine["triangles"]) > 4.0 * number(&coarse["triangles"])
    );
    let field =
        desk.run(&format!("render {hills} ring.obj --instances 50 --shadows on -o a.png")).json();
    assert!(number(&field["instances"]) > 5.0 && number(&field["terrain_patches"]) > 0.0);
    for policy in ["reactive", "predictive"] {
        let flight = desk
            .run(&format!(
                "bench {hills} --select {policy} --clock simulated --path flyover --frames 30"
            ))
            .json();
        assert!(number(&flight["triangles"]["max"]) > 0.0);
    }
    assert!(desk.run("bake hills.r16 -o a.glb").refusal(1).contains("heightmap"));
}

#[test]
fn a_mesh_is_drawn_at_any_count_or_subdivided() {
    let desk = Desk::new();
    let triangles = |words: &str| {
        desk.run(&format!("render ring.obj --size 320x180 -o a.png {words}")).json()["triangles"]
            .clone()
    };
    assert_eq!(triangles("--geometry progressive --progressive-triangles 778"), 778);
    assert_eq!(triangles("--geometry progressive --select off"), 9216);
    assert_eq!(triangles("--geometry subdivision --depth 2 --select off"), 16 * 9216);
    assert!(
        desk.run("render ring.obj -o a.png --geometry progressive --scene field")
            .refusal(2)
            .contains("single")
    );
    assert!(desk.run("pops ring.obj --geometry clusters").refusal(2).contains("needs levels"));
}

#[test]
fn a_baked_cluster_file_draws_as_its_model_does_even_when_cut_short() {
    let desk = Desk::new();
    let baked = desk.run("bake ring.obj --clusters -o ring.lodc").json();
    assert_eq!(baked["dags"][0]["root_clusters"], 1);
    assert_eq!(desk.run("info ring.lodc").json()["triangles"], 9216);
    let [stored, built] = ["ring.lodc -o a.png", "ring.obj --geometry clusters -o b.png"]
        .map(|words| desk.run(&format!("render {words}")).json());
    assert_eq!(number(&stored["triangles"]), number(&built["triangles"]));
    assert!(number(&stored["max_error_px"]) <= 1.0);

    let whole = std::fs::read(desk.path("ring.lodc")).unwrap();
    std::fs::write(desk.path("short.lodc"), &whole[..whole.len() / 4]).unwrap();
    assert!(desk.run("render short.lodc -o a.png").refusal(0).contains("truncated"));
    assert!(
        desk.run("render ring.lodc --geometry chain -o a.png").refusal(1).contains("only clusters")
    );
    assert!(desk.run("bake ring.lodc --clusters -o again.lodc").refusal(1).contains("already"));
}
