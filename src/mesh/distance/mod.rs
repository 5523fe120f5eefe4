//! Distances between points and surfaces, and between two surfaces.

mod bvh;
mod hausdorff;
mod oriented_box;
mod polygon;
mod simd;

pub use bvh::{ClosestPoint, TriangleBvh};
pub use hausdorff::{FarthestPoint, farthest_points, hausdorff_bound, one_sided_hausdorff_bound};
pub use simd::closest_on_triangle;
