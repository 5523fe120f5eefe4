//! `lodscope audit`, on a library in which each fault is planted.

use std::collections::BTreeMap;
use std::f32::consts::PI;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use glam::Vec3;
use serde_json::Value;

use crate::support::{Run, lodscope, real_model};

/// A lumpy ball of `4 * rings * rings` triangles, in bands of the named materials.
fn ball(rings: u32, materials: &[&str], place: impl Fn(Vec3) -> Vec3) -> String {
    let mut text = String::from("mtllib paints.mtl\n");
    let columns = 2 * rings;
    for (ring, column) in (0..=rings).flat_map(|ring| (0..columns).map(move |own| (ring, own))) {
        let (down, around) = (PI * ring as f32 / rings as f32, PI * column as f32 / rings as f32);
        let unit = Vec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin());
        let point = place(unit * (1.0 + 0.1 * (3.0 * unit.x).sin() * (2.0 * unit.y).cos()));
        writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
    }
    for ring in 0..rings {
        writeln!(text, "usemtl {}", materials[(ring * materials.len() as u32 / rings) as usize])
            .unwrap();
        for column in 0..columns {
            let [a, b] = [column, (column + 1) % columns].map(|own| ring * columns + own + 1);
            writeln!(text, "f {a} {b} {} {}", b + columns, a + columns).unwrap();
        }
    }
    text
}

const PAINTS: [&str; 6] = ["red", "green", "blue", "yellow", "grey", "brown"];

struct Library(tempfile::TempDir);

impl Library {
    fn new() -> Self {
        let library = Self(tempfile::tempdir().unwrap());
        fs::create_dir(library.path("assets")).unwrap();
        let colors = ["1 0 0", "0 1 0", "0 0 1", "1 1 0", ".5 .5 .5", ".4 .2 0"];
        let paints =
            PAINTS.iter().zip(colors).map(|(name, color)| format!("newmtl {name}\nKd {color}\n"));
        library.write("paints.mtl", &paints.collect::<String>());
        library
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path("assets").join(name), text).unwrap();
    }

    fn write_chain(&self, name: &str, levels: &[String]) {
        for (level, text) in levels.iter().enumerate() {
            self.write(&format!("{name}_LOD{level}.obj"), text);
        }
    }

    fn run(&self, words: &str) -> Command {
        let mut command = lodscope();
        command
            .current_dir(self.path(""))
            .env("LODSCOPE_CACHE_DIR", self.path("cache"))
            .words(words);
        command
    }
}

fn plain(rings: u32) -> String {
    ball(rings, &["grey"], |point| point)
}

/// The codes of each asset, by its file's stem.
fn codes(report: &Value) -> BTreeMap<String, String> {
    let of_asset = |asset: &Value| {
        let stem =
            Path::new(asset["input"].as_str().unwrap()).file_stem().unwrap().to_str().unwrap();
        let mut codes: Vec<_> = asset["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["code"].as_str().unwrap())
            .collect();
        codes.dedup();
        (stem.trim_end_matches("_LOD0").to_owned(), codes.join(" "))
    };
    report["assets"].as_array().unwrap().iter().map(of_asset).collect()
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

#[test]
fn each_planted_fault_is_found_no_sound_asset_is_flagged_and_a_fix_leaves_none() {
    let library = Library::new();
    let cube = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
                f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
    library.write("crate.obj", cube);
    library.write("heavy.obj", &plain(24));
    library.write("broken.glb", "glTF");
    library.write_chain("sound", &[plain(24), plain(12), plain(6), plain(3)]);
    library.write_chain("weak", &[plain(24), plain(23), plain(12), plain(6)]);
    library
        .write_chain("shifted", &[plain(24), ball(12, &["grey"], |p| p + 0.3 * Vec3::X), plain(6)]);
    library
        .write_chain("apart", &[plain(24), ball(12, &["grey"], |p| p + 5.0 * Vec3::X), plain(6)]);
    library.write_chain("rescaled", &[plain(24), plain(12), ball(6, &["grey"], |p| 1.3 * p)]);
    library.write_chain(
        "repainted",
        &[
            ball(24, &PAINTS[..2], |p| p),
            ball(12, &PAINTS[..1], |p| p),
            ball(6, &PAINTS[..2], |p| p),
        ],
    );
    library.write_chain("painted", &[24, 12, 6].map(|rings| ball(rings, &PAINTS, |p| p)));
    for (name, flags) in [
        ("baked", ""),
        ("early", "--screen-sizes 1.5,1.2,1"),
        ("late", "--screen-sizes 0.01,0.008,0.006"),
    ] {
        library
            .run(&format!("bake assets/heavy.obj --levels 4 -o assets/{name}.glb {flags}"))
            .json();
    }
    let before = contents(&library.path("assets"));

    let report = library.run("audit assets --fix fixed --atlas 64").json();
    let expected = [
        ("apart", "level-mismatch"),
        ("baked", ""),
        ("broken", "unreadable"),
        ("crate", ""),
        ("early", "early-switch"),
        ("heavy", "missing-levels"),
        ("late", "late-switch"),
        ("painted", "far-draws"),
        ("repainted", "level-mismatch"),
        ("rescaled", "level-mismatch"),
        ("shifted", "level-mismatch"),
        ("sound", ""),
        ("weak", "weak-level"),
    ];
    assert_eq!(codes(&report), expected.map(|(name, codes)| (name.into(), codes.into())).into());
    let warned: Vec<_> = report["assets"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|own| own["findings"][0]["severity"] == "warning")
        .collect();
    assert_eq!(
        warned[0]["input"],
        "assets/heavy.obj".replace('/', std::path::MAIN_SEPARATOR_STR).as_str()
    );
    assert!((0.6..1.0).contains(&warned[0]["saving"].as_f64().unwrap()));
    assert_eq!(
        (&report["totals"]["failing"], &report["totals"]["fixed"]),
        (&10.into(), &9.into()),
        "{report:#}"
    );

    assert!(contents(&library.path("assets")) == before);
    let after = library.run("audit fixed --fail-on warning").json();
    assert_eq!(after["totals"]["assets"], 9);
    let weak = after["assets"]
        .as_array()
        .unwrap()
        .iter()
        .find(|own| own["input"].as_str().unwrap().contains("weak"));
    let counts: Vec<_> = weak.unwrap()["levels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["triangles"].as_u64().unwrap())
        .collect();
    assert_eq!(counts, [2304, 576, 144], "the sound levels are kept");
    assert!(library.run("audit assets --fail-on error").stderr_on_exit(3).contains("5 assets"));
    assert!(library.run("audit assets --fix assets").stderr_on_exit(2).contains("is an input"));
    library.run("audit asets").stderr_on_exit(1);
}

#[test]
fn budgets_are_found_exceeded_met_by_the_fix_and_may_be_accepted() {
    let library = Library::new();
    library.write("painted.obj", &ball(24, &PAINTS, |p| p));
    let budgets = "[[budgets]]\ntriangles = 2000\n\n[[budgets]]\nbelow = 0.5\nvertices = 300\n\n\
                   [[budgets]]\nbelow = 0.2\ndraws = 1\ntexture_mib = 0.01\n";
    fs::write(library.path("ours.toml"), budgets).unwrap();
    let report =
        library.run("audit assets --profile ours.toml --fix fixed --fail-on warning").json();
    assert_eq!(codes(&report)["painted"], "over-budget missing-levels");
    let levels = report["assets"][0]["fixed"]["levels"].as_array().unwrap();
    let at = |size: f64| {
        levels
            .iter()
            .rfind(|own| own["screen_size"].as_f64().is_none_or(|begins| begins >= size))
            .unwrap()
    };
    assert!((1900..=2000).contains(&levels[0]["triangles"].as_u64().unwrap()));
    assert!((230..=300).contains(&at(0.49)["vertices"].as_u64().unwrap()), "{levels:#?}");
    assert!(at(0.19)["draws"] == 1 && at(0.19)["texels"].as_u64().unwrap() <= 7864, "{levels:#?}");

    let accept = |code| format!("[[accept]]\ncode = '{code}'\ninput = 'assets/painted.obj'\n");
    fs::write(library.path("ours.toml"), budgets.to_owned() + &accept("over-budget")).unwrap();
    library.run("audit assets --profile ours.toml --fail-on error").stderr_on_exit(0);
    library.run("audit assets --profile ours.toml --fail-on warning").stderr_on_exit(3);

    // The ball is culled before it is small enough for this budget.
    let beyond = "draw_distance = 20\n[[budgets]]\nbelow = 0.01\nvertices = 1\n";
    fs::write(library.path("ours.toml"), beyond).unwrap();
    let report = library.run("audit assets --profile ours.toml").json();
    assert!(!codes(&report)["painted"].contains("over-budget"));
}

#[test]
fn a_stored_result_is_used_until_any_of_its_files_changes() {
    let library = Library::new();
    library.write_chain("rock", &[plain(24), plain(23)]);
    let audit = || library.run("audit assets").json();
    let first = audit();
    let entries = contents(&library.path("cache"));
    assert!(audit() == first && contents(&library.path("cache")) == entries);
    assert_eq!(first, library.run("audit assets --cache off").json());
    library.write("rock_LOD1.obj", &plain(12));
    assert!(!codes(&audit())["rock"].contains("weak-level"));
    library.write("rock_LOD2.obj", &plain(12));
    assert!(codes(&audit())["rock"].contains("weak-level"));
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text_in_the_csv() {
    let library = Library::new();
    let name = "=HYPERLINK(1), a.obj";
    fs::write(library.path(name), plain(3)).unwrap();
    library.run("audit --csv audit.csv").arg(name).json();
    let mut reader = csv::Reader::from_path(library.path("audit.csv")).unwrap();
    assert_eq!(reader.records().next().unwrap().unwrap()[0], format!("'{name}"));
    assert!(
        library
            .run("audit")
            .arg(name)
            .arg("--csv")
            .arg(name)
            .stderr_on_exit(1)
            .contains("an input")
    );
}

#[test]
#[ignore = "needs LODSCOPE_MODELS"]
fn a_scene_file_weighs_its_saving_by_its_instances() {
    let inputs = ["assets/snapper.glb", "assets/teapots/TeapotsGalore.gltf"].map(real_model);
    let report = lodscope().arg("audit").args(inputs).json();
    assert_eq!(report["assets"][0]["triangles"], 7_656_770);
    assert!(report["assets"][0]["mean_triangles"].as_f64().unwrap() > 7e6);
}
