//! Times lodscope and Bevy on the same scene, levels and switch distances.

mod bevy_scene;
mod bevy_timing;
mod forest;
mod glb;
mod lodscope;
mod report;
mod shapes;
mod view;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::bevy_scene::Culling;
use crate::lodscope::Lodscope;
use crate::report::Comparison;

const USAGE: &str = "usage: beside-bevy LODSCOPE OUT_FOLDER [INSTANCES...]";
const DEFAULT_COUNTS: [u32; 2] = [10_000, 100_000];

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [binary, out, counts @ ..] = &args[..] else { bail!(USAGE) };
    let parse = |count: &String| {
        let valid = count.parse().ok().filter(|&count| count > 0);
        valid.with_context(|| format!("{count:?} is not a number of instances\n{USAGE}"))
    };
    let counts = match counts {
        [] => DEFAULT_COUNTS.into(),
        given => given.iter().map(parse).collect::<Result<Vec<_>>>()?,
    };

    bevy_timing::log_warnings();
    for count in counts {
        // Bevy would look for a relative path beside the executable.
        let folder = std::path::absolute(out)?.join(count.to_string());
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        println!("{}", compare(binary.as_ref(), &folder, count)?);
    }
    Ok(())
}

fn compare(binary: &Path, folder: &Path, instances: u32) -> Result<Comparison> {
    eprintln!("{instances} instances: building levels");
    let lodscope = Lodscope::open(binary, folder, &glb::encode(&forest::plant(instances)))?;
    let export = lodscope.export()?;

    let mut bevy = Vec::new();
    for culling in Culling::ALL {
        eprintln!("{instances} instances: {}", culling.label());
        let picture = folder.join(culling.picture());
        bevy.push(bevy_timing::measure(&export, culling, &picture)?);
    }

    let mut ours = Vec::new();
    for mode in [lodscope::PLAIN, lodscope::FULL] {
        eprintln!("{instances} instances: {}", mode.label);
        let run = lodscope.measure(&mode, bevy[0].frames)?;
        let adapter = &run.adapter;
        let theirs = &bevy[0].adapter;
        ensure!(adapter.starts_with(theirs), "lodscope chose {adapter}, but Bevy {theirs}");
        ours.push(run);
    }
    Ok(Comparison { instances, bevy, ours })
}
