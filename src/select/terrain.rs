//! Cutting a terrain's quadtree into patches, and finding how far each has morphed into its parent.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec3Swizzles};

use super::frustum::frustum_cull;
use super::{Bucket, Budget, ErrorTolerance, Rule, SelectionInput, SelectionStats, Workload};
use crate::lod::terrain::{MORPH_START, NodeId, PATCH_CELLS, Terrain};
use crate::mesh::Aabb;
use crate::settings::Cracks;

/// Under a budget, the LOD bias is this to a power in [`BIAS_EXPONENTS`].
const BIAS_BASE: f32 = 1.09;
const BIAS_EXPONENTS: std::ops::RangeInclusive<i32> = -100..=16;
/// The share of a budget that terrain may take from instances that stand on it.
const SHARE_BESIDE_INSTANCES: f64 = 0.5;
/// A finer cut is taken only if it needs less than this share of the budget, or it would come and
/// go.
const REFINE_BELOW: f64 = 0.95;

/// One instance of the grid of [`PATCH_CELLS`]² cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Patch {
    pub first_sample: UVec2,
    pub level: u32,
    /// How far the patch's skirt hangs down.
    pub skirt: f32,
    /// How far the patch has morphed at its corners, edges and middle, in 255ths: three rows of
    /// three.
    pub north: [u8; 4],
    pub middle: [u8; 4],
    pub south: [u8; 4],
}

#[derive(Default)]
pub struct TerrainSelector {
    /// The patches of each view in turn, roughly nearest first.
    pub patches: Vec<Patch>,
    /// One bucket for each view that has any patches.
    pub buckets: Vec<Bucket>,
    has_skirts: bool,
    /// The cut's nodes, each with the mask of the views that draw it.
    nodes: Vec<(NodeId, u8)>,
    bias_exponent: i32,
}

/// The inputs of one traversal of the quadtree.
#[derive(Clone, Copy)]
struct TerrainTraversal<'a> {
    terrain: &'a Terrain,
    input: &'a SelectionInput<'a>,
    cracks: Cracks,
    rule: Rule,
}

impl TerrainSelector {
    pub fn select(
        &mut self,
        terrain: &Terrain,
        input: &SelectionInput,
        cracks: Cracks,
    ) -> SelectionStats {
        self.has_skirts = cracks == Cracks::Skirts;
        let mut traversal = TerrainTraversal { terrain, input, cracks, rule: input.rule };
        if let Rule::Budget(budget, _) = input.rule {
            self.fit_bias_to_budget(traversal, budget);
        }
        if input.rule.is_predictive() {
            traversal = traversal.with_bias_exponent(self.bias_exponent);
        }
        let workload = self.cut(traversal);
        self.fill_patches(traversal);
        self.stats(traversal, workload)
    }

    fn fit_bias_to_budget(&mut self, traversal: TerrainTraversal, budget: Budget) {
        let is_shared = !traversal.input.scene.instances.is_empty();
        let geometry_budget = budget.for_geometry(traversal.input.view)
            * if is_shared { SHARE_BESIDE_INSTANCES } else { 1.0 };
        let mut exponent = self.bias_exponent;
        let mut share_needed = |exponent| {
            budget.model.geometry(self.cut(traversal.with_bias_exponent(exponent)))
                / geometry_budget
        };
        while exponent > *BIAS_EXPONENTS.start() && share_needed(exponent) > 1.0 {
            exponent -= 1;
        }
        while exponent < *BIAS_EXPONENTS.end() && share_needed(exponent + 1) < REFINE_BELOW {
            exponent += 1;
        }
        self.bias_exponent = exponent;
    }

    fn cut(&mut self, traversal: TerrainTraversal) -> Workload {
        self.nodes.clear();
        traversal.visit(traversal.terrain.root(), &mut self.nodes);
        let instances: u32 = self.nodes.iter().map(|(_, view_mask)| view_mask.count_ones()).sum();
        let triangles = u64::from(instances) * u64::from(self.triangles_per_patch());
        Workload { instances, triangles, ..Workload::default() }
    }

    pub fn triangles_per_patch(&self) -> u32 {
        2 * (PATCH_CELLS + 2 * u32::from(self.has_skirts)).pow(2)
    }

    fn fill_patches(&mut self, traversal: TerrainTraversal) {
        let Self { patches, buckets, nodes, .. } = self;
        patches.clear();
        buckets.clear();
        for view in 0..=traversal.input.cascades.len() {
            let first = patches.len() as u32;
            let seen = nodes.iter().filter(|(_, view_mask)| view_mask >> view & 1 != 0);
            patches.extend(seen.map(|&(node, _)| traversal.patch(node)));
            let instances = first..patches.len() as u32;
            buckets.extend((!instances.is_empty()).then(|| Bucket {
                view,
                instances,
                ..Bucket::default()
            }));
        }
    }

    /// Completes the statistics of the cut, whose workload lacks its pixels.
    fn stats(&self, traversal: TerrainTraversal, drawn: Workload) -> SelectionStats {
        let terrain = traversal.terrain;
        let SelectionInput { view, lod_view, .. } = traversal.input;
        let mut stats =
            SelectionStats { drawn, draws: self.buckets.len() as u32, ..SelectionStats::default() };
        for &(node, _) in self.nodes.iter().filter(|(_, view_mask)| view_mask & 1 != 0) {
            let (error, bounds) = terrain.error_and_bounds(node);
            let error_px = error * lod_view.px_per_unit(bounds.distance(lod_view.eye));
            let to_eye = view.eye - bounds.center();
            let slant =
                if view.orthographic { view.forward() } else { to_eye.normalize_or_zero() }.y.abs();
            let scale = view.px_per_unit(to_eye.length().max(bounds.size().x));
            stats.drawn.pixels += bounds.size().xz().element_product() * scale * scale * slant;
            stats.max_error_px = stats.max_error_px.max(error_px);
            stats.can_refine |= error > 0.0;
            stats.can_coarsen |= node != terrain.root();
            stats.patches += 1;
        }
        stats.drawn = stats.drawn.without_overdraw(view);
        stats.settled = stats.drawn;
        stats
    }
}

impl TerrainTraversal<'_> {
    fn with_bias_exponent(self, exponent: i32) -> Self {
        Self { rule: Rule::Thresholds { lod_bias: BIAS_BASE.powi(exponent) }, ..self }
    }

    /// From 0 to 1. Above 0 the node is split, and at 1 its children have morphed into their own
    /// shape.
    fn refinement(&self, node: NodeId) -> f32 {
        let SelectionInput { lod_view, settings, .. } = self.input;
        let (refinement, is_split) = match self.rule {
            Rule::Thresholds { lod_bias } => {
                let (error, bounds) = self.terrain.saturated(node);
                let error_px = error * lod_view.px_per_unit(bounds.distance(lod_view.eye));
                let ratio =
                    ErrorTolerance::of(settings).with_lod_bias(lod_bias).error_ratio(error_px);
                ((ratio - MORPH_START) / (1.0 - MORPH_START), ratio > 1.0)
            }
            Rule::ForcedLevel(level) => (node.level as f32 - level, node.level as f32 > level),
            Rule::Budget(..) | Rule::ValueThreshold(..) => {
                unreachable!("a budget becomes a threshold first")
            }
        };
        if self.cracks == Cracks::Morph { refinement.clamp(0.0, 1.0) } else { f32::from(is_split) }
    }

    fn visit(&self, node: NodeId, nodes: &mut Vec<(NodeId, u8)>) {
        let Aabb { min, max } = self.terrain.error_and_bounds(node).1;
        let center = min.midpoint(max);
        let view_mask = frustum_cull(center, min.distance(max) / 2.0, self.input);
        if view_mask == 0 {
            return;
        } else if node.level == 0 || self.refinement(node) == 0.0 {
            return nodes.push((node, view_mask));
        }
        let is_past =
            |axis: usize| self.input.view.eye[axis].total_cmp(&center[axis]) == Ordering::Greater;
        let nearest = u32::from(is_past(0)) + 2 * u32::from(is_past(2));
        for child in
            (0..4).map(|index| node.child(index ^ nearest)).filter(|&c| self.terrain.has(c))
        {
            self.visit(child, nodes);
        }
    }

    /// An edge or a corner takes the greatest morph of the nodes that share it, so that they meet.
    /// A coarser neighbour counts as fully morphed children, and beside a finer one nothing morphs.
    fn patch(&self, node: NodeId) -> Patch {
        let morph = |x: i32, y: i32| {
            let near = node.at.checked_add_signed(IVec2::new(x, y)).map(|at| NodeId { at, ..node });
            let parent = near.filter(|&near| self.terrain.has(near)).map(NodeId::parent);
            let parent = parent.filter(|&parent| self.terrain.has(parent));
            parent.map_or(0, |parent| (255.0 * (1.0 - self.refinement(parent))).round() as u8)
        };
        let joins = matches!(self.cracks, Cracks::Morph | Cracks::Stitch);
        let around = [-1, 0, 1].map(|y| [-1, 0, 1].map(|x| if joins { morph(x, y) } else { 0 }));
        // Each row's fourth byte only pads it to a vertex format.
        let [north, middle, south] = [0, 1, 2].map(|y| {
            [0, 1, 2, 1].map(|x| around[y][x].max(around[y][1]).max(around[1][x]).max(around[1][1]))
        });
        // A gap is no higher than the errors of its two sides together. Even at no error, the
        // rasteriser leaves pinholes where a vertex lies on another patch's edge.
        let widest = Some(node.parent()).filter(|&parent| self.terrain.has(parent)).unwrap_or(node);
        let cell = self.terrain.field.spacing.min_element() * node.step() as f32;
        let skirt = 2.0 * self.terrain.saturated(widest).0 + cell / 8.0;
        Patch { first_sample: node.first_sample(), level: node.level, skirt, north, middle, south }
    }
}
