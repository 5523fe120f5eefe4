//! Reads MTL material libraries. No fault in one keeps the geometry from loading.

use std::path::Path;

use glam::{DVec3, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{numbers, statement, words};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::error::{Fault, quoted};
use crate::formats::inputs;
use crate::formats::legacy_material::{LegacyMaterial, TextureFiles};
use crate::formats::source::{PLAIN_GREY, SourceFile};
use crate::mesh::{Material, MissingTexture, Texture, TextureSlot, UvTransform, Wrap};

struct Library {
    /// The library's folder, relative to the OBJ file. Its texture paths start from there.
    folder: String,
    text: String,
}

/// Adds the materials that are `used`, in that order, and returns their indices by name.
pub fn add_materials<'a>(
    references: &[String],
    used: impl Iterator<Item = &'a str>,
    source: &mut SourceFile,
) -> FxHashMap<&'a str, usize> {
    let mut seen = FxHashSet::default();
    let references = references.iter().filter(|&reference| seen.insert(reference));
    let libraries: Vec<_> = references.flat_map(|line| read_libraries(line, source)).collect();
    let mut definitions = FxHashMap::default();
    for library in &libraries {
        let statements: Vec<_> = inputs::lines(&library.text).map(statement).collect();
        for own in statements.chunk_by(|_, (keyword, _)| *keyword != "newmtl") {
            if let [("newmtl", name), rest @ ..] = own {
                definitions.entry(*name).or_insert((library.folder.as_str(), rest.to_vec()));
            }
        }
    }

    let mut added = FxHashMap::default();
    let mut files = TextureFiles::default();
    for name in used.filter(|name| !name.is_empty()) {
        if added.contains_key(name) {
            continue;
        }
        let mut legacy = LegacyMaterial::default();
        legacy.material.name = name.into();
        // An undefined material keeps its name and slot, which an engine fills in later.
        legacy.material.base_color = Vec3::splat(PLAIN_GREY).extend(1.0);
        match definitions.get(name) {
            Some((folder, statements)) => {
                define(&mut legacy, statements, folder, &mut files, source)
            }
            // Blender writes these names for no material.
            None if matches!(name, "None" | "(null)") => continue,
            None if libraries.is_empty() && !seen.is_empty() => {}
            None => {
                let message = format!("material {} is not defined", quoted(name));
                source
                    .inputs
                    .record(Diagnostic::new(Code::UndefinedMaterial, message).material(name))
            }
        }
        added.insert(name, legacy.add_to(source));
    }
    added
}

/// Reads the libraries of one `mtllib` line, which names several files, or one file with spaces in
/// its name.
fn read_libraries(line: &str, source: &mut SourceFile) -> Vec<Library> {
    let is_list = words(line).all(|word| word.to_lowercase().ends_with(".mtl"));
    let names = if is_list { words(line).collect() } else { vec![line] };
    let mut read = |name: &str| {
        let name = name.trim_matches('"').replace('\\', "/");
        let bytes = source.inputs.locate_texture(&name).and_then(|path| source.inputs.read(&path));
        let warn = |fault| {
            source.inputs.warn(
                Code::UnreadableMaterialLibrary,
                format_args!("material library {} is left out: {fault}", quoted(&name)),
            )
        };
        let text = inputs::text(&bytes.map_err(warn).ok()?).into_owned();
        let folder = Path::new(&name).parent().filter(|folder| folder.is_relative());
        Some(Library { folder: folder.unwrap_or(Path::new("")).to_string_lossy().into(), text })
    };
    names.into_iter().filter_map(&mut read).collect()
}

fn define(
    legacy: &mut LegacyMaterial,
    statements: &[(&str, &str)],
    folder: &str,
    files: &mut TextureFiles,
    source: &mut SourceFile,
) {
    let states =
        |wanted: &str| statements.iter().any(|(keyword, _)| keyword.eq_ignore_ascii_case(wanted));
    let mut is_matte = false;
    for &(keyword, rest) in statements {
        let material = &mut legacy.material;
        let fraction = || number(rest).map(|value| value.clamp(0.0, 1.0));
        let mut map = |slot, material: &mut Material| {
            let (sampling, file) = map_options(rest);
            let path = Path::new(folder).join(file.replace('\\', "/"));
            let wanted = MissingTexture { slot, reference: path.display().to_string(), sampling };
            files.texture(wanted, None, &mut material.passthrough.missing_textures, source)
        };
        let mut apply = || {
            match keyword.to_lowercase().as_str() {
                "kd" => {
                    material.base_color = color(rest)?.min(Vec3::ONE).extend(material.base_color.w)
                }
                "ke" => material.emissive = color(rest)?,
                "ks" => is_matte = color(rest)? == Vec3::ZERO,
                "d" => material.base_color.w = fraction()?,
                "tr" if !states("d") => material.base_color.w = 1.0 - fraction()?,
                // The GGX lobe that is as wide as this Blinn-Phong exponent's.
                "ns" if !states("pr") => {
                    material.roughness = (2.0 / (number(rest)?.max(0.0) + 2.0)).powf(0.25)
                }
                "pr" => material.roughness = fraction()?,
                "pm" => material.metallic = fraction()?,
                "map_kd" => material.base_color_map = map(TextureSlot::BaseColor, material),
                "map_ke" => material.emissive_map = map(TextureSlot::Emissive, material),
                "norm" | "map_kn" => material.normal_map = map(TextureSlot::Normal, material),
                "bump" | "map_bump" => legacy.bump_map = map(TextureSlot::Normal, material),
                "map_d" => legacy.opacity_map = map(TextureSlot::Opacity, material),
                "map_pr" => legacy.roughness_map = map(TextureSlot::Roughness, material),
                "map_pm" => legacy.metallic_map = map(TextureSlot::Metallic, material),
                // The ambient map is nearly always the colour map again.
                "map_ka" => {}
                other => {
                    return Ok(!other.starts_with("map_") && other != "disp" && other != "refl");
                }
            }
            Ok::<_, Fault>(true)
        };
        match apply() {
            Ok(true) => {}
            Ok(false) => source.inputs.warn(
                Code::UnsupportedTexture,
                format_args!("{} textures are left out", quoted(keyword)),
            ),
            Err(fault) => {
                let name = quoted(&legacy.material.name);
                let message = format!("{keyword} of material {name} is ignored: {fault}");
                source.inputs.record(
                    Diagnostic::new(Code::InvalidMaterialProperty, message)
                        .material(&legacy.material.name),
                );
            }
        }
    }
    if is_matte && !states("pr") {
        legacy.material.roughness = 1.0;
    }
}

fn number(text: &str) -> Result<f32, Fault> {
    color(text).map(|grey| grey.x)
}

/// Parses a colour, of which a single number is a grey. NaN counts as 0.
fn color(text: &str) -> Result<Vec3, Fault> {
    let (values, count) = numbers::<3>(text, 1)?;
    let color = if count == 3 { DVec3::from(values) } else { DVec3::splat(values[0]) };
    Ok(color.as_vec3().map(|value| if value.is_finite() { value.max(0.0) } else { 0.0 }))
}

/// Splits `-s 2 2 -clamp on old wall.png` into its options and its file.
fn map_options(mut text: &str) -> (Texture, &str) {
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut wrap = Wrap::Repeat;
    while let (option, mut rest) = statement(text)
        && option.starts_with('-')
        && !rest.is_empty()
    {
        let max = match option {
            "-s" | "-o" | "-t" => 3,
            "-mm" => 2,
            _ => 1,
        };
        let mut arguments = Vec::new();
        while let (word, after) = statement(rest)
            && !after.is_empty()
            && arguments.len() < max
            && (arguments.is_empty() || word.parse::<f32>().is_ok())
        {
            arguments.push(word);
            rest = after;
        }
        let vector = |default: Vec2| {
            let value =
                |axis: usize| arguments.get(axis)?.parse().ok().filter(|v: &f32| v.is_finite());
            Vec2::from([0, 1].map(|axis| value(axis).unwrap_or(default[axis])))
        };
        match option {
            "-s" => scale = vector(Vec2::ONE),
            "-o" => offset = vector(Vec2::ZERO),
            "-clamp" if arguments == ["on"] => wrap = Wrap::Clamp,
            _ => {}
        }
        text = rest;
    }
    let transform = UvTransform::from_bottom_left(offset, 0.0, scale);
    (Texture { transform, wrap: [wrap; 2], ..Texture::default() }, text.trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_end_where_a_file_name_with_spaces_begins() {
        let (texture, file) = map_options("-bm 0.5 -s 2 4 -clamp on old wall 2.png");
        assert_eq!(file, "old wall 2.png");
        assert_eq!(texture.wrap, [Wrap::Clamp; 2]);
        // The image's bottom left corner stays put.
        assert_eq!(texture.transform.matrix().transform_point2(Vec2::Y), Vec2::Y);
        assert_eq!(texture.transform.scale, Vec2::new(2.0, 4.0));
    }
}
