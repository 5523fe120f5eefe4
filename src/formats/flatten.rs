//! Flattens a model into one mesh for OBJ, PLY and STL, and lists what those formats lose.

use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;

use glam::{Vec3, Vec4};

use super::error::Fault;
use super::source::DEFAULT_MATERIAL;
use super::{WriteError, images, limits, write_atomically};
use crate::mesh::weld::{Renumbering, first_occurrences, position_key};
use crate::mesh::{Material, Mesh, Model, Texture, UvTransform, Vertices, Wrap};

/// Level 0 of every placement, unposed, in the model's space.
pub fn flatten(model: &Model) -> Result<Mesh, Fault> {
    let meshes = || model.placements.iter().map(|p| (&model.objects[p.object].levels[0], p));
    limits::TRIANGLES.check(meshes().map(|(mesh, _)| mesh.triangles.len()).sum::<usize>())?;
    let mut all = Mesh::default();
    for (mesh, placement) in meshes() {
        let mut copy = Mesh::clone(mesh);
        copy.vertices.influence_sets.clear();
        copy.vertices.blend_shapes.clear();
        copy.parts.retain(|part| !part.triangles.is_empty());
        for part in &mut copy.parts {
            part.node = part.node.or(placement.node);
        }
        copy.transform(placement.model_from_object);
        all.append(&copy);
    }
    Ok(all)
}

pub fn write_flattened(
    path: &Path,
    model: &Model,
    write: impl FnOnce(&mut dyn Write, &Mesh) -> io::Result<()>,
) -> Result<(), WriteError> {
    write_atomically(path, |out| write(out, &flatten(model).map_err(io::Error::other)?))
}

/// Numbers the distinct keys of some items in the order that they first come.
/// Returns each item's number, and each number's first item.
pub fn number_distinct<K: Hash + Eq>(
    keys: impl ExactSizeIterator<Item = K>,
) -> (Vec<u32>, Vec<usize>) {
    let mut numbering = Renumbering::new(keys.len());
    let numbers =
        first_occurrences(keys).into_iter().map(|first| numbering.number(first)).collect();
    (numbers, numbering.old_from_new.into_iter().map(|first| first as usize).collect())
}

/// [`number_distinct`] for vertices of one position and colour, which closes seams again.
pub fn weld_points(vertices: &Vertices) -> (Vec<u32>, Vec<usize>) {
    let key = |vertex| (position_key(vertices.positions[vertex]), srgb_bytes(vertices, vertex));
    number_distinct((0..vertices.len()).map(key))
}

pub fn srgb_bytes(vertices: &Vertices, vertex: usize) -> Option<[u8; 4]> {
    let linear = vertices.color_sets.first()?[vertex];
    let srgb = linear.truncate().map(images::srgb_from_linear).extend(linear.w);
    Some((srgb * 255.0).round().to_array().map(|channel| channel as u8))
}

/// Whether a material says anything that a reader would not assume.
pub fn is_authored(material: &Material) -> bool {
    material.name != DEFAULT_MATERIAL || material.textures().next().is_some()
}

/// Something that a model may have and a format may lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    CoarseLevels,
    Hierarchy,
    Instancing,
    Skins,
    MorphTargets,
    Animations,
    Normals,
    SplitNormals,
    Tangents,
    Uvs,
    Colors,
    ColorAlpha,
    FurtherSets,
    Materials,
    MaterialDetails,
    FarOrigin,
}

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Self::CoarseLevels => "coarse levels",
            Self::Hierarchy => "the node hierarchy",
            Self::Instancing => "instancing (every copy is written)",
            Self::Skins => "skins",
            Self::MorphTargets => "morph targets",
            Self::Animations => "animations",
            Self::Normals => "smooth normals",
            Self::SplitNormals => "normals with hard edges",
            Self::Tangents => "tangents",
            Self::Uvs => "UVs",
            Self::Colors => "vertex colours",
            Self::ColorAlpha => "vertex alpha",
            Self::FurtherSets => "further UV and colour sets",
            Self::Materials => "materials and textures",
            Self::MaterialDetails => {
                "occlusion maps, samplers, texture transforms and material extensions"
            }
            Self::FarOrigin => "precision far from the origin",
        }
    }
}

pub fn features(model: &Model) -> impl Iterator<Item = Feature> {
    let any =
        |has: &dyn Fn(&Vertices) -> bool| model.objects.iter().any(|o| has(&o.levels[0].vertices));
    let has_normals = !model.computed_normals && any(&|v| !v.normals.is_empty());
    let has_hard_edges = has_normals && any(&|v| point_normals(v, &weld_points(v)).is_none());
    let is_special = |texture: &Texture| {
        (texture.uv_set, texture.transform, texture.wrap)
            != (0, UvTransform::default(), [Wrap::Repeat; 2])
    };
    let has_details = |m: &Material| {
        m.occlusion_map.is_some()
            || m.unlit
            || !m.extensions.is_empty()
            || m.textures().any(is_special)
    };
    let is_translucent = |color: &Vec4| color.w < 1.0;
    [
        (Feature::CoarseLevels, model.objects.iter().any(|object| object.levels.len() > 1)),
        (Feature::Hierarchy, model.rig.nodes.iter().any(|node| node.parent.is_some_and(|p| p > 0))),
        (Feature::Instancing, model.placements.len() > model.objects.len()),
        (Feature::Skins, any(&|v| !v.influence_sets.is_empty())),
        (Feature::MorphTargets, any(&|v| !v.blend_shapes.is_empty())),
        (Feature::Animations, !model.rig.animations.is_empty()),
        (Feature::Normals, has_normals && !has_hard_edges),
        (Feature::SplitNormals, has_hard_edges),
        (Feature::Tangents, any(&|v| !v.tangents.is_empty())),
        (Feature::Uvs, any(&|v| !v.uv_sets.is_empty())),
        (Feature::Colors, any(&|v| !v.color_sets.is_empty())),
        (Feature::ColorAlpha, any(&|v| v.color_sets.iter().take(1).flatten().any(is_translucent))),
        (Feature::FurtherSets, any(&|v| v.uv_sets.len() > 1 || v.color_sets.len() > 1)),
        (Feature::Materials, model.materials.iter().any(is_authored)),
        (Feature::MaterialDetails, model.materials.iter().any(has_details)),
        (Feature::FarOrigin, model.origin != glam::DVec3::ZERO),
    ]
    .into_iter()
    .filter_map(|(feature, is_present)| is_present.then_some(feature))
}

/// The normal of each welded point, if all its vertices agree on one.
pub fn point_normals(
    vertices: &Vertices,
    (points, firsts): &(Vec<u32>, Vec<usize>),
) -> Option<Vec<Vec3>> {
    let normals: Vec<_> =
        firsts.iter().map(|&v| vertices.normals.get(v).copied()).collect::<Option<_>>()?;
    let agrees = |(&point, own): (&u32, &Vec3)| normals[point as usize].dot(*own) > 0.999;
    points.iter().zip(&vertices.normals).all(agrees).then_some(normals)
}
