//! The source meshes and materials that proxies are merged from.

use std::sync::{Arc, OnceLock};

use super::material_sampler::MaterialSampler;
use super::surface::MergedSurface;
use crate::lod::{Chain, Level};
use crate::mesh::Model;
use crate::scene::{Instance, Scene};

/// The largest side of a source texture's mip that is kept. No proxy shows more detail.
const MAX_SAMPLER_SIDE: u32 = 256;

/// The models and chains of a scene. A material's sampler is made once, when a proxy first needs
/// it.
pub struct ProxySources<'a> {
    models: Vec<(&'a Model, Vec<OnceLock<Arc<MaterialSampler>>>)>,
    /// For each object id: the index of its model, its index within that model, and its chain.
    objects: Vec<(usize, usize, &'a Chain)>,
}

impl<'a> ProxySources<'a> {
    /// Takes each model with its chains. Object ids count through all the chains in order.
    pub fn new(models: impl Iterator<Item = (&'a Model, &'a [Chain])>) -> Self {
        let mut sources = Self { models: Vec::new(), objects: Vec::new() };
        for (number, (model, chains)) in models.enumerate() {
            sources.models.push((model, vec![OnceLock::new(); model.materials.len()]));
            sources
                .objects
                .extend(chains.iter().enumerate().map(|(at, chain)| (number, at, chain)));
        }
        sources
    }

    /// Merges instances in world space, each in its rest pose. All start at their coarsest levels,
    /// and the least accurate are refined while the total stays within `max_triangles`.
    pub(super) fn merge(
        &self,
        scene: &Scene,
        members: &[u32],
        max_triangles: u64,
    ) -> MergedSurface {
        let instances = members.iter().map(|&index| &scene.instances[index as usize]);
        // A proxy's error is a distance, but under the visible error hidden parts do not count.
        let error_of = |instance: &Instance, level: &Level| {
            level.error_under(self.objects[instance.object as usize].2.error_model).min(level.error)
        };
        let level_of = |instance: &Instance, tolerance: f32| {
            let levels = self.objects[instance.object as usize].2.meshes();
            let is_within =
                |level: &&Level| error_of(instance, level) * instance.scale <= tolerance;
            levels.iter().rfind(is_within).unwrap_or(&levels[0])
        };
        let fits = |&tolerance: &f32| {
            let counts =
                instances.clone().map(|one| level_of(one, tolerance).mesh.triangles.len() as u64);
            counts.sum::<u64>() <= max_triangles
        };
        let worst = instances
            .clone()
            .map(|one| error_of(one, level_of(one, f32::MAX)) * one.scale)
            .fold(0.0, f32::max);
        let tolerances = (1..60).map(|step| worst * 0.85f32.powi(step)).chain([-1.0]);
        let tolerance = tolerances.take_while(fits).last().unwrap_or(f32::MAX);

        let surfaces = instances.clone().map(|instance| {
            let (model, index, _) = self.objects[instance.object as usize];
            let (model, samplers) = &self.models[model];
            let level = level_of(instance, tolerance);
            let sampler_of = |material: usize| {
                let new = || {
                    MaterialSampler::new(
                        &model.materials[material],
                        &model.images,
                        MAX_SAMPLER_SIDE,
                    )
                };
                Arc::clone(samplers[material].get_or_init(|| Arc::new(new())))
            };
            let mesh = model.at_rest(index, &level.mesh);
            MergedSurface::new(&mesh, &model.materials, sampler_of, error_of(instance, level))
                .transformed(scene.transform_of(instance), instance.scale)
        });
        surfaces.fold(MergedSurface::default(), MergedSurface::merged_with)
    }
}
