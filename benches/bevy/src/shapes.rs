//! Opaque meshes with vertex colours, in metres, standing on the origin.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use fastrand::Rng;

/// A mesh of 25,920 triangles.
pub fn boulder() -> Mesh {
    let noise = Noise::new(1);
    sculpt(35, |direction| {
        let bump = noise.at(1.6 * direction);
        let position = direction * vec3(1.5, 1.0, 1.2) * (1.0 + 0.16 * bump) + 0.5 * Vec3::Y;
        (position, vec3(0.30, 0.28, 0.25) * (1.0 + 0.3 * bump))
    })
}

/// A mesh of 50,000 triangles.
pub fn spruce() -> Mesh {
    const TIERS: f32 = 7.0;
    let noise = Noise::new(2);
    tree(49, 12.0, 0.15, |up, outward| {
        let tier = (up * TIERS).fract();
        let skirt = (tier / 0.2).min((1.0 - tier) / 0.8);
        let bump = noise.at(2.5 * outward + 14.0 * up * Vec3::Y);
        let radius = 3.0 * (1.0 - up) * (0.5 + 0.5 * skirt) * (1.0 + 0.14 * bump);
        (radius, vec3(0.035, 0.12, 0.045) * (0.6 + 0.7 * skirt + 0.2 * bump))
    })
}

/// A mesh of 72,000 triangles.
pub fn oak() -> Mesh {
    let noise = Noise::new(3);
    tree(59, 9.0, 0.3, |up, outward| {
        let (height, width) = (2.0 * up - 1.0, 2.0 * (up * (1.0 - up)).sqrt());
        let bump = noise.at(3.5 * (width * outward + height * Vec3::Y));
        (3.3 * width * (1.0 + 0.16 * bump), vec3(0.12, 0.25, 0.03) * (1.0 + 0.4 * bump))
    })
}

pub fn ground(half_side: f32) -> Mesh {
    let plane = Plane3d::new(Vec3::Y, Vec2::splat(half_side)).mesh().build();
    plane.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![vec4(0.14, 0.18, 0.04, 1.0); 4])
}

/// A trunk for the `bare` share of the height, and then a crown. `crown` gives its radius and
/// colour, from how far up it a point is (0 to 1) and which way that faces.
fn tree(detail: u32, height: f32, bare: f32, crown: impl Fn(f32, Vec3) -> (f32, Vec3)) -> Mesh {
    const TRUNK_RADIUS: f32 = 0.3;
    const BARK: Vec3 = Vec3::new(0.10, 0.06, 0.035);
    sculpt(detail, |direction| {
        let along = (-direction.y).clamp(-1.0, 1.0).acos() / PI;
        let outward = direction.with_y(0.0).normalize_or_zero();
        let up = (along - bare) / (1.0 - bare);
        let (radius, color) = if up > 0.0 { crown(up, outward) } else { (TRUNK_RADIUS, BARK) };
        (radius * outward + along * height * Vec3::Y, color)
    })
}

/// An icosphere of 20·(`detail` + 1)² triangles, with each vertex moved and coloured.
fn sculpt(detail: u32, vertex: impl Fn(Vec3) -> (Vec3, Vec3)) -> Mesh {
    let sphere = Sphere::new(1.0).mesh().ico(detail).expect("under 80 subdivisions");
    let directions = sphere.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|v| v.as_float3());
    let (positions, colors): (Vec<_>, Vec<_>) = (directions.into_iter().flatten())
        .map(|&direction| vertex(direction.into()))
        .map(|(position, color)| (position, color.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0)))
        .unzip();
    sphere
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
        .with_computed_area_weighted_normals()
}

/// Plane waves over four octaves, each weaker as it is shorter, so that every level has detail
/// to lose.
struct Noise([(Vec3, f32); 32]);

impl Noise {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self(std::array::from_fn(|index| {
            let direction = (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
            (direction * (index as f32 / 8.0).exp2(), TAU * random.f32())
        }))
    }

    /// The noise at a point, mostly within ±1.
    fn at(&self, point: Vec3) -> f32 {
        let wave = |&(wave, phase): &(Vec3, f32)| (wave.dot(point) + phase).sin() / wave.length();
        self.0.iter().map(wave).sum::<f32>() / 3.0
    }
}
