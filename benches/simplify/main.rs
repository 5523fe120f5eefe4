//! The simplifier beside meshoptimizer, its methods beside each other, and its growth with size.
//!
//! `cargo bench --bench simplify -- [peer] [methods] [large] [chain]` runs the named tables, or
//! all. The first two take every model in `$LODSCOPE_MODELS/scans`.

mod measure;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use lodscope::{Model, Options};

use measure::{Outcome, geometric_mean, ours, peer, welded};

const DIVISORS: [usize; 3] = [4, 16, 64];

fn main() -> Result<()> {
    let names: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let tables = [
        ("peer", beside_peer as fn() -> _),
        ("methods", methods),
        ("large", large),
        ("chain", chain),
    ];
    let is_wanted = |table: &str| names.is_empty() || names.iter().any(|name| name == table);
    tables.into_iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, table)| table())
}

fn beside_peer() -> Result<()> {
    println!("\nAs a ratio to meshopt::simplify_with_update at the same triangle count");
    println!("{:26}{:>21}{:>21}", "", "best", "fast");
    println!("{:26}{:>7}{:>7}{:>7}{1:>7}{2:>7}{3:>7}  error/max", "", "RMS", "max", "time");
    let mut rows = Vec::new();
    for (name, model) in scans()? {
        for divisor in DIVISORS {
            let theirs = peer(&model, triangle_count(&model) / divisor, 5)?;
            let best = ours(&model, theirs.triangles, "quality = 'best'", 2)?;
            let fast = ours(&model, theirs.triangles, "quality = 'fast'", 3)?;
            let row = [best.ratios_to(&theirs), fast.ratios_to(&theirs)].concat();
            let tightness = [&best, &fast].map(|outcome| outcome.error / outcome.max);
            println!("{name:20}1/{divisor:<4}{}  {tightness:.2?}", columns(&row));
            rows.push(row);
        }
    }
    println!("{:26}{}", "geometric mean", columns(&column_means(&rows)));
    Ok(())
}

fn methods() -> Result<()> {
    println!("\nAt 1/16 and `fast`, as a ratio to edge collapse in passes with optimal placement");
    println!("{:26}{:>7}{:>7}{:>7}  evaluations a triangle", "", "RMS", "max", "time");
    let run = |method: &str, model: &Model| {
        ours(model, triangle_count(model) / 16, &format!("quality = 'fast'\n{method}"), 2)
    };
    let scans = scans()?;
    let usual: Vec<_> = scans.iter().map(|(_, model)| run("", model)).collect::<Result<_>>()?;
    for (key, values) in [
        ("operator", &["edge", "pair", "triangle", "cell", "vertex"][..]),
        ("order", &["lazy", "eager"]),
        ("placement", &["midpoint", "endpoint"]),
        ("topology", &["keep"]),
    ] {
        for value in values {
            let row = |((_, model), usual): (&(String, Model), &Outcome)| {
                let outcome = run(&format!("{key} = '{value}'"), model)?;
                let evaluations = outcome.evaluations as f64 / triangle_count(model) as f64;
                Ok([&outcome.ratios_to(usual)[..], &[evaluations]].concat())
            };
            let rows: Vec<_> = scans.iter().zip(&usual).map(row).collect::<Result<_>>()?;
            println!("{:26}{}", format!("--{key} {value}"), columns(&column_means(&rows)));
        }
    }
    Ok(())
}

fn large() -> Result<()> {
    println!("\n`fast` on a million triangles, as a ratio to meshopt::simplify_with_update");
    println!("{:26}{:>7}{:>7}{:>7}{:>7}  seconds", "", "RMS", "max", "time", "1 core");
    let model = rough_torus(1_000_000)?;
    let mut rows = Vec::new();
    for divisor in DIVISORS {
        let theirs = peer(&model, triangle_count(&model) / divisor, 2)?;
        let fast = ours(&model, theirs.triangles, "quality = 'fast'", 2)?;
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let alone = one_core.install(|| ours(&model, theirs.triangles, "quality = 'fast'", 2))?;
        let row = [&fast.ratios_to(&theirs)[..], &[alone.seconds / theirs.seconds]].concat();
        println!(
            "1/{divisor:<24}{}  {:.2} against {:.2}",
            columns(&row),
            fast.seconds,
            theirs.seconds
        );
        rows.push(row);
    }
    println!("{:26}{}", "geometric mean", columns(&column_means(&rows)));
    Ok(())
}

fn chain() -> Result<()> {
    println!("\nA whole `fast` chain with its errors and morphs");
    let options = Options::from_toml("simplify.quality = 'fast'")?;
    for size in [500_000, 5_000_000] {
        let model = rough_torus(size)?;
        let count = triangle_count(&model) as f64;
        let start = Instant::now();
        let levels = model.build_chains(&options)[0].levels();
        let seconds = start.elapsed().as_secs_f64();
        let stored = levels.iter().map(|level| level.mesh.triangles().len()).sum::<usize>() as f64;
        println!(
            "{count:9} triangles: {seconds:.2} s, {} levels, {:.3} times the triangles",
            levels.len(),
            stored / count
        );
    }
    if let Some(bytes) = peak_memory() {
        println!("the whole process's peak: {:.0} bytes a triangle of the larger", bytes / 5e6);
    }
    Ok(())
}

fn scans() -> Result<Vec<(String, Model)>> {
    let models =
        std::env::var_os("LODSCOPE_MODELS").context("set LODSCOPE_MODELS to the models' folder")?;
    let entries = std::fs::read_dir(PathBuf::from(models).join("scans"))?;
    let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.sort();
    let load = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().display().to_string();
        Ok((name, welded(&Model::load(&path)?)?))
    };
    paths.into_iter().map(load).collect()
}

/// A closed surface with bumps of many sizes.
fn rough_torus(triangles: usize) -> Result<Model> {
    let rows = (triangles as f64 / 5.0).sqrt().round() as u32;
    let columns = (triangles / 2) as u32 / rows;
    let position = |index: u32| {
        let turn =
            |step: u32, steps: u32| std::f64::consts::TAU * f64::from(step) / f64::from(steps);
        let (u, v) = (turn(index % columns, columns), turn(index / columns, rows));
        let bump = |k: f64| (2.0 * k * u + (k * v).sin()).sin() * (k * v + k).cos() * 0.1 / k;
        let radius = 0.4 + [2.0, 5.0, 11.0, 23.0, 47.0].map(bump).iter().sum::<f64>();
        let ring = 1.0 + radius * v.cos();
        [ring * u.cos(), ring * u.sin(), radius * v.sin()].map(|coordinate| coordinate as f32)
    };
    let quad = |index: u32| {
        let at = |right, up| (index / columns + up) % rows * columns + (index + right) % columns;
        [[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]
    };
    let positions: Vec<_> = (0..rows * columns).map(position).collect();
    Ok(Model::from_triangles(&positions, &(0..rows * columns).flat_map(quad).collect::<Vec<_>>())?)
}

/// The peak resident memory so far, in bytes. Only Linux reports it.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

fn triangle_count(model: &Model) -> usize {
    model.meshes()[0].triangles().len()
}

fn column_means(rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len()).map(|column| geometric_mean(rows.iter().map(|row| row[column]))).collect()
}

fn columns(values: &[f64]) -> String {
    values.iter().map(|value| format!("{value:7.2}")).collect()
}
