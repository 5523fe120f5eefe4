//! Screen size to distance and back, for the object in focus on the target display.

use clap::ValueEnum;
use egui::Ui;

use super::widgets::{self, row};
use crate::app::session::Session;
use crate::select::calculator::{self, Screen};
use crate::settings::{Metric, NO_LEVELS, SwitchPoints};
use crate::units::significant;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Extent {
    /// The longer of the object's two horizontal sides
    Width,
    /// The object's height
    Height,
    /// The diameter of the object's bounding sphere
    #[default]
    Diameter,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Unit {
    /// Pixels on the target display
    #[default]
    Pixels,
    /// A percentage of the screen's height when measuring by height, and else of its width
    Percent,
}

pub struct Calculator {
    extent: Extent,
    pixels: f64,
    unit: Unit,
    list: String,
}

impl Default for Calculator {
    fn default() -> Self {
        Self {
            extent: Extent::default(),
            pixels: 100.0,
            unit: Unit::default(),
            list: "400, 150, 50".into(),
        }
    }
}

impl Calculator {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(lod_info) = session.lod_info().cloned() else {
            ui.weak(NO_LEVELS);
            return;
        };
        let select = &mut session.workspace.settings.select;
        let screen = Screen::of(select.threshold_display);
        row("Measure by", "Which of the object's sizes the pixels stand for")
            .choice(ui, &mut self.extent);
        let size = f64::from(
            lod_info.scale
                * match self.extent {
                    Extent::Width => lod_info.size.x.max(lod_info.size.z),
                    Extent::Height => lod_info.size.y,
                    Extent::Diameter => 2.0 * lod_info.radius,
                },
        )
        .max(calculator::OBJECT_SIZE.min);
        ui.weak(format!(
            "{} m, on {} pixels across {:.1}°",
            significant(size as f32),
            screen.resolution,
            screen.hfov_deg
        ));
        row("Pixels", "Its size on the target display").slider(
            ui,
            &mut self.pixels,
            calculator::PIXELS,
            "px",
        );
        let mut distance = screen.distance(size, self.pixels);
        if row("Distance", "Where it is that size")
            .slider(ui, &mut distance, calculator::DISTANCE, "m")
            .changed()
        {
            self.pixels = screen.pixels(size, distance);
        }
        ui.weak(format!(
            "There, a detail under {} is less than a pixel",
            crate::units::length(screen.smallest_detail(distance) as f32)
        ));

        ui.add_space(4.0);
        row("Switch at", "The sizes at which levels 1, 2, ... begin").show(ui, |ui| {
            let list = ui.add(egui::TextEdit::singleline(&mut self.list).desired_width(100.0));
            widgets::variants(ui, &mut self.unit, |_| None);
            list
        });
        let side = if self.extent == Extent::Height {
            select.threshold_display.size.y
        } else {
            screen.resolution
        };
        let pixels_each = if self.unit == Unit::Percent { f64::from(side) / 100.0 } else { 1.0 };
        let to_screen_size = |text: &str| {
            let pixels = calculator::PIXELS
                .parse(text.trim_end_matches('%'))
                .map_err(|error| format!("{text} {error}"))?
                * pixels_each;
            Ok(lod_info.size_times_distance(select.threshold_display)
                / screen.distance(size, pixels) as f32)
        };
        let sizes: Result<Vec<_>, String> = self
            .list
            .split([',', ';', ' '])
            .filter(|text| !text.is_empty())
            .map(to_screen_size)
            .collect();
        let thresholds =
            sizes.map(|screen_sizes| SwitchPoints { screen_sizes, ..SwitchPoints::default() });
        match thresholds.and_then(|thresholds| thresholds.check().map(|()| thresholds.screen_sizes))
        {
            Ok(sizes) if ui.button("Set the thresholds").clicked() => {
                let last = sizes.len();
                let unused = (last < lod_info.coarsest())
                    .then(|| format!(" Levels after {last} are left unused."));
                select.set_thresholds(&lod_info.name, Metric::Size, sizes);
                session.messages.show_info(format!(
                    "The thresholds are now screen sizes.{}",
                    unused.unwrap_or_default()
                ));
            }
            Ok(_) => {}
            Err(error) => {
                ui.colored_label(ui.visuals().warn_fg_color, error);
            }
        }
    }
}
