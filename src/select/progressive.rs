//! Choosing the triangle counts of progressive meshes, and geomorphing from one count to the next.

use super::transition::{InstanceState, LevelDraw};
use super::visible_instance::VisibleInstance;
use super::{
    Bucket, DrawList, ErrorTolerance, LodInfo, Rule, SelectionInput, SelectionStats, Shortfall,
    Workload,
};
use crate::lod::progressive::{DirtyIndices, GeomorphTarget, Progressive};
use crate::settings::MAX_LEVELS;

/// Under a budget, a count that fits is kept unless this many times as many triangles would fit.
const WORTH_REFINING: f32 = 1.03;
/// The share of the triangles that each forced level keeps, as in a default chain.
const LEVEL_RATIO: f64 = 0.25;

/// One object's progressive mesh. All its instances are drawn with the count that the nearest needs.
pub struct ProgressiveObject {
    /// During a morph, this is at the finer end.
    pub mesh: Progressive,
    /// What has changed since the last upload.
    pub changes: DirtyIndices,
    /// Where the moving vertices end. It is empty unless the mesh morphs.
    pub morph_targets: Vec<GeomorphTarget>,
    morph: Option<Geomorph>,
    /// The scale of its nearest instance.
    px_per_object_unit: f32,
    /// How many times it is drawn, in all views.
    copies: u32,
    was_in_view: bool,
}

#[derive(Clone, Copy)]
struct Geomorph {
    /// The number of collapses at the coarse end.
    coarse_collapses: usize,
    /// From 0 at the fine end to 1 at the coarse end.
    amount: f32,
    coarsens: bool,
}

#[derive(Default)]
pub struct ProgressiveSelector {
    /// Indexed by object id.
    pub objects: Vec<ProgressiveObject>,
    pub draw_list: DrawList,
    visible: Vec<VisibleInstance>,
}

impl ProgressiveSelector {
    pub fn new(meshes: impl Iterator<Item = Progressive>) -> Self {
        let object = |mesh| ProgressiveObject {
            mesh,
            changes: DirtyIndices::default(),
            morph_targets: Vec::new(),
            morph: None,
            px_per_object_unit: 0.0,
            copies: 0,
            was_in_view: false,
        };
        Self { objects: meshes.map(object).collect(), ..Self::default() }
    }

    /// Makes the next frame take its counts at once, with no morph.
    pub fn restart(&mut self) {
        for object in &mut self.objects {
            object.was_in_view = false;
        }
    }

    /// `forced_triangles` is for all objects together, and overrides the rule.
    pub fn select(
        &mut self,
        input: &SelectionInput,
        lod_infos: &[LodInfo],
        forced_triangles: Option<usize>,
    ) -> SelectionStats {
        let mut stats = SelectionStats::default();
        let fixed_workload = self.cull(input, lod_infos);
        let full_triangles: usize = self.objects.iter().map(|o| o.mesh.triangles_after(0)).sum();
        let mut is_over_budget = false;
        let mut budget_error_px = 0.0;
        if let (Rule::Budget(budget, _), None) = (input.rule, forced_triangles) {
            let triangles =
                (budget.limit - budget.model.cost(fixed_workload)) / budget.model.per_triangle;
            budget_error_px = self.min_error_px_within(triangles);
            is_over_budget = self.drawn_triangles(|object| object.mesh.collapses()) > triangles;
            stats.shortfall = budget_error_px.is_infinite().then_some(Shortfall::Overran);
        }
        for object in self.objects.iter_mut().filter(|object| object.copies > 0) {
            let mesh = &object.mesh;
            let current = object.settled_collapses();
            let may_morph = object.was_in_view && !is_over_budget;
            let collapses_for = |share: f64| {
                mesh.collapses_to((mesh.triangles_after(0) as f64 * share + 1e-6) as usize)
            };
            let wanted = match (forced_triangles, input.rule) {
                (Some(count), _) => collapses_for(count as f64 / full_triangles as f64),
                (None, Rule::ForcedLevel(level)) => collapses_for(LEVEL_RATIO.powf(level.into())),
                (None, Rule::Thresholds { lod_bias }) => {
                    let tolerance = ErrorTolerance::of(input.settings).with_lod_bias(lod_bias);
                    let max_error = tolerance.max_error(object.px_per_object_unit);
                    let allowed = mesh.measured_within(max_error);
                    let past_hysteresis =
                        mesh.measured_within(max_error * (1.0 - input.settings.hysteresis));
                    if object.was_in_view {
                        current.clamp(past_hysteresis, allowed)
                    } else {
                        allowed
                    }
                }
                (None, Rule::Budget(..)) => {
                    let best = mesh.estimated_within(budget_error_px / object.px_per_object_unit);
                    let gain =
                        mesh.triangles_after(best) as f32 / mesh.triangles_after(current) as f32;
                    if may_morph && (1.0..WORTH_REFINING).contains(&gain) { current } else { best }
                }
                (None, Rule::ValueThreshold(..)) => current,
            };
            let step = input.transition_step().filter(|_| may_morph);
            object.advance_towards(wanted, step.unwrap_or(1.0));
            stats.switches += u32::from(object.settled_collapses() != current);
        }
        for object in &mut self.objects {
            object.was_in_view = object.copies > 0;
        }
        self.fill_draw_list(input, &mut stats);

        let with_triangles =
            |triangles: f64| Workload { triangles: triangles as u64, ..fixed_workload };
        SelectionStats {
            drawn: with_triangles(self.drawn_triangles(|object| object.mesh.collapses())),
            settled: with_triangles(self.drawn_triangles(ProgressiveObject::settled_collapses)),
            draws: self.draw_list.count_draws(lod_infos),
            ..stats
        }
    }

    /// Finds the visible instances. Returns their workload apart from triangles.
    fn cull(&mut self, input: &SelectionInput, lod_infos: &[LodInfo]) -> Workload {
        let in_frustum =
            input.scene.instances.iter().enumerate().filter_map(|(index, instance)| {
                let lod_info = &lod_infos[instance.object as usize];
                VisibleInstance::cull(index, instance, &InstanceState::default(), input, lod_info)
            });
        let culls_by_size = !matches!(input.rule, Rule::ForcedLevel(_));
        self.visible.clear();
        self.visible.extend(in_frustum.filter(|visible| visible.choice.shown || !culls_by_size));
        for object in &mut self.objects {
            object.px_per_object_unit = 0.0;
            object.copies = 0;
        }
        let mut workload = Workload::default();
        for visible in &self.visible {
            let object = &mut self.objects[visible.object];
            object.px_per_object_unit = object.px_per_object_unit.max(visible.px_per_object_unit);
            object.copies += visible.view_mask.count_ones();
            let full = visible.settled_workload(&lod_infos[visible.object], 0);
            workload += Workload { triangles: 0, ..full };
        }
        workload.without_overdraw(input.view)
    }

    /// The triangles of all copies, if each object has made the given number of collapses.
    fn drawn_triangles(&self, collapses: impl Fn(&ProgressiveObject) -> usize) -> f64 {
        let triangles = |object: &ProgressiveObject| {
            f64::from(object.copies) * object.mesh.triangles_after(collapses(object)) as f64
        };
        self.objects.iter().filter(|object| object.copies > 0).map(triangles).sum()
    }

    /// The smallest screen-space error, the same for all objects, whose triangles fit.
    fn min_error_px_within(&self, triangles: f64) -> f32 {
        crate::lod::min_sufficient_error(f32::INFINITY, |error_px| {
            let collapses = |object: &ProgressiveObject| {
                object.mesh.estimated_within(error_px / object.px_per_object_unit)
            };
            self.drawn_triangles(collapses) <= triangles
        })
    }

    fn fill_draw_list(&mut self, input: &SelectionInput, stats: &mut SelectionStats) {
        self.draw_list.clear();
        for view in 0..=input.cascades.len() {
            for visible in self.visible.iter().filter(|visible| visible.view_mask >> view & 1 != 0)
            {
                let ProgressiveObject { mesh, morph, .. } = &self.objects[visible.object];
                let instance = &input.scene.instances[visible.slot];
                let collapses = mesh.collapses();
                // For the statistics and the debug colours: the level of a default chain with this count.
                let reduction = mesh.triangles_after(0) / mesh.triangles_after(collapses).max(1);
                let level = (reduction.max(1).ilog(4) as usize).min(MAX_LEVELS - 1);
                let amount = morph.map_or(0.0, |morph| morph.amount);
                let bucket = Bucket {
                    view,
                    object: visible.object,
                    mirrored: instance.is_mirrored(),
                    morphs: amount > 0.0,
                    ..Bucket::default()
                };
                let draw = LevelDraw { level, morph: amount, ..LevelDraw::WHOLE };
                self.draw_list.push(bucket, input.scene.rows_of(instance), draw);
                if view == 0 {
                    let error =
                        mesh.error_after(morph.map_or(collapses, |morph| morph.coarse_collapses));
                    stats.max_error_px = stats.max_error_px.max(error * visible.px_per_object_unit);
                    stats.instances_per_level[level] += 1;
                    stats.in_transition += u32::from(morph.is_some());
                    stats.can_refine |= collapses > 0;
                    stats.can_coarsen |= collapses < mesh.splits();
                }
            }
        }
    }
}

impl ProgressiveObject {
    /// The number of collapses that the mesh has once any morph has ended.
    pub fn settled_collapses(&self) -> usize {
        match self.morph {
            Some(morph) if morph.coarsens => morph.coarse_collapses,
            _ => self.mesh.collapses(),
        }
    }

    /// One morph runs to its end before the next begins. A step of 1 goes straight to `collapses`.
    fn advance_towards(&mut self, collapses: usize, step: f32) {
        if step >= 1.0 {
            return self.settle(collapses);
        }
        let current = self.mesh.collapses();
        if self.morph.is_none() && collapses != current {
            let coarse_collapses = collapses.max(current);
            let coarsens = collapses > current;
            self.mesh.move_to(collapses.min(current), &mut self.changes);
            self.morph_targets = self.mesh.targets(coarse_collapses);
            self.changes.targets.extend(self.morph_targets.iter().map(|target| target.vertex));
            self.morph =
                Some(Geomorph { coarse_collapses, amount: f32::from(!coarsens), coarsens });
        }
        let Some(morph) = &mut self.morph else { return };
        morph.amount += if morph.coarsens { step } else { -step };
        if !(0.0..=1.0).contains(&morph.amount) {
            self.settle(self.settled_collapses());
        }
    }

    fn settle(&mut self, collapses: usize) {
        self.morph = None;
        self.changes.targets.extend(self.morph_targets.drain(..).map(|target| target.vertex));
        self.mesh.move_to(collapses, &mut self.changes);
    }
}
