//! An HLOD tree as a 3D Tiles 1.1 tileset: `tileset.json`, a GLB for each proxy in `tiles/`, and
//! the real objects below the leaves. lodscope itself takes those from `tileset.scene.glb`, which
//! has their chains.
//!
//! A tile is named after its node's key. So to a viewer that makes the same tree of the same
//! scene, the tiles are simply proxies that it need not build.

mod objects;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine3A, DMat4, DVec3, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::objects::ObjectTileWriter;
use super::error::{Fault, invalid};
use super::inputs::{self, Inputs};
use super::{ReadError, WriteError, create_folder_of, write_atomically};
use crate::lod::hlod::{Proxy, ProxyKey, Tree};
use crate::mesh::{Aabb, Model};
use crate::scene::{Scene, Workspace};
use crate::settings::{HlodSettings, ImportSettings, Representation};

const VERSION: u32 = 1;
/// A tile's error is at least this many times its children's. Clients never show a tile whose
/// error is not below its parent's.
const MIN_ERROR_GROWTH: f32 = 1.01;

pub struct Tileset {
    /// The settings that the tileset was baked with.
    pub settings: HlodSettings,
    pub tiles: FxHashMap<ProxyKey, ProxyTile>,
}

/// A proxy that is stored on disk.
#[derive(Clone, Debug)]
pub struct ProxyTile {
    file: PathBuf,
    pub error: f32,
    pub triangles: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    asset: serde_json::Value,
    geometric_error: f32,
    root: Entry,
    extras: Extras,
}

#[derive(Serialize, Deserialize)]
struct Extras {
    lodscope_tileset_version: u32,
    hlod: HlodSettings,
}

/// A tile, as `tileset.json` has it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    bounding_volume: serde_json::Value,
    geometric_error: f32,
    refine: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    transform: Option<DMat4>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    content: Option<Content>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    children: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Content {
    uri: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    extras: Option<Summary>,
}

/// What lodscope states of a proxy.
#[derive(Serialize, Deserialize)]
struct Summary {
    key: String,
    triangles: u32,
    /// The proxy's own error. Without it, that is the tile's.
    error: Option<f32>,
}

pub fn is_tileset(path: &Path) -> bool {
    super::extension(path) == "json"
}

pub fn scene_of_tileset(tileset: &Path) -> PathBuf {
    tileset.with_extension("scene.glb")
}

fn tile_uri(key: ProxyKey) -> String {
    format!("tiles/{key:016x}.glb")
}

/// Applies the settings of a tileset among the inputs. Under any others, its tiles would not be
/// those of the tree.
pub fn adopt_tileset_settings(workspace: &mut Workspace) -> Result<(), ReadError> {
    if let Some(tileset) = workspace.inputs.iter().find(|input| is_tileset(input)) {
        workspace.settings.hlod = read_tileset(tileset)?.settings;
        if !workspace.settings.geometry.kind.has_levels() {
            workspace.settings.geometry.kind = Representation::Chain;
        }
    }
    Ok(())
}

/// Reads a tileset's scene, and the list of its tiles.
pub fn read_tileset_with_scene(
    path: &Path,
    settings: &ImportSettings,
) -> Result<(Model, FxHashMap<ProxyKey, ProxyTile>), ReadError> {
    let tiles = read_tileset(path)?.tiles;
    let mut model = super::read_model(&scene_of_tileset(path), settings)?;
    model.files.push(path.to_owned());
    Ok((model, tiles))
}

fn read_tileset(path: &Path) -> Result<Tileset, ReadError> {
    let read = || {
        let bytes = Inputs::new(path).read_model_file()?;
        let whole: serde_json::Value =
            serde_json::from_str(&inputs::text(&bytes)).map_err(|error| invalid!("{error}"))?;
        match whole["extras"]["lodscope_tileset_version"].as_u64() {
            None => return Err(invalid!("it is not a tileset that `bake --hlod on` wrote")),
            Some(version) if version != u64::from(VERSION) => {
                return Err(invalid!(
                    "it has version {version}, and this lodscope reads {VERSION}"
                ));
            }
            Some(_) => {}
        }
        let document = Document::deserialize(whole).map_err(|error| invalid!("{error}"))?;
        document.extras.hlod.check().map_err(Fault::Invalid)?;
        let mut tiles = FxHashMap::default();
        let mut waiting = vec![document.root];
        while let Some(Entry { geometric_error, content, children, .. }) = waiting.pop() {
            if let Some(Summary { key, triangles, error }) = content.and_then(|own| own.extras) {
                let error = error.unwrap_or(geometric_error);
                let key = ProxyKey::from_str_radix(&key, 16)
                    .map_err(|_| invalid!("a key is not a number"))?;
                tiles.insert(
                    key,
                    ProxyTile {
                        file: path.with_file_name("").join(tile_uri(key)),
                        error,
                        triangles,
                    },
                );
            }
            waiting.extend(children);
        }
        Ok(Tileset { settings: document.extras.hlod, tiles })
    };
    read().map_err(|fault| ReadError { path: path.to_owned(), fault })
}

pub fn read_tile(tile: &ProxyTile) -> Result<Proxy, ReadError> {
    let mut model = super::read_one_file(&tile.file, &ImportSettings::default())?;
    if model.placements.len() != 1 || model.objects[0].levels[0].parts.len() != 1 {
        let fault = invalid!("it is not one mesh with one material");
        return Err(ReadError { path: tile.file.clone(), fault });
    }
    let origin = Affine3A::from_translation(std::mem::take(&mut model.origin).as_vec3());
    Arc::make_mut(&mut model.objects[0].levels[0]).transform(origin);
    for image in &mut model.images {
        image.encoded = None;
    }
    Ok(Proxy { model, error: tile.error })
}

pub fn write_tile(
    tileset: &Path,
    key: ProxyKey,
    proxy: &Proxy,
    copyright: Option<String>,
) -> Result<ProxyTile, WriteError> {
    let file = tileset.with_file_name("").join(tile_uri(key));
    create_folder_of(&file)?;
    super::write_model(&file, &Model { copyright, ..proxy.model.clone() })?;
    Ok(ProxyTile { file, error: proxy.error, triangles: proxy.mesh().triangles.len() as u32 })
}

/// Writes `tileset.json`, and the tiles of the real objects. `scene` places the objects of `model`.
pub fn write_tileset(
    path: &Path,
    tree: &Tree,
    scene: &Scene,
    model: &Model,
    tileset: &Tileset,
) -> Result<(), WriteError> {
    let objects = ObjectTileWriter::new(path, model)?;
    let (mut root, _) = TreeWriter { tree, scene, tiles: &tileset.tiles, objects }.entry(0)?;
    let origin = model.origin;
    let z_up = DVec3::new(origin.x, -origin.z, origin.y);
    root.transform = (origin != DVec3::ZERO).then(|| DMat4::from_translation(z_up));
    let diagonal = tree.nodes[0].bounds.size().length();
    let document = Document {
        asset: serde_json::json!({ "version": "1.1" }),
        geometric_error: diagonal.max(MIN_ERROR_GROWTH * root.geometric_error),
        root,
        extras: Extras { lodscope_tileset_version: VERSION, hlod: tileset.settings },
    };
    write_atomically(path, |out| Ok(serde_json::to_writer(out, &document)?))
}

struct TreeWriter<'a> {
    tree: &'a Tree,
    scene: &'a Scene,
    tiles: &'a FxHashMap<ProxyKey, ProxyTile>,
    objects: ObjectTileWriter<'a>,
}

impl TreeWriter<'_> {
    /// The entry of a node, and its box, which holds its proxy and those of all its descendants.
    fn entry(&mut self, id: usize) -> Result<(Entry, Aabb), WriteError> {
        let node = &self.tree.nodes[id];
        let tile = self.tiles.get(&node.key);
        let mut bounds = node.bounds.grown(tile.map_or(0.0, |tile| tile.error));
        let mut children =
            if node.children.is_empty() { self.object_tiles(id)? } else { Vec::new() };
        for &child in &node.children {
            let (entry, child_bounds) = self.entry(child)?;
            children.push(entry);
            bounds = bounds.union(child_bounds);
        }
        // A proxy with no error at all must still give way to the objects.
        let diagonal = bounds.size().length();
        let own_error = tile.map_or(diagonal, |tile| tile.error.max(1e-4 * diagonal));
        let below = children.iter().map(|child| MIN_ERROR_GROWTH * child.geometric_error);
        let content = tile.map(|&ProxyTile { triangles, error, .. }| Content {
            uri: tile_uri(node.key),
            extras: Some(Summary {
                key: format!("{:016x}", node.key),
                triangles,
                error: Some(error),
            }),
        });
        let geometric_error = below.fold(own_error, f32::max);
        Ok((Entry { geometric_error, children, ..Entry::new(bounds, content) }, bounds))
    }

    /// Writes a tile for each object of a leaf, and returns their entries.
    fn object_tiles(&mut self, id: usize) -> Result<Vec<Entry>, WriteError> {
        let leaf = &self.tree.nodes[id];
        let mut by_object: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &member in &self.tree.order[leaf.members.clone()] {
            let instance = &self.scene.instances[member as usize];
            by_object.entry(instance.object).or_default().push(self.scene.transform_of(instance));
        }
        let write = |(object, instances): (u32, Vec<_>)| {
            let uri = format!("tiles/{:016x}_{object}.glb", leaf.key);
            self.objects.write(&uri, object as usize, instances.into_iter())?;
            Ok(Entry::new(leaf.bounds, Some(Content { uri, extras: None })))
        };
        by_object.into_iter().map(write).collect()
    }
}

impl Entry {
    /// A tile with no error and no children.
    fn new(bounds: Aabb, content: Option<Content>) -> Self {
        // Z is up in a tileset, and readers turn a GLB to match.
        let Vec3 { x, y, z } = bounds.center();
        let half = bounds.size() / 2.0;
        let oriented = [x, -z, y, half.x, 0.0, 0.0, 0.0, half.z, 0.0, 0.0, 0.0, half.y];
        Self {
            bounding_volume: serde_json::json!({ "box": oriented }),
            geometric_error: 0.0,
            refine: "REPLACE".into(),
            transform: None,
            content,
            children: Vec::new(),
        }
    }
}
