//! Levels that are simplified from an object's source mesh.

use super::fit::ViewedObject;
use super::level_builder::{LevelBuilder, MeasuredLevel, ReductionTarget};
use super::source_object::SourceObject;
use super::targets::{LevelTarget, ignored_targets};
use super::{Chain, Level, Origin, authored, closest_morph, morph, rules};
use crate::cache::Cache;
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, ErrorModel, TargetDisplay};
use crate::simplify::Reduction;

/// A level is worth its memory and its switch only if it ends this many times as far away as it
/// begins.
const MIN_DISTANCE_RATIO: f32 = 1.2;

/// Adds the levels that the settings ask for to a chain of level 0 and any authored levels, and
/// reduces level 0 if they ask for that. `cache` is keyed by the object.
pub fn generate_levels(
    mut chain: Chain,
    source: &SourceObject,
    settings: &ChainSettings,
    cache: &Cache,
    on_level: &dyn Fn(&Chain),
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let mesh = source.mesh();
    let removals = rules::removals(source.model(), source.index, settings);
    let name = &source.object().name;
    let plan = settings.plans.get(name);
    let viewing = settings.fit.viewing.filter(|_| plan.is_none());
    let viewed = viewing.map(|own| ViewedObject::new(own, source.model(), source.index, &chain));
    let (first, targets) = match plan {
        Some(plan) => {
            let mut targets = LevelTarget::of_plan(plan, settings.error_model_in_force());
            (targets.next().and_then(LevelTarget::reduction), targets.collect())
        }
        None => {
            let budget = settings.max_triangles.filter(|&budget| budget < mesh.triangles.len());
            let targets = LevelTarget::after(&chain, budget, viewed, settings);
            chain.diagnostics.extend(ignored_targets(&chain, name, targets.len(), settings));
            (budget.map(ReductionTarget::Triangles), targets)
        }
    };
    let reduces_level_0 = first.is_some() || removals.contains(&Some(0));
    if targets.is_empty() && !reduces_level_0 {
        return progress.advance(1.0).map(|()| chain);
    }

    on_level(&chain);
    let prepared = source.prepare(settings, 0.0, &progress.stage(0.05))?;
    // Removals and replacements name levels by their numbers, which must then stay as they are.
    let may_omit_levels = settings.has_default_targets()
        && plan.is_none()
        && removals.iter().all(Option::is_none)
        && source.object().replacements.is_empty();
    let cache = rules::keyed_by_simplifier(cache, source.model(), source.index, settings);
    let mut generator = LevelGenerator {
        source,
        settings,
        builder: LevelBuilder::new(source, &prepared).with_cache(cache),
        viewed,
        is_planned: plan.is_some(),
        is_removed: vec![false; removals.len()],
        removals,
        may_omit_levels,
        reductions: Vec::new(),
        given_levels: chain.levels.len(),
        chain,
    };
    // Most of the work is in the first levels, so each takes a large share of the remaining
    // progress.
    let mut progress = progress.stage(0.95);
    let mut next_stage = |share: f32| {
        let stage = progress.stage(share);
        progress = progress.stage(1.0 - share);
        stage
    };
    if reduces_level_0 {
        generator.reduce_level_0(first, &next_stage(0.45))?;
    }
    for target in targets {
        if !generator.add_level(target, &next_stage(0.45))? {
            break;
        }
        on_level(&generator.chain);
    }
    generator.chain.make_errors_rise();
    progress.advance(1.0).map(|()| generator.chain)
}

struct LevelGenerator<'a> {
    source: &'a SourceObject<'a>,
    settings: &'a ChainSettings,
    builder: LevelBuilder<'a>,
    /// Set if levels are fitted, or if there is a draw distance.
    viewed: Option<ViewedObject>,
    /// Whether every target must give a level, whatever that saves.
    is_planned: bool,
    /// For each part, the first level that a rule leaves it out of, and whether that has been done.
    removals: Vec<Option<usize>>,
    is_removed: Vec<bool>,
    may_omit_levels: bool,
    /// One for each level that has been generated.
    reductions: Vec<Reduction>,
    /// The number of levels that the chain began with.
    given_levels: usize,
    chain: Chain,
}

impl LevelGenerator<'_> {
    fn warn(&mut self, number: usize, code: Code, what: &str) {
        self.chain.diagnostics.push(about_level(&self.source.object().name, number, code, what));
    }

    /// Leaves out the parts that rules remove by this level.
    fn remove_parts(&mut self, number: usize) {
        for part in 0..self.removals.len() {
            if !self.is_removed[part] && self.removals[part].is_some_and(|first| first <= number) {
                self.is_removed[part] = true;
                if !self.builder.remove_part(part) {
                    let what = "keeps a part that was to be removed, since nothing else is left";
                    self.warn(number, Code::PartNotRemoved, what);
                }
            }
        }
    }

    fn reduce_level_0(
        &mut self,
        target: Option<ReductionTarget>,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        self.remove_parts(0);
        let measured = match target {
            Some(target) => self.builder.next_level(target, progress)?,
            None => self.builder.without_removed_parts(progress).map(Some)?,
        };
        let Some(measured) = measured.filter(|own| !own.reduction.mesh.triangles.is_empty()) else {
            return Ok(());
        };
        let budget = target.and_then(ReductionTarget::triangles);
        let mut level = self.level(0, &measured, budget, self.source.mesh());
        let authored = self.chain.levels.get(1);
        level.morph =
            authored.map(|next| closest_morph::from_closest_points(&level.mesh, &next.mesh));
        self.chain.sphere = self.source.poses.sphere(&level.mesh);
        self.chain.levels[0] = level;
        self.reductions.push(measured.reduction);
        Ok(())
    }

    /// Adds a level, unless it would save next to nothing. Returns whether more can follow.
    fn add_level(&mut self, target: LevelTarget, progress: &Progress) -> Result<bool, Cancelled> {
        let number = self.chain.levels.len();
        let (reduction, fitted_to) = match target {
            LevelTarget::Authored(own) => return self.add_authored(own, progress).map(|()| true),
            LevelTarget::Reduced(reduction) => (reduction, None),
            LevelTarget::Fitted { max_error, switch_point } => (
                ReductionTarget::Error(self.settings.error_model_in_force(), max_error),
                Some(switch_point),
            ),
        };
        self.remove_parts(number);
        let mut measured = self.builder.next_level(reduction, progress)?;
        if self.is_planned && measured.is_none() {
            measured = Some(self.builder.without_removed_parts(&progress.stage(0.0))?);
        }

        let previous = &self.chain.levels[number - 1];
        let obstacle =
            measured.as_ref().map(|own| own.stopped_by).filter(|stop| !stop.is_target_met());
        let is_kept = |measured: &MeasuredLevel| {
            self.is_planned && !measured.reduction.mesh.triangles.is_empty()
                || is_worth_a_level(measured, previous)
        };
        let Some(measured) = measured.filter(is_kept) else {
            let is_expected = number == self.given_levels || self.settings.levels.is_some();
            if let Some((_, value)) = fitted_to {
                let what = format!(
                    "does not begin at {value}: nothing coarser is within the tolerance there"
                );
                self.warn(number, Code::LevelNotBuilt, &what);
            } else if let Some(obstacle) = obstacle.filter(|_| is_expected) {
                let what = format!("is left out because {}", obstacle.explanation());
                self.warn(number, Code::LevelNotBuilt, &what);
            }
            return Ok(obstacle.is_none());
        };
        let error = measured.error_under(self.settings.error_model_in_force());
        if self.viewed.is_some_and(|viewed| !viewed.is_ever_drawn(error)) {
            return Ok(false);
        }

        let is_previous_brief = fitted_to.is_none()
            && self.settings.error_model_in_force() == ErrorModel::Visible
            && number > self.given_levels
            && is_brief(self.chain.sphere.radius, previous.visible_error, measured.visible_error);
        if is_previous_brief && self.may_omit_levels {
            self.chain.levels.pop();
            self.reductions.pop();
        } else if is_previous_brief {
            let what = "is hardly used, since the next looks almost as good";
            self.warn(number - 1, Code::BriefLevel, what);
        }

        let number = self.chain.levels.len();
        let finer = &self.chain.levels[number - 1].mesh;
        let coarser = &measured.reduction.mesh;
        let follows_authored =
            number > 1 && self.chain.levels[number - 1].origin != Origin::Generated;
        let morph = if follows_authored {
            closest_morph::from_closest_points(finer, coarser)
        } else {
            let map = self.builder.collapse_map(self.reductions.last(), &measured.reduction);
            morph::from_collapse_map(&map, finer, coarser)
        };
        let origin = if follows_authored { self.source.mesh() } else { finer };
        let level =
            Level { fitted_to, ..self.level(number, &measured, reduction.triangles(), origin) };
        self.chain.levels[number - 1].morph = Some(morph);
        self.chain.levels.push(level);
        self.reductions.push(measured.reduction);
        Ok(true)
    }

    /// Adds the file's level of this number, or its last if it has since lost that one.
    fn add_authored(&mut self, number: usize, progress: &Progress) -> Result<(), Cancelled> {
        let own = &self.source.object().levels;
        let mesh = own.iter().take(number + 1).rfind(|mesh| !mesh.triangles.is_empty());
        authored::append(&mut self.chain, mesh.unwrap_or(&own[0]), self.source, progress)
    }

    /// Makes a level of a reduction, with a warning for each material of `finer` that it has lost.
    fn level(
        &self,
        number: usize,
        measured: &MeasuredLevel,
        target: Option<usize>,
        finer: &Mesh,
    ) -> Level {
        let name = &self.source.object().name;
        let mesh = measured.reduction.mesh.clone();
        let label = level_label(name, number);
        let is_removed = |part: usize| self.is_removed[part];
        let lost = rules::lost_materials(self.source.model(), &label, finer, &mesh, is_removed);
        Level {
            mesh,
            error: measured.error,
            error_kind: measured.error_kind,
            visible_error: measured.visible_error,
            target,
            stopped_by: measured.stopped_by,
            diagnostics: lost.into_iter().map(|lost| lost.object(name).level(number)).collect(),
            origin: Origin::Generated,
            ..Level::default()
        }
    }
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
