//! Proxies beside ordinary levels: how they look, and what baking them takes.

use std::path::Path;
use std::time::Instant;

use lodscope::{Model, Options, Target};

use crate::sheet::{Framing, mean_flip};
use crate::{ASSETS, common};

/// Each divisor of the triangles, and the pixels across at which the result is judged.
const REDUCTIONS: [(usize, u32); 2] = [(16, 128), (64, 64)];

pub fn appearance() {
    println!(
        "{:40}{:>10}{:>8}{:>10}{:>7}{:>7}",
        "", "triangles", "FLIP", "ordinary", "ratio", "draws"
    );
    let folder = tempfile::tempdir().expect("a temporary folder");
    let output = folder.path().join("proxy.glb");
    let mut logs = Vec::new();
    for name in ASSETS {
        let input = common::real_model("assets").join(name);
        let source = Model::load(&input).expect("the model loads");
        for (divisor, pixels) in REDUCTIONS {
            let triangles = source.meshes()[0].triangles().len() / divisor;
            let words = proxy_flags(triangles, 2 * pixels, &output);
            let draws =
                common::number(&common::lodscope("simplify", Some(&input), &words), "/draws");
            let proxy = Model::load(&output).expect("the proxy loads");
            let ordinary = source.simplify(Target::Triangles(triangles), &Options::default());
            let framing = Framing::of(&source, pixels);
            let reference = framing.draw(&source);
            let [own, other] = [proxy, ordinary.expect("a valid target").model]
                .map(|level| mean_flip(&reference, &framing.draw(&level)));
            let ratio = own / other;
            println!(
                "{name:34}1/{divisor:<4}{triangles:10}{own:8.3}{other:10.3}{ratio:7.2}{draws:7}"
            );
            logs.push(ratio.ln());
        }
    }
    println!("{:68}{:7.2}", "geometric mean", (logs.iter().sum::<f64>() / logs.len() as f64).exp());
}

/// The helmet with a large atlas, and then hills of ten times more and more triangles.
pub fn baking() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let words = proxy_flags(5000, 1024, &folder.path().join("proxy.glb"));
    let measure = |name: &str, input: &Path| {
        let start = Instant::now();
        let peak = common::peak_bytes(&mut common::command("simplify", Some(input), &words));
        println!("{name:24}{:7.1} s{:6} MiB", start.elapsed().as_secs_f64(), peak >> 20);
    };
    measure("helmet", &common::real_model("assets").join(ASSETS[0]));
    for count in [100_000, 1_000_000] {
        let (positions, triangles) = common::hills(count);
        let input = folder.path().join("hills.glb");
        let hills = Model::from_triangles(&positions, &triangles).expect("the arrays are valid");
        hills.save(&input).expect("the model is written");
        measure(&format!("hills of {count}"), &input);
    }
}

fn proxy_flags(triangles: usize, atlas: u32, output: &Path) -> String {
    format!("--proxy --triangles {triangles} --atlas {atlas} -o {}", output.display())
}
