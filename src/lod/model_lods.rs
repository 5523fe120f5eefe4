//! What is built ahead of time for a model's objects, in the representation that is asked for.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{OnLevel, build_chains_observed, on_threads};
use super::clusters::{self, Dag};
use super::progressive::Progressive;
use super::subdivision::{self, Subdivision};
use super::{Chain, rules, unique_triangles};
use crate::cache::Cache;
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::{Mesh, Model, Sphere};
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, GeometrySettings, Representation, SubdivisionSettings};

/// Each variant has one entry for each of the model's objects.
#[derive(Clone, Debug)]
pub enum ModelLods {
    /// Simplified, authored or subdivided levels. Each chain has its own diagnostics.
    Chains(Vec<Chain>),
    Progressive {
        meshes: Vec<Progressive>,
        diagnostics: Vec<Diagnostic>,
    },
    Clusters {
        dags: Vec<Arc<Dag>>,
        diagnostics: Vec<Diagnostic>,
    },
}

impl Default for ModelLods {
    fn default() -> Self {
        Self::Chains(Vec::new())
    }
}

impl ModelLods {
    /// `cache` is keyed by the model, and holds chains.
    pub fn build(
        model: &Model,
        geometry: &GeometrySettings,
        settings: &ChainSettings,
        cache: &Cache,
        on_level: OnLevel,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        Ok(match geometry.kind {
            Representation::Chain => {
                Self::Chains(build_chains_observed(model, settings, cache, on_level, progress)?)
            }
            Representation::Subdivision => {
                let subdivide = |object, share, progress: &_| {
                    subdivide(model, object, &geometry.subdivision, share, progress)
                };
                let mut chains = build_each(model, settings, progress, subdivide)?;
                for (chain, diagnostics) in
                    chains.iter_mut().zip(rest_pose_diagnostics(model, settings))
                {
                    chain.diagnostics.extend(diagnostics);
                }
                Self::Chains(chains)
            }
            Representation::Progressive => Self::Progressive {
                meshes: build_each(model, settings, progress, |object, _, progress| {
                    Progressive::build(model, object, settings, progress)
                })?,
                diagnostics: rest_pose_diagnostics(model, settings).concat(),
            },
            Representation::Clusters => Self::Clusters {
                dags: build_each(model, settings, progress, |object, _, progress| {
                    clusters::build(model, object, settings, progress).map(Arc::new)
                })?,
                diagnostics: rest_pose_diagnostics(model, settings).concat(),
            },
        })
    }

    /// Empty unless the objects are chains.
    pub fn chains(&self) -> &[Chain] {
        if let Self::Chains(chains) = self { chains } else { &[] }
    }

    /// Empty unless the objects are progressive meshes.
    pub fn progressive_meshes(&self) -> &[Progressive] {
        if let Self::Progressive { meshes, .. } = self { meshes } else { &[] }
    }

    /// Empty unless the objects are cluster DAGs.
    pub fn cluster_dags(&self) -> &[Arc<Dag>] {
        if let Self::Clusters { dags, .. } = self { dags } else { &[] }
    }

    /// An object's bounding sphere, over all the poses that it is drawn in.
    pub fn sphere(&self, object: usize) -> Sphere {
        match self {
            Self::Chains(chains) => chains[object].sphere,
            Self::Progressive { meshes, .. } => {
                Sphere::of(meshes[object].mesh().vertices.positions.iter().copied())
            }
            Self::Clusters { dags, .. } => dags[object].summary.sphere,
        }
    }

    /// A mesh for measuring or picking an object: its finest level with at most `max_triangles`, or
    /// else its coarsest. A DAG's triangles may be on disk, so its bounding box serves for it.
    pub fn mesh_within(&self, object: usize, max_triangles: usize) -> Cow<'_, Mesh> {
        match self {
            Self::Chains(chains) => {
                let levels = chains[object].meshes();
                let fitting =
                    levels.iter().find(|level| level.mesh.triangles.len() <= max_triangles);
                Cow::Borrowed(&fitting.unwrap_or(&levels[levels.len() - 1]).mesh)
            }
            Self::Progressive { meshes, .. } => Cow::Borrowed(meshes[object].mesh()),
            Self::Clusters { dags, .. } => Cow::Owned(Mesh::of_box(dags[object].summary.bounds)),
        }
    }

    /// [`Self::mesh_within`] with no limit.
    pub fn finest_mesh(&self, object: usize) -> Cow<'_, Mesh> {
        self.mesh_within(object, usize::MAX)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let own = match self {
            Self::Chains(_) => &[][..],
            Self::Progressive { diagnostics, .. } | Self::Clusters { diagnostics, .. } => {
                diagnostics
            }
        };
        self.chains().iter().flat_map(Chain::all_diagnostics).chain(own)
    }
}

/// Builds the objects in parallel. `build` is given an object's index and its share of the model's
/// triangles.
fn build_each<T: Send>(
    model: &Model,
    settings: &ChainSettings,
    progress: &Progress,
    build: impl Fn(usize, f32, &Progress) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<T>, Cancelled> {
    let total = unique_triangles(model).max(1) as f32;
    let built = model.objects.par_iter().enumerate().map(|(index, object)| {
        let share = object.levels[0].triangles.len() as f32 / total;
        build(index, share, &progress.stage(share))
    });
    on_threads(settings, || built.collect())
}

/// `share` is the object's share of the triangles that a subdivided model may have.
fn subdivide(
    model: &Model,
    object: usize,
    settings: &SubdivisionSettings,
    share: f32,
    progress: &Progress,
) -> Result<Chain, Cancelled> {
    let cage = model.at_rest(object, &model.objects[object].levels[0]);
    let max_triangles = (subdivision::MAX_TRIANGLES as f32 * share) as usize;
    let Some(surface) = Subdivision::new(&cage, settings, !model.computed_normals, max_triangles)
    else {
        let name = &model.objects[object].name;
        let message = format!(
            "{name:?} is not subdivided, since it has no area or its model would pass {} triangles",
            subdivision::MAX_TRIANGLES
        );
        let diagnostics = vec![Diagnostic::new(Code::NotSubdivided, message).object(name)];
        return Ok(Chain { diagnostics, ..Chain::of_one(Arc::new(cage.into_owned())) });
    };
    let chain = surface.chain(progress)?;
    Ok(Chain { subdivision: Some(Arc::new(surface)), ..chain })
}

/// Each object's diagnostics under a representation that is not animated. The first object also has
/// those about rules that match no part.
fn rest_pose_diagnostics(model: &Model, settings: &ChainSettings) -> Vec<Vec<Diagnostic>> {
    let mut by_object = vec![Vec::new(); model.objects.len()];
    for (object, diagnostics) in model.objects.iter().zip(&mut by_object) {
        if object.levels[0].vertices.deforms() {
            let name = &object.name;
            let message =
                format!("{name:?} stays in its rest pose, since only chains are animated");
            diagnostics.push(Diagnostic::new(Code::RestPoseOnly, message).object(name));
        }
    }
    if let Some(first) = by_object.first_mut() {
        first.extend(rules::unmatched(model, settings));
    }
    by_object
}
