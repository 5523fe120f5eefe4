//! Writes OBJ, with an MTL file and textures beside it if the model has materials.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::formats::features::Feature;
use crate::formats::flatten::{self, number_distinct};
use crate::formats::{WriteError, images, refuse_overwriting, safe_file_name, write_atomically};
use crate::mesh::weld::position_key;
use crate::mesh::{Alpha, EncodedImage, Mesh, Model, Texture, TextureSlot, UvTransform};

pub const SUPPORTED_FEATURES: &[Feature] = &[
    Feature::Normals,
    Feature::SplitNormals,
    Feature::Uvs,
    Feature::Colors,
    Feature::Materials,
    Feature::FarOrigin,
];

pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    let stem = safe_file_name(&path.file_stem().unwrap_or_default().to_string_lossy());
    let names = material_names(model);
    let library = model.materials.iter().any(flatten::is_authored).then(|| format!("{stem}.mtl"));
    if let Some(library) = &library {
        let mut files = BTreeMap::new();
        let text = describe_materials(model, &names, &stem, &mut files);
        files.insert(library.clone(), text.into_bytes().into());
        for name in files.keys() {
            refuse_overwriting(&path.with_file_name(name), &model.files)?;
        }
        for (name, bytes) in files {
            write_atomically(&path.with_file_name(name), |out| out.write_all(&bytes))?;
        }
    }
    flatten::write_flattened(path, model, |out, mesh| {
        if let Some(library) = &library {
            writeln!(out, "mtllib {library}")?;
        }
        write_mesh(out, mesh, model, library.as_ref().map(|_| &names[..]))
    })
}

fn write_mesh(
    out: &mut dyn Write,
    mesh: &Mesh,
    model: &Model,
    materials: Option<&[String]>,
) -> io::Result<()> {
    let vertices = &mesh.vertices;
    let (points, firsts) = flatten::weld_points(vertices);
    for vertex in firsts {
        let position = vertices.positions[vertex];
        if model.origin == DVec3::ZERO {
            write!(out, "v {} {} {}", position.x, position.y, position.z)?;
        } else {
            let DVec3 { x, y, z } = position.as_dvec3() + model.origin;
            write!(out, "v {x} {y} {z}")?;
        }
        if let Some(bytes) = flatten::srgb_bytes(vertices, vertex) {
            for &byte in &bytes[..3] {
                write!(out, " {:.4}", f32::from(byte) / 255.0)?;
            }
        }
        writeln!(out)?;
    }
    let uvs = base_color_uvs(mesh, model);
    let (uv_numbers, firsts) = number_distinct(uvs.iter().map(|uv| position_key(uv.extend(0.0))));
    for vertex in firsts {
        writeln!(out, "vt {} {}", uvs[vertex].x, 1.0 - uvs[vertex].y)?;
    }
    let (normal_numbers, firsts) =
        number_distinct(vertices.normals.iter().copied().map(position_key));
    for Vec3 { x, y, z } in firsts.into_iter().map(|vertex| vertices.normals[vertex]) {
        writeln!(out, "vn {x} {y} {z}")?;
    }

    let mut node = None;
    for (index, part) in mesh.parts.iter().enumerate() {
        if index == 0 || part.node != node {
            node = part.node;
            let name = node.map(|node| &model.rig.nodes[node].name).filter(|name| !name.is_empty());
            writeln!(out, "o {}", plain_name(name.unwrap_or(&model.name)))?;
        }
        if let Some(names) = materials {
            writeln!(out, "usemtl {}", names[part.material])?;
        }
        if vertices.normals.is_empty() {
            writeln!(out, "s off")?;
        }
        for triangle in &mesh.triangles[part.triangles.clone()] {
            let corners = triangle.map(|vertex| vertex as usize);
            let is_smooth =
                corners.iter().all(|&v| vertices.normals.get(v).is_some_and(|&n| n != Vec3::ZERO));
            write!(out, "f")?;
            for vertex in corners {
                write!(out, " {}", points[vertex] + 1)?;
                match (uv_numbers.get(vertex), normal_numbers.get(vertex).filter(|_| is_smooth)) {
                    (Some(uv), Some(normal)) => write!(out, "/{}/{}", uv + 1, normal + 1)?,
                    (Some(uv), None) => write!(out, "/{}", uv + 1)?,
                    (None, Some(normal)) => write!(out, "//{}", normal + 1)?,
                    (None, None) => {}
                }
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

/// The UVs at which each vertex samples its colour map. OBJ has one UV set and no portable way to
/// transform it.
fn base_color_uvs(mesh: &Mesh, model: &Model) -> Vec<glam::Vec2> {
    let sets = &mesh.vertices.uv_sets;
    let mut uvs = sets.first().cloned().unwrap_or_default();
    for part in &mesh.parts {
        let Texture { uv_set, transform, .. } =
            model.materials[part.material].base_color_map.unwrap_or_default();
        if let Some(own) =
            sets.get(uv_set).filter(|_| (uv_set, transform) != (0, UvTransform::default()))
        {
            let matrix = transform.matrix();
            for &vertex in mesh.triangles[part.triangles.clone()].as_flattened() {
                uvs[vertex as usize] = matrix.transform_point2(own[vertex as usize]);
            }
        }
    }
    uvs
}

/// A name that stays on its line, and that no reader takes for a comment or a continuation.
fn plain_name(name: &str) -> String {
    name.replace(char::is_control, " ").trim().replace([' ', '#', '\\'], "_")
}

fn material_names(model: &Model) -> Vec<String> {
    let mut taken = rustc_hash::FxHashSet::default();
    let unique = |(index, material): (usize, &crate::mesh::Material)| {
        let mut name = plain_name(&material.name);
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{name}_{index}");
        }
        name
    };
    model.materials.iter().enumerate().map(unique).collect()
}

/// The MTL text. The textures that it names are added to `files`.
fn describe_materials(
    model: &Model,
    names: &[String],
    stem: &str,
    files: &mut BTreeMap<String, Arc<[u8]>>,
) -> String {
    let mut text = String::new();
    for (material, name) in model.materials.iter().zip(names) {
        let [r, g, b, alpha] = material.base_color.to_array();
        let [er, eg, eb] = material.emissive.to_array();
        let alpha = if material.alpha == Alpha::Blend { alpha } else { 1.0 };
        let exponent = (2.0 / material.roughness.powi(4) - 2.0).min(1000.0);
        let roughness = material.roughness;
        let metallic = material.metallic;
        let _ = writeln!(text, "newmtl {name}\nKd {r} {g} {b}\nKe {er} {eg} {eb}\nd {alpha}");
        let _ = writeln!(text, "Ns {exponent}\nPr {roughness}\nPm {metallic}");
        let opacity_map = material.base_color_map.filter(|_| material.alpha != Alpha::Opaque);
        let maps = [
            ("map_Kd", material.base_color_map, None),
            ("map_d", opacity_map, None),
            ("map_Ke", material.emissive_map, None),
            ("map_Bump", material.normal_map, None),
            ("map_Pr", material.metallic_roughness_map, Some(1)),
            ("map_Pm", material.metallic_roughness_map, Some(2)),
        ];
        for (keyword, map, channel) in maps {
            let Some(Texture { image, .. }) = map else { continue };
            let whole = &model.images[image];
            let EncodedImage { format, bytes } =
                images::encode(&channel.map_or(whole.clone(), |channel| whole.channel(channel)));
            let suffix = channel.map_or("", |_| &keyword[3..]);
            let file = format!("{stem}_{image}{suffix}.{}", format.extensions_str()[0]);
            let _ = writeln!(text, "{keyword} {file}");
            files.insert(file, bytes);
        }
        for missing in &material.passthrough.missing_textures {
            let keyword = match missing.slot {
                TextureSlot::BaseColor => "map_Kd",
                TextureSlot::Opacity => "map_d",
                TextureSlot::Emissive => "map_Ke",
                TextureSlot::Normal => "map_Bump",
                TextureSlot::Roughness => "map_Pr",
                TextureSlot::Metallic => "map_Pm",
                _ => continue,
            };
            let reference = missing.reference.replace(char::is_control, " ");
            let _ = writeln!(text, "{keyword} {reference}");
        }
        text.push('\n');
    }
    text
}
