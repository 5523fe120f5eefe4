//! The atlases of proxy levels.

use egui::{TextureOptions, Ui};

use super::textures;
use crate::app::session::Session;
use crate::lod::Origin;
use crate::mesh::{Material, Texture};

const MAP_SIDE: f32 = 160.0;

/// Shows the maps of one proxy of the chosen object.
#[derive(Default)]
pub struct AtlasPanel {
    level: usize,
}

impl AtlasPanel {
    pub fn show(&mut self, ui: &mut Ui, session: &Session) {
        let Some(open) = &session.open else { return };
        let library = open.viewer.library();
        let object = session.focus.object;
        let levels =
            session.lod_info().and_then(|_| library.chain(object)).map(|own| &own.levels[..]);
        let levels = levels.unwrap_or_default();
        let proxies: Vec<_> =
            (0..levels.len()).filter(|&level| levels[level].origin == Origin::Proxy).collect();
        let Some(&first) = proxies.first() else {
            ui.weak("Make a level a baked proxy under Levels, and its maps show here");
            return;
        };
        if !proxies.contains(&self.level) {
            self.level = first;
        }
        ui.horizontal_wrapped(|ui| {
            for level in proxies {
                ui.selectable_value(&mut self.level, level, format!("Level {level}"));
            }
        });
        let model = &library.asset_of(object).0.model;
        let maps = named_maps(&model.materials[levels[self.level].mesh.parts[0].material]);
        if maps.is_empty() {
            ui.weak("Its material is the same all over, so it needs no map");
        }
        egui::Grid::new("atlas").show(ui, |ui| {
            for (index, (name, map)) in maps.into_iter().enumerate() {
                let pixels = &model.images[map.image].pixels;
                let texture = textures::texture(ui.ctx(), pixels, TextureOptions::LINEAR);
                ui.vertical(|ui| {
                    ui.small(format!("{name}, {}×{}", pixels.width(), pixels.height()));
                    let image = egui::Image::new((texture.id, egui::Vec2::splat(MAP_SIDE)));
                    ui.add(image.alt_text(name));
                });
                if index % 2 == 1 {
                    ui.end_row();
                }
            }
        });
    }
}

fn named_maps(material: &Material) -> Vec<(&'static str, Texture)> {
    let maps = [
        ("Base colour", material.base_color_map),
        ("Normal", material.normal_map),
        ("Occlusion, rough, metal", material.metallic_roughness_map.or(material.occlusion_map)),
        ("Emission", material.emissive_map),
    ];
    maps.into_iter().filter_map(|(name, map)| Some((name, map?))).collect()
}
