//! Flattens a model into one mesh for OBJ, PLY and STL.

use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;

use glam::Vec3;

use super::error::Fault;
use super::source::DEFAULT_MATERIAL;
use super::{WriteError, images, limits, write_atomically};
use crate::mesh::weld::{Renumbering, first_occurrences, position_key};
use crate::mesh::{Material, Mesh, Model, Vertices};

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
