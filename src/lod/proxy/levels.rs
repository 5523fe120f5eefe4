//! Puts proxies in place of some of a chain's levels.

use std::sync::OnceLock;

use super::{BakedLevel, ProxyRequest, atlas_side};
use crate::cache::Cache;
use crate::diagnostic::{Code, Diagnostic};
use crate::lod::build::on_threads;
use crate::lod::fit::ViewedObject;
use crate::lod::source_object::SourceObject;
use crate::lod::{Chain, Level, rules};
use crate::mesh::{Model, Object};
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::{ChainSettings, ProxySettings};

/// A proxy is expected to begin at this many times the size at which the level that it replaces did.
const EXPECTED_GAIN: f32 = 1.5;

/// Replaces the levels that the settings name with proxies of as many triangles, and adds their
/// materials to the model. A level that the user replaced with a file stays. `cache` is keyed by the
/// model.
pub fn bake_proxy_levels(
    model: &mut Model,
    chains: &mut [Chain],
    settings: &ChainSettings,
    cache: &Cache,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let wanted = |(object, chain): (&Object, &Chain)| -> Vec<usize> {
        let proxies = settings.proxies_of(&object.name);
        let is_wanted =
            |level: &usize| proxies.includes(*level) && !object.replacements.contains_key(level);
        (1..chain.levels.len()).filter(is_wanted).collect()
    };
    let numbers: Vec<_> = model.objects.iter().zip(&*chains).map(wanted).collect();
    let count: usize = numbers.iter().map(Vec::len).sum();
    if count == 0 {
        return progress.advance(1.0);
    }
    let progress = progress.stage(1.0 / count as f32);
    let materials = MaterialSamplers::new(model);
    // One proxy at a time keeps the memory bounded, and each uses all the threads.
    let mut baked = Vec::new();
    for (object, numbers) in numbers.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        let proxies = settings.proxies_of(&model.objects[object].name);
        let settings = &ChainSettings { proxies, ..settings.clone() };
        let source = OnceLock::new();
        for &level in numbers {
            let request = request(model, object, &chains[object], level, settings);
            let mut work_left = 1.0;
            let proxy = keyed(cache, model, object, request, settings).get_or_build(|| {
                work_left = 0.0;
                let source =
                    source.get_or_init(|| SourceObject::new(&materials, object, settings.views));
                on_threads(settings, || BakedLevel::build(source, request, settings, &progress))
            })?;
            progress.advance(work_left)?;
            baked.extend(proxy.map(|proxy| (object, level, proxy)));
        }
    }

    for (object, number, baked) in baked {
        let name = model.objects[object].name.clone();
        let chain = &mut chains[object];
        let fitted_to = chain.levels[number].fitted_to;
        if !is_within_fit(&baked.level, model, object, chain, number, settings) {
            let message = format!(
                "level {number} of {name:?} is no proxy, since that would exceed the tolerance \
                 where it begins"
            );
            chain
                .diagnostics
                .push(Diagnostic::new(Code::MissedTarget, message).object(&name).level(number));
            continue;
        }
        let mut level = Level { fitted_to, ..baked.add_to(model, &format!("{name}_LOD{number}")) };
        // A cached proxy may have been built under another number.
        level.diagnostics = level.diagnostics.into_iter().map(|own| own.level(number)).collect();
        chain.levels[number] = level;
        // The two levels share no vertices or UVs, so the transition dithers.
        chain.levels[number - 1].morph = None;
    }
    for chain in chains {
        chain.make_errors_rise();
    }
    Ok(())
}

fn request(
    model: &Model,
    object: usize,
    chain: &Chain,
    level: usize,
    settings: &ChainSettings,
) -> ProxyRequest {
    let replaced = &chain.levels[level];
    let pixels = EXPECTED_GAIN * 2.0 * chain.sphere.radius / replaced.visible_error;
    let triangles = replaced.target.unwrap_or(replaced.mesh.triangles.len());
    let planned =
        settings.plans.get(&model.objects[object].name).and_then(|plan| plan.0.get(level));
    let atlas = planned.and_then(|planned| planned.atlas).or(settings.proxies.atlas);
    let atlas_side = atlas_side(pixels, triangles, &ProxySettings { atlas, ..Default::default() });
    ProxyRequest { level, triangles, atlas_side }
}

/// Narrows the model's `cache` by all that decides one proxy, which is not its number in the chain.
fn keyed(
    cache: &Cache,
    model: &Model,
    object: usize,
    ProxyRequest { level, triangles, atlas_side }: ProxyRequest,
    settings: &ChainSettings,
) -> Cache {
    let removals = rules::removals(model, object, settings).into_iter();
    let is_removed: Vec<_> =
        removals.map(|first| first.is_some_and(|first| first <= level)).collect();
    let request =
        ("proxy", object, triangles, atlas_side, is_removed, settings.proxies.skin_limits(level));
    rules::keyed_by_simplifier(cache, model, object, settings).keyed(&request)
}

/// Whether a proxy is within the tolerance at the switch point that its level was fitted to, if any.
fn is_within_fit(
    proxy: &Level,
    model: &Model,
    object: usize,
    chain: &Chain,
    number: usize,
    settings: &ChainSettings,
) -> bool {
    chain.levels[number].fitted_to.zip(settings.fit.viewing).is_none_or(
        |((metric, value), viewing)| {
            let viewed = ViewedObject::new(viewing, model, object, chain);
            proxy.error_under(settings.error_model)
                <= viewed.max_error_at(viewed.distance_of(metric, value))
        },
    )
}
