//! Sampling a model's materials on the CPU.

use std::sync::{Arc, OnceLock};

use glam::{Affine2, Vec2, Vec3A, Vec4};
use image::RgbaImage;

use crate::mesh::mips::{self, TexelKind, linear_from_srgb};
use crate::mesh::{Alpha, Material, Model, Texture, Wrap};

/// Larger mips are dropped. A view has at most this many samples across.
const MAX_MIP_SIDE: u32 = 1024;

/// A model's materials. Each builds its mips when it is first used.
pub struct MaterialSamplers<'a> {
    pub model: &'a Model,
    samplers: Vec<OnceLock<MaterialSampler>>,
    data_maps: Vec<OnceLock<DataMaps>>,
    /// For each image, its mips as colour and as data. Many materials may share one atlas.
    shared_mips: Vec<[OnceLock<Arc<[RgbaImage]>>; 2]>,
}

pub(super) struct MaterialSampler {
    pub material: Material,
    /// Whether every fragment passes the alpha test.
    pub is_opaque: bool,
    /// How mirror-like the material is on average, from 0 to 1.
    pub gloss: f32,
    pub base_color_map: Option<TextureSampler>,
    pub normal_map: Option<TextureSampler>,
    pub emissive_map: Option<TextureSampler>,
}

/// The maps of a material that only baking reads.
pub(super) struct DataMaps {
    pub metallic_roughness: Option<TextureSampler>,
    pub occlusion: Option<TextureSampler>,
}

pub(super) struct TextureSampler {
    pub uv_set: usize,
    pub image_from_uv: Affine2,
    wrap: [Wrap; 2],
    /// The linear value of each code.
    decoded: [f32; 256],
    mips: Arc<[RgbaImage]>,
    /// The image itself, which may be larger than the first of `mips`.
    original: Arc<RgbaImage>,
    is_magnified_by_nearest: bool,
}

impl<'a> MaterialSamplers<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            samplers: model.materials.iter().map(|_| OnceLock::new()).collect(),
            data_maps: model.materials.iter().map(|_| OnceLock::new()).collect(),
            shared_mips: model.images.iter().map(|_| Default::default()).collect(),
        }
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &MaterialSampler {
        get_or_build(&self.samplers[index], || {
            let material = &self.model.materials[index];
            let base_color_kind = match material.alpha {
                Alpha::Opaque => TexelKind::Color,
                Alpha::Mask(_) | Alpha::Blend => TexelKind::Blended,
            };
            let [metallic, roughness, _] =
                material.mean_metallic_roughness_unlit(&self.model.images).to_array();
            MaterialSampler {
                material: material.clone(),
                is_opaque: material.alpha == Alpha::Opaque || self.has_empty_mask(material),
                gloss: (1.0 - roughness) * (1.0 + metallic) / 2.0,
                base_color_map: material
                    .base_color_map
                    .map(|map| self.texture(map, base_color_kind)),
                normal_map: material.normal_map.map(|map| self.texture(map, TexelKind::Data)),
                emissive_map: material.emissive_map.map(|map| self.texture(map, TexelKind::Color)),
            }
        })
    }

    pub(super) fn data_maps(&self, index: usize) -> &DataMaps {
        let material = &self.model.materials[index];
        let texture = |map| self.texture(map, TexelKind::Data);
        get_or_build(&self.data_maps[index], || DataMaps {
            metallic_roughness: material.metallic_roughness_map.map(texture),
            occlusion: material.occlusion_map.map(texture),
        })
    }

    /// Exporters often mark a material as masked although its texture cuts nothing out.
    fn has_empty_mask(&self, material: &Material) -> bool {
        let (Alpha::Mask(_), Some(map)) = (material.alpha, material.base_color_map) else {
            return false;
        };
        let mut texels = self.model.images[map.image].pixels.pixels();
        material.base_color.w >= 1.0 && texels.all(|texel| texel[3] == u8::MAX)
    }

    fn texture(&self, texture: Texture, kind: TexelKind) -> TextureSampler {
        let build =
            || mips::chain(&self.model.images[texture.image].pixels, kind, MAX_MIP_SIDE).into();
        let [as_color, as_data] = &self.shared_mips[texture.image];
        TextureSampler {
            uv_set: texture.uv_set,
            image_from_uv: texture.transform.matrix(),
            wrap: texture.wrap,
            original: Arc::clone(&self.model.images[texture.image].pixels),
            is_magnified_by_nearest: texture.nearest,
            decoded: std::array::from_fn(|code| match kind {
                TexelKind::Data => code as f32 / 255.0,
                _ => linear_from_srgb(code as u8),
            }),
            mips: match kind {
                TexelKind::Color => Arc::clone(get_or_build(as_color, build)),
                TexelKind::Data => Arc::clone(get_or_build(as_data, build)),
                TexelKind::Blended | TexelKind::Masked(_) => build(),
            },
        }
    }
}

/// Builds outside the lock. `build` runs on rayon, where a thread that waits takes on other
/// work, and could come back to this same cell and deadlock.
pub fn get_or_build<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = build();
        cell.get_or_init(|| value)
    })
}

impl TextureSampler {
    /// The finest mip in which one sample covers under four texels, given its area in the image.
    #[inline]
    pub fn mip_for(&self, area_per_sample: f32) -> &RgbaImage {
        let texels = area_per_sample * (self.mips[0].width() * self.mips[0].height()) as f32;
        let level = (texels as i32).max(1).ilog2() as usize / 2;
        &self.mips[level.min(self.mips.len() - 1)]
    }

    #[inline]
    pub fn alpha(&self, mip: &RgbaImage, at: Vec2) -> f32 {
        f32::from(self.nearest(mip, at)[3]) / 255.0
    }

    /// Colours come out linear.
    #[inline]
    pub fn sample(&self, mip: &RgbaImage, at: Vec2) -> Vec3A {
        let [r, g, b, _] = self.nearest(mip, at);
        let decoded = |code: u8| self.decoded[usize::from(code)];
        Vec3A::new(decoded(r), decoded(g), decoded(b))
    }

    /// A bilinear sample of the mip that suits this area of the image. Colours come out linear.
    pub fn filtered(&self, at: Vec2, area_per_sample: f32) -> Vec4 {
        let texels = area_per_sample * (self.mips[0].width() * self.mips[0].height()) as f32;
        let is_magnified = texels < 1.0;
        let mip = if is_magnified { &self.original } else { self.mip_for(area_per_sample) };
        let decode = |[r, g, b, a]: [u8; 4]| {
            let [r, g, b] = [r, g, b].map(|code| self.decoded[usize::from(code)]);
            Vec4::new(r, g, b, f32::from(a) / 255.0)
        };
        if is_magnified && self.is_magnified_by_nearest {
            return decode(self.nearest(mip, at));
        }
        let at = at * Vec2::new(mip.width() as f32, mip.height() as f32) - 0.5;
        let (x, y) = (floor(at.x), floor(at.y));
        let share = (at - Vec2::new(x as f32, y as f32)).max(Vec2::ZERO).min(Vec2::ONE);
        let row = |y: i32| {
            let left = decode(self.texel(mip, x, y));
            left.lerp(decode(self.texel(mip, x.saturating_add(1), y)), share.x)
        };
        row(y).lerp(row(y.saturating_add(1)), share.y)
    }

    /// Pictures are blurred before they are compared, so bilinear filtering would only cost time.
    #[inline(always)]
    fn nearest(&self, mip: &RgbaImage, at: Vec2) -> [u8; 4] {
        self.texel(mip, floor(at.x * mip.width() as f32), floor(at.y * mip.height() as f32))
    }

    #[inline(always)]
    fn texel(&self, mip: &RgbaImage, x: i32, y: i32) -> [u8; 4] {
        let x = wrapped(x, mip.width(), self.wrap[0]);
        let y = wrapped(y, mip.height(), self.wrap[1]);
        mip.as_raw().as_chunks().0[(y * mip.width() + x) as usize]
    }
}

/// `f32::floor` is a library call on baseline x86-64.
#[inline(always)]
fn floor(value: f32) -> i32 {
    let whole = value as i32;
    whole.saturating_sub(i32::from(whole as f32 > value))
}

#[inline(always)]
fn wrapped(index: i32, size: u32, wrap: Wrap) -> u32 {
    let size = size as i32;
    let inside = match wrap {
        _ if (0..size).contains(&index) => index,
        Wrap::Repeat => index.rem_euclid(size),
        Wrap::Mirror => {
            let in_period = index.rem_euclid(2 * size);
            in_period.min(2 * size - 1 - in_period)
        }
        Wrap::Clamp => index.clamp(0, size - 1),
    };
    inside as u32
}
