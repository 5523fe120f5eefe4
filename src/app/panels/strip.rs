//! One object's levels along a scale of screen size, with its thresholds and the camera to drag.

use egui::{Align2, Color32, FontId, Rect, Sense, Ui};

use super::threshold_unit::ThresholdUnit;
use super::widgets::{self, level_color};
use crate::app::session::Session;
use crate::select::LodThresholds;
use crate::settings::{Metric, SelectSettings};
use crate::units::{length, significant};

/// The screen sizes at the strip's two ends, as shares of the screen's height. The scale between
/// them is logarithmic.
const MAX_SIZE: f32 = 4.0;
const MIN_SIZE: f32 = 4e-4;
const MARKER_HEIGHT: f32 = 11.0;
const BAR_HEIGHT: f32 = 28.0;

struct SizeAxis(Rect);

impl SizeAxis {
    fn x(&self, size: f32) -> f32 {
        self.0.left()
            + self.0.width() * ((MAX_SIZE / size).ln() / (MAX_SIZE / MIN_SIZE).ln()).clamp(0.0, 1.0)
    }

    fn size(&self, x: f32) -> f32 {
        MAX_SIZE
            * (MIN_SIZE / MAX_SIZE).powf(((x - self.0.left()) / self.0.width()).clamp(0.0, 1.0))
    }

    /// A drag handle at `size` that spans `rows`. Returns the screen size that it is dragged to.
    fn drag_handle(&self, ui: &Ui, name: &str, size: f32, rows: egui::Rangef) -> Option<f32> {
        let rect = Rect::from_x_y_ranges(self.x(size) - 5.0..=self.x(size) + 5.0, rows);
        let response = ui.interact(rect, egui::Id::unique(("strip", name)), Sense::DRAG);
        widgets::name(&response, name);
        let response = response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        let response = response.on_hover_text(format!("{name}. Drag it"));
        response
            .interact_pointer_pos()
            .filter(|_| response.drag_delta().x != 0.0)
            .map(|pointer| self.size(pointer.x))
    }
}

pub fn show(ui: &mut Ui, session: &mut Session, unit: ThresholdUnit) {
    let (whole, _) = ui.allocate_exact_size(
        egui::vec2(ui.available_width(), MARKER_HEIGHT + BAR_HEIGHT),
        Sense::hover(),
    );
    let Some(lod_info) = session.lod_info().cloned() else { return };
    let scale = SizeAxis(whole.with_min_y(whole.top() + MARKER_HEIGHT));
    let bar = scale.0;
    let switches = session.switches();
    let sizes: Vec<_> = switches.iter().map(|switch| switch.screen_size).collect();
    let values = unit.values(session);
    let select = &mut session.workspace.settings.select;
    let height_px = select.threshold_display.height_px();
    let size_times_distance = lod_info.size_times_distance(select.threshold_display);
    let by_size = select.cull_px / height_px;
    let draw_distance =
        select.draw_distance.filter(|distance| size_times_distance / distance > by_size);
    let culled = draw_distance.map_or(by_size, |distance| size_times_distance / distance);

    let segment = |from: f32, to: f32, color: Color32, texts: &[String]| {
        let rect =
            Rect::from_x_y_ranges(scale.x(from)..=scale.x(to).max(scale.x(from)), bar.y_range());
        ui.painter().rect_filled(
            rect.shrink2(egui::vec2(0.5, 0.0)),
            2.0,
            color.lerp_to_gamma(Color32::BLACK, 0.5),
        );
        let lay_out = |text: &String| {
            ui.painter().layout_no_wrap(text.clone(), FontId::proportional(11.0), Color32::WHITE)
        };
        // The label is the first of `texts` that fits.
        if let Some(text) =
            texts.iter().map(lay_out).find(|text| text.size().x + 7.0 <= rect.width())
        {
            let place = rect.left_center() + egui::vec2(5.0, -text.size().y / 2.0);
            ui.painter().galley(place, text, Color32::WHITE);
        }
    };
    for level in 0..=sizes.len() {
        let begins = level.checked_sub(1).map(|from| switches[from]);
        let value = level.checked_sub(1).map(|from| values[from]);
        let long = value.map_or(lod_info.name.clone(), |value| unit.phrase(value));
        let short = value.map(|value| format!("at {}", unit.text(value))).unwrap_or_default();
        let end = sizes.get(level).map_or(culled, |size| size.max(culled));
        let is_impostor = lod_info.levels[level].is_impostor;
        let name = if is_impostor { "Impostor".into() } else { format!("Level {level}") };
        segment(
            begins.map_or(MAX_SIZE, |switch| switch.screen_size),
            end,
            level_color(level),
            &[format!("{name}\n{long}"), format!("{name}\n{short}"), name, level.to_string()],
        );
    }
    segment(
        culled,
        MIN_SIZE,
        Color32::from_gray(110),
        &[
            match draw_distance {
                Some(distance) => format!("Culled\nbeyond {}", length(distance)),
                None => format!("Culled\nbelow {} px", significant(select.cull_px)),
            },
            "Culled".into(),
        ],
    );

    if let Some(size) = scale.drag_handle(ui, "Cull point", culled, bar.y_range()) {
        if draw_distance.is_some() {
            select.draw_distance = Some(size_times_distance / size);
        } else if size <= MIN_SIZE * 1.01 {
            select.cull_px = 0.0;
        } else {
            select.cull_px = (size * height_px).min(SelectSettings::cull_px.limits().max);
        }
    }
    for (from, &size) in sizes.iter().enumerate() {
        let name = format!("Start of level {}", from + 1);
        if let Some(size) = scale.drag_handle(ui, &name, size, bar.y_range()) {
            session.move_switch(from, size_times_distance / size, unit.metric());
        }
    }

    let Some((_, subject)) = session.subject() else { return };
    let select = &session.workspace.settings.select;
    let lens = session.workspace.settings.lod_display();
    let x = scale.x(match LodThresholds::new(&lod_info, select).metric() {
        // Distance thresholds are drawn at their screen sizes on `select.threshold_display`, so the camera's
        // marker is converted to that field of view.
        Metric::Distance if session.workspace.settings.view.ortho_height.is_none() => {
            subject.screen_size * select.threshold_display.focal_px()
                / select.threshold_display.height_px()
                * lens.height_px()
                / lens.focal_px()
        }
        _ => subject.screen_size,
    });
    let marker = vec![
        egui::pos2(x - 6.0, whole.top()),
        egui::pos2(x + 6.0, whole.top()),
        egui::pos2(x, bar.top()),
    ];
    ui.painter().add(egui::Shape::convex_polygon(marker, Color32::WHITE, egui::Stroke::NONE));
    let (side, anchor) =
        if x < whole.center().x { (9.0, Align2::LEFT_TOP) } else { (-9.0, Align2::RIGHT_TOP) };
    let text = format!("camera, {} away", length(subject.distance));
    let place = egui::pos2(x + side, whole.top() - 1.0);
    ui.painter().text(place, anchor, text, FontId::proportional(10.0), Color32::LIGHT_GRAY);
    ui.painter().vline(x, bar.y_range(), (1.0, Color32::from_white_alpha(70)));
    if let Some(size) =
        scale.drag_handle(ui, "Camera", subject.screen_size, (whole.top()..=bar.top()).into())
    {
        match &mut session.workspace.settings.view.ortho_height {
            Some(height) => *height = 2.0 * subject.sphere.radius / size,
            None => {
                let display = session.workspace.settings.lod_display();
                session.look_from_distance(
                    2.0 * subject.sphere.radius * display.focal_px() / (size * display.height_px()),
                );
            }
        }
    }
}
