//! The findings about one object's levels.

use super::budget::FAR_DRAWS;
use super::finding::Finding;
use super::levels::{LevelFacts, MIN_SAVED_TRIANGLES, MeasuredModel, MeasuredObject};
use super::mismatch::Reference;
use super::proposal::SizeRange;
use crate::diagnostic::{Code, Diagnostic};
use crate::raster::MaterialSamplers;
use crate::settings::{Budget, Settings};
use crate::units::{count, length, percent, significant};

/// A level is weak if it keeps more than this share of the triangles before it, and no fewer draws.
pub const MAX_KEPT_SHARE: f32 = 0.8;
/// A switch is early if it comes at this many times the size that the tolerance allows, and late at
/// one over that many. Nearer to it, a team's taste and the error of measuring count for as much.
const EARLY_FACTOR: f32 = 2.5;
const LATE_FACTOR: f32 = 4.0;
/// The least share of its triangles that new levels must save an object with none, and one with some.
const MIN_SAVING: f32 = 0.25;
const MIN_FURTHER_SAVING: f32 = 0.5;

pub fn findings(
    model: &MeasuredModel,
    materials: &MaterialSamplers,
    index: usize,
    settings: &Settings,
    budgets: &[Budget],
) -> Vec<Finding> {
    let object = &model.objects[index];
    let mut judge = Judge { object, settings, budgets, findings: Vec::new() };
    let chain = &model.asset.lods.chains()[index];
    let reference =
        (object.own_count > 1).then(|| Reference::new(materials, &chain.levels[0].mesh));
    let mut all_match = true;
    for level in 1..object.own_count {
        let scale = model.asset.model.largest_scale_of(index);
        for mismatch in
            reference.iter().flat_map(|own| own.mismatches(&chain.levels[level].mesh, scale))
        {
            judge.add(
                Code::LevelMismatch,
                level,
                &mismatch,
                "Export the level again, or generate it",
            );
            all_match = false;
        }
        judge.weak_level(level);
        // Errors only rise along a chain, so a level that does not match spoils those after it.
        if all_match {
            judge.switch(level);
        }
    }
    judge.missing_levels();
    if object.own_count > 1 {
        judge.budget(
            &FAR_DRAWS,
            Code::FarDraws,
            "Bake the far levels into proxies of one material",
        );
    }
    for budget in budgets {
        let remedy =
            "Begin a level that is within the budget there; a proxy has fewer draws and texels";
        judge.budget(budget, Code::OverBudget, remedy);
    }
    judge.findings
}

pub fn is_weak(level: &LevelFacts, finer: &LevelFacts) -> bool {
    let is_cheaper = level.cost.draws < finer.cost.draws
        || 2 * level.cost.texels < finer.cost.texels
        || level.joints < finer.joints;
    level.triangles as f32 > MAX_KEPT_SHARE * finer.triangles as f32 && !is_cheaper
}

struct Judge<'a> {
    object: &'a MeasuredObject,
    settings: &'a Settings,
    budgets: &'a [Budget],
    findings: Vec<Finding>,
}

impl Judge<'_> {
    /// `evidence` is a predicate, whose subject is the level.
    fn add(&mut self, code: Code, level: usize, evidence: &str, remedy: impl Into<String>) {
        let name = &self.object.name;
        let diagnostic = Diagnostic::new(code, format!("level {level} of {name:?} {evidence}"));
        self.findings.push(Finding::new(diagnostic.object(name).level(level), remedy));
    }

    fn range(&self) -> SizeRange {
        SizeRange::of(self.object, self.settings)
    }

    fn weak_level(&mut self, level: usize) {
        let [finer, own] = [level - 1, level].map(|number| self.object.levels[number]);
        if is_weak(&own, &finer) {
            let evidence = format!(
                "has {} triangles, where the level before has {}",
                own.triangles, finer.triangles
            );
            self.add(
                Code::WeakLevel,
                level,
                &evidence,
                "Remove it, or give it at most half as many",
            );
        }
    }

    fn switch(&mut self, level: usize) {
        let Some(stated) = self.object.stated_sizes.as_ref().map(|sizes| sizes[level]) else {
            return;
        };
        let [finer, own] = [level - 1, level].map(|number| self.object.levels[number]);
        let tolerated = own.tolerated_size;
        let place = |size: f32| {
            format!(
                "{} of the screen's height ({})",
                percent(size),
                length(self.object.size_times_distance / size)
            )
        };
        let remedy = format!("Begin it at {}", place(tolerated));
        // A budget outranks the tolerance.
        let is_forced = |budget: &Budget| stated <= 1.01 * budget.size() && !budget.allows(&finer);
        let saved = self.range().share_between(stated, tolerated)
            * finer.triangles.saturating_sub(own.triangles) as f32
            * self.object.placements as f32;
        // Nothing is drawn larger than where the camera touches the sphere, whatever the file says.
        if stated.min(2.0) > EARLY_FACTOR * tolerated
            && !self.budgets.iter().chain([&FAR_DRAWS]).any(is_forced)
        {
            let error_px = significant(self.settings.select.tau_px * stated / tolerated);
            let evidence = format!(
                "begins at {}, where it is about {error_px} pixels off level 0",
                place(stated)
            );
            self.add(Code::EarlySwitch, level, &evidence, remedy);
        } else if LATE_FACTOR * stated < tolerated.min(1.0) && saved >= MIN_SAVED_TRIANGLES / 4.0 {
            let begins = if stated > 0.0 {
                format!("begins only at {}", place(stated))
            } else {
                "never begins".into()
            };
            let evidence = format!("{begins}, though it looks right from {}", percent(tolerated));
            self.add(Code::LateSwitch, level, &evidence, remedy);
        }
    }

    fn missing_levels(&mut self) {
        let MeasuredObject { name, levels, own_count, placements, .. } = self.object;
        let mean = |levels: &[LevelFacts]| {
            self.range().mean_triangles(
                &Vec::from_iter(levels.iter().map(|own| (own.tolerated_size, own.triangles))),
                &[],
            )
        };
        let now = mean(&levels[..*own_count]);
        let saved = now - mean(levels);
        let min_saving = if *own_count == 1 { MIN_SAVING } else { MIN_FURTHER_SAVING };
        if saved < min_saving * now || saved * (*placements as f32) < MIN_SAVED_TRIANGLES {
            return;
        }
        let last = count(levels[own_count - 1].triangles as u64);
        let state =
            if *own_count == 1 { "has no levels, and keeps" } else { "ends with a level of" };
        let message = format!(
            "{name:?} {state} {last} triangles at any distance; more levels would save {}",
            percent(saved / now)
        );
        let counts: Vec<_> =
            levels[*own_count..].iter().map(|level| level.triangles.to_string()).collect();
        let remedy = format!("Add levels of {} triangles", counts.join(", "));
        self.findings
            .push(Finding::new(Diagnostic::new(Code::MissingLevels, message).object(name), remedy));
    }

    /// Finds the first level that exceeds a budget where that holds.
    fn budget(&mut self, budget: &Budget, code: Code, remedy: &str) {
        if !budget.applies_to(self.object, self.settings) {
            return;
        }
        let own = self.object.own_levels();
        let first = match &self.object.stated_sizes {
            Some(sizes) => budget.first_level(sizes.iter().copied()),
            // Without switch points, any level might be the one that is drawn there.
            None if budget.below.is_some() => own.len() - 1,
            None => 0,
        };
        if let Some(level) = (first..own.len()).find(|&level| !budget.allows(&own[level])) {
            let evidence =
                format!("has {} {}", budget.excesses(&own[level]).join(" and "), budget.range());
            self.add(code, level, &evidence, remedy);
        }
    }
}
