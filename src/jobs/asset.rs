//! One model, with what was built for it.

use std::path::Path;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::build_settings::name_suffix;
use super::{BuildSettings, JobError};
use crate::formats::{self, ProxyTile};
use crate::lod::hlod::ProxyKey;
use crate::lod::{Chain, ModelLods};
use crate::mesh::{Aabb, Model, Object, Placement, Sphere};
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::builtin::Species;
use crate::scene::{Prototype, Workspace};
use crate::select::LodInfo;
use crate::settings::{Representation, Settings};

pub struct Asset {
    pub model: Model,
    pub lods: ModelLods,
    /// Its index among the inputs. The objects of later inputs have that number in their names.
    pub input: usize,
    /// The proxies that were baked with it, if it is a tileset.
    pub tiles: FxHashMap<ProxyKey, ProxyTile>,
}

impl Asset {
    pub(super) fn read(
        path: &Path,
        input: usize,
        build_settings: &BuildSettings,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        if formats::is_cluster_file(path)
            && build_settings.representation() == Representation::Clusters
        {
            let (model, dags) = formats::read_clusters(path)?;
            let lods = ModelLods::Clusters { dags, warnings: Vec::new() };
            return Ok(Self { model, lods, input, tiles: FxHashMap::default() });
        } else if formats::is_cluster_file(path) {
            return Err(JobError::OnlyClusters(path.into()));
        }
        let import = &build_settings.import_of(input);
        let (model, tiles) = if formats::is_tileset(path) {
            formats::read_tileset_with_scene(path, import)?
        } else {
            (formats::read_model(path, import)?, FxHashMap::default())
        };
        progress.advance(0.1)?;
        Ok(Self { input, tiles, ..Self::build(model, build_settings, gpu, &progress.stage(0.9))? })
    }

    /// Only impostors need a GPU.
    pub fn build(
        model: Model,
        build_settings: &BuildSettings,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let Settings { chain, geometry, .. } = &build_settings.settings;
        let baking = if chain.impostors.enabled { 0.3 } else { 0.0 };
        let lods = ModelLods::build(&model, geometry, chain, &progress.stage(1.0 - baking))?;
        let meshes = Self { lods, model, input: 0, tiles: FxHashMap::default() };
        meshes.with_impostors(chain.impostors, gpu, &progress.stage(baking))
    }

    /// One of the workspace's inputs alone, with the object names that its thresholds go by.
    pub fn read_input(
        path: &Path,
        workspace: &Workspace,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let settings = &workspace.settings;
        let mut build_settings = BuildSettings::of(workspace);
        build_settings.settings.import = settings.import.clone();
        let input = build_settings.inputs.iter().position(|input| input == path).unwrap_or(0);
        let asset = Self::read(path, input, &build_settings, gpu, progress)?;
        // With no thresholds to find, a file's result need not depend on its neighbours.
        Ok(Self { input: if settings.select.objects.is_empty() { 0 } else { input }, ..asset })
    }

    /// Each object with its chain. There are none if the objects are not chains.
    pub fn objects(&self) -> impl Iterator<Item = (&Object, &Chain)> {
        self.model.objects.iter().zip(self.lods.chains())
    }

    pub fn lod_infos(&self) -> impl Iterator<Item = LodInfo> {
        self.model.largest_scales().into_iter().enumerate().map(|(object, scale)| {
            let lod_info = LodInfo::new(&self.model, &self.lods, object, scale);
            LodInfo { name: lod_info.name + &name_suffix(self.input), ..lod_info }
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.model.warnings.iter().chain(self.lods.warnings())
    }

    /// What layouts place: one prototype for the whole model, or else one for each variant of a
    /// species.
    pub(super) fn prototypes(
        &self,
        first_object: usize,
        species: Option<&Species>,
    ) -> Vec<Prototype> {
        let rest = self.model.rig.rest_pose();
        let spheres: Vec<_> =
            (0..self.model.objects.len()).map(|index| self.lods.sphere(index)).collect();
        let bounds_at_rest =
            |(index, object): (usize, &Object)| match &self.lods.finest_mesh(index).vertices {
                rigid if object.joints.is_empty() || !rigid.deforms() => {
                    (Aabb::of(rigid.positions.iter().copied()), spheres[index])
                }
                // The object's own sphere holds every pose, and would frame it small and to one side.
                rigged => {
                    let points = rest.deform(rigged, &object.joints).positions;
                    (Aabb::of(points.iter().copied()), Sphere::of(points.iter().copied()))
                }
            };
        let extents: Vec<_> = self.model.objects.iter().enumerate().map(bounds_at_rest).collect();
        let prototype = |placements: &[Placement]| {
            let boxes =
                placements.iter().map(|p| extents[p.object].0.transformed(p.model_from_object));
            let bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
            let spheres_at_rest =
                placements.iter().map(|p| extents[p.object].1.transformed(p.model_from_object));
            let member = |p: &Placement| {
                ((first_object + p.object) as u32, spheres[p.object], p.model_from_object)
            };
            Prototype {
                sphere: Sphere::around(spheres_at_rest),
                members: placements.iter().map(member).collect(),
                levels: placements
                    .iter()
                    .filter_map(|p| Some(self.lods.chains().get(p.object)?.levels.len()))
                    .max()
                    .unwrap_or(1),
                bounds,
                foot: if species.is_some() {
                    Vec3::ZERO
                } else {
                    bounds.center().with_y(bounds.min.y)
                },
                frequency: species
                    .map_or(1.0, |species| species.frequency / species.variants as f32),
                scales: species.map_or([1.0; 2], |species| species.scales),
                landmark: species.and_then(|species| species.landmark),
                role: species.map(|species| species.role).unwrap_or_default(),
            }
        };
        let together = if species.is_some() { 1 } else { usize::MAX };
        self.model.placements.chunks(together).map(prototype).collect()
    }
}
