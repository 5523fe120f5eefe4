//! How files are read and chains are built. A change here rebuilds the levels in the background.

use std::collections::BTreeSet;

use egui::Ui;

use super::setting_row::setting;
use super::widgets::{Field, advanced, row};
use crate::app::session::Session;
use crate::settings::{ChainSettings, ImportSettings, PartRule, ProxySettings, SimplifySettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    setting(SimplifySettings::quality).show(ui, session);
    setting(ChainSettings::error_model).show(ui, session);
    setting(ChainSettings::views).show(ui, session);
    setting(ChainSettings::hidden).show(ui, session);
    setting(ChainSettings::merge_from).show(ui, session);
    advanced(ui, "How it collapses", |ui| simplifier(ui, session));
    let models = session
        .open
        .iter()
        .flat_map(|open| &open.viewer.library().assets)
        .map(|asset| &asset.model);
    let names = models.flat_map(|model| {
        model.materials.iter().map(|m| &m.name).chain(model.rig.nodes.iter().map(|n| &n.name))
    });
    let names = names.filter(|name| !name.is_empty()).collect();
    rules(ui, &mut session.workspace.settings.chain.rules, names);
}

/// What decides the levels of every object that has not been edited in the table.
pub fn automatic_levels(ui: &mut Ui, session: &mut Session) {
    const PLANNED: &str = "This object's levels are as you set them in the table";
    let chain = &session.workspace.settings.chain;
    let is_planned =
        session.lod_info().is_some_and(|lod_info| chain.plans.contains_key(&lod_info.name));
    let has_list = chain.has_target_list();
    setting(ChainSettings::ratio)
        .only_if(!is_planned, PLANNED)
        .only_if(!has_list, "Each level has a target of its own")
        .show(ui, session);
    setting(ChainSettings::levels).only_if(!is_planned, PLANNED).show(ui, session);
    setting(ProxySettings::from).only_if(!is_planned, PLANNED).show(ui, session);
    setting(ProxySettings::atlas)
        .only_if(session.workspace.settings.chain.has_proxies(), "No level is a proxy")
        .show(ui, session);
    let help = "Forget the levels that were set in the table, listed or fitted";
    if (has_list || is_planned)
        && ui.button("Back to automatic levels").on_hover_text(help).clicked()
    {
        session.workspace.settings.chain.clear_targets();
        session.follow_tolerance();
    }
    let ChainSettings { extend, regenerate, .. } = session.workspace.settings.chain;
    setting(ChainSettings::regenerate)
        .only_if(!extend, "Authored levels are extended")
        .show(ui, session);
    setting(ChainSettings::extend)
        .only_if(!regenerate, "Authored levels are replaced")
        .show(ui, session);
}

fn simplifier(ui: &mut Ui, session: &mut Session) {
    setting(SimplifySettings::operator).show(ui, session);
    setting(SimplifySettings::order).show(ui, session);
    setting(SimplifySettings::placement).show(ui, session);
    setting(SimplifySettings::foliage).show(ui, session);
    setting(SimplifySettings::topology).show(ui, session);
    setting(SimplifySettings::lock_border).show(ui, session);
    setting(SimplifySettings::normal_weight).show(ui, session);
    setting(SimplifySettings::uv_weight).show(ui, session);
    setting(SimplifySettings::color_weight).show(ui, session);
    setting(SimplifySettings::skin_weight).show(ui, session);
}

/// The rules for single parts, and a menu that adds one for any of `names`.
fn rules(ui: &mut Ui, rules: &mut Vec<PartRule>, names: BTreeSet<&String>) {
    let defaults = PartRule::default();
    rules.retain_mut(|rule| {
        ui.separator();
        let forget = ui.horizontal(|ui| {
            ui.strong(&rule.name);
            ui.small_button("Forget").on_hover_text("Treat it like the rest").clicked()
        });
        let importance = Field::with_default(&mut rule.importance, defaults.importance);
        row("Importance", "Its error counts this many times").slider(
            ui,
            importance,
            PartRule::IMPORTANCE,
            "×",
        );
        let lock = Field::with_default(&mut rule.lock, defaults.lock);
        row("Lock", "It is the same in every level").check(ui, lock);
        !forget.inner
    });
    let menu = egui::ComboBox::from_id_salt("rule")
        .selected_text("Treat a material or node specially…")
        .width(250.0);
    menu.show_ui(ui, |ui| {
        for name in names {
            if rules.iter().all(|rule| rule.name != *name)
                && ui.selectable_label(false, name).clicked()
            {
                rules.push(PartRule { name: name.clone(), ..PartRule::default() });
            }
        }
    });
}

pub fn import(ui: &mut Ui, session: &mut Session) {
    setting(ImportSettings::up).show(ui, session);
    setting(ImportSettings::unit_scale).show(ui, session);
    setting(ImportSettings::crease_angle).show(ui, session);
    setting(ImportSettings::objects).show(ui, session);
    session.workspace.settings.import.replace_levels.retain(|replacement| {
        let line = ui.horizontal_wrapped(|ui| {
            ui.label(format!("Level {} is {}", replacement.level, replacement.file.display()));
            ui.small_button("Forget")
                .on_hover_text("Go back to the level that it replaced")
                .clicked()
        });
        !line.inner
    });
    session.workspace.settings.import.relink_textures.retain(|link| {
        let line = ui.horizontal_wrapped(|ui| {
            ui.label(format!("{} is {}", link.texture, link.file.display()));
            ui.small_button("Forget").on_hover_text("Go back to the model's own path").clicked()
        });
        !line.inner
    });
}
