//! Reads MTL material libraries. No fault in one keeps the geometry from loading.

use std::path::Path;

use glam::{DVec3, Vec2, Vec3};
use image::ImageFormat;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Name, numbers, statement, words};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::error::{Fault, quoted};
use crate::formats::inputs;
use crate::formats::legacy_material::{LegacyMaterial, TextureFiles};
use crate::formats::source::{PLAIN_GREY, SourceFile};
use crate::mesh::{Material, MissingTexture, Texture, TextureSlot, UvTransform, Wrap};

struct Library {
    /// The library's folder, relative to the OBJ file. Its texture paths start from there.
    folder: String,
    /// Each material's name, and the lines that follow it.
    definitions: Vec<(Name, Vec<String>)>,
}

impl Library {
    fn parse(folder: String, bytes: &[u8]) -> Self {
        let mut definitions: Vec<(Name, Vec<String>)> = Vec::new();
        for line in inputs::lines(&inputs::without_byte_order_mark(bytes)) {
            let text = String::from_utf8_lossy(line);
            if statement(&text).0 == "newmtl" {
                definitions.push((Name::in_statement(line), Vec::new()));
            } else if let Some((_, lines)) = definitions.last_mut() {
                lines.push(text.into());
            }
        }
        Self { folder, definitions }
    }

    /// The files of all its textures, drawn or not.
    fn textures(&self) -> impl Iterator<Item = String> {
        let lines = self.definitions.iter().flat_map(|(_, lines)| lines);
        let maps = lines.map(|line| statement(line)).filter(|(keyword, _)| is_map(keyword));
        maps.map(|(_, rest)| texture_path(&self.folder, map_options(rest).1))
    }
}

fn is_map(keyword: &str) -> bool {
    let keyword = keyword.to_lowercase();
    keyword.starts_with("map_") || matches!(&*keyword, "bump" | "norm" | "disp" | "refl" | "decal")
}

fn texture_path(folder: &str, file: &str) -> String {
    Path::new(folder).join(file.replace('\\', "/")).display().to_string()
}

/// Adds the materials that are `used`, in that order, and returns their indices by name.
pub fn add_materials<'a>(
    references: &[String],
    used: impl Iterator<Item = &'a Name>,
    source: &mut SourceFile,
) -> FxHashMap<&'a Name, usize> {
    let mut seen = FxHashSet::default();
    let references = references.iter().filter(|&reference| seen.insert(reference));
    let libraries: Vec<_> = references.flat_map(|line| read_libraries(line, source)).collect();
    let mut definitions = FxHashMap::default();
    for library in &libraries {
        for (name, lines) in &library.definitions {
            definitions.entry(name).or_insert((&library.folder, lines));
        }
    }
    for texture in libraries.iter().flat_map(Library::textures).collect::<FxHashSet<_>>() {
        source.inputs.note_unused_texture(&texture);
    }

    let mut added = FxHashMap::default();
    let mut files = TextureFiles::default();
    for key in used.filter(|name| !name.is_empty()) {
        if added.contains_key(key) {
            continue;
        }
        let name = &*key.text();
        let mut legacy = LegacyMaterial::default();
        legacy.material.name = name.into();
        // An undefined material keeps its name and slot, which an engine fills in later.
        legacy.material.base_color = Vec3::splat(PLAIN_GREY).extend(1.0);
        match definitions.get(key) {
            Some((folder, lines)) => {
                let statements: Vec<_> = lines.iter().map(|line| statement(line)).collect();
                define(&mut legacy, &statements, folder, &mut files, source)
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
        added.insert(key, legacy.add_to(source));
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
        let bytes = bytes.map_err(warn).ok()?;
        let folder = Path::new(&name).parent().filter(|folder| folder.is_relative());
        Some(Library::parse(folder.unwrap_or(Path::new("")).to_string_lossy().into(), &bytes))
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
            let wanted = MissingTexture { slot, reference: texture_path(folder, file), sampling };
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
                other => return Ok(!is_map(other)),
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
            && (arguments.is_empty() || inputs::number(word).is_ok())
        {
            arguments.push(word);
            rest = after;
        }
        let vector = |default: Vec2| {
            let value = |axis: usize| {
                Some(inputs::number(arguments.get(axis)?).ok()? as f32).filter(|v| v.is_finite())
            };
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
    (Texture { transform, wrap: [wrap; 2], ..Texture::default() }, file_name(text))
}

/// A file's name without quotes and any comment. 3ds Max puts `#` in names, so one begins a comment
/// only after an image's extension.
fn file_name(text: &str) -> &str {
    let before_comments = text.match_indices('#').map(|(at, _)| &text[..at]);
    let mut names = before_comments.map(|name| name.trim_end().trim_matches('"'));
    names.find(|name| ImageFormat::from_path(name).is_ok()).unwrap_or(text.trim_matches('"'))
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
