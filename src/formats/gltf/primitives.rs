//! Reads glTF meshes.

use glam::{Vec2, Vec3, Vec4};

use super::accessors::{self, AccessorView, LoadedDocument};
use super::schema::{self, Attributes, Primitive};
use super::{MAX_SETS, compression, entry, materials};
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::limits;
use crate::formats::source::{NO_MATERIAL, SourceFile};
use crate::mesh::{BlendShape, Influences, Mesh, Vertices, compact_indices};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

pub fn read_mesh(
    mesh: &schema::Mesh,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> Result<Mesh, Fault> {
    let mut all = Mesh::default();
    for primitive in &mesh.primitives {
        let mode = primitive.mode.unwrap_or(TRIANGLES);
        if !(TRIANGLES..=FAN).contains(&mode) || !primitive.attributes.contains_key("POSITION") {
            source.inputs.warn(
                Code::NonTriangleGeometry,
                match mode {
                    0 => "points are left out",
                    1..TRIANGLES => "lines are left out",
                    _ => "primitives with no positions or an unknown mode are left out",
                },
            );
            continue;
        }
        let mut own = read_primitive(primitive, mode, data, source)?;
        own.parts[0].material = match primitive.material {
            Some(index) => materials::with_variants(index, primitive, data, source)?,
            None => NO_MATERIAL,
        };
        if all.triangles.is_empty() {
            all = own;
        } else {
            let shapes = all.vertices.blend_shapes.len().max(primitive.targets.len());
            limits::MORPH_OFFSETS.check(shapes * (all.vertices.len() + own.vertices.len()))?;
            all.append(&own);
        }
    }
    Ok(all)
}

fn read_primitive(
    primitive: &Primitive,
    mode: u32,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> Result<Mesh, Fault> {
    let packing = primitive.extensions.draco.as_ref();
    let draco = packing
        .map(|packing| {
            compression::decode_draco(data.view(packing.buffer_view)?, data.decoding_limit)
        })
        .transpose()?;
    let array = |name: &str| {
        let Some(&index) = primitive.attributes.get(name) else { return Ok(None) };
        let id = packing.and_then(|packing| packing.attributes.get(name));
        let Some((mesh, &id)) = draco.as_ref().zip(id) else { return data.array(index).map(Some) };
        let accessor = entry(&data.document.accessors, index, "accessor")?;
        let attribute = mesh
            .attribute_by_unique_id(id)
            .ok_or_else(|| invalid!("its Draco data has no {name}"))?;
        let width = accessors::width(accessor)?;
        data.count_allocation(mesh.num_points(), 4 * width)?;
        Ok(Some(AccessorView::decoded(
            attribute.read_f32s(mesh.num_points(), width),
            width,
            accessor,
        )))
    };

    let positions = array("POSITION")?;
    let count = positions.as_ref().map_or(0, |positions| positions.count);
    limits::VERTICES.check(count)?;
    let mut triangles = match &draco {
        Some(mesh) => mesh.faces().iter().map(|face| face.map(|point| point.0)).collect(),
        None => read_triangles(primitive, mode, count, data, source)?,
    };
    if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
        return Err(invalid!("vertex index {index} is out of range: there are {count}"));
    }
    // Primitives often share one long vertex array, so only the rows in use are read.
    let rows = UsedVertices { used: compact_indices(&mut triangles, count), count, data };

    let mut vertices = Vertices {
        positions: rows.read(positions, Vec3::from_array)?,
        normals: rows.read(array("NORMAL")?, Vec3::from_array)?,
        tangents: rows.read(array("TANGENT")?, Vec4::from_array)?,
        ..Vertices::default()
    };
    // An optimizer may drop a set and leave the number of a later one as it was.
    for set in 0..MAX_SETS {
        if let Some(uvs) = array(&format!("TEXCOORD_{set}"))? {
            vertices.uv_sets.resize_with(set, || vec![Vec2::ZERO; rows.used.len()]);
            vertices.uv_sets.push(rows.read(Some(uvs), Vec2::from_array)?);
        }
        if let Some(colors) = array(&format!("COLOR_{set}"))? {
            vertices.color_sets.resize_with(set, || vec![Vec4::ONE; rows.used.len()]);
            vertices.color_sets.push(rows.read(Some(colors), Vec4::from_array)?);
        }
    }
    while let Some(joints) = array(&format!("JOINTS_{}", vertices.influence_sets.len()))?
        && let Some(weights) = array(&format!("WEIGHTS_{}", vertices.influence_sets.len()))?
    {
        let joints = rows.read(Some(joints), |four: [f32; 4]| four.map(|joint| joint as u16))?;
        let pairs = joints.into_iter().zip(rows.read(Some(weights), |four: [f32; 4]| four)?);
        vertices
            .influence_sets
            .push(pairs.map(|(joints, weights)| Influences { joints, weights }).collect());
    }
    limits::MORPH_OFFSETS.check(primitive.targets.len() * vertices.len())?;
    for (weight, target) in primitive.targets.iter().enumerate() {
        let offsets = |name: &str, base: usize| {
            let array = target.get(name).filter(|_| base > 0).map(|&index| data.array(index));
            rows.read(array.transpose()?, Vec3::from_array)
        };
        vertices.blend_shapes.push(BlendShape {
            node: 0,
            weight,
            positions: offsets("POSITION", vertices.len())?,
            normals: offsets("NORMAL", vertices.normals.len())?,
            tangents: offsets("TANGENT", vertices.tangents.len())?,
        });
        warn_of_unread(target, &Vertices::default(), "morph target attribute", source);
    }
    warn_of_unread(&primitive.attributes, &vertices, "vertex attribute", source);
    Ok(Mesh::new(vertices, triangles))
}

fn read_triangles(
    primitive: &Primitive,
    mode: u32,
    vertex_count: usize,
    data: &LoadedDocument,
    source: &mut SourceFile,
) -> Result<Vec<[u32; 3]>, Fault> {
    let array = primitive.indices.map(|index| data.array(index)).transpose()?;
    let length = array.as_ref().map_or(vertex_count, |array| array.count);
    let count = if mode == TRIANGLES { length / 3 } else { length.saturating_sub(2) };
    limits::TRIANGLES.check(count)?;
    data.count_allocation(count, 12)?;
    let indices = array.as_ref().map(AccessorView::indices).transpose()?;
    let vertex = |corner: usize| indices.as_ref().map_or(corner as u32, |index| index(corner));
    if mode == TRIANGLES && length % 3 != 0 {
        source
            .inputs
            .warn(Code::IncompleteFaces, "indices that make no whole triangle are left out");
    }
    let corners = |i: usize| match mode {
        STRIP => [i, i + 1 + i % 2, i + 2 - i % 2],
        FAN => [i + 1, i + 2, 0],
        _ => [3 * i, 3 * i + 1, 3 * i + 2],
    };
    Ok((0..count).map(|triangle| corners(triangle).map(vertex)).collect())
}

/// The vertices that a primitive uses, out of the `count` that each of its attributes must have.
struct UsedVertices<'a> {
    used: Vec<u32>,
    count: usize,
    data: &'a LoadedDocument<'a>,
}

impl UsedVertices<'_> {
    fn read<const N: usize, T>(
        &self,
        array: Option<AccessorView>,
        convert: impl Fn([f32; N]) -> T,
    ) -> Result<Vec<T>, Fault> {
        let Some(array) = array else { return Ok(Vec::new()) };
        if array.count < self.count || array.width < N.min(3) {
            return Err(invalid!("an attribute has fewer elements or components than it needs"));
        }
        self.data.count_allocation(self.used.len(), 4 * N)?;
        Ok(self.used.iter().map(|&row| convert(array.row(row as usize))).collect())
    }
}

fn warn_of_unread(attributes: &Attributes, read: &Vertices, what: &str, source: &mut SourceFile) {
    for name in attributes.keys() {
        let (kind, set) = name.split_once('_').unwrap_or((name, "0"));
        let sets = match kind {
            "POSITION" | "NORMAL" | "TANGENT" => 1,
            "TEXCOORD" => read.uv_sets.len(),
            "COLOR" => read.color_sets.len(),
            "JOINTS" | "WEIGHTS" => read.influence_sets.len(),
            _ => 0,
        };
        if !set.parse().is_ok_and(|set: usize| set < sets) {
            source
                .inputs
                .warn(Code::UnsupportedAttribute, format_args!("{what} {name} is left out"));
        }
    }
}
