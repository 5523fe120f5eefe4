//! Building a chain for each object of a model.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::authored::{authored_chain, with_replacements};
use super::generated::generate_levels;
use super::merge::merge_far_levels;
use super::source_object::SourceObject;
use super::{Chain, rules, unique_triangles};
use crate::cache::Cache;
use crate::mesh::Model;
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::ChainSettings;

/// Called with an object's index and its chain so far, before and after each level that is generated.
pub type OnLevel<'a> = &'a (dyn Fn(&MaterialSamplers, usize, &Chain) + Sync);

/// Narrows `cache` by all of a model that its levels depend on.
pub fn cache_of_model(cache: &Cache, model: &Model) -> Cache {
    let mut cache = cache.keyed(&(&model.placements, &model.materials, &model.rig));
    for image in &model.images {
        cache = cache.keyed(&image.pixels.dimensions()).keyed_by_bytes(&image.pixels);
    }
    for object in &model.objects {
        let meshes = (&object.levels, &object.replacements);
        cache = cache.keyed(&(&object.name, &object.joints)).keyed_by_data(&meshes);
    }
    cache
}

/// One chain for each of the model's objects, in their order. `cache` is keyed by the model.
pub fn build_chains(
    model: &Model,
    settings: &ChainSettings,
    cache: &Cache,
    progress: &Progress,
) -> Result<Vec<Chain>, Cancelled> {
    build_chains_observed(model, settings, cache, &|_, _, _| {}, progress)
}

pub(super) fn build_chains_observed(
    model: &Model,
    settings: &ChainSettings,
    cache: &Cache,
    on_level: OnLevel,
    progress: &Progress,
) -> Result<Vec<Chain>, Cancelled> {
    let total = unique_triangles(model);
    let materials = MaterialSamplers::new(model);
    let build = |index: usize| {
        let source_mesh = &model.objects[index].levels[0];
        let progress = progress.stage(source_mesh.triangles.len() as f32 / total.max(1) as f32);
        let cache = cache.keyed(&index);
        let mut work_left = 1.0;
        let mut chain = keyed_by_chain(&cache, model, index, settings).get_or_build(|| {
            work_left = 0.0;
            let source = SourceObject::new(&materials, index, settings.views);
            let on_level = |chain: &Chain| on_level(&materials, index, chain);
            let mut chain = build_chain(&source, settings, &cache, &on_level, &progress)?;
            // The source is not stored, since the model has it.
            if Arc::ptr_eq(&chain.levels[0].mesh, source_mesh) {
                chain.levels[0].mesh = Arc::default();
            }
            Ok(chain)
        })?;
        if chain.levels[0].mesh.triangles.is_empty() {
            chain.levels[0].mesh = Arc::clone(source_mesh);
        }
        progress.advance(work_left).map(|()| chain)
    };
    let objects = (0..model.objects.len()).into_par_iter();
    let mut chains = on_threads(settings, || objects.map(build).collect::<Result<Vec<_>, _>>())?;
    merge_far_levels(model, &mut chains, settings);
    Ok(rules::with_unmatched(chains, model, settings))
}

fn build_chain(
    source: &SourceObject,
    settings: &ChainSettings,
    cache: &Cache,
    on_level: &dyn Fn(&Chain),
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let object = source.object();
    let is_planned = settings.plans.contains_key(&object.name);
    let chain = if object.levels.len() > 1 && !settings.regenerate && !is_planned {
        let authored_share = if settings.extend { 0.3 } else { 0.9 };
        let authored = authored_chain(source, &progress.stage(authored_share))?;
        let progress = progress.stage(1.0 - authored_share);
        generate_levels(authored, source, settings, cache, on_level, &progress)?
    } else {
        let generated =
            generate_levels(source.chain_of_one(), source, settings, cache, on_level, progress)?;
        with_replacements(generated, source, progress)?
    };
    Ok(Chain { error_model: settings.error_model_in_force(), ..chain })
}

/// Narrows an object's `cache` by all that decides its chain. Proxies and impostors come later.
fn keyed_by_chain(cache: &Cache, model: &Model, object: usize, settings: &ChainSettings) -> Cache {
    let cache = rules::keyed_by_simplifier(cache, model, object, settings)
        .keyed(&rules::removals(model, object, settings));
    // No field is left to `..`, so that a new one has to be given its place here.
    let ChainSettings {
        ratio,
        levels,
        ratios,
        triangles,
        errors,
        fit,
        regenerate,
        extend,
        max_triangles,
        plans,
        merge_from: _,
        error_model: _,
        views: _,
        hidden: _,
        threads: _,
        simplify: _,
        proxies: _,
        impostors: _,
        rules: _,
    } = settings;
    match plans.get(&model.objects[object].name) {
        Some(plan) => cache.keyed(&Vec::from_iter(plan.0.iter().map(|level| level.mesh))),
        None => cache.keyed(&(ratio, levels, ratios, triangles, errors, fit)).keyed(&(
            regenerate,
            extend,
            max_triangles,
        )),
    }
}

/// Runs `work` on as many threads as the settings ask for. Models that are built at once share them.
pub(super) fn on_threads<T: Send>(settings: &ChainSettings, work: impl FnOnce() -> T + Send) -> T {
    static LAST: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);
    let pool = |threads| {
        let mut last = LAST.lock().expect("never poisoned");
        if last.as_ref().is_none_or(|pool| pool.current_num_threads() != threads) {
            *last = ThreadPoolBuilder::new().num_threads(threads).build().ok().map(Arc::new);
        }
        last.clone()
    };
    match settings.threads.and_then(pool) {
        Some(pool) => pool.install(work),
        None => rayon::scope(|_| work()),
    }
}
