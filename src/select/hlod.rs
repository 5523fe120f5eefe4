//! Cutting an HLOD tree: the nodes that are drawn as proxies, and the leaves that are open, whose
//! members are drawn themselves.
//!
//! A node may be a proxy when the proxy's error is within the tolerance and, unless they are selected
//! by visible error, every member would be at its coarsest level. Errors and boxes only grow towards
//! the root, so where a node may be a proxy, so may all below it. The traversal stops there, and its
//! work follows the size of the cut and not that of the scene.

use std::sync::Arc;

use glam::Vec3;

use super::frustum::frustum_cull;
use super::{Budget, ErrorTolerance, LodInfo, LodThresholds, Rule, SelectionInput, Workload};
use crate::lod::hlod::{Node, Tree};
use crate::mesh::Aabb;
use crate::settings::{ErrorModel, Metric};

/// Under a budget, the LOD bias is √2 to a power in this range.
const BIAS_EXPONENTS: std::ops::RangeInclusive<i32> = -24..=2;
/// A cut that needs more than this share of the geometry budget is made coarser.
const COARSEN_ABOVE: f64 = 0.9;
/// The next finer cut is taken if it needs less than this share. The gap is the hysteresis.
const REFINE_BELOW: f64 = 0.75;
/// The share of its box's silhouette that a proxy is taken to cover.
const BOX_COVERAGE: f32 = 0.5;

/// What selection needs to know of a node's proxy.
#[derive(Clone, Copy, Debug)]
pub struct ProxyInfo {
    pub error: f32,
    pub triangles: u32,
    /// False while the proxy is only on disk.
    pub is_resident: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ProxyDraw {
    pub node: usize,
    pub view_mask: u8,
    /// The proxy keeps the pixels whose dither value is in this half-open range.
    pub dither_range: [f32; 2],
}

/// The leaves whose members are drawn themselves.
#[derive(Clone)]
pub struct OpenLeaves {
    pub tree: Arc<Tree>,
    /// Each leaf's node, and the dither value below which a fading proxy has the pixels.
    pub leaves: Arc<Vec<(usize, f32)>>,
}

/// What a frame's proxies add to its statistics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProxyStats {
    /// The proxies in the camera's view.
    pub count: u32,
    /// The instances that those proxies stand for.
    pub members: u32,
    pub drawn: Workload,
    pub settled: Workload,
    pub max_error_px: f32,
    pub switches: u32,
    pub in_transition: u32,
    pub nodes_visited: u32,
    /// Whether a smaller LOD bias could replace more by proxies.
    pub can_coarsen: bool,
}

#[derive(Clone, Copy, Default)]
pub struct NodeState {
    /// The share of the dither values that the node's own proxy has.
    fade: f32,
    /// Whether `fade` is moving towards 1.
    is_proxy: bool,
    /// A node fades only while nothing above or below it does, so that no instance is in two fades.
    descendant_fades: bool,
    /// The last frame that visited the node. Unless that was the previous one, it starts settled.
    visited_frame: u64,
}

/// An object's last threshold, as factors that turn the three metrics (pixels per unit, that over
/// the screen's height, and inverse distance) into a ratio that is 1 at the threshold. Two of the
/// three are zero.
#[derive(Clone, Copy, PartialEq)]
struct LastThreshold {
    ratio_per_metric: Vec3,
    follows_scale: bool,
}

#[derive(Default)]
pub struct HlodCut {
    pub proxy_draws: Vec<ProxyDraw>,
    /// See [`OpenLeaves::leaves`]. It is shared with the frame's other selectors.
    pub open: Arc<Vec<(usize, f32)>>,
    /// The nodes whose proxies would be drawn if they were resident.
    pub missing: Vec<usize>,
    pub stats: ProxyStats,
    /// Indexed by node.
    pub states: Vec<NodeState>,
    /// Indexed by object id, for an instance of scale 1.
    last_thresholds: Vec<LastThreshold>,
    /// Indexed by node: the greatest [`LastThreshold::ratio_per_metric`] among its members.
    member_ratios: Vec<Vec3>,
    /// What the open leaves' members cost at their coarsest levels.
    min_member_workload: Workload,
    /// Under a budget, the LOD bias is √2 to this power.
    bias_exponent: i32,
    frame: u64,
}

/// The inputs of one traversal of the tree.
#[derive(Clone, Copy)]
struct CutTraversal<'a> {
    tree: &'a Tree,
    proxies: &'a [Option<ProxyInfo>],
    input: &'a SelectionInput<'a>,
    lod_bias: f32,
    transition_step: Option<f32>,
}

impl HlodCut {
    /// Carries the states over to a new tree, given for each of its nodes the same node of the old.
    pub fn remap_nodes(&mut self, old_nodes: impl Iterator<Item = Option<usize>>) {
        let state =
            |old: Option<usize>| old.map_or_else(NodeState::default, |old| self.states[old]);
        self.states = old_nodes.map(state).collect();
        self.last_thresholds.clear();
    }

    /// Makes the next frame take its cut at once, with no fades.
    pub fn restart(&mut self) {
        self.states.fill(NodeState::default());
        self.bias_exponent = 0;
    }

    /// Cuts the tree, given each node's proxy if it has one. Returns false under a forced level,
    /// which uses no proxies.
    pub fn select(
        &mut self,
        tree: &Tree,
        proxies: &[Option<ProxyInfo>],
        input: &SelectionInput,
        lod_infos: &[LodInfo],
    ) -> bool {
        // Frames count from 2, so that a default state does not seem to be from the previous one.
        self.frame = self.frame.max(1) + 1;
        self.update_member_ratios(tree, input, lod_infos);
        let transition_step = input.transition_step();
        let traversal = CutTraversal { tree, proxies, input, lod_bias: 1.0, transition_step };
        match input.rule {
            Rule::ForcedLevel(_) => {
                self.clear();
                return false;
            }
            Rule::Thresholds { lod_bias } => self.traverse(CutTraversal { lod_bias, ..traversal }),
            Rule::Budget(budget, _) => self.cut_within_budget(budget, traversal),
            Rule::ValueThreshold(..) => {
                self.traverse(traversal.with_bias_exponent(self.bias_exponent))
            }
        }
        true
    }

    /// Takes the finest cut whose proxies fit the budget together with twice what the open leaves'
    /// members cost at their coarsest. The members' knapsack then spends the rest.
    fn cut_within_budget(&mut self, budget: Budget, traversal: CutTraversal) {
        let model = budget.model;
        let geometry_budget = budget.for_geometry(traversal.input.view);
        let share_needed = |cut: &Self, exponent| {
            let workload = cut.estimate_workload(&traversal.with_bias_exponent(exponent), 0);
            model.geometry(workload) / geometry_budget
        };
        while self.bias_exponent > *BIAS_EXPONENTS.start()
            && share_needed(self, self.bias_exponent) > COARSEN_ABOVE
        {
            self.bias_exponent -= 1;
        }
        while self.bias_exponent < *BIAS_EXPONENTS.end()
            && share_needed(self, self.bias_exponent + 1) < REFINE_BELOW
        {
            self.bias_exponent += 1;
        }
        let traversal = traversal.with_bias_exponent(self.bias_exponent);
        self.traverse(traversal);
        let min_cost = model.geometry(self.stats.drawn) + model.geometry(self.min_member_workload);
        if min_cost > geometry_budget {
            // A fade draws both sides, so fades end at once when that is over the budget.
            self.traverse(CutTraversal { transition_step: None, ..traversal });
        }
    }

    /// The workload of a settled cut below a node: its proxies, and twice its members.
    fn estimate_workload(&self, traversal: &CutTraversal, id: usize) -> Workload {
        let node = &traversal.tree.nodes[id];
        let views = traversal.view_mask(node).count_ones();
        match traversal.proxies[id] {
            _ if views == 0 => Workload::default(),
            Some(proxy) if self.error_ratio(traversal, id, proxy) <= 1.0 => {
                geometry_workload(views, 1, proxy.triangles.into())
            }
            _ if node.children.is_empty() => {
                geometry_workload(2 * views, node.members.len(), node.coarsest_triangles)
            }
            _ => {
                let mut sum = Workload::default();
                for &child in &node.children {
                    sum += self.estimate_workload(traversal, child);
                }
                sum
            }
        }
    }

    fn clear(&mut self) {
        self.proxy_draws.clear();
        Arc::make_mut(&mut self.open).clear();
        self.missing.clear();
        self.stats = ProxyStats::default();
        self.min_member_workload = Workload::default();
    }

    fn traverse(&mut self, traversal: CutTraversal) {
        self.clear();
        self.visit(&traversal, 0, 0.0, false);
        self.stats.drawn = self.stats.drawn.without_overdraw(traversal.input.view);
        self.stats.settled = self.stats.settled.without_overdraw(traversal.input.view);
    }

    /// The dither values below `dither_start` belong to an ancestor's proxy. If an ancestor's proxy
    /// is being loaded, this node's is not worth loading. Returns whether this subtree has a fade.
    fn visit(
        &mut self,
        traversal: &CutTraversal,
        id: usize,
        dither_start: f32,
        mut is_ancestor_loading: bool,
    ) -> bool {
        let node = &traversal.tree.nodes[id];
        let view_mask = traversal.view_mask(node);
        if view_mask == 0 {
            return false;
        }
        self.stats.nodes_visited += 1;
        let mut state = self.states[id];
        let is_new = state.visited_frame + 1 < self.frame;
        let hysteresis =
            if is_new || state.is_proxy { 0.0 } else { traversal.input.settings.hysteresis };
        let proxy_suffices = traversal.proxies[id]
            .is_some_and(|proxy| self.error_ratio(traversal, id, proxy) <= 1.0 - hysteresis);
        let resident = traversal.proxies[id].filter(|proxy| proxy.is_resident);
        if proxy_suffices && resident.is_none() && !is_ancestor_loading {
            self.missing.push(id);
            is_ancestor_loading = true;
        }

        let was_proxy = state.is_proxy;
        let wants_proxy = proxy_suffices && resident.is_some();
        match traversal.transition_step.filter(|_| !is_new && resident.is_some()) {
            None => {
                state.is_proxy = wants_proxy;
                state.fade = wants_proxy.into();
            }
            Some(step) if dither_start == 0.0 && !state.descendant_fades => {
                state.is_proxy = wants_proxy;
                state.fade = (state.fade + if wants_proxy { step } else { -step }).clamp(0.0, 1.0);
            }
            // The node waits for the fade above or below it to end.
            Some(_) => {}
        }
        self.stats.switches += u32::from(!is_new && state.is_proxy != was_proxy);
        if let Some(proxy) = resident.filter(|_| state.fade > 0.0) {
            let draw = ProxyDraw { node: id, view_mask, dither_range: [dither_start, state.fade] };
            self.add_draw(traversal, draw, proxy, state.is_proxy);
        }

        state.visited_frame = self.frame;
        state.descendant_fades = false;
        if state.fade < 1.0 {
            let dither_start = dither_start.max(state.fade);
            for &child in &node.children {
                state.descendant_fades |=
                    self.visit(traversal, child, dither_start, is_ancestor_loading);
            }
            if node.children.is_empty() {
                Arc::make_mut(&mut self.open).push((id, dither_start));
                self.min_member_workload += geometry_workload(
                    view_mask.count_ones(),
                    node.members.len(),
                    node.coarsest_triangles,
                );
            }
            self.stats.can_coarsen |= resident.is_some();
        }
        self.states[id] = state;
        state.descendant_fades || state.fade.fract() > 0.0
    }

    /// `stays` is false for a proxy that is fading out.
    fn add_draw(
        &mut self,
        traversal: &CutTraversal,
        draw: ProxyDraw,
        proxy: ProxyInfo,
        stays: bool,
    ) {
        let node = &traversal.tree.nodes[draw.node];
        let input = traversal.input;
        let distance = node.bounds.distance(input.lod_view.eye);
        let px_per_unit = input.lod_view.px_per_unit(distance);
        let is_too_small = node.bounds.size().length() * px_per_unit < input.settings.cull_px;
        if is_too_small || distance > input.draw_distance() {
            return;
        }
        let mut workload =
            geometry_workload(draw.view_mask.count_ones(), 1, proxy.triangles.into());
        let stats = &mut self.stats;
        if draw.view_mask & 1 != 0 {
            workload.pixels = BOX_COVERAGE * silhouette_px(node.bounds, input);
            stats.count += 1;
            stats.members += node.members.len() as u32;
            stats.max_error_px = stats.max_error_px.max(proxy.error * px_per_unit);
            stats.in_transition += u32::from(draw.dither_range[1] < 1.0);
        }
        stats.drawn += workload;
        if stays {
            stats.settled += workload;
        }
        self.proxy_draws.push(draw);
    }

    /// The node may be a proxy while this is at most 1. It is the greater of the proxy's error over
    /// the tolerance, and any member's metric over its last threshold.
    fn error_ratio(&self, traversal: &CutTraversal, id: usize, proxy: ProxyInfo) -> f32 {
        let input = traversal.input;
        let distance = traversal.tree.nodes[id].bounds.distance(input.lod_view.eye);
        let px_per_unit = input.lod_view.px_per_unit(distance);
        let metrics = Vec3::new(
            px_per_unit,
            px_per_unit / input.lod_view.size_px.y,
            1.0 / distance.max(1e-30),
        );
        let of_members = (self.member_ratios[id] * metrics).max_element()
            / (1.0 - input.transition_band().unwrap_or(0.0));
        let of_proxy = ErrorTolerance::of(input.settings).error_ratio(proxy.error * px_per_unit);
        traversal.lod_bias * of_members.max(of_proxy)
    }

    /// This visits every instance, but only when a threshold has changed.
    fn update_member_ratios(&mut self, tree: &Tree, input: &SelectionInput, lod_infos: &[LodInfo]) {
        let last_threshold = |lod_info: &LodInfo| {
            let thresholds = LodThresholds::new(lod_info, input.settings);
            let metric = match thresholds.metric() {
                // The worst visible error among thousands of members would keep every proxy out.
                // A proxy merges finer levels of those members, and its own error counts them.
                Metric::Error if lod_info.error_model == ErrorModel::Visible => Vec3::ZERO,
                Metric::Error => Vec3::X,
                Metric::Size => Vec3::Y * 2.0 * lod_info.radius,
                Metric::Distance => Vec3::Z,
            };
            let last = thresholds.in_use()[thresholds.in_use().len() - 1];
            LastThreshold {
                ratio_per_metric: metric / last,
                follows_scale: thresholds.follows_scale(),
            }
        };
        if lod_infos.iter().map(last_threshold).eq(self.last_thresholds.iter().copied()) {
            return;
        }
        self.last_thresholds.clear();
        self.last_thresholds.extend(lod_infos.iter().map(last_threshold));
        self.member_ratios.resize(tree.nodes.len(), Vec3::ZERO);
        for (id, node) in tree.nodes.iter().enumerate().rev() {
            let members = if node.children.is_empty() { tree.members(node) } else { &[] };
            let of_members = members.iter().map(|&index| {
                let instance = &input.scene.instances[index as usize];
                let last = self.last_thresholds[instance.object as usize];
                last.ratio_per_metric * if last.follows_scale { instance.scale } else { 1.0 }
            });
            let of_children = node.children.iter().map(|&child| self.member_ratios[child]);
            self.member_ratios[id] = of_members.chain(of_children).fold(Vec3::ZERO, Vec3::max);
        }
    }
}

impl CutTraversal<'_> {
    fn with_bias_exponent(self, exponent: i32) -> Self {
        Self { lod_bias: 2f32.sqrt().powi(exponent), ..self }
    }

    fn view_mask(&self, node: &Node) -> u8 {
        frustum_cull(node.bounds.center(), node.bounds.size().length() / 2.0, self.input)
    }
}

fn geometry_workload(copies: u32, instances: usize, triangles: u64) -> Workload {
    Workload {
        instances: copies * instances as u32,
        triangles: u64::from(copies) * triangles,
        ..Workload::default()
    }
}

/// Roughly the pixels that a box covers in the camera's view.
fn silhouette_px(bounds: Aabb, &SelectionInput { view, .. }: &SelectionInput) -> f32 {
    let size = bounds.size();
    let offset = bounds.center() - view.eye;
    let direction = if view.orthographic { view.forward() } else { offset.normalize_or(Vec3::Y) };
    let area = Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y).dot(direction.abs());
    (area * view.px_per_unit(offset.length()).powi(2)).min(view.size_px.element_product())
}
