//! Writes materials and their images, at the indices that they have in the model.

use rayon::prelude::*;
use serde_json::{Value, json};

use super::{GltfBuilder, named, schema};
use crate::formats::images;
use crate::mesh::{Alpha, Material, Model, Texture, UvTransform, Wrap};

pub fn embed_images(glb: &mut GltfBuilder, model: &Model) {
    let encoded: Vec<_> = model.images.par_iter().map(images::encode).collect();
    for (image, encoded) in model.images.iter().zip(encoded) {
        let mut entry = named(&image.name);
        entry["bufferView"] = glb.view(encoded.bytes.iter().copied(), None).into();
        entry["mimeType"] = encoded.format.to_mime_type().into();
        glb.push("images", entry);
    }
}

pub fn add(glb: &mut GltfBuilder, model: &Model) {
    for material in &model.materials {
        let entry = describe(glb, material);
        glb.push("materials", entry);
    }
}

fn describe(glb: &mut GltfBuilder, material: &Material) -> Value {
    let mut entry = named(&material.name);
    entry["pbrMetallicRoughness"] = json!({
        "baseColorFactor": material.base_color,
        "metallicFactor": material.metallic,
        "roughnessFactor": material.roughness,
    });
    if let Some(map) = &material.base_color_map {
        entry["pbrMetallicRoughness"]["baseColorTexture"] = texture_info(glb, map);
    }
    if let Some(map) = &material.metallic_roughness_map {
        entry["pbrMetallicRoughness"]["metallicRoughnessTexture"] = texture_info(glb, map);
    }
    if let Some(map) = &material.normal_map {
        entry["normalTexture"] = texture_info(glb, map);
        entry["normalTexture"]["scale"] = material.normal_scale.into();
    }
    if let Some(map) = &material.occlusion_map {
        entry["occlusionTexture"] = texture_info(glb, map);
        entry["occlusionTexture"]["strength"] = material.occlusion_strength.into();
    }
    if let Some(map) = &material.emissive_map {
        entry["emissiveTexture"] = texture_info(glb, map);
    }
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
        properties.extend(
            extension.textures.iter().map(|(key, map)| (key.clone(), texture_info(glb, map))),
        );
        glb.extend(&mut entry, &extension.name, properties.into());
    }
    entry
}

fn texture_info(glb: &mut GltfBuilder, texture: &Texture) -> Value {
    let [wrap_s, wrap_t] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => schema::REPEAT,
        Wrap::Mirror => schema::MIRRORED_REPEAT,
        Wrap::Clamp => schema::CLAMP_TO_EDGE,
    });
    let mut sampler = json!({ "wrapS": wrap_s, "wrapT": wrap_t });
    if texture.nearest {
        sampler["magFilter"] = schema::NEAREST.into();
    }
    let sampler = glb.share("samplers", sampler);
    let index = glb.share("textures", json!({ "source": texture.image, "sampler": sampler }));
    let mut info = json!({ "index": index, "texCoord": texture.uv_set });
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
