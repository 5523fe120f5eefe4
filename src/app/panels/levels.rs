//! One object's levels and their thresholds, and the warnings about what is open.

use egui::{RichText, Ui};

use super::setting_row::setting;
use super::widgets::{self, row};
use crate::app::session::Session;
use crate::diagnostic::Code;
use crate::lod::{ErrorKind, Level};
use crate::select::{LodInfo, LodThresholds};
use crate::settings::{
    ErrorModel, Metric, NO_LEVELS, ObjectSettings, Policy, ProxySettings, SelectSettings,
    SwitchPoints,
};
use crate::units::significant;

pub fn show(ui: &mut Ui, session: &mut Session) {
    if let Some(lod_info) = session.lod_info().cloned() {
        object_choice(ui, session);
        table(ui, session);
        thresholds(ui, session, lod_info);
    } else {
        ui.weak(NO_LEVELS);
    }
    warnings(ui, session);
}

fn thresholds(ui: &mut Ui, session: &mut Session, lod_info: LodInfo) {
    let select = &mut session.workspace.settings.select;
    let metric = select.metric;
    let own = select.objects.get_mut(&lod_info.name).map(|object| object.thresholds.of_mut(metric));
    let explicit = own.filter(|own| !own.is_empty()).unwrap_or(select.thresholds.of_mut(metric));
    if !explicit.is_empty()
        && ui
            .button("Derive from τ")
            .on_hover_text("Forget the thresholds that were set or tuned")
            .clicked()
    {
        explicit.clear();
    }
    if !lod_info.authored_sizes.is_empty() {
        setting(SelectSettings::authored_thresholds).show(ui, session);
    }
    let select = &mut session.workspace.settings.select;
    if select.policy == Policy::Predictive {
        let mut importance = select.importance_of(&lod_info.name);
        if row("Importance", "Multiplies this object's benefit")
            .slider(ui, &mut importance, ObjectSettings::IMPORTANCE, "")
            .changed()
        {
            select.objects.entry(lod_info.name).or_default().importance = importance;
        }
    }
}

pub fn warnings(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let warnings = open.viewer.content().diagnostics(&session.workspace.settings.select);
    if !warnings.is_empty() {
        let title = RichText::new(format!("Warnings ({})", warnings.len()))
            .color(ui.visuals().warn_fg_color);
        egui::CollapsingHeader::new(title).id_salt("warnings").default_open(true).show_unindented(
            ui,
            |ui| {
                for warning in &warnings {
                    ui.label(&warning.message);
                    if let (Code::UnreadableTexture, Some(texture)) =
                        (warning.code, &warning.subject.texture)
                        && ui.button("Locate…").on_hover_text("Choose the texture's file").clicked()
                    {
                        session.dialogs.relink_texture(texture.clone());
                    }
                }
            },
        );
    }
}

pub fn object_choice(ui: &mut Ui, session: &mut Session) {
    let Some(open) = &session.open else { return };
    let lod_infos = &open.viewer.library().lod_infos;
    if lod_infos.len() > 1 {
        row(
            "Object",
            "Each object has its own levels and thresholds. Clicking an instance chooses it too",
        )
        .show(ui, |ui| {
            let names = egui::ComboBox::from_id_salt("object").width(190.0).truncate();
            names.show_index(ui, &mut session.focus.object, lod_infos.len(), |index| {
                lod_infos[index].name.as_str()
            })
        });
    }
}

fn table(ui: &mut Ui, session: &mut Session) {
    let switches = session.switches();
    let Session { open: Some(open), workspace, focus, dialogs, tasks, .. } = session else {
        return;
    };
    let library = &open.viewer.content().library;
    let settings = &mut workspace.settings;
    let lod_info = &library.lod_infos[focus.object];
    let model = &library.asset_of(focus.object).0.model;
    let Some(chain) = library.chain(focus.object) else { return };
    let metric = LodThresholds::new(lod_info, &settings.select).metric();
    let mut values: Vec<_> = switches.iter().map(|switch| switch.value(metric)).collect();
    let mut edited = None;
    egui::Grid::new("levels").striped(true).min_col_width(28.0).spacing([5.0, 1.0]).show(
        ui,
        |ui| {
            for (title, help) in [
                ("Level", "Right-click a level to replace it from a file"),
                ("Triangles", "Orange where the target was missed; hover there to see why"),
                ("Proxy", "Bake it into one mesh with one material, which looks more like level 0"),
                ("Error ε", "Its measured difference from level 0, in the object's units"),
                ("From", "The distance from the sphere's centre at which it begins"),
                ("Threshold", "Drag or type to set where this level begins"),
                ("Pop", "The score of the switch to it, once measured under Tune"),
            ] {
                ui.weak(title).on_hover_text(help);
            }
            ui.end_row();
            for (number, level) in chain.levels.iter().enumerate() {
                let name = ui.horizontal(|ui| {
                    widgets::swatch(ui, widgets::level_color(number));
                    ui.add(egui::Label::new(number.to_string()).sense(egui::Sense::click()))
                });
                name.inner.context_menu(|ui| {
                    let replace = ui.add_enabled(
                        !model.files.is_empty(),
                        egui::Button::new("Replace from a file…"),
                    );
                    if replace.on_disabled_hover_text("This is a built-in model").clicked() {
                        dialogs.replace_level(library.lod_infos[focus.object].name.clone(), number);
                    }
                });
                triangles(ui, level);
                if number > 0 && number < chain.meshes().len() && chain.subdivision.is_none() {
                    proxy_switch(ui, &mut settings.chain.proxies, number, chain.meshes().len());
                } else {
                    ui.label("");
                }
                error(ui, level, settings.chain.error_model);
                match number.checked_sub(1).map(|from| (from, switches.get(from))) {
                    None => {}
                    Some((_, None)) => {
                        ui.weak("unused");
                    }
                    Some((from, Some(switch))) => {
                        ui.label(significant(switch.distance));
                        if threshold(ui, &mut values[from], metric, number) {
                            edited = Some(from);
                        }
                        let style = settings.transition.style;
                        if let Some(pops) = tasks.pops_of(focus.object, from, switch, settings) {
                            ui.label(widgets::pop_score(
                                pops.under(style).score(),
                                style,
                                settings,
                            ));
                        }
                    }
                }
                ui.end_row();
            }
        },
    );
    if let Some(from) = edited {
        SwitchPoints::make_room(&mut values, from, metric);
        settings.select.set_thresholds(&lod_info.name, metric, values);
    }
}

fn proxy_switch(ui: &mut Ui, proxies: &mut ProxySettings, level: usize, level_count: usize) {
    let mut is_proxy = proxies.includes(level);
    let response = ui.add(egui::Checkbox::without_text(&mut is_proxy));
    widgets::name(&response, &format!("Level {level} is a proxy"));
    if response.changed() {
        proxies.set(level, is_proxy, level_count);
    }
}

fn triangles(ui: &mut Ui, level: &Level) {
    let triangles = RichText::new(match level.impostor {
        Some(_) => "impostor".into(),
        None => level.mesh.triangles.len().to_string(),
    });
    match level.target.filter(|_| !level.stopped_by.is_target_met()) {
        Some(target) => {
            ui.label(triangles.color(ui.visuals().warn_fg_color)).on_hover_text(format!(
                "{target} were asked for, but {}. The constraints view shows where",
                level.stopped_by.explanation()
            ))
        }
        None => ui.label(triangles),
    };
}

fn error(ui: &mut Ui, level: &Level, error_model: ErrorModel) {
    let by_shape = match level.error_kind {
        ErrorKind::Hausdorff => "No point of either surface is further than this from the other",
        ErrorKind::Coverage => "A coverage error: how much the picture of its leaves changes",
        ErrorKind::LimitSurface => "Its distance from the smooth surface that subdivision tends to",
        ErrorKind::Impostor => "An impostor: one of its texels, and the parallax between its views",
    };
    ui.label(significant(level.error_under(error_model))).on_hover_text(format!(
        "Visible error {}: it looks like level 0 where a pixel is this large\nShape error {}: {by_shape}",
        significant(level.visible_error),
        significant(level.error),
    ));
}

/// A field for the threshold at which `level` begins. Returns whether it was edited.
fn threshold(ui: &mut Ui, value: &mut f32, metric: Metric, level: usize) -> bool {
    let limits = SwitchPoints::limits(metric);
    let unit = match metric {
        Metric::Error => " px",
        Metric::Size => " H",
        Metric::Distance => "",
    };
    let speed = value.max(limits.min) * 0.01;
    let field = egui::DragValue::new(value)
        .range(limits.range())
        .clamp_existing_to_range(false)
        .speed(speed);
    let response =
        ui.add(field.suffix(unit).custom_formatter(|value, _| significant(value as f32)));
    widgets::name(&response, &format!("Threshold of level {level}"));
    response.changed()
}
