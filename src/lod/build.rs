//! Building a chain for each object of a model.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::authored::{authored_chain, with_replacements};
use super::level_builder::{LevelBuilder, MeasuredLevel, ReductionTarget};
use super::poses::Poses;
use super::{Chain, Level, StopReason, morph, rules, unique_triangles};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Model;
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, MAX_LEVELS};

/// A chain of no set length ends at about this many triangles. Fewer would save nothing beside
/// the cost of an instance.
pub(super) const MIN_TRIANGLES: usize = 24;

/// One chain for each of the model's objects, in their order.
pub fn build_chains(
    model: &Model,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Vec<Chain>, Cancelled> {
    let total = unique_triangles(model);
    let build = |index: usize| {
        let object = &model.objects[index];
        let progress =
            progress.stage(object.levels[0].triangles.len() as f32 / total.max(1) as f32);
        if object.levels.len() > 1 && !settings.regenerate {
            authored_chain(model, object, &progress)
        } else {
            generated_chain(model, index, settings, &progress)
                .and_then(|chain| with_replacements(chain, model, object, &progress))
        }
    };
    let objects = (0..model.objects.len()).into_par_iter();
    let chains = on_threads(settings, || objects.map(build).collect::<Result<_, _>>())?;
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

fn generated_chain(
    model: &Model,
    index: usize,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let object = &model.objects[index];
    let mesh = &model.objects[index].levels[0];
    let poses = Poses::of(model, object);
    let levels = vec![Level { mesh: mesh.clone(), ..Level::default() }];
    let mut chain = Chain::new(poses.sphere(mesh), levels);
    let targets = targets(settings, mesh.triangles.len());
    if targets.is_empty() {
        return progress.advance(1.0).map(|()| chain);
    }
    let first_without = |part| {
        rules::rules_for(model, index, part, settings).filter_map(|rule| rule.remove_from).min()
    };
    let removals: Vec<_> = mesh.parts.iter().map(first_without).collect();
    let source = rules::source_mesh(model, index, mesh, settings);
    let mut builder = LevelBuilder::new(mesh, &source, &poses);
    let mut finer = None;
    let mut progress = progress.clone();
    for (position, &target) in targets.iter().enumerate() {
        let number = chain.levels.len();
        let label = format!("level {number} of {:?}", object.name);
        let of_level = |diagnostic: Diagnostic| diagnostic.object(&object.name).level(number);
        let mut warn = |code, what: &str| {
            chain.diagnostics.push(of_level(Diagnostic::new(code, format!("{label} {what}"))));
        };
        for part in (0..removals.len()).filter(|&part| removals[part] == Some(number)) {
            if !builder.simplifier.remove_part(part) {
                warn(
                    Code::PartNotRemoved,
                    "keeps a part that was to be removed, since nothing else is left",
                );
            }
        }
        // Most of the work is in the first levels, so each takes a large share of the remaining
        // progress.
        let share = if position + 1 == targets.len() { 1.0 } else { 0.45 };
        let measured = builder.next_level(target, &progress.stage(share))?;
        progress = progress.stage(1.0 - share);

        let previous = &mut chain.levels[number - 1];
        let stopped_by = measured.as_ref().map(|measured| measured.stopped_by);
        let before = previous.mesh.triangles.len();
        // A reduction that is stuck may still shed a few triangles, which are not worth a level.
        let too_many = if stopped_by.is_some_and(StopReason::is_target_met) {
            before
        } else {
            before - before / 10
        };
        let is_worthwhile = |measured: &MeasuredLevel| {
            (1..too_many).contains(&measured.reduction.mesh.triangles.len())
        };
        let Some(measured) = measured.filter(is_worthwhile) else {
            match stopped_by.filter(|stop| !stop.is_target_met()) {
                Some(stop) => {
                    if number == 1 || settings.levels.is_some() {
                        warn(
                            Code::LevelNotBuilt,
                            &format!("is left out because {}", stop.explanation()),
                        );
                    }
                    break;
                }
                None => continue,
            }
        };
        let coarser = measured.reduction.mesh.clone();
        let is_removed = |part: usize| removals[part].is_some_and(|first| first <= number);
        let lost = rules::lost_materials(model, &label, &previous.mesh, &coarser, is_removed);
        let map = builder.simplifier.collapse_map(finer.as_ref(), &measured.reduction);
        previous.morph = Some(morph::from_collapse_map(&map, &previous.mesh, &coarser));
        chain.levels.push(Level {
            impostor: None,
            mesh: coarser,
            error: measured.error,
            error_kind: measured.error_kind,
            morph: None,
            target: target.triangles(),
            stopped_by: measured.stopped_by,
            diagnostics: lost.into_iter().map(of_level).collect(),
        });
        finer = Some(measured.reduction);
    }
    progress.advance(1.0).map(|()| chain)
}

/// The targets for the levels after level 0, which has `count` triangles.
fn targets(settings: &ChainSettings, count: usize) -> Vec<ReductionTarget> {
    let mut targets: Vec<_> =
        settings.errors.iter().map(|&error| ReductionTarget::Error(error)).collect();
    targets.extend(settings.triangles.iter().map(|&count| ReductionTarget::Triangles(count)));
    targets.extend(
        settings.ratios.iter().map(|&ratio| ReductionTarget::share_of(count, ratio.into())),
    );
    if targets.is_empty() {
        let after = |level: usize| {
            (count as f64 * f64::from(settings.ratio).powi(level as i32) * (1.0 + 1e-6)) as usize
        };
        let min_triangles = if settings.levels.is_some() { 1 } else { MIN_TRIANGLES };
        let levels = (1..MAX_LEVELS).take_while(|&level| after(level - 1) >= 2 * min_triangles);
        targets.extend(
            levels.map(|level| ReductionTarget::Triangles(after(level).max(min_triangles))),
        );
    }
    targets.truncate(settings.levels.unwrap_or(MAX_LEVELS).clamp(1, MAX_LEVELS) - 1);
    targets
}
