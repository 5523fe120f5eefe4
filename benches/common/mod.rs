//! What the benchmarks that drive the binary share.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// Runs the sections that the command line names, or all if it names none.
pub fn run_sections(sections: &[(&str, fn())]) {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in sections {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            println!("\n## {name}");
            run();
        }
    }
}

pub fn command(subcommand: &str, input: Option<&Path>, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lodscope"));
    command.args([subcommand, "--json"]).args(input).args(words.split_whitespace());
    if !words.contains("--cache") {
        command.args(["--cache", "off"]);
    }
    command
}

#[allow(dead_code, reason = "not every benchmark needs it")]
pub fn lodscope(subcommand: &str, input: Option<&Path>, words: &str) -> Value {
    report_of(&mut command(subcommand, input, words))
}

pub fn report_of(command: &mut Command) -> Value {
    // Without these malloc settings, page faults make a software adapter's frames up to twice as
    // slow.
    command.env("MALLOC_TRIM_THRESHOLD_", "1073741824").env("MALLOC_TOP_PAD_", "67108864");
    let output = command.output().expect("the binary starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("one JSON document")
}

/// Runs a command to its end, and returns the most memory that it held. That is zero except on Linux.
#[allow(dead_code, reason = "not every benchmark needs it")]
pub fn peak_bytes(command: &mut Command) -> u64 {
    let mut child = command.stdout(Stdio::null()).spawn().expect("the binary starts");
    let status = format!("/proc/{}/status", child.id());
    let high_water_mark = || -> Option<u64> {
        let status = std::fs::read_to_string(&status).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        line.trim().trim_end_matches(" kB").parse().ok()
    };
    let mut peak_kib = 0;
    while let Some(kib) = high_water_mark() {
        peak_kib = kib;
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(child.wait().expect("it was started").success());
    peak_kib << 10
}

#[allow(dead_code, reason = "not every benchmark needs it")]
pub fn number(report: &Value, pointer: &str) -> f64 {
    report.pointer(pointer).and_then(Value::as_f64).expect("a number")
}

#[allow(dead_code, reason = "not every benchmark reads one")]
pub fn real_model(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LODSCOPE_MODELS").expect("LODSCOPE_MODELS is set")).join(path)
}

/// A square 100 units wide of about this many triangles, displaced by eight octaves of waves.
/// Every count samples the same surface.
#[allow(dead_code, reason = "not every benchmark needs it")]
pub fn hills(triangles: usize) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    let cells = ((triangles / 2) as f64).sqrt().round() as u32;
    let position = |index: u32| {
        let place = glam::UVec2::new(index % (cells + 1), index / (cells + 1)).as_vec2();
        let place = place * 100.0 / cells as f32 - 50.0;
        let mut at = place * 0.09;
        let mut height = 0.0;
        for octave in 0..8 {
            height += 3.0 * 0.42f32.powi(octave) * (at.x + (1.3 * at.y).sin()).sin() * at.y.cos();
            at = glam::Vec2::new(1.6, 1.1).rotate(at);
        }
        [place.x, height, place.y]
    };
    let corners = (0..cells * cells).map(|cell| cell + cell / cells);
    let quad = |at: u32| [[at, at + cells + 1, at + cells + 2], [at, at + cells + 2, at + 1]];
    ((0..(cells + 1).pow(2)).map(position).collect(), corners.flat_map(quad).collect())
}
