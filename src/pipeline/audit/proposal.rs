//! The chain that would mend an object's findings, and the triangles that it would save.

use super::finding::Finding;
use super::levels::{LevelFacts, MeasuredObject};
use crate::diagnostic::Code;
use crate::settings::{Budget, PlannedLevel, PlannedMesh, Settings};

/// Savings are averaged over the distances between these shares of the screen's height.
pub const LARGEST_SIZE: f32 = 1.0;
pub const SMALLEST_SIZE: f32 = 0.01;
const SIZE_SAMPLES: u32 = 256;

/// A range of screen sizes, in which each doubling of the distance counts alike.
#[derive(Clone, Copy)]
pub struct SizeRange {
    pub smallest: f32,
}

impl SizeRange {
    pub fn of(object: &MeasuredObject, settings: &Settings) -> Self {
        let culled =
            settings.select.draw_distance.map_or(0.0, |own| object.size_times_distance / own);
        Self { smallest: culled.clamp(SMALLEST_SIZE, LARGEST_SIZE / 2.0) }
    }

    pub fn share_between(self, small: f32, large: f32) -> f32 {
        let [small, large] = [small, large].map(|size| size.clamp(self.smallest, LARGEST_SIZE));
        (large / small).ln() / (LARGEST_SIZE / self.smallest).ln()
    }

    /// The mean triangles of a chain, given where each level begins and its triangles. Wherever one
    /// of `budgets` has fewer, those count.
    pub fn mean_triangles(self, levels: &[(f32, usize)], budgets: &[Budget]) -> f32 {
        let at_sample = |index: u32| {
            let size = LARGEST_SIZE
                * (self.smallest / LARGEST_SIZE).powf((index as f32 + 0.5) / SIZE_SAMPLES as f32);
            let drawn = levels.iter().take_while(|(begins, _)| size <= *begins).last();
            let limits =
                budgets.iter().filter(|own| size < own.size()).filter_map(|own| own.triangles);
            limits.chain(drawn.map(|(_, triangles)| *triangles)).min().unwrap_or(0) as f32
        };
        (0..SIZE_SAMPLES).map(at_sample).sum::<f32>() / SIZE_SAMPLES as f32
    }
}

#[derive(Clone, Copy)]
pub struct ProposedLevel {
    pub planned: PlannedLevel,
    /// What was last measured of it, or of the level that it replaces.
    pub facts: LevelFacts,
    /// The file's switch point, if that was sound.
    pub kept_size: Option<f32>,
    /// The size by which a budget needs it to have begun.
    pub needed_size: f32,
}

impl ProposedLevel {
    pub fn begins_below(&self) -> f32 {
        self.kept_size.unwrap_or(self.facts.tolerated_size).max(self.needed_size)
    }
}

/// Keeps the object's sound levels, generates those that do not match again, drops the weak ones and
/// adds the missing ones. It does not yet heed any budget.
pub fn propose(
    object: &MeasuredObject,
    findings: &[Finding],
    settings: &Settings,
) -> Vec<ProposedLevel> {
    let has = |code, level| findings.iter().any(|finding| finding.is(code, level));
    let lacks_levels = findings.iter().any(|own| own.diagnostic.code == Code::MissingLevels);
    let count = if lacks_levels { object.levels.len() } else { object.own_count };
    let proposed = |(level, &facts): (usize, &LevelFacts)| {
        let is_own = level < object.own_count && !has(Code::LevelMismatch, level);
        let mesh = if is_own {
            PlannedMesh::Authored(level)
        } else {
            PlannedMesh::Triangles(facts.triangles)
        };
        let is_sound = is_own && !has(Code::EarlySwitch, level) && !has(Code::LateSwitch, level);
        let proxy = !is_own && settings.chain.proxies.includes(level);
        (!has(Code::WeakLevel, level)).then(|| ProposedLevel {
            planned: PlannedLevel { mesh, proxy, atlas: None },
            facts,
            kept_size: object.stated_sizes.as_ref().filter(|_| is_sound).map(|sizes| sizes[level]),
            needed_size: 0.0,
        })
    };
    object.levels[..count].iter().enumerate().filter_map(proposed).collect()
}

/// The mean triangles of all of an object's placements: as they are, and once the findings are mended.
pub fn mean_triangles(
    object: &MeasuredObject,
    findings: &[Finding],
    settings: &Settings,
    budgets: &[Budget],
) -> [f32; 2] {
    let range = SizeRange::of(object, settings);
    let own = object.own_levels().iter().enumerate();
    let now: Vec<_> =
        own.map(|(level, facts)| (object.begins_below(level), facts.triangles)).collect();
    let proposed = propose(object, findings, settings);
    let mended: Vec<_> =
        proposed.iter().map(|own| (own.begins_below(), own.facts.triangles)).collect();
    let is_over_budget = findings.iter().any(|own| own.diagnostic.code == Code::OverBudget);
    let budgets = if is_over_budget { budgets } else { &[] };
    [range.mean_triangles(&now, &[]), range.mean_triangles(&mended, budgets)]
        .map(|mean| mean * object.placements as f32)
}
