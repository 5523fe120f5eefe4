//! Cutting an HLOD tree: the nodes that their proxies stand in for, and the leaves that are open.
//!
//! A node's demand is the greater of its proxy's ρ / τ and what its members ask for beyond their
//! coarsest levels. Errors and boxes only grow towards the root, so where a node may be a proxy,
//! so may all below it. The walk stops there, and its work follows the cut and not the scene.

use glam::{Vec2, Vec3};

use super::sighting::views_of;
use super::{Budget, LodInfo, LodThresholds, Request, Rule, Workload};
use crate::lod::hlod::{Node, Tree};
use crate::mesh::Aabb;
use crate::settings::Metric;

/// What a node's proxy would do, once that is known.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub error: f32,
    pub triangles: u32,
    /// One on disk is not.
    pub is_ready: bool,
}

/// A proxy to draw. It keeps the pixels whose dither value is in `mask`.
#[derive(Clone, Copy, Debug)]
pub struct StandIn {
    pub node: usize,
    pub views: u8,
    pub mask: [f32; 2],
}

/// The leaves whose members are drawn, each with the dither value from which on they are.
#[derive(Clone, Copy)]
pub struct OpenLeaves<'a> {
    pub tree: &'a Tree,
    pub leaves: &'a [(usize, f32)],
}

/// What a frame's proxies add to its statistics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Proxies {
    /// In the camera's view.
    pub count: u32,
    /// The instances that those stand for.
    pub members: u32,
    pub drawn: Workload,
    pub settled: Workload,
    pub max_error_px: f32,
    pub switches: u32,
    pub in_transition: u32,
    pub nodes_visited: u32,
    /// Whether a smaller c could replace more.
    pub can_coarsen: bool,
}

#[derive(Clone, Copy, Default)]
pub struct State {
    /// The share of the pixels that its own proxy has.
    fade: f32,
    is_closed: bool,
    /// A node fades only while nothing above or below it does, so that no instance is in two fades.
    fades_below: bool,
    /// The last frame that visited it. If that was not the one before, it starts settled.
    frame: u64,
}

#[derive(Default)]
pub struct Cut {
    pub stand_ins: Vec<StandIn>,
    pub open: Vec<(usize, f32)>,
    /// Proxies that would be drawn if they were ready.
    pub wanted: Vec<usize>,
    pub proxies: Proxies,
    /// By node.
    pub states: Vec<State>,
    /// By node: the most that a member asks of its last level, under each metric.
    needs: Vec<Vec3>,
    /// By object: the same for an instance of scale 1, and whether its distances follow its scale.
    object_needs: Vec<(Vec3, bool)>,
    /// What the open leaves' members cost at the least.
    floor: Workload,
    /// Under a budget, c is √2 to this power.
    step: i32,
    frame: u64,
}

/// What one walk through the tree is given.
#[derive(Clone, Copy)]
struct Walk<'a> {
    tree: &'a Tree,
    offers: &'a [Option<Offer>],
    request: &'a Request<'a>,
    c: f32,
    progress: Option<f32>,
}

const STEPS: std::ops::RangeInclusive<i32> = -24..=2;
/// The share of a budget's room that a cut may need, and under which the next finer one is taken.
const MAX_ROOM: f64 = 0.9;
const SPARE_ROOM: f64 = 0.75;
/// The share of its box's outline that a proxy is taken to cover.
const FILL: f32 = 0.5;

impl Cut {
    /// For a new tree, in which each node has the state of one of the old tree, or none.
    pub fn move_to(&mut self, old_nodes: impl Iterator<Item = Option<usize>>) {
        self.states =
            old_nodes.map(|old| old.map_or_else(State::default, |old| self.states[old])).collect();
        self.object_needs.clear();
    }

    /// So that the next frame is settled.
    pub fn restart(&mut self) {
        self.states.fill(State::default());
        self.step = 0;
    }

    /// Returns the rule that is left for the instances. A forced level has no cut.
    pub fn update(
        &mut self,
        tree: &Tree,
        offers: &[Option<Offer>],
        request: &Request,
        lod_infos: &[LodInfo],
    ) -> Option<Rule> {
        // From 2, so that no default state looks recent.
        self.frame = self.frame.max(1) + 1;
        self.find_needs(tree, request, lod_infos);
        let c = 2f32.sqrt().powi(self.step);
        let walk = Walk { tree, offers, request, c, progress: request.progress() };
        match request.rule {
            Rule::Level(_) => {
                self.clear();
                return None;
            }
            Rule::Thresholds { c } => self.walk(Walk { c, ..walk }),
            Rule::Price(..) => self.walk(walk),
            Rule::Budget(budget, weights) => {
                return Some(Rule::Budget(self.within(budget, walk), weights));
            }
        }
        Some(request.rule)
    }

    /// Takes the finest threshold that leaves the members as much again as they need at the
    /// least, and returns the rest of the budget for their knapsack.
    fn within(&mut self, budget: Budget, walk: Walk) -> Budget {
        let (Budget { model, limit }, room) = (budget, budget.room(walk.request.view));
        let at = |step: i32| Walk { c: 2f32.sqrt().powi(step), ..walk };
        let share = |cut: &Self, step| model.geometry(cut.estimate(&at(step), 0)) / room;
        while self.step > *STEPS.start() && share(self, self.step) > MAX_ROOM {
            self.step -= 1;
        }
        while self.step < *STEPS.end() && share(self, self.step + 1) < SPARE_ROOM {
            self.step += 1;
        }
        self.walk(at(self.step));
        if model.geometry(self.proxies.drawn) + model.geometry(self.floor) > room {
            // The budget wins over a smooth change.
            self.walk(Walk { progress: None, ..at(self.step) });
        }
        let drawn = self.proxies.drawn;
        Budget { model, limit: limit - (model.cost(drawn) - model.constant) }
    }

    /// A settled cut's proxies, and twice its members.
    fn estimate(&self, walk: &Walk, id: usize) -> Workload {
        let (node, mut sum) = (&walk.tree.nodes[id], Workload::default());
        let views = walk.views(node).count_ones();
        match walk.offers[id] {
            _ if views == 0 => {}
            Some(offer) if self.demand(walk, id, offer) <= 1.0 => {
                sum = geometry(views, 1, offer.triangles.into())
            }
            _ if node.children.is_empty() => {
                sum = geometry(2 * views, node.members.len(), node.weight)
            }
            _ => node.children.iter().for_each(|&child| sum += self.estimate(walk, child)),
        }
        sum
    }

    fn clear(&mut self) {
        self.stand_ins.clear();
        self.open.clear();
        self.wanted.clear();
        (self.proxies, self.floor) = Default::default();
    }

    fn walk(&mut self, walk: Walk) {
        self.clear();
        self.visit(&walk, 0, 0.0, false);
        for sum in [&mut self.proxies.drawn, &mut self.proxies.settled] {
            *sum = sum.overlapping_on(walk.request.view);
        }
    }

    /// The dither values below `from` belong to an ancestor. One that is `awaited` will replace
    /// this node, whose own proxy is then not worth loading. Returns whether anything here fades.
    fn visit(&mut self, walk: &Walk, id: usize, from: f32, mut awaited: bool) -> bool {
        let (node, mut state) = (&walk.tree.nodes[id], self.states[id]);
        let views = walk.views(node);
        if views == 0 {
            return false;
        }
        self.proxies.nodes_visited += 1;
        let is_new = state.frame + 1 < self.frame;
        let most =
            if is_new || state.is_closed { 1.0 } else { 1.0 - walk.request.settings.hysteresis };
        let suffices = walk.offers[id].is_some_and(|offer| self.demand(walk, id, offer) <= most);
        let offer = walk.offers[id].filter(|offer| offer.is_ready);
        if suffices && offer.is_none() && !std::mem::replace(&mut awaited, true) {
            self.wanted.push(id);
        }

        let (was_closed, closes) = (state.is_closed, suffices && offer.is_some());
        match walk.progress.filter(|_| !is_new && offer.is_some()) {
            None => (state.is_closed, state.fade) = (closes, closes.into()),
            Some(progress) if from == 0.0 && !state.fades_below => {
                state.is_closed = closes;
                state.fade =
                    (state.fade + if closes { progress } else { -progress }).clamp(0.0, 1.0);
            }
            Some(_) => {}
        }
        self.proxies.switches += u32::from(!is_new && state.is_closed != was_closed);
        if let Some(offer) = offer.filter(|_| state.fade > 0.0) {
            self.add(
                walk,
                StandIn { node: id, views, mask: [from, state.fade] },
                offer,
                state.is_closed,
            );
        }

        (state.frame, state.fades_below) = (self.frame, false);
        if state.fade < 1.0 {
            let from = from.max(state.fade);
            for &child in &node.children {
                state.fades_below |= self.visit(walk, child, from, awaited);
            }
            if node.children.is_empty() {
                self.open.push((id, from));
                self.floor += geometry(views.count_ones(), node.members.len(), node.weight);
            }
            self.proxies.can_coarsen |= offer.is_some();
        }
        self.states[id] = state;
        state.fades_below || state.fade.fract() > 0.0
    }

    fn add(&mut self, walk: &Walk, stand_in: StandIn, offer: Offer, stays: bool) {
        let (node, request) = (&walk.tree.nodes[stand_in.node], walk.request);
        let px_per_unit = request.lod_view.px_per_unit(node.bounds.distance(request.lod_view.eye));
        if node.bounds.size().length() * px_per_unit < request.settings.cull_px {
            return;
        }
        let mut workload = geometry(stand_in.views.count_ones(), 1, offer.triangles.into());
        let sums = &mut self.proxies;
        if stand_in.views & 1 != 0 {
            workload.pixels = FILL * outline_px(node.bounds, request);
            sums.count += 1;
            sums.members += node.members.len() as u32;
            sums.max_error_px = sums.max_error_px.max(offer.error * px_per_unit);
            sums.in_transition += u32::from(stand_in.mask[1] < 1.0);
        }
        sums.drawn += workload;
        if stays {
            sums.settled += workload;
        }
        self.stand_ins.push(stand_in);
    }

    /// The node may be a proxy while this is at most 1.
    fn demand(&self, walk: &Walk, id: usize, offer: Offer) -> f32 {
        let Request { lod_view, settings, .. } = walk.request;
        let distance = walk.tree.nodes[id].bounds.distance(lod_view.eye);
        let px_per_unit = lod_view.px_per_unit(distance);
        let by_metric =
            Vec3::new(px_per_unit, px_per_unit / lod_view.size_px.y, 1.0 / distance.max(1e-30));
        let members =
            (self.needs[id] * by_metric).max_element() / (1.0 - walk.request.band().unwrap_or(0.0));
        walk.c * members.max(offer.error * px_per_unit / settings.tau_px)
    }

    /// It looks at every instance, but only when a threshold has changed.
    fn find_needs(&mut self, tree: &Tree, request: &Request, lod_infos: &[LodInfo]) {
        let of_object = |lod_info: &LodInfo| {
            let lod_thresholds = LodThresholds::new(lod_info, request.settings);
            let axis = match lod_thresholds.metric() {
                Metric::Error => Vec3::X,
                Metric::Size => Vec3::Y * 2.0 * lod_info.radius,
                Metric::Distance => Vec3::Z,
            };
            (
                axis / lod_thresholds.limits()[lod_thresholds.limits().len() - 1],
                lod_thresholds.follows_scale(),
            )
        };
        if lod_infos.iter().map(of_object).eq(self.object_needs.iter().copied()) {
            return;
        }
        self.object_needs.clear();
        self.object_needs.extend(lod_infos.iter().map(of_object));
        self.needs.resize(tree.nodes.len(), Vec3::ZERO);
        for (id, node) in tree.nodes.iter().enumerate().rev() {
            let members = tree.members(node).iter().take_while(|_| node.children.is_empty());
            let own = members.map(|&index| {
                let instance = &request.scene.instances[index as usize];
                let (needs, follows_scale) = self.object_needs[instance.object as usize];
                needs * if follows_scale { instance.scale } else { 1.0 }
            });
            let below = node.children.iter().map(|&child| self.needs[child]);
            self.needs[id] = own.chain(below).fold(Vec3::ZERO, Vec3::max);
        }
    }
}

impl Walk<'_> {
    fn views(&self, node: &Node) -> u8 {
        views_of(node.bounds.center(), node.bounds.size().length() / 2.0, self.request)
    }
}

fn geometry(times: u32, instances: usize, triangles: u64) -> Workload {
    Workload {
        instances: times * instances as u32,
        triangles: u64::from(times) * triangles,
        pixels: 0.0,
        spared: Vec2::ZERO,
    }
}

fn outline_px(bounds: Aabb, &Request { view, .. }: &Request) -> f32 {
    let (size, offset) = (bounds.size(), bounds.center() - view.eye);
    let toward = if view.orthographic { view.forward() } else { offset.normalize_or(Vec3::Y) };
    let area = Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y).dot(toward.abs());
    (area * view.px_per_unit(offset.length()).powi(2)).min(view.size_px.element_product())
}
