//! The built-in terrain: a valley with a level meadow, among ridges.

use glam::{FloatExt, UVec2, Vec2};
use rayon::prelude::*;

use super::noise;
use crate::mesh::HeightField;

const SIDE: u32 = 1025;
const SPACING_M: f32 = 5.0;
const PEAKS_M: f32 = 760.0;

pub fn landscape() -> HeightField {
    let place = |index: u32| {
        (UVec2::new(index % SIDE, index / SIDE).as_vec2() - (SIDE / 2) as f32) * SPACING_M
    };
    let heights = (0..SIDE * SIDE).into_par_iter().map(|index| height(place(index))).collect();
    HeightField::new(UVec2::splat(SIDE), Vec2::splat(SPACING_M), heights)
}

fn height(place: Vec2) -> f32 {
    let wave = |at: Vec2, layer: u8| noise(at.extend(layer.into()), 256);
    let ease = |from: f32, to: f32, value: f32| {
        let t = f32::inverse_lerp(from, to, value).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    };
    // Musgrave's ridged multifractal: each octave shows only where the last is high. Rotating each
    // octave hides the noise's grid.
    let mut at = place / 1300.0 + 7.3;
    let mut ridges = 0.0;
    let mut weight = 1.0;
    for octave in 0..7 {
        let ridge = (1.0 - wave(at, octave).abs()).powi(2) * weight;
        ridges += ridge * 0.55 * 0.46f32.powi(octave.into());
        at = Vec2::new(1.7, 1.1).rotate(at);
        weight = (1.5 * ridge).min(1.0);
    }
    let outwards = (place * Vec2::new(1.0, 0.7)).length() + 260.0 * wave(place / 800.0, 8);
    let hills = 22.0 * (1.0 + wave(place / 210.0, 9)) + 3.0 * wave(place / 47.0, 10);
    PEAKS_M * ridges * ease(250.0, 1900.0, outwards) + hills * ease(60.0, 420.0, place.length())
}
