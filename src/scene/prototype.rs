//! The models that layouts place, and the positions that they choose.

use glam::{Affine3A, Vec2, Vec3};
use serde::Deserialize;

use crate::mesh::{Aabb, Sphere};

/// What layout needs to know of a model.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// Each placement in the model: its object's id, that object's sphere, and `model_from_object`.
    pub members: Vec<(u32, Sphere, Affine3A)>,
    /// The number of levels in the model's longest chain.
    pub levels: usize,
    /// The bounding sphere of all members at rest, in the model's space.
    pub sphere: Sphere,
    pub bounds: Aabb,
    /// The point of the model that is set on the ground.
    pub foot: Vec3,
    /// How often the model occurs, relative to the others.
    pub frequency: f32,
    /// The least and greatest scale of a copy.
    pub scales: [f32; 2],
    /// The position of one extra copy in the clearing, in model radii from the camera's start.
    pub landmark: Option<Vec2>,
    pub role: Role,
}

/// Where one copy of a model stands.
pub(super) struct CopyPlacement {
    pub prototype: usize,
    /// The position on the ground, as X and Z.
    pub position: Vec2,
    /// The rotation about Y and the scale, as a complex number like `Instance::turn`.
    pub turn: Vec2,
}

/// Where in a city block a model belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A user's model, which takes some of the lots and is scaled down if it would not fit.
    #[default]
    Guest,
    Lot,
    Pavement,
    Yard,
    Kerb,
    Road,
}
