//! Every channel of a material at a point of a mesh. It is slower than what pictures use, and is for
//! baking.

use glam::{Vec2, Vec3, Vec4};

use super::materials::TextureSampler;
use super::{Fragment, RasterMesh};
use crate::mesh::Alpha;
use crate::mesh::weld::corner_values;

/// Colours are linear, and each value includes its material's factor.
#[derive(Clone, Copy, Debug)]
pub struct MaterialSample {
    pub base_color: Vec3,
    /// The shading normal in the mesh's space, on the side that is seen. It is shorter than 1 where
    /// the normal map varies within the footprint.
    pub normal: Vec3,
    pub occlusion: f32,
    pub roughness: f32,
    pub metallic: f32,
    pub emission: Vec3,
    pub is_unlit: bool,
}

impl RasterMesh<'_> {
    /// The material at a fragment, averaged over about `footprint` of the surface's area.
    pub fn material_at(&self, fragment: Fragment, footprint: f32) -> MaterialSample {
        let triangle = fragment.triangle as usize;
        let index = self.mesh.part_of(triangle).material;
        let sampler = self.materials.get(index);
        let data = self.materials.data_maps(index);
        let material = &sampler.material;
        let corners = self.mesh.triangles[triangle];
        let [a, b, c] = corner_values(&self.posed.positions, corners);
        let area_normal = (b - a).cross(c - a);
        let share_of_triangle = footprint / area_normal.length();
        let sample = |map: &Option<TextureSampler>| {
            self.sample_map(map.as_ref()?, fragment, share_of_triangle).map(Vec4::truncate)
        };
        let or_white = |map: &Option<TextureSampler>| sample(map).unwrap_or(Vec3::ONE);

        let smooth = self.interpolate(&self.posed.normals, fragment).and_then(Vec3::try_normalize);
        let mut normal = smooth.unwrap_or_else(|| area_normal.normalize_or(Vec3::Y));
        let tangent = self.interpolate(&self.posed.tangents, fragment);
        if let (Some(texel), Some(tangent)) = (sample(&sampler.normal_map), tangent) {
            let bump = 2.0 * texel - 1.0;
            let along_u = tangent.truncate().normalize_or_zero();
            let along_v = normal.cross(along_u) * tangent.w.signum();
            let across = (along_u * bump.x + along_v * bump.y) * material.normal_scale;
            normal = (across + normal * bump.z).normalize_or(normal) * bump.length().min(1.0);
        }
        let metallic_roughness = or_white(&data.metallic_roughness);
        MaterialSample {
            base_color: self.color_factor(fragment).truncate() * or_white(&sampler.base_color_map),
            normal: if fragment.is_front { normal } else { -normal },
            occlusion: 1.0 + material.occlusion_strength * (or_white(&data.occlusion).x - 1.0),
            roughness: material.roughness * metallic_roughness.y,
            metallic: material.metallic * metallic_roughness.z,
            emission: material.emissive * or_white(&sampler.emissive_map),
            is_unlit: material.unlit,
        }
    }

    /// How much of what is behind a point it hides. Under an alpha mask that is 0 or 1.
    pub fn opacity_at(&self, fragment: Fragment) -> f32 {
        let sampler = self.materials.get(self.mesh.part_of(fragment.triangle as usize).material);
        if sampler.is_opaque {
            return 1.0;
        }
        let map = sampler.base_color_map.as_ref();
        let texel = map.and_then(|map| self.sample_map(map, fragment, 0.0)).unwrap_or(Vec4::ONE);
        let alpha = self.color_factor(fragment).w * texel.w;
        if let Alpha::Mask(cutoff) = sampler.material.alpha {
            f32::from(alpha >= cutoff)
        } else {
            alpha
        }
    }

    /// The material's base colour times the vertex colour.
    fn color_factor(&self, fragment: Fragment) -> Vec4 {
        let material = self.mesh.part_of(fragment.triangle as usize).material;
        let colors = self.mesh.vertices.color_sets.first();
        let vertex_color = colors.and_then(|colors| self.interpolate(colors, fragment));
        self.materials.model.materials[material].base_color * vertex_color.unwrap_or(Vec4::ONE)
    }

    /// `None` if the mesh lacks the map's UVs. The footprint is given as a share of twice the
    /// triangle's area.
    fn sample_map(&self, map: &TextureSampler, fragment: Fragment, footprint: f32) -> Option<Vec4> {
        let uvs = self.mesh.vertices.uv_sets.get(map.uv_set).filter(|uvs| !uvs.is_empty())?;
        let corners = corner_values(uvs, self.mesh.triangles[fragment.triangle as usize]);
        let [a, b, c] = corners.map(|uv| map.image_from_uv.transform_point2(uv));
        let at: Vec2 = a + (b - a) * fragment.weights.y + (c - a) * fragment.weights.z;
        Some(map.filtered(at, footprint * (b - a).perp_dot(c - a).abs()))
    }

    fn interpolate<T>(&self, values: &[T], fragment: Fragment) -> Option<T>
    where
        T: Copy + std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        (!values.is_empty()).then(|| fragment.interpolate(self.mesh, values))
    }
}
