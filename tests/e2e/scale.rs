//! Selection on the GPU and impostors, from the command line.

use glam::{Vec2, Vec3};
use serde_json::Value;

use crate::headless::{TestDir, number};
use crate::support::Run;

#[test]
fn either_processor_draws_the_same_field() {
    let dir = TestDir::new();
    let field = "render ring.obj -o a.png --size 320x180 --scene field --instances 30000";
    let [auto, cpu, occluded] = ["", "--select-on cpu", "--occlusion on"]
        .map(|flags| dir.run(&format!("{field} --impostors on --shadows on {flags}")).json());
    assert_eq!([&auto["selected_on"], &cpu["selected_on"]], ["gpu", "cpu"]);
    let triangles = |report: &Value| number(&report["triangles"]);
    assert!((triangles(&auto) / triangles(&cpu) - 1.0).abs() < 0.01);
    assert_eq!(triangles(&occluded) + number(&occluded["occluded_triangles"]), triangles(&auto));
}

#[test]
fn what_cannot_go_together_is_refused_with_the_reason() {
    let dir = TestDir::new();
    for (words, status, reason) in [
        ("render ring.obj -o a.png --occlusion on --select-on cpu", 2, "selection on the GPU"),
        ("render ring.obj -o a.png --impostors on --impostor-size 48", 2, "8, 16, 32"),
        ("bench ring.obj --clock simulated --select-on gpu", 1, "has no GPU"),
    ] {
        let message = dir.run(words).stderr_on_exit(status);
        assert!(message.contains(reason), "{words}: {message}");
    }
}

#[test]
fn the_pop_meter_scores_the_switch_to_an_impostor() {
    let dir = TestDir::new();
    let [meshes, pictured] = ["off", "on"].map(|impostors| {
        dir.run(&format!("pops ring.obj --levels 2 --size 320x180 --impostors {impostors}")).json()
    });
    assert_eq!(meshes["switches"].as_array().unwrap().len(), 1);
    let pop = &pictured["switches"][1]["pop"];
    assert!(0.0 < number(&pop["dither"]) && number(&pop["dither"]) < number(&pop["hard"]), "{pop}");
}

/// Reads the export as an engine would, from `layout.json` alone.
#[test]
fn an_exported_atlas_puts_the_surface_back_where_it_was() {
    let dir = TestDir::new();
    dir.run("bake ring.obj -o out.glb --impostors on --impostor-views 4").json();
    let layout = std::fs::read(dir.path("out_impostors/layout.json")).unwrap();
    let layout: Value = serde_json::from_slice(&layout).unwrap();
    let atlas = &layout["impostors"][0];
    let [color, surface] = ["color", "normal_depth"].map(|map| {
        image::open(dir.path("out_impostors").join(atlas[map].as_str().unwrap()))
            .unwrap()
            .to_rgba8()
    });
    let vector = |value: &Value| serde_json::from_value::<Vec3>(value.clone()).unwrap();
    let side = number(&atlas["view_px"]) as u32;
    let half_side = number(&atlas["half_side"]) as f32;
    assert!(color.dimensions() == (4 * side, 4 * side) && number(&atlas["distance"]) > 0.0);

    let views = atlas["views"].as_array().unwrap();
    assert_eq!(views.len(), 4 * 4);
    for view in views {
        let [right, up, toward] = ["right", "up", "direction"].map(|key| vector(&view[key]));
        let [left, top] = ["column", "row"].map(|key| side * number(&view[key]) as u32);
        let texels = (0..side * side).map(|index| (index % side, index / side));
        let solid = texels.filter(|(x, y)| color.get_pixel(left + x, top + y)[3] == 255);
        let is_on_the_ring = |(x, y)| {
            let texel = surface.get_pixel(left + x, top + y).0.map(|b| f32::from(b) / 127.5 - 1.0);
            let across = (Vec2::new(x as f32, y as f32) + 0.5) * 2.0 / side as f32 - 1.0;
            let point = vector(&atlas["center"])
                + half_side * (across.x * right - across.y * up + texel[3] * toward);
            let outward = point - 0.7 * point.with_z(0.0).normalize();
            let agrees = outward.normalize().dot(Vec3::from_slice(&texel)) > 0.7;
            agrees && (outward.length() - 0.27).abs() < 0.05
        };
        let checks: Vec<_> = solid.map(is_on_the_ring).collect();
        let correct = checks.iter().filter(|&&is_correct| is_correct).count();
        assert!(correct > 500 && correct > checks.len() * 95 / 100, "{view}");
    }
    // The exported chain has meshes only, and no impostor quad.
    let info = dir.run("info out.glb").json();
    let levels = info["objects"][0]["levels"].as_array().unwrap();
    assert!(levels.len() > 1);
    assert!(levels.iter().all(|level| number(&level["triangles"]) > 2.0));
}
