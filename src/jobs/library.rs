//! All that a scene is made of: models with their chains, and any terrain.

use std::path::PathBuf;

use rayon::prelude::*;

use super::recipe::Ground;
use super::{Asset, JobError, Recipe};
use crate::formats;
use crate::lod::Chain;
use crate::lod::terrain::Terrain;
use crate::progress::Progress;
use crate::render::Gpu;
use crate::scene::builtin::{self, Species};
use crate::scene::{Prototype, Scene, TooManyInstances};
use crate::select::Profile;
use crate::settings::SceneSettings;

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
    pub terrain: Option<Terrain>,
    pub terrain_warnings: Vec<String>,
}

impl Library {
    pub fn build(recipe: Recipe, gpu: Option<&Gpu>, progress: &Progress) -> Result<Self, JobError> {
        let (field, terrain_warnings) = match &recipe.ground {
            Ground::Plane => (None, Vec::new()),
            Ground::Landscape => (Some(builtin::landscape()), Vec::new()),
            Ground::Heightmaps(files, _) if files.len() > 1 => {
                return Err(JobError::Heightmaps(files.len()));
            }
            Ground::Heightmaps(files, settings) => {
                let (field, warnings) = formats::read_heightmap(&files[0], settings)?;
                (Some(field), warnings)
            }
        };
        let share =
            progress.stage(1.0 / (recipe.inputs.len() + recipe.species.len()).max(1) as f32);
        let read =
            |(input, path): (usize, &PathBuf)| Asset::read(path, input, &recipe, gpu, &share);
        let inputs = recipe.inputs.par_iter().enumerate();
        let mut assets = inputs.map(read).collect::<Result<Vec<_>, _>>()?;
        let sculpt = |species: &Species| Asset::build(species.model(), &recipe, gpu, &share);
        assets.extend(recipe.species.par_iter().map(sculpt).collect::<Result<Vec<_>, _>>()?);
        Ok(Self { terrain: field.map(Terrain::new), terrain_warnings, ..Self::new(recipe, assets) })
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
        Self {
            recipe,
            assets,
            prototypes,
            profiles,
            owners,
            terrain: None,
            terrain_warnings: Vec::new(),
        }
    }

    pub fn scene(&self, layout: &SceneSettings) -> Result<Scene, TooManyInstances> {
        Scene::generate(
            &self.prototypes,
            self.terrain.as_ref().map(|terrain| &terrain.field),
            layout,
        )
    }

    /// By object id.
    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.assets.iter().flat_map(|asset| &asset.chains)
    }

    pub fn chain(&self, object: usize) -> &Chain {
        let (asset, index) = self.owners[object];
        &self.assets[asset].chains[index]
    }

    /// Every file that was read, or looked for.
    pub fn files(&self) -> Vec<PathBuf> {
        let heightmaps =
            if let Ground::Heightmaps(files, _) = &self.recipe.ground { &files[..] } else { &[] };
        self.assets.iter().flat_map(|asset| &asset.model.files).chain(heightmaps).cloned().collect()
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
