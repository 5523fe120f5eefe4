//! Reads the default scene: its nodes, their `MSFT_lod` chains, skins and animations.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::accessors::LoadedDocument;
use super::schema::{self, Attributes, OwnExtras};
use super::{entry, primitives};
use crate::diagnostic::{Code, Diagnostic};
use crate::formats::error::{Fault, invalid, quoted};
use crate::formats::level_names::LevelName;
use crate::formats::limits;
use crate::formats::source::{AuthoredChain, ChainLevel, Draw, Geometry, SourceFile};
use crate::mesh::{Animation, Channel, Interpolation, Joint, Node, NodePassthrough, Property};

struct NodeReader<'a, 'b> {
    data: &'a LoadedDocument<'a>,
    source: &'a mut SourceFile<'b>,
    geometries: Vec<Option<Rc<Geometry>>>,
    /// For each glTF node, the first rig node that was made from it.
    rig_nodes: Vec<Option<usize>>,
    coarse_nodes: FxHashSet<usize>,
    moved_nodes: FxHashSet<usize>,
}

/// A glTF node that is waiting to be read, with what it inherits.
#[derive(Clone, Copy, Default)]
struct Visit {
    node: usize,
    /// The parent's index in the rig.
    parent: Option<usize>,
    level: Option<ChainLevel>,
    /// If this node is a coarse level, the glTF index and the rig index of its level 0.
    finest: Option<(usize, usize)>,
    /// Whether the node is outside the scene, and visited only for the joints below it.
    is_hidden: bool,
}

pub fn read(data: &LoadedDocument, source: &mut SourceFile) -> Result<(), Fault> {
    let document = data.document;
    let parents = check_hierarchy(&document.nodes)?;
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    let mut reader = NodeReader {
        data,
        source,
        geometries: vec![None; document.meshes.len()],
        rig_nodes: vec![None; document.nodes.len()],
        coarse_nodes: document
            .nodes
            .iter()
            .flat_map(|node| &node.extensions.lod.ids)
            .copied()
            .collect(),
        moved_nodes: channels
            .filter(|c| c.target.path != "weights")
            .filter_map(|c| c.target.node)
            .collect(),
    };
    let roots = if document.scenes.is_empty() {
        (0..parents.len()).filter(|&node| parents[node].is_none()).collect()
    } else {
        entry(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes.clone()
    };
    for node in roots {
        entry(&document.nodes, node, "node")?;
        if reader.rig_nodes[node].is_none() {
            reader.walk(Visit { node, ..Visit::default() })?;
        }
    }
    if document.nodes.is_empty() {
        for index in 0..document.meshes.len() {
            let geometry = reader.geometry(index)?;
            let node = reader.source.add_node(Node::default())?;
            reader.add_morph_weights(node, &[], index);
            reader.source.draws.push(Draw::new(node, geometry));
        }
    }
    for skin in &document.skins {
        let joints = reader.skin(skin, &parents)?;
        reader.source.skins.push(joints);
    }
    for (index, animation) in document.animations.iter().enumerate() {
        reader
            .add_animation(animation, index)
            .map_err(|fault| fault.at(format_args!("animation {index}")))?;
    }
    let unused = reader.geometries.iter().filter(|geometry| geometry.is_none()).count();
    source.inputs.warn_left_out(Code::UnusedMesh, unused, "meshes outside the default scene");
    let scenes = document.scenes.len().saturating_sub(1);
    source.inputs.warn_left_out(Code::UnusedMesh, scenes, "scenes other than the default");
    Ok(())
}

/// Refuses cycles and runaway depth, and returns each node's parent.
fn check_hierarchy(nodes: &[schema::Node]) -> Result<Vec<Option<usize>>, Fault> {
    limits::NODES.check(nodes.len())?;
    let mut parents = vec![None; nodes.len()];
    let mut waiting = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        if node.extensions.lod.ids.contains(&index) {
            return Err(invalid!("node {index} is a level of itself, which makes a cycle"));
        }
        for &child in &node.children {
            entry(nodes, child, "node")?;
            parents[child] = Some(index);
            waiting[child] += 1;
        }
    }
    let mut ready: Vec<_> = (0..nodes.len()).filter(|&n| waiting[n] == 0).map(|n| (n, 1)).collect();
    while let Some((node, depth)) = ready.pop() {
        limits::NODE_DEPTH.check(depth)?;
        for &child in &nodes[node].children {
            waiting[child] -= 1;
            ready.extend((waiting[child] == 0).then_some((child, depth + 1)));
        }
    }
    match waiting.iter().position(|&count| count > 0) {
        Some(node) => Err(invalid!("its nodes form a cycle, at or above node {node}")),
        None => Ok(parents),
    }
}

fn local_transform(node: &schema::Node) -> (Node, Affine3A) {
    if let Some(matrix) = node.matrix {
        let matrix = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
        return (Node::from_matrix(matrix), matrix);
    }
    let own = Node {
        translation: node.translation.into(),
        rotation: node.rotation.map_or(Quat::IDENTITY, unit_rotation),
        scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        ..Node::default()
    };
    let matrix = own.parent_from_node();
    (own, matrix)
}

fn unit_rotation(components: [f32; 4]) -> Quat {
    Quat::from_vec4(Vec4::from(components).normalize_or(Vec4::W))
}

impl NodeReader<'_, '_> {
    fn walk(&mut self, first: Visit) -> Result<(), Fault> {
        let mut stack = vec![first];
        while let Some(visit) = stack.pop() {
            if visit.finest.is_none() && !visit.is_hidden && self.coarse_nodes.contains(&visit.node)
            {
                continue;
            }
            self.data.count_allocation(1, size_of::<Node>())?;
            let own = entry(&self.data.document.nodes, visit.node, "node")?;
            let node = self.add_node(own, visit)?;
            let mut level = visit.level;
            if !visit.is_hidden && level.is_none_or(|at| at.level == 0) {
                let chain = self.start_chain(own, node);
                level = chain.map(|chain| ChainLevel { chain, level: 0 }).or(level);
                for (index, &coarse) in own.extensions.lod.ids.iter().enumerate() {
                    let level = chain.map(|chain| ChainLevel { chain, level: index + 1 });
                    stack.push(Visit {
                        node: coarse,
                        level,
                        finest: Some((visit.node, node)),
                        ..visit
                    });
                }
            }
            if let Some(mesh) = own.mesh.filter(|_| !visit.is_hidden) {
                let geometry = self.geometry(mesh)?;
                self.add_morph_weights(node, &own.weights, mesh);
                own.skin.map(|skin| entry(&self.data.document.skins, skin, "skin")).transpose()?;
                let skin = own.skin.filter(|_| !geometry.mesh.vertices.influence_sets.is_empty());
                let instances = self.instances(&own.extensions.instancing.attributes)?;
                self.source.draws.push(Draw { node, geometry, skin, instances, level });
            }
            // lodscope's exports mark each node of an object, and may have other objects as its
            // children.
            let level =
                if own.extras["lodscope"]["object"].is_string() { visit.level } else { level };
            let child =
                |&child| Visit { node: child, parent: Some(node), level, finest: None, ..visit };
            stack.extend(own.children.iter().rev().map(child));
        }
        Ok(())
    }

    fn add_node(&mut self, own: &schema::Node, visit: Visit) -> Result<usize, Fault> {
        let (transform, matrix) = local_transform(own);
        // Most tools leave a coarse node at identity, and mean it to have level 0's transform.
        if let Some((finest, rig_node)) = visit.finest
            && !self.moved_nodes.contains(&visit.node)
            && [Affine3A::IDENTITY, local_transform(&self.data.document.nodes[finest]).1]
                .contains(&matrix)
        {
            return Ok(rig_node);
        }
        let passthrough = self.passthrough(own)?;
        let mesh_name = || passthrough.mesh_name.as_deref().map(String::from);
        let node = self.source.add_node(Node {
            name: own.name.clone().or_else(mesh_name).unwrap_or_default(),
            parent: visit.parent,
            level: visit.finest.and(visit.level).map(|at| at.level),
            passthrough,
            ..transform
        })?;
        self.source.node_matrices.extend(own.matrix.map(|_| (node, matrix)));
        self.rig_nodes[visit.node].get_or_insert(node);
        Ok(node)
    }

    fn passthrough(&self, own: &schema::Node) -> Result<NodePassthrough, Fault> {
        let document = self.data.document;
        let mut extras = own.extras.as_object().cloned().unwrap_or_default();
        extras.retain(|key, _| key != "MSFT_screencoverage" && key != "lodscope");
        let mesh = own.mesh.and_then(|mesh| document.meshes.get(mesh));
        let shared = |index: Option<usize>, list: &[Arc<Value>], what| {
            index.map(|index| entry(list, index, what).cloned()).transpose()
        };
        Ok(NodePassthrough {
            extras,
            mesh_name: mesh.and_then(|mesh| mesh.name.clone()),
            mesh_extras: mesh.map(|mesh| Arc::clone(&mesh.extras)),
            camera: shared(own.camera, &document.cameras, "camera")?,
            light: shared(own.extensions.light.light, &document.extensions.lights.lights, "light")?,
        })
    }

    /// The index of the chain that begins at this node, or that this node is a further part of.
    fn start_chain(&mut self, own: &schema::Node, node: usize) -> Option<usize> {
        let ours = OwnExtras::deserialize(&own.extras["lodscope"]).unwrap_or_default();
        if own.extensions.lod.ids.is_empty() && ours.object.is_none() {
            return None;
        }
        let name = &self.source.model.rig.nodes[node].name;
        let stated =
            Vec::<f64>::deserialize(&own.extras["MSFT_screencoverage"]).unwrap_or_default();
        let share = ours.share.unwrap_or(1.0);
        let chain = AuthoredChain {
            node: Some(node),
            name: LevelName::parse(name).map_or(name.clone(), |name| name.chain),
            screen_coverage: stated.iter().map(|value| (value / share) as f32).collect(),
            errors: ours.errors,
            ..AuthoredChain::default()
        };
        Some(self.source.add_chain(chain, ours.object))
    }

    fn geometry(&mut self, index: usize) -> Result<Rc<Geometry>, Fault> {
        let own = entry(&self.data.document.meshes, index, "mesh")?;
        if let Some(geometry) = &self.geometries[index] {
            return Ok(Rc::clone(geometry));
        }
        let label = own.name.as_deref().map_or(index.to_string(), quoted);
        let mesh = primitives::read_mesh(own, self.data, self.source)
            .map_err(|fault| fault.at(format_args!("mesh {label}")))?;
        let geometry = self.source.add_geometry(own.name.as_deref().unwrap_or_default(), mesh)?;
        Ok(Rc::clone(self.geometries[index].insert(geometry)))
    }

    /// Gives a node a weight for each of its mesh's morph targets.
    fn add_morph_weights(&mut self, node: usize, own_weights: &[f32], mesh: usize) {
        let mesh = &self.data.document.meshes[mesh];
        let node = &mut self.source.model.rig.nodes[node];
        let count =
            mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
        if count > 0 && node.weights.is_empty() {
            node.weights =
                if own_weights.is_empty() { mesh.weights.clone() } else { own_weights.to_vec() };
            node.weights.resize(count, 0.0);
            for weight in node.weights.iter_mut().filter(|weight| !weight.is_finite()) {
                *weight = 0.0;
            }
            let names = mesh.extras["targetNames"].as_array().into_iter().flatten();
            node.weight_names = names.filter_map(Value::as_str).map(String::from).collect();
        }
    }

    fn instances(&mut self, attributes: &Attributes) -> Result<Option<Rc<[Affine3A]>>, Fault> {
        let Some(&any) = attributes.values().next() else { return Ok(None) };
        let count = entry(&self.data.document.accessors, any, "accessor")?.count;
        limits::INSTANCES.check(count)?;
        for name in attributes.keys().filter(|name| name.starts_with('_')) {
            self.source.inputs.warn(
                Code::UnsupportedAttribute,
                format_args!("instance attribute {name} is left out"),
            );
        }
        self.data.count_allocation(count, size_of::<Affine3A>())?;
        let triples = |name: &str| {
            attributes.get(name).map_or(Ok(Vec::new()), |&index| self.data.floats(index))
        };
        let translations = triples("TRANSLATION")?;
        let scales = triples("SCALE")?;
        let rotations =
            attributes.get("ROTATION").map_or(Ok(Vec::new()), |&index| self.data.floats(index))?;
        let instance = |i: usize| {
            Affine3A::from_scale_rotation_translation(
                scales.get(i).map_or(Vec3::ONE, |&scale| scale.into()),
                rotations.get(i).copied().map_or(Quat::IDENTITY, unit_rotation),
                translations.get(i).map_or(Vec3::ZERO, |&translation| translation.into()),
            )
        };
        Ok(Some((0..count).map(instance).collect()))
    }

    fn skin(
        &mut self,
        skin: &schema::Skin,
        parents: &[Option<usize>],
    ) -> Result<Vec<Joint>, Fault> {
        let matrices =
            skin.inverse_bind_matrices.map_or(Ok(Vec::new()), |index| self.data.floats(index))?;
        if !matrices.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(invalid!("a skin has a bind matrix that is NaN or infinite"));
        }
        let mut joints = Vec::new();
        for (index, &joint) in skin.joints.iter().enumerate() {
            if entry(&self.rig_nodes, joint, "node")?.is_none() {
                let ancestors = std::iter::successors(Some(joint), |&node| parents[node]);
                let top = ancestors
                    .take_while(|&node| self.rig_nodes[node].is_none())
                    .last()
                    .unwrap_or(joint);
                let parent = parents[top].and_then(|parent| self.rig_nodes[parent]);
                self.walk(Visit { node: top, parent, is_hidden: true, ..Visit::default() })?;
            }
            let matrix = matrices.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            let node = self.rig_nodes[joint].expect("the walk from its ancestor reaches it");
            joints.push(Joint { node, node_from_object: Affine3A::from_mat4(matrix) });
        }
        Ok(joints)
    }

    fn add_animation(&mut self, own: &schema::Animation, index: usize) -> Result<(), Fault> {
        let name = own.name.clone().unwrap_or(format!("animation {index}"));
        let mut channels = Vec::new();
        for schema::Channel { sampler, target } in &own.channels {
            let Some(target_node) = target.node else { continue };
            let Some(node) = *entry(&self.rig_nodes, target_node, "node")? else { continue };
            let (property, width) = match target.path.as_str() {
                "translation" => (Property::Translation, 3),
                "rotation" => (Property::Rotation, 4),
                "scale" => (Property::Scale, 3),
                "weights" => (Property::Weights, self.source.model.rig.nodes[node].weights.len()),
                _ => continue,
            };
            let sampler = entry(&own.samplers, *sampler, "sampler")?;
            let (interpolation, values_per_key) = match sampler.interpolation.as_str() {
                "STEP" => (Interpolation::Step, width),
                "CUBICSPLINE" => (Interpolation::CubicSpline, 3 * width),
                _ => (Interpolation::Linear, width),
            };
            let times = self.data.floats::<1>(sampler.input)?.into_flattened();
            let values = match property {
                Property::Translation | Property::Scale => {
                    self.data.floats::<3>(sampler.output)?.into_flattened()
                }
                Property::Rotation => self.data.floats::<4>(sampler.output)?.into_flattened(),
                Property::Weights => self.data.floats::<1>(sampler.output)?.into_flattened(),
            };
            let is_valid =
                times.is_sorted() && times.iter().chain(&values).all(|value| value.is_finite());
            if is_valid && !values.is_empty() && values.len() == times.len() * values_per_key {
                channels.push(Channel { node, property, interpolation, times, values });
            } else {
                let message =
                    format!("damaged channels of animation {} are left out", quoted(&name));
                self.source
                    .inputs
                    .record(Diagnostic::new(Code::DamagedAnimation, message).animation(&name));
            }
        }
        if !channels.is_empty() {
            let animation = Animation { name, channels, extras: own.extras.clone() };
            self.source.model.rig.animations.push(animation);
        }
        Ok(())
    }
}
