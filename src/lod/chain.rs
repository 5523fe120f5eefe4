//! An object's levels, finest first.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Impostor;
use super::subdivision::Subdivision;
use crate::cache::as_json;
use crate::diagnostic::Diagnostic;
use crate::mesh::{Aabb, Mesh, Model, Sphere, Vertices};
use crate::settings::{ErrorModel, Metric};
use crate::simplify::StopReason;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chain {
    /// The bounding sphere of level 0, over all sampled poses.
    pub sphere: Sphere,
    /// At most [`crate::settings::MAX_LEVELS`], none of them empty.
    pub levels: Vec<Level>,
    /// Diagnostics about the whole chain. Each level has its own as well.
    #[serde(with = "as_json")]
    pub diagnostics: Vec<Diagnostic>,
    /// Set if the levels are depths of subdivision. The GPU then computes their vertices from this.
    #[serde(skip)]
    pub subdivision: Option<Arc<Subdivision>>,
    /// Whether the levels came with the file, so that the file's switch points apply to them.
    pub is_authored: bool,
    /// Which of each level's two errors selects it.
    pub error_model: ErrorModel,
}

impl Chain {
    /// A chain whose only level is a mesh that does not deform.
    pub fn of_one(mesh: Arc<Mesh>) -> Self {
        let sphere = Sphere::of(mesh.vertices.positions.iter().copied());
        Self::new(sphere, vec![Level { mesh, ..Level::default() }])
    }

    pub fn new(sphere: Sphere, levels: Vec<Level>) -> Self {
        Self {
            sphere,
            levels,
            diagnostics: Vec::new(),
            subdivision: None,
            is_authored: false,
            error_model: ErrorModel::Shape,
        }
    }

    /// Raises each level's errors to those of the level before.
    pub(super) fn make_errors_rise(&mut self) {
        for number in 1..self.levels.len() {
            if let [.., finer, level] = &mut self.levels[..=number] {
                level.error = level.error.max(finer.error);
                level.visible_error = level.visible_error.max(finer.visible_error);
            }
        }
    }

    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.levels.iter().flat_map(|level| &level.diagnostics).chain(&self.diagnostics)
    }

    pub fn impostor(&self) -> Option<&Impostor> {
        self.levels.last()?.impostor.as_deref()
    }

    /// The levels without the impostor.
    pub fn meshes(&self) -> &[Level] {
        &self.levels[..self.levels.len() - usize::from(self.impostor().is_some())]
    }

    /// The bounding box of all levels, over all sampled poses.
    pub fn bounds(&self) -> Aabb {
        let of_level = |level: &Level| match (&level.impostor, &level.mesh.vertices) {
            (Some(impostor), _) => impostor.bounds.grown(level.error),
            (None, rigid) if !rigid.deforms() => Aabb::of(rigid.positions.iter().copied()),
            _ => Aabb::of([self.sphere.center]).grown(self.sphere.radius + level.error),
        };
        self.levels.iter().map(of_level).fold(Aabb::EMPTY, Aabb::union)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Level {
    pub mesh: Arc<Mesh>,
    /// The geometric error ε in the object's units, measured against level 0 unless `error_kind`
    /// says otherwise. It never falls along a chain.
    pub error: f32,
    pub error_kind: ErrorKind,
    /// The size of the smallest pixel at which its pictures match level 0's, in the object's units.
    /// It never falls along a chain. For an impostor or a depth of subdivision it is `error`.
    pub visible_error: f32,
    /// The geomorph to the next level. Without one, the transition dithers.
    pub morph: Option<Morph>,
    /// The triangle count that was asked for. Level 0, authored levels and error targets have none.
    pub target: Option<usize>,
    /// [`StopReason::Target`] unless an error target or an obstacle ended the reduction.
    pub stopped_by: StopReason,
    /// The switch point that it was built for, at which it then begins.
    pub fitted_to: Option<(Metric, f32)>,
    #[serde(with = "as_json")]
    pub diagnostics: Vec<Diagnostic>,
    pub origin: Origin,
    /// The impostor, which only the last level can have. `mesh` is then a quad that is never drawn.
    #[serde(skip)]
    pub impostor: Option<Arc<Impostor>>,
}

impl Level {
    pub fn error_under(&self, model: ErrorModel) -> f32 {
        model.choose(self.visible_error, self.error)
    }
}

/// Where a level came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Level 0.
    #[default]
    Source,
    /// It came with the model, or from a file that replaces it.
    Authored,
    /// Simplified or subdivided.
    Generated,
    /// One mesh with a baked material, and a second for any glass.
    Proxy,
    Impostor,
}

impl Origin {
    /// The origin of a level that was read from a file, and is not level 0.
    pub fn of_coarse_level(model: &Model, mesh: &Mesh) -> Self {
        let is_baked = mesh.parts.iter().all(|part| model.materials[part.material].is_baked);
        if is_baked { Self::Proxy } else { Self::Authored }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// An upper bound on the two-sided Hausdorff distance.
    #[default]
    Hausdorff,
    /// The change in the image coverage of leaf cards, as a length.
    Coverage,
    /// A texel of the impostor's views, plus the parallax between neighbouring views.
    Impostor,
    /// The distance to the subdivision limit surface.
    LimitSurface,
}

/// A geomorph: where each vertex of a level ends in the next level. A vertex is split where its
/// corners end differently.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Morph {
    /// For each split vertex, the level's vertex that it starts as.
    pub sources: Vec<u32>,
    /// For each split vertex, its position and attributes at the end of the morph.
    pub targets: Vertices,
    /// The level's triangles in their order, over the split vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Whether the morph ends exactly on the next level. If not, a dither finishes the transition.
    pub exact: bool,
}
