//! The mesh that is being simplified, as flat arrays in the source's frame.

use glam::Vec3A;

use super::Source;
use super::quadric::Quadric;
use crate::mesh::weld::{Renumbering, look_up};

/// Fewer points than this are not worth handing to another thread.
pub const PARALLEL_POINTS: usize = 512;
/// What a collapsed triangle's points become.
pub const DEAD: [u32; 3] = [u32::MAX; 3];

#[derive(Clone, Default)]
pub struct Surface {
    /// For each point, the source vertex that it is named after.
    pub point_names: Vec<u32>,
    pub positions: Vec<Vec3A>,
    pub locked: Vec<bool>,
    /// For each point, the source's planes that it stands for. Empty before the first round.
    pub quadrics: Vec<Quadric>,
    /// For each point, whether some edge there may lack its opposite. Made with the quadrics.
    pub is_open: Vec<bool>,
    /// For each wedge, the source vertex that it is named after.
    pub wedge_names: Vec<u32>,
    /// For each wedge, a row of channels.
    pub values: Vec<f32>,
    /// For each triangle: its points, its wedges, and which of the source's it once was.
    pub triangles: Vec<[u32; 3]>,
    pub corners: Vec<[u32; 3]>,
    pub origins: Vec<u32>,
}

impl Surface {
    /// The source's triangles that `includes` picks, less those with two corners in one place.
    pub fn new(source: &Source, includes: impl Fn(u32) -> bool) -> Self {
        let (count, all) = (source.points.len(), &source.mesh.triangles);
        let (mut points, mut wedges) = (Renumbering::new(count), Renumbering::new(count));
        let mut surface = Self::default();
        surface.triangles.reserve(all.len());
        surface.corners.reserve(all.len());
        surface.origins.reserve(all.len());
        for (origin, triangle) in (0..).zip(all).filter(|&(origin, _)| includes(origin)) {
            let [a, b, c] = look_up(&source.points, *triangle);
            if a != b && b != c && c != a {
                surface.triangles.push(points.number_all([a, b, c]));
                surface.corners.push(wedges.number_all(look_up(&source.wedges, *triangle)));
                surface.origins.push(origin);
            }
        }
        surface.positions = points.old_from_new.iter().map(|&p| source.position(p)).collect();
        surface.locked = points.gather(&source.locked);
        surface.point_names = points.old_from_new;
        surface.wedge_names = wedges.old_from_new;
        if source.channels.len() > 0 {
            for &wedge in &surface.wedge_names {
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

    /// Twice the area, as a vector out of the front.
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

    pub fn row(&self, wedge: u32) -> &[f32] {
        let width = self.values.len() / self.wedge_names.len();
        &self.values[wedge as usize * width..][..width]
    }

    /// Without dead triangles and what only they used, in the same order.
    pub fn compacted(&self) -> Self {
        let mut points = Renumbering::new(self.positions.len());
        let mut wedges = Renumbering::new(self.wedge_names.len());
        let (mut triangles, mut corners, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        for (index, triangle) in self.triangles.iter().enumerate().filter(|(_, t)| **t != DEAD) {
            triangles.push(points.number_all(*triangle));
            corners.push(wedges.number_all(self.corners[index]));
            origins.push(self.origins[index]);
        }
        Self {
            point_names: points.gather(&self.point_names),
            positions: points.gather(&self.positions),
            locked: points.gather(&self.locked),
            quadrics: points.gather(&self.quadrics),
            is_open: points.gather(&self.is_open),
            wedge_names: wedges.gather(&self.wedge_names),
            values: wedges.old_from_new.iter().flat_map(|&w| self.row(w)).copied().collect(),
            triangles,
            corners,
            origins,
        }
    }
}

/// Which corner of a triangle a point is. It must be one.
#[inline]
pub fn corner_of(triangle: [u32; 3], point: u32) -> usize {
    usize::from(triangle[1] == point) + 2 * usize::from(triangle[2] == point)
}

/// The points after and before one of a triangle's own.
#[inline]
pub fn others([a, b, c]: [u32; 3], point: u32) -> [u32; 2] {
    use std::hint::select_unpredictable as select;
    let next = select(a == point, b, select(b == point, c, a));
    [next, a ^ b ^ c ^ point ^ next]
}
