//! What Unreal's importer takes from the file of level 0 beside the mesh: collision shapes and
//! sockets, both known by their names.

use glam::Affine3A;

use crate::formats::binding::inverse;
use crate::formats::helper_names::split_unreal_prefix;
use crate::formats::level_names::without_level;
use crate::mesh::{HelperMesh, Model, Node, Placement};

/// The nodes that draw level 0 of a placement.
fn hosts<'a>(model: &'a Model, placement: &Placement) -> impl Iterator<Item = usize> + use<'a> {
    let parts = &model.objects[placement.object].levels[0].parts;
    parts.iter().filter_map(|part| part.node).chain(placement.node)
}

/// The placement that a node is attached to, or else the model's only one.
fn placement_above(model: &Model, node: usize) -> Option<&Placement> {
    let drawing = |above| model.placements.iter().find(|own| hosts(model, own).any(|n| n == above));
    let only = model.placements.first().filter(|_| model.placements.len() == 1);
    only.or_else(|| model.rig.ancestry(node).find_map(drawing))
}

/// The placement that one of Unreal's collision shapes belongs to: the one whose node it is named
/// after, or else the one that it is attached to.
pub fn object_of_hull<'a>(model: &'a Model, helper: &HelperMesh) -> Option<&'a Placement> {
    let (_, rest) = split_unreal_prefix(&model.rig.nodes[helper.node].name)?;
    let matching_length = |placement: &Placement| {
        let names = hosts(model, placement).map(|node| without_level(&model.rig.nodes[node].name));
        names.filter(|name| !name.is_empty() && rest.starts_with(name)).map(|name| name.len()).max()
    };
    let named = model.placements.iter().rev().filter_map(|own| Some((matching_length(own)?, own)));
    let best = named.max_by_key(|&(length, _)| length).map(|(_, placement)| placement);
    best.or_else(|| placement_above(model, helper.node))
}

/// Adds an object's collision shapes and sockets to the model of its level 0, whose origin is at
/// `pivot`. The shapes are renamed after the mesh, as Unreal demands.
pub fn add_hulls_and_sockets(level: &mut Model, model: &Model, object: usize, pivot: Affine3A) {
    let rest = model.rig.rest_pose().model_from_node;
    // Copies of an object have copies of its shapes, so only the first placement's are taken.
    let first = model.placements.iter().find(|placement| placement.object == object);
    let Some(first) = first else { return };
    let level_from_model = inverse(first.model_from_object * pivot).unwrap_or_default();
    let node =
        |index: usize, name| Node { name, ..Node::from_matrix(level_from_model * rest[index]) };

    let hulls = model.helpers.iter().filter(|helper| object_of_hull(model, helper) == Some(first));
    for (number, helper) in hulls.enumerate() {
        let own_name = &model.rig.nodes[helper.node].name;
        let (prefix, _) = split_unreal_prefix(own_name).expect("it is a hull");
        let name = format!("{prefix}{}_{number:02}", level.name);
        let mut mesh = crate::mesh::Mesh::clone(&helper.mesh);
        for part in &mut mesh.parts {
            part.material = 0;
        }
        level.helpers.push(HelperMesh { node: level.rig.nodes.len(), mesh: mesh.into() });
        level.rig.nodes.push(node(helper.node, name));
    }
    for (index, socket) in model.rig.nodes.iter().enumerate() {
        if socket.name.starts_with("SOCKET_") && placement_above(model, index) == Some(first) {
            level.rig.nodes.push(Node { parent: Some(0), ..node(index, socket.name.clone()) });
        }
    }
}
