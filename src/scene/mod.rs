//! Instances, cameras and their paths, the built-in scenes, and the workspace.

pub mod builtin;
mod camera;
mod cascades;
mod city;
mod edits;
mod ground;
mod instance;
mod layout;
mod line_of_sight;
mod path;
mod preset;
mod prototype;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use serde::{Deserialize, Serialize};

pub use camera::{Camera, Orbit};
pub use cascades::{CASCADES, Cascades, SHADOW_MAP_PX};
pub use instance::{Basis, Instance};
pub use layout::TooManyInstances;
pub use path::{CameraPath, Key, PathChoice, PresetPath};
pub use preset::Preset;
pub use prototype::{Prototype, Role};
pub use view::{PixelRect, View};

use crate::mesh::{HeightField, Sphere};
use crate::settings::{Layout, Settings};

/// All that the user decides. Flags fill it and the panel edits it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workspace {
    pub inputs: Vec<PathBuf>,
    pub settings: Settings,
    /// The camera, or `None` for the scene's first view.
    pub camera: Option<Camera>,
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub name: String,
    pub camera: Camera,
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub instances: Vec<Instance>,
    /// The transforms that all copies of one placement in a model share, which keeps an instance
    /// small.
    pub bases: Vec<Basis>,
    /// In a lineup, each instance's level, which no policy changes. Otherwise empty.
    pub pinned_levels: Vec<u8>,
    pub dimensions: SceneDimensions,
    /// The terrain. Without it, the ground is a plane.
    pub ground: Option<Arc<HeightField>>,
    edit_origins: Option<edits::EditOrigins>,
}

/// The measurements of a scene, by which cameras, paths and the ground are fitted to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SceneDimensions {
    pub layout: Layout,
    pub bounds: Sphere,
    /// The radius of a typical model.
    pub unit: f32,
    /// The height of the ground's lowest point.
    pub ground_height: f32,
    /// The height of the ground at the scene's centre, above `ground_height`.
    pub center_elevation: f32,
}

impl SceneDimensions {
    /// The dimensions of a scene on level ground.
    pub fn around(layout: Layout, bounds: Sphere, unit: f32, ground_height: f32) -> Self {
        Self { layout, bounds, unit, ground_height, center_elevation: 0.0 }
    }
}

impl Scene {
    pub fn empty(dimensions: SceneDimensions) -> Self {
        Self {
            instances: Vec::new(),
            bases: Vec::new(),
            pinned_levels: Vec::new(),
            dimensions,
            ground: None,
            edit_origins: None,
        }
    }

    /// A scene of one object at this scale, with the centre of its sphere at the origin.
    pub fn of_object(object: u32, sphere: Sphere, scale: f32) -> Self {
        let unit = (sphere.radius * scale).max(f32::MIN_POSITIVE);
        let bounds = Sphere { center: Vec3::ZERO, radius: unit };
        let mut scene = Self::empty(SceneDimensions::around(Layout::Single, bounds, unit, -unit));
        scene.push(
            object,
            sphere,
            Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-sphere.center),
        );
        scene
    }

    pub fn world_from_object(&self, instance: usize) -> Affine3A {
        self.transform_of(&self.instances[instance])
    }

    pub fn transform_of(&self, instance: &Instance) -> Affine3A {
        let [x, y, z] = self.rows_of(instance);
        Affine3A::from_mat4(glam::Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }

    /// The rows of an instance's `world_from_object`.
    pub fn rows_of(&self, instance: &Instance) -> [Vec4; 3] {
        instance.rows(&self.bases[instance.basis()])
    }

    /// Adds an instance of an object, whose own bounding sphere is `sphere`.
    pub fn push(&mut self, object: u32, sphere: Sphere, world_from_object: Affine3A) {
        let instance = self.instance_with_basis(object, sphere, world_from_object);
        self.instances.push(instance);
    }

    /// An instance with a basis of its own, from which copies can be made.
    fn instance_with_basis(
        &mut self,
        object: u32,
        sphere: Sphere,
        world_from_object: Affine3A,
    ) -> Instance {
        let (instance, basis) = Instance::new(object, sphere, world_from_object, self.bases.len());
        self.bases.push(basis);
        instance
    }
}
