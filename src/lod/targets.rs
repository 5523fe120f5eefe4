//! Which levels the settings ask for.

use super::Chain;
use super::fit::ViewedObject;
use super::level_builder::ReductionTarget;
use crate::diagnostic::{Code, Diagnostic};
use crate::settings::{ChainSettings, ErrorModel, LevelPlan, MAX_LEVELS, Metric, PlannedMesh};

/// A chain of no set length ends at about this many triangles. Fewer would save nothing beside
/// the cost of an instance.
pub(super) const MIN_TRIANGLES: usize = 24;

#[derive(Clone, Copy)]
pub enum LevelTarget {
    Reduced(ReductionTarget),
    /// The cheapest level that may begin at a switch point.
    Fitted {
        max_error: f32,
        switch_point: (Metric, f32),
    },
    /// The file's own level of this number.
    Authored(usize),
}

impl LevelTarget {
    pub fn of_plan(plan: &LevelPlan, model: ErrorModel) -> impl Iterator<Item = Self> {
        plan.0.iter().map(move |level| match level.mesh {
            PlannedMesh::Authored(number) => Self::Authored(number),
            PlannedMesh::Triangles(count) => Self::Reduced(ReductionTarget::Triangles(count)),
            PlannedMesh::Error(error) => Self::Reduced(ReductionTarget::Error(model, error)),
        })
    }

    pub fn reduction(self) -> Option<ReductionTarget> {
        if let Self::Reduced(reduction) = self { Some(reduction) } else { None }
    }

    /// The targets for the levels after those that a chain has. `budget` is that of level 0.
    pub fn after(
        chain: &Chain,
        budget: Option<usize>,
        viewed: Option<ViewedObject>,
        settings: &ChainSettings,
    ) -> Vec<Self> {
        let mut targets: Vec<_> = match viewed.zip(settings.fit.switch_points()) {
            _ if chain.is_authored && !settings.extend => Vec::new(),
            Some((viewed, (metric, values))) => fitted(viewed, metric, values).collect(),
            None => reductions(chain, budget, settings).into_iter().map(Self::Reduced).collect(),
        };
        targets.truncate(settings.levels.unwrap_or(MAX_LEVELS).saturating_sub(chain.levels.len()));
        targets
    }
}

fn fitted(
    viewed: ViewedObject,
    metric: Metric,
    values: &[f32],
) -> impl Iterator<Item = LevelTarget> {
    values.iter().filter_map(move |&value| {
        let distance = viewed.distance_of(metric, value);
        let max_error = viewed.max_error_at(distance);
        let is_drawn = viewed.viewing.draw_distance.is_none_or(|limit| distance < limit);
        is_drawn.then_some(LevelTarget::Fitted { max_error, switch_point: (metric, value) })
    })
}

fn reductions(
    chain: &Chain,
    budget: Option<usize>,
    settings: &ChainSettings,
) -> Vec<ReductionTarget> {
    let counts = || chain.levels.iter().map(|level| level.mesh.triangles.len());
    let finest = budget.or(counts().next()).unwrap_or(0);
    let last = counts().fold(finest, usize::min);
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
    targets
}

/// Warns if the settings ask an authored chain for levels that it does not get.
pub fn ignored_targets(
    chain: &Chain,
    name: &str,
    target_count: usize,
    settings: &ChainSettings,
) -> Option<Diagnostic> {
    let count = chain.levels.len();
    let listed = settings.triangles.len() + settings.ratios.len();
    let message = if !chain.is_authored {
        return None;
    } else if settings.extend && target_count < listed.max(1) {
        format!(
            "{name:?} gets {target_count} further levels, since its {count} authored ones reach {} triangles",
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
