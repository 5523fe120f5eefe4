//! Spawns this folder's level files with their visibility ranges. Written by lodscope.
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

use bevy::camera::visibility::VisibilityRange;
use bevy::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Data {
    name: String,
    objects: Vec<Chain>,
}

#[derive(Deserialize)]
struct Chain {
    name: String,
    levels: Vec<Level>,
    placements: Vec<Placement>,
}

#[derive(Deserialize)]
struct Level {
    file: String,
    start_margin: [f32; 2],
    end_margin: [f32; 2],
}

#[derive(Deserialize)]
struct Placement {
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    /// The factor on every distance.
    reach: f32,
}

/// The range for every mesh below this entity, since Bevy does not hand one down.
#[derive(Component)]
struct LevelRange(VisibilityRange);

pub fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, hand_ranges_down.before(TransformSystems::Propagate));
}

/// Spawns every placement of every object, and returns the entity that they are all under.
pub fn spawn(commands: &mut Commands, assets: &AssetServer, folder: &str) -> Entity {
    let data: Data = serde_json::from_str(include_str!("lods.json")).expect("lodscope's own data");
    let named = |name: &str| (Name::new(name.to_owned()), Visibility::default());
    let root = commands.spawn((named(&data.name), Transform::IDENTITY)).id();
    for chain in &data.objects {
        for placement in &chain.placements {
            let transform = Transform {
                translation: Vec3::from_array(placement.translation),
                rotation: Quat::from_array(placement.rotation),
                scale: Vec3::from_array(placement.scale),
            };
            let pivot = commands.spawn((named(&chain.name), transform, ChildOf(root))).id();
            let margin = |[near, far]: [f32; 2]| near * placement.reach..far * placement.reach;
            for level in &chain.levels {
                let scene = GltfAssetLabel::Scene(0).from_asset(format!("{folder}/{}", level.file));
                // Every level's origin is the same point, which the centres of their boxes are not.
                let range = VisibilityRange {
                    start_margin: margin(level.start_margin),
                    end_margin: margin(level.end_margin),
                    use_aabb: false,
                };
                commands.spawn((
                    WorldAssetRoot(assets.load(scene)),
                    LevelRange(range),
                    ChildOf(pivot),
                ));
            }
        }
    }
    root
}

fn hand_ranges_down(
    mut commands: Commands,
    new_meshes: Query<Entity, Added<Mesh3d>>,
    parents: Query<&ChildOf>,
    levels: Query<&LevelRange>,
) {
    for mesh in &new_meshes {
        if let Some(level) = parents.iter_ancestors(mesh).find_map(|above| levels.get(above).ok()) {
            commands.entity(mesh).insert(level.0.clone());
        }
    }
}
