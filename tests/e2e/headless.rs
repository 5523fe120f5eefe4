//! `render`, `bench` and `bake`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Run, lodscope, real_model};

/// A bumpy ring of 9,216 triangles and about unit radius.
pub fn write_ring(folder: &Path) -> PathBuf {
    let around = 96;
    let across = 48;
    let mut text = String::new();
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        let [u, v] =
            [(i, around), (j, across)].map(|(k, n)| k as f32 / n as f32 * std::f32::consts::TAU);
        let tube = 0.27 + 0.03 * (9.0 * u).sin() * (3.0 * v).cos();
        let reach = 0.7 + tube * v.cos();
        text += &format!("v {} {} {}\n", reach * u.cos(), reach * u.sin(), tube * v.sin());
    }
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)]
            .map(|(di, dj)| (i + di) % around * across + (j + dj) % across + 1);
        text += &format!("f {a} {b} {c} {d}\n");
    }
    std::fs::write(folder.join("ring.obj"), text).unwrap();
    folder.join("ring.obj")
}

/// A temporary folder that holds `ring.obj`, and in which commands run.
pub struct TestDir(pub tempfile::TempDir);

impl TestDir {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_ring(folder.path());
        Self(folder)
    }

    pub fn run(&self, words: &str) -> std::process::Command {
        let mut command = lodscope();
        command.current_dir(self.0.path()).words(words);
        command
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn render_draws_the_level_that_bake_says_begins_there() {
    let dir = TestDir::new();
    let baked = dir.run("bake ring.obj -o ring.glb --split levels --size 640x360 --tau 0.5").json();
    let levels = baked["objects"][0]["levels"].as_array().unwrap();
    assert!(levels.len() >= 3, "{baked}");
    for (index, level) in levels.iter().enumerate().skip(1).take(2) {
        for (side, expected) in [(0.99, &levels[index - 1]), (1.01, level)] {
            let distance = side * number(&level["distance"]);
            // The baked file carries its switch points with it.
            for input in ["ring.obj --tau 0.5", "ring.glb"] {
                let drawn = dir
                    .run(&format!("render {input} -o a.png --size 640x360 --distance {distance}"))
                    .json();
                assert_eq!(
                    number(&drawn["triangles"]),
                    number(&expected["triangles"]),
                    "{input} from {distance}"
                );
            }
        }
    }
    let last = levels.len() - 1;
    std::fs::rename(dir.path(&format!("levels/ring_LOD{last}.glb")), dir.path("last.glb")).unwrap();
    let info = dir.run("info last.glb").json();
    assert_eq!(number(&info["triangles"]), number(&levels[last]["triangles"]));
}

#[test]
fn the_mask_is_black_and_white_and_as_large_as_the_lens_says() {
    let dir = TestDir::new();
    std::fs::write(dir.path("wall.obj"), "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")
        .unwrap();
    let covered = |camera: &str| {
        dir.run(&format!("render wall.obj -o a.png --view mask --msaa on --size 300x200 {camera}"))
            .json();
        let mask = image::open(dir.path("a.png")).unwrap().to_luma8();
        assert!(
            mask.dimensions() == (300, 200)
                && mask.pixels().all(|pixel| [0, 255].contains(&pixel[0]))
        );
        mask.pixels().filter(|pixel| pixel[0] == 255).count()
    };
    assert_eq!(covered("--fov 90 --distance 5"), 40 * 40);
    assert_eq!(covered("--ortho 4 --distance 2000"), 100 * 100);
    assert_eq!(covered("--ortho 4 --yaw -60"), 50 * 100);
    assert_eq!(covered("--ortho 4 --pitch 60"), 100 * 50);
}

#[test]
fn the_forest_draws_a_tenth_of_what_it_would_without_levels() {
    let triangles = |policy| {
        number(
            &lodscope().words("bench --clock simulated --frames 1 --select").arg(policy).json()["triangles"]
                ["mean"],
        )
    };
    let [with, without] = ["static", "off"].map(triangles);
    assert!(with > 0.0 && with <= without / 10.0, "{with} of {without}");
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_field_of_scorpions_stays_within_tau() {
    let dir = TestDir::new();
    let drawn = dir
        .run("render -o a.png --scene field --instances 5000 --cull-pixels 0")
        .arg(real_model("scans/scorpion.obj"))
        .json();
    assert!((0.5..=1.0).contains(&number(&drawn["max_error_px"])), "{drawn}");
    let per_level = drawn["instances_per_level"].as_array().unwrap();
    assert_eq!(per_level.iter().map(number).sum::<f64>(), number(&drawn["instances"]));
    assert_eq!(
        per_level.iter().filter(|count| number(count) > 0.0).count() as f64,
        number(&drawn["draws"])
    );
    assert!(number(&drawn["triangles"]) * 60.0 < number(&drawn["instances"]) * 99_990.0);
}

#[test]
fn bench_reports_every_frame_and_labels_its_clock() {
    let dir = TestDir::new();
    for clock in ["real", "simulated"] {
        let words = "bench ring.obj --instances 200 --size 160x90 --path dolly --frames 20 --csv a.csv --plot a.svg --clock";
        let report = dir.run(words).arg(clock).json();
        let frames = report["frames"].as_array().unwrap();
        assert_eq!(frames.len(), 20);
        assert_eq!(
            frames.iter().map(|frame| number(&frame["ms"])).fold(0.0, f64::max),
            number(&report["frame_ms"]["max"])
        );
        assert!(
            number(&report["switches"]) > 0.0
                && number(&report["cpu_ms"]["p50"]) > 0.0
                && number(&report["draws"]["mean"]) >= 1.0
        );
        assert_eq!(report["adapter"] == "simulated", clock == "simulated");
        let figure = std::fs::read_to_string(dir.path("a.svg")).unwrap();
        assert!(["static", "reactive", "predictive"].iter().all(|policy| figure.contains(policy)));
        assert_eq!(figure.contains("simulated"), clock == "simulated");
        let table = std::fs::read_to_string(dir.path("a.csv")).unwrap();
        assert_eq!(table.lines().filter(|row| row.ends_with(clock)).count(), 20);
    }
}

#[test]
fn each_mistake_gets_one_message_and_its_status() {
    let dir = TestDir::new();
    for (words, status, cause) in [
        ("render gone.glb -o a.png", 1, "gone.glb"),
        ("gone.glb", 1, "gone.glb"),
        ("ring.obj", 1, "no display"),
        ("render ring.obj -o a.jpg", 2, ".png"),
        ("render ring.obj -o a.png --tau -1", 2, "from 0.01 to 1000"),
        ("render ring.obj -o a.png --fov nan", 2, "from 0.1 to 170"),
        ("render ring.obj -o a.png --size 0x10", 2, "from 1 to 16384"),
        ("render ring.obj -o a.png --distances 9,3", 2, "must rise"),
        ("render ring.obj -o a.png --animation walk", 2, "no animation named \"walk\""),
        ("bench ring.obj --path sideways", 2, "dolly, orbit"),
        ("bench ring.obj --clock simulated --csv ring.obj", 1, "ring.obj"),
        ("bake ring.obj -o ring.dae", 2, ".glb"),
    ] {
        let message = dir.run(words).stderr_on_exit(status);
        assert!(
            message.contains(cause) && message.matches("error:").count() == 1,
            "{words}: {message}"
        );
    }
    assert!(!dir.path("a.png").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn no_adapter_is_a_message() {
    let dir = TestDir::new();
    let mut command = dir.run("render ring.obj -o a.png");
    command
        .env("WGPU_BACKEND", "vulkan")
        .env("VK_ICD_FILENAMES", "none.json")
        .env("VK_DRIVER_FILES", "none.json");
    assert!(command.stderr_on_exit(1).contains("no graphics adapter"));
}
