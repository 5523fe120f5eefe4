//! Spawns this folder's asset, with a visibility range on each level. Written by lodscope.
//!
//! Importer: Bevy 0.19's own glTF loader, with the `jpeg` feature for JPEG textures. This module
//! also needs `serde`, with `derive`, and `serde_json`. Earlier versions of Bevy call
//! `WorldAssetRoot` `SceneRoot`.
//!
//! The distances hold for a vertical field of view of {{fov_deg}} degrees, a viewport {{height_px}} pixels
//! high, and the model at its own scale. Margins are the cross-fade; Bevy has no hysteresis.
//!
//! Copy the folder into `assets`, and this file and `lods.json` into `src`. Then add
//! [`plugin`] to the app, and call [`spawn`] with the folder's path within `assets`.

use std::collections::{HashMap, HashSet};

use bevy::camera::visibility::VisibilityRange;
use bevy::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Data {
    name: String,
    file: String,
    collision_meshes: HashSet<String>,
    objects: Vec<Chain>,
}

#[derive(Deserialize)]
struct Chain {
    levels: Vec<Level>,
    placements: Vec<Placement>,
}

#[derive(Deserialize)]
struct Level {
    start_margin: [f32; 2],
    end_margin: [f32; 2],
}

#[derive(Deserialize)]
struct Placement {
    /// The factor on every distance.
    reach: f32,
    groups: Vec<Group>,
}

/// The levels of one of the asset's nodes.
#[derive(Deserialize)]
struct Group {
    nodes: Vec<String>,
}

/// What the meshes below this entity are to get, by the names of their nodes.
#[derive(Component)]
struct LevelNodes {
    ranges: HashMap<String, VisibilityRange>,
    collision_meshes: HashSet<String>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, set_ranges.before(TransformSystems::Propagate));
}

/// Spawns the asset with its own hierarchy, and returns the entity that it is under.
pub fn spawn(commands: &mut Commands, assets: &AssetServer, folder: &str) -> Entity {
    let data: Data = serde_json::from_str(include_str!("lods.json")).expect("lodscope's own data");
    let mut ranges = HashMap::new();
    for chain in &data.objects {
        for Placement { reach, groups } in &chain.placements {
            let margin = |[near, far]: [f32; 2]| near * reach..far * reach;
            for (name, level) in
                groups.iter().flat_map(|group| group.nodes.iter().zip(&chain.levels))
            {
                // Every level's origin is the same point, which the centres of their boxes are not.
                let range = VisibilityRange {
                    start_margin: margin(level.start_margin),
                    end_margin: margin(level.end_margin),
                    use_aabb: false,
                };
                ranges.insert(name.clone(), range);
            }
        }
    }
    let scene = GltfAssetLabel::Scene(0).from_asset(format!("{folder}/{}", data.file));
    let nodes = LevelNodes { ranges, collision_meshes: data.collision_meshes };
    commands.spawn((Name::new(data.name), WorldAssetRoot(assets.load(scene)), nodes)).id()
}

/// Each mesh is a child of its node, and Bevy does not hand a range down.
fn set_ranges(
    mut commands: Commands,
    new_meshes: Query<(Entity, &ChildOf), Added<Mesh3d>>,
    parents: Query<&ChildOf>,
    names: Query<&Name>,
    assets: Query<&LevelNodes>,
) {
    for (mesh, child_of) in &new_meshes {
        let asset = parents.iter_ancestors(mesh).find_map(|above| assets.get(above).ok());
        let Some((asset, name)) = asset.zip(names.get(child_of.parent()).ok()) else { continue };
        if let Some(range) = asset.ranges.get(name.as_str()) {
            commands.entity(mesh).insert(range.clone());
        } else if asset.collision_meshes.contains(name.as_str()) {
            commands.entity(mesh).insert(Visibility::Hidden);
        }
    }
}
