//! What levels save, and how well the frame-time controllers hold their target.
//!
//! `cargo bench --bench frames -- [speedup] [simulated] [real] [selection]`
//!
//! `speedup` reads `scans/scorpion.obj` from the folder that `LODSCOPE_MODELS` names. The others
//! use built-in scenes. On a fast GPU, set `LODSCOPE_SCENE` to flags that give `real` a heavier
//! one, such as `--instances 50000 --tau 0.1`.

mod common;

use common::number;
use serde_json::Value;

fn main() {
    common::run_sections(&[
        ("speedup", speedup),
        ("simulated", simulated),
        ("real", real),
        ("selection", selection),
    ]);
}

fn bench(input: Option<&std::path::Path>, words: &str) -> Value {
    common::lodscope("bench", input, words)
}

fn series(report: &Value, key: &str) -> Vec<f64> {
    report["frames"]
        .as_array()
        .expect("frames")
        .iter()
        .map(|frame| frame[key].as_f64().expect("a number"))
        .collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A flight whose target is half of static selection's peak.
struct Trial {
    words: String,
    target_ms: f64,
    /// For each frame, whether static selection is over the target.
    loaded: Vec<bool>,
}

impl Trial {
    fn new(words: String) -> Self {
        let ms = series(&bench(None, &words), "ms");
        // One stalled frame is no peak, so each is first replaced by the median of its neighbours.
        let steady: Vec<_> = (0..ms.len())
            .map(|i| median(ms[i.saturating_sub(1)..ms.len().min(i + 2)].to_vec()))
            .collect();
        let ms = if words.contains("simulated") { ms } else { steady };
        let target_ms = ms.iter().copied().fold(0.0, f64::max) / 2.0;
        Self { words, target_ms, loaded: ms.iter().map(|&ms| ms > target_ms).collect() }
    }

    /// Flies under one policy. Returns the report, and each frame's time divided by the target.
    fn fly(&self, policy: &str) -> (Value, Vec<f64>) {
        let report = bench(
            None,
            &format!("{} --select {policy} --target-ms {}", self.words, self.target_ms),
        );
        let loads = series(&report, "ms").iter().map(|ms| ms / self.target_ms).collect();
        (report, loads)
    }

    fn when_loaded(&self, loads: &[f64]) -> Vec<f64> {
        loads
            .iter()
            .zip(&self.loaded)
            .filter(|(_, loaded)| **loaded)
            .map(|(load, _)| *load)
            .collect()
    }
}

fn speedup() {
    let scorpion = common::real_model("scans/scorpion.obj");
    for (name, input, words) in [
        ("scorpions", Some(scorpion.as_path()), "--scene field --cull-pixels 0"),
        ("forest", None, ""),
    ] {
        let [with, without] = ["--frames 30", "--frames 3 --select off"]
            .map(|more| bench(input, &format!("{words} {more}")));
        let [ms, triangles] = ["/frame_ms/p50", "/triangles/mean"]
            .map(|key| [number(&with, key), number(&without, key)]);
        println!(
            "{name} on {}: {:.2} ms against {:.1} ({:.0} times), {:.0} triangles against {:.0} ({:.0} times), worst error {:.3} px",
            with["adapter"],
            ms[0],
            ms[1],
            ms[1] / ms[0],
            triangles[0],
            triangles[1],
            triangles[1] / triangles[0],
            number(&with, "/frames/0/max_error_px"),
        );
    }
}

fn simulated() {
    for path in ["reveal", "flyover"] {
        let trial = Trial::new(format!("--clock simulated --path {path} --frames 300"));
        let (_, loads) = trial.fly("predictive");
        let busy = trial.when_loaded(&loads);
        let spread =
            mean(&busy.iter().map(|load| (load - mean(&busy)).powi(2)).collect::<Vec<_>>()).sqrt();
        let worst = loads.iter().copied().fold(0.0, f64::max);
        println!(
            "{path}, target {:.2} ms: predictive worst {worst:.3}, loaded {:.3} ± {spread:.3}",
            trial.target_ms,
            mean(&busy)
        );
        if path == "reveal" {
            let (report, loads) = trial.fly("reactive");
            let back = loads[100..].iter().position(|load| (load - 1.0).abs() <= 0.1);
            let last_switch =
                series(&report, "switches")[100..].iter().rposition(|&switches| switches > 0.0);
            println!(
                "  reactive peak {:.2}, in its band after {back:?} frames, last switch after {last_switch:?}",
                loads[100]
            );
        }
    }
}

fn real() {
    const FRAMES: usize = 75;
    let scene = std::env::var("LODSCOPE_SCENE").unwrap_or_default();
    for (path, runs) in [("flyover", 1), ("reveal", 10)] {
        let trial = Trial::new(format!(
            "--scene field --quality fast --error-model shape {scene} --path {path} --frames {FRAMES}"
        ));
        let flights: Vec<_> =
            (0..runs).map(|_| ["predictive", "reactive"].map(|policy| trial.fly(policy))).collect();
        println!("{path} on {}, target {:.3} ms", flights[0][0].0["adapter"], trial.target_ms);
        for (index, policy) in ["predictive", "reactive"].into_iter().enumerate() {
            let medians: Vec<_> =
                flights.iter().map(|pair| median(trial.when_loaded(&pair[index].1))).collect();
            println!("  {policy}: median loaded frame {medians:.2?} of the target");
        }
        if path == "reveal" {
            let after = |loads: &[f64]| mean(&loads[FRAMES / 3..][..3]);
            let wins = flights
                .iter()
                .filter(|[predictive, reactive]| after(&predictive.1) < after(&reactive.1))
                .count();
            println!(
                "  predictive is faster over the three frames after the reveal in {wins} of {runs} runs"
            );
        }
    }
}

fn selection() {
    for instances in [100_000, 1_000_000] {
        let words = format!(
            "--clock simulated --quality fast --error-model shape --instances {instances} --path orbit --frames 200 --culling off --cull-pixels 0"
        );
        let fixed = bench(None, &words);
        let budget = 0.9 * number(&fixed, "/triangles/mean");
        let predictive =
            bench(None, &format!("{words} --select predictive --target-triangles {budget:.0}"));
        assert_eq!(predictive["frames_overrun"], 0, "the budget leaves a choice");
        let [fixed, predictive] =
            [fixed, predictive].map(|report| number(&report, "/select_ms/p50"));
        println!(
            "{instances} instances: static {fixed:.2} ms, predictive {predictive:.2} ms ({:.2} times)",
            predictive / fixed
        );
    }
}
