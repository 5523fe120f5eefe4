//! Everything of the loaded models that lives on the GPU.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::geometry::Geometry;
use super::materials::{self, BoundMaterial};
use super::subdivide::Subdivider;
use super::terrain::BoundTerrain;
use super::{Gpu, GpuError, impostor, progressive};
use crate::lod::{Chain, Form, Level};
use crate::mesh::{HeightField, Joint, Model, Pose};
use crate::select::Heroes;

#[derive(Default)]
pub struct Resources {
    /// By object id.
    pub(super) objects: Vec<ObjectResources>,
    pub(super) materials: Vec<BoundMaterial>,
    pub(super) terrain: Option<BoundTerrain>,
    /// What this adapter cannot show as authored.
    pub warnings: Vec<String>,
}

pub(super) struct ObjectResources {
    pub levels: Vec<Geometry>,
    /// Where its model's materials begin.
    pub first_material: usize,
    /// What its last level is drawn with, if that is an impostor.
    pub impostor: Option<BoundMaterial>,
}

impl Resources {
    /// Uploads a model, whose objects take the next ids. It may run on any thread.
    pub fn add(&mut self, gpu: &Gpu, model: &Model, chains: &[Chain]) -> Result<(), GpuError> {
        let first_material = self.materials.len();
        let subdivider = LazyLock::new(|| Subdivider::new(gpu));
        let upload = |chain: &Chain| {
            let mut levels = match &chain.form {
                Form::Clusters(_) => {
                    return Ok(ObjectResources {
                        levels: Vec::new(),
                        first_material,
                        impostor: None,
                    });
                }
                Form::Progressive(mesh) => vec![progressive::upload(gpu, mesh)?],
                Form::Subdivision(surface) if gpu.can_compute(Subdivider::STORAGE_BUFFERS) => {
                    subdivider.levels(gpu, surface)?
                }
                Form::Subdivision(_) | Form::Levels => Vec::new(),
            };
            levels.truncate(chain.meshes().len());
            let rest = chain.levels[levels.len()..]
                .par_iter()
                .map(|level| Geometry::upload(gpu, level, &model.materials));
            levels.extend(rest.collect::<Result<Vec<_>, _>>()?);
            let impostor = chain.impostor().map(|atlas| impostor::bind(gpu, atlas));
            Ok(ObjectResources { levels, first_material, impostor })
        };
        let (objects, materials): (Result<Vec<_>, GpuError>, _) = rayon::join(
            || chains.par_iter().map(upload).collect(),
            || materials::bind_all(gpu, model, &mut self.warnings),
        );
        self.objects.extend(objects?);
        self.materials.extend(materials);
        gpu.check()
    }

    pub fn set_terrain(&mut self, gpu: &Gpu, field: &HeightField) -> Result<(), GpuError> {
        self.terrain = Some(BoundTerrain::upload(gpu, field)?);
        gpu.check()
    }

    /// Uploads what has changed of the progressive meshes. Without a GPU, that is only forgotten.
    pub fn follow(&mut self, gpu: Option<&Gpu>, heroes: &mut Heroes) {
        for (id, hero) in heroes.heroes.iter_mut().enumerate() {
            let changes = std::mem::take(&mut hero.changes);
            if let Some(gpu) = gpu {
                progressive::follow(
                    gpu,
                    &mut self.objects[id].levels[0],
                    &hero.mesh,
                    &hero.targets,
                    changes,
                );
            }
        }
    }

    /// Keeps the materials of the one model that was added, and of its meshes only this.
    pub(super) fn hold_only(
        &mut self,
        gpu: &Gpu,
        model: &Model,
        level: &Level,
    ) -> Result<(), GpuError> {
        let levels = vec![Geometry::upload(gpu, level, &model.materials)?];
        self.objects = vec![ObjectResources { levels, first_material: 0, impostor: None }];
        Ok(())
    }

    pub fn pose(&self, gpu: &Gpu, object: usize, level: usize, pose: &Pose, joints: &[Joint]) {
        self.objects[object].levels[level].pose(gpu, pose, joints);
    }
}

#[cfg(test)]
impl Resources {
    /// The position, normal and UV of each vertex that the GPU holds, at both ends of the morph.
    pub fn vertices(
        &self,
        gpu: &Gpu,
        level: usize,
    ) -> [Vec<(glam::Vec3, glam::Vec3, glam::Vec2)>; 2] {
        use super::geometry::Vertex;
        let unpack = |Vertex { position, normal, uvs, .. }| {
            (position, glam::I16Vec4::from(normal).truncate().as_vec3() / 32_767.0, uvs[0])
        };
        self.objects[0].levels[level].ends.each_ref().map(|buffer| {
            gpu.read(buffer, buffer.size() as usize / size_of::<Vertex>())
                .into_iter()
                .map(unpack)
                .collect()
        })
    }
}
