//! Levels that are simplified from an object's source mesh.

use super::level_builder::{LevelBuilder, MeasuredLevel, ReductionTarget};
use super::source_object::SourceObject;
use super::{Chain, Level, Origin, closest_morph, morph, rules};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::Mesh;
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, ErrorModel, MAX_LEVELS, TargetDisplay};
use crate::simplify::Reduction;

/// A chain of no set length ends at about this many triangles. Fewer would save nothing beside
/// the cost of an instance.
pub(super) const MIN_TRIANGLES: usize = 24;
/// A level is worth its memory and its switch only if it ends this many times as far away as it
/// begins.
const MIN_DISTANCE_RATIO: f32 = 1.2;

/// Adds the levels that the settings ask for to a chain of level 0 and any authored levels, and
/// reduces level 0 if they ask for that.
pub fn generate_levels(
    mut chain: Chain,
    source: &SourceObject,
    settings: &ChainSettings,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let mesh = source.mesh();
    let first_without =
        |part| rules::first_level_without(source.model(), source.index, part, settings);
    let removals: Vec<_> = mesh.parts.iter().map(first_without).collect();
    let budget = settings.max_triangles.filter(|&budget| budget < mesh.triangles.len());
    let reduces_level_0 = budget.is_some() || removals.contains(&Some(0));
    let targets = targets(&chain, budget, settings);
    chain.diagnostics.extend(ignored_targets(&chain, &source.object().name, &targets, settings));
    if targets.is_empty() && !reduces_level_0 {
        return progress.advance(1.0).map(|()| chain);
    }

    let prepared = source.prepare(settings, 0.0, &progress.stage(0.05))?;
    // Removals and replacements name levels by their numbers, which must then stay as they are.
    let may_omit_levels = settings.has_default_targets()
        && removals.iter().all(Option::is_none)
        && source.object().replacements.is_empty();
    let mut generator = LevelGenerator {
        source,
        settings,
        builder: LevelBuilder::new(source, &prepared),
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
        generator.reduce_level_0(budget, &next_stage(0.45))?;
    }
    for target in targets {
        if !generator.add_level(target, &next_stage(0.45))? {
            break;
        }
    }
    generator.chain.make_errors_rise();
    progress.advance(1.0).map(|()| generator.chain)
}

struct LevelGenerator<'a> {
    source: &'a SourceObject<'a>,
    settings: &'a ChainSettings,
    builder: LevelBuilder<'a>,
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
                if !self.builder.simplifier.remove_part(part) {
                    let what = "keeps a part that was to be removed, since nothing else is left";
                    self.warn(number, Code::PartNotRemoved, what);
                }
            }
        }
    }

    fn reduce_level_0(
        &mut self,
        budget: Option<usize>,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        self.remove_parts(0);
        let measured = match budget {
            Some(count) => self.builder.next_level(ReductionTarget::Triangles(count), progress)?,
            None => self.builder.without_removed_parts(progress).map(Some)?,
        };
        let Some(measured) = measured.filter(|own| !own.reduction.mesh.triangles.is_empty()) else {
            return Ok(());
        };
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
    fn add_level(
        &mut self,
        target: ReductionTarget,
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let number = self.chain.levels.len();
        self.remove_parts(number);
        let measured = self.builder.next_level(target, progress)?;

        let previous = &self.chain.levels[number - 1];
        let obstacle =
            measured.as_ref().map(|own| own.stopped_by).filter(|stop| !stop.is_target_met());
        let Some(measured) = measured.filter(|measured| is_worth_a_level(measured, previous))
        else {
            let is_expected = number == self.given_levels || self.settings.levels.is_some();
            if let Some(obstacle) = obstacle.filter(|_| is_expected) {
                let what = format!("is left out because {}", obstacle.explanation());
                self.warn(number, Code::LevelNotBuilt, &what);
            }
            return Ok(obstacle.is_none());
        };

        let is_previous_brief = self.settings.error_model == ErrorModel::Visible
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
        let follows_authored = self.chain.is_authored && number == self.given_levels;
        let morph = if follows_authored {
            closest_morph::from_closest_points(finer, coarser)
        } else {
            let map =
                self.builder.simplifier.collapse_map(self.reductions.last(), &measured.reduction);
            morph::from_collapse_map(&map, finer, coarser)
        };
        let origin = if follows_authored { self.source.mesh() } else { finer };
        let level = self.level(number, &measured, target.triangles(), origin);
        self.chain.levels[number - 1].morph = Some(morph);
        self.chain.levels.push(level);
        self.reductions.push(measured.reduction);
        Ok(true)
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

/// The targets for the levels after those that a chain has. `budget` is that of level 0.
fn targets(chain: &Chain, budget: Option<usize>, settings: &ChainSettings) -> Vec<ReductionTarget> {
    if chain.is_authored && !settings.extend {
        return Vec::new();
    }
    let count_of = |level: &Level| level.mesh.triangles.len();
    let finest = budget.unwrap_or(count_of(&chain.levels[0]));
    let last = chain.levels.iter().map(count_of).fold(finest, usize::min);
    let error = |&error| ReductionTarget::Error(ErrorModel::Shape, error);
    let mut targets: Vec<_> = settings.errors.iter().map(error).collect();
    targets.extend(settings.triangles.iter().map(|&count| ReductionTarget::Triangles(count)));
    targets.extend(
        settings.ratios.iter().map(|&ratio| ReductionTarget::share_of(finest, ratio.into())),
    );
    if targets.is_empty() {
        let after = |level: usize| {
            (last as f64 * f64::from(settings.ratio).powi(level as i32) * (1.0 + 1e-6)) as usize
        };
        let min_triangles = if settings.levels.is_some() { 1 } else { MIN_TRIANGLES };
        let levels = (1..MAX_LEVELS).take_while(|&level| after(level - 1) >= 2 * min_triangles);
        targets.extend(
            levels.map(|level| ReductionTarget::Triangles(after(level).max(min_triangles))),
        );
    }
    if chain.is_authored {
        targets.retain(|target| target.triangles().is_none_or(|count| count < last));
    }
    targets.truncate(settings.levels.unwrap_or(MAX_LEVELS).saturating_sub(chain.levels.len()));
    targets
}

/// Warns if the settings ask an authored chain for levels that it does not get.
fn ignored_targets(
    chain: &Chain,
    name: &str,
    targets: &[ReductionTarget],
    settings: &ChainSettings,
) -> Option<Diagnostic> {
    let count = chain.levels.len();
    let listed = settings.triangles.len() + settings.ratios.len();
    let message = if !chain.is_authored {
        return None;
    } else if settings.extend && (targets.is_empty() || targets.len() < listed) {
        format!(
            "{name:?} gets {} further levels, since its {count} authored ones reach {} triangles",
            targets.len(),
            chain.levels[count - 1].mesh.triangles.len()
        )
    } else if !settings.extend && !settings.has_default_targets() {
        format!(
            "{name:?} keeps its {count} authored levels, whatever the level count and the targets \
             say; --extend adds to them, and --regenerate replaces them"
        )
    } else {
        return None;
    };
    Some(Diagnostic::new(Code::IneffectiveSetting, message).object(name))
}
