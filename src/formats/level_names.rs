//! Chains that are authored by naming: `Rock_LOD0`, `Rock_LOD1` and so on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::source::{AuthoredChain, ChainLevel, SourceFile};

/// A name taken apart at its level number.
#[derive(Debug, PartialEq)]
pub struct LevelName {
    /// The rest of the name, which all levels of a chain share.
    pub chain: String,
    pub level: usize,
}

impl LevelName {
    /// Reads `Rock_LOD1`, `rock.lod01`, `LOD_1`, and Blender's copy `Rock_LOD1.001`.
    pub fn parse(name: &str) -> Option<Self> {
        const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];
        let start = name.to_ascii_lowercase().rfind("lod")?;
        let number = name[start + 3..].trim_start_matches(SEPARATORS);
        let suffix = number.trim_start_matches(|c: char| c.is_ascii_digit());
        let level = number[..number.len() - suffix.len()].parse().ok()?;
        let prefix = &name[..start];
        let starts_a_word =
            !prefix.ends_with(char::is_alphabetic) || name[start..].starts_with("LOD");
        let ends_a_word = suffix.is_empty() || suffix.starts_with(SEPARATORS);
        let chain = format!("{}{suffix}", prefix.trim_end_matches(SEPARATORS));
        (starts_a_word && ends_a_word).then_some(Self { chain, level })
    }
}

/// A name without its level number, unless that is all of it.
pub fn without_level(name: &str) -> String {
    let chain = LevelName::parse(name).map(|name| name.chain);
    chain.filter(|chain| !chain.is_empty()).unwrap_or_else(|| name.into())
}

/// What identifies a named chain: the node that its levels are under, and its name.
type ChainKey = (Option<usize>, String);

/// Makes a chain of each set of sibling nodes whose names differ only in their level.
/// A coarse level may also be a child of a finer one.
pub fn find_named_chains(source: &mut SourceFile) {
    let nodes = &source.model.rig.nodes;
    let mut has_free_draws = vec![false; nodes.len()];
    for draw in &source.draws {
        has_free_draws[draw.node] |= draw.level.is_none();
    }
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            has_free_draws[parent] |= has_free_draws[index];
        }
    }

    let mut membership: Vec<Option<(ChainKey, usize)>> = Vec::new();
    let mut levels_of: FxHashMap<_, BTreeSet<usize>> = FxHashMap::default();
    for (node, drawn) in nodes.iter().zip(has_free_draws) {
        membership.push(LevelName::parse(&node.name).filter(|_| drawn).map(|name| {
            let chain_key = match node.parent.and_then(|parent| membership[parent].as_ref()) {
                Some((chain_key, _)) if chain_key.1 == name.chain => chain_key.clone(),
                _ => (node.parent, name.chain),
            };
            levels_of.entry(chain_key.clone()).or_default().insert(name.level);
            (chain_key, name.level)
        }));
    }

    let mut chain_of = FxHashMap::default();
    let mut level_of: Vec<Option<ChainLevel>> = Vec::new();
    let mut level_nodes = Vec::new();
    for (index, (node, member)) in nodes.iter().zip(&membership).enumerate() {
        let own = member.as_ref().filter(|(chain_key, _)| levels_of[chain_key].len() > 1);
        let own = own.map(|(chain_key @ (parent, name), number)| {
            let chain = *chain_of.entry(chain_key).or_insert_with(|| {
                let name = match parent {
                    Some(parent) if name.is_empty() => nodes[*parent].name.clone(),
                    _ => name.clone(),
                };
                source.chains.push(AuthoredChain {
                    name,
                    all_in_scene: true,
                    ..AuthoredChain::default()
                });
                source.chains.len() - 1
            });
            let level = levels_of[chain_key].range(..number).count();
            if level == 0 {
                source.chains[chain].node.get_or_insert(index);
            }
            level_nodes.push((index, level));
            ChainLevel { chain, level }
        });
        level_of.push(own.or(node.parent.and_then(|parent| level_of[parent])));
    }
    for (node, level) in level_nodes {
        source.model.rig.nodes[node].level = Some(level);
    }
    for draw in &mut source.draws {
        draw.level = draw.level.or(level_of[draw.node]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn level_numbers_are_found_as_tools_write_them() {
        let named = [
            ("Rock_LOD0", "Rock", 0),
            ("rock.lod02", "rock", 2),
            ("RockLOD3", "Rock", 3),
            ("LOD_1", "", 1),
            ("Rock_LOD1.001", "Rock.001", 1),
        ];
        for (name, chain, level) in named {
            assert_eq!(LevelName::parse(name), Some(LevelName { chain: chain.into(), level }));
        }
        for name in ["Clod1", "Lodge2", "Rock_LOD", "LOD2k"] {
            assert_eq!(LevelName::parse(name), None, "{name}");
        }
    }
}
