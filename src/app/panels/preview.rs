//! What the viewport shows while a new model's levels are built.

use egui::{Align2, Rect, TextureOptions, Ui};

use super::textures;
use crate::app::preview::PreviewPictures;
use crate::units::count;

/// The greatest side of a level's picture, in points.
const MAX_LEVEL_SIDE: f32 = 160.0;

pub fn show(ui: &mut Ui, viewport: Rect, pictures: &PreviewPictures) {
    ui.painter().rect_filled(viewport, 0.0, ui.visuals().extreme_bg_color);
    if let Some(model) = &pictures.model {
        let texture = textures::texture(ui.ctx(), model, TextureOptions::LINEAR);
        let image = egui::Image::new(texture).alt_text("The model");
        ui.put(viewport, image.fit_to_exact_size(viewport.size()));
    }
    if pictures.levels.is_empty() {
        return;
    }
    let side = MAX_LEVEL_SIDE.min(0.85 * viewport.width() / pictures.levels.len() as f32);
    let row = |ui: &mut Ui| {
        for (number, (triangles, picture)) in pictures.levels.iter().enumerate() {
            ui.vertical(|ui| {
                ui.set_width(side);
                ui.strong(format!("Level {number}"));
                ui.label(format!("{} triangles", count(*triangles as u64)));
                let texture = textures::texture(ui.ctx(), picture, TextureOptions::LINEAR);
                ui.add(egui::Image::new(texture).fit_to_exact_size(egui::Vec2::splat(side)));
            });
        }
    };
    egui::Area::new(egui::Id::unique("levels so far"))
        .constrain_to(viewport)
        .anchor(Align2::LEFT_BOTTOM, [8.0, -8.0])
        .show(ui.ctx(), |ui| egui::Frame::popup(ui.style()).show(ui, |ui| ui.horizontal_top(row)));
}
