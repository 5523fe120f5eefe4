//! Building the chain that mends a model's findings within its budgets.
//!
//! Vertices, draws and texels are only known once a level is built. So each round builds the chain,
//! and tightens the levels that exceed a budget; the cache spares the others.

use std::path::Path;

use super::Audit;
use super::budget::FAR_DRAWS;
use super::judge::{self, MAX_KEPT_SHARE};
use super::levels::{LevelFacts, MeasuredModel};
use super::proposal::{ProposedLevel, propose};
use crate::diagnostic::Code;
use crate::formats;
use crate::lod::ModelLods;
use crate::mesh::Model;
use crate::pipeline::{Asset, BuildContext, Error, export};
use crate::progress::Progress;
use crate::raster::MaterialSamplers;
use crate::settings::{
    Budget, ChainSettings, LevelPlan, MAX_LEVELS, Metric, PlannedMesh, ProxySettings, Settings,
};

const MAX_ROUNDS: usize = 8;
/// A level is built for this share of a budget of vertices, which its triangles only roughly decide.
const VERTEX_MARGIN: f32 = 0.95;
/// The maps of a usual proxy: colour, normal, and one for occlusion, roughness and metalness.
const PROXY_MAPS: u64 = 3;
/// Each level begins at no more than this share of the size at which the one before does.
const MAX_SIZE_RATIO: f32 = 0.9;

/// The chain that one object is to get.
struct ObjectFix {
    index: usize,
    levels: Vec<ProposedLevel>,
    /// The loosest first.
    budgets: Vec<Budget>,
}

pub fn write_fixed(
    input: &Path,
    output: &Path,
    audit: &Audit,
    progress: &Progress,
) -> Result<(), Error> {
    let model = formats::read_model(input, &audit.settings.import)?;
    let context =
        BuildContext { cache: audit.cache.clone().with_memory(), ..BuildContext::default() };
    let measured =
        MeasuredModel::new(model.clone(), audit.settings, &context.cache, &progress.stage(0.1))?;
    let mut fixes = ObjectFix::all(&measured, input, audit);
    drop(measured);

    let mut settings = audit.settings.clone();
    settings.select.clear_thresholds();
    settings.select.authored_thresholds = true;
    let mut progress = progress.stage(0.9);
    let mut rounds_left = MAX_ROUNDS;
    let mut asset = loop {
        settings.chain = chain_settings(&model, &fixes, &audit.settings.chain);
        let asset = Asset::build(model.clone(), &settings, &context, &progress.stage(0.5))?;
        progress = progress.stage(0.5);
        rounds_left -= 1;
        let lod_infos: Vec<_> = asset.lod_infos().collect();
        let mut is_changed = false;
        for fix in &mut fixes {
            let chain = &asset.lods.chains()[fix.index];
            fix.measure(LevelFacts::all(
                &asset.model,
                chain,
                &lod_infos[fix.index],
                &settings.select,
            ));
            is_changed |= rounds_left > 0 && (fix.drop_weak_levels() || fix.tighten());
        }
        if !is_changed {
            break asset;
        }
    };

    for fix in &fixes {
        fix.finish(&mut asset, &mut settings);
    }
    export::write_chains(&asset, &settings, output, None, None)?;
    Ok(progress.advance(1.0)?)
}

/// Settings under which the objects that have no fix keep just the levels that they have.
fn chain_settings(model: &Model, fixes: &[ObjectFix], base: &ChainSettings) -> ChainSettings {
    let plan = |fix: &ObjectFix| {
        (
            model.objects[fix.index].name.clone(),
            LevelPlan(fix.levels.iter().map(|own| own.planned).collect()),
        )
    };
    let joints = fixes.iter().flat_map(|fix| &fix.budgets).filter_map(|budget| budget.joints).min();
    ChainSettings {
        levels: Some(1),
        extend: false,
        regenerate: false,
        max_triangles: None,
        proxies: ProxySettings {
            from: None,
            levels: Vec::new(),
            joints: Vec::from_iter(joints),
            ..base.proxies.clone()
        },
        impostors: Default::default(),
        plans: fixes.iter().map(plan).collect(),
        ..base.clone()
    }
}

impl ObjectFix {
    /// A fix for each object that has a finding which is not accepted.
    fn all(model: &MeasuredModel, input: &Path, audit: &Audit) -> Vec<Self> {
        let Audit { settings, profile, .. } = audit;
        let is_accepted = |code| profile.accept.iter().any(|entry| entry.covers(code, input));
        let own = profile.budgets.iter().filter(|_| !is_accepted(Code::OverBudget));
        let mut budgets: Vec<_> =
            own.chain((!is_accepted(Code::FarDraws)).then_some(&FAR_DRAWS)).copied().collect();
        budgets.sort_by(|a, b| b.size().total_cmp(&a.size()));
        let materials = MaterialSamplers::new(&model.asset.model);
        let fix = |index: usize| {
            let mut findings =
                judge::findings(model, &materials, index, settings, &profile.budgets);
            findings.retain(|finding| !is_accepted(finding.diagnostic.code));
            let object = &model.objects[index];
            let levels = propose(object, &findings, settings);
            let applying = budgets.iter().copied().filter(|own| own.applies_to(object, settings));
            (!findings.is_empty()).then(|| Self { index, levels, budgets: applying.collect() })
        };
        (0..model.objects.len()).filter_map(fix).collect()
    }

    fn measure(&mut self, facts: Vec<LevelFacts>) {
        self.levels.truncate(facts.len());
        for (level, facts) in self.levels.iter_mut().zip(facts) {
            level.facts = facts;
        }
    }

    /// Of two levels that cost about the same, keeps the one that a budget needs, or else the finer.
    fn drop_weak_levels(&mut self) -> bool {
        let is_weak = |&level: &usize| {
            judge::is_weak(&self.levels[level].facts, &self.levels[level - 1].facts)
        };
        // A level that takes the place of level 0 cannot be weak.
        let Some(level) = (1..self.levels.len())
            .filter(|&level| self.levels[level].needed_size.is_finite())
            .find(is_weak)
        else {
            return false;
        };
        let ProposedLevel { needed_size, .. } = self.levels[level];
        let finer = self.levels[level - 1];
        let exceeds =
            |budget: &Budget| budget.size() <= needed_size && !budget.allows(&finer.facts);
        if self.budgets.iter().any(exceeds) {
            let triangles = (0.95 * MAX_KEPT_SHARE * finer.facts.triangles as f32) as usize;
            self.levels[level].planned.mesh = PlannedMesh::Triangles(triangles.max(1));
        } else {
            self.levels.remove(level);
            self.levels[level - 1].needed_size = finer.needed_size.max(needed_size);
        }
        true
    }

    /// Makes the levels meet the first budget that they exceed. Returns whether any has changed.
    fn tighten(&mut self) -> bool {
        let before: Vec<_> = self.levels.iter().map(|level| level.planned).collect();
        for budget in self.budgets.clone() {
            let first = budget.first_level(self.sizes().into_iter());
            for level in (first..self.levels.len()).rev() {
                let own = self.levels[level];
                if budget.allows(&own.facts) {
                    continue;
                }
                let needed_size = if level == first { budget.size() } else { own.needed_size };
                let tightened =
                    ProposedLevel { needed_size, kept_size: None, ..within(own, &budget) };
                // A level that is also drawn above the budget's range stays as it is for there.
                let is_drawn_above =
                    level == 0 || level == first && own.needed_size != budget.size();
                if is_drawn_above && self.levels.len() < MAX_LEVELS {
                    self.levels.insert(level + 1, tightened);
                } else {
                    self.levels[level] = tightened;
                }
            }
            if self.levels.iter().map(|level| level.planned).ne(before.iter().copied()) {
                return true;
            }
        }
        false
    }

    /// Where each level begins. The sizes fall, so one that a budget moves pushes the finer ones.
    fn sizes(&self) -> Vec<f32> {
        let mut sizes: Vec<_> = self.levels.iter().map(ProposedLevel::begins_below).collect();
        for level in (1..sizes.len()).rev() {
            sizes[level - 1] = sizes[level - 1].max(sizes[level] / MAX_SIZE_RATIO);
        }
        sizes
    }

    /// Sets the switch points, and drops the levels that a budget allows at no size.
    fn finish(&self, asset: &mut Asset, settings: &mut Settings) {
        let sizes = self.sizes();
        let first = sizes.iter().rposition(|size| size.is_infinite()).unwrap_or(0);
        if let ModelLods::Chains(chains) = &mut asset.lods {
            chains[self.index].levels.drain(..first);
        }
        let name = &asset.model.objects[self.index].name;
        settings.select.set_thresholds(name, Metric::Size, sizes[first + 1..].into());
    }
}

/// The level that is as near to this one as a budget is expected to allow.
fn within(mut level: ProposedLevel, budget: &Budget) -> ProposedLevel {
    let LevelFacts { triangles, cost, joints, .. } = level.facts;
    let by_vertices = budget.vertices.filter(|&limit| cost.vertices > limit).map(|limit| {
        (VERTEX_MARGIN * triangles as f32 * limit as f32 / cost.vertices as f32) as usize
    });
    let limit = budget.triangles.into_iter().chain(by_vertices).fold(triangles, usize::min);
    level.planned.mesh = PlannedMesh::Triangles(limit.max(1));

    let texture_limit = budget.texture_bytes();
    let has_large_textures = texture_limit.is_some_and(|limit| cost.texture_bytes() > limit);
    if let Some(bytes) = texture_limit {
        let side = 1 << (bytes * 3 / 4 / PROXY_MAPS).isqrt().max(1).ilog2().min(16);
        let halved = level
            .planned
            .atlas
            .filter(|_| has_large_textures && level.planned.proxy)
            .map(|own| own / 2);
        let limits = ProxySettings::ATLAS;
        level.planned.atlas =
            Some(halved.unwrap_or(side).min(side).clamp(limits.min, limits.max / 2));
    }
    level.planned.proxy |= has_large_textures
        || budget.draws.is_some_and(|limit| cost.draws > limit)
        || budget.joints.is_some_and(|limit| joints > limit);
    level
}
