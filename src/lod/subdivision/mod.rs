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

use self::cage::{Linked, Site};
use self::control::Control;
use self::masks::{Goal, Masks};
use crate::mesh::{Mesh, Part, Rows, Vertices};
use crate::settings::{Scheme, SubdivisionSettings};

/// In the deepest levels of one model together.
pub const MAX_TRIANGLES: usize = 1 << 20;

#[derive(Debug)]
pub struct Subdivision {
    /// The first of all points.
    pub control_points: Vec<Vec3>,
    /// What depth 0 takes its attributes from.
    pub control_vertices: Vertices,
    /// Each makes further points from those before it: a row for each.
    pub stencils: Vec<Rows<Term>>,
    pub depths: Vec<Depth>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Term {
    pub point: u32,
    pub weight: f32,
}

#[derive(Debug)]
pub struct Depth {
    /// Where its limit points begin. The numbers of points below count from there.
    pub first_point: u32,
    /// For each vertex, its point and its sector.
    pub vertices: Vec<[u32; 2]>,
    /// For each vertex, those of the depth before that it lies amid.
    pub parents: Rows<u32>,
    /// For each sector, the points after and before each of its corners.
    pub rims: Rows<[u32; 2]>,
    pub triangles: Vec<[u32; 3]>,
    pub parts: Vec<Part>,
    /// Whether its morph ends exactly on the depth before, as it does unless that has n-gons.
    pub morphs_exactly: bool,
}

impl Subdivision {
    /// As deep as the settings and `most_triangles` allow, unless that is not at all. Without
    /// `has_authored_normals`, the mesh's make no creases.
    pub fn new(
        mesh: &Mesh,
        settings: &SubdivisionSettings,
        has_authored_normals: bool,
        most_triangles: usize,
    ) -> Option<Self> {
        if 4 * mesh.triangles.len() > most_triangles {
            return None;
        }
        let mut control = Control::of(mesh, settings.scheme != Scheme::Loop);
        control.sharpen(
            settings.sharp_angle_deg,
            if has_authored_normals { &mesh.vertices.normals } else { &[] },
        );
        let Control { mut linked, positions, vertices } = control;
        let quads = settings.scheme == Scheme::CatmullClark
            || linked.cage.faces.iter().any(|face| face.len() > 3);
        let first_split =
            if quads { 2 * linked.corners().len() } else { 4 * linked.cage.faces.len() };
        let deepest = (1 + (most_triangles.checked_div(first_split)?).checked_ilog(4)? as usize)
            .min(settings.depth);

        let (control_vertices, stencils, depths) = (mesh.vertices.clone(), Vec::new(), Vec::new());
        let mut subdivision =
            Self { control_points: positions, control_vertices, stencils, depths };
        let mut parents = Rows::default();
        vertices.iter().for_each(|&vertex| parents.push([vertex]));
        let (mut first_point, mut morphs_exactly) = (0, true);
        loop {
            let (faces, mut masks) = (
                linked.cage.faces.len(),
                Masks { linked: &linked, first_point, first_middle: None },
            );
            masks.first_middle =
                quads.then(|| subdivision.add_points(faces, |face, row| masks.of_face(face, row)));
            let points = linked.cage.points;
            let limit = subdivision
                .add_points(points, |point, row| masks.of_point(point as u32, Goal::Limit, row));
            let (depth, vertices) = Depth::new(&linked, &parents, &mesh.parts, limit);
            subdivision.depths.push(Depth { morphs_exactly, ..depth });
            if subdivision.depths.len() > deepest {
                return Some(subdivision);
            }
            let (cage, sites) = linked.split(quads);
            first_point =
                subdivision.add_points(cage.points, |point, row| match point.checked_sub(points) {
                    None => masks.of_point(point as u32, Goal::NextDepth, row),
                    Some(edge) if edge < linked.edges.len() => {
                        masks.of_edge(&linked.edges[edge], row)
                    }
                    Some(past) => masks.of_face(past - linked.edges.len(), row),
                });
            parents = parents_of(&sites, &linked, &vertices);
            morphs_exactly = linked.cage.faces.iter().all(|face| face.len() <= 4);
            linked = Linked::new(cage);
        }
    }

    pub fn point_count(&self) -> usize {
        self.control_points.len() + self.stencils.iter().map(Rows::len).sum::<usize>()
    }

    /// Returns the number of the first.
    fn add_points(&mut self, count: usize, mask: impl Fn(usize, &mut Vec<Term>)) -> u32 {
        let (first, mut rows, mut row) = (self.point_count(), Rows::default(), Vec::new());
        for index in 0..count {
            mask(index, &mut row);
            rows.push(row.drain(..));
        }
        self.stencils.push(rows);
        first as u32
    }
}

/// For each corner of the next depth, the vertices of this one that it lies amid.
fn parents_of(sites: &[Site], linked: &Linked, vertices: &[u32]) -> Rows<u32> {
    let (vertex, mut parents) = (|corner: u32| vertices[corner as usize], Rows::default());
    let mut last_face = None;
    for &site in sites {
        match site {
            Site::Corner(corner) => parents.push([vertex(corner)]),
            Site::Edge(corner) => {
                let [a, b] = [corner, linked.next(corner)].map(vertex);
                parents.push([a.min(b), a.max(b)]);
            }
            // Listing them for each of its quads would be quadratic in a face's corners.
            Site::Face(face) if last_face.replace(face) == Some(face) => parents.push([]),
            Site::Face(face) => parents.push(linked.cage.faces.span(face as usize).map(vertex)),
        }
    }
    parents
}

impl Depth {
    /// With each corner's vertex. Corners of one sector share it if their parents are the same,
    /// or were not listed again.
    fn new(
        linked: &Linked,
        parents_by_corner: &Rows<u32>,
        parts: &[Part],
        first_point: u32,
    ) -> (Self, Vec<u32>) {
        let (sectors, rims) = linked.sectors();
        let (mut vertices, mut parents, mut known) =
            (Vec::new(), Rows::default(), FxHashMap::default());
        let vertex_of = |corner: u32| {
            let (sector, own) = (sectors[corner as usize], &parents_by_corner[corner as usize]);
            *known.entry((sector, if own.len() > 2 { &[] } else { own })).or_insert_with(|| {
                vertices.push([linked.point(corner), sector]);
                parents.push(own.iter().copied());
                vertices.len() as u32 - 1
            })
        };
        let by_corner: Vec<_> = linked.corners().map(vertex_of).collect();

        let mut triangles = Vec::new();
        let part = |(part, faces): (&Part, &Range<usize>)| {
            let first = triangles.len();
            for Range { start, end } in faces.clone().map(|face| linked.cage.faces.span(face)) {
                let fan = (start + 1..end - 1).map(|corner| [start, corner, corner + 1]);
                triangles
                    .extend(fan.map(|corners| corners.map(|corner| by_corner[corner as usize])));
            }
            Part { triangles: first..triangles.len(), faces: None, ..part.clone() }
        };
        let parts = parts.iter().zip(&linked.cage.parts).map(part).collect();
        (
            Self { first_point, vertices, parents, rims, triangles, parts, morphs_exactly: true },
            by_corner,
        )
    }
}
