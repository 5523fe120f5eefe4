//! The built-in models, sculpted as signed distance fields and meshed at start-up.

mod mesher;
mod rock;
mod sculpt;
mod statue;
mod trees;

use glam::{Affine3A, Vec2, Vec3};
use serde::Deserialize;

pub use sculpt::noise;

use crate::mesh::{Material, Model};

/// One built-in model, and how it is scattered.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Species {
    pub name: String,
    pub shape: Shape,
    pub seed: u64,
    /// Roughly its height, in metres.
    pub size: f32,
    /// Linear.
    pub color: Vec3,
    /// These three are those of [`super::Prototype`].
    pub frequency: f32,
    pub scales: [f32; 2],
    pub landmark: Option<Vec2>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Conifer,
    Broadleaf,
    Rock,
    Statue,
}

impl Default for Species {
    fn default() -> Self {
        Self {
            name: String::new(),
            shape: Shape::Statue,
            seed: 0,
            size: 4.0,
            color: Vec3::new(0.72, 0.69, 0.62),
            frequency: 1.0,
            scales: [1.0; 2],
            landmark: None,
        }
    }
}

impl Species {
    /// A closed, vertex-coloured model whose origin is on the ground, a little above its base.
    pub fn model(&self) -> Model {
        let random = &mut fastrand::Rng::with_seed(self.seed);
        let (mut mesh, roughness) = match self.shape {
            Shape::Conifer => (trees::conifer(random, self.color), 0.9),
            Shape::Broadleaf => (trees::broadleaf(random, self.color), 0.9),
            Shape::Rock => (rock::rock(random, self.color), 0.85),
            Shape::Statue => (statue::stag(self.color), 0.45),
        };
        mesh.transform(Affine3A::from_scale(Vec3::splat(self.size)));
        let material = Material { name: self.name.clone(), roughness, ..Material::default() };
        Model::from_mesh(&self.name, mesh, vec![material])
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use crate::scene::Preset;
    use crate::settings::Layout;

    #[test]
    fn every_species_is_a_detailed_solid_that_faces_outwards() {
        for species in
            Layout::value_variants().iter().flat_map(|&layout| &Preset::of(layout).species)
        {
            let mesh = &species.model().objects[0].levels[0];
            let count = mesh.triangles.len();
            assert!((10_000..=100_000).contains(&count), "{} has {count} triangles", species.name);
            let volume: f32 = mesh
                .triangles
                .iter()
                .map(|&t| mesh.corners(t))
                .map(|[a, b, c]| a.dot(b.cross(c)))
                .sum();
            assert!(volume > 0.0, "{} is inside out", species.name);
        }
    }
}
