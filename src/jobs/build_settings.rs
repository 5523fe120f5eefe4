//! The part of a workspace that a library is made from. When it changes, a rebuild is due.

use std::path::PathBuf;

use crate::formats;
use crate::scene::builtin::Species;
use crate::scene::{Preset, Workspace};
use crate::settings::{
    ChainSettings, Grouping, HeightmapSettings, ImportSettings, Layout, LevelFile, Representation,
    SubdivisionSettings,
};

#[derive(Clone, Debug, PartialEq)]
pub struct BuildSettings {
    /// The models among them.
    pub inputs: Vec<PathBuf>,
    pub species: &'static [Species],
    pub ground: Ground,
    pub import: ImportSettings,
    pub chain: ChainSettings,
    pub representation: Representation,
    pub subdivision: SubdivisionSettings,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ground {
    Plane,
    Landscape,
    /// More than one is refused.
    Heightmaps(Vec<PathBuf>, HeightmapSettings),
}

impl BuildSettings {
    pub fn of(Workspace { inputs, settings, .. }: &Workspace) -> Self {
        let (layout, mut import) = (settings.scene.layout, settings.import.clone());
        if import.objects == Grouping::Auto && settings.hlod.enabled && layout == Layout::Single {
            import.objects = Grouping::Nodes;
        }
        let (heightmaps, models): (Vec<_>, Vec<_>) =
            inputs.iter().cloned().partition(|input| formats::is_heightmap(input));
        let needs_models = models.is_empty() && (heightmaps.is_empty() || layout.is_scattered());
        Self {
            inputs: models,
            species: if layout.is_populated() || needs_models {
                &Preset::of(layout).species
            } else {
                &[]
            },
            ground: match layout {
                _ if !heightmaps.is_empty() => {
                    Ground::Heightmaps(heightmaps, settings.terrain.heightmap)
                }
                Layout::Terrain => Ground::Landscape,
                _ => Ground::Plane,
            },
            import,
            chain: settings.chain.clone(),
            representation: settings.geometry.kind,
            subdivision: settings.geometry.subdivision,
        }
    }

    /// The user's models alone, even in a forest or on a terrain.
    pub fn of_models(workspace: &Workspace) -> Self {
        Self { species: &[], ground: Ground::Plane, ..Self::of(workspace) }
    }

    /// With only the replacement levels that are for this input, under the names that it knows.
    pub(super) fn import_of(&self, input: usize) -> ImportSettings {
        let for_input = |replacement: &LevelFile| {
            let name = replacement.object.as_deref();
            let claim = |other| Some((other, name?.strip_suffix(&name_suffix(other))?));
            let later = (1..self.inputs.len()).find_map(claim);
            let (owner, name) = later.map_or((0, name), |(other, name)| (other, Some(name)));
            (owner == input)
                .then(|| LevelFile { object: name.map(Into::into), ..replacement.clone() })
        };
        let replace_levels = self.import.replace_levels.iter().filter_map(for_input).collect();
        ImportSettings { replace_levels, ..self.import.clone() }
    }
}

/// Settings find an object by its name, which is unique only within one model. So those of later
/// inputs get their number added.
pub(super) fn name_suffix(input: usize) -> String {
    if input == 0 { String::new() } else { format!(" ({})", input + 1) }
}
