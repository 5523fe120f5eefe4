//! Materials and their textures.

use std::fmt;
use std::sync::Arc;

use image::RgbaImage;

use super::Error;
use crate::mesh::{self, Alpha, Image};

/// A metallic-roughness material, with glTF's meaning for every field. The default is white matte
/// plastic: start from it, and set the fields that differ.
///
/// A loaded model keeps more than this shows, such as UV transforms and extensions, and saves it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name, by which the rules in [`Options`](super::Options) find the material.
    pub name: String,
    /// Linear RGBA, from 0 to 1.
    pub base_color: [f32; 4],
    /// An sRGB texture that multiplies the base colour.
    pub base_color_map: Option<Texture>,
    /// The metalness, from 0 to 1.
    pub metallic: f32,
    /// The roughness, from 0 to 1.
    pub roughness: f32,
    /// A texture that multiplies the roughness by its green, and the metalness by its blue.
    pub metallic_roughness_map: Option<Texture>,
    /// A normal map in tangent space, with +Y up.
    pub normal_map: Option<Texture>,
    /// A texture with ambient occlusion in its red.
    pub occlusion_map: Option<Texture>,
    /// Emitted light in linear RGB, which may exceed 1.
    pub emissive: [f32; 3],
    /// An sRGB texture that multiplies the emitted light.
    pub emissive_map: Option<Texture>,
    /// What the base colour's alpha does.
    pub alpha_mode: AlphaMode,
    /// Whether the backs of triangles are drawn too.
    pub double_sided: bool,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// The surface is drawn where alpha is at least this cutoff.
    Mask(f32),
    /// The surface is blended over what is behind it.
    Blend,
}

/// An image that a material samples. Clones share their pixels.
#[derive(Clone, PartialEq)]
pub struct Texture(Image);

impl Texture {
    /// A texture from rows of RGBA bytes, with the top row first.
    pub fn from_rgba(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Error> {
        let pixel_count = u128::from(width) * u128::from(height);
        Error::ensure(pixel_count > 0, "a texture has no pixels")?;
        Error::ensure(
            rgba.len() as u128 == 4 * pixel_count,
            "a texture needs four bytes for each pixel",
        )?;
        let pixels = RgbaImage::from_raw(width, height, rgba).expect("the length is checked");
        Ok(Self(Image::new("texture", pixels)))
    }

    /// The width and height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.pixels.dimensions().into()
    }

    /// Rows of RGBA bytes, with the top row first.
    pub fn rgba(&self) -> &[u8] {
        self.0.pixels.as_raw()
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Texture").field("size", &self.size()).finish_non_exhaustive()
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::from_internal(&mesh::Material::default(), &[])
    }
}

impl Material {
    /// `images` are those of the material's model.
    pub(super) fn from_internal(material: &mesh::Material, images: &[Image]) -> Self {
        let texture =
            |map: Option<mesh::Texture>| map.map(|map| Texture(images[map.image].clone()));
        Self {
            name: material.name.clone(),
            base_color: material.base_color.into(),
            base_color_map: texture(material.base_color_map),
            metallic: material.metallic,
            roughness: material.roughness,
            metallic_roughness_map: texture(material.metallic_roughness_map),
            normal_map: texture(material.normal_map),
            occlusion_map: texture(material.occlusion_map),
            emissive: material.emissive.into(),
            emissive_map: texture(material.emissive_map),
            alpha_mode: match material.alpha {
                Alpha::Opaque => AlphaMode::Opaque,
                Alpha::Mask(cutoff) => AlphaMode::Mask(cutoff),
                Alpha::Blend => AlphaMode::Blend,
            },
            double_sided: material.double_sided,
        }
    }

    /// Adds to `images` those of the material's textures that it lacks.
    pub(super) fn to_internal(&self, images: &mut Vec<Image>) -> Result<mesh::Material, Error> {
        self.check()?;
        let mut map = |texture: &Option<Texture>| {
            let Texture(own) = texture.as_ref()?;
            let known = images.iter().position(|image| Arc::ptr_eq(&image.pixels, &own.pixels));
            let image = known.unwrap_or_else(|| {
                images.push(own.clone());
                images.len() - 1
            });
            Some(mesh::Texture { image, ..mesh::Texture::default() })
        };
        Ok(mesh::Material {
            name: self.name.clone(),
            base_color: self.base_color.into(),
            base_color_map: map(&self.base_color_map),
            metallic: self.metallic,
            roughness: self.roughness,
            metallic_roughness_map: map(&self.metallic_roughness_map),
            normal_map: map(&self.normal_map),
            occlusion_map: map(&self.occlusion_map),
            emissive: self.emissive.into(),
            emissive_map: map(&self.emissive_map),
            alpha: match self.alpha_mode {
                AlphaMode::Opaque => Alpha::Opaque,
                AlphaMode::Mask(cutoff) => Alpha::Mask(cutoff),
                AlphaMode::Blend => Alpha::Blend,
            },
            double_sided: self.double_sided,
            ..mesh::Material::default()
        })
    }

    fn check(&self) -> Result<(), Error> {
        let mut fractions = self.base_color.into_iter().chain([self.metallic, self.roughness]);
        Error::ensure(
            fractions.all(|value| (0.0..=1.0).contains(&value)),
            "a material's base colour, metalness or roughness is not from 0 to 1",
        )?;
        let cutoff = if let AlphaMode::Mask(cutoff) = self.alpha_mode { cutoff } else { 0.0 };
        Error::ensure(
            self.emissive
                .into_iter()
                .chain([cutoff])
                .all(|value| value.is_finite() && value >= 0.0),
            "a material's emitted light or alpha cutoff is negative or not finite",
        )
    }
}
