//! The whole asset as one file, with each level as a named node for the engine's script to find.

use std::io;

use glam::{Affine3A, Vec3};
use serde_json::{Value, json};

use super::{ObjectSwitches, units};
use crate::formats::binding::inverse;
use crate::formats::export_scene::{ExportScene, LevelLayout};
use crate::formats::helper_names::has_godot_hint;
use crate::mesh::Model;
use crate::settings::Engine;

/// Godot's hints that make a collider or an occluder of a mesh, which is still drawn.
const GODOT_MESH_HINTS: [&str; 3] = ["col", "convcol", "occ"];

pub struct AssetScene {
    pub scene: ExportScene,
    /// For each of the model's placements, its `groups` in `lods.json`.
    pub groups: Vec<Vec<Value>>,
}

impl AssetScene {
    pub fn new(model: &Model, all_switches: &[ObjectSwitches], engine: Engine) -> io::Result<Self> {
        let mut scene = ExportScene::new(model, LevelLayout::Named)?;
        let mut groups = vec![Vec::new(); model.placements.len()];
        let mut is_centered = vec![false; scene.meshes.len()];
        for group in std::mem::take(&mut scene.groups) {
            let placement = &model.placements[group.placement];
            let host = scene.nodes[group.levels[0]].node.parent.expect("levels have a host");
            let host_from_model = inverse(scene.model_from_node(host)).unwrap_or_default();
            let center = all_switches[placement.object].sphere.center;
            let center = (host_from_model * placement.model_from_object).transform_point3(center);
            let names: Vec<_> = group.levels.iter().map(|&n| &scene.nodes[n].node.name).collect();
            let entry = json!({ "center": units::direction(center, engine), "nodes": names });
            groups[group.placement].push(entry);

            match engine {
                Engine::Godot => pass_hint_down(&mut scene, host, group.levels[0]),
                Engine::Bevy => {
                    for &level in &group.levels {
                        move_origin(&mut scene, level, center, &mut is_centered);
                    }
                }
                _ => {}
            }
        }
        Ok(Self { scene, groups })
    }
}

/// Gives level 0 its host's hint, which Godot heeds only on a mesh. Godot takes it off the name
/// again.
fn pass_hint_down(scene: &mut ExportScene, host: usize, level_0: usize) {
    let name = &scene.nodes[host].node.name;
    if let Some(hint) = GODOT_MESH_HINTS.into_iter().find(|hint| has_godot_hint(name, hint)) {
        scene.nodes[level_0].node.name += &format!("-{hint}");
    }
}

/// Moves a level's origin, to which Bevy measures, and leaves its mesh in place. Nodes may share a
/// mesh, and `is_moved` says which meshes have been moved already.
fn move_origin(scene: &mut ExportScene, node: usize, origin: Vec3, is_moved: &mut [bool]) {
    let own = &mut scene.nodes[node];
    own.node.translation = origin;
    let rigid_mesh = own.content.mesh.filter(|_| own.content.skin.is_none());
    if let Some(mesh) = rigid_mesh.filter(|&mesh| !is_moved[mesh]) {
        is_moved[mesh] = true;
        for primitive in &mut scene.meshes[mesh].primitives {
            primitive.transform(Affine3A::from_translation(-origin));
        }
    }
}
