//! The mesh that is being simplified, as flat arrays in normalised space.

use glam::Vec3A;

use super::SourceMesh;
use super::quadric::Quadric;
use crate::mesh::weld::{Renumbering, corner_values};

/// Fewer points than this are not worth handing to another thread.
pub const PARALLEL_POINTS: usize = 512;

/// Marks a collapsed triangle in `WorkingSurface::triangles`.
pub const DEAD: [u32; 3] = [u32::MAX; 3];

#[derive(Clone, Default)]
pub struct WorkingSurface {
    /// For each point, its id: the index of a source vertex.
    pub point_ids: Vec<u32>,
    pub positions: Vec<Vec3A>,
    pub locked: Vec<bool>,
    /// For each point, the quadric of the source planes merged into it. Empty before the first
    /// round.
    pub quadrics: Vec<Quadric>,
    /// For each point, whether it may be on a border or non-manifold edge. Empty before the first
    /// round.
    pub is_open: Vec<bool>,
    /// For each wedge, its id: the index of a source vertex.
    pub wedge_ids: Vec<u32>,
    /// For each wedge, a row of attribute channels.
    pub values: Vec<f32>,
    /// For each triangle, its points.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, its wedges.
    pub triangle_wedges: Vec<[u32; 3]>,
    /// For each triangle, its index in the source mesh.
    pub source_triangles: Vec<u32>,
    /// For each triangle, the factor on its squared errors.
    pub weights: Vec<f32>,
}

impl WorkingSurface {
    /// Takes the source triangles that `includes` accepts, except those with two corners at one
    /// point.
    pub fn new(source: &SourceMesh, includes: impl Fn(u32) -> bool) -> Self {
        let count = source.points.len();
        let all = &source.mesh.triangles;
        let mut points = Renumbering::new(count);
        let mut wedges = Renumbering::new(count);
        let mut surface = Self::default();
        surface.triangles.reserve(all.len());
        surface.triangle_wedges.reserve(all.len());
        surface.source_triangles.reserve(all.len());
        for (source_triangle, triangle) in
            (0..).zip(all).filter(|&(source_triangle, _)| includes(source_triangle))
        {
            let [a, b, c] = corner_values(&source.points, *triangle);
            if a != b && b != c && c != a {
                surface.triangles.push(points.number_all([a, b, c]));
                surface
                    .triangle_wedges
                    .push(wedges.number_all(corner_values(&source.wedges, *triangle)));
                surface.source_triangles.push(source_triangle);
                surface.weights.push(source.weight(source_triangle));
            }
        }
        surface.positions = points.old_from_new.iter().map(|&p| source.position(p)).collect();
        surface.locked = points.gather(&source.locked);
        surface.point_ids = points.old_from_new;
        surface.wedge_ids = wedges.old_from_new;
        if source.channels.len() > 0 {
            for &wedge in &surface.wedge_ids {
                source.channels.read(source, wedge as usize, &mut surface.values);
            }
        }
        surface
    }

    #[inline]
    pub fn corner_positions(&self, triangle: [u32; 3]) -> [Vec3A; 3] {
        let at = |corner: usize| self.positions[triangle[corner] as usize];
        [at(0), at(1), at(2)]
    }

    /// A triangle's normal, with a length of twice its area.
    #[inline]
    pub fn normal(&self, triangle: [u32; 3]) -> Vec3A {
        let [a, b, c] = self.corner_positions(triangle);
        (b - a).cross(c - a)
    }

    /// The edge of a square made of two triangles of the mean area.
    pub fn typical_edge(&self) -> f32 {
        let areas = self.triangles.iter().map(|&t| f64::from(self.normal(t).length()));
        (areas.sum::<f64>() / self.triangles.len().max(1) as f64).sqrt() as f32
    }

    /// A wedge's attribute channels.
    pub fn row(&self, wedge: u32) -> &[f32] {
        let width = self.values.len() / self.wedge_ids.len();
        &self.values[wedge as usize * width..][..width]
    }

    /// A copy without dead triangles and unused points and wedges, in the same order.
    pub fn compacted(&self) -> Self {
        let mut points = Renumbering::new(self.positions.len());
        let mut wedges = Renumbering::new(self.wedge_ids.len());
        let mut triangles = Vec::new();
        let mut triangle_wedges = Vec::new();
        let mut source_triangles = Vec::new();
        let mut weights = Vec::new();
        for (index, triangle) in self.triangles.iter().enumerate().filter(|(_, t)| **t != DEAD) {
            triangles.push(points.number_all(*triangle));
            triangle_wedges.push(wedges.number_all(self.triangle_wedges[index]));
            source_triangles.push(self.source_triangles[index]);
            weights.push(self.weights[index]);
        }
        Self {
            point_ids: points.gather(&self.point_ids),
            positions: points.gather(&self.positions),
            locked: points.gather(&self.locked),
            quadrics: points.gather(&self.quadrics),
            is_open: points.gather(&self.is_open),
            wedge_ids: wedges.gather(&self.wedge_ids),
            values: wedges.old_from_new.iter().flat_map(|&w| self.row(w)).copied().collect(),
            triangles,
            triangle_wedges,
            source_triangles,
            weights,
        }
    }
}

/// The corner at which a triangle has `point`, which must be one of its points.
#[inline]
pub fn corner_of(triangle: [u32; 3], point: u32) -> usize {
    usize::from(triangle[1] == point) + 2 * usize::from(triangle[2] == point)
}

/// A triangle's other two points: the one after `point`, then the one before it.
#[inline]
pub fn other_points([a, b, c]: [u32; 3], point: u32) -> [u32; 2] {
    use std::hint::select_unpredictable as select;
    let next = select(a == point, b, select(b == point, c, a));
    [next, a ^ b ^ c ^ point ^ next]
}
