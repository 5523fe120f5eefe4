//! How files are read and chains are built. A change here rebuilds them in the background.

use std::collections::BTreeSet;

use egui::Ui;

use super::widgets::{Field, advanced, row, setting};
use crate::app::session::Session;
use crate::settings::{ChainSettings, ImportSettings, PartRule, Representation, SimplifySettings};

pub fn show(ui: &mut Ui, session: &mut Session) {
    let settings = &mut session.workspace.settings;
    let (chain, kind) = (&mut settings.chain, settings.geometry.kind);
    targets(ui, chain, kind == Representation::Chain);
    row("Quality", "How hard the simplifier works")
        .only_if(
            matches!(kind, Representation::Chain | Representation::Clusters),
            "Only chains and clusters are fitted",
        )
        .choice(ui, setting!(chain.simplify.quality));
    advanced(ui, "How it collapses", |ui| simplifier(ui, &mut chain.simplify, kind));
    let models = session
        .open
        .iter()
        .flat_map(|open| &open.viewer.library().assets)
        .map(|asset| &asset.model);
    let names = models.flat_map(|model| {
        model.materials.iter().map(|m| &m.name).chain(model.rig.nodes.iter().map(|n| &n.name))
    });
    rules(ui, &mut chain.rules, names.filter(|name| !name.is_empty()).collect());
}

fn targets(ui: &mut Ui, chain: &mut ChainSettings, is_chain: bool) {
    const NO_CHAIN: &str = "The geometry is not a chain";
    const LISTED: &str = "Each level has a target of its own";
    let by_ratio = chain.ratios.is_empty() && chain.triangles.is_empty() && chain.errors.is_empty();
    row("Ratio", "Each level's share of the triangles of the one before")
        .only_if(is_chain, NO_CHAIN)
        .only_if(by_ratio, LISTED)
        .slider(ui, setting!(chain.ratio), ChainSettings::RATIO, "");
    row("Level count", "With level 0. Unticked, the chain runs until little is left")
        .only_if(is_chain, NO_CHAIN)
        .optional(ui, setting!(chain.levels), 4, ChainSettings::LEVELS);
    if !by_ratio
        && ui
            .button("Use one ratio")
            .on_hover_text("Forget the targets that were listed for each level")
            .clicked()
    {
        (chain.ratios, chain.triangles, chain.errors) = Default::default();
    }
    row("Regenerate", "Ignore a file's own levels, to compare them with generated ones")
        .only_if(is_chain, NO_CHAIN)
        .check(ui, setting!(chain.regenerate));
}

fn simplifier(ui: &mut Ui, simplify: &mut SimplifySettings, kind: Representation) {
    let row = |name, help| {
        row(name, help)
            .only_if(kind != Representation::Subdivision, "Subdivision simplifies nothing")
    };
    let method = |name, help| {
        row(name, help)
            .only_if(kind != Representation::Progressive, "A progressive mesh has its own")
    };
    method("Operator", "What one step merges").choice(ui, setting!(simplify.operator));
    method("Order", "How the next step is chosen").choice(ui, setting!(simplify.order));
    method("Placement", "Where merged vertices go").choice(ui, setting!(simplify.placement));
    method("Foliage", "Whether leaf cards are thinned").choice(ui, setting!(simplify.foliage));
    row("Topology", "Whether holes, tunnels and small parts may go")
        .choice(ui, setting!(simplify.topology));
    row("Lock borders", "Keep open borders exactly, so that neighbouring tiles still meet")
        .check(ui, setting!(simplify.lock_border));
    let mut weight = |name, help, field: Field<f32>| {
        row(name, help).slider(ui, field, SimplifySettings::WEIGHT, "");
    };
    weight("Normal weight", "The cost of a change of shading", setting!(simplify.normal_weight));
    weight("UV weight", "The cost of a sliding texture", setting!(simplify.uv_weight));
    weight("Colour weight", "The cost of a change of colour", setting!(simplify.color_weight));
    weight("Skin weight", "The cost of a change in how it deforms", setting!(simplify.skin_weight));
}

fn rules(ui: &mut Ui, rules: &mut Vec<PartRule>, names: BTreeSet<&String>) {
    rules.retain_mut(|rule| {
        ui.separator();
        let forget = ui.horizontal(|ui| {
            ui.strong(&rule.name);
            ui.small_button("Forget").on_hover_text("Treat it like the rest").clicked()
        });
        row("Importance", "Its error counts this many times").slider(
            ui,
            setting!(rule.importance),
            PartRule::IMPORTANCE,
            "",
        );
        row("Lock", "It is the same in every level").check(ui, setting!(rule.lock));
        row("Remove from", "The first level that lacks it").optional(
            ui,
            setting!(rule.remove_from),
            1,
            PartRule::REMOVE_FROM,
        );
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

pub fn import(ui: &mut Ui, import: &mut ImportSettings) {
    row("Up axis", "Which of the file's axes points up").choice(ui, setting!(import.up));
    row("Unit scale", "Multiplies every length: 0.001 turns millimetres into metres").slider(
        ui,
        setting!(import.unit_scale),
        ImportSettings::UNIT_SCALE,
        "",
    );
    row("Crease angle", "Where a file has no normals, sharper edges stay hard").slider(
        ui,
        setting!(import.crease_angle),
        ImportSettings::CREASE_ANGLE,
        "°",
    );
    row("Objects", "How meshes that are drawn once are made into objects")
        .choice(ui, setting!(import.objects));
    import.replace_levels.retain(|replacement| {
        let line = ui.horizontal_wrapped(|ui| {
            ui.label(format!("Level {} is {}", replacement.level, replacement.file.display()));
            ui.small_button("Forget")
                .on_hover_text("Go back to the level that it replaced")
                .clicked()
        });
        !line.inner
    });
}
