//! Image-based light: an equirectangular map whose mips are prefiltered for rising roughness, after
//! Karis 2013, "Real Shading in Unreal Engine 4". `shaders/lighting.wgsl` samples it.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3, Vec3A};
use half::f16;
use image::{Rgb, Rgb32FImage};
use rayon::prelude::*;

use super::{Gpu, GpuError, bindings};
use crate::formats;
use crate::settings::Environment;

const SIZE: UVec2 = UVec2::new(256, 128);
/// Mip m is filtered for a roughness of m / (`MIPS` - 1). GGX at roughness 1 is a cosine lobe, so the
/// last mip is also the irradiance.
const MIPS: u32 = 5;
/// Every map is scaled to the sky's mean radiance, so that it needs no exposure of its own.
const MEAN_RADIANCE: f32 = 0.45;

pub struct EnvironmentMap {
    pub environment: Environment,
    pub view: wgpu::TextureView,
}

impl EnvironmentMap {
    /// The sky is calculated in the shaders, so its map is never read.
    pub fn of_sky(gpu: &Gpu) -> Self {
        let black = Radiance { size: UVec2::ONE, texels: vec![Vec3A::ZERO] };
        Self { environment: Environment::Sky, view: upload(gpu, &[black]) }
    }

    pub fn new(gpu: &Gpu, environment: &Environment) -> Result<Self, GpuError> {
        let image = match environment {
            Environment::Sky => return Ok(Self::of_sky(gpu)),
            Environment::Studio => studio(),
            Environment::File(path) => formats::read_environment(path)
                .map_err(|error| GpuError::Environment(error.to_string()))?,
        };
        Ok(Self { environment: environment.clone(), view: upload(gpu, &prefiltered_mips(&image)) })
    }
}

/// An equirectangular map. As in three.js and Blender, +X is in the middle and +Y at the top.
struct Radiance {
    size: UVec2,
    texels: Vec<Vec3A>,
}

fn prefiltered_mips(image: &Rgb32FImage) -> Vec<Radiance> {
    let mut sharp = Radiance::resampled(image.dimensions().into(), SIZE, |at| {
        let texel = Vec3A::from(image.get_pixel(at.x, at.y).0);
        if texel.is_finite() { texel.max(Vec3A::ZERO) } else { Vec3A::ZERO }
    });
    let scale = MEAN_RADIANCE / sharp.mean().max(1e-20);
    for texel in &mut sharp.texels {
        *texel *= scale;
    }
    let filtered = |mip: u32| {
        let texel = |at: UVec2| sharp.texels[(at.y * SIZE.x + at.x) as usize];
        Radiance::resampled(SIZE, SIZE >> mip, texel).convolved(mip as f32 / (MIPS - 1) as f32)
    };
    let rough: Vec<_> = (1..MIPS).map(filtered).collect();
    [sharp].into_iter().chain(rough).collect()
}

impl Radiance {
    /// A box filter, which keeps the energy of a sun that is one texel wide.
    fn resampled(from: UVec2, size: UVec2, texel: impl Fn(UVec2) -> Vec3A + Sync) -> Self {
        let mean = |index: u32| {
            let at = UVec2::new(index % size.x, index / size.x);
            let start = at * from / size;
            let end = ((at + 1) * from / size).max(start + 1);
            let block =
                (start.y..end.y).flat_map(|y| (start.x..end.x).map(move |x| UVec2::new(x, y)));
            block.map(&texel).sum::<Vec3A>() / (end - start).element_product() as f32
        };
        Self { size, texels: (0..size.element_product()).into_par_iter().map(mean).collect() }
    }

    /// Each texel's direction, and its relative solid angle.
    fn directions(&self) -> Vec<(Vec3A, f32)> {
        let of_texel = |index: u32| {
            let at = UVec2::new(index % self.size.x, index / self.size.x);
            let direction = direction((at.as_vec2() + 0.5) / self.size.as_vec2());
            (direction.into(), direction.with_y(0.0).length())
        };
        (0..self.size.element_product()).map(of_texel).collect()
    }

    fn mean(&self) -> f32 {
        let weighted = self.texels.iter().zip(self.directions());
        let sums: Vec2 = weighted
            .map(|(texel, (_, angle))| Vec2::new(texel.element_sum() / 3.0, 1.0) * angle)
            .sum();
        sums.x / sums.y
    }

    /// The map under a GGX lobe that is seen along its normal.
    fn convolved(&self, roughness: f32) -> Self {
        let alpha_squared = roughness.powi(4);
        let directions = self.directions();
        let under_lobe = |&(normal, _): &(Vec3A, f32)| {
            let mut sum = Vec3A::ZERO;
            let mut total = 0.0;
            for (&texel, &(to_light, angle)) in self.texels.iter().zip(&directions) {
                let n_l = normal.dot(to_light).max(0.0);
                let n_h_squared = 0.5 + 0.5 * n_l;
                let weight = angle * n_l / (1.0 + n_h_squared * (alpha_squared - 1.0)).powi(2);
                sum += texel * weight;
                total += weight;
            }
            sum / total
        };
        Self { size: self.size, texels: directions.par_iter().map(under_lobe).collect() }
    }
}

/// The direction at a point of the map.
fn direction(uv: Vec2) -> Vec3 {
    let (sin, cos) = (uv.y * PI).sin_cos();
    let around = Vec2::from_angle((uv.x - 0.5) * TAU) * sin;
    Vec3::new(around.x, cos, around.y)
}

/// A grey room with a key light, a fill light, a rim light and a ceiling panel.
fn studio() -> Rgb32FImage {
    // Each soft box has its direction, its half width and height at a distance of 1, and its radiance.
    const SOFT_BOXES: [(Vec3, Vec2, Vec3); 4] = [
        (Vec3::new(0.7, 0.5, 0.7), Vec2::new(0.35, 0.25), Vec3::new(9.0, 8.4, 7.6)),
        (Vec3::new(-0.9, 0.15, 0.5), Vec2::new(0.2, 0.45), Vec3::new(3.0, 3.3, 3.8)),
        (Vec3::new(-0.2, 0.3, -1.0), Vec2::new(0.08, 0.5), Vec3::splat(9.0)),
        (Vec3::new(0.3, 1.0, -0.3), Vec2::new(0.6, 0.12), Vec3::splat(4.0)),
    ];
    let size = 2 * SIZE;
    Rgb32FImage::from_fn(size.x, size.y, |x, y| {
        let direction = direction((UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2());
        let is_seen = |&(toward, half_size, _): &(Vec3, Vec2, Vec3)| {
            let ahead = toward.normalize();
            let right = ahead.cross(Vec3::Y).normalize();
            let across = Vec2::new(direction.dot(right), direction.dot(right.cross(ahead)));
            across.abs().cmplt(half_size * direction.dot(ahead)).all()
        };
        let room = Vec3::splat(0.17 + 0.08 * (4.0 * direction.y).tanh());
        Rgb(SOFT_BOXES.into_iter().find(is_seen).map_or(room, |soft_box| soft_box.2).into())
    })
}

fn upload(gpu: &Gpu, mips: &[Radiance]) -> wgpu::TextureView {
    let channels = mips.iter().flat_map(|mip| &mip.texels).flat_map(|t| t.extend(1.0).to_array());
    let bytes: Vec<_> =
        channels.flat_map(|value| f16::from_f32(value).min(f16::MAX).to_le_bytes()).collect();
    let format = wgpu::TextureFormat::Rgba16Float;
    bindings::texture_of(gpu, "environment", format, mips[0].size, mips.len(), &bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_mip_is_the_irradiance_and_every_mip_keeps_the_energy() {
        let upper_half =
            Rgb32FImage::from_fn(30, 16, |_, y| Rgb([if y < 8 { 70.0 } else { 0.0 }; 3]));
        let mips = prefiltered_mips(&upper_half);
        for mip in &mips {
            assert!((mip.mean() - MEAN_RADIANCE).abs() < 0.01, "{}", mip.mean());
        }
        let last = &mips[mips.len() - 1];
        for (texel, (normal, _)) in last.texels.iter().zip(last.directions()) {
            assert!(
                (texel.x - MEAN_RADIANCE * (1.0 + normal.y)).abs() < 0.02,
                "{texel} at {normal}"
            );
        }
    }
}
