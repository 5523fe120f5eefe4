//! What meshes cost to draw, beside their triangles.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Mesh, Model};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DrawCost {
    /// The vertices that triangles use.
    pub vertices: usize,
    /// The draw calls that an engine makes.
    pub draws: usize,
    /// The texels of the images that the materials use, without mips.
    pub texels: u64,
}

impl DrawCost {
    /// The textures' memory with mips, compressed to a byte a texel as BC7 and 4×4 ASTC are.
    pub fn texture_bytes(self) -> u64 {
        self.texels * 4 / 3
    }

    /// The cost of some of a model's meshes together. An image counts once.
    pub fn of<'a>(model: &Model, meshes: impl IntoIterator<Item = &'a Mesh>) -> Self {
        let mut cost = Self::default();
        let mut images = BTreeSet::new();
        for mesh in meshes {
            cost.vertices += mesh.used_vertices().into_iter().filter(|&is_used| is_used).count();
            cost.draws += mesh.draws();
            for part in mesh.drawn_parts() {
                images.extend(model.materials[part.material].textures().map(|map| map.image));
            }
        }
        let texels = |image: usize| {
            let (width, height) = model.images[image].pixels.dimensions();
            u64::from(width) * u64::from(height)
        };
        Self { texels: images.into_iter().map(texels).sum(), ..cost }
    }
}
