//! Choosing the triangle counts of progressive meshes, and morphing from one count to the next.

use super::sighting::Sighting;
use super::transition::{Piece, State};
use super::{Bucket, DrawList, LodInfo, Request, Rule, SelectionStats, Shortfall, Workload};
use crate::lod::progressive::{Changes, Progressive, Target};
use crate::settings::MAX_LEVELS;

/// Under a budget, a count that fits is kept unless this many times as many would.
const WORTH_REFINING: f32 = 1.03;

/// One object. All its instances are drawn with the count that the nearest needs.
pub struct Hero {
    /// At the finer end of any morph.
    pub mesh: Progressive,
    /// What has changed since the GPU last heard.
    pub changes: Changes,
    /// Only while it morphs.
    pub targets: Vec<Target>,
    morph: Option<Morph>,
    /// At its nearest instance, and how often it is drawn, in all views.
    px_per_unit: f32,
    copies: u32,
    was_seen: bool,
}

#[derive(Clone, Copy)]
struct Morph {
    /// The collapses at its coarse end, and how far it is towards that.
    coarse: usize,
    amount: f32,
    coarsens: bool,
}

#[derive(Default)]
pub struct Heroes {
    /// By object id.
    pub heroes: Vec<Hero>,
    pub list: DrawList,
    sightings: Vec<Sighting>,
}

impl Heroes {
    pub fn new(meshes: impl Iterator<Item = Progressive>) -> Self {
        let hero = |mesh| Hero {
            mesh,
            changes: Changes::default(),
            targets: Vec::new(),
            morph: None,
            px_per_unit: 0.0,
            copies: 0,
            was_seen: false,
        };
        Self { heroes: meshes.map(hero).collect(), ..Self::default() }
    }

    /// So that the next frame is settled.
    pub fn restart(&mut self) {
        self.heroes.iter_mut().for_each(|hero| hero.was_seen = false);
    }

    /// `forced` is a number of triangles for all objects together.
    pub fn select(
        &mut self,
        request: &Request,
        lod_infos: &[LodInfo],
        forced: Option<usize>,
    ) -> SelectionStats {
        let mut selection = SelectionStats::default();
        let fill = self.survey(request, lod_infos);
        let all: usize = self.heroes.iter().map(|hero| hero.mesh.triangles_after(0)).sum();
        let (mut must_hurry, mut error_px) = (false, 0.0);
        if let (Rule::Budget(budget, _), None) = (request.rule, forced) {
            let room = (budget.limit - budget.model.cost(fill)) / budget.model.per_triangle;
            error_px = self.least_error_within(room);
            must_hurry = self.load(|hero| hero.mesh.collapses()) > room;
            selection.shortfall = error_px.is_infinite().then_some(Shortfall::Overran);
        }
        for hero in self.heroes.iter_mut().filter(|hero| hero.copies > 0) {
            let (mesh, now) = (&hero.mesh, hero.destination());
            let share = |share: f64| {
                mesh.collapses_to((mesh.triangles_after(0) as f64 * share + 1e-6) as usize)
            };
            let wanted = match (forced, request.rule) {
                (Some(count), _) => share(count as f64 / all as f64),
                // As a chain's levels are by default.
                (_, Rule::Level(level)) => share(0.25f64.powf(level.into())),
                (_, Rule::Thresholds { c }) => {
                    let limit = request.settings.tau_px / (c * hero.px_per_unit);
                    let coarser = mesh.measured_within(limit * (1.0 - request.settings.hysteresis));
                    let coarsest = mesh.measured_within(limit);
                    if hero.was_seen { now.clamp(coarser, coarsest) } else { coarsest }
                }
                (_, Rule::Budget(..)) => {
                    let best = mesh.estimated_within(error_px / hero.px_per_unit);
                    let gain = mesh.triangles_after(best) as f32 / mesh.triangles_after(now) as f32;
                    let holds =
                        hero.was_seen && !must_hurry && (1.0..WORTH_REFINING).contains(&gain);
                    if holds { now } else { best }
                }
                (_, Rule::Price(..)) => now,
            };
            let progress = request.progress().filter(|_| hero.was_seen && !must_hurry);
            hero.head_for(wanted, progress.unwrap_or(1.0));
            selection.switches += u32::from(hero.destination() != now);
        }
        self.heroes.iter_mut().for_each(|hero| hero.was_seen = hero.copies > 0);
        self.list(request, lod_infos, fill, selection)
    }

    /// Returns what the instances cost apart from their triangles.
    fn survey(&mut self, request: &Request, lod_infos: &[LodInfo]) -> Workload {
        let sight = |(index, instance): (usize, &crate::scene::Instance)| {
            let lod_info = &lod_infos[instance.object as usize];
            Sighting::of(index, instance, &State::default(), request, lod_info)
        };
        let seen = request.scene.instances.iter().enumerate().filter_map(sight);
        self.sightings.clear();
        self.sightings
            .extend(seen.filter(|one| one.choice.shown || matches!(request.rule, Rule::Level(_))));
        self.heroes.iter_mut().for_each(|hero| (hero.px_per_unit, hero.copies) = (0.0, 0));
        let mut fill = Workload::default();
        for sighting in &self.sightings {
            let hero = &mut self.heroes[sighting.object];
            hero.px_per_unit = hero.px_per_unit.max(sighting.px_per_unit);
            hero.copies += sighting.views.count_ones();
            fill += Workload { triangles: 0, ..sighting.workload(&lod_infos[sighting.object], 0) };
        }
        fill.overlapping_on(request.view)
    }

    fn load(&self, collapses: impl Fn(&Hero) -> usize) -> f64 {
        let seen = self.heroes.iter().filter(|hero| hero.copies > 0);
        seen.map(|hero| f64::from(hero.copies) * hero.mesh.triangles_after(collapses(hero)) as f64)
            .sum()
    }

    /// The ρ that all objects share.
    fn least_error_within(&self, triangles: f64) -> f32 {
        crate::lod::least_error(f32::INFINITY, |error_px| {
            self.load(|hero| hero.mesh.estimated_within(error_px / hero.px_per_unit)) <= triangles
        })
    }

    fn list(
        &mut self,
        request: &Request,
        lod_infos: &[LodInfo],
        fill: Workload,
        mut selection: SelectionStats,
    ) -> SelectionStats {
        self.list.clear();
        for view in 0..=request.cascades.len() {
            for sighting in self.sightings.iter().filter(|one| one.views >> view & 1 != 0) {
                let (hero, instance) =
                    (&self.heroes[sighting.object], &request.scene.instances[sighting.slot]);
                let (mesh, now) = (&hero.mesh, hero.mesh.collapses());
                let level = (mesh.triangles_after(0) / mesh.triangles_after(now).max(1))
                    .max(1)
                    .ilog(4) as usize;
                let morph = hero.morph.map_or(0.0, |morph| morph.amount);
                let piece = Piece { level: level.min(MAX_LEVELS - 1), morph, ..Piece::WHOLE };
                let (object, mirrored) = (sighting.object, instance.is_mirrored());
                let bucket =
                    Bucket { view, object, mirrored, morphs: morph > 0.0, ..Bucket::default() };
                self.list.push(bucket, request.scene.rows_of(instance), piece);
                if view == 0 {
                    let error = mesh.error_after(hero.morph.map_or(now, |morph| morph.coarse));
                    selection.max_error_px =
                        selection.max_error_px.max(error * sighting.px_per_unit);
                    selection.instances_per_level[piece.level] += 1;
                    selection.in_transition += u32::from(hero.morph.is_some());
                    selection.can_refine |= now > 0;
                    selection.can_coarsen |= now < mesh.splits();
                }
            }
        }
        let draws =
            self.list.buckets.iter().map(|bucket| lod_infos[bucket.object].levels[0].materials);
        SelectionStats {
            drawn: Workload { triangles: self.load(|hero| hero.mesh.collapses()) as u64, ..fill },
            settled: Workload { triangles: self.load(Hero::destination) as u64, ..fill },
            draws: draws.sum(),
            ..selection
        }
    }
}

impl Hero {
    /// The collapses that it has once any morph has ended.
    pub fn destination(&self) -> usize {
        self.morph
            .filter(|morph| morph.coarsens)
            .map_or(self.mesh.collapses(), |morph| morph.coarse)
    }

    /// One morph runs to its end before the next begins, unless there is no time for either.
    fn head_for(&mut self, wanted: usize, progress: f32) {
        let now = self.mesh.collapses();
        if progress >= 1.0 {
            return self.settle(wanted);
        } else if self.morph.is_none() && wanted != now {
            let (coarse, coarsens) = (wanted.max(now), wanted > now);
            self.mesh.move_to(wanted.min(now), &mut self.changes);
            self.targets = self.mesh.targets(coarse);
            self.changes.targets.extend(self.targets.iter().map(|target| target.vertex));
            self.morph = Some(Morph { coarse, amount: f32::from(!coarsens), coarsens });
        }
        let Some(morph) = &mut self.morph else { return };
        morph.amount += if morph.coarsens { progress } else { -progress };
        if !(0.0..=1.0).contains(&morph.amount) {
            self.settle(self.destination());
        }
    }

    fn settle(&mut self, collapses: usize) {
        self.morph = None;
        self.changes.targets.extend(self.targets.drain(..).map(|target| target.vertex));
        self.mesh.move_to(collapses, &mut self.changes);
    }
}
