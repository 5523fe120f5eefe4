//! Writing an asset's chains out with their switch points.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Asset;
use crate::formats::{self, WriteError};
use crate::mesh::{Model, Object};
use crate::select::Ladder;
use crate::settings::{Engine, SelectSettings, Settings};

/// Writes one GLB with `MSFT_lod`, and with `split` a GLB a level too. Returns the files.
pub fn bake(
    asset: &Asset,
    settings: &Settings,
    output: &Path,
    split: Option<&Path>,
    _engine: Option<Engine>,
) -> Result<Vec<PathBuf>, WriteError> {
    let baked = with_chains(asset, &settings.select);
    let mut files = vec![(output.to_owned(), None)];
    if let Some(folder) = split {
        let name =
            formats::safe_file_name(&output.file_stem().unwrap_or_default().to_string_lossy());
        let levels = baked.objects.iter().map(|object| object.levels.len()).max().unwrap_or(0);
        files.extend(
            (0..levels).map(|level| (folder.join(format!("{name}_LOD{level}.glb")), Some(level))),
        );
    }
    files.iter().try_for_each(|(file, _)| formats::refuse_overwriting(file, &baked.files))?;
    for (file, level) in &files {
        let folder = file.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder)
            .map_err(|error| WriteError::Failed(folder.into(), error))?;
        formats::write_model(
            file,
            level.map(|level| one_level(&baked, level)).as_ref().unwrap_or(&baked),
        )?;
    }
    Ok(files.into_iter().map(|(file, _)| file).collect())
}

/// The model as if its author had made the levels that are in use, and set their thresholds.
fn with_chains(asset: &Asset, select: &SelectSettings) -> Model {
    let objects = asset.objects().zip(asset.profiles()).map(|((object, chain), profile)| {
        let ladder = Ladder::new(&profile, select);
        let culled_below = if ladder.floor() > 0.0 {
            ladder.floor()
        } else {
            select.cull_px / select.display.height_px()
        };
        let mut screen_coverage: Vec<_> =
            ladder.switches(&profile, select.display).map(|switch| switch.screen_size).collect();
        // The values must descend, and every level should be seen before the object goes.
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

/// An object with a shorter chain stays at its coarsest level.
fn one_level(baked: &Model, level: usize) -> Model {
    let objects = baked.objects.iter().map(|object| Object {
        levels: vec![Arc::clone(&object.levels[level.min(object.levels.len() - 1)])],
        level_errors: Vec::new(),
        screen_coverage: Vec::new(),
        ..object.clone()
    });
    Model { objects: objects.collect(), ..baked.clone() }
}
