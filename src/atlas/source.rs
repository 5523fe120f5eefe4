//! The mesh whose materials are baked, and which of its triangles go where.

use glam::Vec3;
use rayon::prelude::*;

use super::Texel;
use crate::mesh::distance::TriangleBvh;
use crate::mesh::{Alpha, Material};
use crate::raster::{Fragment, RasterMesh};

/// The range of alpha that counts as translucent, rather than as a hole or a solid.
const PARTLY_OPAQUE: std::ops::Range<f32> = 0.02..0.95;

/// A triangle is baked only from source triangles of its own layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    /// Opaque, or cut out by an alpha mask.
    Solid,
    /// The flat card of this number, on which thin geometry is drawn with an alpha mask.
    Card(u16),
    /// The same with blending. A mask loses wires that are thinner than a texel in its first mips.
    BlendedCard(u16),
    /// Glass.
    Translucent,
}

pub struct BakeSource<'a> {
    pub mesh: RasterMesh<'a>,
    pub bvh: &'a TriangleBvh,
    /// The layer of each triangle.
    pub layers: Vec<Layer>,
    /// Whether any material is lit.
    pub(super) is_lit: bool,
}

impl<'a> BakeSource<'a> {
    pub fn new(mesh: RasterMesh<'a>, bvh: &'a TriangleBvh, layers: Vec<Layer>) -> Self {
        let mut source = Self { mesh, bvh, layers, is_lit: false };
        source.is_lit = source.materials().any(|material| !material.unlit);
        source
    }

    /// The material of each part that has triangles.
    pub fn materials(&self) -> impl Iterator<Item = &'a Material> + use<'a> {
        let RasterMesh { mesh, materials, .. } = self.mesh;
        let parts = mesh.parts.iter().filter(|part| !part.triangles.is_empty());
        parts.map(|part| &materials.model.materials[part.material])
    }

    pub(super) fn texel_at(&self, fragment: Fragment, footprint: f32) -> Texel {
        Texel::of(&self.mesh.material_at(fragment, footprint), self.is_lit)
    }
}

impl Layer {
    pub fn is_card(self) -> bool {
        matches!(self, Self::Card(_) | Self::BlendedCard(_))
    }

    /// Whether it belongs to the second material, which shows what is behind it.
    pub fn is_see_through(self) -> bool {
        matches!(self, Self::BlendedCard(_) | Self::Translucent)
    }

    /// Solid or translucent, for each triangle. Blended materials are judged triangle by triangle,
    /// since they are often used for leaves, or for a whole house because of its windows.
    pub fn of_triangles(mesh: RasterMesh) -> Vec<Self> {
        let of_triangle = |triangle: usize| {
            let material = mesh.material_of(triangle);
            let is_partly_opaque = |weights: Vec3| {
                let weights = weights / weights.element_sum();
                let fragment = Fragment { triangle: triangle as u32, weights, is_front: true };
                PARTLY_OPAQUE.contains(&mesh.opacity_at(fragment))
            };
            let near_corners = Vec3::AXES.map(|axis| 1.0 + 3.0 * axis);
            let is_blended = material.alpha == Alpha::Blend
                && near_corners.into_iter().chain([Vec3::ONE]).all(is_partly_opaque);
            if is_blended || material.is_transmissive() { Self::Translucent } else { Self::Solid }
        };
        (0..mesh.mesh.triangles.len()).into_par_iter().map(of_triangle).collect()
    }
}
