//! All that a scene is made of: models with their chains, and any terrain.

use std::path::PathBuf;

use rayon::prelude::*;

use super::build_settings::Ground;
use super::{Asset, BuildContext, BuildSettings, Error};
use crate::diagnostic::Diagnostic;
use crate::formats;
use crate::lod::Chain;
use crate::lod::terrain::Terrain;
use crate::progress::Progress;
use crate::scene::builtin::{self, Species};
use crate::scene::{Prototype, Scene, TooManyInstances};
use crate::select::LodInfo;
use crate::settings::SceneSettings;

/// The assets of a scene. Object ids count through the assets' objects in order.
pub struct Library {
    pub build_settings: BuildSettings,
    /// The inputs, then the built-in models.
    pub assets: Vec<Asset>,
    /// The models, and the variants of built-in ones, that layouts place.
    pub prototypes: Vec<Prototype>,
    /// Indexed by object id.
    pub lod_infos: Vec<LodInfo>,
    /// Indexed by object id: the object's asset, and its index within that.
    owners: Vec<(usize, usize)>,
    pub terrain: Option<Terrain>,
    pub terrain_diagnostics: Vec<Diagnostic>,
}

impl Library {
    pub fn build(
        build_settings: BuildSettings,
        context: &BuildContext,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (field, terrain_diagnostics) = match &build_settings.ground {
            Ground::Plane => (None, Vec::new()),
            Ground::Landscape => (Some(builtin::landscape()), Vec::new()),
            Ground::Heightmaps(files, _) if files.len() > 1 => {
                return Err(Error::SeveralHeightmaps(files.len()));
            }
            Ground::Heightmaps(files, settings) => {
                let (field, diagnostics) = formats::read_heightmap(&files[0], settings)?;
                (Some(field), diagnostics)
            }
        };
        let asset_count = build_settings.inputs.len() + build_settings.species.len();
        let share = progress.stage(1.0 / asset_count.max(1) as f32);
        // The observer follows the first input, or without one the built-in models.
        let unobserved = &BuildContext { observer: None, ..context.clone() };
        let context_if = |is_observed| if is_observed { context } else { unobserved };
        let read = |(input, path): (usize, &PathBuf)| {
            Asset::read(path, input, &build_settings, context_if(input == 0), &share)
        };
        let inputs = build_settings.inputs.par_iter().enumerate();
        let mut assets = inputs.map(read).collect::<Result<Vec<_>, _>>()?;
        let generate = |species: &Species| {
            let model = species.model(&context.cache);
            let context = context_if(build_settings.inputs.is_empty());
            Asset::build(model, &build_settings.settings, context, &share)
        };
        let built_in = build_settings.species.par_iter().map(generate);
        assets.extend(built_in.collect::<Result<Vec<_>, _>>()?);
        Ok(Self {
            terrain: field.map(Terrain::new),
            terrain_diagnostics,
            ..Self::new(build_settings, assets)
        })
    }

    pub fn new(build_settings: BuildSettings, assets: Vec<Asset>) -> Self {
        let mut prototypes = Vec::new();
        let mut lod_infos = Vec::new();
        let mut owners = Vec::new();
        for (index, asset) in assets.iter().enumerate() {
            let species = index
                .checked_sub(build_settings.inputs.len())
                .map(|index| &build_settings.species[index]);
            prototypes.extend(asset.prototypes(lod_infos.len(), species));
            owners.extend((0..asset.model.objects.len()).map(|object| (index, object)));
            lod_infos.extend(asset.lod_infos());
        }
        Self {
            build_settings,
            assets,
            prototypes,
            lod_infos,
            owners,
            terrain: None,
            terrain_diagnostics: Vec::new(),
        }
    }

    /// The assets that were read from files.
    pub fn input_assets(&self) -> &[Asset] {
        &self.assets[..self.build_settings.inputs.len()]
    }

    pub fn scene(&self, layout: &SceneSettings) -> Result<Scene, TooManyInstances> {
        Scene::generate(
            &self.prototypes,
            self.terrain.as_ref().map(|terrain| &terrain.field),
            layout,
        )
    }

    /// Whether the objects are chains of levels, and not progressive meshes or clusters.
    pub fn has_chains(&self) -> bool {
        self.build_settings.representation().has_levels()
    }

    /// An object's asset, and its index among that asset's objects.
    pub fn asset_of(&self, object: usize) -> (&Asset, usize) {
        let (asset, index) = self.owners[object];
        (&self.assets[asset], index)
    }

    /// An object's chain, or `None` unless [`Self::has_chains`].
    pub fn chain(&self, object: usize) -> Option<&Chain> {
        let (asset, index) = self.asset_of(object);
        asset.lods.chains().get(index)
    }

    /// Every file that was read, or looked for.
    pub fn files(&self) -> Vec<PathBuf> {
        let heightmaps = if let Ground::Heightmaps(files, _) = &self.build_settings.ground {
            &files[..]
        } else {
            &[]
        };
        self.assets.iter().flat_map(|asset| &asset.model.files).chain(heightmaps).cloned().collect()
    }

    pub fn animations(&self) -> impl Iterator<Item = &str> {
        self.assets
            .iter()
            .flat_map(|asset| &asset.model.rig.animations)
            .map(|animation| animation.name.as_str())
    }

    /// How many levels the longest chain has.
    pub fn max_levels(&self) -> usize {
        self.lod_infos.iter().map(|lod_info| lod_info.levels.len()).max().unwrap_or(1)
    }
}
