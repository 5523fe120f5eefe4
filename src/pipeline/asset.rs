//! One model, with what was built for it.

use std::path::Path;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::build_settings::name_suffix;
use super::impostors::append_impostors;
use super::{BuildSettings, Error, ImpostorBackend};
use crate::cache::Cache;
use crate::diagnostic::Diagnostic;
use crate::formats::{self, ProxyTile};
use crate::lod::hlod::ProxyKey;
use crate::lod::{Chain, ModelLods, bake_proxy_levels, cache_of_model};
use crate::mesh::{Aabb, Model, Object, Placement, Sphere};
use crate::progress::Progress;
use crate::raster::MaterialSamplers;
use crate::scene::builtin::Species;
use crate::scene::{Prototype, Workspace};
use crate::select::LodInfo;
use crate::settings::{Representation, Settings};

/// What a build uses besides its settings.
#[derive(Clone, Default)]
pub struct BuildContext<'a> {
    /// It is needed only if the settings ask for impostors.
    pub impostors: Option<&'a dyn ImpostorBackend>,
    pub cache: Cache,
    pub observer: Option<&'a dyn BuildObserver>,
}

/// What is told of a build's results as they come.
pub trait BuildObserver: Sync {
    /// A model has been read, and has no levels built yet.
    fn model_read(&self, model: &Model);

    /// The last level of this object's `chain` so far is new.
    fn level_built(&self, materials: &MaterialSamplers, object: usize, chain: &Chain);
}

#[derive(Debug)]
pub struct Asset {
    pub model: Model,
    pub lods: ModelLods,
    /// The model's index among the inputs. The objects of later inputs have that number in their
    /// names.
    pub input: usize,
    /// The proxies that were baked with the model, if its file is a tileset.
    pub tiles: FxHashMap<ProxyKey, ProxyTile>,
}

impl Asset {
    pub(super) fn read(
        path: &Path,
        input: usize,
        build_settings: &BuildSettings,
        context: &BuildContext,
        progress: &Progress,
    ) -> Result<Self, Error> {
        if formats::is_cluster_file(path) {
            if build_settings.representation() != Representation::Clusters {
                return Err(Error::OnlyClusters(path.into()));
            }
            let (model, dags) = formats::read_clusters(path)?;
            let lods = ModelLods::Clusters { dags, diagnostics: Vec::new() };
            return Ok(Self { model, lods, input, tiles: FxHashMap::default() });
        }
        let settings = &build_settings.of_input(input);
        let import = &settings.import;
        let (model, tiles) = if formats::is_tileset(path) {
            formats::read_tileset_with_scene(path, import)?
        } else {
            (formats::read_model(path, import)?, FxHashMap::default())
        };
        if let Some(observer) = context.observer {
            observer.model_read(&model);
        }
        progress.advance(0.1)?;
        let asset = Self::build(model, settings, context, &progress.stage(0.9))?;
        Ok(Self { input, tiles, ..asset })
    }

    /// Builds a model's levels.
    pub fn build(
        mut model: Model,
        Settings { chain, geometry, .. }: &Settings,
        context: &BuildContext,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let impostor_share = if chain.impostors.enabled { 0.3 } else { 0.0 };
        let is_chain = geometry.kind == Representation::Chain;
        let cache =
            &if is_chain { cache_of_model(&context.cache, &model) } else { Cache::default() };
        let has_proxies = is_chain && chain.has_proxies();
        let proxy_share = if has_proxies { 0.5 } else { 0.0 };
        let level_share = 1.0 - impostor_share - proxy_share;
        let on_level = |materials: &MaterialSamplers, object, chain: &Chain| {
            if let Some(observer) = context.observer {
                observer.level_built(materials, object, chain);
            }
        };
        let stage = progress.stage(level_share);
        let mut lods = ModelLods::build(&model, geometry, chain, cache, &on_level, &stage)?;
        if has_proxies && let ModelLods::Chains(chains) = &mut lods {
            bake_proxy_levels(&mut model, chains, chain, cache, &progress.stage(proxy_share))?;
        }
        let progress = progress.stage(impostor_share);
        match &mut lods {
            ModelLods::Chains(chains) if chain.impostors.enabled => {
                let backend = context.impostors.ok_or(Error::NoImpostorBackend)?;
                let diagnostics = append_impostors(&model, chains, chain, backend, &progress)?;
                model.diagnostics.extend(diagnostics);
            }
            _ => progress.advance(1.0)?,
        }
        Ok(Self { model, lods, input: 0, tiles: FxHashMap::default() })
    }

    /// Reads and builds one of the workspace's inputs alone, with the object names that the
    /// workspace's thresholds use.
    pub fn read_input(
        path: &Path,
        workspace: &Workspace,
        context: &BuildContext,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let settings = &workspace.settings;
        let mut build_settings = BuildSettings::of(workspace);
        build_settings.settings.import = settings.import.clone();
        let input = build_settings.inputs.iter().position(|input| input == path).unwrap_or(0);
        let asset = Self::read(path, input, &build_settings, context, progress)?;
        // Without thresholds for single objects, the names need no suffix, so a file's result does
        // not depend on the other inputs.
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

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.model.diagnostics.iter().chain(self.lods.diagnostics())
    }

    /// The prototypes that layouts place: one for the whole model, or else one for each variant of
    /// a species.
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
        let placements_each = if species.is_some() { 1 } else { usize::MAX };
        self.model.placements.chunks(placements_each).map(prototype).collect()
    }
}
