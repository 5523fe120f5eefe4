//! Trees of unit height.

use fastrand::Rng;
use glam::{FloatExt, Vec3};

use super::sdf::{Capsule, heading, random_between, smooth_union, two_octave_noise};
use super::surface_nets;
use crate::mesh::{Aabb, Mesh};

const BARK: Vec3 = Vec3::new(0.14, 0.085, 0.05);
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A conifer: tiers of drooping boughs up a straight trunk.
pub fn conifer(random: &mut Rng, color: Vec3) -> Mesh {
    const TIERS: u32 = 9;
    let trunk: Vec<_> =
        Capsule::chain(&[[0.0, 0.0, 0.0, 0.034], [0.0, 0.05, 0.0, 0.022], [0.0, 0.5, 0.0, 0.012]])
            .collect();
    let mut boughs: Vec<_> =
        Capsule::chain(&[[0.0, 0.24, 0.0, 0.085], [0.0, 1.0, 0.0, 0.007]]).collect();
    for tier in 0..TIERS {
        let up = tier as f32 / (TIERS - 1) as f32;
        let height = 0.27.lerp(0.93, up.powf(0.9));
        let reach = 0.235.lerp(0.04, up);
        let count = 12 - tier * 3 / 4;
        for bough in 0..count {
            let angle = (bough as f32 + random_between(random, -0.25, 0.25)) / count as f32
                * std::f32::consts::TAU;
            let outwards = heading(angle + tier as f32 * GOLDEN_ANGLE)
                * reach
                * random_between(random, 0.82, 1.1);
            let droop = reach * random_between(random, 0.45, 0.62) + 0.015;
            let from = Vec3::Y * height;
            boughs.push(Capsule {
                from,
                to: from + outwards - Vec3::Y * droop,
                radii: [0.008 + reach * 0.27, 0.008],
            });
        }
    }
    let needles = |point: Vec3| {
        smooth_union(boughs.iter().map(|b| b.distance(point)), 0.008)
            + 0.005 * two_octave_noise(point, 45.0)
    };
    let wood =
        |point: Vec3| smooth_union(trunk.iter().map(|capsule| capsule.distance(point)), 0.01);
    // This year's growth, at the tips, is paler.
    let tint = |point: Vec3| {
        let tip = (point.with_y(0.0).length() / (0.27 * (1.05 - point.y))).min(1.0).powi(2);
        color.lerp(color * Vec3::new(2.6, 1.8, 1.0), tip)
            * (1.0 + 0.25 * two_octave_noise(point, 25.0))
    };
    tree(0.3, 0.0075, wood, needles, tint)
}

/// A broadleaf tree: a forked trunk under a dome of leafy clumps.
pub fn broadleaf(random: &mut Rng, color: Vec3) -> Mesh {
    const CLUMPS: u32 = 30;
    let lean = random_between(random, -0.03, 0.03);
    let fork = Vec3::new(lean, 0.26, 0.01);
    let mut limbs: Vec<_> = Capsule::chain(&[
        [0.0, 0.0, 0.0, 0.055],
        [0.0, 0.06, 0.0, 0.036],
        [lean, 0.26, 0.01, 0.03],
    ])
    .collect();
    let heart = Vec3::new(lean, 0.62, 0.0);
    let mut clumps = vec![(heart, 0.24)];
    for clump in 0..CLUMPS {
        let up = (-0.6).lerp(0.98, clump as f32 / (CLUMPS - 1) as f32);
        let direction =
            heading(clump as f32 * GOLDEN_ANGLE) * (1.0 - up * up).sqrt() + Vec3::Y * up;
        let center =
            heart + direction * Vec3::new(0.31, 0.28, 0.31) * random_between(random, 0.8, 1.08);
        clumps.push((center, random_between(random, 0.085, 0.135)));
        if clump < 5 {
            limbs.push(Capsule { from: fork, to: center, radii: [0.022, 0.012] });
        }
    }
    let leaves = |point: Vec3| {
        let squashed = |&(center, radius): &(Vec3, f32)| {
            ((point - center) * Vec3::new(1.0, 1.25, 1.0)).length() - radius
        };
        smooth_union(clumps.iter().map(squashed), 0.015)
            + 0.026 * (two_octave_noise(point, 17.0).abs() * -2.0 + 0.5)
    };
    let wood =
        |point: Vec3| smooth_union(limbs.iter().map(|capsule| capsule.distance(point)), 0.015);
    let tint = |point: Vec3| {
        let sunlit = (point.y - 0.55 + 0.35 * two_octave_noise(point, 7.0)).clamp(0.0, 0.5) * 2.0;
        color.lerp(color * Vec3::new(1.45, 1.5, 1.0), sunlit)
            * (1.0 + 0.3 * two_octave_noise(point, 30.0))
    };
    tree(0.54, 0.0115, wood, leaves, tint)
}

fn tree(
    half_width: f32,
    cell: f32,
    wood: impl Fn(Vec3) -> f32 + Sync,
    foliage: impl Fn(Vec3) -> f32 + Sync,
    tint: impl Fn(Vec3) -> Vec3 + Sync,
) -> Mesh {
    let bounds = Aabb {
        min: Vec3::new(-half_width, -0.09, -half_width),
        max: Vec3::new(half_width, 1.1, half_width),
    };
    let bark =
        |point: Vec3| BARK * (1.0 + 0.4 * two_octave_noise(point * Vec3::new(1.0, 0.2, 1.0), 50.0));
    let paint = |point, _| if wood(point) < foliage(point) { bark(point) } else { tint(point) };
    surface_nets::mesh(bounds, cell, |point| wood(point).min(foliage(point)), paint)
}
