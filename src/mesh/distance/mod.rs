//! Distances between points and surfaces, and between two surfaces.

mod hausdorff;
mod index;
mod lanes;
mod piece;

pub use hausdorff::{FarPoint, far_points, hausdorff_bound, one_sided_bound};
pub use index::{Closest, SurfaceIndex};
pub use lanes::closest_on_triangle;
