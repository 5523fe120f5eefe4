//! Merges the meshes of far levels wherever they cannot move apart, which saves draw calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Chain, Origin};
use crate::mesh::{Mesh, Model, Motion, MovedBy, Object};
use crate::settings::ChainSettings;

/// Nearer levels keep their nodes, since a game may move a door or a wheel without any animation.
const DEFAULT_FIRST_LEVEL: usize = 2;

/// In each generated far level, has one node draw all the parts that move together. Exports then
/// join those of one material.
pub fn merge_far_levels(model: &Model, chains: &mut [Chain], settings: &ChainSettings) {
    let motion = Motion::of(model);
    for (object, chain) in model.objects.iter().zip(chains) {
        let last = chain.levels.len() - 1;
        let first = settings.merge_from.unwrap_or(DEFAULT_FIRST_LEVEL.min(last)).max(1);
        let far = chain.levels.iter_mut().skip(first);
        for level in far.filter(|level| level.origin == Origin::Generated) {
            let nodes = merged_nodes(model, object, &level.mesh, &motion);
            for (part, node) in Arc::make_mut(&mut level.mesh).parts.iter_mut().zip(nodes) {
                part.node = node;
            }
        }
    }
}

/// For each part, the node that is to draw it: the topmost of those that move alike, and of several
/// the one with the most triangles.
fn merged_nodes(
    model: &Model,
    object: &Object,
    mesh: &Mesh,
    motion: &Motion,
) -> Vec<Option<usize>> {
    let nodes = &model.rig.nodes;
    let mut alike: BTreeMap<MovedBy, Vec<usize>> = BTreeMap::new();
    for (index, part) in mesh.parts.iter().enumerate() {
        // A node's blend shapes have weights of its own, and one of no size can hold nothing.
        let can_merge = |node: usize| {
            nodes[node].weights.is_empty() && nodes[node].scale.abs().min_element() > 0.0
        };
        if !part.triangles.is_empty() && part.node.is_some_and(can_merge) {
            alike.entry(motion.moved_by(object, mesh, part)).or_default().push(index);
        }
    }
    let mut merged: Vec<_> = mesh.parts.iter().map(|part| part.node).collect();
    for parts in alike.into_values() {
        let host = parts.iter().map(|&index| &mesh.parts[index]).min_by_key(|part| {
            (part.node.map(|node| model.rig.ancestry(node).count()), Reverse(part.triangles.len()))
        });
        for index in parts {
            merged[index] = host.and_then(|part| part.node);
        }
    }
    merged
}
