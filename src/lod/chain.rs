//! An object's levels, finest first.

use std::sync::Arc;

use serde::Serialize;

use super::Impostor;
use super::clusters::Dag;
use super::progressive::Progressive;
use super::subdivision::Subdivision;
use crate::mesh::{Aabb, Mesh, Sphere, Vertices};
use crate::simplify::Stop;

#[derive(Clone, Debug)]
pub struct Chain {
    /// Around level 0, in every sampled pose.
    pub sphere: Sphere,
    /// At most [`crate::settings::MAX_LEVELS`], none of them empty.
    pub levels: Vec<Level>,
    /// But for those of its levels.
    pub warnings: Vec<String>,
    pub form: Form,
    /// Whether the levels came with the file, so that its switch points are theirs.
    pub is_authored: bool,
}

/// What the GPU draws an object from.
#[derive(Clone, Debug, Default)]
pub enum Form {
    #[default]
    Levels,
    /// It makes the levels again from these tables.
    Subdivision(Arc<Subdivision>),
    /// The one level is the full mesh.
    Progressive(Progressive),
    /// The one level is only its box.
    Clusters(Arc<Dag>),
}

impl Chain {
    /// Of one mesh that does not deform.
    pub fn of_one(mesh: Arc<Mesh>) -> Self {
        let sphere = Sphere::of(mesh.vertices.positions.iter().copied());
        Self::new(sphere, vec![Level { mesh, ..Level::default() }])
    }

    pub fn of_clusters(dag: Dag) -> Self {
        let levels =
            vec![Level { mesh: Arc::new(Mesh::of_box(dag.summary.bounds)), ..Level::default() }];
        let chain = Self::new(dag.summary.sphere, levels);
        Self { form: Form::Clusters(Arc::new(dag)), ..chain }
    }

    pub fn dag(&self) -> Option<&Arc<Dag>> {
        if let Form::Clusters(dag) = &self.form { Some(dag) } else { None }
    }

    pub fn new(sphere: Sphere, levels: Vec<Level>) -> Self {
        Self { sphere, levels, warnings: Vec::new(), form: Form::Levels, is_authored: false }
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = &String> {
        self.levels.iter().flat_map(|level| &level.warnings).chain(&self.warnings)
    }

    pub fn impostor(&self) -> Option<&Impostor> {
        self.levels.last()?.impostor.as_deref()
    }

    /// The levels that are meshes.
    pub fn meshes(&self) -> &[Level] {
        &self.levels[..self.levels.len() - usize::from(self.impostor().is_some())]
    }

    /// Around all that any level draws, in any sampled pose.
    pub fn bounds(&self) -> Aabb {
        let of_level = |level: &Level| match (&level.impostor, &level.mesh.vertices) {
            (Some(impostor), _) => impostor.bounds.grown(level.error),
            (None, rigid) if !rigid.deforms() => Aabb::of(rigid.positions.iter().copied()),
            _ => Aabb::of([self.sphere.center]).grown(self.sphere.radius + level.error),
        };
        self.levels.iter().map(of_level).fold(Aabb::EMPTY, Aabb::union)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Level {
    pub mesh: Arc<Mesh>,
    /// ε, against level 0 unless its kind says otherwise, in the object's units. It never falls along a chain.
    pub error: f32,
    pub error_kind: ErrorKind,
    /// The way to the next level. Without one, the step dithers.
    pub morph: Option<Morph>,
    /// The triangles that were asked for. Level 0, authored levels and error targets have none.
    pub target: Option<usize>,
    /// [`Stop::Target`] unless an error target or an obstacle ended the reduction.
    pub stopped_by: Stop,
    pub warnings: Vec<String>,
    /// Only the last level can have one. Its mesh is then a quad that is never drawn.
    pub impostor: Option<Arc<Impostor>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// An upper bound on the two-sided Hausdorff distance.
    #[default]
    Hausdorff,
    /// How much the picture of leaf cards changes, as a length.
    Coverage,
    /// A texel of its pictures, and the parallax between neighbouring views.
    Impostor,
    /// The distance to the surface that endless subdivision would reach.
    LimitSurface,
}

/// A level whose vertices each know where they end in the next one. Vertices are split where
/// their corners end differently.
#[derive(Clone, Debug)]
pub struct Morph {
    /// For each split vertex, the level's vertex that it starts as.
    pub sources: Vec<u32>,
    /// For each split vertex, what it ends as, with every attribute.
    pub targets: Vertices,
    /// The level's triangles in their order, over the split vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Whether the end is the next level exactly. If not, a dither finishes the step.
    pub exact: bool,
}
