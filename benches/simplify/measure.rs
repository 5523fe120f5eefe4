//! Running either simplifier, and measuring both results in the same way.

use std::time::Instant;

use anyhow::Result;
use glam::Vec3;
use lodscope::{Mesh, Model, Options, Target};
use rustc_hash::FxHashMap;

const SAMPLES: f64 = 200_000.0;

#[derive(Default)]
pub struct Outcome {
    pub triangles: usize,
    /// The two-sided RMS distance, over samples spread by area.
    pub rms: f64,
    /// The two-sided maximum distance, over the samples and every vertex.
    pub max: f64,
    /// The shortest time of several runs.
    pub seconds: f64,
    /// The error that lodscope reports.
    pub error: f64,
    pub evaluations: u64,
}

impl Outcome {
    pub fn ratios_to(&self, other: &Self) -> [f64; 3] {
        [self.rms / other.rms, self.max / other.max, self.seconds / other.seconds]
    }
}

/// `options` are the lines of the `[simplify]` table.
pub fn ours(model: &Model, triangles: usize, options: &str, runs: usize) -> Result<Outcome> {
    let options = Options::from_toml(&format!("[simplify]\npositions_only = true\n{options}"))?;
    let run = || model.simplify(Target::Triangles(triangles), &options);
    let result = run()?;
    let time =
        (1..runs).try_fold(result.time, |shortest, _| anyhow::Ok(shortest.min(run()?.time)))?;
    if let Some(obstacle) = result.obstacle {
        let count = result.model.meshes()[0].triangles().len();
        println!("  ({count} triangles in place of {triangles}: {obstacle})");
    }
    Ok(Outcome {
        seconds: time.as_secs_f64(),
        error: result.error.into(),
        evaluations: result.evaluations,
        ..deviation(model, &result.model)
    })
}

pub fn peer(model: &Model, triangles: usize, runs: usize) -> Result<Outcome> {
    let mesh = &model.meshes()[0];
    let mut positions = Vec::new();
    let mut indices = Vec::new();
    let mut seconds = f64::MAX;
    for _ in 0..runs {
        positions = mesh.positions().to_vec();
        indices = mesh.triangles().as_flattened().to_vec();
        let options = meshopt::SimplifyOptions::None;
        let start = Instant::now();
        #[rustfmt::skip]
        let count = meshopt::simplify_with_update(
            &mut indices, &mut positions, &mut [], &[], 0, None, triangles * 3, f32::MAX, options, None,
        );
        seconds = seconds.min(start.elapsed().as_secs_f64());
        indices.truncate(count);
    }
    let result = welded(&Model::from_triangles(&positions, indices.as_chunks().0)?)?;
    Ok(Outcome { seconds, ..deviation(model, &result) })
}

/// A model's first object with nothing but the distinct positions that it uses.
pub fn welded(model: &Model) -> Result<Model> {
    let mesh = &model.meshes()[0];
    let mut numbers = FxHashMap::default();
    let mut positions = Vec::new();
    let mut number = |vertex: u32| {
        let position = mesh.positions()[vertex as usize];
        *numbers.entry(position.map(|coordinate| (coordinate + 0.0).to_bits())).or_insert_with(
            || {
                positions.push(position);
                positions.len() as u32 - 1
            },
        )
    };
    let triangles: Vec<_> =
        mesh.triangles().iter().map(|triangle| triangle.map(&mut number)).collect();
    Ok(Model::from_triangles(&positions, &triangles)?)
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn deviation(source: &Model, result: &Model) -> Outcome {
    let source = &source.meshes()[0];
    let result = &result.meshes()[0];
    let mut squares = 0.0;
    let mut max = 0f32;
    for (from, to) in [(source, result), (result, source)] {
        let samples = samples(from);
        let distances = to.distances(&[&samples, from.positions()].concat());
        let sampled =
            distances[..samples.len()].iter().map(|&distance| f64::from(distance).powi(2));
        squares += sampled.sum::<f64>() / samples.len() as f64;
        max = distances.into_iter().fold(max, f32::max);
    }
    let triangles = result.triangles().len();
    let rms = (squares / 2.0).sqrt();
    Outcome { triangles, rms, max: max.into(), ..Outcome::default() }
}

fn samples(mesh: &Mesh) -> Vec<[f32; 3]> {
    let corners =
        mesh.triangles().iter().map(|t| t.map(|v| Vec3::from(mesh.positions()[v as usize])));
    let area = |[a, b, c]: [Vec3; 3]| f64::from((b - a).cross(c - a).length());
    let density = SAMPLES / corners.clone().map(area).sum::<f64>();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut samples = Vec::new();
    // The fraction of a sample that is carried over to the next triangle.
    let mut remainder = 0.5;
    for [a, b, c] in corners {
        remainder += area([a, b, c]) * density;
        while remainder >= 1.0 {
            samples.push(a.lerp(b.lerp(c, rng.f32()), rng.f32().sqrt()).to_array());
            remainder -= 1.0;
        }
    }
    samples
}
