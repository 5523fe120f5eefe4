//! What merging a group of points costs, and where they would best merge.

use glam::Vec3A;

use super::Stop;
use super::collapse::Collapser;
use super::legality::Star;
use super::quadric::Quadric;
use super::surface::corner_of;
use crate::settings::{Operator, VertexPlacement};

/// How strongly a merged point is drawn to the middle of its group. With less, rounding throws it
/// far along a flat neighbourhood; with more, gentle curves lose their optimal placement.
const PULL: f32 = 1e-5;
/// Where all is flat, short edges go first. Ties would otherwise grow one huge fan.
const TIE_BREAK: f32 = 1e-7;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub position: Vec3A,
    pub cost: f32,
}

/// The summed quadric of a group, about its middle.
struct Pooled {
    quadric: Quadric,
    center: Vec3A,
    tie_break: f32,
    /// The point that the others must move to.
    anchor: Option<u32>,
}

impl Collapser<'_> {
    /// The cost of merging a group, if nothing but its locks stands in the way.
    #[inline(always)]
    pub fn estimate(&self, group: &[u32]) -> Result<f32, Stop> {
        let pooled = self.pool(group)?;
        if pooled.anchor.is_none() && self.source.settings.placement == VertexPlacement::Optimal {
            return Ok(pooled.quadric.least(PULL).max(0.0) + pooled.tie_break);
        }
        Ok(self.preferred(group, &pooled).cost)
    }

    /// The cheapest allowed way to merge a group. `star` is left describing the group.
    #[inline(always)]
    pub fn plan(&self, group: &[u32], star: &mut Star) -> Result<Plan, Stop> {
        let pooled = self.pool(group)?;
        star.gather(self, group);
        let mut plan = self.preferred(group, &pooled);
        if star.flips(self, plan.position) {
            let is_free = pooled.anchor.is_none()
                && self.source.settings.placement != VertexPlacement::Midpoint;
            let others = self.endpoints(group, &pooled).filter(|_| is_free);
            let upright = others.filter(|other| !star.flips(self, other.position));
            plan = upright.reduce(Plan::cheaper).ok_or(Stop::Flips)?;
        }
        let lost = star.lost_reach(self, group, plan.position)?;
        plan.cost += pooled.quadric.area * (lost / 2.0).powi(2);
        Ok(plan)
    }

    /// The sum of some of `quadrics`, about `origin`.
    #[inline(always)]
    pub fn sum_about(&self, quadrics: &[Quadric], group: &[u32], origin: Vec3A) -> Quadric {
        let positions = &self.surface.positions;
        let mut sum = quadrics[group[0] as usize].about(origin - positions[group[0] as usize]);
        for &point in &group[1..] {
            sum += quadrics[point as usize].about(origin - positions[point as usize]);
        }
        sum
    }

    #[inline(always)]
    fn pool(&self, group: &[u32]) -> Result<Pooled, Stop> {
        let mut anchor = (self.source.settings.operator == Operator::Vertex).then(|| group[1]);
        let mut sum = Vec3A::ZERO;
        for &point in group {
            sum += self.surface.positions[point as usize];
            if self.surface.locked[point as usize]
                && anchor.replace(point).is_some_and(|other| other != point)
            {
                return Err(Stop::Locked);
            }
        }
        let center = sum * (group.len() as f32).recip();
        let mut quadric = self.sum_about(&self.surface.quadrics, group, center);
        if !self.appearance.is_empty() {
            quadric += self.appearance_of(group, center);
        }
        let spread = self.surface.positions[group[0] as usize].distance_squared(center);
        Ok(Pooled { quadric, center, tie_break: quadric.area * spread * TIE_BREAK, anchor })
    }

    /// The group's own attribute error, and that of the wedges which its dying triangles join.
    fn appearance_of(&self, group: &[u32], origin: Vec3A) -> Quadric {
        let mut sum = self.sum_about(&self.appearance, group, origin);
        for &edge in group.array_windows::<2>().filter(|_| !self.fields.is_empty()) {
            let (mut last, edge) = (None, self.fans.smaller_first(edge));
            for (triangle, points) in self.fan(edge[0]).filter(|(_, t)| t.contains(&edge[1])) {
                let wedges = self.surface.corners[triangle as usize];
                let pair = [wedges[corner_of(points, edge[0])], wedges[corner_of(points, edge[1])]];
                if last.replace(pair) != Some(pair) {
                    sum += self.fields.mismatch(pair, origin);
                }
            }
        }
        sum
    }

    #[inline(always)]
    fn preferred(&self, group: &[u32], pooled: &Pooled) -> Plan {
        if let Some(anchor) = pooled.anchor {
            return pooled.plan_at(self.surface.positions[anchor as usize]);
        }
        let first = match self.source.settings.placement {
            VertexPlacement::Midpoint => return pooled.plan_at(pooled.center),
            VertexPlacement::Endpoint => Plan { position: pooled.center, cost: f32::INFINITY },
            // The pull would leave a corner slightly off, so endpoints still compete.
            VertexPlacement::Optimal => {
                pooled.plan_at(pooled.center + pooled.quadric.minimum(PULL))
            }
        };
        self.endpoints(group, pooled).fold(first, Plan::cheaper)
    }

    #[inline(always)]
    fn endpoints(&self, group: &[u32], pooled: &Pooled) -> impl Iterator<Item = Plan> {
        group.iter().map(|&point| pooled.plan_at(self.surface.positions[point as usize]))
    }
}

impl Pooled {
    #[inline(always)]
    fn plan_at(&self, position: Vec3A) -> Plan {
        Plan { position, cost: self.quadric.at(position - self.center).max(0.0) + self.tie_break }
    }
}

impl Plan {
    #[inline(always)]
    fn cheaper(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
    }
}
