// Builds a model's levels, says which one each distance needs, and saves them all in one GLB:
// cargo run --release --no-default-features --example levels -- statue.obj statue.glb

use std::thread;
use std::time::{Duration, Instant};

use lodscope::{Error, ImportOptions, Model, Options, Progress, Screen};

fn main() -> Result<(), Error> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::Invalid("name a model to read, and a GLB to write".into()));
    };
    let model = Model::load_with(input, &ImportOptions::from_toml("crease_angle = 45")?)?;
    for warning in model.warnings() {
        eprintln!("warning: {warning}");
    }

    // The levels are built on another thread, so that this one can show progress and give up.
    let options = Options::from_toml("levels = 4")?;
    let progress = Progress::default();
    let start = Instant::now();
    let baked = thread::scope(|scope| {
        let baking = scope.spawn(|| model.bake(&options, &progress));
        while !baking.is_finished() {
            eprint!("{:3.0}%\r", 100.0 * progress.fraction());
            if start.elapsed() > Duration::from_secs(600) {
                progress.cancel();
            }
            thread::sleep(Duration::from_millis(100));
        }
        baking.join().expect("baking does not panic")
    })?;

    let screen = Screen { height_px: 1080, fov_deg: 60.0, tau_px: 1.0 };
    let materials = model.materials();
    for chain in baked.chains() {
        let levels = chain.levels();
        for distance in [2.0, 10.0, 50.0, 250.0] {
            let level = &levels[chain.select(distance, screen)];
            println!("at {distance}, within {}:", level.error);
            for part in level.mesh.parts() {
                let material = &materials[part.material].name;
                println!("  {} triangles of {material:?}", part.triangles.len());
            }
        }
    }
    baked.save(output, screen)
}
