//! A model as glTF and FBX files hold it: the author's nodes, with the levels attached to them.
//!
//! An object that was baked in place is taken apart again. Each *host*, a node that parts came
//! from, gets those parts back in its own space and a group of levels of its own, so that names,
//! pivots and animations stay as authored. All levels share one skeleton.

mod groups;
mod objects;
mod primitives;
mod skins;

use std::io;
use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::FxHashMap;

use self::groups::LevelNames;
use super::level_names::LevelName;
use crate::mesh::{Joint, Mesh, Model, Motion, Node};

/// How a file ties the levels of a group together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LevelLayout {
    /// Level 0 is in the scene, and lists the others, which are not.
    MsftLod,
    /// The levels are children of their host, with names that are unique and that no engine
    /// changes.
    Named,
    /// The levels are the only children of their parent, as an FBX `LodGroup` demands. An authored
    /// chain keeps its own nodes.
    LodGroup,
}

#[derive(Default)]
pub struct ExportScene {
    /// The rig's nodes, and then new ones.
    pub nodes: Vec<ExportNode>,
    pub meshes: Vec<ExportMesh>,
    /// Each skin's joints, whose `node` is an index into `nodes`.
    pub skins: Vec<Vec<Joint>>,
    pub groups: Vec<LevelGroup>,
    /// For each rig node, its index in `nodes`, unless it is left out.
    pub from_rig: Vec<Option<usize>>,
}

pub struct ExportNode {
    /// Its `parent` is an index into [`ExportScene::nodes`].
    pub node: Node,
    pub content: Content,
    /// Where the node draws its mesh, if it does so many times. Only `MsftLod` has instances.
    pub instances: Option<Arc<[Affine3A]>>,
    pub is_in_scene: bool,
    has_children: bool,
}

/// What a node draws.
#[derive(Clone, Copy, Default)]
pub struct Content {
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
}

pub struct ExportMesh {
    pub name: String,
    pub extras: Option<Arc<serde_json::Value>>,
    /// A mesh of one part for each draw call. With a skin they are in the model's space, and
    /// otherwise in their node's.
    pub primitives: Vec<Mesh>,
    /// The rig node that holds the weights of its blend shapes.
    pub weights_node: Option<usize>,
}

/// The levels of one host.
pub struct LevelGroup {
    /// An index into [`Model::placements`]. For a node with instances, the first of them.
    pub placement: usize,
    /// A node for each level. One whose parts have gone, or been merged elsewhere, is empty.
    pub levels: Vec<usize>,
    /// The host's size over its object's, if the object was taken apart. Engines measure each
    /// node's own size, so scaling screen sizes by this makes all switch at one distance.
    pub share: Option<f64>,
    /// For each level, the host's share of the screen's height down to which it is drawn. Empty if
    /// the object has no switch points.
    pub screen_coverage: Vec<f64>,
}

struct SceneBuilder<'a> {
    model: &'a Model,
    layout: LevelLayout,
    motion: Motion,
    model_from_node: Vec<Affine3A>,
    level_names: LevelNames,
    scene: ExportScene,
}

impl ExportScene {
    pub fn new(model: &Model, layout: LevelLayout) -> io::Result<Self> {
        let mut builder = SceneBuilder {
            model,
            layout,
            motion: Motion::of(model),
            model_from_node: model.rig.rest_pose().model_from_node,
            level_names: LevelNames::avoiding(&model.rig.nodes),
            scene: Self::default(),
        };
        let scene = &mut builder.scene;
        for (node, is_needed) in model.rig.nodes.iter().zip(needed_nodes(model, layout)) {
            let parent = node.parent.and_then(|parent| scene.from_rig[parent]);
            let index = is_needed.then(|| scene.add_node(node.clone(), parent));
            scene.from_rig.push(index);
        }
        builder.add_helpers();
        builder.add_objects()?;
        Ok(builder.scene)
    }

    fn add_node(&mut self, node: Node, parent: Option<usize>) -> usize {
        if let Some(parent) = parent {
            self.nodes[parent].has_children = true;
        }
        self.nodes.push(ExportNode {
            node: Node { parent, ..node },
            content: Content::default(),
            instances: None,
            is_in_scene: true,
            has_children: false,
        });
        self.nodes.len() - 1
    }

    fn add_empty(&mut self, name: String, parent: Option<usize>) -> usize {
        self.add_node(Node { name, ..Node::default() }, parent)
    }

    /// A node, its parent, and so on up to a root.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].node.parent)
    }

    pub fn model_from_node(&self, node: usize) -> Affine3A {
        let transforms = self.ancestry(node).map(|node| self.nodes[node].node.parent_from_node());
        transforms.fold(Affine3A::IDENTITY, |below, above| above * below)
    }

    /// The children of each node that has any. The roots are those of `None`.
    pub fn children(&self) -> FxHashMap<Option<usize>, Vec<usize>> {
        let mut children: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, own) in self.nodes.iter().enumerate().filter(|(_, own)| own.is_in_scene) {
            children.entry(own.node.parent).or_default().push(index);
        }
        children
    }
}

/// For each rig node, whether to write it. Nodes that only held a coarse level are left out, unless
/// they hold it again.
fn needed_nodes(model: &Model, layout: LevelLayout) -> Vec<bool> {
    let nodes = &model.rig.nodes;
    let mut needed: Vec<bool> = Vec::new();
    for node in nodes {
        let level = node.level.or(LevelName::parse(&node.name).map(|name| name.level));
        let is_coarse = level.is_some_and(|level| level > 0);
        needed.push(!is_coarse && node.parent.is_none_or(|parent| needed[parent]));
    }
    let levels_on_own_nodes = if layout == LevelLayout::LodGroup { usize::MAX } else { 1 };
    let levels = model.objects.iter().flat_map(|o| o.levels.iter().take(levels_on_own_nodes));
    let hosts = levels.flat_map(|level| &level.parts).filter_map(|part| part.node);
    let joints = model.objects.iter().flat_map(|object| &object.joints).map(|joint| joint.node);
    let placing = model.placements.iter().filter_map(|placement| placement.node);
    let helpers = model.helpers.iter().map(|helper| helper.node);
    for node in hosts.chain(joints).chain(placing).chain(helpers) {
        needed[node] = true;
    }
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            needed[parent] |= needed[index];
        }
    }
    needed
}
