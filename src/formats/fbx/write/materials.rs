//! Writes Phong materials, which every importer reads, with their textures embedded. Metalness and
//! roughness go into the slots that Blender uses for them.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::geometry::uv_set_name;
use super::record::{ObjectId, Objects, boolean, choice, numbers, record};
use crate::formats::images;
use crate::formats::output::UniqueStems;
use crate::mesh::{Alpha, Image, Material, Model, Texture, TextureSlot, Wrap};

/// One of the model's images, as a material's slot needs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Picture {
    Whole(usize),
    Channel(usize, usize),
    /// Multiplied by a colour, given by its bits. In FBX a map replaces the colour.
    Tinted(usize, [u32; 3]),
}

/// A texture's file: a `Video` object, and its path.
#[derive(Clone)]
struct File {
    video: ObjectId,
    path: String,
}

struct MaterialWriter<'a> {
    objects: &'a mut Objects,
    images: &'a [Image],
    files: FxHashMap<Picture, File>,
    stems: UniqueStems,
}

/// Returns each material's id.
pub fn add(objects: &mut Objects, model: &Model) -> Vec<ObjectId> {
    let images = &model.images;
    let mut writer = MaterialWriter {
        objects,
        images,
        files: FxHashMap::default(),
        stems: UniqueStems::default(),
    };
    model.materials.iter().map(|material| writer.add_material(material)).collect()
}

/// The property of a Phong material that takes a slot's texture.
fn property_of(slot: &TextureSlot) -> Option<&'static str> {
    match slot {
        TextureSlot::BaseColor => Some("DiffuseColor"),
        TextureSlot::Opacity => Some("TransparencyFactor"),
        TextureSlot::Normal => Some("NormalMap"),
        TextureSlot::Emissive => Some("EmissiveColor"),
        TextureSlot::Roughness => Some("ShininessExponent"),
        TextureSlot::Metallic => Some("ReflectionFactor"),
        _ => None,
    }
}

impl MaterialWriter<'_> {
    fn add_material(&mut self, material: &Material) -> ObjectId {
        let color = |name, value: Vec3| numbers(name, "Color", &value.as_dvec3().to_array());
        let number = |name, value: f32| numbers(name, "Number", &[value.into()]);
        let opacity = if material.alpha == Alpha::Blend { material.base_color.w } else { 1.0 };
        let diffuse = material.base_color_map.map_or(material.base_color.truncate(), |_| Vec3::ONE);
        let properties = [
            color("DiffuseColor", diffuse),
            number("DiffuseFactor", 1.0),
            color("EmissiveColor", material.emissive),
            number("EmissiveFactor", 1.0),
            color("TransparentColor", Vec3::ONE),
            number("TransparencyFactor", 1.0 - opacity),
            number("Opacity", opacity),
            numbers("NormalMap", "Vector", &[0.0; 3]),
            number("BumpFactor", material.normal_scale),
            number("SpecularFactor", 0.25),
            number("Shininess", (10.0 * (1.0 - material.roughness)).powi(2)),
            number("ShininessExponent", (10.0 * (1.0 - material.roughness)).powi(2)),
            number("ReflectionFactor", material.metallic),
        ];
        let children = [
            record!("Version", 102),
            record!("ShadingModel", "phong"),
            record!("MultiLayer", 0),
            record!("Properties70").with(properties),
        ];
        let id = self.objects.add(["Material", "Material", ""], &material.name, children);

        let base_color = |image| match material.base_color.truncate() {
            Vec3::ONE => Picture::Whole(image),
            tint => Picture::Tinted(image, tint.to_array().map(f32::to_bits)),
        };
        let opacity_map = material.base_color_map.filter(|_| material.alpha != Alpha::Opaque);
        let packed = material.metallic_roughness_map;
        let maps: [(_, _, &dyn Fn(usize) -> Picture); 6] = [
            (TextureSlot::BaseColor, material.base_color_map, &base_color),
            (TextureSlot::Opacity, opacity_map, &base_color),
            (TextureSlot::Normal, material.normal_map, &Picture::Whole),
            (TextureSlot::Emissive, material.emissive_map, &Picture::Whole),
            (TextureSlot::Roughness, packed, &|image| Picture::Channel(image, 1)),
            (TextureSlot::Metallic, packed.filter(|_| material.metallic > 0.0), &|image| {
                Picture::Channel(image, 2)
            }),
        ];
        for (slot, texture, picture) in maps {
            if let Some(texture) = texture {
                let file = self.embed(picture(texture.image));
                self.add_texture(id, &slot, &texture, &file);
            }
        }
        for missing in &material.passthrough.missing_textures {
            let file = self.add_file(missing.reference.clone(), None);
            self.add_texture(id, &missing.slot, &missing.sampling, &file);
        }
        id
    }

    fn embed(&mut self, picture: Picture) -> File {
        if let Some(file) = self.files.get(&picture) {
            return file.clone();
        }
        let (image, suffix) = match picture {
            Picture::Whole(image) => (self.images[image].clone(), ""),
            Picture::Channel(image, 1) => (self.images[image].channel(1), "_roughness"),
            Picture::Channel(image, channel) => (self.images[image].channel(channel), "_metallic"),
            Picture::Tinted(image, tint) => {
                (tinted(&self.images[image], tint.map(f32::from_bits).into()), "")
            }
        };
        let encoded = images::encode(&image);
        let stem = self.stems.unique(&format!("{}{suffix}", images::stem(&image)));
        let path = format!("{stem}.{}", encoded.format.extensions_str()[0]);
        let file = self.add_file(path, Some(encoded.bytes));
        self.files.insert(picture, file.clone());
        file
    }

    fn add_file(&mut self, path: String, content: Option<Arc<[u8]>>) -> File {
        let mut children = vec![
            record!("Type", "Clip"),
            record!("Filename", path.as_str()),
            record!("RelativeFilename", path.as_str()),
        ];
        children.extend(content.map(|bytes| record!("Content", bytes.to_vec())));
        File { video: self.objects.add(["Video", "Video", "Clip"], &path, children), path }
    }

    fn add_texture(
        &mut self,
        material: ObjectId,
        slot: &TextureSlot,
        texture: &Texture,
        file: &File,
    ) {
        let Some(property) = property_of(slot) else { return };
        let [wrap_u, wrap_v] = texture.wrap.map(|wrap| i32::from(wrap == Wrap::Clamp));
        // FBX's UVs start at the bottom left corner.
        let scale = texture.transform.scale;
        let offset =
            Vec2::new(texture.transform.offset.x, 1.0 - texture.transform.offset.y - scale.y);
        let properties = [
            record!("P", "UVSet", "KString", "", "", uv_set_name(texture.uv_set)),
            boolean("UseMaterial", true),
            choice("WrapModeU", wrap_u),
            choice("WrapModeV", wrap_v),
            numbers("Translation", "Vector", &offset.extend(0.0).as_dvec3().to_array()),
            numbers("Scaling", "Vector", &scale.extend(1.0).as_dvec3().to_array()),
        ];
        let children = [
            record!("Type", "TextureVideoClip"),
            record!("Version", 202),
            record!("Properties70").with(properties),
            record!("FileName", file.path.as_str()),
            record!("RelativeFilename", file.path.as_str()),
        ];
        let id = self.objects.add(["Texture", "Texture", ""], &file.path, children);
        self.objects.connect(file.video, id);
        self.objects.connect_to_property(id, material, property);
    }
}

/// An sRGB image times a linear colour.
fn tinted(image: &Image, tint: Vec3) -> Image {
    let mut pixels = image::RgbaImage::clone(&image.pixels);
    for pixel in pixels.pixels_mut() {
        let srgb = Vec4::from(pixel.0.map(f32::from)) / 255.0;
        let linear = srgb.truncate().map(images::linear_from_srgb) * tint;
        let codes = linear.map(images::srgb_from_linear).extend(srgb.w) * 255.0;
        pixel.0 = codes.round().to_array().map(|code| code as u8);
    }
    Image::new(&image.name, pixels)
}
