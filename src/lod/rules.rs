//! Applies the user's per-part rules: importance, locks and removal.

use super::Chain;
use crate::cache::Cache;
use crate::diagnostic::{Code, Diagnostic};
use crate::mesh::{Mesh, Model, Part};
use crate::settings::{ChainSettings, PartRule};
use crate::simplify::{AlphaMask, PartOptions, SourceMesh};

/// The rules that name a part's material, its node or a node above it, or its object.
pub fn rules_for<'a>(
    model: &'a Model,
    object: usize,
    part: &Part,
    settings: &'a ChainSettings,
) -> impl Iterator<Item = &'a PartRule> {
    let mut names = Vec::new();
    if !settings.rules.is_empty() {
        let placements = model.placements.iter().filter(|placement| placement.object == object);
        let nodes = part.node.into_iter().chain(placements.filter_map(|placement| placement.node));
        let ancestors =
            |node| std::iter::successors(Some(node), |&n: &usize| model.rig.nodes[n].parent);
        names.extend(nodes.flat_map(ancestors).map(|node| &model.rig.nodes[node].name));
        names.extend([&model.materials[part.material].name, &model.objects[object].name]);
    }
    settings.rules.iter().filter(move |rule| names.contains(&&rule.name))
}

/// The first level that a rule leaves a part out of.
pub fn first_level_without(
    model: &Model,
    object: usize,
    part: &Part,
    settings: &ChainSettings,
) -> Option<usize> {
    rules_for(model, object, part, settings).filter_map(|rule| rule.remove_from).min()
}

/// Prepares one of an object's meshes for the simplifier.
pub fn source_mesh<'a>(
    model: &'a Model,
    object: usize,
    mesh: &'a Mesh,
    settings: &ChainSettings,
) -> SourceMesh<'a> {
    SourceMesh::new(mesh, settings.simplify, part_options(model, object, mesh, settings))
}

/// The simplifier's options for each part of a mesh.
pub fn part_options(
    model: &Model,
    object: usize,
    mesh: &Mesh,
    settings: &ChainSettings,
) -> Vec<PartOptions> {
    let options = |part: &Part| {
        let material = &model.materials[part.material];
        let limits = PartRule::IMPORTANCE;
        let rules = || rules_for(model, object, part, settings);
        PartOptions {
            importance: rules()
                .map(|rule| rule.importance)
                .product::<f32>()
                .clamp(limits.min, limits.max),
            lock: rules().any(|rule| rule.lock),
            double_sided: material.double_sided,
            alpha_mask: AlphaMask::of(material, &model.images),
            cards: None,
        }
    };
    mesh.parts.iter().map(options).collect()
}

/// Narrows `cache` by all that decides how an object's source is simplified, but not how far.
pub fn keyed_by_simplifier(
    cache: &Cache,
    model: &Model,
    object: usize,
    settings: &ChainSettings,
) -> Cache {
    let treatment = |part| {
        let rules = || rules_for(model, object, part, settings);
        (rules().map(|rule| rule.importance).product::<f32>(), rules().any(|rule| rule.lock))
    };
    let parts: Vec<_> = model.objects[object].levels[0].parts.iter().map(treatment).collect();
    let ChainSettings { error_model, views, hidden, simplify, .. } = settings;
    cache.keyed(&(parts, error_model, views, hidden, simplify, settings.builds_by_appearance()))
}

/// For each part of an object's source, the first level that a rule leaves it out of.
pub fn removals(model: &Model, object: usize, settings: &ChainSettings) -> Vec<Option<usize>> {
    let parts = model.objects[object].levels[0].parts.iter();
    parts.map(|part| first_level_without(model, object, part, settings)).collect()
}

/// A diagnostic for each rule that matches no part.
pub fn unmatched(model: &Model, settings: &ChainSettings) -> Vec<Diagnostic> {
    let mut names: Vec<_> = settings.rules.iter().map(|rule| &rule.name).collect();
    for (index, object) in model.objects.iter().enumerate() {
        for rule in object.levels[0].parts.iter().flat_map(|p| rules_for(model, index, p, settings))
        {
            names.retain(|&name| *name != rule.name);
        }
    }
    let diagnostic = |name| {
        let message = format!("no node or material with triangles is named {name:?}");
        Diagnostic::new(Code::UnmatchedRule, message).setting(ChainSettings::rules.info.key())
    };
    names.into_iter().map(diagnostic).collect()
}

/// Gives the first chain the diagnostics of [`unmatched`].
pub fn with_unmatched(
    mut chains: Vec<Chain>,
    model: &Model,
    settings: &ChainSettings,
) -> Vec<Chain> {
    if let Some(first) = chains.first_mut() {
        first.diagnostics.extend(unmatched(model, settings));
    }
    chains
}

/// A diagnostic for each material that `finer` draws and `coarser` does not, except on parts that a
/// rule removes. `loser` names `coarser` in the message.
pub fn lost_materials(
    model: &Model,
    loser: &str,
    finer: &Mesh,
    coarser: &Mesh,
    is_removed: impl Fn(usize) -> bool,
) -> Vec<Diagnostic> {
    let drawn = |part: &&Part| !part.triangles.is_empty();
    let kept: rustc_hash::FxHashSet<_> =
        coarser.parts.iter().filter(drawn).map(|part| part.material).collect();
    let expected =
        finer.parts.iter().enumerate().filter(|(index, part)| drawn(part) && !is_removed(*index));
    let lost: std::collections::BTreeSet<_> =
        expected.map(|(_, part)| part.material).filter(|m| !kept.contains(m)).collect();
    let diagnostic = |material: usize| match model.materials[material].name.as_str() {
        "" => Diagnostic::new(Code::LostMaterial, format!("{loser} loses material {material}")),
        name => Diagnostic::new(Code::LostMaterial, format!("{loser} loses material {name:?}"))
            .material(name),
    };
    lost.into_iter().map(diagnostic).collect()
}
