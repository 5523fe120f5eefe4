//! One proxy that is no level of a chain, as `lodscope simplify --proxy` makes it.

use super::{BakedLevel, ProxyRequest, atlas_side};
use crate::diagnostic::{Code, Diagnostic};
use crate::lod::level_builder::LevelBuilder;
use crate::lod::source_object::SourceObject;
use crate::lod::{ReductionTarget, StopReason};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, ErrorModel};

/// If nothing says how large a proxy is seen, it spans this many pixels times the root of its triangles.
const ASSUMED_PIXELS_PER_EDGE: f32 = 5.0;
/// The proxies that are baked in the search for the fewest triangles within an error.
const TRIES: usize = 4;

/// `pixel_size` is the side of the smallest pixel at which the proxy will be seen, or zero if that is
/// not known. Returns `None` if the object has no area to bake.
pub fn bake_alone(
    source: &SourceObject,
    target: ReductionTarget,
    pixel_size: f32,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Option<BakedLevel>, Cancelled> {
    let bake = |triangles: usize, progress: &Progress| {
        let pixels = if pixel_size > 0.0 || settings.proxies.atlas.is_some() {
            source.views.diameter / pixel_size
        } else {
            ASSUMED_PIXELS_PER_EDGE * (triangles as f32).sqrt()
        };
        let atlas_side = atlas_side(pixels, triangles, &settings.proxies);
        let request = ProxyRequest { level: 1, triangles: triangles.max(1), atlas_side };
        BakedLevel::build(source, request, settings, progress)
    };
    match target {
        ReductionTarget::Triangles(count) => bake(count, progress),
        ReductionTarget::Error(model, limit) => {
            // The search starts from the triangles that an ordinary level needs.
            let prepared = source.prepare(settings, pixel_size, &progress.stage(0.05))?;
            let level =
                LevelBuilder::new(source, &prepared).next_level(target, &progress.stage(0.15))?;
            let max = source.mesh().triangles.len();
            let first = level.map_or(max, |level| level.reduction.mesh.triangles.len());
            let progress = progress.stage(0.8 / TRIES as f32);
            search(model, limit, first, max, |count| bake(count, &progress))
        }
    }
}

/// The proxy with the fewest triangles whose error is within `limit`, or else the one that is nearest
/// to it. The count is halved or doubled from `first`, and then bisected.
fn search(
    model: ErrorModel,
    limit: f32,
    first: usize,
    max: usize,
    bake: impl Fn(usize) -> Result<Option<BakedLevel>, Cancelled>,
) -> Result<Option<BakedLevel>, Cancelled> {
    let mut tried = Vec::new();
    let mut too_few = None;
    let mut enough = None;
    let mut count = first;
    for _ in 0..TRIES {
        let Some(baked) = bake(count)? else { return Ok(None) };
        let is_within = baked.level.error_under(model) <= limit;
        *(if is_within { &mut enough } else { &mut too_few }) = Some(count);
        tried.push(baked);
        let next = match (too_few, enough) {
            (Some(too_few), Some(enough)) => usize::isqrt(too_few * enough),
            (None, _) => count.div_ceil(2),
            (_, None) => max.min(2 * count),
        };
        if [too_few, enough].contains(&Some(next)) {
            break;
        }
        count = next;
    }
    let rank = |baked: &BakedLevel| {
        (baked.level.error_under(model).max(limit).to_bits(), baked.level.mesh.triangles.len())
    };
    let mut best = tried.into_iter().min_by_key(rank).expect("one was tried");
    best.level.stopped_by = StopReason::Error;
    if enough.is_none() {
        let message = "no proxy looks the same at this size, so the closest is kept";
        best.level.diagnostics.push(Diagnostic::new(Code::MissedTarget, message));
    }
    Ok(Some(best))
}
