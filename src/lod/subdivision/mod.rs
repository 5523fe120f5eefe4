//! Subdivision surfaces: Loop 1987 for triangles, Catmull and Clark 1978 for polygons.
//!
//! Topology is worked out once, into tables that hold no position. From them and the control
//! mesh, `shaders/subdivide.wgsl` makes each depth's vertices; `surface` is its reference. Every
//! depth's points are on the limit surface, so a morph moves only the new ones.

mod cage;
mod control;
mod masks;
mod surface;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rustc_hash::FxHashMap;

use self::cage::{CageElement, CageTopology};
use self::control::ControlMesh;
use self::masks::{MaskKind, Masks};
use crate::mesh::{Mesh, Part, Rows, Vertices};
use crate::settings::{Scheme, SubdivisionSettings};

/// The most triangles in the deepest levels of all of a model's objects together.
pub const MAX_TRIANGLES: usize = 1 << 20;

#[derive(Debug)]
pub struct Subdivision {
    /// The control mesh's points, which are the first of all points.
    pub control_points: Vec<Vec3>,
    /// The vertices from which depth 0 takes its attributes.
    pub control_vertices: Vertices,
    /// Stencil tables, applied in order. Each row makes a new point from points of earlier tables.
    pub stencils: Vec<Rows<StencilTerm>>,
    pub depths: Vec<Depth>,
}

/// One term of a stencil.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct StencilTerm {
    pub point: u32,
    pub weight: f32,
}

/// The topology of the surface after some number of subdivision steps.
#[derive(Debug)]
pub struct Depth {
    /// The index of this depth's first limit point. The point indices in the other fields are
    /// relative to it.
    pub first_point: u32,
    /// For each vertex, its point and its sector.
    pub vertices: Vec<[u32; 2]>,
    /// For each vertex, the vertices of the previous depth whose mean gives its attributes.
    pub parents: Rows<u32>,
    /// For each sector, the points after and before each of its corners.
    pub sector_edges: Rows<[u32; 2]>,
    pub triangles: Vec<[u32; 3]>,
    pub parts: Vec<Part>,
    /// Whether the morph ends exactly on the previous depth, as it does unless that has n-gons.
    pub morphs_exactly: bool,
}

impl Subdivision {
    /// Builds the tables as deep as the settings and `max_triangles` allow, or returns `None` if
    /// not one step fits. The mesh's normals make creases only if `has_authored_normals`.
    pub fn new(
        mesh: &Mesh,
        settings: &SubdivisionSettings,
        has_authored_normals: bool,
        max_triangles: usize,
    ) -> Option<Self> {
        if 4 * mesh.triangles.len() > max_triangles {
            return None;
        }
        let mut control = ControlMesh::of(mesh, settings.scheme != Scheme::Loop);
        control.mark_creases(
            settings.sharp_angle_deg,
            if has_authored_normals { &mesh.vertices.normals } else { &[] },
        );
        let ControlMesh { mut topology, positions, vertices } = control;
        let quads = settings.scheme == Scheme::CatmullClark
            || topology.cage.faces.iter().any(|face| face.len() > 3);
        let first_split =
            if quads { 2 * topology.corners().len() } else { 4 * topology.cage.faces.len() };
        let deepest = (1 + (max_triangles.checked_div(first_split)?).checked_ilog(4)? as usize)
            .min(settings.depth);

        let control_vertices = mesh.vertices.clone();
        let stencils = Vec::new();
        let depths = Vec::new();
        let mut subdivision =
            Self { control_points: positions, control_vertices, stencils, depths };
        let mut parents = Rows::default();
        for &vertex in &vertices {
            parents.push([vertex]);
        }
        let mut first_point = 0;
        let mut morphs_exactly = true;
        loop {
            let faces = topology.cage.faces.len();
            let mut masks = Masks { topology: &topology, first_point, first_face_point: None };
            masks.first_face_point =
                quads.then(|| subdivision.add_points(faces, |face, row| masks.of_face(face, row)));
            let points = topology.cage.points;
            let limit = subdivision.add_points(points, |point, row| {
                masks.of_point(point as u32, MaskKind::Limit, row)
            });
            let (depth, vertices) = Depth::new(&topology, &parents, &mesh.parts, limit);
            subdivision.depths.push(Depth { morphs_exactly, ..depth });
            if subdivision.depths.len() > deepest {
                return Some(subdivision);
            }
            let (cage, elements) = topology.split(quads);
            first_point =
                subdivision.add_points(cage.points, |point, row| match point.checked_sub(points) {
                    None => masks.of_point(point as u32, MaskKind::NextDepth, row),
                    Some(edge) if edge < topology.edges.len() => {
                        masks.of_edge(&topology.edges[edge], row)
                    }
                    Some(past) => masks.of_face(past - topology.edges.len(), row),
                });
            parents = parents_of(&elements, &topology, &vertices);
            morphs_exactly = topology.cage.faces.iter().all(|face| face.len() <= 4);
            topology = CageTopology::new(cage);
        }
    }

    pub fn point_count(&self) -> usize {
        self.control_points.len() + self.stencils.iter().map(Rows::len).sum::<usize>()
    }

    /// Adds a stencil table of `count` points, and returns the index of the first.
    fn add_points(&mut self, count: usize, mask: impl Fn(usize, &mut Vec<StencilTerm>)) -> u32 {
        let first = self.point_count();
        let mut rows = Rows::default();
        let mut row = Vec::new();
        for index in 0..count {
            mask(index, &mut row);
            rows.push(row.drain(..));
        }
        self.stencils.push(rows);
        first as u32
    }
}

/// For each corner of the next depth, its parent vertices at this depth.
fn parents_of(elements: &[CageElement], topology: &CageTopology, vertices: &[u32]) -> Rows<u32> {
    let vertex = |corner: u32| vertices[corner as usize];
    let mut parents = Rows::default();
    let mut last_face = None;
    for &element in elements {
        match element {
            CageElement::Corner(corner) => parents.push([vertex(corner)]),
            CageElement::Edge(corner) => {
                let [a, b] = [corner, topology.next(corner)].map(vertex);
                parents.push([a.min(b), a.max(b)]);
            }
            // A face point's parents are listed only once. Listing them for each quad would be
            // quadratic in the face's corners.
            CageElement::Face(face) if last_face.replace(face) == Some(face) => parents.push([]),
            CageElement::Face(face) => {
                parents.push(topology.cage.faces.span(face as usize).map(vertex))
            }
        }
    }
    parents
}

impl Depth {
    /// Builds a depth, and also returns each corner's vertex. Corners of one sector share a vertex
    /// if their parents are the same, or were not listed again.
    fn new(
        topology: &CageTopology,
        parents_by_corner: &Rows<u32>,
        parts: &[Part],
        first_point: u32,
    ) -> (Self, Vec<u32>) {
        let (sectors, sector_edges) = topology.sectors();
        let mut vertices = Vec::new();
        let mut parents = Rows::default();
        let mut known = FxHashMap::default();
        let vertex_of = |corner: u32| {
            let sector = sectors[corner as usize];
            let own = &parents_by_corner[corner as usize];
            *known.entry((sector, if own.len() > 2 { &[] } else { own })).or_insert_with(|| {
                vertices.push([topology.point(corner), sector]);
                parents.push(own.iter().copied());
                vertices.len() as u32 - 1
            })
        };
        let by_corner: Vec<_> = topology.corners().map(vertex_of).collect();

        let mut triangles = Vec::new();
        let part = |(part, faces): (&Part, &Range<usize>)| {
            let first = triangles.len();
            for Range { start, end } in faces.clone().map(|face| topology.cage.faces.span(face)) {
                let fan = (start + 1..end - 1).map(|corner| [start, corner, corner + 1]);
                triangles
                    .extend(fan.map(|corners| corners.map(|corner| by_corner[corner as usize])));
            }
            Part { triangles: first..triangles.len(), faces: None, ..part.clone() }
        };
        let parts = parts.iter().zip(&topology.cage.parts).map(part).collect();
        (
            Self {
                first_point,
                vertices,
                parents,
                sector_edges,
                triangles,
                parts,
                morphs_exactly: true,
            },
            by_corner,
        )
    }
}
