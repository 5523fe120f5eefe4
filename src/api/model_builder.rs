//! Making a model from arrays.

use glam::{Vec2, Vec3, Vec4};

use super::{Error, Material, Model};
use crate::formats::MAX_COORDINATE;
use crate::mesh::{self, Vertices};

/// Makes a [`Model`] of one object from vertex arrays, and triangles with their materials.
///
/// ```
/// use lodscope::{Material, ModelBuilder};
///
/// let mut red = Material::default();
/// red.base_color = [1.0, 0.0, 0.0, 1.0];
/// let model = ModelBuilder::new("sign", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
///     .normals(&[[0.0, 0.0, 1.0]; 3])
///     .part(&[[0, 1, 2]], red)
///     .build()?;
/// assert_eq!(model.meshes()[0].normals().len(), 3);
/// # Ok::<(), lodscope::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder {
    name: String,
    vertices: Vertices,
    parts: Vec<(Vec<[u32; 3]>, Material)>,
}

impl ModelBuilder {
    /// Begins an object of this name, with a position for each vertex. Y is up.
    pub fn new(name: &str, positions: &[[f32; 3]]) -> Self {
        let vertices = Vertices::from_positions(bytemuck::cast_slice(positions).to_vec());
        Self { name: name.into(), vertices, parts: Vec::new() }
    }

    /// Sets a normal for each vertex, of any length. Without normals, shading is flat.
    pub fn normals(mut self, normals: &[[f32; 3]]) -> Self {
        self.vertices.normals = normals.iter().copied().map(Vec3::from).collect();
        self
    }

    /// Sets a UV for each vertex. The origin is the image's top left corner, as in glTF.
    pub fn uvs(mut self, uvs: &[[f32; 2]]) -> Self {
        self.vertices.uv_sets = one_set(uvs.iter().copied().map(Vec2::from).collect());
        self
    }

    /// Sets a colour for each vertex, in linear RGBA.
    pub fn colors(mut self, colors: &[[f32; 4]]) -> Self {
        self.vertices.color_sets = one_set(colors.iter().copied().map(Vec4::from).collect());
        self
    }

    /// Adds triangles, counter-clockwise from the front, that are drawn with `material`.
    pub fn part(mut self, triangles: &[[u32; 3]], material: Material) -> Self {
        self.parts.push((triangles.to_vec(), material));
        self
    }

    /// Checks the arrays, and makes the model. Vertices are renumbered: each part gets its own, and
    /// unused ones are dropped. Parts with equal materials share one.
    pub fn build(self) -> Result<Model, Error> {
        let Self { name, mut vertices, parts } = self;
        Error::ensure(!parts.is_empty(), "there are no triangles")?;
        check_attributes(&vertices)?;
        for normal in &mut vertices.normals {
            *normal = normal.normalize_or_zero();
        }

        let mut whole = mesh::Mesh::default();
        let mut materials: Vec<mesh::Material> = Vec::new();
        let mut images = Vec::new();
        for (mut triangles, material) in parts {
            check_triangles(&vertices.positions, &triangles)?;
            let material = material.to_internal(&mut images)?;
            let can_sample = material.textures().next().is_none() || !vertices.uv_sets.is_empty();
            Error::ensure(can_sample, "a material has a texture, and there are no UVs")?;

            let used = mesh::compact_indices(&mut triangles, vertices.len());
            let mut part = mesh::Mesh::new(vertices.gather(&used), triangles);
            let known = materials.iter().position(|known| *known == material);
            part.parts[0].material = known.unwrap_or_else(|| {
                materials.push(material);
                materials.len() - 1
            });
            whole.append(&part);
        }
        whole.compute_missing_tangents(&materials);
        Ok(Model::new(mesh::Model { images, ..mesh::Model::from_mesh(&name, whole, materials) }))
    }
}

/// An empty array is no set, so that what [`Mesh`](super::Mesh) returns can be passed in again.
fn one_set<T>(values: Vec<T>) -> Vec<Vec<T>> {
    if values.is_empty() { Vec::new() } else { vec![values] }
}

pub(super) fn check_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<(), Error> {
    Error::ensure(!triangles.is_empty(), "there are no triangles")?;
    Error::ensure(
        positions.iter().all(|position| position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()),
        "a position is not a finite number within 1e9 of the origin",
    )?;
    Error::ensure(
        triangles.as_flattened().iter().all(|&index| (index as usize) < positions.len()),
        "an index is past the last position",
    )
}

fn check_attributes(vertices: &Vertices) -> Result<(), Error> {
    let Vertices { normals, uv_sets, color_sets, .. } = vertices;
    Error::ensure(
        (normals.is_empty() || normals.len() == vertices.len())
            && uv_sets.iter().all(|uvs| uvs.len() == vertices.len())
            && color_sets.iter().all(|colors| colors.len() == vertices.len()),
        "there is not one normal, UV or colour for each position",
    )?;
    Error::ensure(
        normals.iter().all(|normal| normal.is_finite())
            && uv_sets.iter().flatten().all(|uv| uv.is_finite())
            && color_sets.iter().flatten().all(|color| color.is_finite()),
        "a normal, UV or colour is NaN or infinite",
    )
}
