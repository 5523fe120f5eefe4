//! Cutting a terrain's quadtree into patches, and how far each has morphed into its parent.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec3Swizzles};

use super::sighting::views_of;
use super::{Bucket, Budget, Request, Rule, SelectionStats, Workload};
use crate::lod::terrain::{MORPH_START, PATCH, Terrain, Tile};
use crate::mesh::Aabb;
use crate::settings::Cracks;

/// Under a budget, c is a power of this.
const STEP: f32 = 1.09;
const STEPS: std::ops::RangeInclusive<i32> = -100..=16;
/// The share of a budget that terrain may take from instances that stand on it.
const SHARED_ROOM: f64 = 0.5;
/// A finer cut is taken only if it leaves this much spare, or it would come and go.
const SPARE_ROOM: f64 = 0.95;

/// One instance of the grid of [`PATCH`]² cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Patch {
    pub first_sample: UVec2,
    pub level: u32,
    /// How far its skirt hangs.
    pub skirt: f32,
    /// How far its corners, edges and middle have morphed, in 255ths: three rows of three.
    pub north: [u8; 4],
    pub middle: [u8; 4],
    pub south: [u8; 4],
}

#[derive(Default)]
pub struct Patches {
    /// View by view, and roughly nearest first.
    pub patches: Vec<Patch>,
    /// One for each view that has any.
    pub buckets: Vec<Bucket>,
    pub has_skirts: bool,
    pub selection: SelectionStats,
    /// Each with its views.
    tiles: Vec<(Tile, u8)>,
    step: i32,
}

/// What one walk through the tree is given.
#[derive(Clone, Copy)]
struct Walk<'a> {
    terrain: &'a Terrain,
    request: &'a Request<'a>,
    cracks: Cracks,
    rule: Rule,
}

impl Patches {
    /// Returns the rule that is left for the instances.
    pub fn select(&mut self, terrain: &Terrain, request: &Request, cracks: Cracks) -> Rule {
        self.has_skirts = cracks == Cracks::Skirts;
        let mut walk = Walk { terrain, request, cracks, rule: request.rule };
        if let Rule::Budget(budget, _) = request.rule {
            self.fit(walk, budget);
        }
        if let Rule::Budget(..) | Rule::Price(..) = request.rule {
            walk = walk.at(self.step);
        }
        self.cut(walk);
        self.list(walk);
        let Rule::Budget(Budget { model, limit }, weights) = request.rule else {
            return request.rule;
        };
        let limit = limit - (model.cost(self.selection.drawn) - model.constant);
        Rule::Budget(Budget { model, limit }, weights)
    }

    fn fit(&mut self, walk: Walk, budget: Budget) {
        let is_shared = !walk.request.scene.instances.is_empty();
        let room = budget.room(walk.request.view) * if is_shared { SHARED_ROOM } else { 1.0 };
        let mut step = self.step;
        let mut load = |step| budget.model.geometry(self.cut(walk.at(step))) / room;
        while step > *STEPS.start() && load(step) > 1.0 {
            step -= 1;
        }
        while step < *STEPS.end() && load(step + 1) < SPARE_ROOM {
            step += 1;
        }
        self.step = step;
    }

    fn cut(&mut self, walk: Walk) -> Workload {
        self.tiles.clear();
        walk.visit(walk.terrain.root(), &mut self.tiles);
        let instances: u32 = self.tiles.iter().map(|(_, views)| views.count_ones()).sum();
        let triangles = u64::from(instances) * u64::from(Self::triangles(self.has_skirts));
        self.selection = SelectionStats::default();
        self.selection.drawn = Workload { instances, triangles, ..Workload::default() };
        self.selection.drawn
    }

    /// In each patch.
    pub fn triangles(has_skirts: bool) -> u32 {
        2 * (PATCH + 2 * u32::from(has_skirts)).pow(2)
    }

    fn list(&mut self, walk: Walk) {
        let Self { patches, buckets, tiles, selection, .. } = self;
        let (terrain, Request { view, lod_view, cascades, .. }) = (walk.terrain, walk.request);
        patches.clear();
        buckets.clear();
        for view in 0..=cascades.len() {
            let first = patches.len() as u32;
            let seen = tiles.iter().filter(|(_, views)| views >> view & 1 != 0);
            patches.extend(seen.map(|&(tile, _)| walk.patch(tile)));
            let instances = first..patches.len() as u32;
            buckets.extend((!instances.is_empty()).then(|| Bucket {
                view,
                instances,
                ..Bucket::default()
            }));
        }
        for &(tile, _) in tiles.iter().filter(|(_, views)| views & 1 != 0) {
            let (error, bounds) = terrain.own(tile);
            let error_px = error * lod_view.px_per_unit(bounds.distance(lod_view.eye));
            let to_eye = view.eye - bounds.center();
            let slant =
                if view.orthographic { view.forward() } else { to_eye.normalize_or_zero() }.y.abs();
            let scale = view.px_per_unit(to_eye.length().max(bounds.size().x));
            selection.drawn.pixels += bounds.size().xz().element_product() * scale * scale * slant;
            selection.max_error_px = selection.max_error_px.max(error_px);
            selection.can_refine |= error > 0.0;
            selection.can_coarsen |= tile != terrain.root();
            selection.patches += 1;
        }
        selection.drawn = selection.drawn.overlapping_on(view);
        (selection.settled, selection.draws) = (selection.drawn, buckets.len() as u32);
    }
}

impl Walk<'_> {
    fn at(self, step: i32) -> Self {
        Self { rule: Rule::Thresholds { c: STEP.powi(step) }, ..self }
    }

    /// Above 0 a tile is split, and at 1 its children have their own shape.
    fn opening(&self, tile: Tile) -> f32 {
        let Request { lod_view, settings, .. } = self.request;
        let (opening, is_split) = match self.rule {
            Rule::Thresholds { c } => {
                let (error, bounds) = self.terrain.saturated(tile);
                let error_px = error * lod_view.px_per_unit(bounds.distance(lod_view.eye));
                let demand = c * error_px / settings.tau_px;
                ((demand - MORPH_START) / (1.0 - MORPH_START), demand > 1.0)
            }
            Rule::Level(level) => (tile.level as f32 - level, tile.level as f32 > level),
            Rule::Budget(..) | Rule::Price(..) => {
                unreachable!("a budget becomes a threshold first")
            }
        };
        if self.cracks == Cracks::Morph { opening.clamp(0.0, 1.0) } else { f32::from(is_split) }
    }

    fn visit(&self, tile: Tile, tiles: &mut Vec<(Tile, u8)>) {
        let Aabb { min, max } = self.terrain.own(tile).1;
        let (center, radius) = (min.midpoint(max), min.distance(max) / 2.0);
        let views = views_of(center, radius, self.request);
        if views == 0 {
            return;
        } else if tile.level == 0 || self.opening(tile) == 0.0 {
            return tiles.push((tile, views));
        }
        let is_past =
            |axis: usize| self.request.view.eye[axis].total_cmp(&center[axis]) == Ordering::Greater;
        let nearest = u32::from(is_past(0)) + 2 * u32::from(is_past(2));
        for child in
            (0..4).map(|index| tile.child(index ^ nearest)).filter(|&c| self.terrain.has(c))
        {
            self.visit(child, tiles);
        }
    }

    /// An edge or a corner takes the most that any tile there has morphed. A coarser neighbour
    /// counts as fully morphed children, and beside a finer one nothing morphs.
    fn patch(&self, tile: Tile) -> Patch {
        let morph = |x: i32, y: i32| {
            let near = tile.at.checked_add_signed(IVec2::new(x, y)).map(|at| Tile { at, ..tile });
            let parent = near.filter(|&near| self.terrain.has(near)).map(Tile::parent);
            let parent = parent.filter(|&parent| self.terrain.has(parent));
            parent.map_or(0, |parent| (255.0 * (1.0 - self.opening(parent))).round() as u8)
        };
        let joins = matches!(self.cracks, Cracks::Morph | Cracks::Stitch);
        let around = [-1, 0, 1].map(|y| [-1, 0, 1].map(|x| if joins { morph(x, y) } else { 0 }));
        let [north, middle, south] = [0, 1, 2].map(|y| {
            [0, 1, 2, 1].map(|x| around[y][x].max(around[y][1]).max(around[1][x]).max(around[1][1]))
        });
        // A gap is no higher than the errors of its two sides together. Even at no error, the
        // rasteriser leaves pinholes where a vertex lies on another patch's edge.
        let widest = Some(tile.parent()).filter(|&parent| self.terrain.has(parent)).unwrap_or(tile);
        let cell = self.terrain.field.spacing.min_element() * tile.step() as f32;
        let skirt = 2.0 * self.terrain.saturated(widest).0 + cell / 8.0;
        Patch { first_sample: tile.first_sample(), level: tile.level, skirt, north, middle, south }
    }
}
