//! Rows of a name and a control. Each has a tooltip, and a name for screen readers.

use std::fmt::Display;
use std::str::FromStr;

use clap::ValueEnum;
use egui::emath::Numeric;
use egui::{Color32, Response, Slider, Ui};

use crate::settings::{Limits, Settings, Transition, name_of};

const NAME_WIDTH: f32 = 96.0;

/// A row whose control is made by `add`. With a reason why it does not apply, it is disabled.
pub struct Row<'a> {
    name: &'a str,
    help: &'a str,
    why_not: Option<&'a str>,
}

pub fn row<'a>(name: &'a str, help: &'a str) -> Row<'a> {
    Row { name, help, why_not: None }
}

impl<'a> Row<'a> {
    pub fn only_if(self, applies: bool, otherwise: &'a str) -> Self {
        Self { why_not: self.why_not.or((!applies).then_some(otherwise)), ..self }
    }

    pub fn show(self, ui: &mut Ui, add: impl FnOnce(&mut Ui) -> Response) -> Response {
        let explained = |response: Response| {
            response
                .on_hover_text(self.help)
                .on_disabled_hover_text(self.why_not.unwrap_or_default())
        };
        let line = |ui: &mut Ui| {
            if self.why_not.is_some() {
                ui.disable();
            }
            let size = egui::vec2(NAME_WIDTH, ui.spacing().interact_size.y);
            let name = ui.allocate_ui_with_layout(
                size,
                egui::Layout::left_to_right(egui::Align::Center),
                |ui| {
                    ui.set_min_size(size);
                    explained(ui.label(self.name))
                },
            );
            explained(add(ui).labelled_by(name.inner.id))
        };
        ui.horizontal(line).inner
    }

    pub fn slider<T: Numeric + Display + FromStr>(
        self,
        ui: &mut Ui,
        value: &mut T,
        limits: Limits<T>,
        unit: &str,
    ) -> Response {
        self.show(ui, |ui| ui.add(slider(value, limits, unit)))
    }

    pub fn check(self, ui: &mut Ui, value: &mut bool) -> Response {
        self.show(ui, |ui| ui.add(egui::Checkbox::without_text(value)))
    }

    pub fn choice<T: ValueEnum + PartialEq>(self, ui: &mut Ui, value: &mut T) -> Response {
        self.show(ui, |ui| choice(ui, value))
    }

    /// A tick box that, when ticked, starts at `usual` and has a slider.
    pub fn optional<T: Numeric + Display + FromStr>(
        self,
        ui: &mut Ui,
        value: &mut Option<T>,
        usual: T,
        limits: Limits<T>,
    ) -> Response {
        self.show(ui, |ui| {
            let mut on = value.is_some();
            let response = ui.add(egui::Checkbox::without_text(&mut on));
            let mut number = value.unwrap_or(usual);
            ui.spacing_mut().slider_width -= response.rect.width() + ui.spacing().item_spacing.x;
            ui.add_enabled(on, slider(&mut number, limits, "")).labelled_by(response.id);
            *value = on.then_some(number);
            response
        })
    }
}

/// Logarithmic where the range spans decades. Showing a value never rounds it.
fn slider<'a, T: Numeric + Display + FromStr>(
    value: &'a mut T,
    limits: Limits<T>,
    unit: &'a str,
) -> Slider<'a> {
    let (min, max) = (limits.min.to_f64(), limits.max.to_f64());
    Slider::new(value, limits.range())
        .logarithmic(
            min >= 0.0
                && if min > 0.0 {
                    max / min >= 80.0 && unit != "°"
                } else {
                    max >= 60.0 && unit != "°"
                },
        )
        .smallest_positive(0.05)
        .clamping(egui::SliderClamping::Edits)
        .custom_formatter(
            |value, _| if T::INTEGRAL { format!("{value}") } else { significant(value as f32) },
        )
        .suffix(unit)
}

/// A button for each variant, with its doc line as the tooltip.
pub fn choice<T: ValueEnum + PartialEq>(ui: &mut Ui, value: &mut T) -> Response {
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        for variant in T::value_variants() {
            let help = variant
                .to_possible_value()
                .and_then(|v| v.get_help().map(ToString::to_string))
                .unwrap_or_default();
            ui.selectable_value(value, variant.clone(), name_of(variant.clone()))
                .on_hover_text(help);
        }
    };
    ui.horizontal_wrapped(buttons).response
}

/// A tick box, then a width and a height whose names begin with `whose`.
pub fn optional_size(
    ui: &mut Ui,
    is_given: &mut bool,
    size: &mut glam::UVec2,
    limits: Limits<u32>,
    whose: &str,
) -> Response {
    let tick = ui.add(egui::Checkbox::without_text(is_given));
    for (side, what) in size.as_mut().iter_mut().zip(["width", "height"]) {
        name(
            &ui.add_enabled(*is_given, egui::DragValue::new(side).range(limits.range())),
            &format!("{whose} {what}"),
        );
    }
    tick
}

pub fn mib(bytes: u64) -> String {
    significant(bytes as f32 / (1 << 20) as f32)
}

pub fn swatch(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(10.0), egui::Sense::hover());
    ui.painter().rect_filled(rect, 2.0, color);
}

pub fn level_color(level: usize) -> Color32 {
    let [r, g, b] = crate::render::level_color(level);
    Color32::from_rgb(r, g, b)
}

/// Three significant digits, or all those before the point.
pub fn significant(value: f32) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{value:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// As 950, 12.3k or 1.25M.
pub fn count(value: u64) -> String {
    match value as f32 {
        large @ 1e9.. => significant(large / 1e9) + "G",
        large @ 1e6.. => significant(large / 1e6) + "M",
        large @ 1e4.. => significant(large / 1e3) + "k",
        _ => value.to_string(),
    }
}

/// Gives a control with no text of its own a name for screen readers.
pub fn name(response: &Response, name: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// Green or red against the budget, if it is for the transition in use.
pub fn pop_score(score: f32, style: Transition, settings: &Settings) -> egui::RichText {
    let text = egui::RichText::new(format!("{score:.3}"));
    match style == settings.transition.style {
        true if score > settings.pops.max_pop => text.color(Color32::from_rgb(255, 120, 105)),
        true => text.color(Color32::from_rgb(110, 215, 140)),
        false => text,
    }
}
