//! Everything of the loaded models that lives on the GPU.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use rayon::prelude::*;

use super::geometry::LevelGeometry;
use super::materials::{self, BoundMaterial};
use super::progressive::ProgressiveBuffers;
use super::subdivide::Subdivider;
use super::terrain::TerrainBuffers;
use super::{Gpu, GpuError, impostor};
use crate::diagnostic::Diagnostic;
use crate::lod::progressive::Progressive;
use crate::lod::{Chain, Level, ModelLods};
use crate::mesh::{HeightField, Joint, Model, Pose};

#[derive(Default)]
pub struct Resources {
    /// Indexed by object id, if the objects are chains.
    pub(super) chains: Vec<ChainResources>,
    /// Indexed by object id, if the objects are progressive meshes.
    pub progressive_meshes: Vec<ProgressiveBuffers>,
    pub terrain: Option<TerrainBuffers>,
    /// The materials of each model in turn.
    pub(super) materials: Vec<BoundMaterial>,
    /// What this adapter cannot show as authored.
    pub diagnostics: Vec<Diagnostic>,
    /// For each object id and level, the pose that its buffers hold.
    poses: Mutex<HashMap<(usize, usize), PoseTime>>,
}

/// An animation's index and a time in it, or `None` for the rest pose.
type PoseTime = Option<(usize, f32)>;

pub(super) struct ChainResources {
    pub levels: Vec<LevelGeometry>,
    /// Where its model's materials begin in [`Resources::materials`].
    pub first_material: usize,
    /// The atlas of its last level, if that is an impostor.
    pub impostor: Option<BoundMaterial>,
}

impl Resources {
    /// Uploads a model, whose objects take the next ids. It may run on any thread.
    pub fn add(&mut self, gpu: &Gpu, model: &Model, lods: &ModelLods) -> Result<(), GpuError> {
        let first_material = self.materials.len();
        let upload_geometry = || {
            self.chains.extend(upload_chains(gpu, model, lods.chains(), first_material)?);
            let upload = |mesh: &Progressive| ProgressiveBuffers::upload(gpu, mesh, first_material);
            let meshes = lods.progressive_meshes().par_iter().map(upload);
            self.progressive_meshes.extend(meshes.collect::<Result<Vec<_>, _>>()?);
            // Clusters have nothing to upload yet: their pages are streamed as frames need them.
            Ok::<_, GpuError>(())
        };
        let (geometry, materials) =
            rayon::join(upload_geometry, || materials::bind_all(gpu, model, &mut self.diagnostics));
        geometry?;
        self.materials.extend(materials);
        gpu.check()
    }

    pub fn set_terrain(&mut self, gpu: &Gpu, field: &HeightField) -> Result<(), GpuError> {
        self.terrain = Some(TerrainBuffers::upload(gpu, field)?);
        gpu.check()
    }

    /// Makes this level the only geometry, as level 0 of object 0. The materials stay.
    pub(super) fn replace_geometry(
        &mut self,
        gpu: &Gpu,
        model: &Model,
        level: &Level,
    ) -> Result<(), GpuError> {
        let levels = vec![LevelGeometry::upload(gpu, level, &model.materials)?];
        self.chains = vec![ChainResources { levels, first_material: 0, impostor: None }];
        Ok(())
    }

    /// Uploads a level in the pose that `pose` gives, unless it has that of `time` already.
    pub fn pose(
        &self,
        gpu: &Gpu,
        object: usize,
        level: usize,
        time: PoseTime,
        joints: &[Joint],
        pose: impl FnOnce() -> Pose,
    ) {
        let previous = self.poses.lock().expect("never poisoned").insert((object, level), time);
        if previous != Some(time) {
            self.chains[object].levels[level].pose(gpu, &pose(), joints);
        }
    }
}

fn upload_chains(
    gpu: &Gpu,
    model: &Model,
    chains: &[Chain],
    first_material: usize,
) -> Result<Vec<ChainResources>, GpuError> {
    let subdivider = LazyLock::new(|| Subdivider::new(gpu));
    let upload = |chain: &Chain| {
        let mut levels = match &chain.subdivision {
            Some(surface) if gpu.can_compute(Subdivider::STORAGE_BUFFERS) => {
                subdivider.levels(gpu, surface)?
            }
            _ => Vec::new(),
        };
        levels.truncate(chain.meshes().len());
        let rest = chain.levels[levels.len()..]
            .par_iter()
            .map(|level| LevelGeometry::upload(gpu, level, &model.materials));
        levels.extend(rest.collect::<Result<Vec<_>, _>>()?);
        let impostor = chain.impostor().map(|atlas| impostor::bind(gpu, atlas));
        Ok(ChainResources { levels, first_material, impostor })
    };
    chains.par_iter().map(upload).collect()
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
        let buffers = &self.chains[0].levels[level].buffers;
        [&buffers.vertices, &buffers.morph_targets].map(|buffer| {
            gpu.read(buffer, buffer.size() as usize / size_of::<Vertex>())
                .into_iter()
                .map(unpack)
                .collect()
        })
    }
}
