//! Writes materials and their images, in the order that they have in the model.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{GltfBuilder, named, schema, uri, with_extras};
use crate::formats::images::{self, ImageFiles};
use crate::mesh::{Alpha, Image, Material, Model, Texture, TextureSlot, UvTransform, Wrap};

/// How a primitive refers to one of the model's materials.
pub struct MaterialUse {
    pub index: usize,
    /// The mappings of `KHR_materials_variants`.
    pub variants: Vec<Value>,
}

/// Puts the images into the binary buffer. Returns where each one is in the document.
pub fn embed_images(glb: &mut GltfBuilder, images: &[Image]) -> Vec<ImageFiles<usize>> {
    let files: Vec<_> = images.par_iter().map(images::files).collect();
    let embed = |(image, files): (&Image, ImageFiles<_>)| {
        files.map(|file: images::ImageFile| {
            let mut entry = named(&image.name);
            entry["bufferView"] = glb.view(file.bytes.iter().copied(), None).into();
            entry["mimeType"] = file.mime_type.into();
            glb.push("images", entry)
        })
    };
    images.iter().zip(files).map(embed).collect()
}

pub fn add(glb: &mut GltfBuilder, model: &Model, images: &[ImageFiles<usize>]) -> Vec<MaterialUse> {
    glb.list("variants").clone_from(&model.passthrough.variants);
    let has_variants = model.materials.iter().any(|own| !own.passthrough.variants.is_empty());
    // The reader copies a material that primitives use with different variants.
    let add = |material| {
        let entry = describe(glb, material, images);
        if has_variants { glb.share("materials", entry) } else { glb.push("materials", entry) }
    };
    let indices: Vec<_> = model.materials.iter().map(add).collect();
    let with_variants = |(material, index): (&Material, usize)| {
        let mut by_material: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for variant in &material.passthrough.variants {
            let entry = describe(glb, &variant.material, images);
            let known = glb.list("variants").iter().position(|own| own["name"] == variant.name);
            let number =
                known.unwrap_or_else(|| glb.push("variants", json!({ "name": variant.name })));
            by_material.entry(glb.share("materials", entry)).or_default().push(number);
        }
        let mapping = |(material, variants)| json!({ "material": material, "variants": variants });
        MaterialUse { index, variants: by_material.into_iter().map(mapping).collect() }
    };
    model.materials.iter().zip(indices).map(with_variants).collect()
}

fn describe(glb: &mut GltfBuilder, material: &Material, images: &[ImageFiles<usize>]) -> Value {
    let mut entry = with_extras(named(&material.name), &material.passthrough.extras);
    entry["pbrMetallicRoughness"] = json!({
        "baseColorFactor": material.base_color,
        "metallicFactor": material.metallic,
        "roughnessFactor": material.roughness,
    });
    let strength = material.emissive.max_element().max(1.0);
    entry["emissiveFactor"] = json!(material.emissive / strength);
    if strength > 1.0 {
        glb.extend(
            &mut entry,
            "KHR_materials_emissive_strength",
            json!({ "emissiveStrength": strength }),
        );
    }
    match material.alpha {
        Alpha::Opaque => {}
        Alpha::Mask(cutoff) => {
            entry["alphaMode"] = "MASK".into();
            entry["alphaCutoff"] = cutoff.into();
        }
        Alpha::Blend => entry["alphaMode"] = "BLEND".into(),
    }
    entry["doubleSided"] = material.double_sided.into();
    if material.is_baked {
        entry["extras"]["lodscope"]["proxy"] = true.into();
    }
    if material.unlit {
        glb.extend(&mut entry, "KHR_materials_unlit", json!({}));
    }
    for extension in &material.extensions {
        let mut properties = extension.properties.clone();
        // A texture's own properties are written only with the texture.
        properties.retain(|key, _| !key.ends_with("Texture"));
        glb.extend(&mut entry, &extension.name, properties.into());
    }

    for (slot, texture) in material.slots() {
        let info = texture_info(glb, texture, images[texture.image]);
        set_texture(&mut entry, material, &slot, info);
    }
    for missing in &material.passthrough.missing_textures {
        let has_own_map = [TextureSlot::Opacity, TextureSlot::Roughness, TextureSlot::Metallic];
        if !has_own_map.contains(&missing.slot) {
            let image = glb.share("images", json!({ "uri": uri(&missing.relative_path()) }));
            let files = if missing.reference.to_lowercase().ends_with(".ktx2") {
                ImageFiles { plain: None, ktx2: Some(image) }
            } else {
                ImageFiles { plain: Some(image), ktx2: None }
            };
            let info = texture_info(glb, &missing.sampling, files);
            set_texture(&mut entry, material, &missing.slot, info);
        }
    }
    entry
}

fn set_texture(entry: &mut Value, material: &Material, slot: &TextureSlot, mut info: Value) {
    let place = match slot {
        TextureSlot::BaseColor | TextureSlot::Opacity => {
            &mut entry["pbrMetallicRoughness"]["baseColorTexture"]
        }
        TextureSlot::MetallicRoughness | TextureSlot::Roughness | TextureSlot::Metallic => {
            &mut entry["pbrMetallicRoughness"]["metallicRoughnessTexture"]
        }
        TextureSlot::Normal => {
            info["scale"] = material.normal_scale.into();
            &mut entry["normalTexture"]
        }
        TextureSlot::Occlusion => {
            info["strength"] = material.occlusion_strength.into();
            &mut entry["occlusionTexture"]
        }
        TextureSlot::Emissive => &mut entry["emissiveTexture"],
        TextureSlot::Extension { name, key } => {
            let extensions = material.extensions.iter().filter(|extension| extension.name == *name);
            let own = extensions.filter_map(|extension| extension.properties.get(key)?.as_object());
            for (property, value) in own.flatten() {
                info[property] = value.clone();
            }
            &mut entry["extensions"][name][key]
        }
    };
    *place = info;
}

fn sampler(texture: &Texture) -> Value {
    let [wrap_s, wrap_t] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => schema::REPEAT,
        Wrap::Mirror => schema::MIRRORED_REPEAT,
        Wrap::Clamp => schema::CLAMP_TO_EDGE,
    });
    let mut sampler = json!({ "wrapS": wrap_s, "wrapT": wrap_t });
    let [mag_filter, min_filter] = texture.stated_filters;
    if let Some(filter) = mag_filter.or(texture.nearest.then_some(schema::NEAREST)) {
        sampler["magFilter"] = filter.into();
    }
    if let Some(filter) = min_filter {
        sampler["minFilter"] = filter.into();
    }
    sampler
}

fn texture_info(glb: &mut GltfBuilder, texture: &Texture, image: ImageFiles<usize>) -> Value {
    let mut entry = json!({ "sampler": glb.share("samplers", sampler(texture)) });
    if let Some(ktx2) = image.ktx2 {
        glb.extend(&mut entry, schema::BASIS_UNIVERSAL, json!({ "source": ktx2 }));
    }
    match image.plain {
        Some(plain) => entry["source"] = plain.into(),
        None => glb.requires_ktx2 = true,
    }
    let mut info = json!({ "index": glb.share("textures", entry), "texCoord": texture.uv_set });
    if texture.transform != UvTransform::default() {
        let UvTransform { offset, rotation, scale } = texture.transform;
        glb.extend(
            &mut info,
            "KHR_texture_transform",
            json!({ "offset": offset, "rotation": rotation, "scale": scale }),
        );
    }
    info
}
