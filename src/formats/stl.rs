//! STL, binary and ASCII.

use std::path::Path;

use glam::{DVec3, Vec3};

use super::error::{Fault, invalid};
use super::features::Feature;
use super::flatten;
use super::source::{NO_MATERIAL, SourceFile};
use super::{WriteError, inputs, legacy_material, limits};
use crate::diagnostic::Code;
use crate::mesh::weld::position_key;
use crate::mesh::{Mesh, Model, Vertices};

pub const SUPPORTED_FEATURES: &[Feature] = &[];

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn read(bytes: &[u8], source: &mut SourceFile) -> Result<(), Fault> {
    let corners = if is_text(bytes) {
        source.narrow_positions(&read_text(&inputs::without_byte_order_mark(bytes))?)
    } else {
        read_binary(bytes, source)?
    };
    let (points, firsts) = flatten::number_distinct(corners.iter().copied().map(position_key));
    let vertices = Vertices::from_positions(firsts.into_iter().map(|c| corners[c]).collect());
    let mut mesh = Mesh::new(vertices, points.as_chunks().0.to_vec());
    mesh.parts[0].material = NO_MATERIAL;
    source.add_named_mesh(&source.inputs.model_name(), mesh)?;
    legacy_material::infer_material_flags(source);
    Ok(())
}

/// Whether an STL file is ASCII. Binary files may begin with `solid` too, but the top byte of their
/// count is nearly always 0.
fn is_text(bytes: &[u8]) -> bool {
    let start = inputs::text(&bytes[..bytes.len().min(2 * HEADER_BYTES)]).to_ascii_lowercase();
    let fits_count =
        facet_count(bytes).is_some_and(|n| bytes.len() == HEADER_BYTES + n * FACET_BYTES);
    start.trim_start().starts_with("solid") && !start.contains('\0') && !fits_count
}

fn facet_count(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(..HEADER_BYTES)?.last_chunk()?) as usize)
}

fn read_binary(bytes: &[u8], source: &mut SourceFile) -> Result<Vec<Vec3>, Fault> {
    let count =
        facet_count(bytes).ok_or_else(|| Fault::Truncated("it ends within its header".into()))?;
    let (facets, _) = bytes[HEADER_BYTES..].as_chunks::<FACET_BYTES>();
    if facets.len() < count {
        let held = facets.len();
        return Err(Fault::Truncated(format!(
            "its header claims {count} triangles, but it holds {held}"
        )));
    }
    limits::TRIANGLES.check(count)?;
    source.inputs.warn_left_out(
        Code::TrailingData,
        facets.len() - count,
        "triangles past the count in the header",
    );
    let facets = &facets[..count];
    if facets.iter().any(|facet| facet[48..] != facets[0][48..]) {
        source.inputs.warn(
            Code::UnsupportedAttribute,
            "the colours of facets are left out, since STL has no standard for them",
        );
    }
    let corners = |facet: &[u8; FACET_BYTES]| {
        let (words, _) = facet.as_chunks::<4>();
        [3, 6, 9]
            .map(|first| Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(words[first + axis]))))
    };
    Ok(facets.iter().flat_map(corners).collect())
}

fn read_text(text: &[u8]) -> Result<Vec<DVec3>, Fault> {
    let mut corners = Vec::new();
    let mut outline = Vec::new();
    let mut is_open = false;
    for (number, line) in (1..).zip(inputs::lines(text)) {
        let line = String::from_utf8_lossy(line);
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            if is("solid") || is("endsolid") {
                is_open = is("solid");
                break;
            } else if is("vertex") {
                let mut coordinate = || {
                    let word = words.next().unwrap_or_default();
                    inputs::number(word).map_err(|fault| fault.at(format_args!("line {number}")))
                };
                outline.push(DVec3::new(coordinate()?, coordinate()?, coordinate()?));
            } else if is("endloop") {
                if outline.len() != 3 {
                    return Err(invalid!(
                        "line {number}: a facet has {} vertices, not 3",
                        outline.len()
                    ));
                }
                corners.append(&mut outline);
                limits::TRIANGLES.check(corners.len() / 3)?;
            }
        }
    }
    if is_open {
        return Err(Fault::Truncated("it has no `endsolid`".into()));
    }
    Ok(corners)
}

pub fn write(path: &Path, model: &Model) -> Result<(), WriteError> {
    flatten::write_flattened(path, model, |out, mesh| {
        write!(out, "{:80}", "Binary STL from lodscope")?;
        out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
        for &triangle in &mesh.triangles {
            let corners @ [a, b, c] = mesh.corners(triangle);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let placed = corners.map(|corner| (corner.as_dvec3() + model.origin).as_vec3());
            for value in [normal].iter().chain(&placed).flat_map(Vec3::to_array) {
                out.write_all(&value.to_le_bytes())?;
            }
            out.write_all(&[0, 0])?;
        }
        Ok(())
    })
}
