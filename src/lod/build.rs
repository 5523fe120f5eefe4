//! Building a chain for each object of a model.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::authored::{authored_chain, with_replacements};
use super::generated::generate_levels;
use super::merge::merge_far_levels;
use super::source_object::SourceObject;
use super::{Chain, rules, unique_triangles};
use crate::mesh::Model;
use crate::progress::{Cancelled, Progress};
use crate::raster::MaterialSamplers;
use crate::settings::ChainSettings;

/// One chain for each of the model's objects, in their order.
pub fn build_chains(
    model: &Model,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Vec<Chain>, Cancelled> {
    let total = unique_triangles(model);
    let materials = MaterialSamplers::new(model);
    let build = |index: usize| {
        let object = &model.objects[index];
        let progress =
            progress.stage(object.levels[0].triangles.len() as f32 / total.max(1) as f32);
        let source = SourceObject::new(&materials, index, settings.views);
        let chain = if object.levels.len() > 1 && !settings.regenerate {
            let authored_share = if settings.extend { 0.3 } else { 0.9 };
            let authored = authored_chain(&source, &progress.stage(authored_share))?;
            generate_levels(authored, &source, settings, &progress.stage(1.0 - authored_share))?
        } else {
            let generated = generate_levels(source.chain_of_one(), &source, settings, &progress)?;
            with_replacements(generated, &source, &progress)?
        };
        Ok(Chain { error_model: settings.error_model, ..chain })
    };
    let objects = (0..model.objects.len()).into_par_iter();
    let mut chains = on_threads(settings, || objects.map(build).collect::<Result<Vec<_>, _>>())?;
    merge_far_levels(model, &mut chains, settings);
    Ok(rules::with_unmatched(chains, model, settings))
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
