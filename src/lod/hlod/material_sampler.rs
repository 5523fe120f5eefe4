//! Samples a material's base colour and coverage at any UV and footprint.

use glam::{IVec2, UVec2, Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};

use crate::mesh::mips::{self, TexelKind, linear_from_srgb};
use crate::mesh::{Alpha, Image, Material, Wrap};

pub struct MaterialSampler {
    /// Mips of the base colour map, with coverage as alpha.
    mips: Vec<RgbaImage>,
    wrap: [Wrap; 2],
    factor: Vec3,
    pub has_holes: bool,
    pub double_sided: bool,
    /// See [`Material::mean_metallic_roughness_unlit`].
    pub finish: Vec3,
}

impl MaterialSampler {
    /// Prepares a material, keeping no mip with a side over `max_side`.
    pub fn new(material: &Material, images: &[Image], max_side: u32) -> Self {
        let mut image = match material.base_color_map {
            Some(map) => RgbaImage::clone(&images[map.image].pixels),
            None => RgbaImage::from_pixel(1, 1, Rgba([255; 4])),
        };
        for texel in image.pixels_mut() {
            let alpha = f32::from(texel[3]) * material.base_color.w;
            texel[3] = match material.alpha {
                Alpha::Opaque => 255,
                Alpha::Mask(cutoff) => 255 * u8::from(alpha >= 255.0 * cutoff),
                Alpha::Blend => alpha as u8,
            };
        }
        Self {
            has_holes: image.pixels().any(|texel| texel[3] < 255),
            mips: mips::chain(&image, TexelKind::Blended, max_side),
            wrap: material.base_color_map.unwrap_or_default().wrap,
            factor: material.base_color.truncate(),
            double_sided: material.double_sided,
            finish: material.mean_metallic_roughness_unlit(images),
        }
    }

    /// The linear colour and coverage at a UV, averaged over an area of about `footprint` in UV
    /// space.
    pub fn sample(&self, uv: Vec2, footprint: f32) -> Vec4 {
        let size = |mip: &RgbaImage| UVec2::from(mip.dimensions()).as_ivec2();
        let texels = footprint * size(&self.mips[0]).as_vec2().element_product();
        let mip = &self.mips[((texels.log2() / 2.0).round() as usize).min(self.mips.len() - 1)];
        let size = size(mip);
        let at: IVec2 = (uv * size.as_vec2()).floor().as_ivec2();
        let [x, y] = [0, 1].map(|axis| wrapped(at[axis], size[axis], self.wrap[axis]) as u32);
        let [r, g, b, a] = mip.get_pixel(x, y).0;
        (Vec3::from([r, g, b].map(linear_from_srgb)) * self.factor).extend(f32::from(a) / 255.0)
    }
}

fn wrapped(texel: i32, side: i32, wrap: Wrap) -> i32 {
    match wrap {
        Wrap::Repeat => texel.rem_euclid(side),
        Wrap::Mirror => {
            let within = texel.rem_euclid(2 * side);
            within.min(2 * side - 1 - within)
        }
        Wrap::Clamp => texel.clamp(0, side - 1),
    }
}
