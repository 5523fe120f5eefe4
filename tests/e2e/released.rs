//! What release 0.1 promised: its commands, flags, JSON keys, exit statuses, stored formats and
//! public Rust items. A later version may add to these, but not drop or change any.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::fs;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use lodscope::{
    Chain, Error, Level, Mesh, Model, Options, Progressive, Screen, Simplified, Target,
};
use serde_json::Value;

use crate::headless::{TestDir, number};
use crate::support::{Run, lodscope};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The sections of a recording: each heading, which begins with `$` or `>`, and the lines below it.
fn sections(recording: &str) -> Vec<(&str, Vec<&str>)> {
    let mut sections: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in recording.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with(['$', '>']) {
            sections.push((line, Vec::new()));
        } else {
            sections.last_mut().expect("a heading comes first").1.push(line);
        }
    }
    assert!(!sections.is_empty());
    sections
}

/// The flags in a command's short help, in the notation of `flags.txt`.
fn flags_of(command: &str) -> BTreeSet<String> {
    let subcommand = if command == "viewer" { "" } else { command };
    let output = lodscope().words(subcommand).arg("-h").output().unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{command} has no help");
    assert!(help.contains(&format!(" {subcommand} ")) || subcommand.is_empty(), "{help}");

    // An entry begins within six columns of the margin, and its wrapped lines further in.
    let mut entries: Vec<Vec<&str>> = Vec::new();
    for line in help.lines() {
        if !line.starts_with("       ") {
            entries.push(Vec::new());
        }
        entries.last_mut().unwrap().extend(line.split_whitespace());
    }

    let mut flags = BTreeSet::new();
    for entry in entries {
        let (short, words) = match entry.as_slice() {
            [first, rest @ ..] if first.starts_with('-') && first.ends_with(',') => (*first, rest),
            words => ("", words),
        };
        let (name, takes_value) = match words {
            [name, next, ..] if name.starts_with("--") => (*name, next.starts_with('<')),
            [name] if name.starts_with("--") => (*name, false),
            [name, ..] if name.starts_with(['<', '[']) => ("ARGUMENT", true),
            _ => continue,
        };
        flags.insert(if takes_value { format!("{name}=") } else { name.to_owned() });
        if !short.is_empty() {
            flags.insert(format!("{short}{name}"));
        }
        if let Some((_, rest)) = words.join(" ").split_once("[possible values: ") {
            let values = rest.split(']').next().unwrap().split(", ");
            flags.extend(values.map(|value| format!("{name}={value}")));
        }
    }
    flags
}

#[test]
fn every_command_keeps_its_flags_and_their_values() {
    let recording = fs::read_to_string(fixture("release-0.1/flags.txt")).unwrap();
    let mut missing = Vec::new();
    for (heading, lines) in sections(&recording) {
        for command in heading.split(' ').skip(1) {
            let flags = flags_of(command);
            let released = lines.iter().flat_map(|line| line.split(' '));
            let lost = released.filter(|flag| !flags.contains(*flag));
            missing.extend(lost.map(|flag| format!("{command} {flag}")));
        }
    }
    assert!(missing.is_empty(), "dropped or changed: {missing:#?}");
    assert!(lodscope().words("help bake").output().unwrap().status.success());
}

/// Adds the path of `value` and of everything in it, with each type that describes it, in the
/// notation of `keys.txt`.
fn collect_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    let types: &[&str] = match value {
        Value::Null => &[],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.is_f64() => &["number"],
        Value::Number(_) => &["integer", "number"],
        Value::String(_) => &["string"],
        Value::Array(items) => {
            for item in items {
                collect_keys(item, &format!("{path}[]"), keys);
            }
            &["array"]
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect_keys(member, &format!("{path}.{key}"), keys);
            }
            &["object"]
        }
    };
    keys.extend(types.iter().chain(&["any"]).map(|name| format!("{path} {name}")));
}

/// A folder with the inputs that `keys.txt` was recorded from.
fn recorded_inputs() -> TestDir {
    let dir = TestDir::new();
    fs::copy(fixture("baked-1.glb"), dir.path("hill.glb")).unwrap();
    fs::copy(fixture("release-0.1/animated.gltf"), dir.path("animated.gltf")).unwrap();
    let heights = (0..17 * 17u16).flat_map(|index| (index % 17 * (index / 17)).to_le_bytes());
    fs::write(dir.path("heights.r16"), heights.collect::<Vec<_>>()).unwrap();
    fs::write(dir.path("bad.obj"), "f 1 2 3\n").unwrap();
    fs::write(dir.path("lines.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nl 1 2\n").unwrap();
    dir
}

#[test]
fn every_report_keeps_its_keys_and_their_types() {
    let dir = recorded_inputs();
    let recording = fs::read_to_string(fixture("release-0.1/keys.txt")).unwrap();
    let mut missing = Vec::new();
    for (heading, released) in sections(&recording) {
        let text = if let Some(file) = heading.strip_prefix("> ") {
            fs::read_to_string(dir.path(file)).unwrap()
        } else {
            let output = dir.run(&heading[2..]).arg("--json").output().unwrap();
            let status = i32::from(heading.contains("bad.obj"));
            assert_eq!(output.status.code(), Some(status), "{heading}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let mut keys = BTreeSet::new();
        if heading.starts_with('>') && heading.ends_with(".csv") {
            let columns = text.lines().next().unwrap().split(',').enumerate();
            keys.extend(columns.map(|(index, name)| format!("{index} {name}")));
        } else {
            collect_keys(&serde_json::from_str(&text).unwrap(), "", &mut keys);
        }
        let lost = released.iter().filter(|key| !keys.contains(**key));
        missing.extend(lost.map(|key| format!("{heading}: {key}")));
    }
    assert!(missing.is_empty(), "dropped or changed: {missing:#?}");
}

#[test]
fn exit_statuses_keep_their_meanings() {
    let dir = recorded_inputs();
    for (words, status) in [
        ("info hill.glb", 0),
        ("info bad.obj", 1),
        ("bake hill.glb -o hill.glb", 1),
        ("info hill.glb --no-such-flag", 2),
        ("bake hill.glb --tau 0 -o a.glb", 2),
        ("pops hill.glb --size 96x54 --transition hard --max-pop 0.001", 3),
    ] {
        assert_eq!(dir.run(words).output().unwrap().status.code(), Some(status), "{words}");
    }
}

/// One key of each level of a report's first object.
fn per_level(report: &Value, key: &str) -> Vec<Value> {
    let levels = report["objects"][0]["levels"].as_array().unwrap();
    levels.iter().map(|level| level[key].clone()).collect()
}

fn assert_screen_sizes(report: &Value, expected: [f64; 2]) {
    let sizes = per_level(report, "screen_size");
    assert_eq!(sizes.len(), 3, "{report}");
    for (size, expected) in sizes[1..].iter().zip(expected) {
        assert!((number(size) / expected - 1.0).abs() < 1e-3, "{size} for {expected}");
    }
}

#[test]
fn a_baked_glb_keeps_its_levels_and_switch_points() {
    let baked = TestDir::new().run("bake -o a.glb").arg(fixture("baked-1.glb")).json();
    assert_eq!(per_level(&baked, "triangles"), [288, 71, 18]);
    assert_screen_sizes(&baked, [0.5, 0.2]);
}

#[test]
fn a_tuned_workspace_keeps_its_input_and_switch_points() {
    let baked = TestDir::new().run("bake -o a.glb").arg(fixture("tuned-1.toml")).json();
    assert_screen_sizes(&baked, [0.25386, 0.10946]);
}

#[test]
fn a_camera_path_keeps_its_length_and_turns_away_from_the_model() {
    let mut bench = lodscope();
    bench.words("bench --clock simulated --path").arg(fixture("camera-path-1.toml"));
    let report = bench.arg(fixture("baked-1.glb")).json();
    let frames = report["frames"].as_array().unwrap();
    assert_eq!(frames.len(), 31);
    assert_eq!(frames[0]["instances"], 1);
    assert_eq!(frames[frames.len() - 1]["instances"], 0);
}

#[test]
fn a_cluster_file_and_a_tileset_keep_their_triangles() {
    for (file, triangles) in [("clusters-1.lodc", 1024), ("tileset-1/tileset.json", 16)] {
        assert_eq!(lodscope().arg("info").arg(fixture(file)).json()["triangles"], triangles);
    }
}

// The public Rust items. The compiler checks these: they are never run.

const _: fn() -> ExitCode = lodscope::run_command_line;

const _: fn(PathBuf) -> Result<Model, Error> = Model::load;
const _: fn(&'static str) -> Result<Model, Error> = Model::load;
type FromTriangles = fn(&[[f32; 3]], &[[u32; 3]]) -> Result<Model, Error>;
const _: FromTriangles = Model::from_triangles;
const _: fn(&Model, PathBuf) -> Result<(), Error> = Model::save;
const _: fn(&Model, &'static str) -> Result<(), Error> = Model::save;
const _: fn(&Model) -> &[String] = Model::warnings;
const _: fn(&Model) -> Vec<Mesh> = Model::meshes;
const _: fn(&Model, Target, &Options) -> Result<Simplified, Error> = Model::simplify;
const _: fn(&Model, &Options) -> Vec<Chain> = Model::build_chains;
const _: fn(&Model, &Options) -> Vec<Progressive> = Model::build_progressive;

const _: fn(&Progressive) -> usize = Progressive::most_splits;
const _: fn(&mut Progressive, usize) = Progressive::set_splits;
const _: fn(&Progressive) -> Mesh = Progressive::mesh;

const _: fn(&Mesh) -> &[[f32; 3]] = Mesh::positions;
const _: fn(&Mesh) -> &[[u32; 3]] = Mesh::triangles;
const _: fn(&Mesh, &[[f32; 3]]) -> Vec<f32> = Mesh::distances;

const _: fn(&str) -> Result<Options, Error> = Options::from_toml;

const _: fn(&Chain) -> Vec<Level> = Chain::levels;
const _: fn(&Chain, f32, Screen) -> usize = Chain::select;
const _: fn(&Chain) -> &[String] = Chain::warnings;

type Cause = Box<dyn std::error::Error + Send + Sync>;
const _: [fn(Cause) -> Error; 2] = [Error::Read, Error::Write];
const _: fn(String) -> Error = Error::Invalid;
const _: fn(usize) -> Target = Target::Triangles;
const _: [fn(f32) -> Target; 2] = [Target::Ratio, Target::Error];

// `Screen` is exhaustive, so a new field would break its users too.
const _: fn(u32, f32, f32) -> Screen =
    |height_px, fov_deg, tau_px| Screen { height_px, fov_deg, tau_px };
const _: fn(Level) -> Mesh = |level| level.mesh;
const _: fn(Level) -> f32 = |level| level.error;
const _: fn(Simplified) -> Model = |result| result.model;
const _: fn(Simplified) -> f32 = |result| result.error;
const _: fn(Simplified) -> Option<&'static str> = |result| result.obstacle;
const _: fn(Simplified) -> u64 = |result| result.evaluations;
const _: fn(Simplified) -> Duration = |result| result.time;
const _: fn(Simplified) -> Vec<String> = |result| result.warnings;

const _: () = {
    const fn is_data<T: Clone + Debug + Send + Sync + Unpin + 'static>() {}
    const fn is_unwind_safe<T: UnwindSafe + RefUnwindSafe>() {}
    const fn is_copy<T: Copy>() {}
    const fn is_default<T: Default>() {}
    const fn is_partial_eq<T: PartialEq>() {}
    const fn is_error<T: std::error::Error + Display + Send + Sync + Unpin + 'static>() {}

    is_data::<(Model, Mesh, Options, Target, Simplified, Chain, Screen, Level, Progressive)>();
    is_unwind_safe::<(Mesh, Options, Target, Screen, Level)>();
    is_copy::<(Target, Screen)>();
    is_default::<Options>();
    is_partial_eq::<Target>();
    is_error::<Error>();
};
