//! Writes the node hierarchy, with each object's levels attached to it.
//!
//! An object that was baked in place is taken apart again. Each *host*, a rig node that parts came
//! from, gets those parts back in its own space and a chain of its own, so that names, pivots and
//! animations stay as authored. `extras.lodscope` ties those chains together for lodscope's reader.

use std::collections::BTreeMap;
use std::io;

use glam::{Affine3A, DVec3, Quat, Vec3};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::rig::{self, SkinWriter};
use super::{GltfBuilder, meshes, named};
use crate::formats::binding::{inverse, nearly_equal};
use crate::formats::level_names::LevelName;
use crate::mesh::{Aabb, Mesh, Model, Node, Object, Part, Placement, Property};

/// What one node draws at one level.
#[derive(Clone, Copy, Default)]
struct NodeContent {
    mesh: Option<usize>,
    skin: Option<usize>,
    /// The rig node that holds the mesh's morph weights.
    owner: Option<usize>,
}

struct SceneWriter<'a> {
    glb: &'a mut GltfBuilder,
    model: &'a Model,
    model_from_node: Vec<Affine3A>,
    /// The rig's nodes as they are written, and then the new ones.
    nodes: Vec<Value>,
    roots: Vec<usize>,
    /// For each rig node, its glTF index, unless it is left out.
    written: Vec<Option<usize>>,
    /// For each rig node, the glTF nodes that take its morph weights.
    weight_targets: FxHashMap<usize, Vec<usize>>,
    skins: SkinWriter,
}

pub fn add(glb: &mut GltfBuilder, model: &Model) -> io::Result<()> {
    let mut scene = SceneWriter {
        glb,
        model,
        model_from_node: model.rig.rest_pose().model_from_node,
        nodes: Vec::new(),
        roots: Vec::new(),
        written: Vec::new(),
        weight_targets: FxHashMap::default(),
        skins: SkinWriter::default(),
    };
    for (node, is_needed) in model.rig.nodes.iter().zip(needed_nodes(model)) {
        let parent = node.parent.and_then(|parent| scene.written[parent]);
        let written = is_needed.then(|| scene.add_node(node, parent));
        scene.written.push(written);
    }
    let mut placements = vec![Vec::new(); model.objects.len()];
    for placement in &model.placements {
        placements[placement.object].push(*placement);
    }
    for (object, placements) in model.objects.iter().zip(placements) {
        match placements[..] {
            [only] if only.node.is_none() && only.model_from_object == Affine3A::IDENTITY => {
                scene.add_in_place(object)?
            }
            _ => scene.add_repeated(object, &placements),
        }
    }
    scene.finish();
    Ok(())
}

/// For each rig node, whether to write it. Nodes that only held a coarse level would be empty, and
/// are left out.
fn needed_nodes(model: &Model) -> Vec<bool> {
    let nodes = &model.rig.nodes;
    let mut needed: Vec<bool> = Vec::new();
    for node in nodes {
        let is_coarse = LevelName::parse(&node.name).is_some_and(|name| name.level > 0);
        needed.push(!is_coarse && node.parent.is_none_or(|parent| needed[parent]));
    }
    let hosts = model
        .objects
        .iter()
        .flat_map(|object| &object.levels[0].parts)
        .filter_map(|part| part.node);
    let joints = model.objects.iter().flat_map(|object| &object.joints).map(|joint| joint.node);
    let placing = model.placements.iter().filter_map(|placement| placement.node);
    for node in hosts.chain(joints).chain(placing) {
        needed[node] = true;
    }
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            needed[parent] |= needed[index];
        }
    }
    needed
}

impl SceneWriter<'_> {
    fn add_node(&mut self, node: &Node, parent: Option<usize>) -> usize {
        let mut entry = named(&node.name);
        if node.translation != Vec3::ZERO {
            entry["translation"] = json!(node.translation);
        }
        if node.rotation != Quat::IDENTITY {
            entry["rotation"] = json!(node.rotation);
        }
        if node.scale != Vec3::ONE {
            entry["scale"] = json!(node.scale);
        }
        if !node.extras.is_empty() {
            entry["extras"] = node.extras.clone().into();
        }
        let index = self.nodes.len();
        self.nodes.push(entry);
        match parent.map(|parent| &mut self.nodes[parent]["children"]) {
            Some(Value::Array(children)) => children.push(index.into()),
            Some(none_yet) => *none_yet = json!([index]),
            None => self.roots.push(index),
        }
        index
    }

    fn add_in_place(&mut self, object: &Object) -> io::Result<()> {
        // A coarse part whose node has nothing at level 0 goes to the first node that has
        // something.
        let mut hosts: BTreeMap<Option<usize>, Vec<Vec<&Part>>> = BTreeMap::new();
        let first = object.levels[0]
            .parts
            .iter()
            .find(|part| !part.triangles.is_empty())
            .and_then(|part| part.node);
        for (level, mesh) in object.levels.iter().enumerate() {
            for part in mesh.parts.iter().filter(|part| !part.triangles.is_empty()) {
                let host =
                    if level == 0 || hosts.contains_key(&part.node) { part.node } else { first };
                hosts.entry(host).or_insert_with(|| vec![Vec::new(); object.levels.len()])[level]
                    .push(part);
            }
        }
        let size = |parts: &[&Part]| {
            let mesh = &object.levels[0];
            let triangles = parts.iter().flat_map(|part| &mesh.triangles[part.triangles.clone()]);
            f64::from(Aabb::of(triangles.flat_map(|&t| mesh.corners(t))).size().max_element())
        };
        let whole = size(&object.levels[0].parts.iter().collect::<Vec<_>>());
        for (host, levels) in hosts {
            // Engines measure each node's own size, so scaling coverage by this makes all nodes
            // switch at one distance.
            let share =
                Some(size(&levels[0]) / whole).filter(|share| share.is_normal()).unwrap_or(1.0);
            let node = self.add_host(object, host, &levels, share)?;
            if object.levels.len() > 1 || self.model.objects.len() > 1 {
                let ours = &mut self.nodes[node]["extras"]["lodscope"];
                ours["object"] = json!(object.name);
                ours["share"] = json!(share);
            }
        }
        Ok(())
    }

    /// Writes one node's parts at every level, and returns the node of level 0.
    fn add_host(
        &mut self,
        object: &Object,
        host: Option<usize>,
        levels: &[Vec<&Part>],
        share: f64,
    ) -> io::Result<usize> {
        let name = host
            .map(|host| &self.model.rig.nodes[host].name)
            .filter(|name| !name.is_empty())
            .unwrap_or(&object.name);
        let host_joint = object.joints.iter().find(|joint| Some(joint.node) == host);
        let node_from_object = host.and_then(|host| inverse(self.model_from_node[host]));
        let node_from_object = node_from_object.or(host_joint.map(|joint| joint.node_from_object));
        // Nothing can be expressed in the space of a node that is scaled to nothing.
        let host = host.filter(|_| node_from_object.is_some());
        let node = match host.and_then(|host| self.written[host]) {
            Some(node) => node,
            None => self.add_node(&Node { name: name.clone(), ..Node::default() }, None),
        };
        let node_from_object = node_from_object.unwrap_or_default();

        let mut chain = Vec::new();
        for (level, (mesh, parts)) in object.levels.iter().zip(levels).enumerate() {
            let mut submeshes: Vec<_> = parts.iter().map(|part| mesh.extract(part)).collect();
            let skin = if rig::is_rigid(&submeshes, &object.joints, host, node_from_object) {
                for submesh in &mut submeshes {
                    submesh.vertices.influence_sets.clear();
                    submesh.transform(node_from_object);
                }
                None
            } else {
                let joints = object.joints.iter().map(|j| {
                    (self.written[j.node].expect("joints are needed"), j.node_from_object)
                });
                Some(self.skins.add(
                    self.glb,
                    &mut submeshes,
                    joints.collect(),
                    (node, node_from_object),
                )?)
            };
            let owner = parts.first().and_then(|part| part.node);
            chain
                .push(NodeContent { skin, ..self.add_mesh(name, level, object, submeshes, owner) });
        }
        Ok(self.attach_chain(&chain, host, node, object, share, None))
    }

    fn add_repeated(&mut self, object: &Object, placements: &[Placement]) {
        let mut chain = Vec::new();
        for (level, mesh) in object.levels.iter().enumerate() {
            let parts = mesh.parts.iter().filter(|part| !part.triangles.is_empty());
            let mut submeshes: Vec<_> = parts.map(|part| mesh.extract(part)).collect();
            for submesh in submeshes.iter_mut() {
                submesh.vertices.influence_sets.clear();
            }
            let owner = mesh.vertices.blend_shapes.first().map(|shape| shape.node);
            chain.push(self.add_mesh(&object.name, level, object, submeshes, owner));
        }
        for together in placements.chunk_by(|a, b| a.node.is_some() && a.node == b.node) {
            let host =
                together[0].node.filter(|&node| inverse(self.model_from_node[node]).is_some());
            let model_from_host =
                host.map_or(Affine3A::IDENTITY, |host| self.model_from_node[host]);
            let host_from_model = inverse(model_from_host).unwrap_or_default();
            let below_host = |placement: &Placement| {
                Node::from_matrix(host_from_model * placement.model_from_object)
            };
            let parent = host.and_then(|host| self.written[host]);
            let name = object.name.clone();
            match (together, parent) {
                ([only], Some(node)) if nearly_equal(model_from_host, only.model_from_object) => {
                    self.attach_chain(&chain, host, node, object, 1.0, None)
                }
                ([only], _) => {
                    let node = self.add_node(&Node { name, ..below_host(only) }, parent);
                    self.attach_chain(&chain, None, node, object, 1.0, None)
                }
                _ => {
                    let node = parent
                        .unwrap_or_else(|| self.add_node(&Node { name, ..Node::default() }, None));
                    let instances = rig::instances(
                        self.glb,
                        &together.iter().map(below_host).collect::<Vec<_>>(),
                    );
                    self.attach_chain(&chain, host, node, object, 1.0, Some(instances))
                }
            };
        }
    }

    fn add_mesh(
        &mut self,
        name: &str,
        level: usize,
        object: &Object,
        submeshes: Vec<Mesh>,
        owner: Option<usize>,
    ) -> NodeContent {
        if submeshes.is_empty() {
            return NodeContent::default();
        }
        let name = if object.levels.len() > 1 { level_name(name, level) } else { name.into() };
        let owner = owner.filter(|&node| !self.model.rig.nodes[node].weights.is_empty());
        NodeContent {
            mesh: Some(meshes::add(self.glb, &name, submeshes, owner, self.model)),
            skin: None,
            owner,
        }
    }

    /// Attaches a chain to the glTF `node` that stands for `host`, and returns the node of level 0.
    /// Engines differ on what a coarse node's transform is relative to, so every level is at
    /// identity, if need be as a child of `node`.
    fn attach_chain(
        &mut self,
        chain: &[NodeContent],
        host: Option<usize>,
        node: usize,
        object: &Object,
        share: f64,
        instances: Option<Value>,
    ) -> usize {
        let has = |key: &str| self.nodes[node].get(key).is_some();
        let mut channels =
            self.model.rig.animations.iter().flat_map(|animation| &animation.channels);
        let is_taken = has("mesh")
            || (chain.len() > 1
                && (["children", "translation", "rotation", "scale"].into_iter().any(has)
                    || channels.any(|c| Some(c.node) == host && c.property != Property::Weights)));
        let name = self.nodes[node]["name"].as_str().unwrap_or(&object.name).to_owned();
        let finest = if is_taken {
            self.add_node(&Node { name: level_name(&name, 0), ..Node::default() }, Some(node))
        } else {
            node
        };
        let first_coarse = self.nodes.len();
        self.nodes.extend((1..chain.len()).map(|level| named(&level_name(&name, level))));
        let coarse: Vec<_> = (first_coarse..self.nodes.len()).collect();

        for (&index, content) in [finest].iter().chain(&coarse).zip(chain) {
            let Some(mesh) = content.mesh else { continue };
            let entry = &mut self.nodes[index];
            entry["mesh"] = mesh.into();
            if let Some(skin) = content.skin {
                entry["skin"] = skin.into();
            }
            if let Some(owner) = content.owner {
                self.weight_targets.entry(owner).or_default().push(index);
            }
            if let Some(instances) = &instances {
                self.glb.extend(entry, "EXT_mesh_gpu_instancing", instances.clone());
            }
        }
        if !coarse.is_empty() {
            let entry = &mut self.nodes[finest];
            self.glb.extend(entry, "MSFT_lod", json!({ "ids": coarse }));
            if object.screen_coverage.len() == chain.len() {
                entry["extras"]["MSFT_screencoverage"] =
                    object.screen_coverage.iter().map(|&c| f64::from(c) * share).collect();
                entry["extras"]["lodscope"]["coverage"] = "fraction of the screen's height".into();
            }
            if object.level_errors.len() == chain.len() {
                entry["extras"]["lodscope"]["errors"] = json!(object.level_errors);
            }
        }
        finest
    }

    fn finish(mut self) {
        // A root is added to carry a far origin, or because the joints of a skin must have a common
        // ancestor.
        let is_far = self.model.origin != DVec3::ZERO;
        if is_far || self.skins.spans_several_roots(&self.nodes) {
            let mut root = json!({ "name": self.model.name, "children": self.roots });
            if is_far {
                root["translation"] = json!(self.model.origin);
            }
            self.roots = vec![self.nodes.len()];
            self.nodes.push(root);
        }
        rig::add_animations(self.glb, &self.model.rig, &self.written, &self.weight_targets);
        *self.glb.list("nodes") = self.nodes;
        self.glb.push("scenes", json!({ "name": self.model.name, "nodes": self.roots }));
    }
}

fn level_name(name: &str, level: usize) -> String {
    let own = LevelName::parse(name).map(|name| name.chain).filter(|chain| !chain.is_empty());
    format!("{}_LOD{level}", own.as_deref().unwrap_or(name))
}
