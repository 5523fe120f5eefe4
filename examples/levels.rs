// Builds a model's levels, says which one each distance needs, and saves a simplified copy:
// cargo run --release --example levels -- statue.glb small.glb

use lodscope::{Error, Model, Options, Screen, Target};

fn main() -> Result<(), Error> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::Invalid("name a model to read, and one to write".into()));
    };
    let model = Model::load(input)?;
    let options = Options::from_toml("levels = 4")?;
    let screen = Screen { height_px: 1080, fov_deg: 60.0, tau_px: 1.0 };

    for chain in model.build_chains(&options) {
        let levels = chain.levels();
        for distance in [2.0, 10.0, 50.0, 250.0] {
            let level = &levels[chain.select(distance, screen)];
            println!(
                "at {distance}: {} triangles, within {}",
                level.mesh.triangles().len(),
                level.error
            );
        }
    }
    model.simplify(Target::Ratio(0.25), &options)?.model.save(output)
}
