//! Replaying the simplifier's merges of points on a mesh's vertices, and noting each edit.

use std::cmp::Reverse;

use glam::Vec3;

use super::edits::{Edit, Edits, Step, shifted};
use crate::mesh::weld::{Fans, look_up};
use crate::mesh::{Mesh, Part};
use crate::simplify::Sequence;

const ALIVE: u32 = u32::MAX;

struct Replay<'a> {
    parts: &'a [Part],
    triangles: Vec<[u32; 3]>,
    /// For each triangle, the collapse that took it.
    deaths: Vec<u32>,
    alive: u32,
    /// By point. They may still list dead triangles.
    fans: Fans,
    /// These four are by vertex. A vertex that no live corner uses has been given its fate.
    positions: Vec<Vec3>,
    points: Vec<u32>,
    wedges: Vec<u32>,
    uses: Vec<u32>,
    edits: Edits,
}

/// The source with its triangles in the order of the splits, and the edits to that.
pub fn record(
    source: &Mesh,
    Sequence { merges, points, wedges, faceted }: Sequence,
) -> (Mesh, Edits) {
    let over_points: Vec<_> = source.triangles.iter().map(|&t| look_up(&points, t)).collect();
    let (count, mut uses) = (over_points.len() as u32, vec![0; points.len()]);
    source.triangles.as_flattened().iter().for_each(|&vertex| uses[vertex as usize] += 1);
    let mut replay = Replay {
        parts: &source.parts,
        triangles: source.triangles.clone(),
        deaths: vec![ALIVE; over_points.len()],
        alive: count,
        fans: Fans::new(points.len(), &over_points),
        positions: source.vertices.positions.clone(),
        points,
        wedges,
        uses,
        edits: Edits::default(),
    };
    replay.end_step();
    // The simplifier never sees a triangle with two corners in one place, so those go first.
    let has_no_area =
        |&t: &u32| matches!(over_points[t as usize], [a, b, c] if a == b || b == c || c == a);
    let slivers: Vec<_> = (0..count).filter(has_no_area).collect();
    if !slivers.is_empty() && slivers.len() < over_points.len() {
        let bereft = replay.kill(&slivers);
        replay.bury(bereft);
        replay.end_step();
    }
    merges.into_iter().for_each(|[point, kept]| replay.collapse(point, kept));

    let Replay { deaths, mut edits, .. } = replay;
    let mut order: Vec<_> = (0..count).collect();
    for part in &source.parts {
        order[part.triangles.clone()].sort_by_key(|&triangle| Reverse(deaths[triangle as usize]));
    }
    let mut places = vec![0; order.len()];
    (0..).zip(&order).for_each(|(place, &triangle)| places[triangle as usize] = place);
    for word in &mut edits.words {
        if let Edit::Corner(corner) = Edit::of(*word) {
            *word = Edit::Corner(3 * places[corner as usize / 3] + corner % 3).word();
        }
    }
    edits.words.shrink_to_fit();
    edits.steps.shrink_to_fit();
    edits.faceted = if faceted.contains(&true) { faceted } else { Vec::new() };
    let mesh = Mesh {
        vertices: source.vertices.clone(),
        triangles: order.iter().map(|&triangle| source.triangles[triangle as usize]).collect(),
        parts: source.parts.iter().map(|part| Part { faces: None, ..part.clone() }).collect(),
    };
    (mesh, edits)
}

impl Replay<'_> {
    fn collapse(&mut self, point: u32, kept: u32) {
        let (dying, surviving): (Vec<_>, Vec<_>) =
            self.fan(point).partition(|&triangle| self.corner_at(triangle, kept).is_some());
        // A dying triangle shows which vertex at `kept` carries on each look at `point`.
        let pairs: Vec<_> =
            dying.iter().map(|&t| [point, kept].map(|end| self.vertex_at(t, end))).collect();
        let mut corners: Vec<_> =
            surviving.iter().map(|&t| (self.vertex_at(t, point), t)).collect();
        corners.sort_unstable();
        let mut bereft = self.kill(&dying);

        for own in corners.chunk_by(|a, b| a.0 == b.0) {
            let (vertex, wedge) = (own[0].0, self.wedges[own[0].0 as usize]);
            self.note(Edit::Vertex(vertex));
            let Some(&[_, heir]) = pairs.iter().find(|pair| self.wedges[pair[0] as usize] == wedge)
            else {
                self.carry(vertex, kept);
                continue;
            };
            self.note(Edit::Becomes(heir));
            for &(_, triangle) in own {
                let corner = self.corner_at(triangle, point).expect("it is in the fan");
                self.triangles.as_flattened_mut()[corner as usize] = heir;
                self.note(Edit::Corner(corner));
            }
            self.uses[heir as usize] += std::mem::take(&mut self.uses[vertex as usize]);
        }
        for [vertex, heir] in pairs {
            if let Some(index) = bereft.iter().position(|&other| other == vertex) {
                self.note(Edit::Vertex(bereft.swap_remove(index)));
                self.note(Edit::Becomes(heir));
            }
        }
        let fan: Vec<_> = self.fan(kept).chain(surviving).collect();
        self.fans.set(kept, fan.into_iter());
        self.bury(bereft);
        self.end_step();
    }

    fn carry(&mut self, vertex: u32, to: u32) {
        // A point is named after one of its vertices, which stays in place as long as it does.
        let (from, end) = (self.positions[vertex as usize], self.positions[to as usize]);
        let shift = shifted(from, end.to_array().map(f32::to_bits)).to_array().map(f32::to_bits);
        if self.edits.shifts.last() != Some(&shift) {
            self.edits.shifts.push(shift);
        }
        self.note(Edit::Shifts(self.edits.shifts.len() as u32 - 1));
        (self.positions[vertex as usize], self.points[vertex as usize]) = (end, to);
    }

    /// Returns the vertices that this leaves unused.
    fn kill(&mut self, triangles: &[u32]) -> Vec<u32> {
        let mut bereft = Vec::new();
        for &triangle in triangles {
            self.deaths[triangle as usize] = self.edits.steps.len() as u32;
            self.alive -= 1;
            match self.parts.partition_point(|part| part.triangles.end <= triangle as usize) {
                0 => {}
                part => self.note(Edit::Loses(part as u32)),
            }
            for vertex in self.triangles[triangle as usize] {
                self.uses[vertex as usize] -= 1;
                bereft.extend((self.uses[vertex as usize] == 0).then_some(vertex));
            }
        }
        bereft
    }

    /// Ties each vertex that is still unused to a live one at its point, which a morph follows.
    fn bury(&mut self, vertices: Vec<u32>) {
        for vertex in vertices {
            let (point, wedge) = (self.points[vertex as usize], self.wedges[vertex as usize]);
            let is_alike = |other: u32| self.wedges[other as usize] == wedge;
            let live = self.fan(point).map(|triangle| self.vertex_at(triangle, point));
            if let (0, Some(heir)) = (self.uses[vertex as usize], live.max_by_key(|&v| is_alike(v)))
            {
                let fate = if is_alike(heir) { Edit::Becomes(heir) } else { Edit::Joins(heir) };
                self.note(Edit::Vertex(vertex));
                self.note(fate);
            }
        }
    }

    fn fan(&self, point: u32) -> impl Iterator<Item = u32> {
        self.fans.around(point).iter().copied().filter(|&t| self.deaths[t as usize] == ALIVE)
    }

    fn corner_at(&self, triangle: u32, point: u32) -> Option<u32> {
        let points = look_up(&self.points, self.triangles[triangle as usize]);
        points.iter().position(|&own| own == point).map(|corner| 3 * triangle + corner as u32)
    }

    fn vertex_at(&self, triangle: u32, point: u32) -> u32 {
        self.triangles.as_flattened()
            [self.corner_at(triangle, point).expect("it is in the fan") as usize]
    }

    fn note(&mut self, edit: Edit) {
        self.edits.words.push(edit.word());
    }

    fn end_step(&mut self) {
        self.edits.steps.push(Step { words: self.edits.words.len() as u32, triangles: self.alive });
    }
}
