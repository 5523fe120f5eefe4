//! Puts proxies in place of some of a chain's levels.

use super::{BakedLevel, ProxyRequest, atlas_side};
use crate::lod::Chain;
use crate::lod::build::on_threads;
use crate::lod::source_object::SourceObject;
use crate::mesh::Model;
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::ChainSettings;

/// A proxy is expected to begin at this many times the size at which the level that it replaces did.
const EXPECTED_GAIN: f32 = 1.5;

/// Replaces the levels that the settings name with proxies of as many triangles, and adds their
/// materials to the model. A level that the user replaced with a file stays.
pub fn bake_proxy_levels(
    model: &mut Model,
    chains: &mut [Chain],
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let is_wanted = |object: usize, level: usize| {
        settings.proxies.includes(level) && !model.objects[object].replacements.contains_key(&level)
    };
    let wanted = |(object, chain): (usize, &Chain)| -> Vec<usize> {
        (1..chain.levels.len()).filter(|&level| is_wanted(object, level)).collect()
    };
    let numbers: Vec<_> = chains.iter().enumerate().map(wanted).collect();
    let count: usize = numbers.iter().map(Vec::len).sum();
    if count == 0 {
        return progress.advance(1.0);
    }
    let progress = progress.stage(1.0 / count as f32);
    let materials = MaterialSamplers::new(model);
    // One proxy at a time keeps the memory bounded, and each uses all the threads.
    let mut baked = Vec::new();
    for (object, numbers) in numbers.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let source = SourceObject::new(&materials, object, settings.views);
        for &level in numbers {
            let replaced = &chains[object].levels[level];
            let pixels = EXPECTED_GAIN * source.views.diameter / replaced.visible_error;
            let triangles = replaced.target.unwrap_or(replaced.mesh.triangles.len());
            let atlas_side = atlas_side(pixels, triangles, &settings.proxies);
            let request = ProxyRequest { level, triangles, atlas_side };
            let build = || BakedLevel::build(&source, request, settings, &progress);
            baked.extend(on_threads(settings, build)?.map(|proxy| (object, level, proxy)));
        }
    }

    for (object, number, baked) in baked {
        let name = format!("{}_LOD{number}", model.objects[object].name);
        let levels = &mut chains[object].levels;
        levels[number] = baked.add_to(model, &name);
        // The two levels share no vertices or UVs, so the transition dithers.
        levels[number - 1].morph = None;
    }
    for chain in chains {
        chain.make_errors_rise();
    }
    Ok(())
}
