//! `calc`, `pops` and `tune`, and workspaces as inputs.

use serde_json::Value;

use crate::headless::{TestDir, number};
use crate::support::{Run, lodscope, real_model};

const SMALL: &str = "--size 480x270 --levels 3 --quality fast";

fn scores(report: &Value, style: &str) -> Vec<f64> {
    switches(report).iter().map(|switch| number(&switch["pop"][style])).collect()
}

/// A report's switches, of which there must be some.
fn switches(report: &Value) -> &[Value] {
    let switches = report["switches"].as_array().unwrap();
    assert!(!switches.is_empty(), "{report}");
    switches
}

fn distances(switches: &Value) -> Vec<f64> {
    switches.as_array().unwrap().iter().map(|switch| number(&switch["distance"])).collect()
}

/// `max_share` is of a hard switch's pop, for a switch of 100 pixels or more.
fn assert_a_morph_hides_the_pop(report: &Value, max_share: f64) {
    for switch in switches(report) {
        let [hard, morph] = ["hard", "morph"].map(|style| number(&switch["pop"][style]));
        assert!(
            morph < hard * if number(&switch["size_px"]) >= 100.0 { max_share } else { 1.0 },
            "{switch}"
        );
    }
}

#[test]
fn calc_gives_the_worked_distances_and_their_inverse() {
    let calc = |given: String| {
        lodscope().words("calc --object-size 8 --resolution 1920 --hfov 65").words(&given).json()
    };
    for (pixels, distance) in [(2, 6028.0), (192, 63.0), (50, 241.0), (5, 2411.0)] {
        let report = calc(format!("--pixels {pixels}"));
        assert_eq!(number(&report["distance"]).round(), distance);
        assert!((number(&report["smallest_detail"]) * f64::from(pixels) - 8.0).abs() < 1e-9);
        assert!(
            (number(&calc(format!("--distance {}", report["distance"]))["pixels"])
                - f64::from(pixels))
            .abs()
                < 1e-9
        );
    }
    assert!(
        lodscope()
            .words("calc --object-size 8 --resolution 1920 --hfov 180 --pixels 2")
            .stderr_on_exit(2)
            .contains("to 179")
    );
}

#[test]
fn identical_levels_score_nothing() {
    let dir = TestDir::new();
    for twin in ["twin_LOD0.obj", "twin_LOD1.obj"] {
        std::fs::copy(dir.path("ring.obj"), dir.path(twin)).unwrap();
    }
    let report = dir.run("pops twin_LOD0.obj --size 480x270 --distances 5").json();
    for style in ["hard", "dither", "blend", "morph"] {
        assert_eq!(scores(&report, style), [0.0], "{style}");
    }
}

#[test]
fn every_transition_softens_a_pop_and_the_budget_sets_the_status() {
    let dir = TestDir::new();
    let pops = |more: &str| dir.run(&format!("pops ring.obj {SMALL} --distances 4,8 {more}"));
    let report = pops("--max-pop 1").json();
    assert_eq!(distances(&report["switches"]), [4.0, 8.0]);
    assert_a_morph_hides_the_pop(&report, 0.2);
    let hard = scores(&report, "hard");
    for style in ["dither", "blend"] {
        assert!(
            scores(&report, style)
                .iter()
                .zip(&hard)
                .all(|(soft, hard)| (0.001..hard / 2.0).contains(soft)),
            "{report}"
        );
    }
    assert!(
        pops(&format!("--transition hard --max-pop {}", hard[1] * 0.9))
            .stderr_on_exit(3)
            .contains("worst hard pop")
    );
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_morph_hides_the_pops_of_scans() {
    // The pizza is the worst of the scans.
    for (scan, max_share) in [("scans/plane_holes.obj", 0.2), ("scans/pizza.obj", 0.35)] {
        let report =
            lodscope().words("pops --size 640x360 --levels 3").arg(real_model(scan)).json();
        assert_a_morph_hides_the_pop(&report, max_share);
    }
}

#[test]
fn a_tuned_workspace_keeps_its_budget_and_carries_its_thresholds_everywhere() {
    let dir = TestDir::new();
    std::fs::create_dir(dir.path("work")).unwrap();
    let tuned = dir
        .run(&format!("tune ring.obj {SMALL} --transition hard --max-pop 0.1 -o work/ring.toml"))
        .json();
    assert!(scores(&tuned, "hard").iter().all(|score| (0.07..=0.1).contains(score)), "{tuned}");
    let tuned = distances(&tuned["switches"]);
    let agree = |others: &[f64]| {
        others.len() == 2 && tuned.iter().zip(others).all(|(a, b)| (a / b - 1.0).abs() < 1e-4)
    };

    let checked = dir.run("pops work/ring.toml --max-pop 0.12").json();
    assert!(agree(&distances(&checked["switches"])));
    assert!(agree(
        &distances(&dir.run("bake work/ring.toml -o ring.glb").json()["objects"][0]["levels"])[1..]
    ));
    let level_from = |distance: f64, more: &str| {
        let drawn =
            dir.run(&format!("render work/ring.toml -o a.png --distance {distance} {more}")).json();
        drawn["instances_per_level"]
            .as_array()
            .unwrap()
            .iter()
            .position(|count| count == 1)
            .unwrap()
    };
    // The target display decides, whatever the picture's own size and lens; a flag outranks the file.
    assert_eq!(
        [0.99, 1.01].map(|side| level_from(side * tuned[1], "--size 64x900 --fov 10")),
        [1, 2]
    );
    assert_eq!(level_from(1.01 * tuned[1], "--tau 0.01"), 0);
    assert!(
        dir.run("tune work/ring.toml --max-pop 0.2 -o work/ring.toml")
            .stderr_on_exit(1)
            .contains("ring.toml")
    );
}

#[test]
fn tune_points_out_a_level_that_saves_too_little() {
    let tuned = TestDir::new().run("tune ring.obj --size 320x180 --quality fast --ratios 0.25,0.245 --transition hard --max-pop 0.1 -o a.toml").json();
    // Levels 1 and 2 are nearly alike, so either could be dropped, but not both.
    assert_eq!(tuned["weak_levels"].as_array().unwrap().len(), 1, "{tuned}");
}

#[test]
fn pops_goes_through_a_folder_past_a_bad_file_and_keeps_names_as_text() {
    let dir = TestDir::new();
    let ring = std::fs::read_to_string(dir.path("ring.obj")).unwrap();
    let hostile = "<script>alert('x')</script><!-- body -->";
    std::fs::write(
        dir.path("ring.obj"),
        format!("o {hostile}_LOD0\n{ring}o {hostile}_LOD1\nf 1 2000 4000\n"),
    )
    .unwrap();
    std::fs::write(dir.path("broken.glb"), "glTF").unwrap();
    let message = dir.run("pops . --size 160x90 --report pops.html").stderr_on_exit(1);
    assert!(message.contains("broken.glb"), "{message}");
    let page = std::fs::read_to_string(dir.path("pops.html")).unwrap();
    assert!(
        page.contains("&lt;script&gt;")
            && !page.contains("<script")
            && page.matches("src=\"data:image/png").count() == 6
    );
    assert_eq!(page.matches("src=").count(), 6, "it needs no other file");
}

#[test]
fn a_mistake_in_a_workspace_is_named_with_its_line() {
    let dir = TestDir::new();
    std::fs::write(
        dir.path("a.toml"),
        "workspace_version = 1\ninputs = ['ring.obj']\n\n[select]\nhysteresis = 4\n",
    )
    .unwrap();
    let message = dir.run("render a.toml -o a.png").stderr_on_exit(1);
    assert!(
        message.contains("a.toml: line 5: hysteresis must be a number from 0 to 0.9"),
        "{message}"
    );
}
