//! An instance in 32 bytes, which the CPU and the GPU read alike.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::mesh::{Sphere, largest_scale};

/// The rows of a transform from an object's space to offsets from its sphere's centre.
pub type Basis = [Vec4; 3];

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    /// The world-space centre of the bounding sphere.
    pub center: Vec3,
    /// The largest scale along any axis.
    pub scale: f32,
    /// A rotation about Y and a uniform scale, as a complex number. They apply after the basis.
    pub turn: Vec2,
    pub object: u32,
    /// Twice the index of the instance's basis, plus one if that mirrors.
    pub basis_and_mirror: u32,
}

impl Instance {
    /// Returns an instance and its basis, which the caller must store at `index`.
    pub(super) fn new(
        object: u32,
        sphere: Sphere,
        world_from_object: Affine3A,
        index: usize,
    ) -> (Self, Basis) {
        let linear = world_from_object.matrix3;
        let instance = Self {
            center: world_from_object.transform_point3(sphere.center),
            scale: largest_scale(linear),
            turn: Vec2::X,
            object,
            basis_and_mirror: 2 * index as u32 + u32::from(linear.determinant() < 0.0),
        };
        let shift = -(linear * sphere.center);
        (instance, [0, 1, 2].map(|row| linear.row(row).extend(shift[row])))
    }

    /// A copy that is rotated and scaled by `turn` about `pivot`, and moved so that `pivot` is at
    /// `position`.
    pub(super) fn copy(self, pivot: Vec3, turn: Vec2, position: Vec3) -> Self {
        let arm = self.center - pivot;
        let scale = turn.length();
        let across = turn.rotate(Vec2::new(arm.z, arm.x));
        Self {
            center: position + Vec3::new(across.y, arm.y * scale, across.x),
            scale: self.scale * scale,
            turn: turn.rotate(self.turn),
            ..self
        }
    }

    pub fn is_mirrored(&self) -> bool {
        self.basis_and_mirror & 1 != 0
    }

    pub(super) fn basis(&self) -> usize {
        self.basis_and_mirror as usize / 2
    }

    pub(super) fn rows(&self, &[x, y, z]: &Basis) -> [Vec4; 3] {
        let Self { center, turn, .. } = *self;
        [
            turn.x * x + turn.y * z + Vec4::W * center.x,
            turn.length() * y + Vec4::W * center.y,
            turn.x * z - turn.y * x + Vec4::W * center.z,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_its_original_turned_scaled_and_moved() {
        let sphere = Sphere { center: Vec3::new(3.0, -1.0, 2.0), radius: 1.0 };
        let placed = Affine3A::from_translation(Vec3::new(1.0, 2.0, 3.0))
            * Affine3A::from_rotation_x(0.4)
            * Affine3A::from_scale(Vec3::new(-1.0, 2.0, 0.5));
        let pivot = Vec3::new(0.5, 0.1, -2.0);
        let position = Vec3::new(-7.0, 0.0, 9.0);
        let (original, basis) = Instance::new(0, sphere, placed, 0);
        let copy = original.copy(pivot, 1.5 * Vec2::from_angle(0.9), position);

        let expected = Affine3A::from_translation(position)
            * Affine3A::from_rotation_y(0.9)
            * Affine3A::from_scale(Vec3::splat(1.5))
            * Affine3A::from_translation(-pivot)
            * placed;
        let point = Vec3::new(0.3, 5.0, -4.0);
        let moved = Vec3::from(copy.rows(&basis).map(|row| row.dot(point.extend(1.0))));
        assert!(moved.abs_diff_eq(expected.transform_point3(point), 1e-4), "{moved}");
        assert!(copy.is_mirrored() && (copy.scale - 3.0).abs() < 1e-4);
    }
}
