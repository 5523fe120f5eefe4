//! One level of one object as a model of its own.

use std::sync::Arc;

use super::ObjectSwitches;
use crate::mesh::{Mesh, Model, Node, Object};
use crate::settings::Engine;

pub fn is_animated(object: &Object) -> bool {
    !object.joints.is_empty() || !object.levels[0].vertices.blend_shapes.is_empty()
}

/// Returns a model of one level, in its object's space and with only the materials that it uses,
/// and for each of its images the index in `model`. An object that never moves becomes one mesh.
pub fn level_as_model(
    model: &Model,
    object: &Object,
    level: usize,
    name: &str,
    object_switches: &ObjectSwitches,
    engine: Engine,
) -> (Model, Vec<usize>) {
    let mut mesh = Mesh::clone(&object.levels[level]);
    let mut used = Vec::new();
    let mut images = Vec::new();
    mesh.parts.retain(|part| !part.triangles.is_empty());
    for part in &mut mesh.parts {
        part.material = slot(&mut used, part.material);
    }
    let mut materials: Vec<_> = used.iter().map(|&index| model.materials[index].clone()).collect();
    for material in &mut materials {
        material.remap_images(|image| Some(slot(&mut images, image)));
    }

    let keeps_rig = is_animated(object) && engine != Engine::Unreal;
    if !keeps_rig {
        bake_rest_pose(&mut mesh, model, object);
    }
    let mut level_model = Model::from_mesh(name, Mesh::default(), materials);
    if keeps_rig {
        level_model.rig = model.rig.clone();
        level_model.objects[0].joints = object.joints.clone();
    } else {
        // Bevy measures to a mesh's origin, and the others keep the author's pivot.
        let translation =
            if engine == Engine::Bevy { object_switches.sphere.center } else { glam::Vec3::ZERO };
        level_model.rig.nodes.push(Node { name: name.into(), translation, ..Node::default() });
    }
    level_model.objects[0].levels[0] = Arc::new(mesh);
    level_model.images = images.iter().map(|&image| model.images[image].clone()).collect();
    level_model.copyright = model.copyright.clone();
    (level_model, images)
}

/// Puts every part, in its rest pose, on node 0.
fn bake_rest_pose(mesh: &mut Mesh, model: &Model, object: &Object) {
    let vertices = &mut mesh.vertices;
    if is_animated(object) {
        let posed = model.rig.rest_pose().deform(vertices, &object.joints);
        vertices.positions = posed.positions;
        vertices.normals = posed.normals;
        vertices.tangents = posed.tangents;
    }
    vertices.influence_sets.clear();
    vertices.blend_shapes.clear();
    for part in &mut mesh.parts {
        part.node = Some(0);
    }
}

fn slot(list: &mut Vec<usize>, value: usize) -> usize {
    list.iter().position(|&other| other == value).unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    })
}
