//! The one step that every operator makes: merging a few points into one.

use glam::Vec3A;
use rayon::prelude::*;

use super::fields::Fields;
use super::lineage::Lineage;
use super::quadric::Quadric;
use super::seams::{EdgeKind, for_each_special_edge};
use super::surface::{DEAD, Surface, corner_of};
use super::{Source, Stop};
use crate::mesh::weld::{Fans, Sets};
use crate::settings::{Operator, VertexPlacement};

/// Fewer points than this are not worth handing to another thread.
pub const PARALLEL_POINTS: usize = 512;

/// A surface during one round of collapses.
pub struct Collapser<'a> {
    pub source: &'a Source<'a>,
    pub surface: Surface,
    /// These may still list dead triangles.
    fans: Fans,
    /// For each point, the cost of moving it to its seams and attributes. Empty without any.
    appearance: Vec<Quadric>,
    fields: Fields,
    /// For each point, whether some edge there may lack its opposite.
    pub is_open: Vec<bool>,
    /// For each point, the one that it was merged into, or itself.
    successors: Vec<u32>,
    wedges: Sets,
    /// Each removed point and the one that took it in, in the order of the collapses.
    merges: Vec<[u32; 2]>,
    pub live_triangles: usize,
    scratch: Vec<u32>,
}

/// Where a group of points would merge, and at what cost.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub position: Vec3A,
    pub cost: f32,
}

/// The summed quadric of a group, about its first point.
struct Pooled {
    quadric: Quadric,
    origin: Vec3A,
    /// From the origin.
    center: Vec3A,
    /// The summed squared distances from the first point to the others.
    spread: f32,
    /// The point that the others must move to.
    anchor: Option<u32>,
}

impl<'a> Collapser<'a> {
    pub fn new(source: &'a Source<'a>, mut surface: Surface) -> Self {
        let count = surface.positions.len();
        let fans = Fans::new(count, &surface.triangles);
        let mut quadrics = std::mem::take(&mut surface.quadrics);
        if quadrics.is_empty() || 0.0f32 > 0.0 {
            let points = (0..count as u32).into_par_iter().with_min_len(PARALLEL_POINTS);
            quadrics = points.map(|point| shape_quadric(source, &surface, &fans, point)).collect();
        }
        surface.quadrics = quadrics;
        let has_appearance = source.channels.len() > 0 || surface.wedge_names.len() > count;
        let mut appearance = vec![Quadric::default(); if has_appearance { count } else { 0 }];
        let fields = Fields::new(source, &surface, &mut appearance);
        let special_edges = |point: u32| {
            let (mut is_open, mut seams) = (false, Quadric::default());
            for_each_special_edge(source, &surface, &fans, point, |spoke, kind| {
                is_open |= kind >= EdgeKind::Tangle;
                let weight = match kind {
                    EdgeKind::Crease => 0.05f32,
                    EdgeKind::Seam => 0.5f32,
                    EdgeKind::Tangle | EdgeKind::Border => return,
                };
                seams +=
                    edge_quadric(source, &surface, point, spoke.end, spoke.triangle).scaled(weight);
            });
            (is_open, seams)
        };
        let points = (0..count as u32).into_par_iter().with_min_len(PARALLEL_POINTS);
        let is_open = if has_appearance {
            let add_seams = |(point, quadric): (u32, &mut Quadric)| {
                let (is_open, seams) = special_edges(point);
                *quadric += seams;
                is_open
            };
            points.zip(&mut appearance).map(add_seams).collect()
        } else {
            points.map(|point| special_edges(point).0).collect()
        };
        Self {
            source,
            fans,
            appearance,
            fields,
            is_open,
            successors: (0..count as u32).collect(),
            wedges: Sets::new(surface.wedge_names.len()),
            merges: Vec::new(),
            live_triangles: surface.triangles.len(),
            scratch: Vec::new(),
            surface,
        }
    }

    /// The live triangles around a point, by number and as points.
    #[inline]
    pub fn fan(&self, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> + Clone {
        let triangles = self.fans.around(point).iter();
        triangles.map(|&t| (t, self.surface.triangles[t as usize])).filter(|(_, t)| t[0] != DEAD[0])
    }

    /// The point that stands for this one now.
    pub fn successor(&self, mut point: u32) -> u32 {
        while self.successors[point as usize] != point {
            point = self.successors[point as usize];
        }
        point
    }

    /// The cost of merging a group, if nothing but its locks stands in the way.
    #[inline]
    pub fn estimate(&self, group: &[u32]) -> Result<f32, Stop> {
        let pooled = self.pool(group)?;
        Ok(self.preferred(group, &pooled).cost)
    }

    /// The cheapest allowed way to merge a group.
    #[inline]
    pub fn plan(&self, group: &[u32]) -> Result<Plan, Stop> {
        let pooled = self.pool(group)?;
        let mut plan = self.preferred(group, &pooled);
        let is_free = pooled.anchor.is_none();
        let placement = self.source.settings.placement;
        // The pull of `minimum` would leave corners and straight seams slightly off.
        if is_free && placement == VertexPlacement::Optimal {
            plan = self
                .endpoints(group, &pooled)
                .fold(plan, |a, b| if b.cost < a.cost { b } else { a });
        }
        if self.flips(group, plan.position) {
            let may_differ = is_free && placement != VertexPlacement::Midpoint;
            let others = self.endpoints(group, &pooled).filter(|_| may_differ);
            let upright = others.filter(|other| !self.flips(group, other.position));
            plan = upright.min_by(|a, b| a.cost.total_cmp(&b.cost)).ok_or(Stop::Flips)?;
        }
        let lost = self.lost_reach(group, plan.position)?;
        if lost > 0.0 {
            plan.cost += pooled.cost_of(pooled.quadric.area * lost * lost * 0.25f32);
        }
        Ok(plan)
    }

    /// Merges a group at a position, and returns the point that is left.
    #[inline]
    pub fn apply(&mut self, group: &[u32], position: Vec3A) -> u32 {
        // The survivor's name leads back to the source, which should be near.
        let remoteness = |&point: &u32| match self.surface.locked[point as usize] {
            true => 0,
            false => {
                self.surface.positions[point as usize].distance_squared(position).to_bits() + 1
            }
        };
        let kept = group.iter().copied().min_by_key(remoteness).unwrap_or(group[0]);
        let pooled = |quadrics: &[Quadric]| self.sum_about(quadrics, group, position);
        let shape = pooled(&self.surface.quadrics);
        if !self.appearance.is_empty() {
            self.appearance[kept as usize] = pooled(&self.appearance);
        }
        self.surface.quadrics[kept as usize] = shape;
        self.surface.positions[kept as usize] = position;
        for &point in group.iter().filter(|&&point| point != kept) {
            self.merge(point, kept);
        }
        kept
    }

    /// Ends the round. The result says whether anything was merged.
    pub fn finish(mut self, lineage: &mut Lineage) -> (Surface, bool) {
        let wedge_into = std::mem::take(&mut self.wedges).into_names();
        if !self.fields.is_empty() {
            self.settle_values(&wedge_into);
        }
        if self.fields.is_empty() {
            let wedges = self.surface.corners.as_flattened_mut().iter_mut();
            wedges.for_each(|wedge| *wedge = wedge_into[*wedge as usize]);
        }
        lineage.record(&self.surface, &self.merges, &wedge_into);
        (self.surface.compacted(), !self.merges.is_empty())
    }

    #[inline]
    fn pool(&self, group: &[u32]) -> Result<Pooled, Stop> {
        let origin = self.surface.positions[group[0] as usize];
        let mut anchor = (self.source.settings.operator == Operator::Vertex).then(|| group[1]);
        for &point in group.iter().filter(|&&point| self.surface.locked[point as usize]) {
            if anchor.replace(point).is_some_and(|other| other != point) {
                return Err(Stop::Locked);
            }
        }
        let mut quadric = self.surface.quadrics[group[0] as usize];
        let (mut center, mut spread) = (Vec3A::ZERO, 0.0);
        for &point in &group[1..] {
            let offset = self.surface.positions[point as usize] - origin;
            quadric += self.surface.quadrics[point as usize].about(-offset);
            center += offset;
            spread += offset.length_squared();
        }
        if !self.appearance.is_empty() {
            quadric += self.appearance_of(group, origin);
        }
        Ok(Pooled { quadric, origin, center: center / group.len() as f32, spread, anchor })
    }

    /// The group's own attribute error, and that of the wedges which its dying triangles join.
    fn appearance_of(&self, group: &[u32], origin: Vec3A) -> Quadric {
        let mut sum = self.sum_about(&self.appearance, group, origin);
        for (index, &point) in group.iter().enumerate().skip(1).filter(|_| !self.fields.is_empty())
        {
            let mut last = None;
            for (triangle, points) in self.fan(group[index - 1]).filter(|(_, t)| t.contains(&point))
            {
                let wedges = self.surface.corners[triangle as usize];
                let pair = [group[index - 1], point].map(|point| wedges[corner_of(points, point)]);
                if last.replace(pair) != Some(pair) {
                    sum += self.fields.mismatch(pair, origin);
                }
            }
        }
        sum
    }

    #[inline]
    fn sum_about(&self, quadrics: &[Quadric], group: &[u32], origin: Vec3A) -> Quadric {
        let moved =
            |p: u32| quadrics[p as usize].about(origin - self.surface.positions[p as usize]);
        group[1..].iter().fold(moved(group[0]), |sum, &point| sum + moved(point))
    }

    #[inline]
    fn preferred(&self, group: &[u32], pooled: &Pooled) -> Plan {
        if let Some(anchor) = pooled.anchor {
            return pooled.plan_at(self.surface.positions[anchor as usize]);
        }
        match self.source.settings.placement {
            VertexPlacement::Optimal => {
                pooled.plan_at(pooled.origin + pooled.quadric.minimum(pooled.center, 1e-4f32))
            }
            VertexPlacement::Midpoint => pooled.plan_at(pooled.origin + pooled.center),
            VertexPlacement::Endpoint => {
                let cheapest =
                    self.endpoints(group, pooled).min_by(|a, b| a.cost.total_cmp(&b.cost));
                cheapest.expect("a group has points")
            }
        }
    }

    #[inline]
    fn endpoints(&self, group: &[u32], pooled: &Pooled) -> impl Iterator<Item = Plan> {
        group.iter().map(|&point| pooled.plan_at(self.surface.positions[point as usize]))
    }

    /// Hands a point's triangles to `kept`. Those that had both die, and join their two wedges.
    #[inline]
    fn merge(&mut self, point: u32, kept: u32) {
        let mut fan = std::mem::take(&mut self.scratch);
        fan.clear();
        for index in 0..self.fans.around(point).len() {
            let triangle = self.fans.around(point)[index] as usize;
            let points = self.surface.triangles[triangle];
            if points.contains(&kept) {
                let wedges = self.surface.corners[triangle];
                self.merge_wedges([point, kept].map(|p| wedges[corner_of(points, p)]), kept);
                self.surface.triangles[triangle] = DEAD;
                self.live_triangles -= 1;
            } else if points[0] != DEAD[0] {
                self.surface.triangles[triangle][corner_of(points, point)] = kept;
                fan.push(triangle as u32);
            }
        }
        fan.extend(self.fan(kept).map(|(triangle, _)| triangle));
        if !self.fields.is_empty() {
            for &triangle in &fan {
                let corner = corner_of(self.surface.triangles[triangle as usize], kept);
                let wedge = &mut self.surface.corners[triangle as usize][corner];
                *wedge = self.wedges.find(*wedge);
            }
        }
        self.fans.set(kept, &fan);
        self.fans.set(point, &[]);
        self.scratch = fan;
        self.is_open[kept as usize] |= self.is_open[point as usize];
        self.successors[point as usize] = kept;
        self.merges.push([point, kept]);
    }

    #[inline]
    fn merge_wedges(&mut self, wedges: [u32; 2], at: u32) {
        let [wedge, into] = wedges.map(|wedge| self.wedges.find(wedge));
        if wedge != into {
            self.wedges.merge(wedge, into);
            if !self.fields.is_empty() {
                let position = self.surface.positions[at as usize];
                self.appearance[at as usize] += self.fields.mismatch([wedge, into], position);
                self.fields.merge(wedge, into);
            }
        }
    }

    /// Gives each wedge its field's values at its point. Normals and colours stay between those
    /// that were merged, since a steep gradient extrapolates to nonsense.
    fn settle_values(&mut self, wedge_into: &[u32]) {
        let (surface, channels) = (&mut self.surface, &self.source.channels);
        let (width, shading) = (channels.len(), channels.shading());
        let (mut least, mut most) = (surface.values.clone(), surface.values.clone());
        for (wedge, &into) in wedge_into.iter().enumerate() {
            for k in shading.clone() {
                let (value, slot) = (surface.values[wedge * width + k], into as usize * width + k);
                (least[slot], most[slot]) = (least[slot].min(value), most[slot].max(value));
            }
        }
        let mut is_settled = vec![false; wedge_into.len()];
        let live = surface.triangles.iter().zip(&surface.corners).filter(|(t, _)| **t != DEAD);
        for (&point, &wedge) in live.flat_map(|(points, wedges)| points.iter().zip(wedges)) {
            if std::mem::replace(&mut is_settled[wedge as usize], true)
                || surface.locked[point as usize]
            {
                continue;
            }
            let values = self.fields.values_at(wedge, surface.positions[point as usize]);
            for (k, value) in values.enumerate() {
                let slot = wedge as usize * width + k;
                let is_bounded = shading.contains(&k);
                surface.values[slot] =
                    if is_bounded { value.max(least[slot]).min(most[slot]) } else { value };
            }
        }
    }
}

impl Pooled {
    #[inline]
    fn plan_at(&self, position: Vec3A) -> Plan {
        // Where all is flat, short edges go first. Ties would otherwise grow one huge fan.
        let tie_break = self.quadric.area * self.spread * 1e-8f32;
        let error = self.quadric.at(position - self.origin).max(0.0) + tie_break;
        Plan { position, cost: self.cost_of(error) }
    }

    #[inline]
    fn cost_of(&self, error: f32) -> f32 {
        let alpha = 0.5f32;
        let area = self.quadric.area.max(1e-30);
        if alpha == 0.5 { error / area.sqrt() } else { error / area.powf(alpha) }
    }
}

/// The planes of a point's faces, and planes that stand on its open borders.
fn shape_quadric(source: &Source, surface: &Surface, fans: &Fans, point: u32) -> Quadric {
    let mut sum = Quadric::default();
    for &triangle in fans.around(point) {
        let normal = surface.normal(surface.triangles[triangle as usize]);
        let length = normal.length();
        if length > 1e-18 {
            let mut area = source.weight(surface.origins[triangle as usize]) * length / 2.0;
            if 0.0f32 > 0.0 {
                area = area.sqrt() * 0.005;
            }
            sum += Quadric::square_of(normal / length, 0.0, area);
            sum.area += area;
        }
    }
    for_each_special_edge(source, surface, fans, point, |spoke, kind| {
        if kind == EdgeKind::Border {
            sum += edge_quadric(source, surface, point, spoke.end, spoke.triangle).scaled(2.0f32);
        }
    });
    sum
}

/// The plane through an edge at right angles to one of its triangles.
fn edge_quadric(
    source: &Source,
    surface: &Surface,
    point: u32,
    end: u32,
    triangle: u32,
) -> Quadric {
    let edge = surface.positions[end as usize] - surface.positions[point as usize];
    let normal = surface.normal(surface.triangles[triangle as usize]);
    let weight = source.weight(surface.origins[triangle as usize])
        * edge.length_squared().max(normal.length());
    Quadric::square_of(edge.cross(normal.normalize_or_zero()).normalize_or_zero(), 0.0, weight)
}
