//! A mesh's triangles on screen, and their materials at a sample.

use std::ops::{Add, Mul, Sub};

use glam::{Affine2, Mat2, Vec2, Vec3A, Vec4};
use image::RgbaImage;

use super::materials::{MaterialSampler, MaterialSamplers, TextureSampler};
use crate::mesh::weld::corner_values;
use crate::mesh::{Alpha, Material, Mesh, Vertices};

/// A mesh in one pose, with its materials.
#[derive(Clone, Copy)]
pub struct RasterMesh<'a> {
    pub mesh: &'a Mesh,
    /// The positions, normals and tangents to draw with. UVs and colours are the mesh's own.
    pub posed: &'a Vertices,
    pub materials: &'a MaterialSamplers<'a>,
}

impl<'a> RasterMesh<'a> {
    /// A mesh as it is stored.
    pub fn new(mesh: &'a Mesh, materials: &'a MaterialSamplers<'a>) -> Self {
        Self { mesh, posed: &mesh.vertices, materials }
    }

    pub fn material_of(&self, triangle: usize) -> &'a Material {
        &self.materials.model.materials[self.mesh.part_of(triangle).material]
    }
}

/// What one sample sees. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceSample {
    pub albedo: Vec3A,
    /// The shading normal in the mesh's space, with any normal map, on the side that is seen.
    pub normal: Vec3A,
    pub emission: Vec3A,
    /// How mirror-like it is, from 0 to 1.
    pub gloss: f32,
    pub is_unlit: bool,
}

/// One triangle, set up to be evaluated at any sample of a view.
pub(super) struct ScreenTriangle<'a> {
    raster_mesh: RasterMesh<'a>,
    corners: [u32; 3],
    sampler: &'a MaterialSampler,
    /// From a sample to the barycentric weights of the second and third corners.
    weights_from_sample: Affine2,
    is_front: bool,
    base_color_map: Option<ScreenTexture<'a>>,
    normal_map: Option<ScreenTexture<'a>>,
    emissive_map: Option<ScreenTexture<'a>>,
}

/// A texture as one triangle maps it. The view is orthographic, so one mip serves the whole triangle.
struct ScreenTexture<'a> {
    sampler: &'a TextureSampler,
    mip: &'a RgbaImage,
    image_from_sample: Affine2,
}

impl<'a> ScreenTexture<'a> {
    #[inline]
    fn new(sampler: &'a TextureSampler, uvs: [Vec2; 3], weights_from_sample: Affine2) -> Self {
        let image_from_sample = sampler.image_from_uv * from_weights(uvs) * weights_from_sample;
        let mip = sampler.mip_for(image_from_sample.matrix2.determinant().abs());
        Self { sampler, mip, image_from_sample }
    }

    #[inline]
    fn at(&self, sample: Vec2) -> Vec3A {
        self.sampler.sample(self.mip, self.image_from_sample.transform_point2(sample))
    }

    #[inline]
    fn alpha_at(&self, sample: Vec2) -> f32 {
        self.sampler.alpha(self.mip, self.image_from_sample.transform_point2(sample))
    }
}

/// The map from the barycentric weights of the second and third corners to a point.
#[inline(always)]
fn from_weights([a, b, c]: [Vec2; 3]) -> Affine2 {
    Affine2::from_mat2_translation(Mat2::from_cols(b - a, c - a), a)
}

impl<'a> ScreenTriangle<'a> {
    /// `on_screen` holds the corners in samples, and must have an area.
    #[inline(always)]
    pub fn new(
        raster_mesh: RasterMesh<'a>,
        triangle: usize,
        sampler: &'a MaterialSampler,
        on_screen: [Vec2; 3],
    ) -> Self {
        let corners = raster_mesh.mesh.triangles[triangle];
        let sample_from_weights = from_weights(on_screen);
        let weights_from_sample = sample_from_weights.inverse();
        let mapped = |sampler: &'a TextureSampler| {
            let uvs = raster_mesh
                .mesh
                .vertices
                .uv_sets
                .get(sampler.uv_set)
                .filter(|uvs| !uvs.is_empty())?;
            Some(ScreenTexture::new(sampler, corner_values(uvs, corners), weights_from_sample))
        };
        Self {
            raster_mesh,
            corners,
            sampler,
            weights_from_sample,
            is_front: sample_from_weights.matrix2.determinant() > 0.0,
            base_color_map: sampler.base_color_map.as_ref().and_then(mapped),
            normal_map: sampler.normal_map.as_ref().and_then(mapped),
            emissive_map: sampler.emissive_map.as_ref().and_then(mapped),
        }
    }

    /// A blended material passes as often as its alpha says, against `dither` from 0 to 1.
    #[inline]
    pub fn passes_alpha_test(&self, sample: Vec2, dither: f32) -> bool {
        let texel = self.base_color_map.as_ref().map_or(1.0, |map| map.alpha_at(sample));
        let alpha = self.color_factor(self.weights(sample)).w * texel;
        match self.sampler.material.alpha {
            Alpha::Opaque => true,
            Alpha::Mask(cutoff) => alpha >= cutoff,
            Alpha::Blend => alpha > dither,
        }
    }

    #[inline(always)]
    pub fn surface_at(&self, sample: Vec2) -> SurfaceSample {
        let material = &self.sampler.material;
        let weights = self.weights(sample);
        let texel =
            |map: &Option<ScreenTexture>| map.as_ref().map_or(Vec3A::ONE, |map| map.at(sample));
        let normal = self.front_normal(sample, weights);
        SurfaceSample {
            albedo: Vec3A::from_vec4(self.color_factor(weights)) * texel(&self.base_color_map),
            normal: if self.is_front { normal } else { -normal },
            emission: Vec3A::from(material.emissive) * texel(&self.emissive_map),
            gloss: self.sampler.gloss,
            is_unlit: material.unlit,
        }
    }

    /// The barycentric weights of the second and third corners. They are clamped, since on a sliver
    /// rounding can put a sample far outside.
    #[inline(always)]
    fn weights(&self, sample: Vec2) -> Vec2 {
        self.weights_from_sample.transform_point2(sample).max(Vec2::ZERO).min(Vec2::ONE)
    }

    /// The material's base colour times the vertex colour.
    #[inline(always)]
    fn color_factor(&self, weights: Vec2) -> Vec4 {
        let colors = self.raster_mesh.mesh.vertices.color_sets.first();
        let vertex_color = colors.and_then(|colors| self.interpolate::<_, Vec4>(colors, weights));
        self.sampler.material.base_color * vertex_color.unwrap_or(Vec4::ONE)
    }

    #[inline(always)]
    fn front_normal(&self, sample: Vec2, weights: Vec2) -> Vec3A {
        let Vertices { positions, normals, tangents, .. } = self.raster_mesh.posed;
        let smooth = self.interpolate(normals, weights).and_then(Vec3A::try_normalize);
        let normal = smooth.unwrap_or_else(|| {
            let [a, b, c] = corner_values(positions, self.corners);
            (b - a)
                .normalize_or_zero()
                .cross((c - a).normalize_or_zero())
                .normalize_or_zero()
                .into()
        });
        let Some(map) = &self.normal_map else { return normal };
        let Some(tangent) = self.interpolate::<_, Vec4>(tangents, weights) else { return normal };
        let bump = 2.0 * map.at(sample) - 1.0;
        let along_u = Vec3A::from_vec4(tangent).normalize_or_zero();
        let along_v = normal.cross(along_u) * tangent.w.signum();
        let across = (along_u * bump.x + along_v * bump.y) * self.sampler.material.normal_scale;
        (across + normal * bump.z).normalize_or(normal)
    }

    /// `None` if the mesh lacks the attribute.
    #[inline(always)]
    fn interpolate<Stored: Copy + Into<T>, T>(&self, values: &[Stored], weights: Vec2) -> Option<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
    {
        let at = |corner: usize| Some((*values.get(self.corners[corner] as usize)?).into());
        let first: T = at(0)?;
        Some(first + (at(1)? - first) * weights.x + (at(2)? - first) * weights.y)
    }
}
