//! What cluster DAGs cost to build and store, and what they save.
//!
//! `LODSCOPE_MODELS=DIR cargo bench --bench clusters -- [build] [standing] [flyover] [scorpions]`

mod common;

use std::path::PathBuf;
use std::time::Instant;

use common::{lodscope, number};

const SIZES: [usize; 2] = [1_000_000, 10_000_000];

fn main() {
    common::run_sections(&[
        ("build", build),
        ("standing", standing),
        ("flyover", flyover),
        ("scorpions", scorpions),
    ]);
}

/// The path of a generated file. `build` writes the files, and the other sections read them.
fn hills(triangles: usize, extension: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("hills-{triangles}.{extension}"))
}

fn build() {
    let [small, large] = SIZES.map(|size| {
        let (positions, triangles) = common::hills(size);
        let model = hills(size, "ply");
        let file = hills(size, "lodc");
        lodscope::Model::from_triangles(&positions, &triangles).unwrap().save(&model).unwrap();
        let adapter = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&positions), 12, 0).unwrap();
        let start = Instant::now();
        meshopt::simplify(triangles.as_flattened(), &adapter, 3 * (size / 100), f32::MAX, meshopt::SimplifyOptions::None, None);
        let peer = start.elapsed().as_secs_f64();

        let report = lodscope("bake", Some(&model), &format!("--clusters --quality fast -o {}", file.display()));
        let seconds = ["simplify", "cluster", "measure", "encode"].map(|key| number(&report, &format!("/dags/0/seconds/{key}")));
        println!(
            "{size} triangles: {seconds:.1?} s to simplify, cluster, measure and encode; meshopt {peer:.1} s, so {:.2} times; {:.1} bytes a triangle",
            seconds[0] / peer,
            file.metadata().unwrap().len() as f64 / triangles.len() as f64
        );
        seconds.iter().sum::<f64>()
    });
    println!("{:.1} times as long in all", large / small);
}

fn triangles(file: &std::path::Path, words: &str) -> f64 {
    let picture = hills(0, "png");
    number(
        &lodscope("render", Some(file), &format!("{words} -o {}", picture.display())),
        "/triangles",
    )
}

fn standing() {
    let view = "--culling off --pitch 90 --distance 1.7 --quality fast";
    let [chain, clusters] =
        ["ply", "lodc"].map(|extension| triangles(&hills(SIZES[1], extension), view));
    println!(
        "standing on it: {clusters} triangles, and {chain} as a chain ({:.3})",
        clusters / chain
    );
    let [coarse, fine] =
        SIZES.map(|size| triangles(&hills(size, "lodc"), "--pitch 35 --distance 70"));
    println!(
        "from above: {coarse} triangles of one million, and {fine} of ten ({:.2})",
        fine / coarse
    );
}

fn flyover() {
    let file = hills(SIZES[1], "lodc");
    let pool_mib = file.metadata().unwrap().len() as f64 / 10.0 / f64::from(1 << 20);
    let flight =
        lodscope("bench", Some(&file), &format!("--pool {pool_mib} --path flyover --frames 300"));
    let frames = flight["frames"].as_array().unwrap();
    let starved = frames.iter().filter(|frame| number(frame, "/starved_clusters") > 0.0).count();
    println!(
        "a pool of {pool_mib:.1} MiB: {}; {starved} of 300 frames lacked a page",
        flight["pool"]
    );
    println!("CPU, ms: {}", flight["cpu_ms"]);
    for view in ["--pitch 35 --distance 70", "--pitch 20 --distance 12"] {
        let rest = lodscope(
            "render",
            Some(&file),
            &format!("--pool {pool_mib} {view} -o {}", hills(0, "png").display()),
        );
        println!(
            "at rest, {view}: {} px, {} clusters short of a page",
            rest["max_error_px"], rest["starved_clusters"]
        );
    }
}

/// Times chains and clusters in alternating rounds, since the two are close and the machine's speed
/// drifts.
fn scorpions() {
    let model = common::real_model("scans/scorpion.obj");
    for view in ["", "--pitch 30 --distance 130"] {
        let round = |_| {
            let [chain, clusters] = ["chain", "clusters"].map(|geometry| {
                // Clusters have only a shape error, so the chains are selected by theirs too.
                let words = format!(
                    "--error-model shape --instances 3375 --frames 31 --geometry {geometry} {view}"
                );
                let report = lodscope("bench", Some(&model), &words);
                let [triangles, ms, select] = ["triangles", "frame_ms", "select_ms"]
                    .map(|key| number(&report, &format!("/{key}/p50")));
                println!(
                    "{geometry} {view}: {triangles} triangles in {ms:.1} ms, {select:.1} of it selecting, on {}",
                    report["adapter"]
                );
                ms
            });
            clusters / chain
        };
        let mut ratios: Vec<_> = (0..5).map(round).collect();
        ratios.sort_by(f64::total_cmp);
        println!("clusters against chains: {ratios:.2?}");
    }
}
