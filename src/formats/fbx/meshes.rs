//! Reads FBX meshes, with their skin weights and blend shapes.

use glam::{DVec4, Vec2, Vec3};

use super::vector;
use crate::diagnostic::Code;
use crate::formats::error::{Fault, invalid};
use crate::formats::polygons::{FaceStyle, Polygons};
use crate::formats::source::{NO_MATERIAL, SourceFile};
use crate::formats::{images, limits};
use crate::mesh::{BlendShape, Influences, Mesh, Part, Vertices};

/// The most joints kept for a vertex. Engines take eight at most, and any further weights are
/// noise.
const MAX_INFLUENCES: usize = 8;

pub fn blend_channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    (&mesh.blend_deformers).into_iter().flat_map(|deformer| &deformer.channels)
}

pub fn read(
    mesh: &ufbx::Mesh,
    materials: &[usize],
    source: &mut SourceFile,
) -> Result<Mesh, Fault> {
    limits::TRIANGLES.check(mesh.num_triangles)?;
    limits::MORPH_OFFSETS.check(blend_channels(mesh).count() * mesh.num_indices)?;
    let mut polygons = Polygons::default();
    polygons.points.positions = mesh.vertices.iter().copied().map(vector).collect();
    polygons.points.influence_sets = influences(mesh, source);
    polygons.points.blend_shapes = blend_shapes(mesh, source);
    polygons.parts = materials
        .iter()
        .chain([&NO_MATERIAL])
        .map(|&material| Part { material, ..Part::default() })
        .collect();

    let mut corners = Vec::with_capacity(mesh.num_indices);
    for (index, face) in mesh.faces.iter().enumerate() {
        for corner in (face.index_begin as usize..).take(face.num_indices as usize) {
            let point = mesh
                .vertex_indices
                .get(corner)
                .filter(|&&point| (point as usize) < mesh.vertices.len());
            polygons
                .corner_points
                .push(*point.ok_or_else(|| invalid!("a vertex index is out of range"))?);
            corners.push(corner);
        }
        let part =
            mesh.face_material.get(index).map_or(0, |&slot| materials.len().min(slot as usize));
        let smoothing_group =
            mesh.face_smoothing.get(index).map_or(1, |&is_smooth| u32::from(is_smooth));
        polygons.end_face(FaceStyle { part, smoothing_group })?;
    }
    for (edge, &crease) in mesh.edges.iter().zip(&mesh.edge_crease) {
        if let [Some(&a), Some(&b)] =
            [edge.a, edge.b].map(|at| mesh.vertex_indices.get(at as usize))
        {
            // FBX holds a tenth of the sharpness.
            polygons.crease([a, b], 10.0 * crease as f32);
        }
    }
    polygons.corners = corner_attributes(mesh, &corners);
    Ok(polygons.into_mesh(source))
}

fn corner_attributes(mesh: &ufbx::Mesh, corners: &[usize]) -> Vertices {
    /// An attribute at each corner, or nothing if the mesh lacks it.
    macro_rules! by_corner {
        ($attribute:expr, $convert:expr) => {{
            let value = |&corner: &usize| {
                $attribute.values.get(*$attribute.indices.get(corner)? as usize).copied()
            };
            let corners = corners.iter().filter(|_| $attribute.exists);
            corners
                .map(|corner| value(corner).unwrap_or_default())
                .map($convert)
                .collect::<Vec<_>>()
        }};
    }
    let normals = by_corner!(mesh.vertex_normal, vector);
    let frames = by_corner!(mesh.vertex_tangent, vector)
        .into_iter()
        .zip(by_corner!(mesh.vertex_bitangent, vector));
    let tangents = frames.zip(&normals).map(|((tangent, bitangent), normal)| {
        tangent.extend(normal.cross(tangent).dot(bitangent).signum())
    });
    let uv = |uv: ufbx::Vec2| Vec2::new(uv.x as f32, 1.0 - uv.y as f32);
    let color = |c: ufbx::Vec4| {
        let srgb = DVec4::new(c.x, c.y, c.z, c.w).as_vec4();
        srgb.truncate().map(images::linear_from_srgb).extend(srgb.w)
    };
    Vertices {
        tangents: tangents.collect(),
        uv_sets: mesh
            .uv_sets
            .iter()
            .map(|set| by_corner!(set.vertex_uv, uv))
            .filter(|set| !set.is_empty())
            .collect(),
        color_sets: (mesh.color_sets.iter())
            .map(|set| by_corner!(set.vertex_color, color))
            .filter(|set| !set.is_empty())
            .collect(),
        normals,
        ..Vertices::default()
    }
}

fn influences(mesh: &ufbx::Mesh, source: &mut SourceFile) -> Vec<Vec<Influences>> {
    let Some(skin) = mesh.skin_deformers.first() else { return Vec::new() };
    source.inputs.warn_left_out(
        Code::UnsupportedDeformer,
        mesh.skin_deformers.len() - 1,
        "further skins of one mesh",
    );
    if skin.max_weights_per_vertex > MAX_INFLUENCES {
        source.inputs.warn(
            Code::TooManyInfluences,
            format_args!("vertices keep only their {MAX_INFLUENCES} heaviest joints"),
        );
    }
    let set_count = skin.max_weights_per_vertex.min(MAX_INFLUENCES).div_ceil(4);
    let mut sets = vec![vec![Influences::default(); mesh.vertices.len()]; set_count];
    for (point, own) in skin.vertices.iter().enumerate().take(mesh.vertices.len()) {
        // ufbx sorts a vertex's weights, heaviest first.
        let weights =
            skin.weights.iter().skip(own.weight_begin as usize).take(own.num_weights as usize);
        for (rank, weight) in weights.take(4 * set_count).enumerate() {
            let four = &mut sets[rank / 4][point];
            four.joints[rank % 4] = weight.cluster_index as u16;
            four.weights[rank % 4] = weight.weight as f32;
        }
    }
    sets
}

fn blend_shapes(mesh: &ufbx::Mesh, source: &mut SourceFile) -> Vec<BlendShape> {
    let shape = |(weight, channel): (usize, &ufbx::BlendChannel)| {
        if channel.keyframes.len() > 1 {
            source.inputs.warn(Code::UnsupportedDeformer, "in-between blend shapes are left out");
        }
        let mut positions = vec![Vec3::ZERO; mesh.vertices.len()];
        if let Some(target) = &channel.target_shape {
            for (&point, &offset) in target.offset_vertices.iter().zip(&target.position_offsets) {
                if let Some(own) = positions.get_mut(point as usize) {
                    *own = vector(offset);
                }
            }
        }
        BlendShape { weight, positions, ..BlendShape::default() }
    };
    blend_channels(mesh).enumerate().map(shape).collect()
}
