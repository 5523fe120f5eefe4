//! Vertex attributes, as a structure of arrays.

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// The attributes of a mesh's vertices. Each array is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vertices {
    pub positions: Vec<Vec3>,
    /// Unit vectors. A zero or absent normal means flat shading, as glTF defines it.
    pub normals: Vec<Vec3>,
    /// Unit vectors with the bitangent's sign in `w`; zero where a part has none.
    pub tangents: Vec<Vec4>,
    /// UVs, whose origin is the image's top left corner, as in glTF.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear RGBA.
    pub color_sets: Vec<Vec<Vec4>>,
    /// Four joints a set; a vertex's weights sum to 1 over all sets, or to 0 if it is rigid.
    pub influence_sets: Vec<Vec<Influences>>,
    /// The authored morph targets, named so as not to be confused with a level's geomorph.
    pub blend_shapes: Vec<BlendShape>,
}

/// Indices into [`super::Object::joints`], and their weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Influences {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

/// Offsets that are added to the vertices, scaled by one of a node's weights.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlendShape {
    /// The node that holds the weight, as an index into [`super::Rig::nodes`].
    pub node: usize,
    /// The index of the weight among the node's weights.
    pub weight: usize,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
}

/// Positions as meshoptimizer takes them.
pub fn meshopt_positions(positions: &[Vec3]) -> meshopt::VertexDataAdapter<'_> {
    meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("whole positions")
}

impl Vertices {
    pub fn from_positions(positions: Vec<Vec3>) -> Self {
        Self { positions, ..Self::default() }
    }

    /// Whether a skin or a blend shape can move the vertices.
    pub fn deforms(&self) -> bool {
        !self.influence_sets.is_empty() || !self.blend_shapes.is_empty()
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The vertices at `indices`, in that order, with every attribute.
    pub fn gather(&self, indices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
            if values.is_empty() {
                return Vec::new();
            }
            indices.iter().map(|&index| values[index as usize]).collect()
        }
        let blend_shapes = self.blend_shapes.iter().map(|shape| BlendShape {
            positions: pick(&shape.positions, indices),
            normals: pick(&shape.normals, indices),
            tangents: pick(&shape.tangents, indices),
            ..*shape
        });
        Self {
            positions: pick(&self.positions, indices),
            normals: pick(&self.normals, indices),
            tangents: pick(&self.tangents, indices),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, indices)).collect(),
            color_sets: self.color_sets.iter().map(|set| pick(set, indices)).collect(),
            influence_sets: self.influence_sets.iter().map(|set| pick(set, indices)).collect(),
            blend_shapes: blend_shapes.collect(),
        }
    }

    /// Adds `other`'s vertices. An attribute that only one side has is neutral on the other.
    pub fn append(&mut self, other: &Self) {
        let concatenation = Concatenation { first: self.len(), total: self.len() + other.len() };
        self.positions.extend_from_slice(&other.positions);
        concatenation.array(&mut self.normals, &other.normals, Vec3::ZERO);
        concatenation.array(&mut self.tangents, &other.tangents, Vec4::ZERO);
        concatenation.sets(&mut self.uv_sets, &other.uv_sets, Vec2::ZERO);
        concatenation.sets(&mut self.color_sets, &other.color_sets, Vec4::ONE);
        concatenation.sets(&mut self.influence_sets, &other.influence_sets, Influences::default());

        let same = |a: &BlendShape, b: &BlendShape| (a.node, a.weight) == (b.node, b.weight);
        for shape in &other.blend_shapes {
            if !self.blend_shapes.iter().any(|own| same(own, shape)) {
                let node = shape.node;
                let weight = shape.weight;
                self.blend_shapes.push(BlendShape { node, weight, ..BlendShape::default() });
            }
        }
        let absent = BlendShape::default();
        for own in &mut self.blend_shapes {
            let shape = other.blend_shapes.iter().find(|shape| same(own, shape)).unwrap_or(&absent);
            concatenation.array(&mut own.positions, &shape.positions, Vec3::ZERO);
            concatenation.array(&mut own.normals, &shape.normals, Vec3::ZERO);
            concatenation.array(&mut own.tangents, &shape.tangents, Vec3::ZERO);
        }
    }

    /// Puts each vertex's influences in the form that glTF demands: heaviest first, no joint
    /// twice, joint 0 where the weight is 0, and a sum of 1 unless the vertex is rigid.
    pub fn normalize_influences(&mut self) {
        let mut weighted: Vec<(u16, f32)> = Vec::new();
        for vertex in 0..self.influence_sets.first().map_or(0, Vec::len) {
            weighted.clear();
            for (joint, weight) in self.influences(vertex) {
                match weighted.iter_mut().find(|(other, _)| *other == joint) {
                    Some((_, sum)) => *sum += weight,
                    None => weighted.push((joint, weight)),
                }
            }
            weighted.sort_by(|a, b| b.1.total_cmp(&a.1));
            let total: f32 = weighted.iter().map(|(_, weight)| weight).sum();
            let mut rest = weighted.iter().map(|&(joint, weight)| (joint, weight / total));
            for set in &mut self.influence_sets {
                let four: [_; 4] = std::array::from_fn(|_| rest.next().unwrap_or_default());
                set[vertex] = Influences { joints: four.map(|i| i.0), weights: four.map(|i| i.1) };
            }
        }
    }

    /// The joints that move a vertex, with their weights.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> {
        let sets = self.influence_sets.iter().map(move |set| set[vertex]);
        sets.flat_map(|set| set.joints.into_iter().zip(set.weights))
            .filter(|&(_, weight)| weight > 0.0 && weight.is_finite())
    }

    /// Makes tangents unit vectors at right angles to their normals. Absent ones stay zero.
    pub fn orthonormalize_tangents(&mut self) {
        for (tangent, &normal) in self.tangents.iter_mut().zip(&self.normals) {
            if tangent.w != 0.0 {
                let across = tangent.truncate().reject_from_normalized(normal).try_normalize();
                let any = || normal.normalize_or(Vec3::Z).any_orthonormal_vector();
                *tangent = across.unwrap_or_else(any).extend(tangent.w);
            }
        }
    }

    pub fn transform(&mut self, transform: Affine3A) {
        if transform == Affine3A::IDENTITY {
            return;
        }
        let linear = transform.matrix3;
        let handedness = linear.determinant().signum();
        let for_normals = normal_matrix(linear);
        for shape in &mut self.blend_shapes {
            for offset in &mut shape.positions {
                *offset = linear * *offset;
            }
            // An offset is rescaled with the vector that it is added to.
            for (offset, &normal) in shape.normals.iter_mut().zip(&self.normals) {
                *offset =
                    for_normals * *offset / (for_normals * normal).length().max(f32::MIN_POSITIVE);
            }
            for (offset, tangent) in shape.tangents.iter_mut().zip(&self.tangents) {
                *offset = linear * *offset
                    / (linear * tangent.truncate()).length().max(f32::MIN_POSITIVE);
            }
        }
        for p in &mut self.positions {
            *p = transform.transform_point3(*p);
        }
        for n in &mut self.normals {
            *n = (for_normals * *n).normalize_or_zero();
        }
        for tangent in &mut self.tangents {
            *tangent =
                (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w * handedness);
        }
    }
}

/// The inverse transpose up to a positive factor: the cofactor matrix, which exists for a singular
/// transform too.
pub(super) fn normal_matrix(linear: Mat3A) -> Mat3A {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = linear;
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * linear.determinant().signum()
}

/// Concatenates optional attribute arrays: `first` vertices, then the rest of `total`.
struct Concatenation {
    first: usize,
    total: usize,
}

impl Concatenation {
    fn array<T: Copy>(&self, own: &mut Vec<T>, other: &[T], neutral: T) {
        if !own.is_empty() || !other.is_empty() {
            own.resize(self.first, neutral);
            own.extend_from_slice(other);
            own.resize(self.total, neutral);
        }
    }

    fn sets<T: Copy>(&self, own: &mut Vec<Vec<T>>, other: &[Vec<T>], neutral: T) {
        own.resize(own.len().max(other.len()), Vec::new());
        for (index, set) in own.iter_mut().enumerate() {
            self.array(set, other.get(index).map_or(&[], Vec::as_slice), neutral);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appending_fills_missing_attributes_with_neutral_values() {
        let mut plain = Vertices::from_positions(vec![Vec3::X]);
        let red = Vec4::new(1.0, 0.0, 0.0, 1.0);
        plain.append(&Vertices {
            color_sets: vec![vec![red]],
            ..Vertices::from_positions(vec![Vec3::Y])
        });
        assert_eq!(plain.color_sets, [[Vec4::ONE, red]]);
        assert!(plain.normals.is_empty());
    }

    #[test]
    fn a_mirror_keeps_normals_outward_and_flips_the_bitangent() {
        let mut vertices = Vertices {
            normals: vec![Vec3::X],
            tangents: vec![Vec3::Y.extend(1.0)],
            ..Vertices::from_positions(vec![Vec3::X])
        };
        vertices.transform(Affine3A::from_scale(Vec3::new(-2.0, 1.0, 1.0)));
        assert_eq!(vertices.normals, [Vec3::NEG_X]);
        assert_eq!(vertices.tangents, [Vec3::Y.extend(-1.0)]);
    }
}
