//! Chains whose levels came with the file.

use super::gauge::Gauge;
use super::poses::Poses;
use super::{Chain, Level};
use crate::mesh::{Model, Object};
use crate::progress::{Cancelled, Progress};
use crate::settings::MAX_LEVELS;

/// The object's levels as they are, with their measured errors.
pub fn authored_chain(
    model: &Model,
    object: &Object,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let (source, poses) = (&object.levels[0], Poses::of(model, object));
    let gauge = Gauge::new(source, &source.triangles, &poses);
    let progress = progress.stage(1.0 / (object.levels.len() - 1) as f32);
    let mut levels = vec![Level { mesh: source.clone(), ..Level::default() }];
    let coarser = object.levels[1..].iter().filter(|mesh| !mesh.triangles.is_empty());
    for mesh in coarser.take(MAX_LEVELS - 1) {
        let error =
            gauge.error(mesh, &mesh.triangles, levels[levels.len() - 1].error, &progress)?;
        levels.push(Level { mesh: mesh.clone(), error, ..Level::default() });
    }
    Ok(Chain { sphere: poses.sphere(source), levels, warnings: Vec::new() })
}
