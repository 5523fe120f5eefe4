//! Binds primitives to skins, which the levels of an object share.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::FxHashMap;

use crate::mesh::{Influences, Joint, Mesh};

pub fn joints_in_use(primitives: &[Mesh]) -> BTreeSet<usize> {
    let influences = primitives.iter().flat_map(|primitive| {
        (0..primitive.vertices.len()).flat_map(|vertex| primitive.vertices.influences(vertex))
    });
    influences.map(|(joint, _)| usize::from(joint)).collect()
}

/// Finds or adds a skin for the primitives, and renumbers their joints for it. The skin has the
/// whole skeleton, but each node only once. Vertices with no weight are bound to `anchor`.
pub fn bind(
    skins: &mut Vec<Vec<Joint>>,
    primitives: &mut [Mesh],
    mut joints: Vec<Joint>,
    anchor: Joint,
) -> io::Result<usize> {
    let anchor_slot =
        u16::try_from(joints.len()).map_err(|_| io::Error::other("too many joints"))?;
    for vertices in primitives.iter_mut().map(|primitive| &mut primitive.vertices) {
        if vertices.influence_sets.is_empty() {
            vertices.influence_sets.push(vec![Influences::default(); vertices.len()]);
        }
        for vertex in 0..vertices.len() {
            if vertices.influences(vertex).next().is_none() {
                vertices.influence_sets[0][vertex] =
                    Influences { joints: [anchor_slot, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] };
            }
        }
    }
    let used = joints_in_use(primitives);
    joints.extend(used.contains(&joints.len()).then_some(anchor));
    let mut by_need: Vec<_> = (0..joints.len()).collect();
    by_need.sort_by_key(|joint| !used.contains(joint));
    let mut chosen = FxHashMap::default();
    for joint in by_need {
        chosen.entry(joints[joint].node).or_insert(joint);
    }
    let kept: Vec<_> =
        (0..joints.len()).filter(|&joint| chosen[&joints[joint].node] == joint).collect();
    let slot = |joint: &Joint| kept.partition_point(|&other| other < chosen[&joint.node]) as u16;
    let slots: Vec<_> = joints.iter().map(slot).collect();
    let sets = primitives.iter_mut().flat_map(|primitive| &mut primitive.vertices.influence_sets);
    for four in sets.flatten() {
        four.joints = four.joints.map(|joint| slots.get(usize::from(joint)).copied().unwrap_or(0));
    }

    let skin: Vec<_> = kept.into_iter().map(|joint| joints[joint]).collect();
    Ok(skins.iter().position(|other| *other == skin).unwrap_or_else(|| {
        skins.push(skin);
        skins.len() - 1
    }))
}
