//! Metallic-roughness materials, with glTF's meaning for every field.
//!
//! Cluster files store materials under these field names, so the names must not change.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Image, MaterialPassthrough};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub name: String,
    /// Linear RGBA.
    pub base_color: Vec4,
    pub base_color_map: Option<Texture>,
    pub metallic: f32,
    pub roughness: f32,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_map: Option<Texture>,
    pub normal_map: Option<Texture>,
    pub normal_scale: f32,
    pub occlusion_map: Option<Texture>,
    pub occlusion_strength: f32,
    /// Linear RGB, which may exceed 1.
    pub emissive: Vec3,
    pub emissive_map: Option<Texture>,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
    /// Whether it was baked for a proxy. Exports keep that in the material's extras.
    #[serde(skip)]
    pub is_baked: bool,
    #[serde(skip)]
    pub extensions: Vec<MaterialExtension>,
    #[serde(skip)]
    pub passthrough: MaterialPassthrough,
}

impl Default for Material {
    /// White matte plastic. glTF's own default, a rough metal, hides a bare scan's shape.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            base_color_map: None,
            metallic: 0.0,
            roughness: 0.7,
            metallic_roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_map: None,
            alpha: Alpha::Opaque,
            double_sided: false,
            unlit: false,
            is_baked: false,
            extensions: Vec::new(),
            passthrough: MaterialPassthrough::default(),
        }
    }
}

impl Material {
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        self.slots().map(|(_, texture)| texture)
    }

    /// Each texture with its slot.
    pub fn slots(&self) -> impl Iterator<Item = (TextureSlot, &Texture)> {
        let drawn = [
            (TextureSlot::BaseColor, &self.base_color_map),
            (TextureSlot::MetallicRoughness, &self.metallic_roughness_map),
            (TextureSlot::Normal, &self.normal_map),
            (TextureSlot::Occlusion, &self.occlusion_map),
            (TextureSlot::Emissive, &self.emissive_map),
        ];
        let kept = self.extensions.iter().flat_map(|extension| {
            extension.textures.iter().map(|(key, texture)| {
                let slot =
                    TextureSlot::Extension { name: extension.name.clone(), key: key.clone() };
                (slot, texture)
            })
        });
        drawn.into_iter().filter_map(|(slot, map)| Some((slot, map.as_ref()?))).chain(kept)
    }

    pub fn is_transmissive(&self) -> bool {
        self.extensions.iter().any(|extension| extension.name == "KHR_materials_transmission")
    }

    /// The mean metalness and roughness, with the metallic-roughness map averaged in, and 1 in Z if
    /// the material is unlit.
    pub fn mean_metallic_roughness_unlit(&self, images: &[Image]) -> Vec3 {
        let mapped = self.metallic_roughness_map.map_or([255; 4], |map| {
            image::imageops::thumbnail(&*images[map.image].pixels, 1, 1).get_pixel(0, 0).0
        });
        let [_, roughness, metallic, _] = mapped.map(|code| f32::from(code) / 255.0);
        Vec3::new(self.metallic * metallic, self.roughness * roughness, self.unlit.into())
    }

    /// Replaces each texture's image index with `new(index)`, and removes the texture if that is
    /// `None`. The same is done to the material's variants.
    pub fn remap_images(&mut self, mut new: impl FnMut(usize) -> Option<usize>) {
        self.remap_own_images(&mut new);
        for variant in &mut self.passthrough.variants {
            Arc::make_mut(&mut variant.material).remap_own_images(&mut new);
        }
    }

    fn remap_own_images(&mut self, new: &mut impl FnMut(usize) -> Option<usize>) {
        let drawn = [
            &mut self.base_color_map,
            &mut self.metallic_roughness_map,
            &mut self.normal_map,
            &mut self.occlusion_map,
            &mut self.emissive_map,
        ];
        for slot in drawn {
            *slot =
                slot.and_then(|texture| Some(Texture { image: new(texture.image)?, ..texture }));
        }
        for MaterialExtension { textures, .. } in &mut self.extensions {
            textures.retain_mut(|(_, own)| new(own.image).map(|image| own.image = image).is_some());
        }
    }
}

/// A glTF material extension that is not drawn, but that an export passes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialExtension {
    pub name: String,
    pub properties: serde_json::Map<String, serde_json::Value>,
    /// The textures, by key. What else their references say, such as a scale, is in `properties`.
    pub textures: Vec<(String, Texture)>,
}

/// What a material uses a texture for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextureSlot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    Extension { name: String, key: String },
    // OBJ and FBX have maps of their own for what glTF packs into the first two.
    Opacity,
    Roughness,
    Metallic,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Alpha {
    Opaque,
    /// Alpha-tested: drawn where alpha is at least this cutoff.
    Mask(f32),
    Blend,
}

/// How a material samples an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// An index into [`super::Model::images`].
    pub image: usize,
    pub uv_set: usize,
    pub transform: UvTransform,
    pub wrap: [Wrap; 2],
    /// Whether magnification uses the nearest texel, as pixel art and palettes need.
    pub nearest: bool,
    /// glTF's `magFilter` and `minFilter` as the file states them, which an export passes on.
    #[serde(skip)]
    pub stated_filters: [Option<u32>; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

/// `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UvTransform {
    pub offset: Vec2,
    /// Radians, counter-clockwise as the image is seen.
    pub rotation: f32,
    pub scale: Vec2,
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE }
    }
}

impl UvTransform {
    /// Converts a transform of UVs whose origin is the image's bottom left corner, as in OBJ and
    /// FBX.
    pub fn from_bottom_left(offset: Vec2, rotation: f32, scale: Vec2) -> Self {
        let top_left = offset + Vec2::from_angle(rotation).rotate(Vec2::Y * scale);
        Self { offset: Vec2::new(top_left.x, 1.0 - top_left.y), rotation, scale }
    }

    pub fn matrix(self) -> Affine2 {
        // V points down, so a counter-clockwise turn is a negative angle.
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}
