//! Makes a glTF model of an atlas: vertex normals, tangents, images and materials.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use image::RgbaImage;
use rayon::prelude::*;

use super::texel_map::nearest_known;
use super::{Atlas, BakeSource, Layer, Texel};
use crate::mesh::mips::srgb_from_linear;
use crate::mesh::{Alpha, Image, Material, MaterialExtension, Mesh, Model, Part, Texture, Wrap};

/// A colour that varies by no more than this is constant. It is under one sRGB code at middle grey.
const COLOR_TOLERANCE: f32 = 0.003;
/// The same for the mean deviation of normals, occlusion, roughness and metalness.
const DATA_TOLERANCE: f32 = 0.004;
/// The least z of a tangent-space normal. Engines that store two channels cannot tell its sign.
const MIN_NORMAL_Z: f32 = 0.05;
/// The share of the texels that must be holes for the material to pay for an alpha test.
const MIN_HOLE_SHARE: f32 = 0.002;

/// Which maps a material may have. The other channels become factors.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Maps {
    /// Only base colour, and only if it has holes. That is enough to draw the mesh's depth.
    Alpha,
    /// Base colour and emission.
    Colors,
    All,
}

impl Atlas {
    /// A model of one object, with one material and a second for whatever is see-through.
    pub fn encode(&self, source: &BakeSource, maps: Maps) -> Model {
        let layers = &self.layout.layers;
        let opaque = layers.partition_point(|layer| !layer.is_see_through());
        let ranges = [0..opaque, opaque..layers.len()];
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        let part = |(material, triangles)| Part { triangles, material, ..Part::default() };
        let mut mesh = self.layout.mesh.clone();
        mesh.parts = ranges.enumerate().map(part).collect();

        let mut bumps = Vec::new();
        if maps >= Maps::Colors {
            mesh.vertices.normals = self.vertex_normals();
        }
        if maps == Maps::All && source.is_lit {
            let mapped = Material { normal_map: Some(Texture::default()), ..Material::default() };
            mesh.compute_missing_tangents(&[mapped.clone(), mapped]);
            bumps = self.tangent_space_normals(&mesh);
        }
        let nearest = nearest_known(self.map.side, |texel| self.map.triangle_at(texel).is_some());
        let mut encoder = Encoder { atlas: self, source, maps, bumps, nearest, images: Vec::new() };
        let materials: Vec<_> =
            mesh.parts.iter().map(|part| encoder.material(&part.triangles)).collect();
        if materials.iter().all(|material| material.normal_map.is_none()) {
            mesh.vertices.tangents.clear();
        }
        Model { images: encoder.images, ..Model::from_mesh("proxy", mesh, materials) }
    }

    /// The mean of the baked normals around each vertex. That leaves the normal map little to do, so
    /// the mesh still looks right in coarse mips, or without the map.
    fn vertex_normals(&self) -> Vec<Vec3> {
        let mesh = &self.layout.mesh;
        let mut sums = vec![Vec3::ZERO; mesh.vertices.len()];
        for &triangle in &mesh.triangles {
            let face = mesh.area_normal(triangle).normalize_or_zero();
            for vertex in triangle {
                sums[vertex as usize] += 0.01 * face;
            }
        }
        for (index, texel) in self.texels.iter().enumerate() {
            let Some(fragment) = self.map.fragment(&self.layout, index, Vec2::ZERO) else {
                continue;
            };
            let corners = mesh.triangles[fragment.triangle as usize];
            for (vertex, weight) in corners.into_iter().zip(fragment.weights.to_array()) {
                // The cube favours the texels at the vertex, or a curved surface would be flattened.
                sums[vertex as usize] += texel.normal.xyz() * (weight.powi(3) * texel.color.w);
            }
        }
        sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
    }

    /// Each texel's normal in the frame that a glTF renderer builds from the mesh's tangents.
    fn tangent_space_normals(&self, mesh: &Mesh) -> Vec<Vec3> {
        let in_tangent_space = |(index, texel): (usize, &Texel)| {
            let Some(at) = self.map.fragment(&self.layout, index, Vec2::ZERO) else {
                return Vec3::Z;
            };
            let normal = at.interpolate(mesh, &mesh.vertices.normals).normalize_or(Vec3::Y);
            let tangent = at.interpolate(mesh, &mesh.vertices.tangents);
            let along_u = tangent.xyz().normalize_or_zero();
            let along_v = normal.cross(along_u) * tangent.w.signum();
            // Between the vertices the frame is not orthogonal, so the inverse is not the transpose.
            let dual = [along_v.cross(normal), normal.cross(along_u), along_u.cross(along_v)];
            let bump =
                Vec3::from(dual.map(|axis| axis.dot(texel.normal.xyz()))) * tangent.w.signum();
            let bump = bump.normalize_or(Vec3::Z);
            bump.with_z(bump.z.max(MIN_NORMAL_Z)).normalize()
        };
        self.texels.par_iter().enumerate().map(in_tangent_space).collect()
    }
}

struct Encoder<'a> {
    atlas: &'a Atlas,
    source: &'a BakeSource<'a>,
    maps: Maps,
    /// Each texel's tangent-space normal. Empty if there is to be no normal map.
    bumps: Vec<Vec3>,
    /// For each texel, the nearest in a chart. Gutters copy it, so that mips blend in nothing else.
    nearest: Vec<u32>,
    /// The images so far, which the materials share.
    images: Vec<Image>,
}

impl Encoder<'_> {
    /// The material of some triangles, with a map for each channel that is not constant on them.
    fn material(&mut self, triangles: &Range<usize>) -> Material {
        let Atlas { layout, map, texels } = self.atlas;
        let is_own =
            |&texel: &usize| map.triangle_at(texel).is_some_and(|t| triangles.contains(&t));
        let own: Vec<_> = (0..texels.len()).filter(is_own).collect();
        let mut material = match layout.layers[triangles.start] {
            Layer::Solid | Layer::Card(_) => self.solid(&own),
            Layer::BlendedCard(_) => Material {
                name: "proxy cards".into(),
                alpha: Alpha::Blend,
                double_sided: true,
                ..Material::default()
            },
            Layer::Translucent => self.glass(),
        };
        material.unlit = !self.source.is_lit;
        material.is_baked = true;

        let has_alpha = material.alpha != Alpha::Opaque;
        let color = |texel: usize| texels[texel].color;
        let colors = Spread::of(&own, |t| if has_alpha { color(t) } else { color(t).with_w(1.0) });
        if colors.max_deviation <= COLOR_TOLERANCE || self.maps == Maps::Alpha && !has_alpha {
            material.base_color = colors.mean;
        } else {
            material.base_color_map = self.map("color", |texel| srgb_codes(color(texel)));
        }

        let emission = |texel: usize| texels[texel].emission;
        let emissions = Spread::of(&own, emission);
        material.emissive = emissions.mean.xyz();
        if emissions.max_deviation > COLOR_TOLERANCE && self.maps >= Maps::Colors {
            let peak = texels.iter().map(|texel| texel.emission.max_element()).fold(1.0, f32::max);
            material.emissive = Vec3::splat(peak);
            material.emissive_map =
                self.map("emission", |texel| srgb_codes((emission(texel) / peak).with_w(1.0)));
        }

        let surface = |texel: usize| roughened(texels[texel]);
        let packed = |texel: usize| linear_codes(surface(texel).with_w(1.0));
        let has_data_maps = self.maps == Maps::All && self.source.is_lit;
        let finish = Spread::of(&own, |texel| surface(texel).with_x(0.0));
        if has_data_maps && finish.mean_deviation > DATA_TOLERANCE {
            material.roughness = 1.0;
            material.metallic = 1.0;
            material.metallic_roughness_map = self.map("orm", packed);
        } else {
            material.roughness = finish.mean.y;
            material.metallic = finish.mean.z;
        }
        let occlusion = Spread::of(&own, |texel| Vec4::X * (1.0 - surface(texel).x));
        if has_data_maps && occlusion.mean.x > DATA_TOLERANCE {
            material.occlusion_map = self.map("orm", packed);
        }

        let bumps = std::mem::take(&mut self.bumps);
        let tilt = |texel: usize| Vec4::X * bumps[texel].truncate().length();
        if has_data_maps && Spread::of(&own, tilt).mean.x > DATA_TOLERANCE {
            material.normal_map =
                self.map("normal", |texel| linear_codes((0.5 + 0.5 * bumps[texel]).extend(1.0)));
        }
        self.bumps = bumps;
        material
    }

    fn solid(&self, own: &[usize]) -> Material {
        let holes = own.iter().filter(|&&texel| self.atlas.texels[texel].color.w < 0.5).count();
        let has_holes = holes as f32 > MIN_HOLE_SHARE * own.len() as f32;
        let has_cards =
            self.atlas.layout.layers.iter().any(|layer| matches!(layer, Layer::Card(_)));
        Material {
            name: "proxy".into(),
            alpha: if has_holes { Alpha::Mask(0.5) } else { Alpha::Opaque },
            double_sided: has_cards || self.source.materials().any(|own| own.double_sided),
            ..Material::default()
        }
    }

    /// Glass is drawn as the source's first glass is, with that material's extensions.
    fn glass(&self) -> Material {
        let first = self.source.layers.iter().position(|&layer| layer == Layer::Translucent);
        let original = self.source.mesh.material_of(first.expect("glass is made of glass"));
        let without_maps = |extension: &MaterialExtension| MaterialExtension {
            textures: Vec::new(),
            ..extension.clone()
        };
        Material {
            name: "proxy glass".into(),
            alpha: original.alpha,
            double_sided: original.double_sided,
            extensions: original.extensions.iter().map(without_maps).collect(),
            ..Material::default()
        }
    }

    /// The texture of this name, which is made from each texel's codes on first use.
    fn map(&mut self, name: &str, codes: impl Fn(usize) -> [u8; 4] + Sync) -> Option<Texture> {
        let image = self.images.iter().position(|image| image.name == name).unwrap_or_else(|| {
            let side = self.atlas.layout.side;
            let texels: Vec<_> = self.nearest.par_iter().map(|&t| codes(t as usize)).collect();
            let pixels = RgbaImage::from_raw(side, side, texels.into_flattened());
            let pixels = Arc::new(pixels.expect("there is a code for each texel"));
            self.images.push(Image::new(name, pixels));
            self.images.len() - 1
        });
        Some(Texture { image, wrap: [Wrap::Clamp; 2], ..Texture::default() })
    }
}

/// How a channel varies over some texels.
struct Spread {
    mean: Vec4,
    mean_deviation: f32,
    max_deviation: f32,
}

impl Spread {
    fn of(texels: &[usize], channel: impl Fn(usize) -> Vec4) -> Self {
        let count = texels.len().max(1) as f64;
        let sum: glam::DVec4 = texels.iter().map(|&texel| channel(texel).as_dvec4()).sum();
        let mean = (sum / count).as_vec4();
        let deviations = texels.iter().map(|&texel| (channel(texel) - mean).abs().max_element());
        Self {
            mean,
            mean_deviation: (deviations.clone().map(f64::from).sum::<f64>() / count) as f32,
            max_deviation: deviations.fold(0.0, f32::max),
        }
    }
}

/// A texel's occlusion, roughness and metalness, with the bumps that are smaller than it turned into
/// roughness. The variance of their slopes adds to GGX's α², where α is the roughness squared.
fn roughened(texel: Texel) -> Vec4 {
    let alpha_squared = texel.surface.y.powi(4) + texel.normal.w;
    texel.surface.with_y(alpha_squared.min(1.0).sqrt().sqrt())
}

fn linear_codes(values: Vec4) -> [u8; 4] {
    (values * 255.0 + 0.5).to_array().map(|value| value as u8)
}

fn srgb_codes(color: Vec4) -> [u8; 4] {
    let [r, g, b] = color.xyz().to_array().map(srgb_from_linear);
    [r, g, b, linear_codes(color)[3]]
}
