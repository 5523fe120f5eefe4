//! Makes meshes of each object's levels, and finds the nodes that they belong to.

use std::collections::BTreeMap;
use std::io;

use glam::Affine3A;

use super::groups::Host;
use super::{Content, ExportMesh, LevelLayout, SceneBuilder, primitives, skins};
use crate::formats::binding::{inverse, nearly_equal};
use crate::formats::level_names::without_level;
use crate::mesh::{Aabb, Joint, Mesh, Node, Object, Part};

/// The parts that one host draws at each level.
type HostParts<'a> = Vec<Vec<&'a Part>>;

impl SceneBuilder<'_> {
    pub(super) fn add_helpers(&mut self) {
        for helper in &self.model.helpers {
            let parts: Vec<_> = helper.mesh.drawn_parts().collect();
            let primitives = primitives::of_parts(&helper.mesh, &parts);
            let name = &self.model.rig.nodes[helper.node].name;
            let mesh = self.add_mesh(name, None, primitives, Some(helper.node));
            let node = self.scene.from_rig[helper.node].expect("helpers' nodes are needed");
            self.scene.nodes[node].content.mesh = mesh;
        }
    }

    pub(super) fn add_objects(&mut self) -> io::Result<()> {
        let model = self.model;
        let mut placements = vec![Vec::new(); model.objects.len()];
        for (index, placement) in model.placements.iter().enumerate() {
            placements[placement.object].push(index);
        }
        for (object, placements) in model.objects.iter().zip(placements) {
            match placements[..] {
                [only] if model.placements[only].is_in_place() => {
                    self.add_in_place(object, only)?
                }
                _ => self.add_repeated(object, &placements),
            }
        }
        Ok(())
    }

    fn add_in_place(&mut self, object: &Object, placement: usize) -> io::Result<()> {
        let size = |parts: &[&Part]| {
            let mesh = &object.levels[0];
            let triangles = parts.iter().flat_map(|part| &mesh.triangles[part.triangles.clone()]);
            f64::from(Aabb::of(triangles.flat_map(|&t| mesh.corners(t))).size().max_element())
        };
        let whole = size(&object.levels[0].drawn_parts().collect::<Vec<_>>());
        for (host, levels) in self.parts_by_host(object) {
            let share = Some(size(&levels[0]) / whole).filter(|share| share.is_normal());
            let nodes = match host.filter(|&host| self.authored_level(Some(host)) == Some(host)) {
                Some(level_0) => self.fill_authored_nodes(object, level_0, &levels)?,
                None => self.fill_new_nodes(object, host, &levels)?,
            };
            self.add_group(placement, nodes, Some(share.unwrap_or(1.0)));
        }
        Ok(())
    }

    /// The node of the authored level that a rig node is in, if the layout keeps such nodes.
    fn authored_level(&self, node: Option<usize>) -> Option<usize> {
        let rig = &self.model.rig;
        let node = node.filter(|_| self.layout == LevelLayout::LodGroup)?;
        rig.ancestry(node).find(|&above| rig.nodes[above].level.is_some())
    }

    fn parts_by_host<'o>(&self, object: &'o Object) -> BTreeMap<Option<usize>, HostParts<'o>> {
        let nodes = &self.model.rig.nodes;
        let is_chain = object.levels.len() > 1;
        let own_host =
            |part: &Part| self.authored_level(part.node).filter(|_| is_chain).or(part.node);
        let parent = |node: Option<usize>| node.map(|node| nodes[node].parent);
        let first = object.levels[0].drawn_parts().next().and_then(own_host);
        let mut hosts: BTreeMap<_, HostParts> = BTreeMap::new();
        for (level, mesh) in object.levels.iter().enumerate() {
            for part in mesh.drawn_parts() {
                let mut host = own_host(part);
                // An authored level goes to the level 0 beside it, or else to the first host.
                if level > 0 && !hosts.contains_key(&host) {
                    let beside = hosts.keys().find(|&&other| parent(other) == parent(host));
                    host = beside.copied().unwrap_or(first);
                }
                hosts.entry(host).or_insert_with(|| vec![Vec::new(); object.levels.len()])[level]
                    .push(part);
            }
        }
        hosts
    }

    /// Attaches a host's parts to it, and returns a node for each level.
    fn fill_new_nodes(
        &mut self,
        object: &Object,
        rig_node: Option<usize>,
        levels: &HostParts,
    ) -> io::Result<Vec<usize>> {
        let host = self.host(object, rig_node);
        let content =
            |(level, parts): (usize, &Vec<&Part>)| self.content(object, level, parts, &host);
        let contents: Vec<_> = levels.iter().enumerate().map(content).collect::<io::Result<_>>()?;
        Ok(self.attach_levels(&contents, &host, None))
    }

    /// Puts an authored chain's parts back on their own nodes, and adds a node for each level that
    /// was generated. Returns a node for each level.
    fn fill_authored_nodes(
        &mut self,
        object: &Object,
        level_0: usize,
        levels: &HostParts,
    ) -> io::Result<Vec<usize>> {
        let finest = self.host(object, Some(level_0));
        let mut nodes = Vec::new();
        for (level, parts) in levels.iter().enumerate() {
            let authored = self.authored_level(parts.first().and_then(|part| part.node));
            let authored = authored.and_then(|node| self.scene.from_rig[node]);
            let Some(node) = authored.filter(|node| !nodes.contains(node)) else {
                let content = self.content(object, level, parts, &finest)?;
                nodes.push(self.add_level_beside(&finest, level, content));
                continue;
            };
            let mut by_node: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for &part in parts {
                by_node.entry(part.node).or_default().push(part);
            }
            for (rig_node, parts) in by_node {
                let host = self.host(object, rig_node);
                self.scene.nodes[host.node].content = self.content(object, level, &parts, &host)?;
            }
            nodes.push(node);
        }
        self.give_own_parent(&nodes, &object.name);
        Ok(nodes)
    }

    /// The node on which the parts of a rig node are written.
    fn host(&mut self, object: &Object, rig_node: Option<usize>) -> Host {
        let name = rig_node.map(|node| &self.model.rig.nodes[node].name);
        let name = name.filter(|name| !name.is_empty()).unwrap_or(&object.name).clone();
        let joint = object.joints.iter().find(|joint| Some(joint.node) == rig_node);
        let node_from_object = rig_node
            .and_then(|node| inverse(self.model_from_node[node]))
            .or(joint.map(|joint| joint.node_from_object));
        // Nothing can be expressed in the space of a node that is scaled to nothing.
        let rig_node = rig_node.filter(|_| node_from_object.is_some());
        let node = rig_node.and_then(|node| self.scene.from_rig[node]);
        let node = node.unwrap_or_else(|| self.scene.add_empty(name.clone(), None));
        Host { node, rig_node, name, node_from_object: node_from_object.unwrap_or_default() }
    }

    /// Adds the mesh of some parts of a level, with a skin unless they follow their host alone.
    fn content(
        &mut self,
        object: &Object,
        level: usize,
        parts: &[&Part],
        host: &Host,
    ) -> io::Result<Content> {
        let mut primitives = primitives::of_parts(&object.levels[level], parts);
        let skin = if self.follows_host(&primitives, &object.joints, host) {
            for primitive in &mut primitives {
                primitive.vertices.influence_sets.clear();
                primitive.transform(host.node_from_object);
            }
            None
        } else {
            let written = |joint: &Joint| Joint {
                node: self.scene.from_rig[joint.node].expect("joints are needed"),
                ..*joint
            };
            let joints = object.joints.iter().map(written).collect();
            let anchor = Joint { node: host.node, node_from_object: host.node_from_object };
            Some(skins::bind(&mut self.scene.skins, &mut primitives, joints, anchor)?)
        };
        let owner = parts.iter().filter_map(|part| part.node);
        let owner = owner.max_by_key(|&node| {
            (!self.model.rig.nodes[node].weights.is_empty(), Some(node) == host.rig_node)
        });
        let level = (object.levels.len() > 1).then_some(level);
        Ok(Content { mesh: self.add_mesh(&host.name, level, primitives, owner), skin })
    }

    /// Whether every joint that the primitives use moves just as their host does.
    fn follows_host(&self, primitives: &[Mesh], joints: &[Joint], host: &Host) -> bool {
        skins::joints_in_use(primitives).into_iter().all(|joint| {
            let Joint { node, node_from_object } = joints[joint];
            let Some(own) = host.rig_node else { return false };
            if node == own {
                return nearly_equal(node_from_object, host.node_from_object);
            }
            let at_rest = self.model_from_node[node] * node_from_object;
            self.motion.move_together(node, own) && at_rest.abs_diff_eq(Affine3A::IDENTITY, 1e-3)
        })
    }

    fn add_repeated(&mut self, object: &Object, placements: &[usize]) {
        let model = self.model;
        let first_node = placements.first().and_then(|&first| model.placements[first].node);
        let mut contents = Vec::new();
        for (level, mesh) in object.levels.iter().enumerate() {
            let mut primitives =
                primitives::of_parts(mesh, &mesh.drawn_parts().collect::<Vec<_>>());
            for primitive in &mut primitives {
                primitive.vertices.influence_sets.clear();
            }
            let owner = mesh.vertices.blend_shapes.first().map(|shape| shape.node).or(first_node);
            let level = (object.levels.len() > 1).then_some(level);
            let mesh = self.add_mesh(&object.name, level, primitives, owner);
            contents.push(Content { mesh, skin: None });
        }
        let node_of = |&placement: &usize| model.placements[placement].node;
        for together in placements.chunk_by(|a, b| node_of(a).is_some() && node_of(a) == node_of(b))
        {
            self.place(object, &contents, together);
        }
    }

    /// Draws a repeated object at the placements of one node.
    fn place(&mut self, object: &Object, contents: &[Content], placements: &[usize]) {
        let model = self.model;
        let rig_node = model.placements[placements[0]].node;
        let node_from_model = rig_node.and_then(|node| inverse(self.model_from_node[node]));
        let rig_node = rig_node.filter(|_| node_from_model.is_some());
        let parent = rig_node.and_then(|node| self.scene.from_rig[node]);
        let in_model = |&placement: &usize| model.placements[placement].model_from_object;
        let in_parent = |placement| node_from_model.unwrap_or_default() * in_model(placement);
        let host = |node, rig_node| {
            let node_from_object = Affine3A::IDENTITY;
            Host { node, rig_node, name: object.name.clone(), node_from_object }
        };

        if placements.len() > 1 && self.layout == LevelLayout::MsftLod {
            let node = parent.unwrap_or_else(|| self.scene.add_empty(object.name.clone(), None));
            let instances = placements.iter().map(in_parent).collect();
            let levels = self.attach_levels(contents, &host(node, rig_node), Some(instances));
            return self.add_group(placements[0], levels, None);
        }
        for placement in placements {
            let is_at_node = |&node: &usize| {
                placements.len() == 1
                    && nearly_equal(self.model_from_node[node], in_model(placement))
            };
            let host = match parent.zip(rig_node.filter(is_at_node)) {
                Some((node, rig_node)) => host(node, Some(rig_node)),
                None => {
                    let name = object.name.clone();
                    let node = Node { name, ..Node::from_matrix(in_parent(placement)) };
                    host(self.scene.add_node(node, parent), None)
                }
            };
            let levels = self.attach_levels(contents, &host, None);
            self.add_group(*placement, levels, None);
        }
    }

    /// Adds a mesh, unless it is empty. It has the mesh name, the mesh extras and the blend shape
    /// weights of the rig node `owner`.
    fn add_mesh(
        &mut self,
        default_name: &str,
        level: Option<usize>,
        mut primitives: Vec<Mesh>,
        owner: Option<usize>,
    ) -> Option<usize> {
        if primitives.is_empty() {
            return None;
        }
        for primitive in &mut primitives {
            primitives::prepare(primitive, &self.model.materials);
        }
        let nodes = &self.model.rig.nodes;
        let passthrough = owner.map(|node| &nodes[node].passthrough);
        let name = passthrough.and_then(|own| own.mesh_name.as_deref()).unwrap_or(default_name);
        self.scene.meshes.push(ExportMesh {
            name: level.map_or(name.into(), |level| format!("{}_LOD{level}", without_level(name))),
            extras: passthrough.and_then(|own| own.mesh_extras.clone()),
            primitives,
            weights_node: owner.filter(|&node| !nodes[node].weights.is_empty()),
        });
        Some(self.scene.meshes.len() - 1)
    }
}
