//! Distances between points and surfaces, and between two surfaces.

mod hausdorff;
mod index;
mod lanes;

pub use hausdorff::hausdorff_bound;
pub use index::{Closest, SurfaceIndex};
pub use lanes::closest_on_triangle;
