//! Instances, cameras and their paths, the built-in scenes, and the workspace.

pub mod builtin;
mod camera;
mod layout;
mod path;
mod preset;
mod view;

use std::path::PathBuf;

use glam::{Affine3A, Vec3, Vec4};
use serde::{Deserialize, Serialize};

pub use camera::{Camera, Orbit};
pub use layout::{Prototype, TooManyInstances};
pub use path::{CameraPath, Key, PathChoice, PresetPath};
pub use preset::Preset;
pub use view::View;

use crate::mesh::{Sphere, largest_scale};
use crate::settings::{Layout, Settings};

/// All that the user decides. Flags fill it and the panel edits it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workspace {
    pub inputs: Vec<PathBuf>,
    pub settings: Settings,
    /// Without one, the scene's first view is used.
    pub camera: Option<Camera>,
    pub bookmarks: Vec<Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub name: String,
    pub camera: Camera,
}

/// Instances, as two parallel arrays: selection reads only the small one for those out of view.
#[derive(Clone, Debug)]
pub struct Scene {
    pub instances: Vec<Instance>,
    /// The rows of each instance's `world_from_object`.
    pub transforms: Vec<[Vec4; 3]>,
    /// In a lineup, each instance's level, which no policy changes. Otherwise empty.
    pub pinned_levels: Vec<u8>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// The centre of its bounding sphere.
    pub center: Vec3,
    /// The largest along any axis.
    pub scale: f32,
    pub object: u32,
    pub mirrored: bool,
}

/// The measurements of a scene, by which cameras, paths and the ground are fitted to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub layout: Layout,
    pub bounds: Sphere,
    /// The radius of a typical model.
    pub unit: f32,
    pub ground_height: f32,
}

impl Scene {
    pub fn empty(stage: Stage) -> Self {
        Self { instances: Vec::new(), transforms: Vec::new(), pinned_levels: Vec::new(), stage }
    }

    /// One object alone, at this scale, with the centre of its sphere at the origin.
    pub fn of_object(object: u32, sphere: Sphere, scale: f32) -> Self {
        let unit = (sphere.radius * scale).max(f32::MIN_POSITIVE);
        let bounds = Sphere { center: Vec3::ZERO, radius: unit };
        let mut scene =
            Self::empty(Stage { layout: Layout::Single, bounds, unit, ground_height: -unit });
        scene.push(
            object,
            sphere,
            Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-sphere.center),
        );
        scene
    }

    pub fn world_from_object(&self, instance: usize) -> Affine3A {
        let [x, y, z] = self.transforms[instance];
        Affine3A::from_mat4(glam::Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }

    /// Adds an instance of an object, whose own bounding sphere is `sphere`.
    pub fn push(&mut self, object: u32, sphere: Sphere, world_from_object: Affine3A) {
        let linear = world_from_object.matrix3;
        self.instances.push(Instance {
            center: world_from_object.transform_point3(sphere.center),
            scale: largest_scale(linear),
            object,
            mirrored: linear.determinant() < 0.0,
        });
        self.transforms
            .push([0, 1, 2].map(|row| linear.row(row).extend(world_from_object.translation[row])));
    }
}
