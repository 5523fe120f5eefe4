//! Building a model's objects in the representation that is asked for.

use std::sync::Arc;

use rayon::prelude::*;

use super::build::on_threads;
use super::progressive::Progressive;
use super::subdivision::{self, Subdivision};
use super::{Chain, Form, build_chains, clusters, rules, unique_triangles};
use crate::mesh::Model;
use crate::progress::{Cancelled, Progress};
use crate::settings::{ChainSettings, Representation, SubdivisionSettings};

/// Builds each of a model's objects in the representation `kind`, and returns a chain for each.
pub fn represent(
    model: &Model,
    kind: Representation,
    settings: &ChainSettings,
    subdivision: &SubdivisionSettings,
    progress: &Progress,
) -> Result<Vec<Chain>, Cancelled> {
    match kind {
        Representation::Chain => build_chains(model, settings, progress),
        Representation::Subdivision => {
            each_at_rest(model, settings, progress, |object, share, progress| {
                let mesh = model.at_rest(object, &model.objects[object].levels[0]);
                let max = (subdivision::MAX_TRIANGLES as f32 * share) as usize;
                let Some(surface) =
                    Subdivision::new(&mesh, subdivision, !model.computed_normals, max)
                else {
                    let warning = format!(
                        "{:?} is not subdivided, since it has no area or its model would pass {} triangles",
                        model.objects[object].name,
                        subdivision::MAX_TRIANGLES
                    );
                    return Ok(Chain {
                        warnings: vec![warning],
                        ..Chain::of_one(Arc::new(mesh.into_owned()))
                    });
                };
                let chain = surface.chain(progress)?;
                Ok(Chain { form: Form::Subdivision(Arc::new(surface)), ..chain })
            })
        }
        Representation::Clusters => {
            each_at_rest(model, settings, progress, |object, _, progress| {
                clusters::build(model, object, settings, progress).map(Chain::of_clusters)
            })
        }
        Representation::Progressive => {
            each_at_rest(model, settings, progress, |object, _, progress| {
                let progressive = Progressive::build(model, object, settings, progress)?;
                let chain = Chain::of_one(Arc::clone(progressive.mesh()));
                Ok(Chain { form: Form::Progressive(progressive), ..chain })
            })
        }
    }
}

/// Builds each object in its rest pose, in parallel. `build` is given the object's index and its
/// share of the model's triangles.
fn each_at_rest(
    model: &Model,
    settings: &ChainSettings,
    progress: &Progress,
    build: impl Fn(usize, f32, &Progress) -> Result<Chain, Cancelled> + Sync,
) -> Result<Vec<Chain>, Cancelled> {
    let total = unique_triangles(model).max(1) as f32;
    let build = |(index, object): (usize, &crate::mesh::Object)| {
        let share = object.levels[0].triangles.len() as f32 / total;
        let mut chain = build(index, share, &progress.stage(share))?;
        if object.levels[0].vertices.deforms() {
            chain.warnings.push(format!(
                "{:?} stays in its rest pose, since only chains are animated",
                object.name
            ));
        }
        Ok(chain)
    };
    let objects = model.objects.par_iter().enumerate();
    let chains = on_threads(settings, || objects.map(build).collect::<Result<_, _>>())?;
    Ok(rules::with_unmatched(chains, model, settings))
}
