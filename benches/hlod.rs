//! What HLOD saves in the city, and what its proxies cost.
//!
//! `cargo bench --bench hlod -- [above] [build]`

mod common;

use common::number;
use serde_json::Value;

fn main() {
    common::run_sections(&[("above", above), ("build", build)]);
}

fn city(words: &str) -> Value {
    common::lodscope("bench", None, &format!("--scene city {words}"))
}

/// The city is 6.2 km square. From the first distance it fills the frame's width, and from the
/// second all of it is in view.
fn above() {
    for distance in [2950, 5400] {
        let view = format!(
            "--instances 100000 --pitch 90 --distance {distance} --cull-pixels 0 --frames 21"
        );
        let [off, on] = ["off", "on"].map(|hlod| city(&format!("{view} --hlod {hlod}")));
        println!("from {distance} m on {}", on["adapter"]);
        for key in ["draws", "triangles", "frame_ms", "cpu_ms"] {
            let [off, on] = [&off, &on].map(|report| number(report, &format!("/{key}/p50")));
            println!("  {key}: {off:.2} without, {on:.2} with ({:.1} times)", off / on);
        }
        println!("  worst error {:.2} px", number(&on, "/frames/0/max_error_px"));
    }
}

fn build() {
    let [small, large] = [10_000, 100_000].map(|instances| {
        let report =
            city(&format!("--instances {instances} --hlod on --clock simulated --frames 1"));
        let [nodes, seconds, bytes] = ["nodes", "build_seconds", "bytes"]
            .map(|key| number(&report["hlod"], &format!("/{key}")));
        println!(
            "{instances} instances: {nodes} proxies in {seconds:.1} s, {:.0} MiB",
            bytes / f64::from(1 << 20)
        );
        seconds
    });
    println!("{:.1} times as long", large / small);
}
