//! The value of a texel while it is baked.

use std::ops::{Add, AddAssign, Mul, Sub};

use glam::{Vec3, Vec4};

use crate::raster::MaterialSample;

/// Every channel of a material, in a form that can be averaged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texel {
    /// The linear base colour, and in w the alpha.
    pub color: Vec4,
    /// The shading normal in the mesh's space, and in w the variance of the normals in the texel.
    pub normal: Vec4,
    /// Occlusion, roughness and metalness, in the channels in which glTF packs them.
    pub surface: Vec4,
    pub emission: Vec4,
}

impl Texel {
    /// An opaque texel. In a material that `is_lit`, an unlit sample becomes a black metal that glows.
    pub fn of(sample: &MaterialSample, is_lit: bool) -> Self {
        let normal = sample.normal.extend(0.0);
        if sample.is_unlit && is_lit {
            let surface = Vec3::ONE.extend(0.0);
            return Self {
                color: Vec4::W,
                normal,
                surface,
                emission: sample.base_color.extend(0.0),
            };
        }
        Self {
            color: sample.base_color.extend(1.0),
            normal,
            surface: Vec4::new(sample.occlusion, sample.roughness, sample.metallic, 0.0),
            emission: sample.emission.extend(0.0),
        }
    }

    /// The texel as its other side shows it.
    pub fn flipped(self) -> Self {
        Self { normal: (-self.normal).with_w(self.normal.w), ..self }
    }

    #[inline]
    pub fn map(self, function: impl Fn(Vec4) -> Vec4) -> Self {
        self.zip(self, |own, _| function(own))
    }

    #[inline]
    pub fn zip(self, other: Self, function: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self {
            color: function(self.color, other.color),
            normal: function(self.normal, other.normal),
            surface: function(self.surface, other.surface),
            emission: function(self.emission, other.emission),
        }
    }
}

impl Add for Texel {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, Vec4::add)
    }
}

impl AddAssign for Texel {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Texel {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

impl Mul<f32> for Texel {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        self.map(|channels| channels * factor)
    }
}
