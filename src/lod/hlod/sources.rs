//! The meshes and materials that proxies are merged from.

use crate::lod::{Chain, Level};
use crate::mesh::{Mesh, Model};
use crate::raster::MaterialSamplers;
use crate::scene::{Instance, Scene};

/// Meshes merged in world space.
#[derive(Default)]
pub struct MergedSurface {
    pub mesh: Mesh,
    /// The greatest error of any of them.
    pub error: f32,
}

impl MergedSurface {
    /// Adds a mesh whose materials begin at `first_material` in the surface's.
    pub fn add(&mut self, mesh: &Mesh, first_material: usize, error: f32) {
        let first_part = self.mesh.parts.len();
        self.mesh.append(mesh);
        for part in &mut self.mesh.parts[first_part..] {
            part.material += first_material;
        }
        self.error = self.error.max(error);
    }
}

/// The objects of a scene, and their materials.
pub struct ProxySources<'a> {
    pub(super) materials: MaterialSamplers<'a>,
    /// Indexed by object id.
    objects: Vec<SourceChain<'a>>,
}

struct SourceChain<'a> {
    model: &'a Model,
    /// The object's index in its model.
    object: usize,
    /// Where the model's materials begin among those of all models.
    first_material: usize,
    chain: &'a Chain,
}

impl<'a> ProxySources<'a> {
    /// Takes each model with its chains. Object ids count through all the chains in order. The
    /// materials of all the models are gathered in `materials`.
    pub fn new(
        models: impl Iterator<Item = (&'a Model, &'a [Chain])>,
        materials: &'a mut Model,
    ) -> Self {
        let mut objects = Vec::new();
        for (model, chains) in models {
            let first_material = materials.append_materials(model);
            let source = |(object, chain)| SourceChain { model, object, first_material, chain };
            objects.extend(chains.iter().enumerate().map(source));
        }
        Self { materials: MaterialSamplers::new(materials), objects }
    }

    /// Merges instances in world space, each in its rest pose. All start at their coarsest levels,
    /// and the least accurate are refined while the total stays within `max_triangles` and the
    /// error is over `negligible`.
    pub(super) fn merge(
        &self,
        scene: &Scene,
        members: &[u32],
        max_triangles: u64,
        negligible: f32,
    ) -> MergedSurface {
        let instances = members.iter().map(|&index| &scene.instances[index as usize]);
        let source_of = |instance: &Instance| &self.objects[instance.object as usize];
        // A proxy's error is a distance, but under the visible error hidden parts do not count.
        let error_of = |instance: &Instance, level: &Level| {
            level.error_under(source_of(instance).chain.error_model).min(level.error)
                * instance.scale
        };
        let level_of = |instance: &Instance, tolerance: f32| {
            let levels = source_of(instance).chain.meshes();
            let is_within = |level: &&Level| error_of(instance, level) <= tolerance;
            levels.iter().rfind(is_within).unwrap_or(&levels[0])
        };
        let fits = |&tolerance: &f32| {
            let counts =
                instances.clone().map(|one| level_of(one, tolerance).mesh.triangles.len() as u64);
            tolerance >= negligible && counts.sum::<u64>() <= max_triangles
        };
        let worst =
            instances.clone().map(|one| error_of(one, level_of(one, f32::MAX))).fold(0.0, f32::max);
        let tolerances = (1..60).map(|step| worst * 0.85f32.powi(step)).chain([-1.0]);
        let tolerance = tolerances.take_while(fits).last().unwrap_or(f32::MAX);

        let mut surface = MergedSurface::default();
        for instance in instances {
            let SourceChain { model, object, first_material, .. } = *source_of(instance);
            let level = level_of(instance, tolerance);
            let mut mesh = model.at_rest(object, &level.mesh).into_owned();
            mesh.transform(scene.transform_of(instance));
            surface.add(&mesh, first_material, error_of(instance, level));
        }
        surface
    }
}
