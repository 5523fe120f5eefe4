//! A mossy boulder of unit size.

use fastrand::Rng;
use glam::Vec3;

use super::sdf::{random_between, smooth_union, two_octave_noise};
use super::surface_nets;
use crate::mesh::{Aabb, Mesh};

const MOSS: Vec3 = Vec3::new(0.10, 0.16, 0.03);

/// A ball, chipped by random planes and then weathered.
pub fn rock(random: &mut Rng, color: Vec3) -> Mesh {
    let center = Vec3::Y * 0.22;
    let chips: Vec<_> = (0..26)
        .map(|_| {
            let normal =
                Vec3::from_array([(); 3].map(|()| random_between(random, -1.0, 1.0))).normalize();
            (normal, random_between(random, 0.5, 0.68) - 0.14 * normal.y.abs())
        })
        .collect();
    let distance = |point: Vec3| {
        let offset = point - center;
        let cuts = chips.iter().map(|&(normal, depth)| depth - normal.dot(offset));
        0.018 * two_octave_noise(point, 5.0)
            - smooth_union(cuts.chain([0.75 - offset.length()]), 0.04)
    };
    let paint = |point: Vec3, normal: Vec3| {
        let moss = ((normal.y + 0.9 * two_octave_noise(point, 4.0) - 0.8) * 4.0).clamp(0.0, 1.0);
        (color * (1.0 + 0.3 * two_octave_noise(point, 9.0))).lerp(MOSS, moss)
    };
    surface_nets::mesh(Aabb { min: center - 0.85, max: center + 0.85 }, 0.026, distance, paint)
}
