//! Writing an asset's chains out with their switch points.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Asset;
use crate::diagnostic::Diagnostic;
use crate::formats::engines::{self, ObjectSwitches, SwitchPoint};
use crate::formats::{self, Atlas, WriteError};
use crate::lod::{Chain, Level, ModelLods};
use crate::mesh::{Model, Object, largest_scale};
use crate::select::{LodInfo, LodThresholds};
use crate::settings::{Engine, Metric, SelectSettings, Settings, name_of};

/// Writes one GLB with `MSFT_lod`; with `split`, a GLB a level too; and for an `engine`, its files
/// in a folder `NAME_ENGINE` beside the first. Impostors go into `NAME_impostors`, and the rest
/// is written as if there were none. Returns the files.
pub fn write_chains(
    asset: &Asset,
    settings: &Settings,
    output: &Path,
    split: Option<&Path>,
    engine: Option<Engine>,
) -> Result<Vec<PathBuf>, WriteError> {
    let atlases = atlases(asset, &settings.select);
    let asset = &without_impostors(asset);
    let baked = with_chains(asset, &settings.select);
    let mut files = vec![(output.to_owned(), None)];
    if let Some(folder) = split {
        let levels = baked.objects.iter().map(|object| object.levels.len()).max().unwrap_or(0);
        let file =
            |level| (folder.join(stem_with(output, &format!("_LOD{level}.glb"))), Some(level));
        files.extend((0..levels).map(file));
    }
    for (file, _) in &files {
        formats::refuse_overwriting(file, &baked.files)?;
    }
    for (file, level) in &files {
        formats::create_folder_of(file)?;
        match *level {
            Some(level) => formats::write_model(file, &one_level(&baked, level))?,
            None => formats::write_model(file, &baked)?,
        }
    }
    let mut files: Vec<_> = files.into_iter().map(|(file, _)| file).collect();
    if let Some(engine) = engine {
        let folder = engine_folder(output, engine);
        let switches = object_switches(asset, &baked, settings);
        files.extend(engines::write(&folder, &baked, &switches, engine, settings)?);
    }
    if !atlases.is_empty() {
        let folder = output.with_file_name(stem_with(output, "_impostors"));
        files.extend(formats::write_atlases(&folder, &atlases, &baked.files)?);
    }
    Ok(files)
}

pub fn engine_folder(output: &Path, engine: Engine) -> PathBuf {
    output.with_file_name(stem_with(output, &format!("_{}", name_of(engine))))
}

/// The file's name, with `ending` in place of its extension.
pub fn stem_with(file: &Path, ending: &str) -> OsString {
    [file.file_stem().unwrap_or_default(), ending.as_ref()].into_iter().collect()
}

/// The atlas of each object that has an impostor, with the switch point at which the impostor
/// begins.
fn atlases<'a>(asset: &'a Asset, select: &SelectSettings) -> Vec<Atlas<'a>> {
    let atlas = |((object, chain), lod_info): ((&'a Object, &'a Chain), LodInfo)| {
        let mut switches =
            LodThresholds::new(&lod_info, select).switches(&lod_info, select.threshold_display);
        let switch = switches.nth(lod_info.coarsest().checked_sub(1)?);
        Some(Atlas {
            object: &object.name,
            impostor: chain.impostor()?,
            distance: switch.map(|switch| switch.distance),
            screen_size: switch.map(|switch| switch.screen_size),
        })
    };
    asset.objects().zip(asset.lod_infos()).filter_map(atlas).collect()
}

pub(super) fn without_impostors(asset: &Asset) -> Asset {
    let meshes = |chain: &Chain| {
        // Morphs are not copied: an export holds none, and they are most of a level's memory.
        let bare = |level: &Level| Level {
            mesh: Arc::clone(&level.mesh),
            error: level.error,
            visible_error: level.visible_error,
            ..Level::default()
        };
        let levels = chain.meshes().iter().map(bare).collect();
        Chain { error_model: chain.error_model, ..Chain::new(chain.sphere, levels) }
    };
    Asset {
        model: asset.model.clone(),
        lods: ModelLods::Chains(asset.lods.chains().iter().map(meshes).collect()),
        tiles: Default::default(),
        ..*asset
    }
}

/// What an engine's files cannot keep of the asset.
pub fn losses(asset: &Asset, engine: Option<Engine>) -> Vec<Diagnostic> {
    let longest = asset.lods.chains().iter().map(|chain| chain.meshes().len()).max().unwrap_or(0);
    engine.map_or_else(Vec::new, |engine| engines::losses(&asset.model, longest, engine))
}

/// The model as if its author had made the levels that are in use, and set their thresholds.
pub(super) fn with_chains(asset: &Asset, select: &SelectSettings) -> Model {
    let objects = asset.objects().zip(asset.lod_infos()).map(|((object, chain), lod_info)| {
        let lod_thresholds = LodThresholds::new(&lod_info, select);
        let culled_below = if lod_thresholds.cull_threshold() > 0.0 {
            lod_thresholds.cull_threshold()
        } else {
            select.cull_px / select.threshold_display.height_px()
        };
        let mut screen_coverage: Vec<_> = lod_thresholds
            .switches(&lod_info, select.threshold_display)
            .map(|switch| switch.screen_size)
            .collect();
        // The last value is the size below which the object is culled. The values must descend, and
        // every level should be seen before that.
        screen_coverage
            .push(screen_coverage.last().map_or(culled_below, |last| culled_below.min(last / 2.0)));
        let levels = &chain.levels[..screen_coverage.len()];
        Object {
            levels: levels.iter().map(|level| Arc::clone(&level.mesh)).collect(),
            level_errors: levels.iter().map(|level| level.error).collect(),
            screen_coverage,
            ..object.clone()
        }
    });
    Model { objects: objects.collect(), ..asset.model.clone() }
}

/// Every object's switch points as distances, and how they change with each placement.
fn object_switches(asset: &Asset, baked: &Model, settings: &Settings) -> Vec<ObjectSwitches> {
    let select = &settings.select;
    let display = select.threshold_display;
    let mut placements = vec![Vec::new(); baked.objects.len()];
    for placement in &baked.placements {
        placements[placement.object].push(placement.model_from_object);
    }
    let of_object = |(index, mut lod_info): (usize, LodInfo)| {
        let lod_thresholds = LodThresholds::new(&lod_info, select);
        // Projected error falls with the distance to the sphere's surface, not to its centre.
        let surface =
            if lod_thresholds.metric() == Metric::Error { lod_info.placed_radius() } else { 0.0 };
        let switch_point = |distance: f32| {
            let relaxed = |share: f32| surface + (distance - surface) / (1.0 - share);
            let fade = settings.transition.band.unwrap_or(select.hysteresis);
            SwitchPoint {
                distance,
                coarsens_at: relaxed(select.hysteresis),
                fades_until: relaxed(fade),
            }
        };
        let switch_points =
            lod_thresholds.switches(&lod_info, display).map(|s| switch_point(s.distance)).collect();
        let culled_below = baked.objects[index].screen_coverage.last().filter(|&&size| size > 0.0);
        let culled_beyond = culled_below.map(|size| lod_info.size_times_distance(display) / size);

        // Distances that were given by hand stay as they are at any scale, and others follow it.
        let scale = lod_info.scale;
        let mut first_switch_at = |scale| {
            lod_info.scale = scale;
            lod_thresholds
                .switches(&lod_info, display)
                .next()
                .map_or(scale, |switch| switch.distance)
        };
        let first_switch = first_switch_at(scale).max(f32::MIN_POSITIVE);
        let placements = placements[index]
            .iter()
            .map(|&placed| (placed, first_switch_at(largest_scale(placed.matrix3)) / first_switch));
        ObjectSwitches {
            sphere: asset.lods.chains()[index].sphere,
            scale,
            switch_points,
            culled_beyond,
            placements: placements.collect(),
            origin: baked.origin,
        }
    };
    asset.lod_infos().enumerate().map(of_object).collect()
}

/// The model at one level. An object with a shorter chain stays at its coarsest level.
fn one_level(baked: &Model, level: usize) -> Model {
    let objects = baked.objects.iter().map(|object| Object {
        levels: vec![Arc::clone(&object.levels[level.min(object.levels.len() - 1)])],
        level_errors: Vec::new(),
        screen_coverage: Vec::new(),
        ..object.clone()
    });
    let mut model = Model { objects: objects.collect(), ..baked.clone() };
    model.remove_unused_materials();
    model
}
