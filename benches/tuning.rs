//! The pop meter on real models, and the tuner against the customary halving screen sizes.
//!
//! `cargo bench --bench tuning -- [pops] [budget] [thresholds]`, with `LODSCOPE_MODELS` naming their folder.

mod common;

use std::path::{Path, PathBuf};
use std::time::Instant;

use common::{lodscope, number};
use serde_json::Value;

const MODELS: [&str; 7] = [
    "scans/boat.obj",
    "scans/cycloidal.ply",
    "scans/hammer.obj",
    "scans/pizza.obj",
    "scans/plane_holes.obj",
    "scans/scorpion.obj",
    "assets/flight_helmet/FlightHelmet.gltf",
];
/// The tuner's budget is checked on these too.
const GAME_ASSETS: [&str; 8] = [
    "assets/bell_tower.glb",
    "assets/bush/Bush_Common_Flowers.gltf",
    "assets/castle/building_castle_blue.gltf",
    "assets/mannequiny.glb",
    "assets/shoe/MaterialsVariantsShoe.gltf",
    "assets/snapper.glb",
    "assets/tree/CommonTree_1.gltf",
    "assets/tree_blend/scene.gltf",
];
const CUSTOMARY_SIZES: [f64; 3] = [0.5, 0.25, 0.125];
const BUDGET: f64 = 0.15;
const HARD_SWITCHES: &str = "--error-model shape --levels 4 --transition hard";

fn main() {
    common::run_sections(&[("pops", pops), ("budget", budget), ("thresholds", thresholds)]);
}

fn models() -> impl Iterator<Item = (&'static str, PathBuf)> {
    MODELS.into_iter().map(|name| (name, common::real_model(name)))
}

fn switches(report: &Value) -> impl Iterator<Item = &Value> {
    report["switches"].as_array().expect("switches").iter()
}

fn worst_hard(report: &Value) -> f64 {
    switches(report).map(|switch| number(switch, "/pop/hard")).fold(0.0, f64::max)
}

fn pops() {
    for (name, model) in models() {
        let start = Instant::now();
        let report = lodscope("pops", Some(&model), "--error-model shape");
        let worst_share = |large: bool| {
            let alike =
                switches(&report).filter(|switch| (number(switch, "/size_px") >= 100.0) == large);
            alike
                .map(|switch| number(switch, "/pop/morph") / number(switch, "/pop/hard"))
                .fold(0.0, f64::max)
        };
        println!(
            "{name}: morph / hard at most {:.3} from 100 px up, and {:.3} below; {:.1} s on {}",
            worst_share(true),
            worst_share(false),
            start.elapsed().as_secs_f64(),
            report["adapter"]
        );
    }
}

/// Tunes a model into `workspace`, and returns its worst pop from the meter's own directions.
fn tune_and_check(model: &Path, workspace: &Path) -> f64 {
    lodscope(
        "tune",
        Some(model),
        &format!("{HARD_SWITCHES} --max-pop {BUDGET} -o {}", workspace.display()),
    );
    worst_hard(&lodscope("pops", Some(workspace), ""))
}

fn budget() {
    let folder = tempfile::tempdir().expect("a folder");
    for name in GAME_ASSETS.into_iter().chain(MODELS) {
        let worst = tune_and_check(&common::real_model(name), &folder.path().join("tuned.toml"));
        println!("{name}: from other directions {:.2} times the budget", worst / BUDGET);
    }
}

/// Compares the triangles of tuned and of customary thresholds, for hard switches between four
/// levels at the same worst pop.
fn thresholds() {
    let folder = tempfile::tempdir().expect("a folder");
    let workspace = folder.path().join("tuned.toml");
    let along_a_dolly = |input: &Path, words: &str| {
        number(
            &lodscope(
                "bench",
                Some(input),
                &format!("--clock simulated --path dolly --frames 600 {words}"),
            ),
            "/triangles/mean",
        )
    };
    let mut log_shares = Vec::new();
    for (name, model) in models() {
        let worst = tune_and_check(&model, &workspace);

        let scaled = |scale: f64| {
            format!(
                "{HARD_SWITCHES} --screen-sizes {}",
                CUSTOMARY_SIZES.map(|size| (size * scale).to_string()).join(",")
            )
        };
        let mut fits = 1.0 / 32.0;
        let mut fails = 4.0;
        for _ in 0..7 {
            let scale = f64::sqrt(fits * fails);
            if worst_hard(&lodscope("pops", Some(&model), &scaled(scale))) <= worst {
                fits = scale;
            } else {
                fails = scale;
            }
        }
        let tuned = along_a_dolly(&workspace, "");
        let customary = along_a_dolly(&model, &scaled(fits));
        log_shares.push((tuned / customary).ln());
        println!(
            "{name}: {tuned:.0} triangles against {customary:.0} for the customary sizes × {fits:.2} ({:.0}% fewer)",
            100.0 * (1.0 - tuned / customary)
        );
    }
    println!(
        "geometric mean: {:.0}% fewer",
        100.0 * (1.0 - (log_shares.iter().sum::<f64>() / log_shares.len() as f64).exp())
    );
}
