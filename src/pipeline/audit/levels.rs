//! What is measured of a model: its own levels, and those that could be generated after them.

use std::collections::BTreeSet;

use crate::cache::Cache;
use crate::lod::{Chain, Level};
use crate::mesh::{DrawCost, Mesh, Model, Object};
use crate::pipeline::{Asset, BuildContext, Error};
use crate::progress::Progress;
use crate::select::{ErrorTolerance, LodInfo};
use crate::settings::{ChainSettings, LevelPlan, PlannedMesh, SelectSettings, Settings};

/// A finding about triangles must save at least this many, over all placements of its object.
pub const MIN_SAVED_TRIANGLES: f32 = 400.0;
/// An object with fewer triangles costs less than the instance that draws it.
const MIN_TRIANGLES_FOR_LEVELS: usize = 100;

pub struct MeasuredModel {
    /// Each chain has the object's own levels first.
    pub asset: Asset,
    pub objects: Vec<MeasuredObject>,
}

pub struct MeasuredObject {
    pub name: String,
    pub placements: usize,
    /// The product of its share of the screen's height and its distance.
    pub size_times_distance: f32,
    pub levels: Vec<LevelFacts>,
    /// How many of `levels` the file has.
    pub own_count: usize,
    /// For each of those, the share of the screen's height below which the file has it begin.
    pub stated_sizes: Option<Vec<f32>>,
}

#[derive(Clone, Copy)]
pub struct LevelFacts {
    pub triangles: usize,
    pub cost: DrawCost,
    pub joints: usize,
    pub visible_error: f32,
    /// The share of the screen's height below which it is within the tolerance. Infinite for level 0.
    pub tolerated_size: f32,
}

impl MeasuredModel {
    pub fn new(
        model: Model,
        settings: &Settings,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let mut placements = vec![0; model.objects.len()];
        for placement in &model.placements {
            placements[placement.object] += 1;
        }
        let chain = chain_settings(&model, &placements, &settings.chain);
        let context = BuildContext { cache: cache.clone(), ..BuildContext::default() };
        let asset =
            Asset::build(model, &Settings { chain, ..Settings::default() }, &context, progress)?;

        let measure =
            |(((object, chain), lod_info), placements): (((&Object, &Chain), LodInfo), usize)| {
                let own_count =
                    object.levels.iter().filter(|mesh| !mesh.triangles.is_empty()).count().max(1);
                let sizes =
                    object.screen_coverage.get(..own_count - 1).filter(|sizes| !sizes.is_empty());
                MeasuredObject {
                    name: object.name.clone(),
                    placements,
                    size_times_distance: lod_info
                        .size_times_distance(settings.select.threshold_display),
                    levels: LevelFacts::all(&asset.model, chain, &lod_info, &settings.select),
                    own_count: own_count.min(chain.levels.len()),
                    stated_sizes: sizes.map(|sizes| [&[f32::INFINITY], sizes].concat()),
                }
            };
        let objects = asset.objects().zip(asset.lod_infos()).zip(placements).map(measure).collect();
        Ok(Self { objects, asset })
    }
}

/// Settings that keep every level of the file, and add to those of each object where that could pay.
fn chain_settings(model: &Model, placements: &[usize], settings: &ChainSettings) -> ChainSettings {
    let mut chain = ChainSettings {
        extend: true,
        regenerate: false,
        max_triangles: None,
        proxies: Default::default(),
        impostors: Default::default(),
        plans: Default::default(),
        ..settings.clone()
    };
    for (object, &placements) in model.objects.iter().zip(placements) {
        let counts =
            object.levels.iter().map(|mesh| mesh.triangles.len()).filter(|&count| count > 0);
        let fewest = counts.clone().min().unwrap_or(0);
        if fewest < MIN_TRIANGLES_FOR_LEVELS || ((fewest * placements) as f32) < MIN_SAVED_TRIANGLES
        {
            let own = (0..counts.count().max(1)).map(|level| PlannedMesh::Authored(level).into());
            chain.plans.insert(object.name.clone(), LevelPlan(own.collect()));
        }
    }
    chain
}

impl MeasuredObject {
    pub fn own_levels(&self) -> &[LevelFacts] {
        &self.levels[..self.own_count]
    }

    /// The size below which one of its own levels is drawn. Where the file does not say, the engine
    /// is taken to switch as the tolerance would.
    pub fn begins_below(&self, level: usize) -> f32 {
        self.stated_sizes.as_ref().map_or(self.levels[level].tolerated_size, |sizes| sizes[level])
    }
}

impl LevelFacts {
    pub fn all(
        model: &Model,
        chain: &Chain,
        lod_info: &LodInfo,
        select: &SelectSettings,
    ) -> Vec<Self> {
        let display = select.threshold_display;
        let facts = |(number, level): (usize, &Level)| {
            let error = lod_info.levels[number].error;
            let to_surface = ErrorTolerance::of(select).min_distance(error, display.focal_px());
            let distance = (lod_info.scale * (lod_info.radius + to_surface)).max(f32::MIN_POSITIVE);
            Self {
                triangles: level.mesh.triangles.len(),
                cost: DrawCost::of(model, [&*level.mesh]),
                joints: used_joints(&level.mesh),
                visible_error: level.visible_error,
                tolerated_size: if number == 0 {
                    f32::INFINITY
                } else {
                    lod_info.size_times_distance(display) / distance
                },
            }
        };
        chain.levels.iter().enumerate().map(facts).collect()
    }
}

fn used_joints(mesh: &Mesh) -> usize {
    let influences = (0..mesh.vertices.len()).flat_map(|vertex| mesh.vertices.influences(vertex));
    influences.map(|(joint, _)| joint).collect::<BTreeSet<_>>().len()
}
