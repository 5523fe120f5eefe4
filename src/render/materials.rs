//! A model's materials as bind groups.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};
use image::{Rgba, RgbaImage};

use super::{Gpu, bindings};
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::mips::{self, TexelKind};
use crate::mesh::{self, Alpha, Model, Texture, Wrap};

/// The number of texture maps. They are in the order of the `*_MAP` constants in `surface.wgsl`.
pub const MAPS: usize = 5;
/// Sets of maps, with a bit for each.
pub const BASE_COLOR_MAP: u32 = 0b00001;
/// Base colour, occlusion and emissive.
pub const MATTE_MAPS: u32 = 0b11001;
/// Base colour and emissive.
pub const PER_VERTEX_MAPS: u32 = 0b10001;
/// The UV sets that the vertex format holds.
const UV_SETS: usize = 2;
/// In views that do not blend, a blended texel this opaque counts as covering its pixel.
const BLEND_CUTOFF: f32 = 0.1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MaterialUniform {
    pub base_color: Vec4,
    pub emissive: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub uv_maps: [UvMap; MAPS],
    pub cutoff: Vec4,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct UvMap {
    pub u: Vec4,
    pub v: Vec4,
    pub offset: Vec4,
}

pub struct BoundMaterial {
    pub group: wgpu::BindGroup,
    /// A bit for each map that it has.
    pub maps: u32,
    pub alpha: Alpha,
    /// Whether no texel of the material can be opaque.
    pub is_wholly_translucent: bool,
    pub double_sided: bool,
    pub unlit: bool,
}

impl BoundMaterial {
    /// An opaque, two-sided material, for a shader that has bindings of its own.
    pub fn plain(group: wgpu::BindGroup) -> Self {
        Self {
            group,
            maps: 0,
            alpha: Alpha::Opaque,
            is_wholly_translucent: false,
            double_sided: true,
            unlit: false,
        }
    }
}

pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    bindings::layout(gpu, "material", MAPS)
}

/// Uploads materials, and each image once for each way in which they use it.
pub fn bind_all(gpu: &Gpu, model: &Model, diagnostics: &mut Vec<Diagnostic>) -> Vec<BoundMaterial> {
    let layout = layout(gpu);
    let largest_side = gpu.device.limits().max_texture_dimension_2d;
    for image in model
        .images
        .iter()
        .filter(|image| image.pixels.width().max(image.pixels.height()) > largest_side)
    {
        let message = format!(
            "the texture \"{}\" is scaled down to fit this adapter's {largest_side} pixels a side",
            image.name
        );
        diagnostics.push(Diagnostic::new(Code::DownscaledTexture, message).texture(&image.name));
    }
    let blank =
        bindings::texture(gpu, "blank", &[RgbaImage::from_pixel(1, 1, Rgba([255; 4]))], false);
    let mut views = HashMap::new();
    let mut samplers = HashMap::new();

    let bind = |material: &mesh::Material| {
        let slots = slots(material);
        if slots.iter().any(|(map, _)| map.is_some_and(|map| map.uv_set >= UV_SETS)) {
            let message = format!(
                "the material \"{}\" samples a third UV set, but only two are drawn",
                material.name
            );
            diagnostics.push(Diagnostic::new(Code::UndrawnUvSet, message).material(&material.name));
        }
        let textures = slots.map(|(map, content)| {
            let view = map.map_or(&blank, |map| {
                views.entry((map.image, content)).or_insert_with(|| {
                    let image = &model.images[map.image];
                    bindings::texture(
                        gpu,
                        &image.name,
                        &mips::chain(&image.pixels, content, largest_side),
                        content != TexelKind::Data,
                    )
                })
            });
            let Texture { wrap, nearest, .. } = map.unwrap_or_default();
            let sampler = samplers
                .entry((wrap, nearest))
                .or_insert_with(|| bindings::sampler(gpu, wrap.map(address_mode), nearest));
            (view.clone(), sampler.clone())
        });
        let uniform = MaterialUniform {
            base_color: material.base_color,
            emissive: material.emissive.extend(0.0),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            uv_maps: slots.map(|(map, _)| UvMap::of(map.unwrap_or_default())),
            cutoff: Vec4::X
                * if let Alpha::Mask(cutoff) = material.alpha { cutoff } else { BLEND_CUTOFF },
        };
        let buffer =
            gpu.buffer(&material.name, wgpu::BufferUsages::UNIFORM, bytemuck::bytes_of(&uniform));
        BoundMaterial {
            group: bindings::group(gpu, &layout, &textures, &buffer),
            maps: (0..).zip(slots).map(|(slot, (map, _))| u32::from(map.is_some()) << slot).sum(),
            alpha: material.alpha,
            is_wholly_translucent: material.base_color.w < 0.95,
            double_sided: material.double_sided,
            unlit: material.unlit,
        }
    };
    model.materials.iter().map(bind).collect()
}

fn slots(material: &mesh::Material) -> [(Option<Texture>, TexelKind); MAPS] {
    let base = match material.alpha {
        Alpha::Opaque => TexelKind::Color,
        Alpha::Mask(cutoff) => {
            TexelKind::Masked((cutoff / material.base_color.w * 255.0).ceil() as u8)
        }
        Alpha::Blend => TexelKind::Blended,
    };
    [
        (material.base_color_map, base),
        (material.metallic_roughness_map, TexelKind::Data),
        (material.normal_map, TexelKind::Data),
        (material.occlusion_map, TexelKind::Data),
        (material.emissive_map, TexelKind::Color),
    ]
}

fn address_mode(wrap: Wrap) -> wgpu::AddressMode {
    match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    }
}

impl UvMap {
    fn of(texture: Texture) -> Self {
        let transform = texture.transform.matrix();
        let on_its_set = |row: Vec2| {
            Vec4::from(if texture.uv_set == 1 { (Vec2::ZERO, row) } else { (row, Vec2::ZERO) })
        };
        Self {
            u: on_its_set(transform.matrix2.row(0)),
            v: on_its_set(transform.matrix2.row(1)),
            offset: (transform.translation, Vec2::ZERO).into(),
        }
    }
}
