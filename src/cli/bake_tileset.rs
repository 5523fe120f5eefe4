//! `lodscope bake --hlod on`.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::output::{self, BadUsage, OutputFlags};
use crate::formats;
use crate::jobs::{Asset, BuildSettings, Library, tileset};
use crate::scene::Workspace;

#[derive(Serialize)]
struct Report {
    tileset: String,
    instances: usize,
    tiles: usize,
    /// The triangles of all tiles together.
    triangles: u64,
    warnings: Vec<String>,
}

/// `output` is the tileset's own file, or the folder for it.
pub fn run(mut workspace: Workspace, output: PathBuf, format: OutputFlags) -> anyhow::Result<()> {
    let file = match output.extension().filter(|_| !output.is_dir()) {
        None => output.join("tileset.json"),
        Some(_) if formats::is_tileset(&output) => output,
        Some(_) => Err(BadUsage(format!(
            "with --hlod on, {} must be a folder or end in .json",
            output.display()
        )))?,
    };
    let had_impostors = std::mem::take(&mut workspace.settings.chain.impostors.enabled);
    let library = output::with_progress_bar("Building chains", |progress| {
        Library::build(BuildSettings::of(&workspace), None, progress)
    })?;
    let warnings: Vec<_> = library.assets[..library.build_settings.inputs.len()]
        .iter()
        .flat_map(Asset::warnings)
        .cloned()
        .chain(library.terrain.iter().map(|_| "a tileset holds no terrain".into()))
        .chain(had_impostors.then(|| "a tileset holds no impostors".into()))
        .collect();
    output::warn_all(&warnings);
    let scene = library.scene(&workspace.settings.scene)?;
    anyhow::ensure!(!scene.instances.is_empty(), "the scene has no instances to bake");
    let baked = output::with_progress_bar("Building proxies", |progress| {
        tileset::bake(&library, &scene, &workspace.settings, &file, progress)
    })?;
    format.print(&Report {
        tileset: file.display().to_string(),
        instances: scene.instances.len(),
        tiles: baked.len(),
        triangles: baked.values().map(|tile| u64::from(tile.triangles)).sum(),
        warnings,
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { tileset, instances, tiles, triangles, .. } = self;
        writeln!(
            f,
            "wrote {tileset}: {tiles} tiles of {triangles} triangles, for {instances} instances"
        )
    }
}
