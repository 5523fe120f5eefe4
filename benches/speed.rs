//! How soon an answer comes, beside an earlier build, and how time grows on awkward shapes.
//!
//! `cargo bench --bench speed -- [pops] [tune] [reopen] [clusters] [shapes]`. `LODSCOPE_BASELINE` names the
//! earlier build's executable, and `LODSCOPE_MODELS` the folder of real models.

mod common;

use std::f32::consts::TAU;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use common::number;
use glam::{Quat, Vec3};
use serde_json::Value;

/// The first switch of one is large on screen, and that of the other is small and dense.
const MODELS: [&str; 2] = ["scans/plane_holes.obj", "scans/pizza.obj"];

fn main() {
    let sections = [
        ("pops", pops as fn()),
        ("tune", tune),
        ("reopen", reopen),
        ("clusters", clusters),
        ("shapes", shapes),
    ];
    common::run_sections(&sections);
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

fn baseline(subcommand: &str, input: Option<&Path>, words: &str) -> Value {
    let executable = std::env::var_os("LODSCOPE_BASELINE").expect("LODSCOPE_BASELINE is set");
    let mut command = Command::new(executable);
    common::report_of(
        command.args([subcommand, "--json"]).args(input).args(words.split_whitespace()),
    )
}

/// Runs a command of both builds on each model's levels, as the earlier one bakes them, and prints
/// the ratios of these values for each switch.
fn compare(subcommand: &str, size: &str, words: &str, values: &[&str]) {
    let folder = tempfile::tempdir().expect("a folder");
    let baked = folder.path().join("baked.glb");
    for name in MODELS {
        let bake = format!("--size {size} -o {}", baked.display());
        baseline("bake", Some(&common::real_model(name)), &bake);
        let words =
            words.replace("FOLDER", &folder.path().display().to_string()) + " --size " + size;
        let (before, long) = timed(|| baseline(subcommand, Some(&baked), &words));
        let words = words + " --error-model shape";
        let (now, short) = timed(|| common::lodscope(subcommand, Some(&baked), &words));
        println!("{name}: {short:.1} s against {long:.1}, {:.1} times as fast", long / short);
        for value in values {
            let [before, now] =
                [&before, &now].map(|report| report["switches"].as_array().expect("switches"));
            let ratios = before.iter().zip(now).map(|(a, b)| number(b, value) / number(a, value));
            println!("  {value}: {:.3?}", Vec::from_iter(ratios));
        }
    }
}

fn pops() {
    compare("pops", "1920x1080", "", &["/pop/hard", "/pop/dither", "/pop/blend", "/pop/morph"]);
}

fn tune() {
    compare(
        "tune",
        "1280x720",
        "--transition hard --max-pop 0.15 -o FOLDER/tuned.toml",
        &["/distance"],
    );
}

/// The time to a small first picture.
fn reopen() {
    let folder = tempfile::tempdir().expect("a folder");
    let words = format!("--size 64x64 -o {}", folder.path().join("a.png").display());
    let real =
        ["scans/scorpion.obj", "assets/flight_helmet/FlightHelmet.gltf"].map(common::real_model);
    for model in [None, Some(real[0].as_path()), Some(&real[1])] {
        let (_, before) = timed(|| baseline("render", model, &words));
        let [first, again] = [(); 2].map(|()| {
            let mut command = common::command("render", model, &format!("{words} --cache on"));
            timed(|| common::report_of(command.env("LODSCOPE_CACHE_DIR", folder.path()))).1
        });
        let name = model.and_then(Path::file_name).unwrap_or("forest".as_ref()).display();
        println!(
            "{name}: {first:.2} s, and again {again:.2} s against {before:.2}: {:.1} times as fast",
            before / again
        );
    }
}

fn clusters() {
    let folder = tempfile::tempdir().expect("a folder");
    let model = folder.path().join("hills.ply");
    let (positions, triangles) = common::hills(10_000_000);
    let hills = lodscope::Model::from_triangles(&positions, &triangles).expect("a whole mesh");
    hills.save(&model).expect("room for the file");
    let words = format!("--clusters --quality fast -o {}", model.with_extension("lodc").display());
    let (_, long) = timed(|| baseline("bake", Some(&model), &words));
    let (_, short) = timed(|| common::lodscope("bake", Some(&model), &words));
    println!("{short:.1} s against {long:.1}, {:.2} times as fast", long / short);
}

/// Vertices, and the faces between them.
type Polygons = (Vec<Vec3>, Vec<Vec<usize>>);

fn shapes() {
    let folder = tempfile::tempdir().expect("a folder");
    let model = folder.path().join("shape.obj");
    let shapes = [
        ("slivers", 200, slivers as fn(usize) -> Polygons),
        ("slivers", 2000, slivers),
        ("cylinder", 500, cylinder),
        ("duplicated cubes", 100, duplicated_cubes),
        ("triangles on one edge", 500, triangles_on_one_edge),
        ("fan", 1000, fan),
        ("coplanar quads", 300, coplanar_quads),
        ("stacked quads", 300, stacked_quads),
    ];
    for (name, size, shape) in shapes {
        let [small, large] = [size, 10 * size].map(|size| {
            write_obj(&model, shape(size));
            let words = format!("-o {}", model.with_extension("glb").display());
            timed(|| common::lodscope("bake", Some(&model), &words)).1
        });
        println!(
            "{name}: {small:.2} s for {size}, and {:.1} times that for ten times as many",
            large / small
        );
    }
}

fn write_obj(path: &Path, (vertices, faces): Polygons) {
    let vertices = vertices.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let face = |face: &Vec<usize>| {
        format!("f{}\n", face.iter().map(|index| format!(" {}", index + 1)).collect::<String>())
    };
    let text: String = vertices.chain(faces.iter().map(face)).collect();
    std::fs::write(path, text).expect("room for the file");
}

fn ring(count: usize, height: f32) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |index| {
        Quat::from_rotation_y(TAU * index as f32 / count as f32) * Vec3::new(1.0, height, 0.0)
    })
}

/// A wavy strip of long triangles, turned off the axes.
fn slivers(count: usize) -> Polygons {
    let columns = count / 2;
    let turn = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.9);
    let edge = |column: usize| {
        let across = column as f32 / columns as f32;
        [0.0, 100.0].map(|along| turn * Vec3::new(across, 0.05 * (20.0 * across).sin(), along))
    };
    let quad = |column| [0, 1, 3, 2].map(|corner| 2 * column + corner).to_vec();
    ((0..=columns).flat_map(edge).collect(), (0..columns).map(quad).collect())
}

/// Each cap is one polygon.
fn cylinder(sides: usize) -> Polygons {
    let side = |index| vec![index, (index + 1) % sides, sides + (index + 1) % sides, sides + index];
    let caps = [(0..sides).rev().collect(), (sides..2 * sides).collect()];
    (ring(sides, 0.0).chain(ring(sides, 2.0)).collect(), (0..sides).map(side).chain(caps).collect())
}

fn duplicated_cubes(count: usize) -> Polygons {
    const FACES: [[usize; 4]; 6] =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let corner = |index: usize| Vec3::from([0, 1, 2].map(|axis| (index >> axis & 1) as f32));
    let cube = |cube: usize| FACES.map(|face| face.map(|corner| 8 * cube + corner).to_vec());
    ((0..8 * count).map(corner).collect(), (0..count).flat_map(cube).collect())
}

fn triangles_on_one_edge(count: usize) -> Polygons {
    let vertices = ring(count, 0.5).chain([Vec3::ZERO, Vec3::Y]).collect();
    (vertices, (0..count).map(|tip| vec![count, count + 1, tip]).collect())
}

fn fan(count: usize) -> Polygons {
    let vertices = ring(count, 0.0).chain([0.3 * Vec3::Y]).collect();
    (vertices, (0..count).map(|index| vec![count, index, (index + 1) % count]).collect())
}

fn quads(corners: impl Iterator<Item = Vec3>) -> Polygons {
    let quad =
        |corner: Vec3| [Vec3::ZERO, Vec3::Z, Vec3::X + Vec3::Z, Vec3::X].map(|to| corner + to);
    let vertices: Vec<_> = corners.flat_map(quad).collect();
    let faces = (0..vertices.len() / 4).map(|quad| (4 * quad..4 * quad + 4).collect()).collect();
    (vertices, faces)
}

fn coplanar_quads(count: usize) -> Polygons {
    let mut random = fastrand::Rng::with_seed(1);
    quads((0..count).map(|_| Vec3::new(random.f32(), 0.0, random.f32())))
}

fn stacked_quads(count: usize) -> Polygons {
    quads((0..count).map(|index| Vec3::Y * 1e-4 * index as f32))
}
