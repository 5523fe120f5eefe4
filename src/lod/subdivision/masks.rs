//! Subdivision masks: the weights by which new points are made from old ones.

use std::f32::consts::TAU;

use super::StencilTerm;
use super::cage::{CageTopology, Edge};

/// The masks of one cage. Point indices run through all depths.
pub struct Masks<'a> {
    pub topology: &'a CageTopology,
    /// The index of the cage's first point.
    pub first_point: u32,
    /// The index of the cage's first face point. Loop's scheme has none.
    pub first_face_point: Option<u32>,
}

/// Whether a vertex mask gives the point at the next depth or on the limit surface.
#[derive(Clone, Copy, PartialEq)]
pub enum MaskKind {
    NextDepth,
    Limit,
}

impl Masks<'_> {
    pub fn of_face(&self, face: usize, row: &mut Vec<StencilTerm>) {
        let points = &self.topology.cage.faces[face];
        row.extend(points.iter().map(|&point| self.term(point, 1.0 / points.len() as f32)));
    }

    pub fn of_edge(&self, edge: &Edge, row: &mut Vec<StencilTerm>) {
        let smooth = 1.0 - edge.sharpness.min(1.0);
        let side = smooth * if self.first_face_point.is_some() { 0.25 } else { 0.125 };
        row.extend(edge.ends.map(|end| self.term(end, 0.5 - side)));
        let beside = |corner| match self.face_point(corner) {
            Some(point) => StencilTerm { point, weight: side },
            None => self.term(self.topology.point(self.topology.previous(corner)), side),
        };
        row.extend(edge.corners.into_iter().filter(|_| smooth > 0.0).map(beside));
    }

    /// The mask of a vertex point. Two sharp edges make a crease. More make a corner, as does a
    /// point on only one face. A sharpness under 1 blends that rule with the smooth one (DeRose,
    /// Kass and Truong 1998).
    pub fn of_point(&self, point: u32, kind: MaskKind, row: &mut Vec<StencilTerm>) {
        let CageTopology { edges, edges_at, corners_at, .. } = self.topology;
        let incident_edges = &edges_at[point as usize];
        let corners = &corners_at[point as usize];
        let incident_edges = incident_edges.iter().map(|&edge| &edges[edge as usize]);
        let creases = incident_edges.clone().filter(|edge| edge.sharpness > 0.0);
        let sharp = match creases.clone().count() {
            0 | 1 => 0.0,
            count => {
                (creases.clone().map(|edge| edge.sharpness).sum::<f32>() / count as f32).min(1.0)
            }
        };
        let n = incident_edges.len() as f32;
        // The total weights of the neighbouring points, and of the face points.
        let (neighbour_weight, face_weight) = match (self.first_face_point, kind) {
            (Some(_), MaskKind::NextDepth) => (1.0 / n, 1.0 / n),
            (Some(_), MaskKind::Limit) => (2.0 / (n + 5.0), 4.0 / (n + 5.0)),
            (None, _) => {
                let n_beta = 0.625 - (0.375 + (TAU / n).cos() / 4.0).powi(2);
                (if kind == MaskKind::Limit { n_beta / (n_beta + 0.375) } else { n_beta }, 0.0)
            }
        };
        let far_end = |edge: &Edge| edge.ends[0] ^ edge.ends[1] ^ point;
        if sharp < 1.0 {
            row.extend(
                incident_edges
                    .map(|edge| self.term(far_end(edge), (1.0 - sharp) * neighbour_weight / n)),
            );
            let weight = (1.0 - sharp) * face_weight / corners.len() as f32;
            row.extend(corners.iter().filter_map(|&corner| {
                Some(StencilTerm { point: self.face_point(corner)?, weight })
            }));
        }
        if creases.clone().count() == 2 && corners.len() > 1 {
            let weight = sharp / if kind == MaskKind::Limit { 6.0 } else { 8.0 };
            row.extend(creases.map(|edge| self.term(far_end(edge), weight)));
        }
        let others: f32 = row.iter().map(|term| term.weight).sum();
        row.insert(0, self.term(point, 1.0 - others));
    }

    fn term(&self, point: u32, weight: f32) -> StencilTerm {
        StencilTerm { point: self.first_point + point, weight }
    }

    fn face_point(&self, corner: u32) -> Option<u32> {
        Some(self.first_face_point? + self.topology.face_of[corner as usize])
    }
}
