//! Baking a scene with its HLOD proxies as a tileset.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Outputs;
use crate::diagnostic::{self, Code, Diagnostic};
use crate::formats::{self, ProxyTile, Tileset};
use crate::lod::hlod::{Proxy, ProxyKey};
use crate::mesh::{Mesh, Model, Object, Placement};
use crate::pipeline::proxies::ProxyBuilder;
use crate::pipeline::{Asset, BuildContext, BuildSettings, Error, Library, export};
use crate::progress::Progress;
use crate::scene::{Instance, Scene, Workspace};
use crate::settings::{Layout, SceneSettings, Settings};

/// A scene whose chains are built, and whose proxies are not yet.
pub struct TilesetBake {
    library: Library,
    settings: Settings,
    /// The tileset's own file.
    file: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct TilesetReport {
    tileset: String,
    instances: usize,
    tiles: usize,
    /// The triangles of all tiles together.
    triangles: u64,
    #[serde(flatten, serialize_with = "diagnostic::serialize_with_warnings")]
    diagnostics: Vec<Diagnostic>,
}

impl TilesetBake {
    /// `outputs` names the tileset's own file, or the folder for it.
    pub fn build_chains(
        mut workspace: Workspace,
        outputs: Outputs,
        context: &BuildContext,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let file = tileset_file(outputs)?;
        let had_impostors = std::mem::take(&mut workspace.settings.chain.impostors.enabled);
        let library = Library::build(BuildSettings::of(&workspace), context, progress)?;

        let mut diagnostics = Vec::new();
        for (asset, input) in library.assets.iter().zip(&library.build_settings.inputs) {
            diagnostics.extend(asset.diagnostics().map(|own| own.clone().in_file(input)));
        }
        let loss = |message| Diagnostic::new(Code::FormatLoss, message).in_file(&file);
        if library.terrain.is_some() {
            diagnostics.push(loss("a tileset holds no terrain"));
        }
        if had_impostors {
            diagnostics.push(loss("a tileset holds no impostors"));
        }
        Ok(Self { library, settings: workspace.settings, file, diagnostics })
    }

    /// Builds the proxies, and writes the tileset's files, all or none.
    pub fn write(self, progress: &Progress) -> Result<TilesetReport, Error> {
        let Self { library, settings, file, diagnostics } = self;
        let scene = library.scene(&settings.scene)?;
        if scene.instances.is_empty() {
            return Err(Error::NoInstances);
        }
        let inputs = library.files();
        formats::refuse_overwriting(&file, &inputs)?;
        formats::refuse_overwriting(&formats::scene_of_tileset(&file), &inputs)?;
        let model = as_one_model(&library, &scene, &settings);
        let tiles =
            formats::write_together(&file, |draft| write_files(model, &settings, draft, progress))?;
        Ok(TilesetReport {
            tileset: file.display().to_string(),
            instances: scene.instances.len(),
            tiles: tiles.len(),
            triangles: tiles.values().map(|tile| u64::from(tile.triangles)).sum(),
            diagnostics,
        })
    }
}

impl fmt::Display for TilesetReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { tileset, instances, tiles, triangles, .. } = self;
        let tileset = crate::units::printable(tileset);
        writeln!(
            f,
            "wrote {tileset}: {tiles} tiles of {triangles} triangles, for {instances} instances"
        )
    }
}

fn tileset_file(outputs: Outputs) -> Result<PathBuf, Error> {
    if outputs.has_level_files() {
        let message = "a tileset has no --split or --engine; give --hlod off for those";
        return Err(Error::Usage(message.into()));
    }
    let path = outputs.path;
    if path.extension().is_none() || path.is_dir() {
        Ok(path.join("tileset.json"))
    } else if formats::is_tileset(&path) {
        Ok(path)
    } else {
        let path = path.display();
        Err(Error::Usage(format!("with --hlod on, {path} must be a folder or end in .json")))
    }
}

/// Writes the scene, a tile for each proxy, and the tileset's own file at `path`.
fn write_files(
    model: Model,
    settings: &Settings,
    path: &Path,
    progress: &Progress,
) -> Result<FxHashMap<ProxyKey, ProxyTile>, Error> {
    let scene_file = formats::scene_of_tileset(path);
    formats::write_model(&scene_file, &model)?;
    drop(model);

    // Proxies are built from the scene as it reads back, since their keys hash it to the last bit.
    let mut reopened = Workspace { inputs: vec![scene_file], ..Workspace::default() };
    reopened.settings.scene = SceneSettings { layout: Layout::Single, ..SceneSettings::default() };
    reopened.settings.hlod = settings.hlod;
    let library = &Library::build(
        BuildSettings::of(&reopened),
        &BuildContext::default(),
        &progress.stage(0.2),
    )?;
    let scene = &library.scene(&reopened.settings.scene)?;
    let tree = &library.tree(scene, &settings.hlod);

    let model = &library.assets[0].model;
    let tiles = Mutex::new(FxHashMap::default());
    let on_built = &|id: usize, proxy: Arc<Proxy>| {
        let tile = formats::write_tile(path, tree.nodes[id].key, &proxy, model.copyright.clone())?;
        tiles.lock().expect("never poisoned").insert(tree.nodes[id].key, tile);
        Ok(())
    };
    let mode = settings.hlod.mode;
    let stored = &vec![None; tree.nodes.len()];
    ProxyBuilder { library, scene, tree, mode, stored, on_built }.run(&progress.stage(0.8))?;
    let tileset =
        Tileset { settings: settings.hlod, tiles: tiles.into_inner().expect("never poisoned") };
    formats::write_tileset(path, tree, scene, model, &tileset)?;
    Ok(tileset.tiles)
}

/// A model with every instance of the scene, and the chains of their objects in the rest pose.
fn as_one_model(library: &Library, scene: &Scene, settings: &Settings) -> Model {
    let select = &settings.select;
    let models = library.assets.iter().map(|asset| &asset.model);
    let notices: BTreeSet<_> = models.filter_map(|model| model.copyright.as_deref()).collect();
    let mut whole = Model {
        name: "scene".into(),
        copyright: (!notices.is_empty()).then(|| Vec::from_iter(notices).join("\n")),
        // Only a single model stays where its file put it.
        origin: match (&library.assets[..], settings.scene.layout) {
            ([only], Layout::Single) => only.model.origin,
            _ => Default::default(),
        },
        ..Model::default()
    };
    let of_asset = |asset: &Asset| export::with_chains(asset, select);
    for mut model in library.assets.iter().map(of_asset) {
        for (index, object) in model.objects.iter().enumerate() {
            let level = |level: &Arc<Mesh>| {
                let mut mesh = model.at_rest(index, level).into_owned();
                for part in &mut mesh.parts {
                    part.material += whole.materials.len();
                    part.node = None;
                }
                Arc::new(mesh)
            };
            whole.objects.push(Object {
                name: library.lod_infos[whole.objects.len()].name.clone(),
                levels: object.levels.iter().map(level).collect(),
                joints: Vec::new(),
                ..object.clone()
            });
        }
        for material in &mut model.materials {
            material.remap_images(|image| Some(image + whole.images.len()));
        }
        whole.materials.append(&mut model.materials);
        whole.images.append(&mut model.images);
    }
    let place = |instance: &Instance| Placement {
        object: instance.object as usize,
        model_from_object: scene.transform_of(instance),
        node: None,
    };
    Model { placements: scene.instances.iter().map(place).collect(), ..whole }
}
