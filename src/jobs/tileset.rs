//! Baking a scene with its proxies as a tileset.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::proxies::ProxyBuilder;
use super::{Asset, BuildSettings, JobError, Library, export};
use crate::formats::{self, ProxyTile, Tileset};
use crate::lod::hlod::{Proxy, ProxyKey};
use crate::mesh::{Mesh, Model, Object, Placement};
use crate::progress::Progress;
use crate::scene::{Scene, Workspace};
use crate::settings::{Layout, SceneSettings, Settings};

/// Writes the file `path` and the others beside it, all or none. Returns the tiles.
pub fn bake(
    library: &Library,
    scene: &Scene,
    settings: &Settings,
    path: &Path,
    progress: &Progress,
) -> Result<FxHashMap<ProxyKey, ProxyTile>, JobError> {
    let inputs = library.files();
    [path, &formats::scene_of_tileset(path)]
        .into_iter()
        .try_for_each(|file| formats::refuse_overwriting(file, &inputs))?;
    let model = as_one_model(library, scene, settings);
    formats::write_together(path, |draft| write(model, settings, draft, progress))
}

fn write(
    model: Model,
    settings: &Settings,
    path: &Path,
    progress: &Progress,
) -> Result<FxHashMap<ProxyKey, ProxyTile>, JobError> {
    let scene_file = formats::scene_of_tileset(path);
    formats::write_model(&scene_file, &model)?;
    drop(model);

    // The keys must be those of the scene as it reads back, to the last bit.
    let mut reopened = Workspace { inputs: vec![scene_file], ..Workspace::default() };
    reopened.settings.scene = SceneSettings { layout: Layout::Single, ..SceneSettings::default() };
    reopened.settings.hlod = settings.hlod;
    let library = &Library::build(BuildSettings::of(&reopened), None, &progress.stage(0.2))?;
    let scene = &library.scene(&reopened.settings.scene)?;
    let tree = &library.tree(scene, &settings.hlod);

    let (tiles, model) = (Mutex::new(FxHashMap::default()), &library.assets[0].model);
    let on_built = &|id: usize, proxy: Arc<Proxy>| {
        let tile = formats::write_tile(path, tree.nodes[id].key, &proxy, model.copyright.clone())?;
        tiles.lock().expect("never poisoned").insert(tree.nodes[id].key, tile);
        Ok(())
    };
    let (mode, stored) = (settings.hlod.mode, &vec![None; tree.nodes.len()]);
    ProxyBuilder { library, scene, tree, mode, stored, on_built }.run(&progress.stage(0.8))?;
    let tileset =
        Tileset { settings: settings.hlod, tiles: tiles.into_inner().expect("never poisoned") };
    formats::write_tileset(path, tree, model.origin, &tileset)?;
    Ok(tileset.tiles)
}

/// Every instance, and the chains of their objects in the rest pose.
fn as_one_model(library: &Library, scene: &Scene, settings: &Settings) -> Model {
    let (select, models) = (&settings.select, library.assets.iter().map(|asset| &asset.model));
    let notices: BTreeSet<_> = models.filter_map(|model| model.copyright.as_deref()).collect();
    let mut whole = Model {
        name: "scene".into(),
        copyright: (!notices.is_empty()).then(|| Vec::from_iter(notices).join("\n")),
        // Any other layout has a place of its own.
        origin: match (&library.assets[..], settings.scene.layout) {
            ([only], Layout::Single) => only.model.origin,
            _ => Default::default(),
        },
        ..Model::default()
    };
    let of_asset = |asset: &Asset| export::with_chains(&export::without_impostors(asset), select);
    for mut model in library.assets.iter().map(of_asset) {
        for (index, object) in model.objects.iter().enumerate() {
            let level = |level: &Arc<Mesh>| {
                let mut mesh = model.at_rest(index, level).into_owned();
                for part in &mut mesh.parts {
                    (part.material, part.node) = (part.material + whole.materials.len(), None);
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
    let place = |instance: &crate::scene::Instance| Placement {
        object: instance.object as usize,
        model_from_object: scene.transform_of(instance),
        node: None,
    };
    Model { placements: scene.instances.iter().map(place).collect(), ..whole }
}
