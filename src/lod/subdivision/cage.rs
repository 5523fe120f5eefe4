//! The polygons of one subdivision depth, and their adjacency.

use std::ops::Range;

use rayon::prelude::*;

use crate::mesh::Rows;
use crate::mesh::weld::{Renumbering, UnionFind};

/// A polygon mesh. A corner also stands for the half-edge that runs from it to the next corner of
/// its face.
#[derive(Default)]
pub struct Cage {
    pub points: usize,
    /// The point at each corner of each face.
    pub faces: Rows<u32>,
    /// For each corner, its edge's sharpness.
    pub sharpness: Vec<f32>,
    /// The faces of each part.
    pub parts: Vec<Range<usize>>,
}

pub struct Edge {
    pub ends: [u32; 2],
    /// The edge's half-edge on each side. An edge that does not have exactly two sides is
    /// infinitely sharp.
    pub corners: [u32; 2],
    pub sharpness: f32,
}

/// A cage with its adjacency.
pub struct CageTopology {
    pub cage: Cage,
    pub edges: Vec<Edge>,
    /// For each corner, its face.
    pub face_of: Vec<u32>,
    /// For each corner, its edge.
    pub edge_of: Vec<u32>,
    /// For each point, its corners.
    pub corners_at: Rows<u32>,
    /// For each point, its edges.
    pub edges_at: Rows<u32>,
}

impl CageTopology {
    pub fn new(cage: Cage) -> Self {
        let faces = &cage.faces;
        let face_of = (0..faces.len()).flat_map(|face| faces.span(face).map(move |_| face as u32));
        let mut topology = Self {
            edges: Vec::new(),
            face_of: face_of.collect(),
            edge_of: vec![0; faces.items.len()],
            corners_at: Rows::sorted(cage.points, faces.items.iter().copied().zip(0..)),
            edges_at: Rows::default(),
            cage,
        };
        let side = |corner| {
            let [a, b] = [corner, topology.next(corner)].map(|end| topology.point(end));
            ([a.min(b), a.max(b)], corner)
        };
        let mut sides: Vec<_> = topology.corners().map(side).collect();
        sides.par_sort_unstable();
        for sides in sides.chunk_by(|a, b| a.0 == b.0) {
            let corners = [sides[0].1, sides[sides.len() - 1].1];
            let is_interior =
                sides.len() == 2 && topology.point(corners[0]) != topology.point(corners[1]);
            let [a, b] = corners.map(|corner| topology.cage.sharpness[corner as usize]);
            let sharpness = if is_interior { a.max(b) } else { f32::INFINITY };
            for side in sides {
                topology.edge_of[side.1 as usize] = topology.edges.len() as u32;
            }
            topology.edges.push(Edge { ends: sides[0].0, corners, sharpness });
        }
        let ends =
            topology.edges.iter().zip(0..).flat_map(|(edge, id)| edge.ends.map(|end| (end, id)));
        topology.edges_at = Rows::sorted(topology.cage.points, ends);
        topology
    }

    pub fn corners(&self) -> Range<u32> {
        0..self.face_of.len() as u32
    }

    pub fn point(&self, corner: u32) -> u32 {
        self.cage.faces.items[corner as usize]
    }

    pub fn next(&self, corner: u32) -> u32 {
        let face = self.cage.faces.span(self.face_of[corner as usize] as usize);
        if corner + 1 == face.end { face.start } else { corner + 1 }
    }

    pub fn previous(&self, corner: u32) -> u32 {
        let face = self.cage.faces.span(self.face_of[corner as usize] as usize);
        if corner == face.start { face.end - 1 } else { corner - 1 }
    }

    /// Groups corners into *sectors*: the corners at one point between sharp edges, which share a
    /// normal. Returns each corner's sector, and for each sector the points after and before each
    /// of its corners.
    pub fn sectors(&self) -> (Vec<u32>, Rows<[u32; 2]>) {
        let mut sets = UnionFind::new(self.face_of.len());
        for &Edge { corners: [a, b], .. } in self.edges.iter().filter(|edge| edge.sharpness == 0.0)
        {
            sets.merge(a, self.next(b));
            sets.merge(b, self.next(a));
        }
        let mut numbers = Renumbering::new(self.face_of.len());
        let sectors: Vec<_> =
            self.corners().map(|corner| numbers.number(sets.find(corner))).collect();
        let rim = |corner| [self.next(corner), self.previous(corner)].map(|end| self.point(end));
        let sector_edges = sectors.iter().copied().zip(self.corners().map(rim));
        let sector_edges = Rows::sorted(numbers.old_from_new.len(), sector_edges);
        (sectors, sector_edges)
    }

    /// Subdivides the topology once. The new cage's points are this one's, then one for each edge,
    /// and with `quads` one for each face. Also returns the element of this cage that each new
    /// corner lies on.
    pub fn split(&self, quads: bool) -> (Cage, Vec<CageElement>) {
        let Cage { points, faces, parts, .. } = &self.cage;
        let on_face = (points + self.edges.len()) as u32;
        let mut cage =
            Cage { points: on_face as usize + usize::from(quads) * faces.len(), ..Cage::default() };
        let mut elements = Vec::new();
        let child_sharpness = |corner: u32| {
            (self.edges[self.edge_of[corner as usize] as usize].sharpness - 1.0).max(0.0)
        };
        let mut add = |corners: &[(CageElement, f32)]| {
            cage.faces.push(corners.iter().map(|&(element, _)| match element {
                CageElement::Corner(corner) => self.point(corner),
                CageElement::Edge(corner) => *points as u32 + self.edge_of[corner as usize],
                CageElement::Face(face) => on_face + face,
            }));
            cage.sharpness.extend(corners.iter().map(|corner| corner.1));
            elements.extend(corners.iter().map(|corner| corner.0));
            cage.faces.len()
        };
        let mut end = 0;
        let mut ends = Vec::new();
        for part in parts {
            for face in part.clone() {
                let span = faces.span(face);
                for (turn, corner) in span.clone().enumerate() {
                    let before = self.previous(corner);
                    let tip = (CageElement::Corner(corner), child_sharpness(corner));
                    let after = (CageElement::Edge(corner), 0.0);
                    let back = (CageElement::Edge(before), child_sharpness(before));
                    // Quads are rotated so that their diagonals lie along their parent's, or
                    // parallel to it.
                    let mut quad = [tip, after, (CageElement::Face(face as u32), 0.0), back];
                    quad.rotate_right(if span.len() == 4 { turn } else { 0 });
                    end = if quads { add(&quad) } else { add(&[tip, after, back]) };
                }
                if !quads {
                    end = add(&[0, 1, 2].map(|turn| (CageElement::Edge(span.start + turn), 0.0)));
                }
            }
            ends.push(end);
        }
        cage.parts = [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| start..end).collect();
        (cage, elements)
    }
}

/// The corner, edge or face of a cage on which a point of the next depth lies.
#[derive(Clone, Copy)]
pub enum CageElement {
    Corner(u32),
    /// The middle of this corner's edge.
    Edge(u32),
    Face(u32),
}
