//! What a mesh looks like from a direction, on the CPU: which triangle each sample sees, and its
//! colour, shading normal and emission there.
//!
//! It needs no GPU, and uses only arithmetic and square roots, which IEEE 754 rounds alike
//! everywhere. So a build server measures what the artist's machine does.

mod comparison;
mod material_sample;
mod materials;
mod picture;
mod scan;
mod shaded;
mod source_views;
mod surface;
#[cfg(test)]
mod tests;
mod view;
mod visibility;

pub use comparison::{Comparer, Comparison};
pub use material_sample::MaterialSample;
pub use materials::{MaterialSamplers, get_or_build};
pub use picture::{Appearance, Picture};
pub use scan::for_each_span;
pub use shaded::{PORTRAIT_DIRECTION, shaded_picture};
pub use source_views::SourceViews;
pub use surface::{RasterMesh, SurfaceSample};
pub use view::{OrthoView, mirrored_above, view_directions, view_of_turn};
pub use visibility::{Fragment, VisibilityBuffer};
