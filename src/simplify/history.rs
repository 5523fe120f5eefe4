//! What became of each point, wedge and triangle: the collapse map that morphing needs.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::surface::WorkingSurface;
use super::{Reduction, SourceMesh};
use crate::mesh::Aabb;
use crate::mesh::weld::UnionFind;

const NONE: u32 = u32::MAX;

/// How a mesh becomes the next coarser one. With every vertex at its destination, the triangles
/// that have no successor are degenerate, unless they were duplicates or hidden.
pub struct CollapseMap {
    /// For each triangle, the coarser triangle that it becomes, corner for corner.
    pub triangles: Vec<Option<u32>>,
    pub vertices: Vec<Destination>,
}

/// Where a vertex ends up in the next coarser mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    /// The vertex merges into this vertex of the coarser mesh, and takes its attributes.
    Merged(u32),
    /// The vertex's side of a seam is gone. It moves to this coarser vertex, but keeps its own
    /// attributes.
    Moved(u32),
    /// The vertex has no counterpart. It moves to `at`, which deforms like `anchor`, a vertex of
    /// its own mesh.
    Removed { at: Vec3, anchor: u32 },
}

impl Destination {
    /// The index of the coarser vertex, if there is one.
    pub fn vertex(self) -> Option<u32> {
        if let Self::Merged(end) | Self::Moved(end) = self { Some(end) } else { None }
    }
}

/// All merges so far, by point and wedge id.
#[derive(Clone)]
pub(super) struct CollapseHistory {
    points: UnionFind,
    wedges: UnionFind,
    /// For each source triangle, whether it was removed outright.
    dropped: Vec<bool>,
    /// For each source triangle, whether the last level lacks it, in which case no later level may
    /// have it.
    missing: Vec<bool>,
    /// Each merge as `[removed, kept]` point ids, in order. It is recorded only for progressive
    /// meshes.
    pub merge_order: Option<Vec<[u32; 2]>>,
}

impl CollapseHistory {
    pub fn new(source: &SourceMesh) -> Self {
        let sets = || UnionFind::new(source.points.len());
        let none = vec![false; source.mesh.triangles.len()];
        Self {
            points: sets(),
            wedges: sets(),
            dropped: none.clone(),
            missing: none,
            merge_order: None,
        }
    }

    /// Adds one round's merges. `merges` and `wedge_into` hold indices into `surface`.
    pub fn record(&mut self, surface: &WorkingSurface, merges: &[[u32; 2]], wedge_into: &[u32]) {
        for merge in merges {
            let [point, kept] = merge.map(|point| surface.point_ids[point as usize]);
            self.points.merge(point, kept);
            if let Some(merge_order) = &mut self.merge_order {
                merge_order.push([point, kept]);
            }
        }
        for (&id, &into) in surface.wedge_ids.iter().zip(wedge_into) {
            self.wedges.merge(id, surface.wedge_ids[into as usize]);
        }
    }

    /// For each point id, the index in `surface` of the point that it was merged into.
    pub fn successors(&mut self, ids: &[u32], surface: &WorkingSurface) -> Vec<Option<u32>> {
        let by_id = inverse(&surface.point_ids, self.points.len());
        ids.iter()
            .map(|&id| Some(by_id[self.points.find(id) as usize]).filter(|&p| p != NONE))
            .collect()
    }

    /// The id of the point that a point has been merged into, or its own.
    pub fn survivor(&mut self, point: u32) -> u32 {
        self.points.find(point)
    }

    pub fn is_dropped(&self, triangle: u32) -> bool {
        self.dropped[triangle as usize]
    }

    pub fn is_missing(&self, triangle: u32) -> bool {
        self.missing[triangle as usize]
    }

    pub fn drop_triangles(&mut self, should_drop: impl Fn(u32) -> bool) {
        for (source_triangle, dropped) in (0..).zip(&mut self.dropped) {
            *dropped = *dropped || should_drop(source_triangle);
        }
    }

    /// The collapse map from `finer`, or without it from the source, to `coarser`.
    pub fn collapse_map(
        &mut self,
        source: &SourceMesh,
        finer: Option<&Reduction>,
        coarser: &Reduction,
    ) -> CollapseMap {
        let (mesh, points, wedges) = match finer {
            Some(finer) => (&*finer.mesh, &finer.point_ids, &finer.wedge_ids),
            None => (source.mesh, &source.points, &source.wedges),
        };
        let source_triangle = |triangle: usize| {
            finer.map_or(triangle, |finer| finer.source_triangles[triangle] as usize)
        };
        let by_origin = inverse(&coarser.source_triangles, source.mesh.triangles.len());
        let by_point = inverse(&coarser.point_ids, source.points.len());
        let by_wedge = inverse(&coarser.wedge_ids, source.points.len());
        self.missing = by_origin.iter().map(|&successor| successor == NONE).collect();

        let mut anchors = FxHashMap::default();
        let destination = |(vertex, (&point, &wedge)): (u32, (&u32, &u32))| {
            let point = self.points.find(point);
            match (by_wedge[self.wedges.find(wedge) as usize], by_point[point as usize]) {
                (_, NONE) => {
                    let anchor = *anchors.entry(point).or_insert(vertex);
                    Destination::Removed { at: mesh.vertices.positions[anchor as usize], anchor }
                }
                (NONE, neighbour) => Destination::Moved(neighbour),
                (successor, _) => Destination::Merged(successor),
            }
        };
        let mut vertices: Vec<_> = (0..).zip(points.iter().zip(wedges)).map(destination).collect();

        // Each connected component of dropped triangles shrinks to its centre. Hidden ones do not,
        // since on the way they could come out into view.
        let shrinks =
            |triangle: usize| self.dropped[triangle] && !source.is_hidden_solid(triangle as u32);
        let dropped =
            mesh.triangles.iter().enumerate().filter(|&(t, _)| shrinks(source_triangle(t)));
        let over_points = dropped.clone().map(|(_, t)| t.map(|vertex| points[vertex as usize]));
        let mut components = UnionFind::connected(source.points.len(), over_points);
        let mut centers = FxHashMap::default();
        for &vertex in dropped.clone().flat_map(|(_, triangle)| triangle) {
            let component = components.find(points[vertex as usize]);
            let (bounds, _) = centers.entry(component).or_insert((Aabb::EMPTY, vertex));
            *bounds = bounds.union(Aabb::of([mesh.vertices.positions[vertex as usize]]));
        }
        for &vertex in dropped.flat_map(|(_, triangle)| triangle) {
            let (bounds, anchor) = centers[&components.find(points[vertex as usize])];
            vertices[vertex as usize] = Destination::Removed { at: bounds.center(), anchor };
        }

        let successor =
            |triangle| Some(by_origin[source_triangle(triangle)]).filter(|&t| t != NONE);
        CollapseMap { triangles: (0..mesh.triangles.len()).map(successor).collect(), vertices }
    }
}

/// For each number below `count`, an index at which `values` holds it, or `NONE`.
fn inverse(values: &[u32], count: usize) -> Vec<u32> {
    let mut indices = vec![NONE; count];
    for (index, &value) in (0..).zip(values) {
        indices[value as usize] = index;
    }
    indices
}
