//! The searchable tree of an object's meshes and materials, in which a level leaves parts out.

use std::collections::BTreeMap;

use egui::{PopupCloseBehavior, Ui};

use super::widgets;
use crate::app::session::Session;
use crate::mesh::{Mesh, Model};
use crate::settings::PartRule;

const INDENT_POINTS: f32 = 12.0;

/// The names from the topmost node down to a node or a material, with the triangles below that.
type PartTree<'a> = BTreeMap<Vec<&'a str>, usize>;

/// A button that counts the rules which leave something out of `level`, and opens the tree.
pub fn menu(
    ui: &mut Ui,
    session: &mut Session,
    level: usize,
    level_count: usize,
    search: &mut String,
) {
    let Some(open) = &session.open else { return };
    let (asset, index) = open.viewer.library().asset_of(session.focus.object);
    let rules = &mut session.workspace.settings.chain.rules;
    let tree = || part_tree(&asset.model, &asset.model.objects[index].levels[0]);
    let count_left_out =
        || tree().keys().filter(|path| is_left_out(rules, path[path.len() - 1], level)).count();
    let left_out = if rules.is_empty() { 0 } else { count_left_out() };
    let title = if left_out == 0 { "all".into() } else { format!("{left_out} out") };
    let response = widgets::drop_down(ui, &title, PopupCloseBehavior::CloseOnClickOutside, |ui| {
        ui.weak(format!("Untick what level {level} and those after it leave out"));
        widgets::name(
            &ui.add(egui::TextEdit::singleline(search).hint_text("Search")),
            "Search parts",
        );
        let wanted = search.trim().to_lowercase();
        let mut entries = Vec::from_iter(tree());
        entries.retain(|(path, _)| path.iter().any(|name| name.to_lowercase().contains(&wanted)));
        let height = ui.spacing().interact_size.y;
        egui::ScrollArea::vertical().max_height(260.0).show_rows(
            ui,
            height,
            entries.len(),
            |ui, shown| {
                for (path, triangles) in &entries[shown] {
                    entry(ui, rules, path, *triangles, level, level_count);
                }
            },
        );
    });
    widgets::name(&response, &format!("Parts of level {level}"));
}

fn entry(
    ui: &mut Ui,
    rules: &mut Vec<PartRule>,
    path: &[&str],
    triangles: usize,
    level: usize,
    level_count: usize,
) {
    let Some((&name, above)) = path.split_last() else { return };
    let is_reachable = !above.iter().any(|name| is_left_out(rules, name, level));
    let mut is_kept = is_reachable && !is_left_out(rules, name, level);
    ui.horizontal(|ui| {
        ui.add_space(INDENT_POINTS * above.len() as f32);
        if ui.add_enabled(is_reachable, egui::Checkbox::new(&mut is_kept, name)).changed() {
            let first_without = if is_kept { level + 1 } else { level };
            set_removal(rules, name, Some(first_without).filter(|&first| first < level_count));
        }
        ui.weak(format!("{triangles} triangles"));
    });
}

fn part_tree<'a>(model: &'a Model, mesh: &Mesh) -> PartTree<'a> {
    let mut tree = PartTree::new();
    for part in mesh.drawn_parts() {
        let nodes = part.node.into_iter().flat_map(|node| model.rig.ancestry(node));
        let mut path: Vec<_> = nodes.map(|node| model.rig.nodes[node].name.as_str()).collect();
        path.reverse();
        path.push(&model.materials[part.material].name);
        path.retain(|name| !name.is_empty());
        for depth in 1..=path.len() {
            *tree.entry(path[..depth].into()).or_default() += part.triangles.len();
        }
    }
    tree
}

fn is_left_out(rules: &[PartRule], name: &str, level: usize) -> bool {
    rules
        .iter()
        .any(|rule| rule.name == name && rule.remove_from.is_some_and(|first| first <= level))
}

fn set_removal(rules: &mut Vec<PartRule>, name: &str, first_without: Option<usize>) {
    let plain = PartRule { name: name.into(), ..PartRule::default() };
    if rules.iter().all(|rule| rule.name != name) {
        rules.push(plain.clone());
    }
    for rule in rules.iter_mut().filter(|rule| rule.name == name) {
        rule.remove_from = first_without;
    }
    rules.retain(|rule| *rule != plain);
}
