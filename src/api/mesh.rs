//! Reading a mesh's vertices and triangles.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::mesh;
use crate::mesh::distance::TriangleBvh;

/// One object's triangles at one level, in the object's own space.
#[derive(Clone, Debug)]
pub struct Mesh(pub(super) Arc<mesh::Mesh>);

/// The triangles of a [`Mesh`] that are drawn with one material.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// A range of [`Mesh::triangles`].
    pub triangles: Range<usize>,
    /// An index into [`Model::materials`](super::Model::materials).
    pub material: usize,
}

impl Mesh {
    /// One for each vertex. Vertices on a seam share a position.
    pub fn positions(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.0.vertices.positions)
    }

    /// A unit normal for each vertex, or none at all. Where a normal is absent or zero, shading is
    /// flat.
    pub fn normals(&self) -> &[[f32; 3]] {
        bytemuck::cast_slice(&self.0.vertices.normals)
    }

    /// The first set of UVs: one for each vertex, or none at all. Their origin is the image's top
    /// left corner, as in glTF.
    pub fn uvs(&self) -> &[[f32; 2]] {
        self.0.vertices.uv_sets.first().map_or(&[], |uvs| bytemuck::cast_slice(uvs))
    }

    /// The first set of colours, in linear RGBA: one for each vertex, or none at all.
    pub fn colors(&self) -> &[[f32; 4]] {
        self.0.vertices.color_sets.first().map_or(&[], |colors| bytemuck::cast_slice(colors))
    }

    /// Indices into [`Self::positions`], counter-clockwise from the front.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    /// Consecutive ranges that cover [`Self::triangles`]. None is empty.
    pub fn parts(&self) -> Vec<Part> {
        let drawn = self.0.parts.iter().filter(|part| !part.triangles.is_empty());
        drawn
            .map(|part| Part { triangles: part.triangles.clone(), material: part.material })
            .collect()
    }

    /// The distance from each point to the closest point of this surface.
    pub fn distances(&self, points: &[[f32; 3]]) -> Vec<f32> {
        let index = TriangleBvh::of(&self.0);
        let distance =
            |&point: &[f32; 3]| index.closest(point.into()).map_or(f32::INFINITY, |c| c.distance);
        points.par_iter().map(distance).collect()
    }
}
