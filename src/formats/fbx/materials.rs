//! Reads FBX materials, which ufbx has brought from each tool's shaders to one set of maps.

use glam::{DVec3, Vec2, Vec3};
use ufbx::MaterialMap;

use super::vector;
use crate::diagnostic::Code;
use crate::formats::legacy_material::{LegacyMaterial, TextureFiles};
use crate::formats::source::{PLAIN_GREY, SourceFile};
use crate::mesh::{Material, MissingTexture, Texture, TextureSlot, UvTransform, Wrap};

/// Adds every material, so that each has its `typed_id` as its index.
pub fn read(scene: &ufbx::Scene, source: &mut SourceFile) {
    let mut files = TextureFiles::default();
    for own in &scene.materials {
        let pbr = &own.pbr;
        let fbx = &own.fbx;
        let mut drawn = Vec::new();
        let mut missing = Vec::new();
        let mut map = |slot, maps: &[&MaterialMap]| {
            let texture = maps.iter().find_map(|map| map.texture.as_ref())?;
            drawn.push(texture.element.typed_id);
            let (wanted, embedded) = describe(texture, slot, scene)?;
            files.texture(wanted, embedded, &mut missing, source)
        };
        // lodscope writes metalness and roughness in the Phong slots that Blender uses for them. In
        // other Phong materials, the second is a gloss map.
        let is_ours = scene.metadata.creator.starts_with("lodscope");
        let metalness = if is_ours { &fbx.reflection_factor } else { &pbr.metalness };
        let has_roughness = is_ours || own.features.pbr.enabled;
        let material = Material {
            name: own.element.name.to_string(),
            base_color: (color(&pbr.base_color, PLAIN_GREY) * number(&pbr.base_factor, 1.0))
                .min(Vec3::ONE)
                .extend(opacity(own)),
            base_color_map: map(TextureSlot::BaseColor, &[&pbr.base_color, &fbx.diffuse_color]),
            metallic: number(metalness, 0.0),
            roughness: number(&pbr.roughness, Material::default().roughness),
            normal_map: map(TextureSlot::Normal, &[&pbr.normal_map, &fbx.normal_map]),
            occlusion_map: map(TextureSlot::Occlusion, &[&pbr.ambient_occlusion]),
            emissive: color(&pbr.emission_color, 0.0) * color(&pbr.emission_factor, 1.0).x,
            emissive_map: map(TextureSlot::Emissive, &[&pbr.emission_color]),
            double_sided: own.features.double_sided.enabled,
            ..Material::default()
        };
        let opacities = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        let roughnesses = [&pbr.roughness, &fbx.specular_exponent];
        let mut legacy = LegacyMaterial {
            material,
            opacity_map: map(TextureSlot::Opacity, &opacities),
            roughness_map: has_roughness
                .then(|| map(TextureSlot::Roughness, &roughnesses))
                .flatten(),
            metallic_map: map(TextureSlot::Metallic, &[metalness]),
            bump_map: map(TextureSlot::Normal, &[&fbx.bump]),
        };
        legacy.material.passthrough.missing_textures = missing;
        for other in
            own.textures.iter().filter(|other| !drawn.contains(&other.texture.element.typed_id))
        {
            if let Some((unused, None)) = describe(&other.texture, TextureSlot::BaseColor, scene) {
                source.inputs.note_unused_texture(&unused.reference);
            }
            source.inputs.warn(
                Code::UnsupportedTexture,
                format_args!("{} textures are left out", other.material_prop),
            );
        }
        legacy.add_to(source);
    }
}

fn color(slot: &MaterialMap, default: f32) -> Vec3 {
    let value = DVec3::new(slot.value_vec4.x, slot.value_vec4.y, slot.value_vec4.z).as_vec3();
    if slot.has_value && value.is_finite() { value.max(Vec3::ZERO) } else { Vec3::splat(default) }
}

fn number(slot: &MaterialMap, default: f32) -> f32 {
    color(slot, default).x.min(1.0)
}

/// A material's opacity. Lambert and Phong materials state a transparency instead, as a factor
/// times a colour.
fn opacity(material: &ufbx::Material) -> f32 {
    let fbx = &material.fbx;
    let transparency = number(&fbx.transparency_factor, 0.0)
        * color(&fbx.transparency_color, 1.0).element_sum()
        / 3.0;
    number(&material.pbr.opacity, 1.0 - transparency)
}

/// The file of a texture and how it is sampled, and the file's content if that is embedded.
fn describe<'a>(
    texture: &'a ufbx::Texture,
    slot: TextureSlot,
    scene: &'a ufbx::Scene,
) -> Option<(MissingTexture, Option<&'a [u8]>)> {
    // A layered or shader texture leads to the files that it is made of.
    let file = texture.file_textures.first().map_or(texture, |file| file);
    let names = [&file.relative_filename, &file.absolute_filename, &file.element.name];
    let name = names.into_iter().find(|name| !name.is_empty())?;
    // Of several textures that share an embedded file, only one carries it.
    let shared = scene.texture_files.get(file.file_index as usize).filter(|_| file.has_file);
    let embedded = [&file.content]
        .into_iter()
        .chain(shared.map(|shared| &shared.content))
        .find(|bytes| !bytes.is_empty());

    let named_set =
        |mesh: &ufbx::Mesh| mesh.uv_sets.iter().position(|set| *set.name == *file.uv_set);
    let own = file.uv_transform;
    let angle = 2.0 * own.rotation.z.atan2(own.rotation.w) as f32;
    let [offset, scale]: [Vec2; 2] = [own.translation, own.scale].map(|v| vector(v).truncate());
    let is_transformed = file.has_uv_transform && (offset + scale + angle).is_finite();
    let sampling = Texture {
        uv_set: (&scene.meshes).into_iter().find_map(named_set).unwrap_or(0),
        transform: if is_transformed {
            UvTransform::from_bottom_left(offset, angle, scale)
        } else {
            UvTransform::default()
        },
        wrap: [file.wrap_u, file.wrap_v]
            .map(|mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat }),
        ..Texture::default()
    };
    let wanted = MissingTexture { slot, reference: name.to_string(), sampling };
    Some((wanted, embedded.map(|bytes| &bytes[..])))
}
