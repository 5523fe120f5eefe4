//! What an audit costs: on the folder of real models, with and without its cache, and on libraries
//! of small assets.
//!
//! `cargo bench --bench audit -- [models] [growth]`, with `LODSCOPE_MODELS` naming the folder.

mod common;

use std::path::Path;
use std::time::Instant;

const SMALL_ASSET_TRIANGLES: usize = 450;

fn main() {
    common::run_sections(&[("models", models), ("growth", growth)]);
}

fn models() {
    let cache = tempfile::tempdir().expect("a folder");

    for run in ["first", "second"] {
        let start = Instant::now();
        let mut command = common::command("audit", Some(&common::real_model("")), "--cache on");
        let report = common::report_of(command.env("LODSCOPE_CACHE_DIR", cache.path()));
        let assets = report["assets"].as_array().expect("assets").len();
        println!("{run} run: {assets} assets in {:.2} s", start.elapsed().as_secs_f64());
    }
}

fn growth() {
    let [(short, small), (long, large)] = [100, 1000].map(|count| {
        let folder = tempfile::tempdir().expect("a folder");
        write_library(folder.path(), count);
        let start = Instant::now();
        let bytes = common::peak_bytes(&mut common::command("audit", Some(folder.path()), ""));
        let (seconds, mib) = (start.elapsed().as_secs_f64(), bytes as f64 / f64::from(1 << 20));
        println!("{count} assets: {seconds:.1} s, {mib:.0} MiB");
        (seconds, mib)
    });
    println!("{:.1} times the time, {:.2} times the memory", long / short, large / small);
}

/// Writes hills of which no two have the same height.
fn write_library(folder: &Path, count: usize) {
    let (positions, triangles) = common::hills(SMALL_ASSET_TRIANGLES);
    for index in 0..count {
        let height = 1.0 + index as f32 / count as f32;
        let vertices = positions.iter().map(|[x, y, z]| format!("v {x} {} {z}\n", y * height));
        let faces = triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
        let text: String = vertices.chain(faces).collect();
        std::fs::write(folder.join(format!("{index}.obj")), text).expect("room for the file");
    }
}
