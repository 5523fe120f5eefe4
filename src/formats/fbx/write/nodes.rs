//! Writes the node hierarchy, with its bones and `LodGroup`s.

use glam::{Affine3A, DVec3, EulerRot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::CENTIMETRES_PER_UNIT;
use super::record::{ObjectId, Objects, ROOT, Record, boolean, choice, integer, numbers, record};
use crate::formats::export_scene::{ExportScene, LevelGroup};
use crate::formats::fbx::{OBJECT_PROPERTY, SHARE_PROPERTY};
use crate::mesh::{Model, Node};

/// Returns each node's id.
pub fn add(objects: &mut Objects, scene: &ExportScene, model: &Model) -> Vec<ObjectId> {
    let chains = scene.groups.iter().filter(|group| group.levels.len() > 1);
    let groups: FxHashMap<_, _> =
        chains.map(|group| (scene.nodes[group.levels[0]].node.parent, group)).collect();
    let bones = bones(scene);
    // The reader makes a node of FBX's root, which is not written a second time.
    let is_root = |index: usize| {
        let own = &scene.nodes[index];
        (own.node.parent, own.content.mesh) == (None, None)
            && own.node.name == model.name
            && own.node.parent_from_node() == Affine3A::IDENTITY
            && own.node.passthrough.extras.is_empty()
            && !groups.contains_key(&Some(index))
            && !bones.contains(&index)
    };

    let mut ids = Vec::new();
    for (index, own) in scene.nodes.iter().enumerate() {
        if is_root(index) {
            ids.push(ROOT);
            continue;
        }
        let group = groups.get(&Some(index));
        let (subclass, attribute) = match (own.content.mesh, group) {
            (Some(_), _) => ("Mesh", None),
            (None, Some(group)) => ("LodGroup", Some(thresholds(group))),
            _ if bones.contains(&index) => ("LimbNode", Some(record!("TypeFlags", "Skeleton"))),
            _ => ("Null", Some(record!("TypeFlags", "Null"))),
        };
        let origin = if own.node.parent.is_none_or(is_root) { model.origin } else { DVec3::ZERO };
        let mut properties = transform(&own.node, origin);
        let extras = own.node.passthrough.extras.iter();
        properties.extend(extras.map(|(name, value)| user_property(name, value)));
        if let Some(LevelGroup { placement, share: Some(share), .. }) = group {
            let object = &model.objects[model.placements[*placement].object];
            properties.push(user_property(OBJECT_PROPERTY, &object.name.as_str().into()));
            properties.push(user_property(SHARE_PROPERTY, &(*share).into()));
        }
        let children = [record!("Version", 232), record!("Properties70").with(properties)];
        let id = objects.add(["Model", "Model", subclass], &own.node.name, children);
        if let Some(attribute) = attribute {
            let attribute =
                objects.add(["NodeAttribute", "NodeAttribute", subclass], "", [attribute]);
            objects.connect(attribute, id);
        }
        ids.push(id);
    }

    // A level's number is its place among its group's connections.
    let mut children = scene.children();
    for (&parent, group) in &groups {
        children.insert(parent, group.levels.clone());
    }
    for parent in [None].into_iter().chain((0..ids.len()).map(Some)) {
        for &child in children.get(&parent).into_iter().flatten().filter(|&&own| !is_root(own)) {
            objects.connect(ids[child], parent.map_or(ROOT, |parent| ids[parent]));
        }
    }
    ids
}

/// The joints of all skins, and the nodes that lie between two of them.
pub fn bones(scene: &ExportScene) -> FxHashSet<usize> {
    let joints: FxHashSet<_> = scene.skins.iter().flatten().map(|joint| joint.node).collect();
    let mut bones = FxHashSet::default();
    for &joint in &joints {
        let ancestry: Vec<_> = scene.ancestry(joint).collect();
        let topmost = ancestry.iter().rposition(|node| joints.contains(node)).unwrap_or(0);
        bones.extend(&ancestry[..=topmost]);
    }
    bones
}

fn transform(node: &Node, origin: DVec3) -> Vec<Record> {
    let translation = (origin + node.translation.as_dvec3()) * CENTIMETRES_PER_UNIT;
    // FBX's default order turns about X first.
    let (z, y, x) = node.rotation.as_dquat().normalize().to_euler(EulerRot::ZYX);
    let property = |name, values: [f64; 3]| numbers(name, name, &values);
    vec![
        // Scale is inherited as it is in glTF.
        choice("InheritType", 1),
        integer("DefaultAttributeIndex", 0),
        property("Lcl Translation", translation.into()),
        property("Lcl Rotation", [x, y, z].map(f64::to_degrees)),
        property("Lcl Scaling", node.scale.as_dvec3().into()),
    ]
}

/// A `LodGroup`'s properties: where each level ends, as a percentage of the screen's height.
fn thresholds(group: &LevelGroup) -> Record {
    let mut properties =
        vec![boolean("ThresholdsUsedAsPercentage", true), boolean("WorldSpace", true)];
    for (level, coverage) in group.screen_coverage.iter().enumerate().take(group.levels.len() - 1) {
        let name = format!("Thresholds|Level{level}");
        properties.push(record!("P", name, "Distance", "", "", (100.0 * coverage) as f32, "cm"));
    }
    let by_threshold = |level| choice(&format!("DisplayLevels|Level{level}"), 0);
    record!("Properties70").with(properties).with((0..group.levels.len()).map(by_threshold))
}

/// One of a node's extras. What FBX has no type for is written as JSON text.
fn user_property(name: &str, value: &Value) -> Record {
    let whole = value.as_i64().and_then(|whole| i32::try_from(whole).ok());
    let vector = <[f64; 3] as serde::Deserialize>::deserialize(value);
    match (value, whole, value.as_f64(), vector) {
        (Value::Bool(flag), ..) => record!("P", name, "bool", "", "U", i32::from(*flag)),
        (Value::String(text), ..) => record!("P", name, "KString", "", "U", text.as_str()),
        (_, Some(whole), ..) => record!("P", name, "int", "Integer", "U", whole),
        (_, _, Some(number), _) => record!("P", name, "double", "Number", "U", number),
        (.., Ok([x, y, z])) => record!("P", name, "Vector3D", "Vector", "U", x, y, z),
        _ => record!("P", name, "KString", "", "U", value.to_string()),
    }
}
