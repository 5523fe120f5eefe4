//! Tangent generation, for meshes that have none.

use std::borrow::Cow;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Material, Mesh, Part, Vertices};

impl Mesh {
    /// Gives MikkTSpace tangents, which normal maps are baked against, to each part that has such
    /// a map and no tangents. Vertices are split where their tangents differ.
    pub fn compute_missing_tangents(&mut self, materials: &[Material]) {
        let authored = |vertex: u32| self.vertices.tangents.get(vertex as usize).copied();
        let uvs_to_follow = |part: &Part| {
            let uvs = self.vertices.uv_sets.get(materials[part.material].normal_map?.uv_set)?;
            let mut vertices = self.triangles[part.triangles.clone()].as_flattened().iter();
            vertices
                .all(|&vertex| authored(vertex).unwrap_or_default() == Vec4::ZERO)
                .then_some(uvs)
        };
        if !self.parts.iter().any(|part| uvs_to_follow(part).is_some()) {
            return;
        }
        // Tangents that follow flat normals would split every vertex, and look the same.
        let normals = if self.vertices.normals.is_empty() {
            let vertices = Vertices::from_positions(self.vertices.positions.clone());
            let smooth = Mesh::new(vertices, self.triangles.clone()).with_smooth_normals();
            Cow::Owned(smooth.vertices.normals)
        } else {
            Cow::Borrowed(&self.vertices.normals)
        };
        let corner_tangents = |part: &Part| {
            let triangles = &self.triangles[part.triangles.clone()];
            let corners = triangles.as_flattened().iter();
            let mut tangents: Vec<_> = corners.map(|&v| authored(v).unwrap_or_default()).collect();
            if let Some(uvs) = uvs_to_follow(part) {
                let positions = &self.vertices.positions;
                let tangents = &mut tangents;
                let mut geometry =
                    MikkGeometry { triangles, positions, normals: &normals, uvs, tangents };
                bevy_mikktspace::generate_tangents(&mut geometry).expect("it has no way to fail");
            }
            tangents
        };
        let tangents: Vec<_> = self.parts.par_iter().flat_map_iter(corner_tangents).collect();
        self.vertices.tangents = self.split_by_corner(|corner| tangents[corner]);
    }
}

/// One part's triangles, as MikkTSpace reads them, and the tangent of each corner.
struct MikkGeometry<'a> {
    triangles: &'a [[u32; 3]],
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    uvs: &'a [Vec2],
    tangents: &'a mut [Vec4],
}

impl Geometry for MikkGeometry<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.positions[self.triangles[face][corner] as usize].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.triangles[face][corner] as usize].into()
    }

    /// V is negated, because it points down the image and a normal map's green points up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.triangles[face][corner] as usize];
        [uv.x, -uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = Vec4::from(space.unwrap_or_default().tangent_encoded());
        self.tangents[3 * face + corner] =
            tangent.truncate().normalize_or(Vec3::X).extend(tangent.w);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::{Texture, shapes};

    #[test]
    fn an_upright_image_has_its_tangent_right_and_its_bitangent_up() {
        let mut wall = shapes::sheet(1, 1, |uv| uv.extend(0.0)).with_smooth_normals();
        for uv in &mut wall.vertices.uv_sets[0] {
            uv.y = 1.0 - uv.y;
        }
        wall.compute_missing_tangents(&[Material::default()]);
        assert!(wall.vertices.tangents.is_empty());
        let normal_map = Some(Texture::default());
        wall.compute_missing_tangents(&[Material { normal_map, ..Material::default() }]);
        assert_eq!(wall.vertices.tangents, [Vec3::X.extend(1.0); 4]);
    }
}
