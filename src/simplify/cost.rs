//! The quadric cost of a collapse, and the placement of the merged point.

use glam::{Vec3A, Vec4};

use super::StopReason;
use super::collapse::Collapser;
use super::quadric::Quadric;
use super::star::Star;
use super::surface::corner_of;
use crate::settings::{Operator, VertexPlacement};

/// How strongly a merged point is drawn to the middle of its group. With less, rounding throws it
/// far along a flat neighbourhood; with more, gentle curves lose their optimal placement.
const REGULARIZATION: f32 = 1e-5;
/// Makes short edges go first in flat regions, where equal costs would grow one huge fan.
const TIE_BREAK: f32 = 1e-7;

/// The most triangles on one edge whose wedges are costed. A non-manifold edge may have thousands.
const MAX_EDGE_TRIANGLES: usize = 16;

/// Where a collapse puts the merged point, and what that costs.
#[derive(Clone, Copy, Debug)]
pub struct CollapsePlan {
    pub position: Vec3A,
    pub cost: f32,
}

/// A collapse's cost before the last step, which is taken for four at once: the minimum of `quadric`
/// is added to `fixed`.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    quadric: Quadric,
    fixed: f32,
}

impl Estimate {
    /// A cost that is already known. A rejected collapse costs infinity.
    #[inline(always)]
    pub fn of(plan: Result<CollapsePlan, StopReason>) -> Self {
        Self { quadric: Quadric::default(), fixed: plan.map_or(f32::INFINITY, |plan| plan.cost) }
    }

    #[inline(always)]
    pub fn costs([a, b, c, d]: &[Self; 4]) -> Vec4 {
        let quadrics = [&a.quadric, &b.quadric, &c.quadric, &d.quadric];
        let least = Quadric::min_values(quadrics, REGULARIZATION).max(Vec4::ZERO);
        least + Vec4::new(a.fixed, b.fixed, c.fixed, d.fixed)
    }
}

/// The summed quadric of a group of points, about their centroid.
struct GroupQuadric {
    quadric: Quadric,
    center: Vec3A,
    tie_break: f32,
    /// The point that the others must move to: a locked one, or the target of a vertex collapse.
    anchor: Option<u32>,
}

impl Collapser<'_> {
    /// The cost of merging a group, checking only its locks and no other rule of legality.
    #[inline(always)]
    pub fn estimate(&self, group: &[u32]) -> Estimate {
        let is_optimal = self.source.settings.placement == VertexPlacement::Optimal;
        match self.sum_group_quadrics(group) {
            Ok(GroupQuadric { quadric, tie_break, anchor: None, .. }) if is_optimal => {
                Estimate { quadric, fixed: tie_break }
            }
            other => Estimate::of(other.map(|summed| self.preferred_placement(group, &summed))),
        }
    }

    /// The cheapest legal placement for merging a group. `star` is left holding the group's
    /// triangles.
    #[inline(always)]
    pub fn plan(&self, group: &[u32], star: &mut Star) -> Result<CollapsePlan, StopReason> {
        let summed = self.sum_group_quadrics(group)?;
        if let &[tip, base] = group
            && summed.anchor.is_none_or(|anchor| anchor == base)
            && star.gather_fins(self, tip, base)
        {
            return Ok(summed.plan_at(self.surface.positions[base as usize]));
        }
        star.gather(&self.surface, &self.adjacency, group);
        let mut plan = self.preferred_placement(group, &summed);
        if star.flips(self, plan.position) {
            let is_free = summed.anchor.is_none()
                && self.source.settings.placement != VertexPlacement::Midpoint;
            let others = self.endpoints(group, &summed).filter(|_| is_free);
            let unflipped = others.filter(|other| !star.flips(self, other.position));
            plan = unflipped.reduce(CollapsePlan::cheaper).ok_or(StopReason::Flips)?;
        }
        let lost = star.vanishing_extent(self, group, plan.position)?;
        plan.cost += summed.quadric.area * (lost / 2.0).powi(2);
        Ok(plan)
    }

    /// The sum of the `quadrics` of a group's points, about `origin`.
    #[inline(always)]
    pub fn sum_about(&self, quadrics: &[Quadric], group: &[u32], origin: Vec3A) -> Quadric {
        let positions = &self.surface.positions;
        let mut sum = quadrics[group[0] as usize].recentered(origin - positions[group[0] as usize]);
        for &point in &group[1..] {
            sum += quadrics[point as usize].recentered(origin - positions[point as usize]);
        }
        sum
    }

    #[inline(always)]
    fn sum_group_quadrics(&self, group: &[u32]) -> Result<GroupQuadric, StopReason> {
        let mut anchor = (self.source.settings.operator == Operator::Vertex).then(|| group[1]);
        let mut sum = Vec3A::ZERO;
        for &point in group {
            sum += self.surface.positions[point as usize];
            if self.surface.locked[point as usize]
                && anchor.replace(point).is_some_and(|other| other != point)
            {
                return Err(StopReason::Locked);
            }
        }
        let center = sum * (group.len() as f32).recip();
        let mut quadric = self.sum_about(&self.surface.quadrics, group, center);
        if !self.appearance.is_empty() {
            quadric += self.group_appearance_quadric(group, center);
        }
        let spread = self.surface.positions[group[0] as usize].distance_squared(center);
        Ok(GroupQuadric { quadric, center, tie_break: quadric.area * spread * TIE_BREAK, anchor })
    }

    /// The group's appearance quadrics, plus the error of merging the wedges that its collapsing
    /// triangles join.
    fn group_appearance_quadric(&self, group: &[u32], origin: Vec3A) -> Quadric {
        let mut sum = self.sum_about(&self.appearance, group, origin);
        for &edge in group.array_windows::<2>().filter(|_| !self.attribute_quadrics.is_empty()) {
            let mut last = None;
            let edge = self.adjacency.smaller_first(edge);
            let on_edge = self.fan(edge[0]).filter(|(_, t)| t.contains(&edge[1]));
            for (triangle, points) in on_edge.take(MAX_EDGE_TRIANGLES) {
                let wedges = self.surface.triangle_wedges[triangle as usize];
                let pair = [wedges[corner_of(points, edge[0])], wedges[corner_of(points, edge[1])]];
                if last.replace(pair) != Some(pair) {
                    sum += self.attribute_quadrics.merge_error(pair, origin);
                }
            }
        }
        sum
    }

    /// The placement that the settings ask for, before any check for flipped faces.
    #[inline(always)]
    fn preferred_placement(&self, group: &[u32], summed: &GroupQuadric) -> CollapsePlan {
        if let Some(anchor) = summed.anchor {
            return summed.plan_at(self.surface.positions[anchor as usize]);
        }
        let first = match self.source.settings.placement {
            VertexPlacement::Midpoint => return summed.plan_at(summed.center),
            VertexPlacement::Endpoint => {
                CollapsePlan { position: summed.center, cost: f32::INFINITY }
            }
            // Regularisation would leave a sharp corner slightly off, so the endpoints still
            // compete.
            VertexPlacement::Optimal => {
                summed.plan_at(summed.center + summed.quadric.minimizer(REGULARIZATION))
            }
        };
        self.endpoints(group, summed).fold(first, CollapsePlan::cheaper)
    }

    #[inline(always)]
    fn endpoints(
        &self,
        group: &[u32],
        summed: &GroupQuadric,
    ) -> impl Iterator<Item = CollapsePlan> {
        group.iter().map(|&point| summed.plan_at(self.surface.positions[point as usize]))
    }
}

impl GroupQuadric {
    #[inline(always)]
    fn plan_at(&self, position: Vec3A) -> CollapsePlan {
        CollapsePlan {
            position,
            cost: self.quadric.evaluate(position - self.center).max(0.0) + self.tie_break,
        }
    }
}

impl CollapsePlan {
    #[inline(always)]
    fn cheaper(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
    }
}
