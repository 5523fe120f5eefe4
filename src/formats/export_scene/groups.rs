//! Arranges the nodes of a host's levels as each layout demands.

use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Content, LevelGroup, LevelLayout, SceneBuilder};
use crate::formats::level_names::without_level;
use crate::formats::safe_file_name;
use crate::mesh::{Node, Property};

/// A node to which levels are attached.
pub struct Host {
    /// An index into the scene's nodes.
    pub node: usize,
    /// The rig node that it stands for, if any.
    pub rig_node: Option<usize>,
    pub name: String,
    pub node_from_object: Affine3A,
}

/// Hands out the stems of level nodes' names. They are unique, and have only characters that every
/// engine keeps.
pub struct LevelNames {
    taken: FxHashSet<String>,
    uses: FxHashMap<String, usize>,
}

impl LevelNames {
    /// Avoids the stems of those nodes that are named as levels, but are no part of a chain.
    pub fn avoiding(nodes: &[Node]) -> Self {
        let stems = nodes
            .iter()
            .filter(|node| node.level.is_none())
            .filter_map(|node| node.name.rsplit_once("_LOD").map(|(stem, _)| stem.to_owned()));
        Self { taken: stems.collect(), uses: FxHashMap::default() }
    }

    fn unique(&mut self, name: &str) -> String {
        let base = safe_file_name(name).replace('.', "_");
        let count = self.uses.entry(base.clone()).or_insert(1);
        let mut stem = base.clone();
        while !self.taken.insert(stem.clone()) {
            *count += 1;
            stem = format!("{base}_{count}");
        }
        stem
    }
}

impl SceneBuilder<'_> {
    /// Gives each level a node at identity below the host, or the host itself where that can serve.
    /// Returns those nodes.
    pub(super) fn attach_levels(
        &mut self,
        contents: &[Content],
        host: &Host,
        instances: Option<Arc<[Affine3A]>>,
    ) -> Vec<usize> {
        let own = &self.scene.nodes[host.node];
        let stem =
            without_level(if own.node.name.is_empty() { &host.name } else { &own.node.name });
        let is_free = own.content.mesh.is_none();
        let nodes = match self.layout {
            LevelLayout::Named => {
                let unique = self.level_names.unique(&stem);
                self.scene.nodes[host.node].node.name = stem;
                self.add_levels(&unique, host.node, contents.len())
            }
            _ if contents.len() == 1 && is_free => vec![host.node],
            LevelLayout::LodGroup => {
                self.scene.nodes[host.node].node.name = stem.clone();
                let is_bone = host.rig_node.is_some_and(|node| self.motion.is_bone(node));
                let parent = if self.scene.nodes[host.node].has_children || is_bone || !is_free {
                    self.scene.add_empty(format!("{stem}_LodGroup"), Some(host.node))
                } else {
                    host.node
                };
                self.add_levels(&stem, parent, contents.len())
            }
            LevelLayout::MsftLod => {
                let finest = if is_free && self.is_plain(host) {
                    host.node
                } else {
                    self.scene.add_empty(format!("{stem}_LOD0"), Some(host.node))
                };
                let coarse = (1..contents.len()).map(|level| {
                    let node = self.scene.add_empty(format!("{stem}_LOD{level}"), None);
                    self.scene.nodes[node].is_in_scene = false;
                    node
                });
                [finest].into_iter().chain(coarse).collect()
            }
        };
        for (&node, &content) in nodes.iter().zip(contents) {
            self.scene.nodes[node].content = content;
            self.scene.nodes[node].instances = instances.clone().filter(|_| content.mesh.is_some());
        }
        nodes
    }

    fn add_levels(&mut self, stem: &str, parent: usize, count: usize) -> Vec<usize> {
        let add = |level| self.scene.add_empty(format!("{stem}_LOD{level}"), Some(parent));
        (0..count).map(add).collect()
    }

    /// Whether `MSFT_lod` can be on the host itself. Engines differ on what a coarse node's
    /// transform is relative to, and a coarse node replaces all that the host has.
    fn is_plain(&self, host: &Host) -> bool {
        let own = &self.scene.nodes[host.node];
        let mut channels = self.model.rig.animations.iter().flat_map(|clip| &clip.channels);
        !own.has_children
            && own.node.parent_from_node() == Affine3A::IDENTITY
            && own.node.passthrough.camera.is_none()
            && own.node.passthrough.light.is_none()
            && !channels.any(|c| Some(c.node) == host.rig_node && c.property != Property::Weights)
    }

    /// Adds a level's node beside an authored level 0, with the same transform.
    pub(super) fn add_level_beside(
        &mut self,
        finest: &Host,
        level: usize,
        content: Content,
    ) -> usize {
        let Node { parent, translation, rotation, scale, .. } = self.scene.nodes[finest.node].node;
        let name = match without_level(&finest.name) {
            bare if bare.to_lowercase().starts_with("lod") => format!("LOD_{level}"),
            stem => format!("{stem}_LOD{level}"),
        };
        let node = Node { name, translation, rotation, scale, ..Node::default() };
        let node = self.scene.add_node(node, parent);
        self.scene.nodes[node].content = content;
        node
    }

    /// Moves the levels to a new parent, unless they are all that their own has.
    pub(super) fn give_own_parent(&mut self, levels: &[usize], name: &str) {
        let nodes = &self.scene.nodes;
        let parent = nodes[levels[0]].node.parent;
        let is_own = parent.is_some_and(|parent| {
            let mut children = (0..nodes.len()).filter(|&n| nodes[n].node.parent == Some(parent));
            nodes[parent].content.mesh.is_none() && children.all(|child| levels.contains(&child))
        });
        let parent = if is_own { parent } else { Some(self.scene.add_empty(name.into(), parent)) };
        for &level in levels {
            self.scene.nodes[level].node.parent = parent;
        }
    }

    pub(super) fn add_group(&mut self, placement: usize, levels: Vec<usize>, share: Option<f64>) {
        let object = &self.model.objects[self.model.placements[placement].object];
        let is_empty = |&node: &usize| {
            let own = &self.scene.nodes[node];
            own.content.mesh.is_none() && !own.has_children
        };
        let mut screen_coverage = Vec::new();
        for (level, &coverage) in object.screen_coverage.iter().enumerate() {
            let mut coverage = f64::from(coverage);
            // Each host is measured from its own centre. One whose parts another takes over stays
            // on for the object's diameter, under a 60° view, so that no gap opens between them.
            if levels.get(level + 1).is_some_and(is_empty) {
                coverage /= 1.0 + 2.0 * coverage * 30f64.to_radians().tan();
            }
            let previous = screen_coverage.last().copied().unwrap_or(f64::INFINITY);
            screen_coverage.push(previous.min(coverage * share.unwrap_or(1.0)));
        }
        self.scene.groups.push(LevelGroup { placement, levels, share, screen_coverage });
    }
}
