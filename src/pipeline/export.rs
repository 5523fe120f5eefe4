//! Writing an asset's chains out with their switch points.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Asset;
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::engines::{self, ObjectSwitches, SwitchPoint};
use crate::formats::{self, Atlas, WriteError};
use crate::lod::Chain;
use crate::mesh::{Model, Object, largest_scale};
use crate::select::{LodInfo, LodThresholds};
use crate::settings::{Engine, Metric, SelectSettings, Settings, name_of};

/// What an export wrote, and what it could not keep.
pub struct Exported {
    pub files: Vec<PathBuf>,
    pub losses: Vec<Diagnostic>,
}

/// Writes one GLB or FBX file with all levels; with `split`, a file for each level too; and for an
/// `engine`, its files in a folder `NAME_ENGINE` beside the first. Impostors go into
/// `NAME_impostors`.
pub fn write_chains(
    asset: &Asset,
    settings: &Settings,
    output: &Path,
    split: Option<&Path>,
    engine: Option<Engine>,
) -> Result<Exported, WriteError> {
    let baked = with_chains(asset, &settings.select);
    let mut losses = Vec::from_iter(formats::losses(output, &baked));
    losses.extend(unbaked_variants(asset));
    let mut files = write_models(&baked, output, split)?;

    let atlases = atlases(asset, &settings.select);
    if !atlases.is_empty() {
        let folder = output.with_file_name(stem_with(output, "_impostors"));
        files.extend(formats::write_atlases(&folder, &atlases, &baked.files)?);
        if engine.is_none() {
            let message = "a model file holds no impostors, so its chains end with their last mesh; \
                           the exports for Godot and three.js draw them";
            losses.push(Diagnostic::new(Code::FormatLoss, message).in_file(output));
        }
    }
    if let Some(engine) = engine {
        let switches = object_switches(asset, &baked, settings);
        losses.extend(engines::losses(&baked, &switches, engine, settings.transition));
        let folder = engine_folder(output, engine);
        files.extend(engines::write(&folder, baked, switches, engine, settings)?);
    }
    Ok(Exported { files, losses })
}

fn write_models(
    baked: &Model,
    output: &Path,
    split: Option<&Path>,
) -> Result<Vec<PathBuf>, WriteError> {
    let mut files = vec![(output.to_owned(), None)];
    if let Some(folder) = split {
        let levels = baked.objects.iter().map(|object| object.levels.len()).max().unwrap_or(0);
        let extension = formats::ExportFormat::of(output)?.extension();
        let name = |level| stem_with(output, &format!("_LOD{level}.{extension}"));
        files.extend((0..levels).map(|level| (folder.join(name(level)), Some(level))));
    }
    for (file, _) in &files {
        formats::refuse_overwriting(file, &baked.files)?;
    }
    for (file, level) in &files {
        formats::create_folder_of(file)?;
        match *level {
            Some(level) => formats::write_model(file, &one_level(baked, level))?,
            None => formats::write_model(file, baked)?,
        }
    }
    Ok(files.into_iter().map(|(file, _)| file).collect())
}

pub fn engine_folder(output: &Path, engine: Engine) -> PathBuf {
    output.with_file_name(stem_with(output, &format!("_{}", name_of(engine))))
}

/// The file's name, with `ending` in place of its extension.
pub fn stem_with(file: &Path, ending: &str) -> OsString {
    [file.file_stem().unwrap_or_default(), ending.as_ref()].into_iter().collect()
}

fn unbaked_variants(asset: &Asset) -> Option<Diagnostic> {
    let materials = &asset.model.materials;
    let has_variants = materials.iter().any(|material| !material.passthrough.variants.is_empty());
    let is_baked = materials.iter().any(|material| material.is_baked)
        || asset.lods.chains().iter().any(|chain| chain.impostor().is_some());
    let message = "proxies and impostors show the default materials under every variant";
    (has_variants && is_baked).then(|| Diagnostic::new(Code::FormatLoss, message))
}

/// The atlas of each object that has an impostor, with the switch point at which the impostor
/// begins.
fn atlases<'a>(asset: &'a Asset, select: &SelectSettings) -> Vec<Atlas<'a>> {
    let atlas = |((object, chain), lod_info): ((&'a Object, &'a Chain), LodInfo)| {
        let switch = lod_info.switches(select).nth(lod_info.coarsest().checked_sub(1)?);
        Some(Atlas {
            object: &object.name,
            impostor: chain.impostor()?,
            distance: switch.map(|switch| switch.distance),
            screen_size: switch.map(|switch| switch.screen_size),
        })
    };
    asset.objects().zip(asset.lod_infos()).filter_map(atlas).collect()
}

/// The model as if its author had made the mesh levels that are in use, and set their thresholds.
pub(super) fn with_chains(asset: &Asset, select: &SelectSettings) -> Model {
    let objects = asset.objects().zip(asset.lod_infos()).map(|((object, chain), lod_info)| {
        let switches = lod_info.switches(select).take(chain.meshes().len() - 1);
        let mut screen_coverage: Vec<_> = switches.map(|switch| switch.screen_size).collect();
        screen_coverage.push(lod_info.culled_below(select));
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

/// The number that each of an object's switches gets in an engine.
pub fn engine_values(lod_info: &LodInfo, settings: &Settings, engine: Engine) -> Vec<f32> {
    let longest_side = lod_info.size.max_element() * lod_info.scale;
    let switch_points = switch_points(lod_info, settings);
    engines::switch_values(&switch_points, longest_side, lod_info.placed_radius(), engine, settings)
}

fn switch_points(
    lod_info: &LodInfo,
    Settings { select, transition, .. }: &Settings,
) -> Vec<SwitchPoint> {
    // Projected error falls with the distance to the sphere's surface, not to its centre.
    let is_by_error = LodThresholds::new(lod_info, select).metric() == Metric::Error;
    let surface = if is_by_error { lod_info.placed_radius() } else { 0.0 };
    let switch_point = |distance: f32| {
        let relaxed = |share: f32| surface + (distance - surface) / (1.0 - share);
        SwitchPoint {
            distance,
            coarsens_at: relaxed(select.hysteresis),
            fades_until: relaxed(transition.band.unwrap_or(select.hysteresis)),
        }
    };
    lod_info.switches(select).map(|switch| switch_point(switch.distance)).collect()
}

/// Every object's switch points as distances, and how they change with each placement.
fn object_switches(asset: &Asset, baked: &Model, settings: &Settings) -> Vec<ObjectSwitches> {
    let select = &settings.select;
    let display = select.threshold_display;
    let mut placements = vec![Vec::new(); baked.objects.len()];
    for (index, placement) in baked.placements.iter().enumerate() {
        placements[placement.object].push(index);
    }
    let of_object = |((mut lod_info, chain), placements): ((LodInfo, &Chain), Vec<usize>)| {
        let lod_thresholds = LodThresholds::new(&lod_info, select);
        let switch_points = switch_points(&lod_info, settings);
        let culled_below = Some(lod_info.culled_below(select)).filter(|&size| size > 0.0);
        let culled_beyond = culled_below.map(|size| lod_info.size_times_distance(display) / size);

        // Distances that were given by hand stay as they are at any scale, and others follow it.
        let scale = lod_info.scale;
        let mut first_switch_at = |scale| {
            lod_info.scale = scale;
            let mut switches = lod_thresholds.switches(&lod_info, display);
            switches.next().map_or(scale, |switch| switch.distance)
        };
        let first_switch = first_switch_at(scale).max(f32::MIN_POSITIVE);
        let with_reach = |index: usize| {
            let own_scale = largest_scale(baked.placements[index].model_from_object.matrix3);
            (index, first_switch_at(own_scale) / first_switch)
        };
        ObjectSwitches {
            sphere: chain.sphere,
            scale,
            impostor: chain.levels[switch_points.len()].impostor.clone(),
            switch_points,
            culled_beyond,
            placements: placements.into_iter().map(with_reach).collect(),
        }
    };
    asset.lod_infos().zip(asset.lods.chains()).zip(placements).map(of_object).collect()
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
