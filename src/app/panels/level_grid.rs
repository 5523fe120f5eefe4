//! Every level of an object in a grid that fills the view, under one orbit.

use egui::{Align2, Color32, FontId, Rect, TextureOptions, Ui, Vec2};

use super::threshold_unit::ThresholdUnit;
use super::{textures, widgets};
use crate::app::camera_control::SCROLL_POINTS_PER_DOUBLING;
use crate::app::session::{GridRequest, Session};
use crate::scene::Camera;
use crate::settings::{Limits, TargetDisplay, ViewSettings};

const CAPTION_POINTS: f32 = 32.0;
const GAP_POINTS: f32 = 2.0;
const DEGREES_PER_POINT: f32 = 0.4;

const ZOOM: Limits<f32> = Limits::new(1.0, 16.0);
/// A long lens, so that a level is not distorted when it fills its cell.
const ENLARGED_FOV_DEG: f32 = 25.0;

pub struct GridPanel {
    /// Whether each level is as large as where it begins, beside level 0, and not enlarged.
    has_true_pixels: bool,
    camera: Camera,
    zoom: f32,
}

/// One or two pictures under a caption.
struct Cell {
    level: usize,
    /// The camera's distance.
    distance: f32,
    caption: String,
}

impl Default for GridPanel {
    fn default() -> Self {
        let camera = Camera { yaw_deg: 25.0, pitch_deg: 15.0, ..Camera::default() };
        Self { has_true_pixels: false, camera, zoom: 1.0 }
    }
}

impl GridPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, unit: ThresholdUnit) {
        egui::Frame::side_top_panel(ui.style())
            .show(ui, |ui| ui.horizontal(|ui| self.toolbar(ui, session)));
        let (area, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::DRAG);
        widgets::name(&response, "Grid of levels");
        ui.painter().rect_filled(area, 0.0, ui.visuals().panel_fill);
        self.steer(&response);

        let cells = self.cells(session, unit);
        let side_by_side = 1 + usize::from(self.has_true_pixels);
        let (columns, cell_size) = layout(cells.len(), side_by_side, area.size());
        let scale = ui.pixels_per_point();
        // True pixels are magnified by a whole number, so that each stays a square.
        let magnification = if self.has_true_pixels { self.zoom.round() } else { 1.0 };
        let room = Vec2::new(cell_size.x / side_by_side as f32, cell_size.y - CAPTION_POINTS)
            - Vec2::splat(GAP_POINTS);
        let pixels = (room * scale / magnification).floor().max(Vec2::splat(1.0));
        session.update_grid(self.request(
            session,
            &cells,
            glam::vec2(pixels.x, pixels.y).as_uvec2(),
        ));

        for (index, cell) in cells.iter().enumerate() {
            let corner = area.min
                + cell_size * Vec2::new((index % columns) as f32, (index / columns) as f32);
            let painter = ui.painter_at(Rect::from_min_size(corner, cell_size));
            let middle = corner + Vec2::new(4.0, CAPTION_POINTS / 2.0);
            let color = widgets::level_color(cell.level);
            painter.text(
                middle,
                Align2::LEFT_CENTER,
                &cell.caption,
                FontId::proportional(12.0),
                color,
            );
            let pictures =
                session.grid.pictures.iter().skip(index * side_by_side).take(side_by_side);
            for (place, picture) in pictures.enumerate() {
                let min =
                    corner + Vec2::new(place as f32 * (room.x + GAP_POINTS / 2.0), CAPTION_POINTS);
                let rect = Rect::from_min_size(
                    (min * scale).round() / scale,
                    pixels * magnification / scale,
                );
                egui::Image::new(textures::texture(ui.ctx(), picture, TextureOptions::NEAREST))
                    .paint_at(ui, rect);
                if self.has_true_pixels {
                    let text = format!("level {}", place * cell.level);
                    let foot = rect.left_bottom() + Vec2::new(4.0, -2.0);
                    painter.text(
                        foot,
                        Align2::LEFT_BOTTOM,
                        text,
                        FontId::proportional(11.0),
                        Color32::BLACK,
                    );
                }
            }
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, session: &mut Session) {
        let enlarged = ui.selectable_value(&mut self.has_true_pixels, false, "Enlarged");
        let true_pixels = ui.selectable_value(&mut self.has_true_pixels, true, "True pixels");
        let help = "Each level as large as your players see it where it begins, beside level 0";
        if enlarged.changed() | true_pixels.on_hover_text(help).changed() {
            self.zoom = 1.0;
        }
        if ui.button("Back to the scene").clicked() {
            session.show_grid(false);
        }
        ui.weak(format!("Drag to orbit, scroll to zoom ({:.0}×)", self.zoom));
        ui.allocate_space(Vec2::new(ui.available_width(), 0.0));
    }

    fn steer(&mut self, response: &egui::Response) {
        let turn = response.drag_delta() * DEGREES_PER_POINT;
        self.camera.yaw_deg -= turn.x;
        self.camera.pitch_deg = (self.camera.pitch_deg + turn.y).clamp(-90.0, 90.0);
        if response.hovered() {
            let scroll = response.ctx.input(|input| input.smooth_scroll_delta.y);
            self.zoom = (self.zoom * (scroll / SCROLL_POINTS_PER_DOUBLING).exp2())
                .clamp(ZOOM.min, ZOOM.max);
        }
    }

    fn cells(&self, session: &Session, unit: ThresholdUnit) -> Vec<Cell> {
        let Some(lod_info) = session.lod_info() else { return Vec::new() };
        let values = unit.values(session);
        let cell = |level: usize, distance: f32| {
            let begins = level.checked_sub(1).and_then(|from| values.get(from));
            let begins = begins.map(|&value| unit.phrase(value)).unwrap_or_default();
            let caption =
                format!("Level {level}: {} triangles\n{begins}", lod_info.levels[level].triangles);
            Cell { level, distance, caption }
        };
        if self.has_true_pixels {
            return (1..)
                .zip(session.switches())
                .map(|(level, switch)| cell(level, switch.distance))
                .collect();
        }
        let framing = lod_info.placed_radius() / (ENLARGED_FOV_DEG / 2.0).to_radians().sin();
        (0..lod_info.levels.len()).map(|level| cell(level, framing)).collect()
    }

    fn request(&self, session: &Session, cells: &[Cell], size: glam::UVec2) -> GridRequest {
        let settings = &session.workspace.settings;
        let lens = if self.has_true_pixels {
            settings.select.threshold_display
        } else {
            let side = (size.min_element() as f32 * self.zoom) as u32;
            TargetDisplay { size: glam::UVec2::splat(side), fov_deg: ENLARGED_FOV_DEG }
        };
        let pictures = cells.iter().flat_map(|cell| {
            let reference = self.has_true_pixels.then_some((0, cell.distance));
            reference.into_iter().chain([(cell.level, cell.distance)])
        });
        let is_animated = settings.view.animation.is_some();
        GridRequest {
            object: session.focus.object,
            pictures: pictures.collect(),
            camera: self.camera,
            view: ViewSettings {
                size,
                fov_deg: lens.matching_fov_deg(size.y),
                msaa: true,
                ..settings.view.clone()
            },
            animation_seconds: if is_animated { session.animation_seconds } else { 0.0 },
        }
    }
}

/// The columns, and the size of a cell, that give each picture the largest square. Of equals, the
/// fewest columns leave the least empty.
fn layout(cells: usize, side_by_side: usize, area: Vec2) -> (usize, Vec2) {
    let with = |columns: usize| {
        (columns, area / Vec2::new(columns as f32, cells.div_ceil(columns).max(1) as f32))
    };
    let square =
        |(_, size): &(usize, Vec2)| (size.x / side_by_side as f32).min(size.y - CAPTION_POINTS);
    (1..=cells.max(1))
        .rev()
        .map(with)
        .max_by(|a, b| square(a).total_cmp(&square(b)))
        .expect("there is a column")
}
