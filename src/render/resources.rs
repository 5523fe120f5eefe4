//! Everything of the loaded models that lives on the GPU.

use rayon::prelude::*;

use super::geometry::Geometry;
use super::materials::{self, BoundMaterial};
use super::{Gpu, GpuError, impostor};
use crate::lod::{Chain, Level};
use crate::mesh::{Joint, Model, Pose};

#[derive(Default)]
pub struct Resources {
    /// By object id.
    pub(super) objects: Vec<ObjectResources>,
    pub(super) materials: Vec<BoundMaterial>,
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
        let upload = |chain: &Chain| {
            let levels =
                chain.levels.par_iter().map(|level| Geometry::upload(gpu, level, &model.materials));
            let impostor = chain.impostor().map(|atlas| impostor::bind(gpu, atlas));
            Ok(ObjectResources {
                levels: levels.collect::<Result<_, _>>()?,
                first_material,
                impostor,
            })
        };
        let (objects, materials): (Result<Vec<_>, GpuError>, _) = rayon::join(
            || chains.par_iter().map(upload).collect(),
            || materials::bind_all(gpu, model, &mut self.warnings),
        );
        self.objects.extend(objects?);
        self.materials.extend(materials);
        gpu.check()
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
