//! A chain whose levels are all simplified from level 0.

use super::level_builder::{LevelBuilder, MeasuredLevel, ReductionTarget};
use super::source_object::SourceObject;
use super::{Chain, Level, Origin, morph, rules};
use crate::diagnostic::{Code, Diagnostic};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, ErrorModel, MAX_LEVELS, TargetDisplay};

/// A chain of no set length ends at about this many triangles. Fewer would save nothing beside
/// the cost of an instance.
pub(super) const MIN_TRIANGLES: usize = 24;
/// A level is worth its memory and its switch only if it ends this many times as far away as it
/// begins.
const MIN_DISTANCE_RATIO: f32 = 1.2;

pub fn generated_chain(
    source: &SourceObject,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let model = source.model();
    let object = source.object();
    let mesh = &object.levels[0];
    let levels = vec![Level { mesh: mesh.clone(), ..Level::default() }];
    let mut chain = Chain::new(source.poses.sphere(mesh), levels);
    let targets = targets(settings, mesh.triangles.len());
    if targets.is_empty() {
        return progress.advance(1.0).map(|()| chain);
    }
    let first_without = |part| rules::first_level_without(model, source.index, part, settings);
    let removals: Vec<_> = mesh.parts.iter().map(first_without).collect();
    // Removals and replacements name levels by their numbers, which must then stay as they are.
    let may_omit_levels = settings.has_default_targets()
        && removals.iter().all(Option::is_none)
        && object.replacements.is_empty();
    let prepared = source.prepare(settings, 0.0, &progress.stage(0.05))?;
    let mut builder = LevelBuilder::new(source, &prepared);
    // One for each level after level 0.
    let mut reductions = Vec::new();
    let mut progress = progress.stage(0.95);
    for (position, &target) in targets.iter().enumerate() {
        let number = chain.levels.len();
        for part in (0..removals.len()).filter(|&part| removals[part] == Some(number)) {
            if !builder.simplifier.remove_part(part) {
                let what = "keeps a part that was to be removed, since nothing else is left";
                chain.diagnostics.push(about_level(
                    &object.name,
                    number,
                    Code::PartNotRemoved,
                    what,
                ));
            }
        }
        // Most of the work is in the first levels, so each takes a large share of the remaining
        // progress.
        let share = if position + 1 == targets.len() { 1.0 } else { 0.45 };
        let level_progress = progress.stage(share);
        progress = progress.stage(1.0 - share);
        let measured = builder.next_level(target, &level_progress)?;

        let previous = &chain.levels[number - 1];
        let obstacle = measured
            .as_ref()
            .map(|measured| measured.stopped_by)
            .filter(|stop| !stop.is_target_met());
        let Some(measured) = measured.filter(|measured| is_worth_a_level(measured, previous))
        else {
            let Some(obstacle) = obstacle else { continue };
            if number == 1 || settings.levels.is_some() {
                let what = format!("is left out because {}", obstacle.explanation());
                chain.diagnostics.push(about_level(
                    &object.name,
                    number,
                    Code::LevelNotBuilt,
                    &what,
                ));
            }
            break;
        };
        let coarser = measured.reduction.mesh.clone();
        let visible_error = measured.visible_error;

        let is_previous_brief = settings.error_model == ErrorModel::Visible
            && number > 1
            && is_brief(chain.sphere.radius, previous.visible_error, visible_error);
        if is_previous_brief && may_omit_levels {
            chain.levels.pop();
            reductions.pop();
        } else if is_previous_brief {
            let what = "is hardly used, since the next looks almost as good";
            chain.diagnostics.push(about_level(&object.name, number - 1, Code::BriefLevel, what));
        }

        let number = chain.levels.len();
        let finer = &mut chain.levels[number - 1];
        let map = builder.simplifier.collapse_map(reductions.last(), &measured.reduction);
        finer.morph = Some(morph::from_collapse_map(&map, &finer.mesh, &coarser));
        let is_removed = |part: usize| removals[part].is_some_and(|first| first <= number);
        let label = level_label(&object.name, number);
        let lost = rules::lost_materials(model, &label, &finer.mesh, &coarser, is_removed);
        chain.levels.push(Level {
            mesh: coarser,
            error: measured.error,
            error_kind: measured.error_kind,
            visible_error,
            target: target.triangles(),
            stopped_by: measured.stopped_by,
            diagnostics: lost
                .into_iter()
                .map(|lost| lost.object(&object.name).level(number))
                .collect(),
            origin: Origin::Generated,
            ..Level::default()
        });
        reductions.push(measured.reduction);
    }
    progress.advance(1.0).map(|()| chain)
}

/// A reduction that is stuck may still shed a few triangles, which are not worth a level.
fn is_worth_a_level(measured: &MeasuredLevel, previous: &Level) -> bool {
    let before = previous.mesh.triangles.len();
    let too_many = if measured.stopped_by.is_target_met() { before } else { before - before / 10 };
    (1..too_many).contains(&measured.reduction.mesh.triangles.len())
}

/// Whether a level of this error gives way to the next within [`MIN_DISTANCE_RATIO`], at one pixel
/// on the default display.
fn is_brief(radius: f32, error: f32, next_error: f32) -> bool {
    let begins_at = |error: f32| radius + error * TargetDisplay::default().focal_px();
    begins_at(next_error) < MIN_DISTANCE_RATIO * begins_at(error)
}

fn level_label(object: &str, number: usize) -> String {
    format!("level {number} of {object:?}")
}

/// `what` is the message's predicate, whose subject is the level.
fn about_level(object: &str, number: usize, code: Code, what: &str) -> Diagnostic {
    let message = format!("{} {what}", level_label(object, number));
    Diagnostic::new(code, message).object(object).level(number)
}

/// The targets for the levels after level 0, which has `count` triangles.
fn targets(settings: &ChainSettings, count: usize) -> Vec<ReductionTarget> {
    let mut targets: Vec<_> = settings
        .errors
        .iter()
        .map(|&error| ReductionTarget::Error(ErrorModel::Shape, error))
        .collect();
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
