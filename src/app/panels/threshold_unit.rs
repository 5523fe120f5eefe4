//! The one unit in which the window shows where levels begin.

use egui::Ui;

use super::widgets;
use crate::app::session::Session;
use crate::pipeline::export;
use crate::select::Switch;
use crate::settings::{Engine, Metric};
use crate::units::significant;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ThresholdUnit {
    #[default]
    Distance,
    ScreenHeight,
    Pixels,
    Error,
    /// The number in the inspector of the engine that is exported for.
    Engine(Engine),
}

impl ThresholdUnit {
    /// A menu of the units. An engine's is among them once one is chosen under Export.
    pub fn choose(&mut self, ui: &mut Ui, session: &Session) {
        let engine = session.workspace.settings.export.engine.map(Self::Engine);
        if let Self::Engine(_) = self {
            *self = engine.unwrap_or_default();
        }
        let title = format!("Unit: {}", self.name());
        let entries = |ui: &mut Ui| {
            for unit in [Self::Distance, Self::ScreenHeight, Self::Pixels, Self::Error]
                .into_iter()
                .chain(engine)
            {
                ui.selectable_value(self, unit, unit.name()).on_hover_text(unit.help());
            }
            if engine.is_none() {
                ui.weak("Choose an engine under Export for its own");
            }
        };
        let menu = widgets::drop_down(ui, &title, Default::default(), entries);
        widgets::name(&menu.on_hover_text("The unit of every threshold in the window"), "Unit");
    }

    fn name(self) -> &'static str {
        match self {
            Self::Distance => "distance",
            Self::ScreenHeight => "screen height",
            Self::Pixels => "size in pixels",
            Self::Error => "error in pixels",
            Self::Engine(Engine::Unity) => "Unity's transition",
            Self::Engine(Engine::Unreal) => "Unreal's screen size",
            Self::Engine(Engine::Godot) => "Godot's range begin",
            Self::Engine(Engine::Three) => "three.js's distance",
            Self::Engine(Engine::Bevy) => "Bevy's start margin",
            Self::Engine(Engine::Blender) => "Blender's distance",
        }
    }

    fn help(self) -> &'static str {
        match self {
            Self::Distance => "From the camera to the centre of the object's bounding sphere",
            Self::ScreenHeight => "The share of the screen's height that the bounding sphere fills",
            Self::Pixels => "The bounding sphere's width on the target display",
            Self::Error => "How far the level differs from level 0 there: ρ, its projected error",
            Self::Engine(_) => "The number that the export writes, as the engine shows it",
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::ScreenHeight | Self::Engine(Engine::Unity) => "%",
            Self::Pixels | Self::Error => " px",
            Self::Engine(Engine::Unreal) => "",
            Self::Distance | Self::Engine(_) => " m",
        }
    }

    pub fn text(self, value: f32) -> String {
        significant(value) + self.suffix()
    }

    /// [`Self::text`] in words that say what is measured.
    pub fn phrase(self, value: f32) -> String {
        let text = self.text(value);
        match self {
            Self::ScreenHeight | Self::Engine(Engine::Unity) => {
                format!("below {text} of the screen")
            }
            Self::Pixels => format!("below {text} wide"),
            Self::Error => format!("at {text} of error"),
            Self::Engine(Engine::Unreal) => format!("below screen size {text}"),
            Self::Distance | Self::Engine(_) => format!("from {text} away"),
        }
    }

    /// Where the levels of the object in focus begin.
    pub fn values(self, session: &Session) -> Vec<f32> {
        let settings = &session.workspace.settings;
        let of = |value: &dyn Fn(&Switch) -> f32| session.switches().iter().map(value).collect();
        match (self, session.lod_info()) {
            (Self::Engine(engine), Some(lod_info)) => {
                let scale = if engine == Engine::Unity { 100.0 } else { 1.0 };
                export::engine_values(lod_info, settings, engine)
                    .iter()
                    .map(|value| scale * value)
                    .collect()
            }
            (Self::ScreenHeight, _) => of(&|own| 100.0 * own.screen_size),
            (Self::Pixels, _) => {
                of(&|own| own.screen_size * settings.select.threshold_display.height_px())
            }
            (Self::Error, _) => of(&|own| own.error_px),
            _ => of(&|own| own.distance),
        }
    }

    /// The metric that holds a threshold in this unit.
    pub fn metric(self) -> Metric {
        match self {
            Self::Error => Metric::Error,
            Self::ScreenHeight | Self::Pixels | Self::Engine(Engine::Unity | Engine::Unreal) => {
                Metric::Size
            }
            Self::Distance | Self::Engine(_) => Metric::Distance,
        }
    }

    /// Moves the switch from level `from` so that its value is multiplied by `factor`.
    pub fn scale_switch(self, session: &mut Session, from: usize, factor: f32) {
        let radius = session.lod_info().map_or(0.0, |lod_info| lod_info.placed_radius());
        let Some(distance) = session.switches().get(from).map(|switch| switch.distance) else {
            return;
        };
        let moved = match self.metric() {
            Metric::Distance => distance * factor,
            Metric::Size => distance / factor,
            Metric::Error => radius + (distance - radius) / factor,
        };
        if moved.is_finite() && moved > 0.0 {
            session.move_switch(from, moved, self.metric());
        }
    }
}
