//! Each point's initial quadrics: the planes of its faces, and the planes that hold borders and
//! seams in place.

use glam::Vec3A;
use rayon::prelude::*;

use super::SourceMesh;
use super::attribute_quadrics::AttributeQuadrics;
use super::quadric::Quadric;
use super::seams::{EdgeKind, for_each_feature_edge};
use super::surface::{PARALLEL_POINTS, WorkingSurface, other_points};
use crate::mesh::weld::TriangleAdjacency;

/// The weight of a border's plane. A border is a silhouette, and with less weight it shrinks faster
/// than the faces beside it sag.
const BORDER_WEIGHT: f32 = 5.0;

pub struct QuadricBuilder<'a> {
    pub source: &'a SourceMesh<'a>,
    pub surface: &'a WorkingSurface,
    pub adjacency: &'a TriangleAdjacency,
    /// The length of a typical edge. Planes are weighted by the geometric mean of their own area
    /// and its square. By area alone, small features go early and raise the maximum error by a
    /// tenth.
    pub edge: f32,
}

impl QuadricBuilder<'_> {
    /// The quadric of a point's faces and open borders, and whether the point is on a border or
    /// non-manifold edge.
    pub fn geometry_quadric(&self, point: u32) -> (Quadric, bool) {
        let mut sum = Quadric::default();
        let mut is_open = false;
        let positions = &self.surface.positions;
        let own = positions[point as usize];
        let mut normal_sum = Vec3A::ZERO;
        for &triangle in self.adjacency.around(point) {
            let [b, c] = other_points(self.surface.triangles[triangle as usize], point);
            let normal = (positions[b as usize] - own).cross(positions[c as usize] - own);
            let length = normal.length().max(1e-18);
            let area = self.weight(triangle, (length / 4.0).sqrt());
            sum += Quadric::square_of(normal / length, 0.0, area);
            sum.area += area;
            normal_sum += normal / length;
        }
        // A fold is only possible where the face normals disagree.
        if normal_sum.length() < 0.85 * self.adjacency.around(point).len() as f32 {
            sum += self.fold_quadric(point);
        }
        for_each_feature_edge(
            self.source,
            self.surface,
            self.adjacency,
            point,
            |half_edge, kind| {
                is_open |= kind >= EdgeKind::NonManifold;
                if kind == EdgeKind::Border {
                    sum += self
                        .edge_plane_quadric(point, half_edge.end, half_edge.triangle)
                        .scaled(BORDER_WEIGHT);
                }
            },
        );
        (sum, is_open)
    }

    /// For each point, what moving it costs its seams and attributes. Both results are empty for a
    /// mesh without either.
    pub fn appearance_quadrics(&self) -> (Vec<Quadric>, AttributeQuadrics) {
        let mut quadrics = Vec::new();
        if self.source.channels.len() > 0 || self.source.mesh.parts.len() > 1 {
            quadrics = self.points().map(|point| self.seam_quadric(point)).collect();
        }
        let attribute_quadrics =
            AttributeQuadrics::new(self.source, self.surface, self.edge, &mut quadrics);
        (quadrics, attribute_quadrics)
    }

    pub fn points(&self) -> impl IndexedParallelIterator<Item = u32> {
        (0..self.surface.positions.len() as u32).into_par_iter().with_min_len(PARALLEL_POINTS)
    }

    /// The quadric that keeps a point's seams in place. Both sides of a seam add to it.
    fn seam_quadric(&self, point: u32) -> Quadric {
        let mut sum = Quadric::default();
        for_each_feature_edge(
            self.source,
            self.surface,
            self.adjacency,
            point,
            |half_edge, kind| {
                let weight = match kind {
                    // A crease's faces hold it already. With a seam's weight, hard-surface models
                    // barely reduce.
                    EdgeKind::Crease => 0.05,
                    EdgeKind::Seam => 0.5,
                    // A change of material is the sharpest line in the picture.
                    EdgeKind::PartBoundary => 4.0,
                    EdgeKind::NonManifold | EdgeKind::Border => return,
                };
                sum += self
                    .edge_plane_quadric(point, half_edge.end, half_edge.triangle)
                    .scaled(weight);
            },
        );
        sum
    }

    /// The quadric that keeps a point's sharp folds in place. A knife edge is nearly a border: its
    /// two faces are almost one plane, in which it could retreat for free.
    fn fold_quadric(&self, point: u32) -> Quadric {
        let side = |&triangle: &u32| {
            let points = self.surface.triangles[triangle as usize];
            let normal = self.surface.normal(points).normalize_or_zero();
            other_points(points, point).map(|end| (end, triangle, normal))
        };
        let mut sides: Vec<_> = self.adjacency.around(point).iter().flat_map(side).collect();
        sides.sort_unstable_by_key(|&(end, triangle, _)| (end, triangle));
        let mut sum = Quadric::default();
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            if let &[(end, triangle, front), (_, _, back)] = edge
                && front.dot(back) < -0.3
            {
                sum +=
                    self.edge_plane_quadric(point, end, triangle).scaled(front.dot(back).powi(2));
            }
        }
        sum
    }

    /// The plane through an edge at right angles to one of its triangles.
    fn edge_plane_quadric(&self, point: u32, end: u32, triangle: u32) -> Quadric {
        let positions = &self.surface.positions;
        let edge = positions[end as usize] - positions[point as usize];
        let normal = self.surface.normal(self.surface.triangles[triangle as usize]);
        let weight = self.weight(triangle, edge.length_squared().max(normal.length()).sqrt());
        Quadric::square_of(edge.cross(normal.normalize_or_zero()).normalize_or_zero(), 0.0, weight)
    }

    /// The weight of a plane that belongs to `triangle` and is about `size` across.
    #[inline]
    fn weight(&self, triangle: u32, size: f32) -> f32 {
        let size = if self.source.has_uniform_weights { self.edge } else { size };
        self.surface.weights[triangle as usize] * self.edge * size
    }
}
