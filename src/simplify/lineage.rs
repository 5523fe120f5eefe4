//! What became of each point, wedge and triangle: the collapse map that morphing needs.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::surface::Surface;
use super::{Reduction, Source};
use crate::mesh::Aabb;
use crate::mesh::weld::Sets;

const NONE: u32 = u32::MAX;

/// How a mesh becomes the next coarser one. With every vertex at its fate, the triangles without
/// a successor have no area.
pub struct CollapseMap {
    /// For each triangle, the coarser one that it becomes, corner for corner.
    pub triangles: Vec<Option<u32>>,
    pub vertices: Vec<Fate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// It becomes this vertex of the coarser mesh.
    Becomes(u32),
    /// Its side of a seam is gone. It moves to this coarser vertex, and keeps its own look.
    Joins(u32),
    /// Nothing is left there. It goes to a place that moves with `anchor`, a vertex of its own mesh.
    Vanishes { at: Vec3, anchor: u32 },
}

impl Fate {
    /// The coarser vertex at which it ends, if any.
    pub fn vertex(self) -> Option<u32> {
        if let Self::Becomes(end) | Self::Joins(end) = self { Some(end) } else { None }
    }
}

/// Merges so far, by the names that points and wedges have from the source's vertices.
#[derive(Clone)]
pub(super) struct Lineage {
    points: Sets,
    wedges: Sets,
    /// For each source triangle, whether it was removed outright.
    dropped: Vec<bool>,
    /// And whether the last level lacks it, in which case no later one may have it.
    gone: Vec<bool>,
    /// Each merge of two points, if their order is wanted.
    pub journal: Option<Vec<[u32; 2]>>,
}

impl Lineage {
    pub fn new(source: &Source) -> Self {
        let sets = || Sets::new(source.points.len());
        let none = vec![false; source.mesh.triangles.len()];
        Self { points: sets(), wedges: sets(), dropped: none.clone(), gone: none, journal: None }
    }

    pub fn record(&mut self, surface: &Surface, merges: &[[u32; 2]], wedge_into: &[u32]) {
        for merge in merges {
            let [point, kept] = merge.map(|point| surface.point_names[point as usize]);
            self.points.merge(point, kept);
            self.journal.iter_mut().for_each(|journal| journal.push([point, kept]));
        }
        for (&name, &into) in surface.wedge_names.iter().zip(wedge_into) {
            self.wedges.merge(name, surface.wedge_names[into as usize]);
        }
    }

    /// For each name of a point, the number in `surface` of the point that took it in.
    pub fn successors(&mut self, names: &[u32], surface: &Surface) -> Vec<Option<u32>> {
        let by_name = inverse(&surface.point_names, self.points.len());
        names
            .iter()
            .map(|&name| Some(by_name[self.points.find(name) as usize]).filter(|&p| p != NONE))
            .collect()
    }

    pub fn is_dropped(&self, triangle: u32) -> bool {
        self.dropped[triangle as usize]
    }

    pub fn is_gone(&self, triangle: u32) -> bool {
        self.gone[triangle as usize]
    }

    pub fn drop_triangles(&mut self, is_doomed: impl Fn(u32) -> bool) {
        (0..)
            .zip(&mut self.dropped)
            .for_each(|(origin, dropped)| *dropped = *dropped || is_doomed(origin));
    }

    pub fn map(
        &mut self,
        source: &Source,
        finer: Option<&Reduction>,
        coarser: &Reduction,
    ) -> CollapseMap {
        let (mesh, points, wedges) = match finer {
            Some(finer) => (&*finer.mesh, &finer.point_names, &finer.wedge_names),
            None => (source.mesh, &source.points, &source.wedges),
        };
        let origin =
            |triangle: usize| finer.map_or(triangle, |finer| finer.origins[triangle] as usize);
        let by_origin = inverse(&coarser.origins, source.mesh.triangles.len());
        let by_point = inverse(&coarser.point_names, source.points.len());
        let by_wedge = inverse(&coarser.wedge_names, source.points.len());
        self.gone = by_origin.iter().map(|&successor| successor == NONE).collect();

        let mut anchors = FxHashMap::default();
        let fate = |(vertex, (&point, &wedge)): (u32, (&u32, &u32))| {
            let point = self.points.find(point);
            match (by_wedge[self.wedges.find(wedge) as usize], by_point[point as usize]) {
                (_, NONE) => {
                    let anchor = *anchors.entry(point).or_insert(vertex);
                    Fate::Vanishes { at: mesh.vertices.positions[anchor as usize], anchor }
                }
                (NONE, neighbour) => Fate::Joins(neighbour),
                (successor, _) => Fate::Becomes(successor),
            }
        };
        let mut vertices: Vec<_> = (0..).zip(points.iter().zip(wedges)).map(fate).collect();

        // What was dropped shrinks to the middle of each of its pieces.
        let dropped = mesh.triangles.iter().enumerate().filter(|&(t, _)| self.dropped[origin(t)]);
        let over_points = dropped.clone().map(|(_, t)| t.map(|vertex| points[vertex as usize]));
        let mut pieces = Sets::connected(source.points.len(), over_points);
        let mut places = FxHashMap::default();
        for &vertex in dropped.clone().flat_map(|(_, triangle)| triangle) {
            let piece = pieces.find(points[vertex as usize]);
            let (bounds, _) = places.entry(piece).or_insert((Aabb::EMPTY, vertex));
            *bounds = bounds.union(Aabb::of([mesh.vertices.positions[vertex as usize]]));
        }
        for &vertex in dropped.flat_map(|(_, triangle)| triangle) {
            let (bounds, anchor) = places[&pieces.find(points[vertex as usize])];
            vertices[vertex as usize] = Fate::Vanishes { at: bounds.center(), anchor };
        }

        let successor = |triangle| Some(by_origin[origin(triangle)]).filter(|&t| t != NONE);
        CollapseMap { triangles: (0..mesh.triangles.len()).map(successor).collect(), vertices }
    }
}

/// For each number below `count`, a place where `values` has it.
fn inverse(values: &[u32], count: usize) -> Vec<u32> {
    let mut places = vec![NONE; count];
    (0..).zip(values).for_each(|(place, &value)| places[value as usize] = place);
    places
}
