//! The two textures of the backdrop: noise, and contact shadows.

use glam::{UVec2, Vec2, Vec3Swizzles};
use image::{Rgba, RgbaImage};
use rayon::prelude::*;

use super::{Gpu, bindings};
use crate::mesh::mips::{self, TexelKind};
use crate::scene::{Scene, SceneDimensions, builtin};

pub fn sampled(
    gpu: &Gpu,
    image: &RgbaImage,
    wrap: wgpu::AddressMode,
) -> (wgpu::TextureView, wgpu::Sampler) {
    let mips = mips::chain(image, TexelKind::Data, u32::MAX);
    (bindings::texture(gpu, "ground", &mips, false), bindings::sampler(gpu, [wrap; 2], false))
}

/// Tiling fractal noise: broad in red, fine in green.
pub fn noise() -> RgbaImage {
    const SIDE: u32 = 256;
    let texel = |index: u32| {
        let fractal = |lowest: i32, persistence: f32| {
            let octave = |octave: i32| {
                let period = lowest << octave;
                let point =
                    UVec2::new(index % SIDE, index / SIDE).as_vec2() * period as f32 / SIDE as f32;
                builtin::noise(point.extend(octave as f32), period) * persistence.powi(octave)
            };
            (127.5 + 127.5 * (0..5).map(octave).sum::<f32>() * (1.0 - persistence)) as u8
        };
        [fractal(6, 0.52), fractal(8, 0.8), 0, 255]
    };
    let texels: Vec<_> = (0..SIDE * SIDE).into_par_iter().map(texel).collect();
    RgbaImage::from_raw(SIDE, SIDE, texels.into_flattened()).expect("a texel for each place")
}

/// The side of the square that [`contact`] covers. In a larger one, a model would be under four
/// texels wide.
pub fn contact_side(dimensions: &SceneDimensions) -> f32 {
    (2.0 * dimensions.bounds.radius + 3.0 * dimensions.unit).min(500.0 * dimensions.unit)
}

/// How much light reaches the ground, seen from above: darker beneath each instance, so that it
/// stands rather than floats.
pub fn contact(scene: &Scene, radii: &[f32]) -> RgbaImage {
    let side = contact_side(&scene.dimensions);
    let texels = ((side / scene.dimensions.unit * 16.0) as u32).next_power_of_two().clamp(64, 1024);
    let mut image = RgbaImage::from_pixel(texels, texels, Rgba([255; 4]));
    let texels_per_unit = texels as f32 / side;
    for instance in &scene.instances {
        let radius = radii[instance.object as usize] * instance.scale;
        let gap = (instance.center.y - scene.dimensions.ground_height) / radius - 1.0;
        let center = (instance.center - scene.dimensions.bounds.center).xz() * texels_per_unit
            + texels as f32 / 2.0;
        let reach = 1.1 * radius * texels_per_unit;
        // The outermost texels stay white, since they are stretched over all the ground beyond.
        let [start, end] = [center - reach, center + reach + 1.0]
            .map(|c| c.clamp(Vec2::ONE, Vec2::splat(texels as f32 - 1.0)).as_uvec2());
        let depth = 0.7 * (1.0 - gap).clamp(0.0, 1.0);
        for (x, y) in (start.y..end.y).flat_map(|y| (start.x..end.x).map(move |x| (x, y))) {
            let inside = (1.0
                - (UVec2::new(x, y).as_vec2() + 0.5).distance_squared(center) / reach.powi(2))
            .max(0.0);
            let light = &mut image.get_pixel_mut(x, y)[0];
            *light = (f32::from(*light) * (1.0 - depth * inside * inside)).max(60.0) as u8;
        }
    }
    image
}
