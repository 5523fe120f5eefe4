//! The contents of a model file: objects, their placements and their materials.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

use super::weld::Renumbering;
use super::{
    Aabb, FilePassthrough, HelperMesh, Image, Joint, Material, Mesh, Rig, Sphere, Vertices,
    largest_scale,
};
use crate::diagnostic::Diagnostic;
use crate::settings::Views;

/// An imported file, with Y up. The meshes that the file draws once form one object together. Each
/// instanced mesh, and each authored LOD chain, is an object of its own.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub name: String,
    pub objects: Vec<Object>,
    pub placements: Vec<Placement>,
    /// There is always at least one material.
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub rig: Rig,
    /// What the file has that is not shown or kept.
    pub diagnostics: Vec<Diagnostic>,
    /// The model file and every file that it refers to, found or not.
    pub files: Vec<PathBuf>,
    /// The triangle count of the file's scene, including instances and any LOD levels placed in it.
    pub authored_triangles: u64,
    /// Where the model's origin is in the file's space. It is zero unless the file is so far from
    /// its own origin, as a georeferenced scan is, that `f32` could not hold its detail.
    pub origin: DVec3,
    /// Whether the file had no normals, so that the meshes' normals were computed on import.
    pub computed_normals: bool,
    pub copyright: Option<String>,
    pub helpers: Vec<HelperMesh>,
    pub passthrough: FilePassthrough,
}

/// The unit of level of detail: one sphere, one level at a time, one list of thresholds.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// A name that is unique within the model.
    pub name: String,
    /// Level 0, then any coarser levels that were authored. Never empty.
    pub levels: Vec<Arc<Mesh>>,
    /// The authored switch points: for each level, the fraction of the screen's height down to
    /// which it is drawn. Empty if the file gives none.
    pub screen_coverage: Vec<f32>,
    /// Each level's error as an export states it, in the object's units. Empty if it is unknown.
    pub level_errors: Vec<f32>,
    /// Meshes from other files that replace coarse levels, authored or generated, by level number.
    pub replacements: BTreeMap<usize, Arc<Mesh>>,
    /// The one skeleton that all levels share.
    pub joints: Vec<Joint>,
}

/// One occurrence of an object in its model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// An index into [`Model::objects`].
    pub object: usize,
    pub model_from_object: Affine3A,
    /// The node that places the object, as an index into [`Rig::nodes`].
    pub node: Option<usize>,
}

impl Object {
    pub fn is_animated(&self) -> bool {
        !self.joints.is_empty() || !self.levels[0].vertices.blend_shapes.is_empty()
    }
}

impl Placement {
    /// Whether the object's vertices are in the model's space, where its parts' own nodes put them.
    pub fn is_in_place(&self) -> bool {
        self.node.is_none() && self.model_from_object == Affine3A::IDENTITY
    }
}

impl Model {
    /// If an object is only ever seen from above, the direction in its own space that is up. There is none if its placements disagree.
    pub fn seen_only_from(&self, object: usize, views: Views) -> Option<Vec3> {
        if views == Views::All {
            return None;
        }
        let placements = self.placements.iter().filter(|placement| placement.object == object);
        // The horizon's normal goes to the object's space by the transpose.
        let mut ups = placements.map(|placement| {
            (placement.model_from_object.matrix3.transpose() * Vec3::Y).normalize_or_zero()
        });
        let first = ups.next()?;
        (first != Vec3::ZERO && ups.all(|up| up.dot(first) > 0.98)).then_some(first)
    }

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

    /// Adds another model's materials and images, and returns the index of its first material.
    pub fn append_materials(&mut self, other: &Self) -> usize {
        let first_material = self.materials.len();
        let first_image = self.images.len();
        self.images.extend_from_slice(&other.images);
        self.materials.extend_from_slice(&other.materials);
        for material in &mut self.materials[first_material..] {
            material.remap_images(|image| Some(first_image + image));
        }
        first_material
    }

    /// Removes the materials that no mesh has, and the images that only they use.
    pub fn remove_unused_materials(&mut self) {
        let mut materials = Renumbering::new(self.materials.len());
        let levels = self.objects.iter_mut().flat_map(|object| &mut object.levels);
        for mesh in levels.chain(self.helpers.iter_mut().map(|helper| &mut helper.mesh)) {
            let parts = &mut Arc::make_mut(mesh).parts;
            parts.retain(|part| !part.triangles.is_empty());
            for part in parts {
                part.material = materials.number(part.material as u32) as usize;
            }
        }
        let material = |&old: &u32| self.materials[old as usize].clone();
        self.materials = materials.old_from_new.iter().map(material).collect();
        let mut images = Renumbering::new(self.images.len());
        for material in &mut self.materials {
            material.remap_images(|image| Some(images.number(image as u32) as usize));
        }
        self.images =
            images.old_from_new.iter().map(|&old| self.images[old as usize].clone()).collect();
    }

    /// For each object, the largest scale of any of its placements.
    pub fn largest_scales(&self) -> Vec<f32> {
        let mut scales = vec![0f32; self.objects.len()];
        for &Placement { object, model_from_object, .. } in &self.placements {
            scales[object] = scales[object].max(largest_scale(model_from_object.matrix3));
        }
        scales
    }

    /// One object's entry in [`Self::largest_scales`], or 1 if it has no size anywhere.
    pub fn largest_scale_of(&self, object: usize) -> f32 {
        let own = self.placements.iter().filter(|placement| placement.object == object);
        let scales = own.map(|placement| largest_scale(placement.model_from_object.matrix3));
        scales.reduce(f32::max).filter(|&scale| scale > 0.0).unwrap_or(1.0)
    }

    /// One of an object's meshes in the rest pose, with no skin or morph targets left.
    pub fn at_rest<'a>(&self, object: usize, mesh: &'a Mesh) -> Cow<'a, Mesh> {
        if !mesh.vertices.deforms() {
            return Cow::Borrowed(mesh);
        }
        let posed = self.rig.rest_pose().deform(&mesh.vertices, &self.objects[object].joints);
        let Mesh { vertices: Vertices { uv_sets, color_sets, .. }, triangles, parts } =
            mesh.clone();
        Cow::Owned(Mesh { vertices: Vertices { uv_sets, color_sets, ..posed }, triangles, parts })
    }

    /// The bounding box and sphere of level 0 of every placement. They are exact unless there are
    /// so many instances that each object's bounding box has to stand in for its vertices.
    pub fn bounds(&self) -> (Aabb, Sphere) {
        const MAX_VISITED: usize = 200_000_000;
        let positions = |object: usize| &self.objects[object].levels[0].vertices.positions[..];
        let visits: usize = self.placements.iter().map(|p| positions(p.object).len()).sum();
        let box_corners = |object: usize| {
            let bounds = Aabb::of(positions(object).iter().copied());
            (0..8).map(|corner| bounds.corner(corner)).collect::<Vec<_>>()
        };
        let boxes: Option<Vec<_>> =
            (visits > MAX_VISITED).then(|| (0..self.objects.len()).map(box_corners).collect());
        let points = self.placements.iter().flat_map(|placement| {
            let object = placement.object;
            let own = boxes.as_ref().map_or(positions(object), |boxes| &boxes[object]);
            own.iter().map(|&point| placement.model_from_object.transform_point3(point))
        });
        (Aabb::of(points.clone()), Sphere::of(points))
    }
}
