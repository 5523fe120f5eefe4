//! Writes binary PLY. UVs go with the faces, so that seams do not open the surface.

use std::io::{self, Write};
use std::path::Path;

use glam::DVec3;

use crate::formats::WriteError;
use crate::formats::features::Feature;
use crate::formats::flatten;
use crate::mesh::{Mesh, Model};

pub const SUPPORTED_FEATURES: &[Feature] =
    &[Feature::Normals, Feature::Uvs, Feature::Colors, Feature::ColorAlpha, Feature::FarOrigin];

pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    flatten::write_flattened(path, model, |out, mesh| write_mesh(out, mesh, model.origin))
}

fn write_mesh(out: &mut dyn Write, mesh: &Mesh, origin: DVec3) -> io::Result<()> {
    let vertices = &mesh.vertices;
    let welded = flatten::weld_points(vertices);
    let normals = flatten::point_normals(vertices, &welded);
    let (points, firsts) = welded;
    let uvs = vertices.uv_sets.first();
    let is_far = origin != DVec3::ZERO;

    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", firsts.len())?;
    let properties = [
        (true, if is_far { "double" } else { "float" }, &["x", "y", "z"][..]),
        (normals.is_some(), "float", &["nx", "ny", "nz"]),
        (!vertices.color_sets.is_empty(), "uchar", &["red", "green", "blue", "alpha"]),
    ];
    for (_, kind, names) in properties.into_iter().filter(|(is_present, ..)| *is_present) {
        for name in names {
            writeln!(out, "property {kind} {name}")?;
        }
    }
    writeln!(out, "element face {}\nproperty list uchar int vertex_indices", mesh.triangles.len())?;
    if uvs.is_some() {
        writeln!(out, "property list uchar float texcoord")?;
    }
    writeln!(out, "end_header")?;

    let mut record = Vec::new();
    for (point, vertex) in firsts.into_iter().enumerate() {
        record.clear();
        let position = vertices.positions[vertex];
        if is_far {
            record.extend(
                (position.as_dvec3() + origin).to_array().map(f64::to_le_bytes).as_flattened(),
            );
        } else {
            record.extend(position.to_array().map(f32::to_le_bytes).as_flattened());
        }
        if let Some(normals) = &normals {
            record.extend(normals[point].to_array().map(f32::to_le_bytes).as_flattened());
        }
        record.extend(flatten::srgb_bytes(vertices, vertex).iter().flatten());
        out.write_all(&record)?;
    }
    for triangle in &mesh.triangles {
        record.clear();
        record.push(3);
        record.extend(triangle.map(|vertex| points[vertex as usize].to_le_bytes()).as_flattened());
        if let Some(uvs) = uvs {
            record.push(6);
            let corners = triangle.iter().map(|&vertex| uvs[vertex as usize]);
            record.extend(corners.flat_map(|uv| [uv.x, 1.0 - uv.y]).flat_map(f32::to_le_bytes));
        }
        out.write_all(&record)?;
    }
    Ok(())
}
