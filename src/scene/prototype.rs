//! What layouts place, and where.

use glam::{Affine3A, Vec2, Vec3};
use serde::Deserialize;

use crate::mesh::{Aabb, Sphere};

/// What layout needs to know of a model.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// Each object that it places: its id, its own sphere, and `model_from_object`.
    pub members: Vec<(u32, Sphere, Affine3A)>,
    /// The length of its longest chain.
    pub levels: usize,
    /// Around all members as they rest, in the model's space.
    pub sphere: Sphere,
    pub bounds: Aabb,
    /// The point of the model that is set on the ground.
    pub foot: Vec3,
    /// How often it occurs, relative to the others.
    pub frequency: f32,
    /// The least and greatest scale of a copy.
    pub scales: [f32; 2],
    /// Where one copy stands in the clearing, in units from the camera's start.
    pub landmark: Option<Vec2>,
    pub role: Role,
}

/// Where one copy of a model stands.
pub(super) struct Spot {
    pub prototype: usize,
    /// Along X and Z.
    pub position: Vec2,
    /// As an instance's.
    pub turn: Vec2,
}

/// Where in a city block a model belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// On some of the lots, scaled down if it would not fit.
    #[default]
    Guest,
    Lot,
    Pavement,
    Yard,
    Kerb,
    Road,
}
