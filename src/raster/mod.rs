//! What a mesh looks like from a direction, on the CPU: which triangle each sample sees, and its
//! colour, shading normal and emission there.
//!
//! It needs no GPU, and uses only arithmetic and square roots, which IEEE 754 rounds alike
//! everywhere. So a build server measures what the artist's machine does.

mod comparison;
mod materials;
mod picture;
mod scan;
mod source_views;
mod surface;
#[cfg(test)]
mod tests;
mod view;
mod visibility;

pub use comparison::{Comparer, Comparison};
pub use materials::{MaterialSamplers, get_or_build};
pub use picture::{Appearance, Picture};
pub use source_views::SourceViews;
pub use surface::{RasterMesh, SurfaceSample};
pub use view::{OrthoView, mirrored_above, view_directions};
pub use visibility::{Fragment, VisibilityBuffer};
