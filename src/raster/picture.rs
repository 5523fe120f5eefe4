//! Pictures that hold what a viewer sees under any light and against any background.

use std::ops::{Add, AddAssign, Mul, Sub};

use glam::{Vec2, Vec3A, Vec4};

use super::{SurfaceSample, VisibilityBuffer};

/// The light that falls on an average surface, and what a black dielectric reflects of it.
const IRRADIANCE: f32 = 0.8;
const SPECULAR: f32 = 0.03;
/// The background is as often this much above middle grey as below it.
const BACKGROUND_CONTRAST: f32 = 0.35;
/// The eye is more sensitive to a change of hue than the distance in RGB says.
const CHROMA_GAIN: f32 = 2.5;
/// How much the displayed colour depends on the normal: in proportion to its brightness, and to gloss.
const DIFFUSE_SENSITIVITY: f32 = 0.2;
const GLOSS_SENSITIVITY: f32 = 0.15;
/// Emission counts once in the colour, and this much again, since it blooms and shows in the dark.
const GLOW_GAIN: f32 = 0.7;
/// A Gaussian with a standard deviation of one pixel, which is about the eye's blur at a desk.
const BLUR: [f32; 5] = [1.0 / 16.0, 4.0 / 16.0, 6.0 / 16.0, 4.0 / 16.0, 1.0 / 16.0];

/// A pixel's appearance. The distance between two is about the RMS difference of their displayed
/// colours, over random suns and over light and dark backgrounds. The background is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Appearance {
    /// The displayed colour less middle grey, and in w the coverage, scaled by the background's
    /// contrast.
    pub color: Vec4,
    /// The shading normal, scaled by how much the displayed colour depends on it, and in w the glow.
    pub shading: Vec4,
}

impl Appearance {
    #[inline]
    fn of(surface: &SurfaceSample) -> Self {
        let lit = surface.albedo * IRRADIANCE + SPECULAR + surface.emission;
        let radiance = if surface.is_unlit { surface.albedo } else { lit };
        let [r, g, b] = radiance.max(Vec3A::ZERO).min(Vec3A::ONE).to_array();
        // The square root stands in for the sRGB curve.
        let displayed = Vec3A::new(r.sqrt(), g.sqrt(), b.sqrt());
        let grey = displayed.element_sum() / 3.0;
        let color = (displayed - grey) * CHROMA_GAIN + (grey - 0.5);
        let sensitivity = DIFFUSE_SENSITIVITY * grey + GLOSS_SENSITIVITY * surface.gloss;
        let shading = surface.normal * if surface.is_unlit { 0.0 } else { sensitivity };
        let glow = surface.emission.max_element().min(1.0);
        Self {
            color: (color * 3f32.sqrt().recip()).extend(BACKGROUND_CONTRAST),
            shading: shading.extend(glow * GLOW_GAIN),
        }
    }

    /// The share of the pixel that is covered, and the share that glows.
    #[inline]
    pub fn coverage_and_glow(self) -> Vec2 {
        Vec2::new(self.color.w / BACKGROUND_CONTRAST, self.shading.w / GLOW_GAIN)
    }

    #[inline]
    pub fn is_covered(self) -> bool {
        self.color.w > 0.0
    }

    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        (self.color * other.color + self.shading * other.shading).element_sum()
    }

    #[inline]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }
}

impl Add for Appearance {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { color: self.color + other.color, shading: self.shading + other.shading }
    }
}

impl AddAssign for Appearance {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Appearance {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { color: self.color - other.color, shading: self.shading - other.shading }
    }
}

impl Mul<f32> for Appearance {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self { color: self.color * factor, shading: self.shading * factor }
    }
}

#[derive(Clone)]
pub struct Picture<Pixel = Appearance> {
    pub width: usize,
    /// Row by row, from the bottom.
    pub pixels: Vec<Pixel>,
}

impl Picture {
    /// A pixel for each sample.
    pub fn of(buffer: &VisibilityBuffer) -> Self {
        let mut pixels = vec![Appearance::default(); buffer.view.sample_count()];
        buffer.for_each_surface(|sample, surface| pixels[sample] = Appearance::of(&surface));
        Self { width: buffer.view.width, pixels }
    }
}

impl<Pixel> Picture<Pixel>
where
    Pixel: Copy + Default + AddAssign,
    Pixel: Add<Output = Pixel> + Sub<Output = Pixel> + Mul<f32, Output = Pixel>,
{
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// This picture less another of the same view.
    pub fn minus(&self, other: &Self) -> Self {
        let pixels = self.pixels.iter().zip(&other.pixels).map(|(&own, &other)| own - other);
        Self { width: self.width, pixels: pixels.collect() }
    }

    /// The next mip.
    pub fn halved(&self) -> Self {
        let width = self.width.div_ceil(2);
        let mut pixels = vec![Pixel::default(); width * self.height().div_ceil(2)];
        for (y, row) in self.pixels.chunks(self.width).enumerate() {
            for (x, &pixel) in row.iter().enumerate() {
                pixels[y / 2 * width + x / 2] += pixel * 0.25;
            }
        }
        Self { width, pixels }
    }

    /// The picture as the eye blurs it. Beyond its edges is background.
    pub fn blurred(&self) -> Self {
        let reach = BLUR.len() / 2;
        let mut pixels = Vec::with_capacity(self.pixels.len());
        let mut column_sums = vec![Pixel::default(); self.width + 2 * reach];
        for y in 0..self.height() {
            column_sums.fill(Pixel::default());
            for (tap, weight) in BLUR.into_iter().enumerate() {
                let row = (y + tap).checked_sub(reach);
                let row = row.and_then(|row| self.pixels.chunks(self.width).nth(row));
                for (sum, &pixel) in column_sums[reach..].iter_mut().zip(row.unwrap_or_default()) {
                    *sum += pixel * weight;
                }
            }
            pixels.extend(
                column_sums
                    .array_windows()
                    .map(|&[a, b, c, d, e]| (a + e) * BLUR[0] + (b + d) * BLUR[1] + c * BLUR[2]),
            );
        }
        Self { width: self.width, pixels }
    }
}
