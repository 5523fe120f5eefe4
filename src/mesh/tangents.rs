//! Tangents for meshes that come without.
