//! The part of a workspace that a library is built from. When it changes, the library is rebuilt.

use std::path::PathBuf;

use crate::formats;
use crate::scene::builtin::Species;
use crate::scene::{Preset, Workspace};
use crate::settings::{
    Grouping, HeightmapSettings, Invalidates, Layout, LevelFile, Representation, Settings,
    TechniquesInUse,
};

#[derive(Clone, Debug, PartialEq)]
pub struct BuildSettings {
    /// The model files among the workspace's inputs.
    pub inputs: Vec<PathBuf>,
    /// The built-in models that the layout needs.
    pub species: &'static [Species],
    pub ground: Ground,
    /// The settings that are declared to invalidate levels. All others have their defaults.
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ground {
    Plane,
    Landscape,
    /// The heightmaps among the inputs. Building fails if there are several.
    Heightmaps(Vec<PathBuf>, HeightmapSettings),
}

impl BuildSettings {
    pub fn of(Workspace { inputs, settings, .. }: &Workspace) -> Self {
        let layout = settings.scene.layout;
        let mut for_levels = settings.affecting(Invalidates::Levels);
        for_levels.chain.fit = settings.chain.fit.for_selection(&settings.select);
        let grouping = &mut for_levels.import.objects;
        if *grouping == Grouping::Auto && settings.hlod.enabled && layout == Layout::Single {
            *grouping = Grouping::Nodes;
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
            settings: for_levels,
        }
    }

    pub fn representation(&self) -> Representation {
        self.settings.geometry.kind
    }

    /// The techniques that the library is built for. HLOD is not one: its proxies are built later.
    pub fn techniques(&self) -> TechniquesInUse {
        TechniquesInUse {
            terrain: self.ground != Ground::Plane,
            ..TechniquesInUse::of(&self.settings)
        }
    }

    /// Whether the two are the same apart from their representations.
    pub fn has_same_sources(&self, other: &Self) -> bool {
        let mut other = other.clone();
        other.settings.geometry.kind = self.representation();
        *self == other
    }

    /// The user's models alone, even in a forest or on a terrain.
    pub fn of_models(workspace: &Workspace) -> Self {
        Self { species: &[], ground: Ground::Plane, ..Self::of(workspace) }
    }

    /// The settings for one input: only its own replacement levels and plans, under its own object
    /// names.
    pub(super) fn of_input(&self, input: usize) -> Settings {
        let own_name = |name: &str| {
            let claim = |other| Some((other, name.strip_suffix(&name_suffix(other))?));
            let (owner, name) = (1..self.inputs.len()).find_map(claim).unwrap_or((0, name));
            (owner == input).then(|| name.to_owned())
        };
        let mut settings = self.settings.clone();
        settings.import.replace_levels.retain_mut(|LevelFile { object, .. }| match object {
            Some(name) => own_name(name).map(|own| *name = own).is_some(),
            None => input == 0,
        });
        let plans = std::mem::take(&mut settings.chain.plans).into_iter();
        settings.chain.plans =
            plans.filter_map(|(name, plan)| Some((own_name(&name)?, plan))).collect();
        settings
    }
}

/// What is appended to the object names of an input. Settings find an object by its name, which is
/// unique only within one model, so inputs after the first get their number.
pub(super) fn name_suffix(input: usize) -> String {
    if input == 0 { String::new() } else { format!(" ({})", input + 1) }
}
