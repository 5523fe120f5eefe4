//! One level of one object as a model of its own.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::mesh::weld::Renumbering;
use crate::mesh::{Mesh, Model, Node, Object};

/// The origin of an object's level files, in the object's space. For one of several objects that
/// were baked in place, that is the pivot of the node which holds all its parts.
pub fn pivot(model: &Model, object: &Object, model_from_node: &[Affine3A]) -> Vec3 {
    let mut nodes = object.levels[0].parts.iter().filter_map(|part| part.node);
    let Some(first) = nodes.next().filter(|_| model.objects.len() > 1 && !object.is_animated())
    else {
        return Vec3::ZERO;
    };
    let holds_all = |&above: &usize| {
        nodes.clone().all(|node| model.rig.ancestry(node).any(|other| other == above))
    };
    let holder = model.rig.ancestry(first).find(holds_all);
    holder.map_or(Vec3::ZERO, |node| model_from_node[node].translation.into())
}

/// How a level's file is to stand.
#[derive(Default)]
pub struct LevelPose {
    /// The file's origin, in the object's space.
    pub pivot: Vec3,
    /// The origin of its one node, from the file's.
    pub node_origin: Vec3,
    /// Whether the file has the skeleton and the clips, in place of one mesh in the rest pose.
    pub keeps_rig: bool,
}

/// Returns a model of one level with only the materials that it uses, and for each of its images
/// the index in `model`.
pub fn level_as_model(
    model: &Model,
    object: usize,
    level: usize,
    name: &str,
    pose: &LevelPose,
) -> (Model, Vec<u32>) {
    let own = &model.objects[object];
    let mut level_model = Model::from_mesh(name, Mesh::default(), Vec::new());
    let mut mesh = if pose.keeps_rig {
        level_model.rig = model.rig.clone();
        level_model.objects[0].joints = own.joints.clone();
        Mesh::clone(&own.levels[level])
    } else {
        let node = Node { name: name.into(), translation: pose.node_origin, ..Node::default() };
        level_model.rig.nodes.push(node);
        let mut mesh = model.at_rest(object, &own.levels[level]).into_owned();
        mesh.transform(Affine3A::from_translation(-pose.pivot));
        for part in &mut mesh.parts {
            part.node = Some(0);
        }
        mesh
    };

    let mut materials = Renumbering::new(model.materials.len());
    mesh.parts.retain(|part| !part.triangles.is_empty());
    for part in &mut mesh.parts {
        part.material = materials.number(part.material as u32) as usize;
    }
    let mut images = Renumbering::new(model.images.len());
    for &index in &materials.old_from_new {
        let material = level_model.materials.push_mut(model.materials[index as usize].clone());
        material.remap_images(|image| Some(images.number(image as u32) as usize));
    }
    level_model.objects[0].levels[0] = Arc::new(mesh);
    level_model.copyright = model.copyright.clone();
    level_model.passthrough = model.passthrough.clone();
    (level_model, images.old_from_new)
}
