//! Unwrapping a mesh, and baking the materials of another mesh, its source, into one atlas on it.
//!
//! 1. `unwrap` cuts the mesh into charts and packs them.
//! 2. `rays` gives each texel the material of the source under it.
//! 3. `density` can then pack the charts again, with more texels where they show.
//! 4. `fit` corrects the texels against pictures of the source, for where the two shapes differ.
//! 5. `encode` makes glTF materials of the texels.

mod density;
mod encode;
mod fit;
mod rays;
mod source;
mod texel;
mod texel_map;
mod unwrap;

pub use encode::Maps;
pub use source::{BakeSource, Layer};
pub use unwrap::Layout;

use texel::Texel;
use texel_map::TexelMap;

/// An unwrapped mesh with its texels.
#[derive(Clone)]
pub struct Atlas {
    pub layout: Layout,
    map: TexelMap,
    /// Row by row. Only those that `map` covers have a meaning.
    texels: Vec<Texel>,
}
