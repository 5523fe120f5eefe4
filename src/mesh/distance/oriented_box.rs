//! Oriented bounding boxes, for surfaces of long slivers. Unless those lie along an axis, their
//! axis-aligned boxes all overlap, and every query visits all of them.

use glam::{Mat3, Vec3, Vec4};

use super::simd::Vec3x4;
use crate::mesh::Aabb;

/// Four boxes, one in each SIMD lane.
#[derive(Clone, Copy)]
pub(super) struct OrientedBoxes {
    /// The rows of each box's rotation.
    axes: [Vec3x4; 3],
    min: Vec3x4,
    max: Vec3x4,
}

impl OrientedBoxes {
    /// A box around each run of the BVH's leaves. An empty run gets an empty box.
    pub fn around(runs: [&[[Vec3x4; 3]]; 4]) -> Self {
        let rotations =
            runs.map(|leaves| leaves.get(leaves.len() / 2).map_or(Mat3::IDENTITY, rotation_of));
        let boxes: [Aabb; 4] = std::array::from_fn(|lane| {
            let points =
                runs[lane].iter().flatten().flat_map(|four| (0..4).map(|index| four.lane(index)));
            // The margin covers the rounding of the rotation.
            let with_margin = |point: Vec3| {
                let margin = 4.0 * f32::EPSILON * point.abs().max_element();
                [rotations[lane] * point - margin, rotations[lane] * point + margin]
            };
            Aabb::of(points.flat_map(with_margin))
        });
        Self {
            axes: [0, 1, 2].map(|row| Vec3x4::of(rotations.map(|rotation| rotation.row(row)))),
            min: Vec3x4::of(boxes.map(|own| own.min)),
            max: Vec3x4::of(boxes.map(|own| own.max)),
        }
    }

    #[inline]
    pub fn squared_distances(&self, point: Vec3x4) -> Vec4 {
        let [x, y, z] = &self.axes;
        let rotated = Vec3x4 { x: x.dot(point), y: y.dot(point), z: z.dot(point) };
        rotated.squared_distances_to_boxes(self.min, self.max)
    }
}

/// The rotation that takes the longest edge of a leaf's first triangle to X, and its normal to Z.
fn rotation_of(leaf: &[Vec3x4; 3]) -> Mat3 {
    let [a, b, c] = leaf.map(|corner| corner.lane(0).as_dvec3());
    let longer = |x: glam::DVec3, y: glam::DVec3| if x.length() > y.length() { x } else { y };
    let along = longer(b - a, longer(c - b, a - c)).try_normalize();
    match along.zip((b - a).cross(c - a).try_normalize()) {
        Some((along, normal)) => {
            glam::DMat3::from_cols(along, normal.cross(along), normal).transpose().as_mat3()
        }
        None => Mat3::IDENTITY,
    }
}
