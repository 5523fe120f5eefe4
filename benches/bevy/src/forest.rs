//! Where everything stands. The spacing is about that of lodscope's own forest.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use fastrand::Rng;

use crate::shapes;

/// In metres.
const SPACING: f32 = 6.5;
const JITTER: f32 = 2.4;
const CLEARING: f32 = 32.0;

/// The instances' scales. There are only a few, since switch distances follow the scale, and Bevy
/// has room for 65,535 ranges.
const SCALES: [f32; 5] = [0.65, 0.8, 0.95, 1.1, 1.25];

pub struct Object {
    pub name: &'static str,
    pub mesh: Mesh,
    pub placements: Vec<Transform>,
}

/// A jittered sunflower spiral, which is as dense at any count, and the ground under it.
pub fn plant(count: u32) -> Vec<Object> {
    let radius_at = |index: u32| (CLEARING.powi(2) + SPACING.powi(2) * index as f32 / PI).sqrt();
    let golden_turn = (3.0 - 5f64.sqrt()) / 2.0;
    let mut random = Rng::with_seed(1);
    let [mut spruces, mut oaks, mut boulders] = [const { Vec::new() }; 3];
    for index in 0..count {
        let turn = (f64::from(index) * golden_turn).fract() as f32;
        let spot = Vec2::from_angle(TAU * turn) * radius_at(index)
            + Vec2::from_angle(TAU * random.f32()) * JITTER * random.f32().sqrt();
        let species = match random.u32(..10) {
            0..4 => &mut spruces,
            4..8 => &mut oaks,
            _ => &mut boulders,
        };
        species.push(Transform {
            translation: vec3(spot.x, 0.0, spot.y),
            rotation: Quat::from_rotation_y(TAU * random.f32()),
            scale: Vec3::splat(SCALES[random.usize(..SCALES.len())]),
        });
    }

    // The ground is part of the model, so that both programs shade the same one.
    let ground = shapes::ground(radius_at(count) + SPACING);
    let mut objects = vec![
        Object { name: "spruce", mesh: shapes::spruce(), placements: spruces },
        Object { name: "oak", mesh: shapes::oak(), placements: oaks },
        Object { name: "boulder", mesh: shapes::boulder(), placements: boulders },
        Object { name: "ground", mesh: ground, placements: vec![Transform::IDENTITY] },
    ];
    objects.retain(|object| !object.placements.is_empty());
    objects
}
