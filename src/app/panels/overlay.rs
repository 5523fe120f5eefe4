//! What is written over the picture: statistics, controls, progress and messages.

use egui::{Align2, Color32, Rect, RichText, Ui};
use glam::Vec3;

use super::widgets::{self, count, significant};
use crate::app::session::Session;
use crate::app::{fly, shortcuts};
use crate::scene::View;
use crate::select::{Selection, Shortfall};

pub fn show(ui: &Ui, picture: Rect, session: &mut Session, show_controls: bool) {
    if let (Some(frozen), Some(view), Some(open)) = (&session.frozen, session.view(), &session.open)
    {
        frustum(ui, picture, frozen, &view, 3.0 * open.viewer.scene().stage.unit);
    }
    if let Some(stats) = session.open.as_ref().and_then(|open| open.latest) {
        card(ui, picture, Align2::LEFT_TOP, false, |ui| {
            statistics(ui, &stats.selection, session);
            notes(ui, &stats.selection, session);
        });
    }
    if show_controls {
        card(ui, picture, Align2::RIGHT_TOP, false, controls);
    }
    if let Some(fraction) = session.loader.progress() {
        card(ui, picture, Align2::CENTER_CENTER, true, |ui| {
            ui.horizontal(|ui| {
                ui.label("Building levels");
                let bar =
                    ui.add(egui::ProgressBar::new(fraction).desired_width(220.0).show_percentage());
                widgets::name(&bar, "Progress");
                if ui.button("Cancel").clicked() {
                    session.cancel_load();
                }
            });
        });
    }
    area(picture, Align2::CENTER_BOTTOM, true).show(ui.ctx(), |ui| {
        ui.set_max_width(picture.width().min(640.0));
        session.messages.show(|message| {
            let color =
                if message.is_error { Color32::from_rgb(255, 150, 140) } else { Color32::WHITE };
            let label = egui::Label::new(RichText::new(&message.text).color(color))
                .sense(egui::Sense::click());
            backing().show(ui, |ui| ui.add(label).on_hover_text("Click to dismiss").clicked()).inner
        });
    });
}

fn area(picture: Rect, corner: Align2, interactable: bool) -> egui::Area {
    let place = corner.pos_in_rect(&picture.shrink(8.0));
    egui::Area::new(egui::Id::unique(("overlay", corner)))
        .pivot(corner)
        .fixed_pos(place)
        .interactable(interactable)
        .fade_in(false)
}

fn backing() -> egui::Frame {
    egui::Frame::new().fill(Color32::from_black_alpha(190)).corner_radius(4).inner_margin(6)
}

fn card(ui: &Ui, picture: Rect, corner: Align2, interactable: bool, add: impl FnOnce(&mut Ui)) {
    area(picture, corner, interactable).show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = 14.0;
        backing().show(ui, add);
    });
}

fn statistics(ui: &mut Ui, selection: &Selection, session: &Session) {
    let recent =
        crate::measure::Summary::of(session.history.iter().rev().take(15).map(|stats| stats.ms));
    ui.strong(format!(
        "{} ms   {} triangles",
        significant(recent.p50 as f32),
        count(selection.drawn.triangles)
    ));
    ui.label(format!(
        "{} instances in {} draws",
        count(selection.instances().into()),
        selection.draws
    ));
    ui.label(format!(
        "worst error {} px, {} changing",
        significant(selection.max_error_px),
        selection.in_transition
    ));
    let levels =
        session.open.as_ref().map_or(0, |open| open.viewer.content().library.most_levels());
    ui.horizontal(|ui| {
        for (level, &instances) in selection.instances_per_level[..levels].iter().enumerate() {
            ui.spacing_mut().item_spacing.x = 2.0;
            widgets::swatch(ui, widgets::level_color(level));
            ui.label(count(instances.into()) + " ");
        }
    });
    if let Some(paint) = session.open.as_ref().and_then(|open| open.viewer.content().paint) {
        ui.horizontal(|ui| {
            for (name, color) in paint.legend() {
                widgets::swatch(ui, egui::Rgba::from_rgb(color.x, color.y, color.z).into());
                ui.label(name);
            }
        });
    }
}

fn notes(ui: &mut Ui, selection: &Selection, session: &Session) {
    let notes = [
        session.calibrating.then(|| "Fitting the cost model…".into()),
        session.frozen.map(|_| "The LOD camera is frozen".into()),
        session.flights.status(),
        selection.shortfall.map(|shortfall| match shortfall {
            Shortfall::Overran => "The coarsest levels do not fit: overrunning".into(),
            Shortfall::Dropped(count) => {
                format!("The coarsest levels do not fit: {count} instances dropped")
            }
        }),
    ];
    for note in notes.into_iter().flatten() {
        ui.colored_label(ui.visuals().warn_fg_color, note);
    }
}

fn controls(ui: &mut Ui) {
    egui::Grid::new("controls").spacing([8.0, 0.0]).min_row_height(0.0).show(ui, |ui| {
        for (keys, action) in fly::CONTROLS.into_iter().chain(shortcuts::SHORTCUTS) {
            ui.label(RichText::new(keys).size(11.0).strong());
            ui.label(RichText::new(action).size(11.0));
            ui.end_row();
        }
    });
}

/// Outlines the frozen view, out to `length`.
fn frustum(ui: &Ui, picture: Rect, frozen: &View, view: &View, length: f32) {
    let on_screen = |point: Vec3| {
        let ahead = (point - view.eye).dot(view.forward()) > 1e-3 * length;
        let from_middle = view.project(point, 0.0) / ui.pixels_per_point();
        ahead.then(|| picture.center() + egui::vec2(from_middle.x, -from_middle.y))
    };
    let rays = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|corner| frozen.ray(glam::Vec2::from(corner) * frozen.size_px / 2.0));
    let far = rays.map(|(origin, direction)| origin + direction * length);
    for (index, (origin, _)) in rays.into_iter().enumerate() {
        for end in [origin, far[(index + 1) % 4]] {
            if let (Some(from), Some(to)) = (on_screen(far[index]), on_screen(end)) {
                ui.painter_at(picture).line_segment([from, to], (1.5, ui.visuals().warn_fg_color));
            }
        }
    }
}
