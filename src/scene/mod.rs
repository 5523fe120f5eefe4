//! Instances, cameras and their paths, the built-in scenes, and the workspace.

pub mod builtin;
mod camera;
mod layout;
mod path;
mod preset;
mod view;

use std::path::PathBuf;

use glam::{Affine3A, Vec3, Vec4};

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
}

/// Instances, as two parallel arrays: selection reads only the small one for those out of view.
#[derive(Clone, Debug)]
pub struct Scene {
    pub instances: Vec<Instance>,
    /// The rows of each instance's `world_from_object`.
    pub transforms: Vec<[Vec4; 3]>,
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
        Self { instances: Vec::new(), transforms: Vec::new(), stage }
    }

    /// The nearest instance ahead whose sphere the ray passes through. `radius` is by object id.
    pub fn pick(
        &self,
        origin: Vec3,
        direction: Vec3,
        radius: impl Fn(usize) -> f32,
    ) -> Option<usize> {
        let hits = self.instances.iter().enumerate().filter_map(|(index, instance)| {
            let along = (instance.center - origin).dot(direction);
            let miss = instance.center.distance(origin + direction * along);
            (along > 0.0 && miss <= radius(instance.object as usize) * instance.scale)
                .then_some((index, along))
        });
        hits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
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
