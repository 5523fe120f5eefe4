//! Sharing one triangle budget among several objects, so that their errors come out alike.

use rayon::prelude::*;

use super::level_builder::{LevelBuilder, ReductionTarget};
use super::source_object::SourceObject;
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::{ChainSettings, Quality};

/// One object's triangle counts with their errors in the model's units, finest first.
type ErrorCurve = Vec<(f32, f32)>;

/// About how many triangles each object should get for equal errors. With shares in proportion to
/// their counts, a ground plane of two triangles would lose one of them to a thousand teapots.
pub fn distribute_triangle_budget(
    materials: &MaterialSamplers,
    scales: &[f32],
    budget: usize,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Vec<usize>, Cancelled> {
    let mut quick = settings.clone();
    quick.simplify.quality = Quality::Fast;
    let progress = progress.stage(1.0 / scales.len() as f32);
    let curve = |(object, &scale): (usize, &f32)| {
        let source = SourceObject::new(materials, object, settings.views);
        curve(&source, scale, &quick, &progress)
    };
    let curves: Vec<_> = scales.par_iter().enumerate().map(curve).collect::<Result<_, _>>()?;

    let counts = |error| curves.iter().map(move |curve| triangles_at(curve, error));
    Ok(counts(min_sufficient_error(f32::MAX, |error| counts(error).sum::<usize>() <= budget))
        .collect())
}

fn curve(
    source: &SourceObject,
    scale: f32,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<ErrorCurve, Cancelled> {
    let prepared = source.prepare(settings, 0.0, &progress.stage(0.0))?;
    let mut builder = LevelBuilder::new(source, &prepared);
    let mut count = source.mesh().triangles.len();
    let mut progress = progress.stage(0.5);
    let mut curve = vec![(count as f32, 0.0)];
    while let Some(measured) =
        builder.next_level(ReductionTarget::Triangles(count / 3), &progress)?
        && measured.reduction.mesh.triangles.len() < count
    {
        count = measured.reduction.mesh.triangles.len();
        progress = progress.stage(0.5);
        curve.push((count as f32, measured.error_under(settings.error_model_in_force()) * scale));
    }
    Ok(curve)
}

/// The triangle count at which a curve reaches `error`. Between two measurements, error is taken to
/// grow as the reciprocal of the count.
fn triangles_at(curve: &ErrorCurve, error: f32) -> usize {
    let reached = curve.partition_point(|&(_, own)| own <= error);
    let (count, below) = curve[reached - 1];
    let Some(&(fewer, above)) = curve.get(reached) else { return count as usize };
    let share = (error - below) / (above - below);
    (count / (1.0 + share * (count / fewer - 1.0))).ceil() as usize
}

/// The least error up to `max` that `suffices`, which must also hold for every greater error.
/// Positive floats sort as their bits do, so this bisects the bits.
pub fn min_sufficient_error(max: f32, suffices: impl Fn(f32) -> bool) -> f32 {
    let (mut low, mut high) = (0, max.to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if suffices(f32::from_bits(middle)) { high = middle } else { low = middle + 1 }
    }
    f32::from_bits(high)
}
