//! The weights by which new points are made from old ones.

use std::f32::consts::TAU;

use super::Term;
use super::cage::{Edge, Linked};

/// One cage's rules. Points are numbered over all depths.
pub struct Masks<'a> {
    pub linked: &'a Linked,
    pub first_point: u32,
    /// Where the middles of its faces are. Loop's scheme has none.
    pub first_middle: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    NextDepth,
    Limit,
}

impl Masks<'_> {
    pub fn of_face(&self, face: usize, row: &mut Vec<Term>) {
        let points = &self.linked.cage.faces[face];
        row.extend(points.iter().map(|&point| self.term(point, 1.0 / points.len() as f32)));
    }

    pub fn of_edge(&self, edge: &Edge, row: &mut Vec<Term>) {
        let smooth = 1.0 - edge.sharpness.min(1.0);
        let side = smooth * if self.first_middle.is_some() { 0.25 } else { 0.125 };
        row.extend(edge.ends.map(|end| self.term(end, 0.5 - side)));
        let beside = |corner| match self.middle(corner) {
            Some(point) => Term { point, weight: side },
            None => self.term(self.linked.point(self.linked.previous(corner)), side),
        };
        row.extend(edge.corners.into_iter().filter(|_| smooth > 0.0).map(beside));
    }

    /// Two sharp edges make a crease, and more a corner, as does a face's own tip. A sharpness
    /// under 1 blends that rule with the smooth one (DeRose, Kass and Truong 1998).
    pub fn of_point(&self, point: u32, goal: Goal, row: &mut Vec<Term>) {
        let Linked { edges, edges_at, corners_at, .. } = self.linked;
        let (spokes, corners) = (&edges_at[point as usize], &corners_at[point as usize]);
        let spokes = spokes.iter().map(|&edge| &edges[edge as usize]);
        let creases = spokes.clone().filter(|edge| edge.sharpness > 0.0);
        let sharp = match creases.clone().count() {
            0 | 1 => 0.0,
            count => {
                (creases.clone().map(|edge| edge.sharpness).sum::<f32>() / count as f32).min(1.0)
            }
        };
        let n = spokes.len() as f32;
        // The weights of all its neighbours together, and of all its faces' middles.
        let (around, amid) = match (self.first_middle, goal) {
            (Some(_), Goal::NextDepth) => (1.0 / n, 1.0 / n),
            (Some(_), Goal::Limit) => (2.0 / (n + 5.0), 4.0 / (n + 5.0)),
            (None, _) => {
                let pull = 0.625 - (0.375 + (TAU / n).cos() / 4.0).powi(2);
                (if goal == Goal::Limit { pull / (pull + 0.375) } else { pull }, 0.0)
            }
        };
        let far_end = |edge: &Edge| edge.ends[0] ^ edge.ends[1] ^ point;
        if sharp < 1.0 {
            row.extend(spokes.map(|edge| self.term(far_end(edge), (1.0 - sharp) * around / n)));
            let weight = (1.0 - sharp) * amid / corners.len() as f32;
            row.extend(
                corners
                    .iter()
                    .filter_map(|&corner| Some(Term { point: self.middle(corner)?, weight })),
            );
        }
        if creases.clone().count() == 2 && corners.len() > 1 {
            let weight = sharp / if goal == Goal::Limit { 6.0 } else { 8.0 };
            row.extend(creases.map(|edge| self.term(far_end(edge), weight)));
        }
        let others: f32 = row.iter().map(|term| term.weight).sum();
        row.insert(0, self.term(point, 1.0 - others));
    }

    fn term(&self, point: u32, weight: f32) -> Term {
        Term { point: self.first_point + point, weight }
    }

    fn middle(&self, corner: u32) -> Option<u32> {
        Some(self.first_middle? + self.linked.face_of[corner as usize])
    }
}
