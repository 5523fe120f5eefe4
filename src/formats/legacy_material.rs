//! Converts the materials of OBJ, PLY and FBX files to metallic-roughness, and infers what those
//! formats do not state.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::rc::Rc;

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::source::SourceFile;
use crate::diagnostic::Code;
use crate::mesh::weld::position_key;
use crate::mesh::{Alpha, Image, Material, Mesh, MissingTexture, Part, Texture, TextureSlot};

/// A material whose opacity, roughness and metalness are in maps of their own.
#[derive(Default)]
pub struct LegacyMaterial {
    pub material: Material,
    pub opacity_map: Option<Texture>,
    pub roughness_map: Option<Texture>,
    pub metallic_map: Option<Texture>,
    /// A height map or, as Blender writes it, a normal map.
    pub bump_map: Option<Texture>,
}

/// Loads each of a model's texture files once.
#[derive(Default)]
pub struct TextureFiles {
    loaded: FxHashMap<PathBuf, Option<usize>>,
}

impl TextureFiles {
    /// Loads a material's texture from `embedded`, or else from the file `wanted.reference`. If that
    /// fails, `wanted` joins the `missing`.
    pub fn texture(
        &mut self,
        wanted: MissingTexture,
        embedded: Option<&[u8]>,
        missing: &mut Vec<MissingTexture>,
        source: &mut SourceFile,
    ) -> Option<Texture> {
        let sampling = wanted.sampling;
        let image = self.load(&wanted.reference, embedded, source);
        if image.is_none() && embedded.is_none() {
            missing.push(wanted);
        }
        image.map(|image| Texture { image, ..sampling })
    }

    /// Returns the image's index in the model. A failure is a warning.
    fn load(
        &mut self,
        reference: &str,
        embedded: Option<&[u8]>,
        source: &mut SourceFile,
    ) -> Option<usize> {
        let warn = |source: &mut SourceFile, fault| source.inputs.warn_of_texture(reference, fault);
        let path = match embedded {
            Some(_) => Ok(PathBuf::from(reference.replace('\\', "/"))),
            None => source.inputs.locate_texture(reference),
        };
        let path = path.map_err(|fault| warn(source, fault)).ok()?;
        *self.loaded.entry(path).or_insert_with_key(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let image = match embedded {
                Some(bytes) => source.image_decoder.decode(&name, bytes),
                None => source
                    .inputs
                    .read(path)
                    .and_then(|bytes| source.image_decoder.decode(&name, &bytes)),
            };
            let image = image.map_err(|fault| warn(source, fault)).ok()?;
            source.model.images.push(image);
            Some(source.model.images.len() - 1)
        })
    }
}

impl LegacyMaterial {
    /// Adds the nearest metallic-roughness material to the model, and returns its index.
    pub fn add_to(self, source: &mut SourceFile) -> usize {
        let Self { mut material, opacity_map, roughness_map, metallic_map, bump_map } = self;
        let images = &mut source.model.images;
        // In modelling tools a colour map replaces the colour instead of multiplying it. Maya even
        // writes black beside one.
        let mut missing = material.passthrough.missing_textures.iter();
        if material.base_color_map.is_some()
            || missing.any(|map| map.slot == TextureSlot::BaseColor)
        {
            material.base_color = Vec3::ONE.extend(material.base_color.w);
        }
        if material.emissive_map.is_some() && material.emissive == Vec3::ZERO {
            material.emissive = Vec3::ONE;
        }
        // Exporters disagree on whether 0 or 1 is transparent, so a fully invisible material is
        // taken as opaque.
        if !(material.base_color.w > 0.0 && material.base_color.w < 0.995) {
            material.base_color.w = 1.0;
        }
        if material.base_color.w < 1.0 {
            material.alpha = Alpha::Blend;
        }
        if let Some(opacity) = opacity_map {
            apply_opacity(&mut material, opacity, images);
        }
        if let Some(sampling) = roughness_map.or(metallic_map) {
            let [roughness, metallic] =
                [roughness_map, metallic_map].map(|map| map.map(|m| m.image));
            let name = format!("{} metallic roughness", material.name);
            let image =
                combine(images, name, [roughness, metallic], |[r, m]| [255, r[1], m[2], 255]);
            material.metallic_roughness_map = Some(Texture { image, ..sampling });
            material.roughness = roughness.map_or(material.roughness, |_| 1.0);
            material.metallic = metallic.map_or(material.metallic, |_| 1.0);
        }
        match bump_map.filter(|_| material.normal_map.is_none()) {
            Some(map) if is_normal_map(&images[map.image].pixels) => {
                material.normal_map = Some(map)
            }
            Some(_) => source.inputs.warn(
                Code::UnsupportedTexture,
                "bump maps are left out; only normal maps are drawn",
            ),
            None => {}
        }
        source.model.materials.push(material);
        source.model.materials.len() - 1
    }
}

/// Moves an opacity map, its alpha if it has one or else its grey, into the base colour's alpha.
fn apply_opacity(material: &mut Material, opacity: Texture, images: &mut Vec<Image>) {
    let has_alpha = images[opacity.image].pixels.pixels().any(|pixel| pixel[3] < 255);
    let color = material.base_color_map.map(|map| map.image);
    let image = if color == Some(opacity.image) {
        // Blender links the colour map's alpha, whether or not it has any.
        if !has_alpha {
            return;
        }
        opacity.image
    } else {
        let channel = if has_alpha { 3 } else { 0 };
        let name = format!("{} with opacity", material.name);
        combine(images, name, [color, Some(opacity.image)], |[c, o]| [c[0], c[1], c[2], o[channel]])
    };
    material.base_color_map = Some(Texture { image, ..material.base_color_map.unwrap_or(opacity) });
    let pixels = &images[image].pixels;
    let partial = pixels.pixels().filter(|pixel| (32..224).contains(&pixel[3])).count();
    if material.alpha == Alpha::Opaque {
        let is_cutout = 4 * partial < pixels.pixels().len();
        material.alpha = if is_cutout { Alpha::Mask(0.5) } else { Alpha::Blend };
    }
}

/// Adds an image that mixes two others, at the size of the larger. An absent one is white.
fn combine(
    images: &mut Vec<Image>,
    name: String,
    inputs: [Option<usize>; 2],
    mix: impl Fn([Rgba<u8>; 2]) -> [u8; 4],
) -> usize {
    let inputs = inputs.map(|input| input.map(|image| &images[image].pixels));
    let largest = inputs.iter().flatten().max_by_key(|pixels| pixels.len());
    let (width, height) = largest.map_or((1, 1), |pixels| pixels.dimensions());
    let pixels = RgbaImage::from_fn(width, height, |x, y| {
        let uv = (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32);
        Rgba(mix(inputs.map(|input| input.map_or(Rgba([255; 4]), |pixels| texel(pixels, uv)))))
    });
    images.push(Image::new(name, pixels));
    images.len() - 1
}

fn texel(pixels: &RgbaImage, uv: Vec2) -> Rgba<u8> {
    let along = |at: f32, size: u32| ((at.rem_euclid(1.0) * size as f32) as u32).min(size - 1);
    *pixels.get_pixel(along(uv.x, pixels.width()), along(uv.y, pixels.height()))
}

/// Whether an image is a normal map, which is mostly blue, rather than a height map, which is grey.
fn is_normal_map(pixels: &RgbaImage) -> bool {
    let blue = pixels.pixels().filter(|pixel| pixel[2] > pixel[0].saturating_add(32)).count();
    4 * blue > pixels.pixels().len()
}

/// Infers material flags from the geometry, and then drops unused images. A surface is double-sided
/// if it is open or wound both ways, as the tools that save such files show it. It is alpha-tested
/// if its triangles cover transparent texels.
pub fn infer_material_flags(source: &mut SourceFile) {
    let materials = &mut source.model.materials;
    let images = &mut source.model.images;
    let mut seen = FxHashSet::default();
    for draw in source.draws.iter().filter(|draw| seen.insert(Rc::as_ptr(&draw.geometry))) {
        let mesh = &draw.geometry.mesh;
        for part in &mesh.parts {
            let material = &mut materials[part.material];
            let map = material.base_color_map.filter(|_| material.alpha == Alpha::Opaque);
            if map.is_some_and(|map| {
                covers_transparent_texels(mesh, part, map, &images[map.image].pixels)
            }) {
                material.alpha = Alpha::Mask(0.5);
            }
        }
    }
    // Borders cancel between the meshes and the materials of a closed surface.
    let borders = source.draws.iter().map(|draw| border_checksum(&draw.geometry.mesh));
    let borders: Vec<_> = borders.collect();
    if borders.iter().copied().fold(0, u64::wrapping_add) != 0 {
        for (draw, _) in source.draws.iter().zip(borders).filter(|(_, border)| *border != 0) {
            for part in &draw.geometry.mesh.parts {
                materials[part.material].double_sided = true;
            }
        }
    }

    let all = std::mem::take(images);
    let mut renumbered = FxHashMap::default();
    let mut keep = |image: usize| {
        Some(*renumbered.entry(image).or_insert_with(|| {
            images.push(all[image].clone());
            images.len() - 1
        }))
    };
    for material in materials.iter_mut() {
        material.remap_images(&mut keep);
    }
}

/// Whether a part's triangles cover transparent texels. The transparent background of a scan's
/// atlas lies between its triangles, and that of a leaf inside them.
fn covers_transparent_texels(mesh: &Mesh, part: &Part, map: Texture, pixels: &RgbaImage) -> bool {
    const SAMPLES: [[f32; 3]; 4] =
        [[0.34, 0.33, 0.33], [0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]];
    let Some(uvs) = mesh.vertices.uv_sets.get(map.uv_set) else { return false };
    let transform = map.transform.matrix();
    let triangles = &mesh.triangles[part.triangles.clone()];
    let mut clear = 0;
    let mut solid = 0;
    let mut count = 0;
    for triangle in triangles.iter().step_by(triangles.len() / 4096 + 1) {
        for weights in SAMPLES {
            let uv: Vec2 =
                triangle.iter().zip(weights).map(|(&v, weight)| uvs[v as usize] * weight).sum();
            let alpha = texel(pixels, transform.transform_point2(uv))[3];
            clear += usize::from(alpha < 16);
            solid += usize::from(alpha > 239);
            count += 1;
        }
    }
    // An alpha that is mostly in between is a gloss map, and one that is never solid is junk.
    50 * clear > count && 2 * (clear + solid) > count && pixels.pixels().any(|pixel| pixel[3] > 239)
}

/// A sum over directed edges in which each cancels its reverse: 0 for a closed, oriented surface.
fn border_checksum(mesh: &Mesh) -> u64 {
    let hash = |&position: &Vec3| FxBuildHasher.hash_one(position_key(position));
    let points: Vec<_> = mesh.vertices.positions.iter().map(hash).collect();
    let directed = |from: u64, to: u64| from.wrapping_mul(to.rotate_left(29));
    let edges = mesh.triangles.iter().flat_map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        [(a, b), (b, c), (c, a)]
    });
    edges.map(|(a, b)| directed(a, b).wrapping_sub(directed(b, a))).fold(0, u64::wrapping_add)
}
