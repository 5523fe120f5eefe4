//! The look and make-up of each layout, from `assets/scenes`.

use std::sync::LazyLock;

use glam::Vec3;
use serde::Deserialize;

use super::builtin::Species;
use crate::settings::Layout;

/// A layout's parameters. Lengths are in radii of a typical model. A city ignores `spacing`,
/// `jitter` and `clearing`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// The mean distance between neighbours.
    #[serde(default)]
    pub spacing: f32,
    /// The greatest random offset of an instance from its evenly spaced position.
    #[serde(default)]
    pub jitter: f32,
    /// The radius that is left free around the camera's start.
    #[serde(default)]
    pub clearing: f32,
    pub camera: StartCamera,
    pub environment: Environment,
    /// The built-in models: always there in a forest or city, and elsewhere when there is no input.
    pub species: Vec<Species>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartCamera {
    pub height: f32,
    pub yaw_deg: f32,
    pub pitch_deg: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    /// Two linear colours that mottle the ground.
    pub ground: [Vec3; 2],
    /// The fraction of an instance's light that haze removes over one model radius.
    pub haze: f32,
}

impl Preset {
    pub fn of(layout: Layout) -> &'static Self {
        static PRESETS: LazyLock<[Preset; 5]> = LazyLock::new(|| {
            let [single, field, forest, city, terrain]: [Preset; 5] = [
                include_str!("../../assets/scenes/single.toml"),
                include_str!("../../assets/scenes/field.toml"),
                include_str!("../../assets/scenes/forest.toml"),
                include_str!("../../assets/scenes/city.toml"),
                include_str!("../../assets/scenes/terrain.toml"),
            ]
            .map(|text| toml::from_str(text).expect("a valid embedded preset"));
            let terrain = Preset { species: forest.species.clone(), ..terrain };
            [single, field, forest, city, terrain]
        });
        &PRESETS[if layout.is_scattered() { layout as usize } else { 0 }]
    }
}
