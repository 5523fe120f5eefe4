//! The objects that leaves are merged from.

use std::sync::{Arc, OnceLock};

use super::surface::Surface;
use super::swatch::Swatch;
use crate::lod::Chain;
use crate::mesh::Model;
use crate::scene::{Instance, Scene};

/// No proxy shows more of a texture than this.
const SWATCH_SIDE: u32 = 256;

/// Each material's swatch is made once, when a leaf first needs it.
pub struct Stock<'a> {
    models: Vec<(&'a Model, Vec<OnceLock<Arc<Swatch>>>)>,
    /// By object id: its model, its index there, and its chain.
    objects: Vec<(usize, usize, &'a Chain)>,
}

impl<'a> Stock<'a> {
    /// Object ids count through the models' chains in order.
    pub fn new(models: impl Iterator<Item = (&'a Model, &'a [Chain])>) -> Self {
        let mut stock = Self { models: Vec::new(), objects: Vec::new() };
        for (number, (model, chains)) in models.enumerate() {
            stock.models.push((model, vec![OnceLock::new(); model.materials.len()]));
            stock.objects.extend(chains.iter().enumerate().map(|(at, chain)| (number, at, chain)));
        }
        stock
    }

    /// These instances in the world's space, each in its rest pose. They begin at their coarsest
    /// levels, and the least accurate are refined for as long as all have at most `most_triangles`.
    pub(super) fn merge(&self, scene: &Scene, members: &[u32], most_triangles: u64) -> Surface {
        let instances = members.iter().map(|&index| &scene.instances[index as usize]);
        let level_of = |instance: &Instance, tolerance: f32| {
            let levels = self.objects[instance.object as usize].2.meshes();
            levels
                .iter()
                .rfind(|level| level.error * instance.scale <= tolerance)
                .unwrap_or(&levels[0])
        };
        let fits = |&tolerance: &f32| {
            let counts =
                instances.clone().map(|one| level_of(one, tolerance).mesh.triangles.len() as u64);
            counts.sum::<u64>() <= most_triangles
        };
        let worst = instances
            .clone()
            .map(|one| level_of(one, f32::MAX).error * one.scale)
            .fold(0.0, f32::max);
        let tolerances = (1..60).map(|step| worst * 0.85f32.powi(step)).chain([-1.0]);
        let tolerance = tolerances.take_while(fits).last().unwrap_or(f32::MAX);

        let surfaces = instances.clone().map(|instance| {
            let (model, index, _) = self.objects[instance.object as usize];
            let ((model, swatches), level) = (&self.models[model], level_of(instance, tolerance));
            let swatch_of = |material: usize| {
                let new = || Swatch::new(&model.materials[material], &model.images, SWATCH_SIDE);
                Arc::clone(swatches[material].get_or_init(|| Arc::new(new())))
            };
            let mesh = model.at_rest(index, &level.mesh);
            Surface::new(&mesh, &model.materials, swatch_of, level.error)
                .placed(scene.transform_of(instance), instance.scale)
        });
        surfaces.fold(Surface::default(), Surface::joined)
    }
}
