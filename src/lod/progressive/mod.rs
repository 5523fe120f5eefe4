//! Progressive meshes (Hoppe 1996): one mesh, and the edits that take it to any triangle count.
//!
//! A collapse moves a point onto a neighbour, so every count uses the source's own vertices. Each
//! edit is an XOR, so a vertex split applies the same words as its collapse. A part's triangles are
//! in the order in which splits add them, so the live ones come first.

mod edits;
mod record;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use self::edits::{Edit, Edits, shifted};
use super::rules;
use crate::mesh::distance::{TriangleBvh, hausdorff_bound};
use crate::mesh::{Mesh, Model, Part, Vertices};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, Foliage, Operator, Order, VertexPlacement};
use crate::simplify::CollapseSequence;

/// The error is measured each time that the count has fallen to this share.
const MEASURED_SHARE: f32 = 0.75;

/// A progressive mesh at some number of collapses. A clone shares all that it has not changed.
#[derive(Clone, Debug)]
pub struct Progressive {
    /// The current mesh, which still holds the collapsed triangles.
    mesh: Arc<Mesh>,
    /// The triangles that each part after the first has lost. The first has lost the rest.
    lost: Vec<u32>,
    collapses: usize,
    edits: Arc<Edits>,
    /// Measured collapse counts, each with a bound on the Hausdorff distance, from the full mesh to
    /// the base mesh.
    errors: Arc<[(usize, f32)]>,
}

/// The indices of the corners, vertices and geomorph targets that have to be uploaded again.
#[derive(Default)]
pub struct DirtyIndices {
    pub corners: Vec<u32>,
    pub vertices: Vec<u32>,
    pub targets: Vec<u32>,
}

/// Where a vertex ends in a coarser mesh, and the vertex whose attributes it has there.
#[derive(Clone, Copy)]
pub struct GeomorphTarget {
    pub vertex: u32,
    pub position: Vec3,
    pub attribute_source: u32,
}

impl Progressive {
    /// Builds the progressive mesh of an object in its rest pose. It starts fully refined.
    pub fn build(
        model: &Model,
        object: usize,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut settings = settings.clone();
        let simplify = &mut settings.simplify;
        // The lazy queue is used because a pass performs its collapses in memory order, which would
        // show partway through.
        simplify.operator = Operator::Edge;
        simplify.order = Order::Lazy;
        simplify.placement = VertexPlacement::Endpoint;
        simplify.foliage = Foliage::Off;
        simplify.positions_only = false;
        let source = model.at_rest(object, &model.objects[object].levels[0]);
        let sequence = CollapseSequence::of(
            rules::source_mesh(model, object, &source, &settings),
            &progress.stage(0.3),
        )?;
        let (mesh, edits) = record::record(&source, sequence);
        let lost = vec![0; mesh.parts.len()];
        let mesh = Arc::new(mesh);
        let edits = Arc::new(edits);
        let unmeasured = Self { mesh, lost, collapses: 0, edits, errors: Arc::default() };
        Ok(Self { errors: unmeasured.clone().measure(&progress.stage(0.7))?.into(), ..unmeasured })
    }

    fn measure(mut self, progress: &Progress) -> Result<Vec<(usize, f32)>, Cancelled> {
        let source = TriangleBvh::of(&self.mesh);
        let mut errors = vec![(0, 0.0)];
        let share = MEASURED_SHARE.ln() / -(self.triangles_after(0) as f32 + 1.0).ln();
        while self.collapses < self.splits() {
            let count = (self.triangles_after(self.collapses) as f32 * MEASURED_SHARE) as usize;
            self.move_to(self.collapses_to(count), &mut DirtyIndices::default());
            let live: Vec<_> = self
                .parts()
                .flat_map(|part| &self.mesh.triangles[part.triangles])
                .copied()
                .collect();
            let coarse = TriangleBvh::new(&self.mesh.vertices.positions, &live);
            let error = hausdorff_bound(
                &source,
                &coarse,
                errors[errors.len() - 1].1,
                &progress.stage(share),
            )?;
            errors.push((self.collapses, error));
        }
        Ok(errors)
    }

    /// The mesh with all its triangles. [`Self::parts`] says which are live.
    pub fn mesh(&self) -> &Arc<Mesh> {
        &self.mesh
    }

    /// The parts, each with its live triangles.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let lost_in_all = self.triangles_after(0) - self.triangles_after(self.collapses);
        let first = lost_in_all as u32 - self.lost.iter().sum::<u32>();
        let lost = [first].into_iter().chain(self.lost.iter().copied().skip(1));
        self.mesh.parts.iter().zip(lost).map(|(part, lost)| {
            let Range { start, end } = part.triangles;
            Part { triangles: start..end - lost as usize, ..part.clone() }
        })
    }

    /// The number of vertex splits from the base mesh to the full one.
    pub fn splits(&self) -> usize {
        self.edits.states.len() - 1
    }

    /// The number of collapses that are currently applied.
    pub fn collapses(&self) -> usize {
        self.collapses
    }

    pub fn triangles_after(&self, collapses: usize) -> usize {
        self.edits.states[collapses].triangles as usize
    }

    /// The fewest collapses that leave at most this many triangles, or all of them if none does.
    pub fn collapses_to(&self, triangles: usize) -> usize {
        let states = &self.edits.states;
        states.partition_point(|state| state.triangles as usize > triangles).min(self.splits())
    }

    /// The error after some collapses, taken from the first measurement with at least as many.
    pub fn error_after(&self, collapses: usize) -> f32 {
        self.errors[self.errors.partition_point(|&(measured, _)| measured < collapses)].1
    }

    /// The most collapses whose error has been measured to be within a limit.
    pub fn measured_within(&self, error: f32) -> usize {
        self.errors[self.last_within(error)].0
    }

    /// Like [`Self::measured_within`], but interpolated between the measurements.
    pub fn estimated_within(&self, error: f32) -> usize {
        let last = self.last_within(error);
        let (collapses, below) = self.errors[last];
        let Some(&(more, above)) = self.errors.get(last + 1) else { return collapses };
        collapses + ((more - collapses) as f32 * (error - below) / (above - below)) as usize
    }

    fn last_within(&self, error: f32) -> usize {
        self.errors.partition_point(|&(_, own)| own <= error).max(1) - 1
    }

    /// Splits or collapses until `collapses` are applied, in time proportional to the difference.
    pub fn move_to(&mut self, collapses: usize, changes: &mut DirtyIndices) {
        let (from, to) = (self.collapses, collapses);
        if from == to {
            return;
        }
        let Mesh { vertices, triangles, .. } = Arc::make_mut(&mut self.mesh);
        let mut vertex = 0;
        let mut difference = 0;
        // XORs commute, so splits can apply the edits in the same order as collapses.
        for edit in self.edits.between(from.min(to), from.max(to)) {
            match edit {
                Edit::SelectVertex(named) => vertex = named,
                Edit::MergeInto(other) | Edit::MorphTo(other) => difference = vertex ^ other,
                Edit::ReplaceCorner(corner) => {
                    triangles.as_flattened_mut()[corner as usize] ^= difference;
                    changes.corners.push(corner);
                }
                Edit::MoveVertex(shift) => {
                    let position = &mut vertices.positions[vertex as usize];
                    *position = shifted(*position, self.edits.shifts[shift as usize]);
                    changes.vertices.push(vertex);
                }
                Edit::RemoveTriangle(part) if to > from => self.lost[part as usize] += 1,
                Edit::RemoveTriangle(part) => self.lost[part as usize] -= 1,
            }
        }
        self.collapses = to;
    }

    /// The geomorph to the mesh after more collapses: a target for each vertex that changes, sorted
    /// by vertex.
    pub fn targets(&self, collapses: usize) -> Vec<GeomorphTarget> {
        let positions = &self.mesh.vertices.positions;
        let mut vertex = 0;
        let mut merges = Vec::new();
        let mut moved = FxHashMap::default();
        for edit in self.edits.between(self.collapses, collapses) {
            match edit {
                Edit::SelectVertex(named) => vertex = named,
                Edit::MergeInto(other) => merges.push((vertex, other, true)),
                Edit::MorphTo(other) => merges.push((vertex, other, false)),
                Edit::MoveVertex(shift) => {
                    let start = GeomorphTarget {
                        vertex,
                        position: positions[vertex as usize],
                        attribute_source: vertex,
                    };
                    let position = &mut moved.entry(vertex).or_insert(start).position;
                    *position = shifted(*position, self.edits.shifts[shift as usize]);
                }
                Edit::ReplaceCorner(_) | Edit::RemoveTriangle(_) => {}
            }
        }
        for (vertex, other, takes_attributes) in merges.into_iter().rev() {
            let end = moved.get(&other).map_or((positions[other as usize], other), |end| {
                (end.position, end.attribute_source)
            });
            let attribute_source = if takes_attributes { end.1 } else { vertex };
            moved.insert(vertex, GeomorphTarget { vertex, position: end.0, attribute_source });
        }
        let mut targets: Vec<_> = moved.into_values().collect();
        targets.sort_unstable_by_key(|target| target.vertex);
        targets
    }

    /// These vertices as they are uploaded. A flat-shaded normal would go stale, so it is zeroed.
    pub fn vertices_for_upload(&self, numbers: &[u32]) -> Vertices {
        let mut vertices = self.mesh.vertices.gather(numbers);
        for (normal, &number) in vertices.normals.iter_mut().zip(numbers) {
            if self.edits.is_flat_shaded.get(number as usize) == Some(&true) {
                *normal = Vec3::ZERO;
            }
        }
        vertices
    }

    /// The memory that is needed beyond one full mesh.
    pub fn extra_bytes(&self) -> usize {
        self.edits.bytes() + size_of_val(&*self.errors)
    }
}
