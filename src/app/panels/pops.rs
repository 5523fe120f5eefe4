//! The pop meter's scores and heat maps, and the tuner.

use std::sync::Arc;

use clap::ValueEnum;
use egui::{Button, RichText, TextureOptions, Ui};
use image::buffer::ConvertBuffer;
use image::{RgbImage, RgbaImage};

use super::setting_row::setting;
use super::threshold_unit::ThresholdUnit;
use super::{textures, widgets};
use crate::app::session::Session;
use crate::measure::SwitchPops;
use crate::settings::{NO_LEVELS, PopSettings, Transition, TransitionSettings, name_of};

const PICTURE_POINTS: f32 = 154.0;

#[derive(Default)]
pub struct PopsPanel {
    /// The switch whose pictures are shown. Without one, the worst switch is shown.
    chosen: Option<usize>,
    pictures: Option<Pictures>,
}

/// A switch's two worst frames, and those and their heat map as they are shown.
type Pictures = ([Arc<RgbImage>; 2], [Arc<RgbaImage>; 3]);

impl PopsPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, unit: ThresholdUnit) {
        let Some(has_switches) = session.lod_info().map(|lod_info| lod_info.coarsest() > 0) else {
            ui.weak(NO_LEVELS);
            return;
        };
        setting(TransitionSettings::style).show(ui, session);
        let is_gradual = session.workspace.settings.transition.style != Transition::Hard;
        setting(TransitionSettings::seconds)
            .only_if(is_gradual, "A hard switch takes no time")
            .show(ui, session);
        setting(PopSettings::max_pop).show(ui, session);
        ui.horizontal(|ui| self.actions(ui, session, has_switches));
        self.table(ui, session, unit);
        if session.tasks.pops.iter().any(|pops| pops.is_draft) {
            ui.weak("A score with ~ is a draft, from one direction.");
        }
        self.heat_map(ui, session);
        for level in &session.tasks.weak_levels {
            ui.colored_label(ui.visuals().warn_fg_color, level.to_string());
        }
    }

    fn actions(&mut self, ui: &mut Ui, session: &mut Session, has_switches: bool) {
        let ready = has_switches && session.tasks.progress().is_none();
        let why_disabled =
            if has_switches { "Other work is running" } else { "There is only one level" };
        let mut action = |name, help| {
            ui.add_enabled(ready, Button::new(name))
                .on_hover_text(help)
                .on_disabled_hover_text(why_disabled)
                .clicked()
        };
        if action("Measure pops", "Score every switch under every transition") {
            session.measure_pops();
        }
        if action(
            "Auto-tune",
            "Move each switch as near as the budget allows, whatever the tolerance",
        ) {
            session.tune();
        }
        let style = session.workspace.settings.transition.style;
        let worst = worst(session.tasks.pops.iter(), style)
            .map(|pops| (pops.object, pops.from, pops.under(style).direction));
        let button = ui
            .add_enabled(worst.is_some(), Button::new("Loop the worst pop"))
            .on_disabled_hover_text("Measure them first");
        if let Some((object, from, direction)) =
            worst.filter(|_| button.on_hover_text("Fly to it, and rock across it").clicked())
        {
            session.focus.object = object;
            self.chosen = Some(from);
            session.rock(from, Some(direction));
        }
    }

    fn table(&mut self, ui: &mut Ui, session: &mut Session, unit: ThresholdUnit) {
        let values = unit.values(session);
        let switches = session.switches();
        let mut clicked = None;
        let settings = &session.workspace.settings;
        egui::Grid::new("pops").striped(true).min_col_width(30.0).spacing([6.0, 2.0]).show(
            ui,
            |ui| {
                ui.weak("Switch").on_hover_text("Click one to loop it and see its heat map");
                ui.weak("At");
                for &style in Transition::value_variants() {
                    ui.weak(name_of(style) + " ");
                }
                ui.end_row();
                for (from, switch) in switches.iter().enumerate() {
                    let pops = session.tasks.pops_of(session.focus.object, from, switch, settings);
                    if ui
                        .selectable_label(
                            self.chosen == Some(from),
                            format!("{from} to {}", from + 1),
                        )
                        .clicked()
                    {
                        clicked = Some((
                            from,
                            pops.map(|pops| pops.under(settings.transition.style).direction),
                        ));
                    }
                    ui.label(unit.text(values[from]));
                    for &style in Transition::value_variants() {
                        let Some(pops) = pops else {
                            ui.weak("-").on_hover_text("Not measured here. Click Measure pops");
                            continue;
                        };
                        ui.label(widgets::pop_score(pops, style, settings));
                    }
                    ui.end_row();
                }
            },
        );
        if let Some((from, direction)) = clicked {
            self.chosen = Some(from);
            session.rock(from, direction);
        }
    }

    fn heat_map(&mut self, ui: &mut Ui, session: &Session) {
        let settings = &session.workspace.settings;
        let switches = session.switches();
        let current = switches.iter().enumerate().filter_map(|(from, switch)| {
            session.tasks.pops_of(session.focus.object, from, switch, settings)
        });
        let style = settings.transition.style;
        let Some(pops) = current
            .clone()
            .find(|pops| Some(pops.from) == self.chosen)
            .or_else(|| worst(current, style))
        else {
            return;
        };
        let pop = pops.under(style);

        self.pictures.take_if(|(frames, _)| {
            !(0..2).all(|index| Arc::ptr_eq(&frames[index], &pop.frames[index]))
        });
        let (_, pictures) = self.pictures.get_or_insert_with(|| {
            let with_alpha = |picture: &RgbImage| Arc::new(picture.convert());
            (pop.frames.clone(), [&*pop.frames[0], &pop.frames[1], &pop.heat_map()].map(with_alpha))
        });
        ui.add_space(4.0);
        ui.label(
            RichText::new(format!(
                "{} to {}: the frames before and after its worst jump, and where they differ",
                pops.from,
                pops.from + 1
            ))
            .small(),
        );
        let textures = pictures
            .each_ref()
            .map(|own| textures::texture(ui.ctx(), own, TextureOptions::NEAREST));
        let shown = (ui.input(|input| input.time) * 2.0) as usize % 2;
        ui.horizontal(|ui| {
            for (texture, name) in [(textures[shown], "Worst frames"), (textures[2], "Heat map")] {
                ui.add(
                    egui::Image::new(texture)
                        .fit_to_exact_size(egui::Vec2::splat(PICTURE_POINTS))
                        .alt_text(name),
                );
            }
        });
    }
}

fn worst<'a>(
    switches: impl Iterator<Item = &'a SwitchPops>,
    style: Transition,
) -> Option<&'a SwitchPops> {
    switches.max_by(|a, b| a.under(style).score().total_cmp(&b.under(style).score()))
}
