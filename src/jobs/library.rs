//! Models with their chains: all that a scene's instances can refer to.

use std::path::{Path, PathBuf};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::JobError;
use crate::formats::{self, Tile};
use crate::lod::hlod::Key;
use crate::lod::{self, Chain};
use crate::mesh::{Aabb, Model, Object, Placement, Sphere, largest_scale};
use crate::progress::{Cancelled, Progress};
use crate::render::Gpu;
use crate::scene::builtin::Species;
use crate::scene::{Preset, Prototype, Workspace};
use crate::select::Profile;
use crate::settings::{ChainSettings, Grouping, ImportSettings, Layout};

/// The part of a workspace that a library is made from. When it changes, a rebuild is due.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub inputs: Vec<PathBuf>,
    pub species: &'static [Species],
    pub import: ImportSettings,
    pub chain: ChainSettings,
}

impl Recipe {
    pub fn of(Workspace { inputs, settings, .. }: &Workspace) -> Self {
        let (layout, mut import) = (settings.scene.layout, settings.import.clone());
        if import.objects == Grouping::Auto && settings.hlod.enabled && layout == Layout::Single {
            import.objects = Grouping::Nodes;
        }
        Self {
            inputs: inputs.clone(),
            species: if layout.is_populated() || inputs.is_empty() {
                &Preset::of(layout).species
            } else {
                &[]
            },
            import,
            chain: settings.chain.clone(),
        }
    }
}

pub struct Asset {
    pub model: Model,
    /// One for each of its objects.
    pub chains: Vec<Chain>,
    /// Its place among the inputs. Settings find an object by its name, which is unique only
    /// within one model, so those of later inputs get their number added.
    pub input: usize,
    /// The proxies that were baked with it, if it is a tileset.
    pub tiles: FxHashMap<Key, Tile>,
}

impl Asset {
    fn read(
        path: &Path,
        import: &ImportSettings,
        chain: &ChainSettings,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let model = formats::read_model(path, import)?;
        progress.advance(0.1)?;
        let tileset = formats::is_tileset(path).then(|| formats::read_tileset(path)).transpose()?;
        let tiles = tileset.map(|tileset| tileset.tiles).unwrap_or_default();
        Ok(Self { tiles, ..Self::build_whole(model, chain, gpu, &progress.stage(0.9))? })
    }

    fn build_whole(
        model: Model,
        chain: &ChainSettings,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let baking = if chain.impostors.enabled { 0.3 } else { 0.0 };
        let meshes = Self::build(model, chain, &progress.stage(1.0 - baking))?;
        meshes.with_impostors(chain.impostors, gpu, &progress.stage(baking))
    }

    /// One of the workspace's inputs alone, with the object names that its thresholds go by.
    pub fn read_input(
        path: &Path,
        workspace: &Workspace,
        gpu: Option<&Gpu>,
        progress: &Progress,
    ) -> Result<Self, JobError> {
        let Workspace { inputs, settings, .. } = workspace;
        // With no thresholds to find, a file's result need not depend on its neighbours.
        let input = inputs
            .iter()
            .position(|input| input == path)
            .filter(|_| !settings.select.objects.is_empty());
        Ok(Self {
            input: input.unwrap_or(0),
            ..Self::read(path, &settings.import, &settings.chain, gpu, progress)?
        })
    }

    /// Its chains of meshes, which need no GPU.
    pub fn build(
        model: Model,
        settings: &ChainSettings,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let chains = lod::build_chains(&model, settings, progress)?;
        Ok(Self { chains, model, input: 0, tiles: FxHashMap::default() })
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Object, &Chain)> {
        self.model.objects.iter().zip(&self.chains)
    }

    pub fn profiles(&self) -> impl Iterator<Item = Profile> {
        let mut scales = vec![0.0f32; self.chains.len()];
        for placement in &self.model.placements {
            scales[placement.object] =
                scales[placement.object].max(largest_scale(placement.model_from_object.matrix3));
        }
        self.objects().zip(scales).map(|((object, chain), scale)| {
            let profile = Profile::new(object, chain, &self.model.materials, scale);
            if self.input == 0 {
                profile
            } else {
                Profile { name: format!("{} ({})", profile.name, self.input + 1), ..profile }
            }
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.model.warnings.iter().chain(self.chains.iter().flat_map(Chain::all_warnings))
    }

    /// One for the whole model, or else one for each variant of a species.
    fn prototypes(&self, first_object: usize, species: Option<&Species>) -> Vec<Prototype> {
        let rest = self.model.rig.rest_pose();
        let resting = |(object, chain): (&Object, &Chain)| match &object.levels[0].vertices {
            rigid if object.joints.is_empty() => {
                (Aabb::of(rigid.positions.iter().copied()), chain.sphere)
            }
            // Its chain's sphere holds every pose, and would frame it small and to one side.
            rigged => {
                let points = rest.deform(rigged, &object.joints).positions;
                (Aabb::of(points.iter().copied()), Sphere::of(points.iter().copied()))
            }
        };
        let extents: Vec<_> = self.objects().map(resting).collect();
        let prototype = |placements: &[Placement]| {
            let boxes =
                placements.iter().map(|p| extents[p.object].0.transformed(p.model_from_object));
            let bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
            let spheres =
                placements.iter().map(|p| extents[p.object].1.transformed(p.model_from_object));
            let member = |p: &Placement| {
                (
                    (first_object + p.object) as u32,
                    self.chains[p.object].sphere,
                    p.model_from_object,
                )
            };
            Prototype {
                sphere: Sphere::around(spheres),
                members: placements.iter().map(member).collect(),
                levels: placements
                    .iter()
                    .map(|p| self.chains[p.object].levels.len())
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

/// Object ids count through the assets' objects in order.
pub struct Library {
    pub recipe: Recipe,
    /// The inputs, then the built-in models.
    pub assets: Vec<Asset>,
    /// What layouts place.
    pub prototypes: Vec<Prototype>,
    /// By object id.
    pub profiles: Vec<Profile>,
    /// By object id: its asset, and its index there.
    pub owners: Vec<(usize, usize)>,
}

impl Library {
    pub fn build(recipe: Recipe, gpu: Option<&Gpu>, progress: &Progress) -> Result<Self, JobError> {
        let share = progress.stage(1.0 / (recipe.inputs.len() + recipe.species.len()) as f32);
        let read = |path: &PathBuf| Asset::read(path, &recipe.import, &recipe.chain, gpu, &share);
        let mut assets = recipe.inputs.par_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        assets.iter_mut().enumerate().for_each(|(input, asset)| asset.input = input);
        let sculpt =
            |species: &Species| Asset::build_whole(species.model(), &recipe.chain, gpu, &share);
        assets.extend(recipe.species.par_iter().map(sculpt).collect::<Result<Vec<_>, _>>()?);
        Ok(Self::new(recipe, assets))
    }

    pub fn new(recipe: Recipe, assets: Vec<Asset>) -> Self {
        let (mut prototypes, mut profiles, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for (index, asset) in assets.iter().enumerate() {
            let species =
                index.checked_sub(recipe.inputs.len()).map(|index| &recipe.species[index]);
            prototypes.extend(asset.prototypes(profiles.len(), species));
            owners.extend((0..asset.chains.len()).map(|object| (index, object)));
            profiles.extend(asset.profiles());
        }
        Self { recipe, assets, prototypes, profiles, owners }
    }

    pub fn chain(&self, object: usize) -> &Chain {
        let (asset, index) = self.owners[object];
        &self.assets[asset].chains[index]
    }

    /// Every file that was read, or looked for.
    pub fn files(&self) -> Vec<PathBuf> {
        self.assets.iter().flat_map(|asset| asset.model.files.iter().cloned()).collect()
    }

    pub fn animations(&self) -> impl Iterator<Item = &str> {
        self.assets
            .iter()
            .flat_map(|asset| &asset.model.rig.animations)
            .map(|animation| animation.name.as_str())
    }

    /// How many levels the longest chain has.
    pub fn most_levels(&self) -> usize {
        self.profiles.iter().map(|profile| profile.levels.len()).max().unwrap_or(1)
    }
}
