//! What a file holds: objects, where they stand, and what they are drawn with.

use std::path::PathBuf;
use std::sync::Arc;

use glam::Affine3A;

use super::{Image, Joint, Material, Mesh, Rig};

/// Y is up. The meshes that a file draws once make one object together; each mesh that it
/// repeats, and each authored chain, is an object of its own.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub name: String,
    pub objects: Vec<Object>,
    pub placements: Vec<Placement>,
    /// Never empty.
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub rig: Rig,
    /// Everything in the file that is not shown or kept, a sentence each.
    pub warnings: Vec<String>,
    /// The file and all that it refers to, found or not.
    pub files: Vec<PathBuf>,
}

/// The unit of level of detail: one sphere, one level at a time, one list of thresholds.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Unique within its model.
    pub name: String,
    /// Level 0, then any coarser levels that were authored. Never empty.
    pub levels: Vec<Arc<Mesh>>,
    /// The authored switch points: for each level, the fraction of the screen's height down to
    /// which it is drawn. Empty if the file gives none.
    pub screen_coverage: Vec<f32>,
    /// The one skeleton that all levels share.
    pub joints: Vec<Joint>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// An index into [`Model::objects`].
    pub object: usize,
    pub model_from_object: Affine3A,
    /// The node that places it, as an index into [`Rig::nodes`].
    pub node: Option<usize>,
}

impl Model {
    /// A model of one object at the origin.
    pub fn from_mesh(name: &str, mesh: Mesh, materials: Vec<Material>) -> Self {
        let object =
            Object { name: name.into(), levels: vec![Arc::new(mesh)], ..Object::default() };
        Self {
            name: name.into(),
            objects: vec![object],
            placements: vec![Placement {
                object: 0,
                model_from_object: Affine3A::IDENTITY,
                node: None,
            }],
            materials,
            ..Self::default()
        }
    }
}
