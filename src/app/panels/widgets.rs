//! Rows of a name and a control. Each has a tooltip, and a name for screen readers.

use std::fmt::Display;
use std::str::FromStr;

use clap::ValueEnum;
use egui::emath::Numeric;
use egui::{Color32, PopupCloseBehavior, Response, Slider, Ui};
use glam::UVec2;

use crate::measure::SwitchPops;
use crate::settings::{Limits, Settings, Transition, name_of};
use crate::units::significant;

const UNTICKED: &str = "Tick the box to use it";
const NAME_WIDTH: f32 = 128.0;

/// The value that a control edits, and the default that its reset button restores, if it has one.
pub struct Field<'a, T> {
    pub value: &'a mut T,
    pub default: Option<T>,
}

impl<'a, T> From<&'a mut T> for Field<'a, T> {
    fn from(value: &'a mut T) -> Self {
        Self { value, default: None }
    }
}

impl<'a, T> Field<'a, T> {
    pub fn with_default(value: &'a mut T, default: T) -> Self {
        Self { value, default: Some(default) }
    }
}

/// A label and a control. A row that has a reason to be disabled shows the reason as its tooltip.
pub struct Row<'a> {
    name: &'a str,
    help: &'a str,
    why_disabled: Option<String>,
}

pub fn row<'a>(name: &'a str, help: &'a str) -> Row<'a> {
    Row { name, help, why_disabled: None }
}

impl Row<'_> {
    pub fn only_if(self, applies: bool, otherwise: &str) -> Self {
        self.unless((!applies).then(|| otherwise.into()))
    }

    pub fn unless(self, reason: Option<String>) -> Self {
        Self { why_disabled: self.why_disabled.or(reason), ..self }
    }

    pub fn show(self, ui: &mut Ui, add: impl FnOnce(&mut Ui) -> Response) -> Response {
        self.edit(ui, Field::from(&mut ()), |ui, ()| add(ui))
    }

    /// Shows the control that `add` makes, and a reset button if the value differs from its
    /// default.
    pub fn edit<T: PartialEq>(
        self,
        ui: &mut Ui,
        Field { value, default }: Field<T>,
        add: impl FnOnce(&mut Ui, &mut T) -> Response,
    ) -> Response {
        let explained = |response: Response| {
            response
                .on_hover_text(self.help)
                .on_disabled_hover_text(self.why_disabled.as_deref().unwrap_or_default())
        };
        let line = |ui: &mut Ui| {
            if self.why_disabled.is_some() {
                ui.disable();
            }
            let size = egui::vec2(NAME_WIDTH, ui.spacing().interact_size.y);
            let caption = |ui: &mut Ui| {
                ui.set_min_size(size);
                let label = explained(ui.label(self.name));
                if let Some(default) = default.filter(|default| default != value) {
                    let reset = ui
                        .add(egui::Button::new(egui::RichText::new("reset").small()).frame(false))
                        .on_hover_text("Back to the default");
                    name(&reset, &format!("Reset {}", self.name));
                    if reset.clicked() {
                        *value = default;
                    }
                }
                label.id
            };
            let label = ui
                .allocate_ui_with_layout(
                    size,
                    egui::Layout::left_to_right(egui::Align::Center),
                    caption,
                )
                .inner;
            explained(add(ui, value).labelled_by(label))
        };
        ui.horizontal(line).inner
    }

    pub fn slider<'v, T: Numeric + Display + FromStr>(
        self,
        ui: &mut Ui,
        field: impl Into<Field<'v, T>>,
        limits: Limits<T>,
        unit: &str,
    ) -> Response {
        self.edit(ui, field.into(), |ui, value| ui.add(slider(value, limits, unit)))
    }

    pub fn check<'v>(self, ui: &mut Ui, field: impl Into<Field<'v, bool>>) -> Response {
        self.edit(ui, field.into(), |ui, value| ui.add(egui::Checkbox::without_text(value)))
    }

    pub fn choice<'v, T: ValueEnum + PartialEq + 'v>(
        self,
        ui: &mut Ui,
        field: impl Into<Field<'v, T>>,
    ) -> Response {
        self.choice_among(ui, field, |_| None)
    }

    /// A button for each variant, which is disabled if `why_disabled` gives a reason.
    pub fn choice_among<'v, T: ValueEnum + PartialEq + 'v>(
        self,
        ui: &mut Ui,
        field: impl Into<Field<'v, T>>,
        why_disabled: impl Fn(T) -> Option<String>,
    ) -> Response {
        self.edit(ui, field.into(), |ui, value| {
            let buttons = |ui: &mut Ui| {
                ui.spacing_mut().item_spacing.x = 1.0;
                variants(ui, value, why_disabled);
            };
            ui.horizontal_wrapped(buttons).response
        })
    }

    /// A width and a height in pixels.
    pub fn size(self, ui: &mut Ui, field: Field<UVec2>, limits: Limits<u32>) -> Response {
        let row_name = self.name;
        self.edit(ui, field, |ui, size| {
            ui.horizontal(|ui| sides(ui, size, limits, row_name)).response
        })
    }

    /// A tick box with a width and a height, which start at `initial` when it is ticked.
    pub fn optional_size(
        self,
        ui: &mut Ui,
        value: &mut Option<UVec2>,
        initial: UVec2,
        limits: Limits<u32>,
    ) -> Response {
        let row_name = self.name;
        let why_disabled = self.why_disabled.clone().unwrap_or(UNTICKED.into());
        self.edit(ui, Field { value, default: Some(None) }, |ui, value| {
            let mut on = value.is_some();
            let mut size = value.unwrap_or(initial);
            let tick = ui.add(egui::Checkbox::without_text(&mut on));
            let fields = ui.add_enabled_ui(on, |ui| sides(ui, &mut size, limits, row_name));
            fields.response.on_disabled_hover_text(why_disabled);
            *value = on.then_some(size);
            tick
        })
    }

    /// A tick box with a slider, which starts at `initial` when it is ticked.
    pub fn optional<'v, T: Numeric + Display + FromStr>(
        self,
        ui: &mut Ui,
        field: impl Into<Field<'v, Option<T>>>,
        initial: T,
        limits: Limits<T>,
        unit: &str,
    ) -> Response {
        let why_disabled = self.why_disabled.clone().unwrap_or(UNTICKED.into());
        self.edit(ui, field.into(), |ui, value| {
            let mut on = value.is_some();
            let response = ui.add(egui::Checkbox::without_text(&mut on));
            let mut number = value.unwrap_or(initial);
            ui.spacing_mut().slider_width -= response.rect.width() + ui.spacing().item_spacing.x;
            let number_slider = ui.add_enabled(on, slider(&mut number, limits, unit));
            number_slider.labelled_by(response.id).on_disabled_hover_text(why_disabled);
            *value = on.then_some(number);
            response
        })
    }
}

fn sides(ui: &mut Ui, size: &mut UVec2, limits: Limits<u32>, row_name: &str) {
    for (side, what) in size.as_mut().iter_mut().zip(["width", "height"]) {
        let field = egui::DragValue::new(side).range(limits.range()).suffix(" px");
        name(&ui.add(field.update_while_editing(false)), &format!("{row_name} {what}"));
    }
}

/// Reads a count as people type it: `1200`, `1,200`, `1 200` or `1.2k`.
pub fn parse_count(text: &str) -> Option<f64> {
    let digits = text.to_lowercase().replace([',', ' ', '_'], "");
    match digits.strip_suffix('k') {
        Some(thousands) => Some(1e3 * thousands.parse::<f64>().ok()?),
        None => digits.parse().ok(),
    }
}

/// A slider that is logarithmic where its range spans decades. It leaves the value alone until it
/// is edited.
fn slider<'a, T: Numeric + Display + FromStr>(
    value: &'a mut T,
    limits: Limits<T>,
    unit: &str,
) -> Slider<'a> {
    let (min, max) = (limits.min.to_f64(), limits.max.to_f64());
    let spans_decades = if min > 0.0 { max / min >= 80.0 } else { min == 0.0 && max >= 60.0 };
    let is_angle = unit == "°";
    let space = if ["", "°", "%", "×"].contains(&unit) { "" } else { " " };
    let scale = if unit == "%" { 100.0 } else { 1.0 };
    Slider::new(value, limits.range())
        .logarithmic(spans_decades && !is_angle)
        .smallest_positive(0.05)
        .clamping(egui::SliderClamping::Edits)
        .custom_formatter(move |value, _| {
            if T::INTEGRAL { format!("{value}") } else { significant((scale * value) as f32) }
        })
        .custom_parser(move |text| {
            Some(text.trim().trim_end_matches('%').parse::<f64>().ok()? / scale)
        })
        .suffix(format!("{space}{unit}"))
}

/// A button for each variant, with its doc line as the tooltip.
pub fn variants<T: ValueEnum + PartialEq>(
    ui: &mut Ui,
    value: &mut T,
    why_disabled: impl Fn(T) -> Option<String>,
) {
    for variant in T::value_variants() {
        let help = variant.to_possible_value().and_then(|v| v.get_help().map(ToString::to_string));
        let reason = why_disabled(variant.clone());
        let button = egui::Button::selectable(value == variant, name_of(variant.clone()));
        let response =
            ui.add_enabled(reason.is_none(), button).on_hover_text(help.unwrap_or_default());
        if response.on_disabled_hover_text(reason.unwrap_or_default()).clicked() {
            *value = variant.clone();
        }
    }
}

/// A button that opens a menu. The fonts have no arrow, so one is painted after `text`.
pub fn drop_down(
    ui: &mut Ui,
    text: &str,
    closes: PopupCloseBehavior,
    add: impl FnOnce(&mut Ui),
) -> Response {
    let response = ui.button(format!("{text}{}", if text.is_empty() { "  " } else { "    " }));
    let tip = response.rect.right_center() + egui::vec2(-8.0, 2.5);
    let corners = vec![tip, tip + egui::vec2(-3.5, -5.0), tip + egui::vec2(3.5, -5.0)];
    let color = ui.style().interact(&response).text_color();
    ui.painter().add(egui::Shape::convex_polygon(corners, color, egui::Stroke::NONE));
    egui::Popup::menu(&response).close_behavior(closes).show(add);
    response
}

/// A collapsed section for controls that are seldom needed.
pub fn advanced(ui: &mut Ui, title: &str, add: impl FnOnce(&mut Ui)) {
    egui::CollapsingHeader::new(title).show_unindented(ui, add);
}

pub fn swatch(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(10.0), egui::Sense::hover());
    ui.painter().rect_filled(rect, 2.0, color);
}

pub fn level_color(level: usize) -> Color32 {
    let [r, g, b] = crate::render::level_color(level);
    Color32::from_rgb(r, g, b)
}

/// Gives a control with no text of its own a name for screen readers.
pub fn name(response: &Response, name: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// Formats a pop score. The score of the transition in use is green within the budget, and red over
/// it.
pub fn pop_score(pops: &SwitchPops, style: Transition, settings: &Settings) -> egui::RichText {
    let score = pops.under(style).score();
    let about = if pops.is_draft { "~" } else { "" };
    let text = egui::RichText::new(format!("{about}{score:.3}"));
    if style != settings.transition.style {
        text
    } else if score > settings.pops.max_pop {
        text.color(Color32::from_rgb(255, 120, 105))
    } else {
        text.color(Color32::from_rgb(110, 215, 140))
    }
}
