//! Replays the simplifier's point merges on a mesh's vertices, and records each edit.

use std::cmp::Reverse;

use glam::Vec3;

use super::edits::{CollapseState, Edit, Edits, shifted};
use crate::mesh::weld::{TriangleAdjacency, corner_values};
use crate::mesh::{Mesh, Part};
use crate::simplify::CollapseSequence;

const ALIVE: u32 = u32::MAX;

struct Recorder<'a> {
    parts: &'a [Part],
    triangles: Vec<[u32; 3]>,
    /// For each triangle, the number of the collapse that removed it, or `ALIVE`.
    removed_by: Vec<u32>,
    alive: u32,
    /// The triangles around each point, which may still include removed ones.
    adjacency: TriangleAdjacency,
    /// For each vertex, its current position.
    positions: Vec<Vec3>,
    /// For each vertex, its current point id.
    points: Vec<u32>,
    /// For each vertex, its wedge id.
    wedges: Vec<u32>,
    /// For each vertex, the number of live corners that use it.
    uses: Vec<u32>,
    edits: Edits,
}

/// Returns the source with its triangles in the order in which splits add them, and the edits that
/// collapse that mesh.
pub fn record(
    source: &Mesh,
    CollapseSequence { merges, points, wedges, is_flat_shaded }: CollapseSequence,
) -> (Mesh, Edits) {
    let over_points: Vec<_> = source.triangles.iter().map(|&t| corner_values(&points, t)).collect();
    let count = over_points.len() as u32;
    let mut uses = vec![0; points.len()];
    for &vertex in source.triangles.as_flattened() {
        uses[vertex as usize] += 1;
    }
    let mut recorder = Recorder {
        parts: &source.parts,
        triangles: source.triangles.clone(),
        removed_by: vec![ALIVE; over_points.len()],
        alive: count,
        adjacency: TriangleAdjacency::new(points.len(), &over_points),
        positions: source.vertices.positions.clone(),
        points,
        wedges,
        uses,
        edits: Edits::default(),
    };
    recorder.end_collapse();
    // The simplifier never sees a triangle with two corners in one place, so those go first.
    let has_no_area =
        |&t: &u32| matches!(over_points[t as usize], [a, b, c] if a == b || b == c || c == a);
    let slivers: Vec<_> = (0..count).filter(has_no_area).collect();
    if !slivers.is_empty() && slivers.len() < over_points.len() {
        let orphans = recorder.remove_triangles(&slivers);
        recorder.attach_orphans(orphans);
        recorder.end_collapse();
    }
    for [point, kept] in merges {
        recorder.collapse(point, kept);
    }

    let Recorder { removed_by, mut edits, .. } = recorder;
    let mut order: Vec<_> = (0..count).collect();
    for part in &source.parts {
        order[part.triangles.clone()]
            .sort_by_key(|&triangle| Reverse(removed_by[triangle as usize]));
    }
    let mut places = vec![0; order.len()];
    for (place, &triangle) in (0..).zip(&order) {
        places[triangle as usize] = place;
    }
    for word in &mut edits.words {
        if let Edit::ReplaceCorner(corner) = Edit::of(*word) {
            *word = Edit::ReplaceCorner(3 * places[corner as usize / 3] + corner % 3).word();
        }
    }
    edits.words.shrink_to_fit();
    edits.states.shrink_to_fit();
    edits.is_flat_shaded = if is_flat_shaded.contains(&true) { is_flat_shaded } else { Vec::new() };
    let mesh = Mesh {
        vertices: source.vertices.clone(),
        triangles: order.iter().map(|&triangle| source.triangles[triangle as usize]).collect(),
        parts: source.parts.iter().map(|part| Part { faces: None, ..part.clone() }).collect(),
    };
    (mesh, edits)
}

impl Recorder<'_> {
    fn collapse(&mut self, point: u32, kept: u32) {
        let (collapsing, surviving): (Vec<_>, Vec<_>) =
            self.fan(point).partition(|&triangle| self.corner_at(triangle, kept).is_some());
        // Each collapsing triangle pairs a wedge at `point` with the vertex at `kept` that replaces
        // it.
        let pairs: Vec<_> =
            collapsing.iter().map(|&t| [point, kept].map(|end| self.vertex_at(t, end))).collect();
        let mut corners: Vec<_> =
            surviving.iter().map(|&t| (self.vertex_at(t, point), t)).collect();
        corners.sort_unstable();
        let mut orphans = self.remove_triangles(&collapsing);

        for own in corners.chunk_by(|a, b| a.0 == b.0) {
            let vertex = own[0].0;
            let wedge = self.wedges[own[0].0 as usize];
            self.push_edit(Edit::SelectVertex(vertex));
            let Some(&[_, replacement]) =
                pairs.iter().find(|pair| self.wedges[pair[0] as usize] == wedge)
            else {
                self.move_vertex(vertex, kept);
                continue;
            };
            self.push_edit(Edit::MergeInto(replacement));
            for &(_, triangle) in own {
                let corner = self.corner_at(triangle, point).expect("it is in the fan");
                self.triangles.as_flattened_mut()[corner as usize] = replacement;
                self.push_edit(Edit::ReplaceCorner(corner));
            }
            self.uses[replacement as usize] += std::mem::take(&mut self.uses[vertex as usize]);
        }
        for [vertex, replacement] in pairs {
            if let Some(index) = orphans.iter().position(|&other| other == vertex) {
                self.push_edit(Edit::SelectVertex(orphans.swap_remove(index)));
                self.push_edit(Edit::MergeInto(replacement));
            }
        }
        let fan: Vec<_> = self.fan(kept).chain(surviving).collect();
        self.adjacency.set(kept, fan.into_iter());
        self.attach_orphans(orphans);
        self.end_collapse();
    }

    /// Moves a vertex that has no replacement to the point `to`.
    fn move_vertex(&mut self, vertex: u32, to: u32) {
        // A point's id is one of its vertices, which stays in place as long as the point does.
        let from = self.positions[vertex as usize];
        let end = self.positions[to as usize];
        let shift = shifted(from, end.to_array().map(f32::to_bits)).to_array().map(f32::to_bits);
        if self.edits.shifts.last() != Some(&shift) {
            self.edits.shifts.push(shift);
        }
        self.push_edit(Edit::MoveVertex(self.edits.shifts.len() as u32 - 1));
        self.positions[vertex as usize] = end;
        self.points[vertex as usize] = to;
    }

    /// Removes triangles, and returns the vertices that this leaves unused.
    fn remove_triangles(&mut self, triangles: &[u32]) -> Vec<u32> {
        let mut orphans = Vec::new();
        for &triangle in triangles {
            self.removed_by[triangle as usize] = self.edits.states.len() as u32;
            self.alive -= 1;
            match self.parts.partition_point(|part| part.triangles.end <= triangle as usize) {
                0 => {}
                part => self.push_edit(Edit::RemoveTriangle(part as u32)),
            }
            for vertex in self.triangles[triangle as usize] {
                self.uses[vertex as usize] -= 1;
                orphans.extend((self.uses[vertex as usize] == 0).then_some(vertex));
            }
        }
        orphans
    }

    /// Maps each of these vertices that is still unused to a live one at its point, which a
    /// geomorph follows.
    fn attach_orphans(&mut self, vertices: Vec<u32>) {
        for vertex in vertices {
            let point = self.points[vertex as usize];
            let wedge = self.wedges[vertex as usize];
            let is_alike = |other: u32| self.wedges[other as usize] == wedge;
            let live = self.fan(point).map(|triangle| self.vertex_at(triangle, point));
            if let (0, Some(replacement)) =
                (self.uses[vertex as usize], live.max_by_key(|&v| is_alike(v)))
            {
                let edit = if is_alike(replacement) {
                    Edit::MergeInto(replacement)
                } else {
                    Edit::MorphTo(replacement)
                };
                self.push_edit(Edit::SelectVertex(vertex));
                self.push_edit(edit);
            }
        }
    }

    fn fan(&self, point: u32) -> impl Iterator<Item = u32> {
        self.adjacency
            .around(point)
            .iter()
            .copied()
            .filter(|&t| self.removed_by[t as usize] == ALIVE)
    }

    fn corner_at(&self, triangle: u32, point: u32) -> Option<u32> {
        let points = corner_values(&self.points, self.triangles[triangle as usize]);
        points.iter().position(|&own| own == point).map(|corner| 3 * triangle + corner as u32)
    }

    fn vertex_at(&self, triangle: u32, point: u32) -> u32 {
        self.triangles.as_flattened()
            [self.corner_at(triangle, point).expect("it is in the fan") as usize]
    }

    fn push_edit(&mut self, edit: Edit) {
        self.edits.words.push(edit.word());
    }

    fn end_collapse(&mut self) {
        self.edits
            .states
            .push(CollapseState { words: self.edits.words.len() as u32, triangles: self.alive });
    }
}
