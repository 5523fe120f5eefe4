//! The planes that each point starts with: its faces, and those that hold borders and seams.

use glam::Vec3A;
use rayon::prelude::*;

use super::Source;
use super::fields::Fields;
use super::quadric::Quadric;
use super::seams::{EdgeKind, for_each_special_edge};
use super::surface::{PARALLEL_POINTS, Surface, others};
use crate::mesh::weld::Fans;

/// A border is an outline. With less weight, a rim shrinks faster than the faces beside it sag.
const BORDER_WEIGHT: f32 = 5.0;

pub struct Planes<'a> {
    pub source: &'a Source<'a>,
    pub surface: &'a Surface,
    pub fans: &'a Fans,
    /// A typical edge. Planes count by the geometric mean of their own size and this: by area
    /// alone, small features go early and raise the maximum error by a tenth.
    pub edge: f32,
}

impl Planes<'_> {
    /// The quadric of a point's faces and open borders, and whether some edge there may lack
    /// its opposite.
    pub fn of_shape(&self, point: u32) -> (Quadric, bool) {
        let (mut sum, mut is_open) = (Quadric::default(), false);
        let positions = &self.surface.positions;
        let own = positions[point as usize];
        let mut facing = Vec3A::ZERO;
        for &triangle in self.fans.around(point) {
            let [b, c] = others(self.surface.triangles[triangle as usize], point);
            let normal = (positions[b as usize] - own).cross(positions[c as usize] - own);
            let length = normal.length().max(1e-18);
            let area = self.weight(triangle, (length / 4.0).sqrt());
            sum += Quadric::square_of(normal / length, 0.0, area);
            sum.area += area;
            facing += normal / length;
        }
        // Only where the faces disagree is it worth looking at each edge.
        if facing.length() < 0.85 * self.fans.around(point).len() as f32 {
            sum += self.of_folds(point);
        }
        for_each_special_edge(self.source, self.surface, self.fans, point, |spoke, kind| {
            is_open |= kind >= EdgeKind::Tangle;
            if kind == EdgeKind::Border {
                sum += self.across(point, spoke.end, spoke.triangle).scaled(BORDER_WEIGHT);
            }
        });
        (sum, is_open)
    }

    /// For each point, what moving it costs its seams and attributes. Empty without any.
    pub fn of_appearance(&self) -> (Vec<Quadric>, Fields) {
        let mut quadrics = Vec::new();
        if self.source.channels.len() > 0 || self.source.mesh.parts.len() > 1 {
            quadrics = self.points().map(|point| self.of_seams(point)).collect();
        }
        let fields = Fields::new(self.source, self.surface, self.edge, &mut quadrics);
        (quadrics, fields)
    }

    pub fn points(&self) -> impl IndexedParallelIterator<Item = u32> {
        (0..self.surface.positions.len() as u32).into_par_iter().with_min_len(PARALLEL_POINTS)
    }

    /// The quadric that keeps a point's seams in place. Both sides of a seam add to it.
    fn of_seams(&self, point: u32) -> Quadric {
        let mut sum = Quadric::default();
        for_each_special_edge(self.source, self.surface, self.fans, point, |spoke, kind| {
            let weight = match kind {
                // Its faces hold a crease already. Held like a seam, hard surfaces barely reduce.
                EdgeKind::Crease => 0.05,
                EdgeKind::Seam => 0.5,
                // A change of material is the sharpest line in the picture.
                EdgeKind::Junction => 4.0,
                EdgeKind::Tangle | EdgeKind::Border => return,
            };
            sum += self.across(point, spoke.end, spoke.triangle).scaled(weight);
        });
        sum
    }

    /// A knife edge is nearly a border: its two faces are almost one plane, in which it could
    /// retreat for free.
    fn of_folds(&self, point: u32) -> Quadric {
        let side = |&triangle: &u32| {
            let points = self.surface.triangles[triangle as usize];
            let normal = self.surface.normal(points).normalize_or_zero();
            others(points, point).map(|end| (end, triangle, normal))
        };
        let mut sides: Vec<_> = self.fans.around(point).iter().flat_map(side).collect();
        sides.sort_unstable_by_key(|&(end, triangle, _)| (end, triangle));
        let mut sum = Quadric::default();
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            if let &[(end, triangle, front), (_, _, back)] = edge
                && front.dot(back) < -0.3
            {
                sum += self.across(point, end, triangle).scaled(front.dot(back).powi(2));
            }
        }
        sum
    }

    /// The plane through an edge at right angles to one of its triangles.
    fn across(&self, point: u32, end: u32, triangle: u32) -> Quadric {
        let positions = &self.surface.positions;
        let edge = positions[end as usize] - positions[point as usize];
        let normal = self.surface.normal(self.surface.triangles[triangle as usize]);
        let weight = self.weight(triangle, edge.length_squared().max(normal.length()).sqrt());
        Quadric::square_of(edge.cross(normal.normalize_or_zero()).normalize_or_zero(), 0.0, weight)
    }

    /// Of a plane that stands on this triangle, and is about `size` across.
    #[inline]
    fn weight(&self, triangle: u32, size: f32) -> f32 {
        let size = if self.source.weighs_evenly { self.edge } else { size };
        self.source.weight(self.surface.origins[triangle as usize]) * self.edge * size
    }
}
