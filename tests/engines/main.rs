//! Exports in the programs that take them. `scripts/test-engines` installs those, and runs this.

mod audit_page;
mod blender;
#[path = "../e2e/game_assets.rs"]
mod game_assets;
mod godot;
#[path = "../e2e/support.rs"]
#[expect(dead_code, reason = "`e2e` uses the rest")]
mod support;
mod three;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use image::RgbImage;
use serde_json::Value;

use support::Run;

/// A folder that holds the procedural assets.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        game_assets::write_props(folder.path());
        game_assets::write_character(folder.path());
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn lodscope(&self, words: &str) -> Command {
        let mut command = support::lodscope();
        command.current_dir(self.path("")).words(words);
        command
    }

    /// Bakes, and returns the report of the first object.
    fn bake(&self, words: &str) -> Value {
        self.lodscope(&format!("bake --quality fast {words}")).json()["objects"][0].take()
    }
}

/// A file that `scripts/test-engines` has installed.
fn installed(name: &str) -> PathBuf {
    let folder = std::env::var_os("LODSCOPE_ENGINES").expect("scripts/test-engines runs this");
    Path::new(&folder).join(name)
}

fn own_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engines").join(name)
}

/// Runs a program that must succeed, and returns all that it printed.
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{text}");
    text
}

/// Opens a page in Chromium, and returns the JSON that it logs after `RESULT`.
fn result_in_chromium(project: &Project, page: &str) -> Value {
    let mut chromium = Command::new("timeout")
        .words("120 chromium")
        .words("--headless --no-sandbox --allow-file-access-from-files --enable-unsafe-swiftshader")
        .words("--use-angle=swiftshader --disable-background-networking --enable-logging=stderr")
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(project.path(page))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = String::new();
    let mut stderr = BufReader::new(chromium.stderr.take().unwrap());
    while !log.contains("\nRESULT ") && stderr.read_line(&mut log).unwrap() > 0 {}
    // `timeout` passes this signal on, which it could not do with that of `Child::kill`.
    output_of(Command::new("kill").arg(chromium.id().to_string()));
    chromium.wait().unwrap();
    result_in(&log)
}

/// The JSON on the line of a program's output that begins with `RESULT`.
fn result_in(output: &str) -> Value {
    let line = output.lines().find_map(|line| line.strip_prefix("RESULT "));
    serde_json::from_str(line.unwrap_or_else(|| panic!("no result in\n{output}"))).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64], tolerance: f64) {
    let mut pairs = list(found).iter().zip(expected);
    assert_eq!(list(found).len(), expected.len());
    assert!(pairs.all(|(a, b)| (number(a) - b).abs() <= tolerance), "{found} for {expected:?}");
}

/// Whether a pixel shows the magenta background. The assets are green.
fn is_background(pixel: &image::Rgb<u8>) -> bool {
    pixel[0] > pixel[1] && pixel[2] > pixel[1]
}

/// The pixels that show an asset in both pictures, over those that do in either.
fn overlap(a: &RgbImage, b: &RgbImage) -> f64 {
    let covered = || a.pixels().zip(b.pixels()).map(|(a, b)| [a, b].map(|own| !is_background(own)));
    let either = covered().filter(|[a, b]| *a || *b).count();
    assert!(either > 100, "next to nothing was drawn");
    covered().filter(|[a, b]| *a && *b).count() as f64 / either as f64
}

/// Asserts that an impostor has the outline of a mesh, and about its light in each quadrant, where
/// both cover the picture. The nearest views are up to 7° off, which moves the terminator; a normal
/// with a wrong axis would move it across the ball.
#[track_caller]
fn assert_looks_like(impostor: &RgbImage, mesh: &RgbImage) {
    assert!(overlap(impostor, mesh) > 0.85, "{}", overlap(impostor, mesh));
    for quadrant in 0..4 {
        let mean_green = |picture: &RgbImage| {
            let half = picture.width() / 2;
            let own = picture.enumerate_pixels().filter(|&(x, y, _)| {
                let is_covered = [impostor, mesh].iter().all(|own| !is_background(&own[(x, y)]));
                x / half + 2 * (y / half) == quadrant && is_covered
            });
            let greens: Vec<_> = own.map(|(.., pixel)| f64::from(pixel[1])).collect();
            greens.iter().sum::<f64>() / greens.len() as f64
        };
        let [found, expected] = [impostor, mesh].map(mean_green);
        assert!((found - expected).abs() < 25.0, "{found} for {expected}");
    }
}
