//! The built-in models, made at start-up: nature sculpted as signed distance fields, and a town
//! of boxes.

mod landscape;
mod rock;
mod sdf;
mod statue;
mod surface_nets;
mod town;
mod trees;

use std::convert::Infallible;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use serde::Deserialize;

pub use landscape::landscape;
pub use sdf::noise;

use super::Role;
use crate::cache::Cache;
use crate::mesh::{Image, Material, Mesh, Model, Object, Placement, Texture};

/// One built-in model, and how it is scattered.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Species {
    pub name: String,
    pub shape: BuiltinShape,
    pub seed: u64,
    /// The approximate height, in metres. Town models have fixed sizes, and ignore it.
    pub size: f32,
    /// Linear RGB.
    pub color: Vec3,
    /// The number of random variants, which share `frequency`.
    pub variants: u32,
    /// `frequency`, `scales`, `landmark` and `role` mean what they do in [`super::Prototype`].
    pub frequency: f32,
    pub scales: [f32; 2],
    pub landmark: Option<Vec2>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BuiltinShape {
    Conifer,
    Broadleaf,
    Rock,
    Statue,
    Building,
    Pavement,
    Lamp,
    Car,
}

impl Default for Species {
    fn default() -> Self {
        Self {
            name: String::new(),
            shape: BuiltinShape::Statue,
            seed: 0,
            size: 4.0,
            color: Vec3::new(0.72, 0.69, 0.62),
            variants: 1,
            role: Role::Guest,
            frequency: 1.0,
            scales: [1.0; 2],
            landmark: None,
        }
    }
}

impl Species {
    /// A model with an object for each variant, whose origin is on the ground.
    pub fn model(&self, cache: &Cache) -> Model {
        let roughness = match self.shape {
            BuiltinShape::Statue | BuiltinShape::Car => 0.45,
            BuiltinShape::Rock => 0.85,
            _ => 0.9,
        };
        let materials =
            vec![Material { name: self.name.clone(), roughness, ..Material::default() }];
        let mut model = Model { name: self.name.clone(), materials, ..Model::default() };
        let Ok(variants) = cache.keyed(self).get_or_build(|| {
            let random = &mut fastrand::Rng::with_seed(self.seed);
            let variants = (0..self.variants as usize).map(|index| self.variant(random, index));
            Ok::<Vec<_>, Infallible>(variants.collect())
        });
        for (object, (mesh, facade)) in variants.into_iter().enumerate() {
            let name = match self.variants {
                1 => self.name.clone(),
                _ => format!("{} {}", self.name, object + 1),
            };
            if let Some(facade) = facade {
                let base_color_map = Some(Texture { image: object, ..Texture::default() });
                model.images.push(Image { name: name.clone(), ..facade });
                model.materials.push(Material {
                    name: name.clone(),
                    base_color_map,
                    ..Material::default()
                });
            }
            model.objects.push(Object { name, levels: vec![mesh], ..Object::default() });
            model.placements.push(Placement {
                object,
                model_from_object: Affine3A::IDENTITY,
                node: None,
            });
        }
        model
    }

    /// The mesh of one variant. A building also has a facade, whose material follows the common one.
    fn variant(&self, random: &mut fastrand::Rng, index: usize) -> (Arc<Mesh>, Option<Image>) {
        let sized = |mut mesh: Mesh| {
            mesh.transform(Affine3A::from_scale(Vec3::splat(self.size)));
            mesh
        };
        let mesh = match self.shape {
            BuiltinShape::Conifer => sized(trees::conifer(random, self.color)),
            BuiltinShape::Broadleaf => sized(trees::broadleaf(random, self.color)),
            BuiltinShape::Rock => sized(rock::rock(random, self.color)),
            BuiltinShape::Statue => sized(statue::stag(self.color)),
            BuiltinShape::Pavement => town::pavement(self.color),
            BuiltinShape::Lamp => town::lamp(self.color),
            BuiltinShape::Car => town::car(random),
            BuiltinShape::Building => {
                let (mesh, facade) = town::building(random, 1 + index);
                return (mesh.into(), Some(Image::new("facade", facade)));
            }
        };
        (mesh.into(), None)
    }
}

#[cfg(test)]
mod tests {
    use crate::scene::Preset;
    use crate::settings::Layout;

    #[test]
    fn every_species_is_a_detailed_solid_that_faces_outwards() {
        let wild = [Layout::Single, Layout::Field, Layout::Forest];
        for species in wild.into_iter().flat_map(|layout| &Preset::of(layout).species) {
            let mesh = &species.model(&Default::default()).objects[0].levels[0];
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
