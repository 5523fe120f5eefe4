//! Meshes, materials, skins and models as plain data.

mod bounds;
mod corners;
pub mod distance;
mod draw_cost;
mod height_field;
mod image;
mod material;
pub mod mips;
mod model;
mod motion;
mod normals;
mod passthrough;
mod poses;
mod rig;
mod root_motion;
mod rows;
#[cfg(any(test, feature = "gpu"))]
pub mod shapes;
mod tangents;
mod vertices;
pub mod weld;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

pub use bounds::{Aabb, Sphere, largest_scale, morton_order};
pub use corners::{compact_indices, split_vertices};
pub use draw_cost::DrawCost;
pub use height_field::{HeightField, cell_gradient};
pub use image::{EncodedImage, Image};
pub use material::{Alpha, Material, MaterialExtension, Texture, TextureSlot, UvTransform, Wrap};
pub use model::{Model, Object, Placement};
pub use motion::{Motion, MovedBy};
pub use passthrough::{
    FilePassthrough, HelperMesh, MaterialPassthrough, MaterialVariant, MissingTexture,
    NodePassthrough,
};
pub use poses::Poses;
pub use rig::{Animation, Channel, Interpolation, Joint, Node, Pose, Property, Rig};
pub use root_motion::RootMotion;
pub use rows::Rows;
pub use vertices::{BlendShape, Influences, Vertices, meshopt_positions};

/// Indexed triangles, counter-clockwise from the front, in the space of their [`Object`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub vertices: Vertices,
    pub triangles: Vec<[u32; 3]>,
    /// Consecutive runs that cover `triangles`. No vertex is used by two parts. Every generated
    /// level of an object lists the same parts in the same order, some of them perhaps empty.
    pub parts: Vec<Part>,
}

/// The triangles that one node draws with one material.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub triangles: Range<usize>,
    /// An index into [`Model::materials`].
    pub material: usize,
    /// The node that draws the part, as an index into [`Rig::nodes`]. Its transform is baked into
    /// the vertices. In a far level it may be another than in level 0.
    pub node: Option<usize>,
    /// The authored polygons and creases. Generated levels and plain triangle meshes have none.
    pub faces: Option<Arc<Faces>>,
}

/// The polygons that a part was triangulated from, which subdivision needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Faces {
    /// The number of consecutive triangles that each polygon became.
    pub triangle_counts: Vec<u32>,
    pub creases: Vec<Crease>,
}

/// An edge that subdivision keeps sharp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crease {
    /// A triangle that has the edge, counted from the part's first.
    pub triangle: usize,
    /// The corner of that triangle which is opposite the edge.
    pub corner: usize,
    /// The number of subdivision steps for which the edge stays sharp.
    pub sharpness: f32,
}

impl Mesh {
    /// A mesh of one part, with material 0.
    pub fn new(vertices: Vertices, triangles: Vec<[u32; 3]>) -> Self {
        let parts = vec![Part { triangles: 0..triangles.len(), ..Part::default() }];
        Self { vertices, triangles, parts }
    }

    /// A box of two triangles a side.
    pub fn of_box(bounds: Aabb) -> Self {
        let quads =
            [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        Self::new(
            Vertices::from_positions((0..8).map(|corner| bounds.corner(corner)).collect()),
            triangles,
        )
    }

    /// For each vertex, whether any triangle uses it.
    pub fn used_vertices(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.vertices.len()];
        for &vertex in self.triangles.as_flattened() {
            is_used[vertex as usize] = true;
        }
        is_used
    }

    /// The parts that have triangles.
    pub fn drawn_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.triangles.is_empty())
    }

    /// The draw calls that an engine makes for the mesh: one for each node and material.
    pub fn draws(&self) -> usize {
        let batches = self.drawn_parts().map(|part| (part.node, part.material));
        batches.collect::<BTreeSet<_>>().len()
    }

    pub fn part_of(&self, triangle: usize) -> &Part {
        &self.parts[self.parts.partition_point(|part| part.triangles.end <= triangle)]
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|vertex| self.vertices.positions[vertex as usize])
    }

    /// A triangle's normal, with a length of twice its area.
    pub fn area_normal(&self, triangle: [u32; 3]) -> Vec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    /// Adds the parts of `other` after this mesh's own.
    pub fn append(&mut self, other: &Mesh) {
        let first_vertex = self.vertices.len() as u32;
        let first_triangle = self.triangles.len();
        self.vertices.append(&other.vertices);
        self.triangles.extend(other.triangles.iter().map(|t| t.map(|v| v + first_vertex)));
        self.parts.extend(other.parts.iter().map(|part| Part {
            triangles: part.triangles.start + first_triangle..part.triangles.end + first_triangle,
            ..part.clone()
        }));
    }

    /// Bakes a transform in. A mirroring one also reverses the winding, so fronts stay fronts.
    pub fn transform(&mut self, transform: Affine3A) {
        self.vertices.transform(transform);
        if transform.matrix3.determinant() < 0.0 {
            for triangle in &mut self.triangles {
                triangle.swap(1, 2);
            }
            let faces = self.parts.iter_mut().filter_map(|part| part.faces.as_mut());
            let creases = faces.flat_map(|faces| &mut Arc::make_mut(faces).creases);
            for crease in creases {
                crease.corner = (3 - crease.corner) % 3;
            }
        }
    }
}
