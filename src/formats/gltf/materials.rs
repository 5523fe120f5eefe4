//! Reads glTF materials and their images.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::accessors::{self, LoadedDocument};
use super::schema::{self, Document, TextureInfo};
use super::{MAX_SETS, entry};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::source::SourceFile;
use crate::mesh::{
    Alpha, Image, Material, MaterialExtension, MaterialPassthrough, MaterialVariant,
    MissingTexture, Texture, TextureSlot, UvTransform, Wrap,
};

/// The prefix of the material extensions that an export keeps. They refer to nothing but textures,
/// so they can be copied without being understood.
pub const PASSED_THROUGH: &str = "KHR_materials_";

pub fn read(data: &LoadedDocument, source: &mut SourceFile) -> Result<(), Fault> {
    // Until the images are decoded, textures hold the document's image indices.
    let mut materials = Vec::new();
    for (index, material) in data.document.materials.iter().enumerate() {
        let material = convert(material, data.document, source);
        materials.push(material.map_err(|fault| fault.at(format_args!("material {index}")))?);
    }
    let wanted = materials.iter().flat_map(Material::textures).map(|texture| texture.image);
    let loaded = load_images(wanted.collect(), data, source);
    for material in &mut materials {
        let missing = |(slot, &sampling): (TextureSlot, &Texture)| {
            let reference = file_of(&data.document.images[sampling.image])?;
            let is_missing = !loaded.contains_key(&sampling.image);
            is_missing.then_some(MissingTexture { slot, reference, sampling })
        };
        material.passthrough.missing_textures = material.slots().filter_map(missing).collect();
        material.remap_images(|image| loaded.get(&image).copied());
    }
    // A material has the variants of the first primitive that uses it.
    let mut is_used = vec![false; materials.len()];
    for primitive in data.document.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        if let Some(index) = primitive.material.filter(|&index| is_used.get(index) == Some(&false))
        {
            materials[index].passthrough.variants = variants(primitive, &materials, data)?;
            is_used[index] = true;
        }
    }
    source.model.materials = materials;
    Ok(())
}

/// The index of a primitive's material in the model. A primitive that has other variants than its
/// material gets a copy of that.
pub fn with_variants(
    index: usize,
    primitive: &schema::Primitive,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> Result<usize, Fault> {
    let materials = &mut source.model.materials;
    let authored = &materials[..data.document.materials.len()];
    let variants = variants(primitive, authored, data)?;
    if entry(authored, index, "material")?.passthrough.variants == variants {
        return Ok(index);
    }
    let mut copy = authored[index].clone();
    copy.passthrough.variants = variants;
    Ok(materials.iter().position(|other| *other == copy).unwrap_or_else(|| {
        materials.push(copy);
        materials.len() - 1
    }))
}

fn variants(
    primitive: &schema::Primitive,
    materials: &[Material],
    data: &LoadedDocument,
) -> Result<Vec<MaterialVariant>, Fault> {
    let mut variants = Vec::new();
    for mapping in &primitive.extensions.variants.mappings {
        data.count_allocation(1, size_of::<Material>())?;
        let mut material = entry(materials, mapping.material, "material")?.clone();
        material.passthrough.variants.clear();
        let material = Arc::new(material);
        for &variant in &mapping.variants {
            let name =
                &entry(&data.document.extensions.variants.variants, variant, "variant")?["name"];
            let name = name.as_str().unwrap_or_default().into();
            variants.push(MaterialVariant { name, material: Arc::clone(&material) });
        }
    }
    Ok(variants)
}

/// The path of an image that is a file of its own.
fn file_of(image: &schema::Image) -> Option<String> {
    let uri = image.uri.as_deref().filter(|uri| !uri.starts_with("data:"))?;
    Some(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned())
}

/// Adds the images that can be read to the model. Returns their indices there, by those in the
/// document.
fn load_images(
    mut wanted: Vec<usize>,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> BTreeMap<usize, usize> {
    wanted.sort_unstable();
    wanted.dedup();
    let images = decode_images(wanted, data, source);

    // A KTX2 image that has a fallback is kept with that, and the fallback is drawn.
    let pairs = data.document.textures.iter().filter_map(|texture| {
        let ktx2 = texture.extensions.get(schema::BASIS_UNIVERSAL)?.source?;
        let fallback = texture.source.filter(|fallback| images.contains_key(fallback))?;
        (ktx2 < data.document.images.len()).then_some((fallback, ktx2))
    });
    let ktx2_of: BTreeMap<_, _> = pairs.collect();
    let ktx2_images = decode_images(ktx2_of.values().copied().collect(), data, source);

    let add = |(index, mut image): (usize, Image)| {
        if let Some(other) = ktx2_of.get(&index).and_then(|ktx2| ktx2_images.get(ktx2)) {
            image.ktx2.clone_from(&other.ktx2);
        }
        source.model.images.push(image);
        (index, source.model.images.len() - 1)
    };
    images.into_iter().map(add).collect()
}

/// Decodes some of the document's images. Each failure is a warning.
fn decode_images(
    wanted: Vec<usize>,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> BTreeMap<usize, Image> {
    let fetch = |index: usize| {
        let image = &data.document.images[index];
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => data
                .view(view)
                .and_then(|bytes| data.count_allocation(bytes.len(), 1).map(|()| Cow::from(bytes))),
            (Some(uri), _) => accessors::read_uri(uri, true, source).map(Cow::from),
            _ => Err(invalid!("it has no data")),
        };
        (index, file_of(image).or(image.name.clone()).unwrap_or(format!("image {index}")), bytes)
    };
    let files: Vec<_> = wanted.into_iter().map(fetch).collect();
    let decoder = &source.image_decoder;
    let decoded: Vec<_> = files
        .into_par_iter()
        .map(|(index, name, bytes)| {
            (index, bytes.and_then(|bytes| decoder.decode(&name, &bytes)), name)
        })
        .collect();
    let readable = |(index, image, name): (usize, Result<_, Fault>, String)| {
        Some((index, image.map_err(|fault| source.inputs.warn_of_texture(&name, fault)).ok()?))
    };
    decoded.into_iter().filter_map(readable).collect()
}

fn convert(
    own: &schema::Material,
    document: &Document,
    source: &mut SourceFile,
) -> Result<Material, Fault> {
    let map =
        |info: &Option<TextureInfo>| info.as_ref().map_or(Ok(None), |info| texture(info, document));
    let factor =
        |info: &Option<TextureInfo>| info.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
    let fraction = |value: Option<f32>| value.unwrap_or(1.0).clamp(0.0, 1.0);
    let color =
        |value: Option<[f32; 4]>| value.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE);
    let pbr = &own.pbr_metallic_roughness;
    let mut material = Material {
        name: own.name.clone().unwrap_or_default(),
        base_color: color(pbr.base_color_factor),
        base_color_map: map(&pbr.base_color_texture)?,
        metallic: fraction(pbr.metallic_factor),
        roughness: fraction(pbr.roughness_factor),
        metallic_roughness_map: map(&pbr.metallic_roughness_texture)?,
        normal_map: map(&own.normal_texture)?,
        normal_scale: factor(&own.normal_texture),
        occlusion_map: map(&own.occlusion_texture)?,
        occlusion_strength: factor(&own.occlusion_texture).clamp(0.0, 1.0),
        emissive: Vec3::from(own.emissive_factor).max(Vec3::ZERO),
        emissive_map: map(&own.emissive_texture)?,
        alpha: match own.alpha_mode.as_str() {
            "MASK" => Alpha::Mask(own.alpha_cutoff.unwrap_or(0.5).max(0.0)),
            "BLEND" => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: own.double_sided,
        is_baked: own.extras["lodscope"]["proxy"] == true,
        passthrough: MaterialPassthrough { extras: own.extras.clone(), ..Default::default() },
        ..Material::default()
    };
    for (name, properties) in &own.extensions {
        match name.as_str() {
            "KHR_materials_unlit" => material.unlit = true,
            "KHR_materials_emissive_strength" => {
                let strength = properties.get("emissiveStrength").and_then(Value::as_f64);
                material.emissive *= strength.unwrap_or(1.0).clamp(0.0, 1e9) as f32;
            }
            "KHR_materials_pbrSpecularGlossiness" => {
                let old = schema::SpecularGlossiness::deserialize(properties)
                    .map_err(|error| invalid!("{name}: {error}"))?;
                material.base_color = color(old.diffuse_factor);
                material.base_color_map = map(&old.diffuse_texture)?;
                // With a glossiness map the factor is usually 1, which alone would make a mirror.
                let mean_of_map = old.specular_glossiness_texture.map_or(1.0, |_| 0.4);
                material.metallic = 0.0;
                material.metallic_roughness_map = None;
                material.roughness = 1.0 - mean_of_map * fraction(old.glossiness_factor);
                source.inputs.warn(
                    Code::ApproximatedMaterial,
                    "specular-glossiness materials keep only their diffuse colour and a roughness",
                );
            }
            "MSFT_lod" => source.inputs.warn(
                Code::UnsupportedExtension,
                "the coarse levels of materials (MSFT_lod) are not used",
            ),
            _ if name.starts_with(PASSED_THROUGH) => {
                material.extensions.push(keep(name, properties, document)?)
            }
            _ => source
                .inputs
                .warn(Code::UnsupportedExtension, format_args!("extension {name} is left out")),
        }
    }
    let cutoff = own.alpha_cutoff.unwrap_or_default();
    if !(material.emissive + material.normal_scale + cutoff).is_finite()
        || material.textures().any(|texture| !texture.transform.matrix().is_finite())
    {
        return Err(invalid!("it has a number that is too large"));
    }
    Ok(material)
}

fn keep(
    name: &str,
    all: &Map<String, Value>,
    document: &Document,
) -> Result<MaterialExtension, Fault> {
    let mut properties = Map::new();
    let mut textures = Vec::new();
    for (key, value) in all {
        if key.ends_with("Texture") {
            let info =
                TextureInfo::deserialize(value).map_err(|error| invalid!("{key}: {error}"))?;
            textures.extend(texture(&info, document)?.map(|texture| (key.clone(), texture)));
            let mut rest = value.as_object().cloned().unwrap_or_default();
            rest.retain(|key, _| !["index", "texCoord", "extensions"].contains(&&key[..]));
            properties.insert(key.clone(), rest.into());
        } else if key != "extensions" {
            properties.insert(key.clone(), value.clone());
        }
    }
    Ok(MaterialExtension { name: name.into(), properties, textures })
}

fn texture(info: &TextureInfo, document: &Document) -> Result<Option<Texture>, Fault> {
    let texture = entry(&document.textures, info.index, "texture")?;
    let alternative = texture.extensions.values().find_map(|extension| extension.source);
    let Some(image) = texture.source.or(alternative) else { return Ok(None) };
    entry(&document.images, image, "image")?;
    let sampler =
        texture.sampler.map(|index| entry(&document.samplers, index, "sampler")).transpose()?;
    let wrap = |mode| match mode {
        schema::CLAMP_TO_EDGE => Wrap::Clamp,
        schema::MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let transform = &info.extensions.transform;
    let uv_set = transform.tex_coord.unwrap_or(info.tex_coord);
    if uv_set >= MAX_SETS {
        return Err(invalid!("UV set {uv_set} is out of range"));
    }
    Ok(Some(Texture {
        image,
        uv_set,
        transform: UvTransform {
            offset: transform.offset.into(),
            rotation: transform.rotation,
            scale: transform.scale.map_or(Vec2::ONE, Vec2::from),
        },
        wrap: sampler.map(|sampler| [sampler.wrap_s, sampler.wrap_t].map(wrap)).unwrap_or_default(),
        nearest: sampler.is_some_and(|sampler| sampler.mag_filter == Some(schema::NEAREST)),
        stated_filters: sampler.map_or([None; 2], |own| [own.mag_filter, own.min_filter]),
    }))
}
