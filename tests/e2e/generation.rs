//! `lodscope simplify`, and generated chains.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use lodscope::{Model, Options, Target};
use tempfile::TempDir;

use crate::headless::{TestDir, number};
use crate::support::{Run, lodscope, real_model};

/// Each error model, and the key of its error in a report.
const ERROR_KEYS: [(&str, &str); 2] = [("visible", "visible_error"), ("shape", "error")];

/// A folder with `hills.obj`, a height field of 3,200 triangles.
fn hills() -> TempDir {
    let mut text = String::new();
    for (x, z) in (0..41 * 41).map(|i| ((i % 41) as f32 / 40.0, (i / 41) as f32 / 40.0)) {
        writeln!(text, "v {x} {} {z}", 0.1 * (7.0 * x).sin() * (5.0 * z).cos()).unwrap();
    }
    for v in (0..40 * 40).map(|i| i / 40 * 41 + i % 40 + 1) {
        writeln!(text, "f {v} {} {} {}", v + 41, v + 42, v + 1).unwrap();
    }
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("hills.obj"), text).unwrap();
    folder
}

fn simplify(folder: &TempDir, model: impl AsRef<Path>, words: &str) -> Command {
    let mut command = lodscope();
    command.current_dir(folder.path()).arg("simplify").arg(model.as_ref()).words(words);
    command
}

fn bake(folder: &TempDir, words: &str) -> Vec<serde_json::Value> {
    let mut command = lodscope();
    command.current_dir(folder.path()).words("bake hills.obj -o a.glb").words(words);
    command.json()["objects"][0]["levels"].as_array().unwrap().clone()
}

fn column(levels: &[serde_json::Value], key: &str) -> Vec<f64> {
    levels.iter().skip(1).map(|level| level[key].as_f64().unwrap()).collect()
}

#[test]
fn fitted_levels_begin_where_they_were_asked_to_and_fewer_triangles_would_not_do() {
    let folder = hills();
    let fitted = bake(&folder, "--fit-distances 4,12,400 --draw-distance 100 --error-model shape");
    let distances: Vec<_> = column(&fitted, "distance").iter().map(|own| own.round()).collect();
    assert_eq!(distances, [4.0, 12.0]);
    let by_tolerance = |share: f64| {
        let [a, b] = [0, 1].map(|level| (share * column(&fitted, "triangles")[level]) as usize);
        column(&bake(&folder, &format!("--triangles {a},{b} --error-model shape")), "distance")
    };
    assert!(by_tolerance(0.7).iter().zip(&distances).all(|(own, asked)| own > asked));
    let focal_px = 360.0 / 30f64.to_radians().tan();
    for (error, distance) in column(&fitted, "error").iter().zip(distances) {
        assert!(error * focal_px / (distance - 0.7) < 1.02, "{error} at {distance}");
    }

    let sizes = column(&bake(&folder, "--fit-screen-sizes 0.25,0.05"), "screen_size");
    assert!((sizes[0] - 0.25).abs() < 1e-5 && (sizes[1] - 0.05).abs() < 1e-5, "{sizes:?}");
}

#[test]
fn a_draw_distance_ends_the_chain_and_a_preset_gives_way_to_flags() {
    let folder = hills();
    let whole = column(&bake(&folder, ""), "distance");
    let cut = bake(&folder, &format!("--draw-distance {}", 1.01 * whole[0]));
    assert!(whole.len() > 1 && cut.len() == 2);
    let exported = lodscope().arg("info").arg(folder.path().join("a.glb")).json();
    let culled = exported["objects"][0]["levels"][1]["screen_coverage"].as_f64().unwrap();
    assert!((1.01 * culled / column(&cut, "screen_size")[0] - 1.0).abs() < 1e-3);

    assert_eq!(bake(&folder, "--profile web").len(), 3);
    assert_eq!(bake(&folder, "--preset web --levels 2").len(), 2);
    assert!(
        lodscope()
            .words("bake a.obj -o a.glb --profile phone")
            .stderr_on_exit(2)
            .contains("mobile")
    );
}

#[test]
fn an_export_is_the_same_from_the_cache_from_a_damaged_one_and_without_one() {
    let folder = hills();
    let cache = folder.path().join("cache");
    let bytes = |words: &str| {
        let mut command = lodscope();
        command.current_dir(folder.path()).env("LODSCOPE_CACHE_DIR", &cache);
        command
            .words("bake hills.obj -o a.glb --levels 3 --proxy-from 2 --atlas 32")
            .words(words)
            .json();
        fs::read(folder.path().join("a.glb")).unwrap()
    };
    let afresh = bytes("--cache off");
    assert!(!cache.exists());
    assert!(bytes("") == afresh && bytes("") == afresh);
    let entries: Vec<_> = cache.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 2, "a chain and a proxy");
    for entry in entries {
        let whole = fs::read(&entry).unwrap();
        fs::write(entry, &whole[..whole.len() / 2]).unwrap();
    }
    assert!(bytes("") == afresh);

    let text = fs::read_to_string(folder.path().join("hills.obj")).unwrap();
    fs::write(folder.path().join("hills.obj"), text.replacen("v 0 0 0", "v 0 1 0", 1)).unwrap();
    assert!(bytes("") == bytes("--cache off") && bytes("") != afresh);
}

#[test]
fn every_format_holds_the_triangles_that_were_reported() {
    let folder = hills();
    for name in ["a.glb", "a.obj", "a.ply", "a.stl"] {
        let report = simplify(&folder, "hills.obj", "--ratio 0.1 -o").arg(name).json();
        assert!((318..=320).contains(&report["triangles"].as_u64().unwrap()));
        assert_eq!(report["stopped_by"], "target");
        assert!(report["seconds"]["simplify"].is_f64() && report["seconds"]["measure"].is_f64());
        let info = lodscope().arg("info").arg(folder.path().join(name)).json();
        assert_eq!(number(&info["triangles"]), number(&report["triangles"]));
    }
}

#[test]
fn fewer_pixels_need_fewer_triangles_and_the_visible_error_stays_within_one() {
    let folder = hills();
    let diameter =
        2.0 * number(&lodscope().arg("info").arg(folder.path().join("hills.obj")).json()["radius"]);
    let [small, large] = [40.0, 200.0].map(|pixels| {
        let report =
            simplify(&folder, "hills.obj", &format!("--for-pixels {pixels} -o a.glb")).json();
        assert!(number(&report["visible_error"]) <= 1.001 * diameter / pixels, "{report}");
        assert!(report["vertices"].is_u64() && report["draws"] == 1 && report["texels"] == 0);
        number(&report["triangles"])
    });
    assert!(2.0 * small < large && large < 3200.0, "{small} {large}");
}

#[test]
fn the_error_model_chooses_which_error_sets_the_distances() {
    let folder = hills();
    for (model, key) in ERROR_KEYS {
        let words =
            format!("bake hills.obj -o a.glb --size 1000x1000 --fov 90 --error-model {model}");
        let object =
            lodscope().current_dir(folder.path()).words(&words).json()["objects"][0].take();
        let level = &object["levels"][2];
        let expected = number(&object["radius"]) + 500.0 * number(&level[key]);
        assert!((number(&level["distance"]) / expected - 1.0).abs() < 1e-3, "{object}");
    }
}

#[test]
fn an_error_target_is_kept_and_a_missed_target_is_explained() {
    let folder = hills();
    let report = simplify(&folder, "hills.obj", "--error 0.005 -o a.ply").json();
    assert!((0.003..=0.005).contains(&report["error"].as_f64().unwrap()));
    assert_eq!(report["stopped_by"], "error");
    assert_eq!(simplify(&folder, "hills.obj", "--error 0 -o a.ply").json()["triangles"], 3200);

    let mut locked = simplify(&folder, "hills.obj", "--triangles 10 --lock-border -o a.ply");
    assert!(locked.stderr_on_exit(0).contains("because the remaining vertices are locked"));
    assert_eq!(locked.json()["stopped_by"], "locked");
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let folder = hills();
    let [one, four] = ["1", "4"].map(|threads| {
        simplify(&folder, "hills.obj", "--ratio 0.2 -o a.glb --threads").arg(threads).json();
        fs::read(folder.path().join("a.glb")).unwrap()
    });
    assert!(one == four);
}

#[test]
fn the_lazy_queue_evaluates_fewer_collapses_than_the_eager_one() {
    let folder = hills();
    let [lazy, eager] = ["lazy", "eager"].map(|order| {
        let report =
            simplify(&folder, "hills.obj", "--ratio 0.1 -o a.ply --order").arg(order).json();
        report["evaluations"].as_u64().unwrap()
    });
    assert!(lazy * 3 < eager * 2, "{lazy} {eager}");
}

#[test]
fn mistakes_are_refused_by_name() {
    let folder = hills();
    for (words, status, cause) in [
        ("-o a.glb", 2, "--triangles"),
        ("-o a.glb --ratio 0.5 --error 1", 2, "cannot be used with"),
        ("-o a.glb --ratio 25", 2, "must be a number from"),
        ("-o a.glb --error -1", 2, "must be a number from 0"),
        ("-o a.glb --ratio 0.5 --importance bark", 2, "a name, '=' and a number"),
        ("-o a.txt --ratio 0.5", 1, ".glb"),
        ("-o hills.obj --ratio 0.5", 1, "input"),
        ("-o a.glb --ratio 0.5 --lock bark", 0, "is named \"bark\""),
    ] {
        let message = simplify(&folder, "hills.obj", words).stderr_on_exit(status);
        assert!(message.contains(cause), "{words}: {message}");
    }
}

#[test]
fn the_library_loads_simplifies_chains_and_saves() -> Result<(), lodscope::Error> {
    let folder = hills();
    let model = Model::load(folder.path().join("hills.obj"))?;
    let small = model.simplify(Target::Triangles(200), &Options::default())?;
    let distances = small.model.meshes()[0].distances(model.meshes()[0].positions());
    assert!(distances.iter().all(|&distance| distance <= small.error));
    small.model.save(folder.path().join("small.glb"))?;
    assert!(Model::load(folder.path().join("small.glb"))?.meshes()[0].triangles().len() <= 200);

    assert_eq!(model.build_chains(&Options::from_toml("levels = 3")?)[0].levels().len(), 3);
    assert!(Options::from_toml("levels = 0").is_err());
    assert!(model.simplify(Target::Ratio(f32::NAN), &Options::default()).is_err());
    assert!(Model::from_triangles(&[[0.0; 3]], &[[0, 0, 1]]).is_err());
    Ok(())
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn game_assets_reach_a_quarter_and_six_percent() {
    let folder = TempDir::new().unwrap();
    for name in [
        "flight_helmet/FlightHelmet.gltf",
        "shoe/MaterialsVariantsShoe.gltf",
        "tree/CommonTree_1.gltf",
        "castle/building_castle_blue.gltf",
        "bell_tower.glb",
        "mannequiny.glb",
    ] {
        let model = real_model("assets").join(name);
        let radius = lodscope().arg("info").arg(&model).json()["radius"].as_f64().unwrap();
        for (ratio, (error_model, error_key)) in
            ["0.25", "0.06"].into_iter().flat_map(|ratio| ERROR_KEYS.map(|key| (ratio, key)))
        {
            let words = format!("-o a.ply --ratio {ratio} --error-model {error_model}");
            let report = simplify(&folder, &model, &words).json();
            let [triangles, target, error] =
                ["triangles", "target", error_key].map(|key| report[key].as_f64().unwrap());
            assert!((target * 0.97..=target).contains(&triangles), "{name}: {report}");
            assert!(error < radius * 0.15, "{name}: {report}");
        }
    }
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_trees_first_level_is_within_a_pixel_while_it_is_100_pixels_tall() {
    let folder = TempDir::new().unwrap();
    let tree = real_model("assets/tree/CommonTree_1.gltf");
    let bounds = &lodscope().arg("info").arg(&tree).json()["bounds"];
    let height = bounds["max"][1].as_f64().unwrap() - bounds["min"][1].as_f64().unwrap();
    for (error_model, key) in ERROR_KEYS {
        let words = format!("--ratio 0.25 -o a.glb --error-model {error_model}");
        let report = simplify(&folder, &tree, &words).json();
        assert_eq!(report["error_kind"], "coverage");
        assert!(height / number(&report[key]) >= 100.0, "{report}");
    }
}

/// Asserts that a model simplified to `budget` triangles still has its ground plane of two, and
/// that the other objects got the rest.
fn assert_ground_plane_survives(folder: &TempDir, model: &Path, budget: usize) {
    let report = simplify(folder, model, &format!("--triangles {budget} -o a.glb")).json();
    assert!((0.95 * budget as f64..=budget as f64).contains(&number(&report["triangles"])));
    assert!(number(&report["error"]) < 1.0, "{report}");

    let [before, after] = [model, &folder.path().join("a.glb")].map(|path| {
        let model = Model::load(path).unwrap();
        let meshes = model.meshes();
        let plane = meshes.iter().find(|mesh| mesh.triangles().len() == 2).expect("a plane");
        let corners = plane.triangles().as_flattened().iter();
        corners.map(|&vertex| plane.positions()[vertex as usize]).collect::<Vec<_>>()
    });
    for corner in before {
        let is_near = |other: &[f32; 3]| (0..3).all(|i| (other[i] - corner[i]).abs() < 1e-3);
        assert!(after.iter().any(is_near), "the plane has lost {corner:?}: {after:?}");
    }
}

#[test]
fn a_ground_plane_keeps_its_two_triangles_beside_a_detailed_object() {
    let folder = hills();
    // An authored chain is an object of its own, so the plane and the hills share the budget.
    let hills = fs::read_to_string(folder.path().join("hills.obj")).unwrap();
    let plane = "v -9 -1 -9\nv -9 -1 9\nv 9 -1 9\nv 9 -1 -9\nf -4 -3 -2 -1";
    let scene = folder.path().join("scene.obj");
    fs::write(&scene, format!("g hills_LOD0\n{hills}g hills_LOD1\nf 1 1641 41\ng ground\n{plane}"))
        .unwrap();
    assert_ground_plane_survives(&folder, &scene, 200);
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_ground_plane_keeps_its_two_triangles_beside_instanced_teapots() {
    let folder = TempDir::new().unwrap();
    let model = real_model("assets/teapots/TeapotsGalore.gltf");
    assert_ground_plane_survives(&folder, &model, 1000);
}

#[test]
fn regenerated_levels_do_not_take_the_thresholds_of_those_they_replace() {
    let dir = TestDir::new();
    dir.run("bake ring.obj --levels 3 --screen-sizes 0.9,0.8 -o a.glb").json();
    let is_the_file_s = |flags: &str| {
        let report = dir.run(&format!("bake a.glb --levels 3 {flags} -o b.glb")).json();
        (number(&report["objects"][0]["levels"][1]["screen_size"]) - 0.9).abs() < 1e-3
    };
    assert!(is_the_file_s("") && !is_the_file_s("--regenerate"));
}
