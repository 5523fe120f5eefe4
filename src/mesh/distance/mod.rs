//! Distances between points and surfaces, and between two surfaces.

mod bvh;
mod connected;
mod hausdorff;
mod oriented_box;
mod polygon;
mod prism;
mod simd;

pub use bvh::{ClosestPoint, TriangleBvh};
pub use connected::ConnectedSurface;
pub use hausdorff::{FarthestPoint, farthest_points, hausdorff_bound};
pub use simd::{Vec3x4, closest_on_triangle};
