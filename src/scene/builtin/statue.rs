//! A stag on a plinth, of unit height, facing +X.

use glam::Vec3;

use super::sdf::{Capsule, rounded_box, smooth_union, two_octave_noise};
use super::surface_nets;
use crate::mesh::{Aabb, Mesh};

/// Rows of balls as x, y, z and radius. The stag is mirrored in Z.
#[rustfmt::skip]
const FLESH: &[&[[f32; 4]]] = &[
    // From the rump to the muzzle, and the tail.
    &[[-0.15, 0.525, 0.0, 0.062], [-0.04, 0.515, 0.0, 0.058], [0.08, 0.52, 0.0, 0.076], [0.14, 0.60, 0.0, 0.048],
      [0.175, 0.705, 0.0, 0.028], [0.205, 0.715, 0.0, 0.029], [0.272, 0.695, 0.0, 0.013]],
    &[[-0.20, 0.555, 0.0, 0.014], [-0.235, 0.52, 0.0, 0.008]],
    // A foreleg, a hind leg and an ear.
    &[[0.095, 0.50, 0.04, 0.036], [0.09, 0.42, 0.04, 0.020], [0.10, 0.35, 0.036, 0.012], [0.097, 0.26, 0.036, 0.008],
      [0.104, 0.24, 0.036, 0.013]],
    &[[-0.15, 0.51, 0.032, 0.046], [-0.135, 0.44, 0.042, 0.027], [-0.195, 0.365, 0.04, 0.012], [-0.185, 0.26, 0.04, 0.008],
      [-0.178, 0.24, 0.04, 0.013]],
    &[[0.175, 0.73, 0.02, 0.007], [0.16, 0.742, 0.048, 0.010], [0.15, 0.75, 0.07, 0.005]],
];

#[rustfmt::skip]
const ANTLER: &[&[[f32; 4]]] = &[
    &[[0.19, 0.735, 0.014, 0.009], [0.165, 0.79, 0.055, 0.008], [0.125, 0.85, 0.10, 0.008], [0.115, 0.92, 0.115, 0.007],
      [0.145, 0.985, 0.09, 0.005]],
    &[[0.18, 0.765, 0.035, 0.007], [0.225, 0.785, 0.045, 0.006], [0.245, 0.815, 0.045, 0.005]],
    &[[0.145, 0.82, 0.078, 0.007], [0.19, 0.85, 0.095, 0.006], [0.205, 0.89, 0.095, 0.005]],
    &[[0.12, 0.885, 0.108, 0.007], [0.075, 0.925, 0.125, 0.006], [0.065, 0.965, 0.125, 0.005]],
    &[[0.115, 0.915, 0.114, 0.006], [0.17, 0.945, 0.135, 0.005]],
];

/// Slabs as the height of their middle, and their half size.
const PLINTH: [(f32, Vec3); 4] = [
    (0.005, Vec3::new(0.31, 0.025, 0.17)),
    (0.045, Vec3::new(0.275, 0.02, 0.135)),
    (0.13, Vec3::new(0.24, 0.08, 0.10)),
    (0.215, Vec3::new(0.265, 0.018, 0.122)),
];

pub fn stag(color: Vec3) -> Mesh {
    let [flesh, antler] = [FLESH, ANTLER]
        .map(|rows| rows.iter().map(|row| Capsule::chain(row).collect()).collect::<Vec<Vec<_>>>());
    let stag = |point: Vec3| {
        let point = point.with_z(point.z.abs());
        // Only whole rows are blended, since blending the capsules within a row would swell its
        // joints.
        let row = |limbs: &Vec<Capsule>| {
            limbs.iter().map(|capsule| capsule.distance(point)).fold(f32::MAX, f32::min)
        };
        smooth_union(flesh.iter().map(row), 0.014).min(smooth_union(antler.iter().map(row), 0.005))
    };
    let plinth = |point: Vec3| {
        smooth_union(
            PLINTH.map(|(height, half)| rounded_box(point - Vec3::Y * height, half, 0.006)),
            0.004,
        )
    };
    let paint = |point: Vec3, _| {
        let stone = if plinth(point) < stag(point) { 0.5 } else { 1.0 };
        color * stone * (1.0 + 0.12 * two_octave_noise(point, 14.0))
    };
    let bounds = Aabb { min: Vec3::new(-0.34, -0.04, -0.2), max: Vec3::new(0.34, 1.02, 0.2) };
    surface_nets::mesh(bounds, 0.0056, |point| stag(point).min(plinth(point)), paint)
}
