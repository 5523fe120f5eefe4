//! One object's levels and their thresholds, and the warnings about what is open.

use egui::{RichText, Ui};

use super::widgets::{self, row};
use crate::app::dialogs::Dialogs;
use crate::app::session::Session;
use crate::lod::{Chain, ErrorKind, Level, Stop};
use crate::select::{Ladder, Profile};
use crate::settings::{Limits, Metric, ObjectSettings, Policy, SelectSettings, Thresholds};

pub fn show(ui: &mut Ui, session: &mut Session, object: &mut usize) {
    let Some(open) = &session.open else { return };
    let library = &open.viewer.content().library;
    let select = &mut session.workspace.settings.select;
    *object = (*object).min(library.profiles.len() - 1);
    if library.profiles.len() > 1 {
        row("Object", "Each object has its own levels and thresholds").show(ui, |ui| {
            let names = egui::ComboBox::from_id_salt("object").width(190.0).truncate();
            names.show_index(ui, object, library.profiles.len(), |index| {
                library.profiles[index].name.as_str()
            })
        });
    }
    let (profile, (asset, index)) = (&library.profiles[*object], library.owners[*object]);
    let asset = &library.assets[asset];
    // Built-in models have no file for a level to join.
    let replaceable = (!asset.model.files.is_empty())
        .then_some((&mut session.dialogs, &asset.model.objects[index].name));
    table(ui, profile, &asset.chains[index], select, replaceable);

    if !profile.authored_sizes.is_empty() {
        row("File's thresholds", "Switch where the file says, rather than by τ")
            .check(ui, &mut select.authored_thresholds);
    }
    if select.policy == Policy::Predictive {
        let mut importance =
            select.objects.get(&profile.name).map_or(1.0, |object| object.importance);
        if row("Importance", "Multiplies this object's benefit")
            .slider(ui, &mut importance, ObjectSettings::IMPORTANCE, "")
            .changed()
        {
            select.objects.entry(profile.name.clone()).or_default().importance = importance;
        }
    }
    let warnings = open.viewer.content().warnings(select);
    if !warnings.is_empty() {
        let title = RichText::new(format!("Warnings ({})", warnings.len()))
            .color(ui.visuals().warn_fg_color);
        egui::CollapsingHeader::new(title)
            .id_salt("warnings")
            .default_open(warnings.len() <= 2)
            .show(ui, |ui| {
                warnings.iter().for_each(|warning| drop(ui.label(warning)));
            });
    }
}

fn table(
    ui: &mut Ui,
    profile: &Profile,
    chain: &Chain,
    select: &mut SelectSettings,
    mut replaceable: Option<(&mut Dialogs, &String)>,
) {
    let ladder = Ladder::new(profile, select);
    let switches: Vec<_> = ladder.switches(profile, select.display).collect();
    let metric = ladder.metric();
    let mut values: Vec<_> = switches.iter().map(|switch| switch.value(metric)).collect();
    let mut edited = false;
    egui::Grid::new("levels").striped(true).min_col_width(34.0).spacing([12.0, 2.0]).show(
        ui,
        |ui| {
            for (title, help) in [
                ("Level", "Right-click a level to replace it from a file"),
                ("Triangles", "Orange where the target was missed; hover there to see why"),
                ("Error ε", "Its measured difference from level 0, in the model's units"),
                ("From", "The distance from the sphere's centre at which it begins"),
                ("Threshold", "Drag or type to set where this level begins"),
            ] {
                ui.weak(title).on_hover_text(help);
            }
            ui.end_row();
            for (index, level) in chain.levels.iter().enumerate() {
                let name = ui.horizontal(|ui| {
                    widgets::swatch(ui, widgets::level_color(index));
                    ui.add(egui::Label::new(index.to_string()).sense(egui::Sense::click()))
                });
                if let Some((dialogs, object)) = &mut replaceable {
                    name.inner.context_menu(|ui| {
                        if ui.button("Replace from a file…").clicked() {
                            dialogs.replace_level(object.to_string(), index);
                        }
                    });
                }
                describe(ui, level);
                match index.checked_sub(1).map(|step| (step, switches.get(step))) {
                    None => {}
                    Some((_, None)) => drop(ui.weak("unused")),
                    Some((step, Some(switch))) => {
                        ui.label(widgets::significant(switch.distance));
                        edited |= threshold(ui, &mut values[step], metric, index);
                    }
                }
                ui.end_row();
            }
        },
    );
    if edited {
        select.metric = metric;
        *select.objects.entry(profile.name.clone()).or_default().thresholds.of_mut(metric) = values;
    }
    let own = select.objects.get_mut(&profile.name).map(|object| object.thresholds.of_mut(metric));
    let by_hand = own.filter(|own| !own.is_empty()).unwrap_or(select.thresholds.of_mut(metric));
    if !by_hand.is_empty()
        && ui
            .button("Derive from τ")
            .on_hover_text("Forget the thresholds that were set by hand")
            .clicked()
    {
        by_hand.clear();
    }
}

fn describe(ui: &mut Ui, level: &Level) {
    let triangles = RichText::new(level.mesh.triangles.len().to_string());
    match level.target.filter(|_| level.stopped_by != Stop::Target) {
        Some(target) => {
            ui.label(triangles.color(ui.visuals().warn_fg_color)).on_hover_text(format!(
                "{target} were asked for. Stopped by: {}. The constraints view shows where",
                level.stopped_by
            ))
        }
        None => ui.label(triangles),
    };
    ui.label(widgets::significant(level.error)).on_hover_text(match level.error_kind {
        ErrorKind::Hausdorff => "No point of either surface is further than this from the other",
        ErrorKind::Coverage => "A coverage error: how much the picture of its leaves changes",
    });
}

fn threshold(ui: &mut Ui, value: &mut f32, metric: Metric, level: usize) -> bool {
    let (limits, unit): (Limits<f32>, _) = match metric {
        Metric::Error => (SelectSettings::TAU_PX, " px"),
        Metric::Size => (Thresholds::SCREEN_SIZE, " H"),
        Metric::Distance => (Thresholds::DISTANCE, ""),
    };
    let speed = value.max(limits.min) * 0.01;
    let field = egui::DragValue::new(value)
        .range(limits.range())
        .clamp_existing_to_range(false)
        .speed(speed);
    let response =
        ui.add(field.suffix(unit).custom_formatter(|value, _| widgets::significant(value as f32)));
    widgets::name(&response, &format!("Threshold of level {level}"));
    response.changed()
}
