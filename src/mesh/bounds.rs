//! Bounding boxes and spheres.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, BVec3, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        let grow = |(min, max): (Vec3A, Vec3A), point: Vec3A| (min.min(point), max.max(point));
        let empty = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        let (min, max) = points.into_iter().map(Vec3A::from).fold(empty, grow);
        Self { min: min.into(), max: max.into() }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// One of the eight corners. Bits 0, 1 and 2 of `index` choose `max` along X, Y and Z.
    pub fn corner(self, index: u8) -> Vec3 {
        Vec3::select(BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0), self.max, self.min)
    }

    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// The distance from a point to the box, which is zero inside it.
    pub fn distance(self, point: Vec3) -> f32 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// The box around this one after a transform.
    pub fn transformed(self, transform: Affine3A) -> Self {
        let center = transform.transform_point3(self.center());
        let half = transform.matrix3.abs() * (self.size() / 2.0);
        Self { min: center - half, max: center + half }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

impl Sphere {
    /// The smallest sphere about the centre of the points' box. Engines measure distance to that
    /// centre, so switch points carry over to them.
    pub fn of(points: impl Iterator<Item = Vec3> + Clone) -> Self {
        Self::around(points.map(|center| Self { center, radius: 0.0 }))
    }

    /// A sphere that contains these spheres, centred on their bounding box.
    pub fn around(spheres: impl Iterator<Item = Self> + Clone) -> Self {
        let ends = |sphere: Self| [sphere.center - sphere.radius, sphere.center + sphere.radius];
        let bounds = Aabb::of(spheres.clone().flat_map(ends));
        if bounds == Aabb::EMPTY {
            return Self::default();
        }
        let center = bounds.center();
        let reach = |sphere: Self| sphere.center.distance(center) + sphere.radius;
        Self { center, radius: spheres.map(reach).fold(0.0, f32::max) }
    }

    pub fn transformed(self, transform: Affine3A) -> Self {
        Self {
            center: transform.transform_point3(self.center),
            radius: self.radius * largest_scale(transform.matrix3),
        }
    }
}

/// The most that `linear` lengthens any vector: exact without shear, and an upper bound with it
/// (Gershgorin's, on the eigenvalues of MᵀM).
pub fn largest_scale(linear: Mat3A) -> f32 {
    ((linear.transpose() * linear).abs() * Vec3::ONE).max_element().sqrt()
}

/// The items' indices in Morton order, so that consecutive items are near each other.
/// meshoptimizer's spatial sort is serial and needs a copy of the positions, of which there may be
/// ten million.
pub fn morton_order<T: Sync>(items: &[T], position: impl Fn(&T) -> Vec3 + Sync) -> Vec<u32> {
    let bounds = Aabb::of(items.iter().map(&position));
    let cells_per_unit = 1023.0 / bounds.size().max_element().max(f32::MIN_POSITIVE);
    let code = |index: u32| {
        let cell = ((position(&items[index as usize]) - bounds.min) * cells_per_unit).as_uvec3();
        (0..30).fold(0, |code, bit| code | (cell[bit % 3] >> (bit / 3) & 1) << bit)
    };
    let indices = (0..items.len() as u32).into_par_iter();
    let mut keyed: Vec<(u32, u32)> = indices.map(|index| (code(index), index)).collect();
    keyed.par_sort_unstable();
    keyed.iter().map(|&(_, index)| index).collect()
}
